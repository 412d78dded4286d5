/* SPDX-License-Identifier: GPL-2.0 */
/* The two halves of "dctest pause". */
#ifndef DCB_PAUSE_H
#define DCB_PAUSE_H

#include "bench/rig.h"
#include "dcb/pause_cycle.h"

struct pause_options {
	OPTION_LIST(unsigned int) priorities;
	OPTION_LIST(struct pause_cycle) cycles;
	unsigned int quanta;
	uint64_t time_ns;
	bool xon;
	uint64_t count;
	uint64_t interval_ns;
	bool storm;
	bool watch;
	uint64_t duration_ns;
};

/* Sending lasts --duration if @timed, and else --count frames. */
int pause_send(struct rig *rig, const struct pause_options *options, bool timed);

int pause_watch(struct rig *rig, uint64_t duration_ns);

#endif
