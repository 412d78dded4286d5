/* SPDX-License-Identifier: GPL-2.0 */
/* Timing what a device does after a join or a leave that is sent while frames flow. */
#ifndef BENCH_MULTICAST_DELAY_H
#define BENCH_MULTICAST_DELAY_H

#include "bench/multicast/multicast.h"

struct delay_trial {
	struct subject *subject;
	enum igmp_news news;
	struct port_range ports; /* each sends it once */
	struct group_range group;
	uint64_t window_ns;  /* for which frames flow after that, */
	uint64_t silence_ns; /* unless this is not 0 and none has arrived for so long */

	/* What happened. */
	uint64_t sent_ns[DCTEST_PORTS_MAX]; /* when a port's message had left */
	uint64_t sending_ns;		    /* the longest that sending one took */
	struct stats stats;

	uint64_t due_ns;
	struct dctest_progress latest; /* when a frame was last seen to have arrived */
};

/* On success, release @trial->stats. */
int delay_trial_run(struct delay_trial *trial);

const struct dctest_counters *delay_counters(const struct delay_trial *trial, unsigned int port);

/* How far off a delay at @port may be. That is mostly the gap between frames. */
double delay_error_ns(const struct delay_trial *trial, unsigned int port);

/* @delay_ns may be NaN. */
extern const struct column delay_columns[];
struct row *delay_add_row(const struct delay_trial *trial, unsigned int port, double delay_ns);

#endif
