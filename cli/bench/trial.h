/* SPDX-License-Identifier: GPL-2.0 */
/* Running one trial to its end: send, drain, and read the counters. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "bench/stats.h"

struct trial_config {
	const char *label; /* for the progress line */

	/* With frames missing, the trial ends once none has arrived for this long. */
	uint64_t quiet_ns;
	uint64_t min_drain_ns; /* waited even if none is missing */

	enum dctest_stamps stamps; /* of the ports, once they are turned on; none for software */
	bool keep_interrupted;	   /* Ctrl-C only ends the sending, and the trial is still read */

	/* Optional: called while sending, at the latest at the time it last left in @next_ns. */
	int (*tick)(void *context, uint64_t *next_ns);
	void *context;
};

/* On success, release @stats with stats_release(). */
int trial_run(struct rig *rig, const struct dctest_trial *trial, const struct trial_config *config,
	      struct stats *stats);

#endif
