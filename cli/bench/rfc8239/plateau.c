// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "bench/rfc8239/plateau.h"
#include "util/order.h"

/* By which the level may differ between the last two quarters, beside one frame. */
#define STEADY	    0.02
#define BUCKETS_MIN 8

/* The median over time, which a stall does not move as it does the maximum. NaN with few frames. */
static double level_ns(const struct stats *stats, const struct dctest_path *path, double from,
		       double to)
{
	const struct dctest_bucket *buckets = stats->raw->groups[path->group].buckets;
	double per_trial = stats->duration_ns / (double)stats->raw->bucket_ns;
	double means[DCTEST_BUCKETS];
	size_t count = 0;

	for (int i = (int)(from * per_trial); i < to * per_trial && i < DCTEST_BUCKETS; i++) {
		if (buckets[i].frames)
			means[count++] = (double)buckets[i].latency_sum_ns /
					 (double)buckets[i].frames;
	}
	sort_doubles(means, count);
	return count >= BUCKETS_MIN ? means[count / 2] : NAN;
}

double plateau_fps(const struct stats *stats, unsigned int port)
{
	uint64_t received = 0;

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		if (stats->raw->paths[i].rx_port == port)
			received += stats->raw->paths[i].counters.received;
	}
	return stats->settled_fps * (double)received / (double)stats->total.counters.received;
}

double plateau_frames(const struct stats *stats, unsigned int port)
{
	double idle_ns = NAN, early_ns = NAN, late_ns = NAN, whole_ns = NAN, frame_ns;
	uint64_t lost = 0;

	/* The lowest of the paths, since a sender at the line rate may have a queue of its own. */
	for (size_t i = 0; i < stats->raw->path_count; i++) {
		const struct dctest_path *path = &stats->raw->paths[i];

		if (path->rx_port != port)
			continue;
		lost += stats->paths[i].lost;
		if (!path->counters.received)
			continue;
		idle_ns = fmin(idle_ns, (double)path->counters.latency_min_ns);
		early_ns = fmin(early_ns, level_ns(stats, path, 0.5, 0.75));
		late_ns = fmin(late_ns, level_ns(stats, path, 0.75, 1));
		whole_ns = fmin(whole_ns, level_ns(stats, path, 0.5, 1));
	}

	frame_ns = NSEC_PER_SEC / plateau_fps(stats, port);
	/* Loss without a queue is not an overflow. */
	if (!lost || !(whole_ns - idle_ns >= frame_ns) ||
	    !(fabs(late_ns - early_ns) <= frame_ns + STEADY * (whole_ns - idle_ns)))
		return NAN;
	/* The last place is behind all the others and part of the frame on the wire. */
	return ceil((whole_ns - idle_ns) / frame_ns);
}
