/* SPDX-License-Identifier: GPL-2.0 */
/* The model's settings, from DCTEST_MODEL. Documentation/model.md describes them. */
#ifndef MODEL_CONFIG_H
#define MODEL_CONFIG_H

#include "model/fabric.h"
#include "model/snooping.h"
#include "options/option.h"

enum switching {
	STORE_AND_FORWARD,
	CUT_THROUGH,
};

struct priority_list {
	unsigned int *items;
	size_t count;
};

static inline bool priority_listed(const struct priority_list *list, unsigned int priority)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i] == priority)
			return true;
	}
	return false;
}

struct dcb_config {
	enum {
		TRUST_PRIORITY,
		TRUST_DSCP
	} trust;
	struct priority_list pfc;
	bool link_pause;
	uint64_t response_ns;
	uint64_t xoff_bytes;
	uint64_t xon_bytes;
	uint64_t headroom_bytes;
	uint64_t detection_ns;
	uint64_t restoration_ns;
	enum {
		WATCHDOG_DROP,
		WATCHDOG_FORWARD
	} watchdog_action;
	OPTION_LIST(unsigned int) weights;
	struct priority_list strict;
	uint64_t ecn_min_bytes;
	uint64_t ecn_max_bytes;
	enum {
		NIC_PASSES,
		NIC_OBEYS,
		NIC_DISCARDS
	} nic;

	struct priority_list ignored;
	bool pauses_all;
	uint64_t late_ns;
	bool mute;
	bool rigid;
	bool marks_all;
};

enum queues {
	QUEUES_AT_OUTPUTS,
	QUEUES_AT_INPUTS,
};

struct model_config {
	OPTION_LIST(uint64_t) speeds_bps;
	unsigned int ports;
	const char *port_prefix;
	unsigned int mtu;
	uint64_t buffer_bytes;
	uint64_t buffer_frames;
	uint64_t latency_ns;
	enum switching switching;
	enum queues queues;
	unsigned int trunk; /* counted from 1; 0 leaves tags alone */
	bool forwards_errors;
	uint64_t limit_fps;
	unsigned int skew_ppm;
	struct dcb_config dcb;

	unsigned int table_size;
	uint64_t learning_fps;
	uint64_t ageing_ns;
	bool flood;
	bool broadcast;
	struct snooping_config snooping;
	struct fabric_config fabric;

	OPTION_LIST(unsigned int) dead_path;
	uint64_t drop_every;
	uint64_t duplicate_every;
	uint64_t corrupt_every;
	unsigned int corrupt_offset;
	uint64_t reorder_every;
	uint64_t reorder_ns;
	uint64_t outage_ns;
	const char *outage_file;
	uint64_t recovery_ns;

	bool nic_sets_fcs;
	bool nic_pads;
	unsigned int tx_queue;
	uint64_t tester_fps;
	uint64_t stall_ns;
	uint64_t stall_at_ns;
	unsigned int stall_trial;
};

/* Read once. A bad setting ends the program with EXIT_USAGE. */
const struct model_config *config_get(void);

uint64_t config_speed_bps(const struct model_config *config, unsigned int port);

#endif
