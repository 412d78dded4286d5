/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where "send" gets a trial other than from the traffic options: --flow, a file, a capture. A
 * source only describes streams and schedules; "send" opens the ports, and runs and reports the
 * trial or renders it for --write. List a new source, and its option group, in send.c.
 */
#ifndef BENCH_SOURCE_H
#define BENCH_SOURCE_H

#include "bench/workload.h"

/* What a source needs of the ports, known before any is opened. It starts as zeros. */
struct source_needs {
	unsigned int mtu;
	/* 0: as many as --ports names, or the built-in switch has. Otherwise --ports must agree. */
	unsigned int port_count;
	/* Optional: port_count names, which are opened if the user names no ports. */
	const char *const *port_names;
	/* Optional: port_count speeds, or 0 for each unknown, for --write without --speed. */
	const uint64_t *speeds_bps;
};

/* A row of the result: a run of the trial's streams, and the schedules that send just those. */
struct source_row {
	const char *name; /* under the key "flow"; may be NULL */
	size_t first_stream;
	size_t stream_count;
	size_t first_schedule;
	size_t schedule_count;
};

/* Whose addresses to teach the device. */
struct source_lesson {
	const struct mesh *mesh;
	const struct traffic_options *traffic;
};

/* All that it points to belongs to the source, and lasts until close(). */
struct source_plan {
	/* It arrives with seed, verify and clock_per_frame set from the options. */
	struct dctest_trial trial;
	/* With none, the whole trial is one row. Give each row's streams a class_id of their own. */
	const struct source_row *rows;
	size_t row_count;
	/*
	 * Unless --no-check is given, a path that delivers nothing is named, and first the device
	 * is taught these lessons or, with none, each signed stream's first destination MAC.
	 */
	bool learn;
	const struct source_lesson *lessons;
	size_t lesson_count;
};

struct source {
	const char *option; /* that selects this source when it is given: "config" */

	/* Reads and checks the input. After a failure, close() is not called. */
	int (*open)(const struct invocation *call, struct source_needs *needs, void **state);

	/*
	 * @bench has its rig, options and duration, but no mesh. For --write the rig's ports are
	 * not open, and their speed_bps is 0 unless given. @load is what --rate, --duration, --count,
	 * --burst and --poisson ask for: see load_schedule(). Departures go to bench->rig.result.
	 */
	int (*plan)(void *state, const struct bench *bench, const struct load *load,
		    struct source_plan *plan);

	void (*close)(void *state);
};

/* The schedule, without its streams, by which @port sends @load. */
struct dctest_schedule load_schedule(const struct bench *bench, const struct load *load,
				     unsigned int port);

/* Refuses a load that contradicts itself. */
int load_check(const struct load *load);

/* For a source whose frames are given whole: refuses the options that would describe them. */
int source_refuse_traffic(const struct invocation *call, const char *option);

/* The MTU that a port needs for a frame of @size that begins with @header. */
unsigned int source_mtu(const uint8_t *header, unsigned int size);

/* For "send". */

/* Refuses a rig with another number of ports, and gives a dry one the speeds that it lacks. */
int source_fit_ports(const struct source_needs *needs, struct rig *rig);

/* On success, release @stats with stats_release(). */
int source_run(struct bench *bench, const struct source_plan *plan, const struct load *load,
	       struct stats *stats);

/* Adds the plan's rows, which have the keys of trial_columns and "flow". */
void source_report(const struct rig *rig, const struct source_plan *plan,
		   const struct stats *stats);

#endif
