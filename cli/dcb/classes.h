/* SPDX-License-Identifier: GPL-2.0 */
/* How a device is meant to treat each priority: from the options, or from a DCBX negotiation. */
#ifndef DCB_CLASSES_H
#define DCB_CLASSES_H

#include "dcb/pause_frame.h"
#include "options/option.h"

/* In a set, bit n is priority n. */
struct dcb_classes {
	uint8_t tested; /* the priorities that carry traffic */
	uint8_t pfc;
	uint8_t strict;			/* served first, the highest before the others */
	double weights[PRIORITY_COUNT]; /* ETS, in any unit; 0 for a strict one */

	bool by_dscp; /* frames show their class by DSCP, and not by a tag's priority */
	uint8_t dscp[PRIORITY_COUNT];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define for_each_priority(priority, set)                                       \
	for (unsigned int priority = 0; priority < PRIORITY_COUNT; priority++) \
		if ((set)&BIT(priority))
/* NOLINTEND(bugprone-macro-parentheses) */

extern const struct option_group pfc_group;	  /* --pfc */
extern const struct option_group lossy_group;	  /* --lossy */
extern const struct option_group ets_group;	  /* --ets and --strict */
extern const struct option_group dscp_group;	  /* --dscp-map */
extern const struct option_group negotiate_group; /* --dcbx */

/* A peer that does not hurry for a newcomer sends every 30 s. */
#define DCBX_TIMEOUT	 "35s"
#define DCBX_WAIT_MAX_NS (30 * 86400 * NSEC_PER_SEC)

/*
 * From those of the groups above that the command takes, and from --priority and --dscp. Unless
 * --pfc is given, PFC is on for the priorities of @pfc, or with none for that of --priority.
 */
int classes_from_options(struct dcb_classes *classes, const struct options *options, uint8_t pfc);

/* 0 without --dcbx. With it, the classes above are a stand-in until classes_from_dcbx(). */
uint64_t classes_dcbx_timeout_ns(const struct options *options);
int classes_from_dcbx(struct dcb_classes *classes, const struct options *options,
		      const struct dcb_classes *negotiated);

#endif
