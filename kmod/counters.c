// SPDX-License-Identifier: GPL-2.0
/* A trial's counters as flat tables. While it runs they are read without locks, each one whole. */
#include <datapath/receive.h>

#include "counters.h"
#include "receive.h"
#include "send.h"
#include "stamps.h"

long dctest_counters_length(const struct trial *trial, enum dct_counters counters, u32 owner)
{
	const struct dp_program *program = &trial->program;
	const struct dct_receiver *receiver;
	u32 length;

	if (counters == DCT_COUNTERS_LOGGED || counters == DCT_COUNTERS_STAMPED)
		return owner ? -ENOENT : 1;
	if (counters == DCT_COUNTERS_EVENTS)
		return owner ? -ENOENT : (long)program->params->log_size;
	if (counters == DCT_COUNTERS_STAMPS)
		return owner || !trial->stamps ? -ENOENT : (long)trial->stamps->log_size;

	if (dp_counters_of_lane(counters)) {
		if (owner >= program->lengths[DCT_TABLE_LANES] || !trial->lanes[owner])
			return -ENOENT;
		dp_lane_counters(&trial->lanes[owner]->dp, counters, &length);
		return length;
	}

	if (owner >= program->lengths[DCT_TABLE_RECEIVERS] || !trial->receivers[owner])
		return -ENOENT;
	receiver = &program->receivers[owner];
	if (counters == DCT_COUNTERS_FLOWS)
		return receiver->slots;
	return counters == DCT_COUNTERS_GROUPS ? receiver->groups : 1;
}

static long copy_group(const struct receiver *receiver, size_t offset, void *to, size_t size)
{
	struct dct_group *total = kvzalloc(sizeof(*total), GFP_KERNEL);
	size_t index = offset / sizeof(*total);
	int cpu;

	if (!total)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		dp_group_merge(total, &per_cpu_ptr(receiver->cpus, cpu)->groups[index]);

	offset %= sizeof(*total);
	size = min(size, sizeof(*total) - offset);
	memcpy(to, (void *)total + offset, size);
	kvfree(total);
	return size;
}

long dctest_counters_copy(const struct trial *trial, enum dct_counters counters, u32 owner,
			  size_t offset, void *to, size_t size)
{
	struct dct_receiver_counts counts = {};
	const void *table;
	u64 logged;
	u32 length;
	int cpu;

	switch (counters) {
	case DCT_COUNTERS_GROUPS:
		return copy_group(trial->receivers[owner], offset, to, size);
	case DCT_COUNTERS_FLOWS:
		table = trial->receivers[owner]->flows;
		break;
	case DCT_COUNTERS_RECEIVER:
		for_each_possible_cpu(cpu) {
			const struct receiver *receiver = trial->receivers[owner];

			dp_receiver_counts_merge(&counts,
						 &per_cpu_ptr(receiver->cpus, cpu)->counts);
		}
		table = &counts;
		break;
	case DCT_COUNTERS_LOGGED:
		logged = atomic64_read(&trial->event_count);
		table = &logged;
		break;
	case DCT_COUNTERS_EVENTS:
		table = trial->events;
		break;
	case DCT_COUNTERS_STAMPED:
		logged = trial->stamps ? atomic64_read(&trial->stamps->count) : 0;
		table = &logged;
		break;
	case DCT_COUNTERS_STAMPS:
		table = trial->stamps->log;
		break;
	default:
		table = dp_lane_counters(&trial->lanes[owner]->dp, counters, &length);
	}
	memcpy(to, table + offset, size);
	return size;
}
