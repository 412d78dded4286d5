/* SPDX-License-Identifier: GPL-2.0 */
/* Senders that obey the pause frames which they receive: --obey-pause and --pause-delay. */
#ifndef BENCH_OBEY_H
#define BENCH_OBEY_H

#include "bench/rig.h"

/* Frames in a NIC's ring cannot be paused, and below the line rate they do not pile up there. */
#define OBEY_FULL_LOAD 0.95

struct obey_options {
	bool on;
	uint64_t delay_ns;
};

extern const struct option_group obey_group;

/* All zeros for a command that does not take the group. */
struct obey_options obey_options_of(const struct invocation *call);

int obey_check_options(const struct invocation *call);

/* Refuses ports whose speed, and so the length of a quantum, is unknown. */
int obey_check_speeds(const struct rig *rig);

/* Both of those, for a command whose senders obey only on request. */
int obey_check(const struct invocation *call, const struct rig *rig);

void obey_pauses(struct dctest_schedule *schedule, const struct rig *rig, unsigned int port,
		 uint64_t delay_ns);

/* Points @trial at copies of its schedules, which obey if @obey says so. The caller frees them. */
struct dctest_schedule *obey_throughout(struct dctest_trial *trial, const struct rig *rig,
					struct obey_options obey);

#endif
