/* SPDX-License-Identifier: GPL-2.0 */
/* When the flows of a trial were interrupted. Times are those of the rig. */
#ifndef BENCH_CONTINUITY_H
#define BENCH_CONTINUITY_H

#include "bench/workload.h"

struct continuity {
	/* Between two frames of one flow, at the longest: the resolution of the gap. */
	double period_ns;
	/* The longest silence of a flow that lost frames, beyond its period. */
	double gap_ns;
	/* When the last frame was sent that is missing before one that arrived; 0 if none is. */
	double last_loss_ns;
	/* The last arrival of the flow that fell silent first; 0 if one never arrived. */
	uint64_t alive_until_ns;
};

/* Only for the trial last finished, which ended at a total rate of @fps. */
int continuity_read(struct continuity *continuity, const struct workload *workload,
		    const struct stats *stats, double fps);

/* The longest that a sender paused, in the trial's schedules from @first on. */
double continuity_sender_gap_ns(const struct stats *stats, size_t first);

#endif
