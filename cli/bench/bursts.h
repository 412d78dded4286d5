/* SPDX-License-Identifier: GPL-2.0 */
/* The search for the longest burst that loses nothing. */
#ifndef BENCH_BURSTS_H
#define BENCH_BURSTS_H

#include "bench/procedure.h"
#include "util/series.h"

extern const struct option_group bursts_group;

/* The searches on one workload. Their loads are frames of one sending port. */
struct bursting {
	struct subject *subject;
	struct workload *workload;
	struct load load;
	struct search_config config;
	struct burst *bursts; /* while a search runs */

	double latest_frames; /* of all senders together, as are these: */
	struct series frames;
	struct series fps;
	enum limited_by limited_by;
	bool paused;   /* the device sent pause frames, */
	bool unheeded; /* and the senders could not obey them */
};

/* For bursts that each sender sends at @rate. It runs a trial, and leaves nothing to release. */
int bursts_begin(struct bursting *bursting, struct subject *subject, struct workload *workload,
		 struct rate rate);

/* Adds one answer. Returns 1 if there is none, having said why. */
int bursts_search(struct bursting *bursting);

/* Of all repeats. */
uint64_t bursts_usual_ns(const struct subject *subject);

#endif
