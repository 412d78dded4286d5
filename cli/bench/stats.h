/* SPDX-License-Identifier: GPL-2.0 */
/* From a trial's raw counters to what it measured. A number that was not measured is NaN. */
#ifndef BENCH_STATS_H
#define BENCH_STATS_H

#include "bench/rig.h"
#include "bench/samples.h"

/* A trial further short of its intended load than this did not reach it. */
#define SHORTFALL_MAX 0.01

enum limited_by {
	LIMITED_BY_NOTHING,
	LIMITED_BY_DUT,
	LIMITED_BY_LINE,
	LIMITED_BY_TESTER,
	LIMITED_BY_SHARED_CPU,
	LIMITED_BY_PAUSE,
};

/* Of one path, or of all. */
struct delivery {
	struct dctest_counters counters;
	uint64_t tx_frames; /* that left the tester, counted for each port that should get them */
	uint64_t lost;	    /* by the device */
	uint64_t tester_dropped;
	uint64_t flows_with_loss;
	double latency_p50_ns;
	double latency_p99_ns;
	double clock_error_ns;
	enum dctest_sync sync;
	struct samples hardware; /* if taken, what is reported in place of the latency above */
};

struct stats {
	struct dctest_result *raw;
	struct delivery *paths; /* as in raw */
	struct delivery total;

	unsigned int senders;
	uint64_t tx_frames;
	uint64_t flows;
	uint64_t broadcasts; /* unsigned frames among the test frames: in rates, but in no count */
	uint64_t misdelivered;
	uint64_t negative_latencies;
	uint64_t pause_frames;
	uint64_t stalls; /* of the schedule that gave up the most time */
	uint64_t stalled_ns;
	uint64_t paused_ns; /* of the schedule that obeyed pause frames for longest */
	uint64_t obeyed_frames;
	bool obeys;

	double duration_ns;
	double intended_fps; /* NaN for "as fast as possible" */
	double offered_fps;
	double stall_fps; /* what each sender's longest stall took from it */
	double forwarding_fps;
	double settled_fps; /* arrivals in the second half, stalls left out */
	double settled_error_fps;

	bool queue_grew; /* to the end, so that the load was not sustained */
	bool fell_short;
	bool held_device_back; /* a NIC of the tester sent pause frames of its own */
	enum limited_by limited_by;

	/* Set to report latency as other than FILO, which is so much longer. */
	const char *latency_definition;
	double latency_excess_ns;
	bool untimed; /* set to report none */
};

/* Takes over @raw. Fails, having freed it, if the counters are impossible. */
int stats_compute(struct stats *stats, const struct rig *rig, const struct dctest_trial *trial,
		  struct dctest_result *raw);
/* The rest of stats_compute(), for @stats that has only its raw result and its paths. */
void stats_sum_up(struct stats *stats, const struct rig *rig, const struct dctest_trial *trial);
void stats_release(struct stats *stats);

/* Adds @repeat, a run of the same trial, to @all, which starts as zeros. Takes over @repeat. */
void stats_absorb(struct stats *all, struct stats *repeat);

/* Whether frames were lost or damaged, or a buffer was hiding an overload. */
bool stats_device_failed(const struct stats *stats);

/* Lost or damaged by the device, 0 to 1. */
double stats_loss_ratio(const struct stats *stats);

/* The same of the path that fared worst. */
double stats_worst_loss_ratio(const struct stats *stats);

/* What kept the tester from offering or counting the load, or LIMITED_BY_NOTHING. */
enum limited_by stats_shortfall(const struct stats *stats);

/* The latency that @percent of the frames of some groups stayed within; @bounds has their total. */
double stats_percentile_ns(const struct dctest_group *groups, size_t group_count,
			   const struct dctest_counters *bounds, double percent);

/* Sets the percentiles of @delivery, whose frames are those of @groups. */
void stats_find_percentiles(struct delivery *delivery, const struct dctest_group *groups,
			    size_t group_count);

/* Of the software clock. NaN also where the sum of the latencies may have overflowed. */
double stats_mean_latency_ns(const struct delivery *delivery);

/* NaN for a schedule that is not paced. */
double stats_intended_fps(const struct dctest_trial *trial, const struct dctest_schedule *schedule);

/* The keys of a trial's row. */
extern const struct column trial_columns[];

/* Fills in all of trial_columns but the frame size. */
void stats_report(struct row *row, const struct rig *rig, const struct stats *stats);

/* The latency that @percent of all frames stayed within, by the clock and definition reported. */
double stats_latency_ns(const struct stats *stats, double percent);

/* After stats_report(), in a row with percentile_columns. */
void stats_report_percentiles(struct row *row, const struct stats *stats);

/* Of some paths of @stats. It leaves "tx_frames", "tester_dropped" and "flows" to the caller. */
extern const struct column delivery_columns[];
void delivery_report(struct row *row, const struct stats *stats, const struct delivery *delivery);

/* The value of "clock" for latencies that software timed. */
const char *software_clock_name(enum dctest_sync sync);

/* What several hosts may add to the time between events at any two ports, or here and at a port. */
double stats_hosts_error_ns(const struct stats *stats);

/* NULL for LIMITED_BY_NOTHING. */
const char *limited_by_name(enum limited_by limit);

#endif
