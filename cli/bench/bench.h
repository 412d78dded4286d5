/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a benchmark stands on. It opens a bench, takes a workload for each frame size, runs loads on
 * that, and turns their statistics into rows.
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "bench/learn.h"
#include "bench/stats.h"
#include "endpoint/routing.h"

struct trial_options {
	struct rate rate;
	uint64_t duration_ns;
	uint64_t drain_ns;
	unsigned int learning_fps;
	double broadcast_percent;
	bool rfc;
};

extern const struct option_group trial_group;

/* The option groups that bench_open() reads. */
#define BENCH_GROUPS &traffic_group, &address_group, &trial_group, &clock_group

/* For a layout's summary: what bench_open() records. */
extern const struct column bench_summary_columns[];

struct bench {
	struct rig rig;
	struct mesh mesh;
	struct learner learner;
	struct routing routing;
	const struct traffic_options *traffic; /* points to: */
	struct traffic_options fitted;
	const struct trial_options *options;
	uint64_t duration_ns; /* of a full-length trial */
	unsigned int trials_run;
	int added_bytes; /* to each frame, by a device that ends or begins a tunnel */
	/* Optional: changes the traffic of each new workload. */
	void (*adapt)(struct workload *workload);
};

struct source_needs;

struct bench_config {
	unsigned int builtin_ports; /* 0: the usual number */
	unsigned int spare_mtu;	    /* as in struct builtin_config */
	bool builtin_cable;	    /* in place of the built-in switch */
	bool allow_one_port;	    /* whose frames are then only sent */
	bool dry;		    /* as in struct rig_config */
	/* Optional: frames come from a source, so the bench has no sizes and no mesh. */
	const struct source_needs *needs;
	const struct traffic_options *traffic; /* optional: in place of the command's */
	/* Optional: adds paths with mesh_add_path(), in place of --mesh. */
	int (*join)(struct mesh *mesh, const struct rig *rig);
};

/* Refuses bad input before any frame is sent. */
int bench_open(struct bench *bench, const struct invocation *call,
	       const struct bench_config *config);
void bench_close(struct bench *bench);

/*
 * Total rates for frames of @size, with all senders equally fast.
 *
 * line:	fills the tightest port; NaN if a speed is unknown
 * full:	the most that the ports allow; may be INFINITY
 * max:		the same within --rate
 * asked:	--rate on every sender, whatever the receivers can take; may be INFINITY
 * builtin:	what the built-in switch forwards; NaN with any other device
 */
double bench_line_fps(const struct bench *bench, const struct frame_size *size);
double bench_full_fps(const struct bench *bench, const struct frame_size *size);
double bench_max_fps(const struct bench *bench, const struct frame_size *size);
double bench_asked_fps(const struct bench *bench, const struct frame_size *size);
double bench_builtin_fps(const struct bench *bench, const struct frame_size *size);

/* What --rate asks of @port alone; may be INFINITY. */
double bench_port_asked_fps(const struct bench *bench, unsigned int port,
			    const struct frame_size *size);

/* How much longer a frame leaves the device than it entered, by its tags or a tunnel. */
int bench_added_bytes(const struct bench *bench, const struct mesh_path *path);

/* The same, as a share of the time that a frame of @size takes on the wire. */
double bench_growth(const struct bench *bench, const struct mesh_path *path,
		    const struct frame_size *size);

/* What @rate asks of @port, as the rate of a schedule. */
void bench_pace(const struct bench *bench, unsigned int port, struct rate rate,
		struct dctest_schedule *schedule);

/* Refuses a percentage of a speed that is unknown. */
int bench_check_percent(const struct bench *bench, unsigned int index, struct rate rate);

/* A departure, if sharing the mesh's line rate equally leaves its faster senders partly idle. */
void bench_note_unequal_senders(const struct bench *bench);

/* Lists how the trials differ from those of RFC 2544 and RFC 2889. */
void bench_list_departures(const struct bench *bench);

#endif
