/* SPDX-License-Identifier: GPL-2.0 */
/* Holding an egress of the device paused for part of a trial. */
#ifndef DCB_STORM_H
#define DCB_STORM_H

#include "dcb/class_bench.h"

/* Any device has stopped this long after the first XOFF. */
#define STORM_LEAD_NS (200 * NSEC_PER_USEC)

/* It must stay where it is until the trial has started. */
struct storm {
	struct pause_frame xoff;
	struct pause_frame xon;
	size_t schedule; /* of the XOFFs; the XON's is the next */
	uint64_t delay_ns;
	uint64_t length_ns;
	uint64_t rest_ns; /* before it is tried again */
};

/* From the receiver of @path, for the @priorities. It ends with an XOFF and, at once, an XON. */
void storm_add(struct storm *storm, struct class_bench *own, uint8_t priorities, size_t path);

/* Whether no frame of the result's path number @path arrived before its end. */
bool storm_held(const struct storm *storm, const struct dctest_result *raw, size_t path);

/*
 * Runs the trial, again if need be, until all of @count storms were on time and unbroken, and each
 * outlasted the schedule of the same number.
 */
int storm_run(struct class_bench *own, const struct storm *storms, size_t count, const char *label,
	      struct stats *stats);

/* For a storm that did not hold. */
void storm_doubt(const struct class_bench *own, unsigned int priority, size_t path);

/* For one whose frames the device threw away. */
void storm_doubt_watchdog(const struct class_bench *own, unsigned int priority, size_t path);

#endif
