/* SPDX-License-Identifier: GPL-2.0 */
/* Latency from hardware timestamps, of one path or of all. */
#ifndef BENCH_SAMPLES_H
#define BENCH_SAMPLES_H

#include "bench/rig.h"

struct stats;

struct samples {
	bool taken; /* the trial asked for stamps, so this is its latency even with none obtained */
	struct dctest_stamp_counts stamps;
	double *latencies_ns; /* FILO, in rising order */
	size_t count;
	double sum_ns;
	double jitter_sum_ns; /* between samples of a path that follow one another */
	uint64_t jitter_count;
	double error_ns; /* of the worst */
};

/* Fills in the samples of the total and of each path. stats_release() frees them. */
void samples_analyse(struct stats *stats, const struct rig *rig);
void samples_absorb(struct samples *all, const struct samples *repeat);
void samples_release(struct stats *stats);

/* NaN with no samples. */
double samples_mean_ns(const struct samples *samples);
double samples_percentile_ns(const struct samples *samples, double percent);

/* Sets these keys, and those of the clock and of latency, which is FILO less @excess_ns. */
extern const struct column sample_columns[];
void samples_report(struct row *row, const struct samples *samples, double excess_ns);

#endif
