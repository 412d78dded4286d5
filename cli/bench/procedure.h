/* SPDX-License-Identifier: GPL-2.0 */
/* Benchmarks that measure one frame size at a time, and share its throughput in a suite. */
#ifndef BENCH_PROCEDURE_H
#define BENCH_PROCEDURE_H

#include "bench/rate_search.h"

/* One frame size, with what is known of it. */
struct subject {
	const struct invocation *call;
	const struct procedure *procedure; /* now measuring it */
	struct bench *bench;
	struct workload workload;
	struct rate_search search;
	bool proved;
	bool searched;

	/* At the lowest loss goal. If it was not searched for it is --rate, limited by nothing. */
	double throughput_fps;
	double lost_fps; /* of that, as the goal allowed */
	enum limited_by limited_by;
};

enum procedure_needs {
	NEEDS_NOTHING,
	NEEDS_THROUGHPUT,
	NEEDS_THROUGHPUT_OR_RATE,
};

struct procedure {
	const struct layout *layout;
	enum procedure_needs needs;
	bool finds_throughput; /* by subject_search() */
	bool smallest_size_in_suite;
	bool once;		  /* on the smallest size, since it chooses its own */
	bool own_paths;		  /* so those of the bench are not proved for it */
	unsigned int repeats;	  /* without --repeats, */
	unsigned int rfc_repeats; /* and the standard's */

	/* Optional, before any traffic: refuses bad options and lists departures. */
	int (*prepare)(const struct subject *subject);
	/* For one size, without the search for the throughput. */
	uint64_t (*usual_ns)(const struct subject *subject);
	int (*measure)(struct subject *subject);
};

extern const struct option_group repeat_group;

#define PROCEDURES(...) ((const struct procedure *const[]){ __VA_ARGS__, NULL })

/* All of a command: each of @procedures in turn, on every size. */
int procedures_run(const struct invocation *call, const struct procedure *const *procedures);

/* The same on a bench that the caller opens, lists the departures of, and closes. */
int procedures_run_on(struct bench *bench, const struct invocation *call,
		      const struct procedure *const *procedures);

/* Searches with one loss goal, and remembers the answer if that goal is the lowest. */
int subject_search(struct subject *subject, double loss_percent, struct throughput *found);

unsigned int subject_repeats(const struct subject *subject);

/* How long @count trials take that each send for @duration_ns. */
uint64_t subject_trials_ns(const struct subject *subject, unsigned int count, uint64_t duration_ns);

/* A new row with its "frame_size". */
struct row *subject_add_row(const struct subject *subject);

/* Makes the result inconclusive, naming the benchmark and the size. */
void subject_doubt(const struct subject *subject, const char *fmt, ...) __printf(2, 3);

/* Does so, and returns true, if the loss of @stats may be due to pauses that no sender obeyed. */
bool subject_doubt_pauses(const struct subject *subject, const struct stats *stats);

/*
 * The rate that a load must exceed to overload the device, which is also set as "throughput_fps".
 * 0 if no such load can be offered; "limited_by" is then set, and the result says why. With a
 * @reach_fps above what the tightest port carries, that port is enough to overload.
 */
double subject_overload_threshold(const struct subject *subject, double reach_fps, struct row *row);

/* Refuses a --rate that is to be the load itself, and is more than the tightest port carries. */
int subject_check_rate(const struct subject *subject);

#endif
