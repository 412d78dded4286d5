/* SPDX-License-Identifier: GPL-2.0 */
/* A priority that is paused and released again and again, as --schedule gives it. */
#ifndef DCB_PAUSE_CYCLE_H
#define DCB_PAUSE_CYCLE_H

#include "dcb/pause_frame.h"
#include "options/option.h"

struct pause_cycle {
	unsigned int priority;
	uint64_t xon_ns; /* both from an XOFF */
	uint64_t period_ns;
};

/* PRIORITY:XOFF_TO_XON:XOFF_TO_XOFF; use it with OPTION_COMMAS. */
extern const struct option_type option_pause_cycle;

/* Refuses a priority that is given twice. */
int pause_cycles_check(const struct pause_cycle *cycles, size_t count);

/* What a port sends for one cycle. It points into itself. */
struct cycle_plan {
	struct pause_frame frames[2]; /* XOFF and XON */
	struct dctest_stream streams[2];
	uint32_t *steps;
	double *gaps_ns;
	size_t xoffs; /* in a period: more than one where the quanta would run out before the XON */
	struct dctest_schedule schedule; /* the caller sets its count or duration */
};

/*
 * The trial is to have the two streams from number @first_stream on. With a @speed_bps of 0 the
 * XOFF is never repeated.
 */
int cycle_plan_create(struct cycle_plan *plan, const struct pause_cycle *cycle, uint16_t quanta,
		      unsigned int port, const struct dctest_port_info *info, uint64_t speed_bps,
		      uint32_t first_stream);
void cycle_plan_destroy(struct cycle_plan *plan);

#endif
