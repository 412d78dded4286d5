/* SPDX-License-Identifier: GPL-2.0 */
/* Causing an outage during a trial, and ending the trial once the device forwards again. */
#ifndef BENCH_OUTAGE_H
#define BENCH_OUTAGE_H

#include "bench/trigger.h"
#include "bench/workload.h"

/* The built-in switch is out of the user's reach, so dctest turns it off for this long. */
#define BUILTIN_OUTAGE_NS (300 * NSEC_PER_MSEC)

struct outage_config {
	const char *command; /* NULL: the user is told when to act */
	uint64_t steady_ns;  /* of forwarding, before the outage and after it */
	uint64_t timeout_ns; /* for the outage to begin and end */
};

/* Runs such a trial at a total of @fps. On success, release @stats with stats_release(). */
int outage_run(struct workload *workload, const struct outage_config *config, double fps,
	       struct stats *stats);

#endif
