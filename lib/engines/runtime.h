/* SPDX-License-Identifier: GPL-2.0 */
/* A trial's state for an engine that runs the datapath in this process. It has no threads. */
#ifndef LIB_ENGINES_RUNTIME_H
#define LIB_ENGINES_RUNTIME_H

#include <datapath/lane.h>

#include "engines/engine.h"

/* One thread at a time passes it frames. */
struct runtime_receiver {
	const struct dct_receiver *spec;
	struct dct_receiver_counts counts;
	struct dct_flow *flows;
	__u64 *windows;
	struct dct_group *groups;
};

struct runtime {
	const struct dp_program *program;
	uint64_t start_ns;
	const uint64_t *skew;	/* or NULL */
	struct dp_lane **lanes; /* by index in the program; NULL for another engine's */
	uint32_t lane_count;
	struct runtime_receiver *receivers[DCTEST_PORTS_MAX]; /* by port */
	struct dct_event *events;
	__u64 event_count;
};

/*
 * Takes the lanes on @engine's ports, or all if that is NULL, and the receivers too if @receive.
 * Returns 0 or -ENOMEM. @runtime starts as zeros, and is so again after unloading, which is also
 * needed after a failure.
 */
int dct_runtime_load(struct runtime *runtime, const struct dp_program *program,
		     const struct engine *engine, bool receive);
void dct_runtime_unload(struct runtime *runtime);

void dct_runtime_start(struct runtime *runtime, uint64_t start_ns);

/* dp_lane_commit(), and the log. */
void dct_runtime_commit(struct runtime *runtime, struct dp_lane *lane, uint32_t taken,
			uint64_t now_ns, uint64_t handed_ns);

/* Counts a frame, or returns false if it is not the trial's. @stripped is a removed tag's size. */
bool dct_runtime_receive(struct runtime *runtime, unsigned int port, const uint8_t *frame,
			 uint32_t length, uint32_t stripped, uint64_t now_ns);

/* Lets the port's lanes obey @frame, and returns true, if it is a MAC control frame. */
bool dct_runtime_pause(struct runtime *runtime, unsigned int port, const uint8_t *frame,
		       uint32_t length, uint64_t now_ns);

/* As an engine's read(). */
void dct_runtime_read(const struct runtime *runtime, enum dct_counters counters, uint32_t owner,
		      uint32_t first, uint32_t count, void *to);

#endif
