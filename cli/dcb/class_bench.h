/* SPDX-License-Identifier: GPL-2.0 */
/* What the benchmarks of PFC, ETS and ECN stand on: trials that are put together class by class. */
#ifndef DCB_CLASS_BENCH_H
#define DCB_CLASS_BENCH_H

#include "bench/workload.h"
#include "dcb/classes.h"

struct class_bench;
struct class_tally;

struct class_test {
	bool fan_in;	    /* all ports send to the last, and not in pairs */
	bool builtin_cable; /* in place of the built-in switch */
	bool needs_pfc;	    /* which nothing built in has */
	bool mixed_sizes;   /* it can take them */
	/* Optional, before any traffic: refuses what cannot be tested. */
	int (*prepare)(struct class_bench *own);
	/* Called for each size, once every class has been seen to get through. */
	int (*measure)(struct class_bench *own);
	/* Optional: changes the bench's headers to those of one class, and returns its size. */
	const struct frame_size *(*dress)(struct class_bench *own, unsigned int priority);
	/* Optional: further checks of a class that is to be lossless. */
	void (*judge)(const struct class_bench *own, const struct class_tally *tally,
		      unsigned int priority);
	/* Optional: the last use of the open bench, also after a failure. */
	void (*finish)(struct class_bench *own);
	void *context;
};

struct class_bench {
	struct bench bench;
	const struct invocation *call;
	const struct class_test *test;
	struct dcb_classes classes;
	const struct frame_size *size;
	struct workload workloads[PRIORITY_COUNT];

	/* The trial that is being put together. */
	struct dctest_trial trial;
	struct dctest_stream *streams;
	struct dctest_schedule *schedules;
	uint32_t *numbers;
};

/* All of a command. */
int class_bench_run(const struct invocation *call, const struct dcb_classes *classes,
		    const struct class_test *test);

/* Calls @measure for each priority with PFC on each path, until it fails. */
int class_bench_each(struct class_bench *own,
		     int (*measure)(struct class_bench *own, unsigned int priority, size_t path));

/* Refuses ports whose speed is unknown and, if @sends_pauses, receivers that cannot pause. */
int class_bench_check_ports(const struct class_bench *own, bool sends_pauses);

/* The bit rate on the wire that --rate asks of the sender of @path; 0 if none is given. */
double class_bench_given_bps(const struct class_bench *own, size_t path);

/* The same, or else as much as the sender can carry, short of its line if it @obeys. */
double class_bench_most_bps(const struct class_bench *own, size_t path, bool obeys);

/* The sum of that over all senders. */
double class_bench_senders_bps(const struct class_bench *own, bool obey);

/* What the port that @path leads to is taken to carry. */
double class_bench_egress_bps(const struct class_bench *own, size_t path);

/* What all senders together send to fill their one egress, once the device has changed the tags. */
double class_bench_filling_bps(const struct class_bench *own, bool obey);

void class_trial_begin(struct class_bench *own);

/*
 * Frames of @priority on path number @path of the mesh. Add these before all others: the nth is
 * then stream, schedule and path number n of the result.
 */
struct dctest_schedule *class_trial_add(struct class_bench *own, unsigned int priority, size_t path,
					double wire_bps, uint64_t duration_ns);

/* The same on every path, for a whole trial, shared as the senders can and by --obey-pause. */
void class_trial_add_fan_in(struct class_bench *own, unsigned int priority, double total_bps);

/* Each returns the number of what it added. */
uint32_t class_trial_add_stream(struct class_bench *own, struct dctest_stream stream);
size_t class_trial_add_schedule(struct class_bench *own, struct dctest_schedule schedule);

/* A schedule of one new stream. */
struct dctest_schedule *class_trial_add_sender(struct class_bench *own,
					       struct dctest_stream stream);

/* Release @stats with stats_release(). A trial that is cut short leaves nothing paused. */
int class_trial_run(struct class_bench *own, const char *label, struct stats *stats);

/* One class in a finished trial whose schedules have durations, over all its paths. */
struct class_tally {
	const struct stats *stats;
	struct delivery delivery;
	struct dctest_bucket marked;
	uint64_t flows;
	double intended_fps;
	double offered_fps;
	double output_fps;	 /* once queues have settled, and until the senders stop */
	double final_delay_ns;	 /* the mean just before they stop, */
	double delay_rise_ns;	 /* and how much that is above the mean of the stretch before */
	uint64_t obeyed_frames;	 /* PFC frames that reached its senders' software, */
	uint64_t counted_frames; /* and that their NICs counted */
	uint64_t link_frames;	 /* PAUSE frames, seen in either way */
	bool pauses_visible;	 /* if there were any, one of those would show them */
	bool held_back;		 /* by them, in software or in the NIC */
	double paused_ns;	 /* in software, of the average sender */
	double in_flight_ns;	 /* of sending, that a pause may come too late for */
	bool fell_short;	 /* for another reason */
};

struct class_tally class_trial_tally(const struct class_bench *own, const struct stats *stats,
				     unsigned int priority);

extern const struct column class_tally_columns[];
void class_tally_report(struct row *row, const struct class_tally *tally);

/* "frame_size", "priority" and "dscp". */
extern const struct column class_columns[];
struct row *class_bench_add_row(const struct class_bench *own, unsigned int priority);

/* Those, after "tx_port" and "rx_port". */
extern const struct column class_path_columns[];
void class_bench_report_path(const struct class_bench *own, struct row *row, size_t path);

/* A check whose text follows "priority 3 on eth2 ", for the port that @path leads to. */
void class_bench_check(const struct class_bench *own, enum verdict verdict, unsigned int priority,
		       size_t path, const char *fmt, ...) __printf(5, 6);

#endif
