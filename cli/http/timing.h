/* SPDX-License-Identifier: GPL-2.0 */
/* A distribution of times, in fixed memory. It starts as zeros. */
#ifndef HTTP_TIMING_H
#define HTTP_TIMING_H

#include <dctest/dctest.h>

struct timing {
	struct dctest_group group;
	uint64_t count, min_ns, max_ns;
	double sum_ns;
};

void timing_add(struct timing *timing, uint64_t time_ns);
void timing_merge(struct timing *total, const struct timing *part);

/* NaN with no samples. */
double timing_min_ns(const struct timing *timing);
double timing_mean_ns(const struct timing *timing);
double timing_max_ns(const struct timing *timing);
double timing_percentile_ns(const struct timing *timing, double percent);

#endif
