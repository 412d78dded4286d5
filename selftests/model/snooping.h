/* SPDX-License-Identifier: GPL-2.0 */
/* IGMP and MLD snooping, with a querier. */
#ifndef MODEL_SNOOPING_H
#define MODEL_SNOOPING_H

#include "model/frame.h"

struct snooping_config {
	bool on;
	bool floods_unknown;
	unsigned int groups;
	enum {
		GROUPS_IGNORE,
		GROUPS_EVICT,
		GROUPS_FLOOD
	} when_full;
	uint64_t join_ns;
	uint64_t leave_ns;
	uint64_t query_ns;
};

struct model_switch;

/* Returns true if it has dealt with @frame, which stays the caller's. */
bool snooping_forward(struct model_switch *sw, const struct frame *frame);
void snooping_release(struct model_switch *sw);

#endif
