// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "bench/stats.h"
#include "http/timing.h"

static unsigned int bin_of(uint64_t time_ns)
{
	unsigned int low = 0, high = DCTEST_HISTOGRAM_BINS;

	while (high - low > 1) {
		unsigned int middle = (low + high) / 2;

		if ((uint64_t)dctest_bin_start_ns(middle) <= time_ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static void widen(struct timing *timing, uint64_t min_ns, uint64_t max_ns)
{
	if (!timing->count || min_ns < timing->min_ns)
		timing->min_ns = min_ns;
	if (max_ns > timing->max_ns)
		timing->max_ns = max_ns;
}

void timing_add(struct timing *timing, uint64_t time_ns)
{
	widen(timing, time_ns, time_ns);
	timing->group.histogram[bin_of(time_ns)]++;
	timing->sum_ns += (double)time_ns;
	timing->count++;
}

void timing_merge(struct timing *total, const struct timing *part)
{
	if (!part->count)
		return;
	widen(total, part->min_ns, part->max_ns);
	for (unsigned int i = 0; i < DCTEST_HISTOGRAM_BINS; i++)
		total->group.histogram[i] += part->group.histogram[i];
	total->sum_ns += part->sum_ns;
	total->count += part->count;
}

double timing_min_ns(const struct timing *timing)
{
	return timing->count ? (double)timing->min_ns : NAN;
}

double timing_mean_ns(const struct timing *timing)
{
	return timing->count ? timing->sum_ns / (double)timing->count : NAN;
}

double timing_max_ns(const struct timing *timing)
{
	return timing->count ? (double)timing->max_ns : NAN;
}

double timing_percentile_ns(const struct timing *timing, double percent)
{
	struct dctest_counters bounds = {
		.received = timing->count,
		.latency_min_ns = timing->min_ns,
		.latency_max_ns = timing->max_ns,
	};

	return stats_percentile_ns(&timing->group, 1, &bounds, percent);
}
