/* SPDX-License-Identifier: GPL-2.0 */
/* The bench's traffic at one frame size: learn, verify, then measure. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "bench/bench.h"
#include "bench/obey.h"

/* RFC 2544, section 23. The first is also the longest delay of a path that counts as alive. */
#define RFC_DRAIN_NS	(2 * NSEC_PER_SEC)
#define RFC_LEARNING_NS (2 * NSEC_PER_SEC)
#define RFC_SETTLE_NS	(5 * NSEC_PER_SEC)
#define RFC_WAITS_NS	(RFC_DRAIN_NS + RFC_LEARNING_NS + RFC_SETTLE_NS)

#define LEARNING_NS (10 * NSEC_PER_MSEC) /* without --rfc */

/* Other traffic, which goes on during a trial and is no part of its statistics. */
struct background {
	void (*add)(struct background *background, struct dctest_trial *trial);
	void (*remove)(struct background *background, struct stats *stats);
};

struct workload {
	struct bench *bench;
	const struct frame_size *size;
	struct traffic traffic;
	struct dctest_schedule *schedules; /* one for each sender, and again for a second rate */
	bool learning;			   /* once the paths have been tried */
	bool stamps_proved;
	uint64_t idle_delay_ns;	       /* of the slowest path, with no load */
	uint64_t delay_ns;	       /* the longest seen so far */
	struct background *background; /* optional */

	/* Optional: changes what a load asks of the mesh's sender number @sender. */
	void (*shape)(const struct workload *workload, size_t sender,
		      struct dctest_schedule *schedule);
	const void *shape_context;
};

/* What every sending port is to do in one trial. */
struct load {
	struct rate rate;
	uint64_t duration_ns; /* whichever comes first; 0 is no limit */
	uint64_t count;
	uint64_t burst;
	uint64_t burst_gap_ns;
	uint32_t log_sent; /* events for so many frames */
	bool poisson;
	bool clock_per_frame;
	bool software_clock;   /* every arrival is timed, which samples cannot do */
	bool keep_interrupted; /* Ctrl-C ends the trial early rather than discarding it */
	struct obey_options obey;

	/* After duration_ns, the same flows go on at another rate for this long. */
	struct rate then_rate;
	uint64_t then_ns;

	/* Optional: as in struct trial_config. */
	int (*tick)(void *context, uint64_t *next_ns);
	void *context;
};

void workload_create(struct workload *workload, struct bench *bench, const struct frame_size *size);
void workload_destroy(struct workload *workload);

/*
 * Teaches the device all addresses and tries every path. If one is dead, @complaint is a line that
 * names it, which the caller frees; otherwise it is NULL.
 */
int workload_try_paths(struct workload *workload, char **complaint);

/* The same, where a dead path is a failure. */
int workload_prove(struct workload *workload);

/* A few frames on each path, at a gentle pace. Release @stats as for workload_run(). */
int workload_run_proof(struct workload *workload, enum dctest_stamps stamps, struct stats *stats);

/* The trial at one rate and without broadcasts. It lasts until another is planned. */
struct dctest_trial workload_plan(struct workload *workload, const struct load *load);

/* On success, release @stats with stats_release(). */
int workload_run(struct workload *workload, const struct load *load, struct stats *stats);

/*
 * A NIC that passes pause frames on leaves it to the tester to obey them. If ignoring them may have
 * cost @stats its frames, this releases it, makes @load obey, and returns true: run it again.
 */
bool load_heed_pauses(struct load *load, struct stats *stats);

/* The rate of each sender when together they send @total_fps, which may be INFINITY. */
struct rate workload_share(const struct workload *workload, double total_fps);

/* Fills in trial_columns. */
void workload_report(const struct workload *workload, struct row *row, const struct stats *stats);

/* Sets "frame_size". */
void workload_report_size(const struct workload *workload, struct row *row);

#endif
