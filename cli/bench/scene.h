/* SPDX-License-Identifier: GPL-2.0 */
/* Benchmarks of switches, which give each port a role and change the roles as they go. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "bench/procedure.h"

/* What a command asks of its bench. */
struct cast {
	unsigned int ports;	    /* at least, */
	const char *roles;	    /* as for rig_need_ports() */
	unsigned int builtin_ports; /* 0: just those */
	uint64_t builtin_ns;	    /* optional: the length of a trial on the built-in switch */
	unsigned int spare_mtu;	    /* as in struct builtin_config */
	bool takes_mesh;	    /* some procedure uses the paths of --mesh */
	bool bridged;		    /* what it measures, a router does not do */

	/* Optional, once the bench is open. */
	int (*prepare)(struct bench *bench, const struct invocation *call);
};

/* All of a command, as procedures_run() is. */
int cast_run(const struct invocation *call, const struct cast *cast,
	     const struct procedure *const *procedures);

/* A workload on paths of its own, which are the bench's while it is open. */
struct scene {
	struct workload workload;
	struct mesh usual_mesh;
	struct learner usual_learner;
};

/* Takes over @mesh. The paths are not yet proved. Close the scene even after a failure. */
int scene_create(struct scene *scene, struct bench *bench, struct mesh *mesh,
		 const struct frame_size *size);
/* The same, and proves them. */
int scene_open(struct scene *scene, struct bench *bench, struct mesh *mesh,
	       const struct frame_size *size);
void scene_close(struct scene *scene);

/* Sets "ingress_ports" and "egress_ports" from the bench's paths. */
extern const struct column scene_columns[];
void scene_report(const struct bench *bench, struct row *row);

/* At which the frames of @counters left the device, however long its buffer took to empty. */
double scene_forwarding_fps(const struct stats *stats, const struct dctest_counters *counters);

/* Senders that merely coincide make a frame wait for one other. */
#define QUEUE_FRAMES_MIN 2

/*
 * Whether the egress @port lost @loss_ratio of its frames because it was congested, and not by a
 * fault. @offered_fps is the load on it, or 0 if that is unknown; @counters are of its arrivals.
 */
bool scene_overflowed(const struct subject *subject, unsigned int port, double offered_fps,
		      double loss_ratio, const struct dctest_counters *counters);

/* --rate, or else the line rate, even that which a virtual port only claims. */
struct rate scene_full_rate(const struct bench *bench);
double scene_full_fps(const struct bench *bench, unsigned int port, const struct frame_size *size);

/* Refuses ports for which that rate is unknown. Suits a procedure's prepare(). */
int scene_check_speeds(const struct subject *subject);

#endif
