// SPDX-License-Identifier: GPL-2.0
#include <datapath/receive.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "engines/runtime.h"

#define CACHE_LINE 128

static int load_lane(struct runtime *runtime, uint32_t index)
{
	const struct dct_lane *spec = &runtime->program->lanes[index];
	size_t size = (dp_lane_size(spec) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
	struct dp_lane *lane = aligned_alloc(CACHE_LINE, size);

	if (!lane)
		return -ENOMEM;
	memset(lane, 0, size);
	dp_lane_init(lane, runtime->program, spec);
	runtime->lanes[index] = lane;
	return 0;
}

static size_t flows_size(const struct dct_receiver *spec)
{
	return (spec->slots + 1) * sizeof(struct dct_flow);
}

static int load_receiver(struct runtime *runtime, const struct dct_receiver *spec)
{
	struct runtime_receiver *receiver = calloc(1, sizeof(*receiver));
	void *flows;

	if (!receiver)
		return -ENOMEM;
	runtime->receivers[spec->port] = receiver;
	receiver->spec = spec;
	receiver->groups = calloc(spec->groups + 1, sizeof(*receiver->groups));
	receiver->windows = calloc(spec->slots + 1, runtime->program->params->window_words * 8UL);

	/* Present from the start, or the first round of frames would wait for page faults. */
	flows = mmap(NULL, flows_size(spec), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	receiver->flows = flows == MAP_FAILED ? NULL : flows;
	return receiver->groups && receiver->windows && receiver->flows ? 0 : -ENOMEM;
}

int dct_runtime_load(struct runtime *runtime, const struct dp_program *program,
		     const struct engine *engine, bool receive)
{
	int err = 0;

	runtime->program = program;
	runtime->skew = engine ? &engine->tester->skew : NULL;
	runtime->events = calloc(program->params->log_size + 1, sizeof(*runtime->events));
	runtime->lanes = calloc(program->lengths[DCT_TABLE_LANES] + 1, sizeof(struct dp_lane *));
	if (!runtime->events || !runtime->lanes)
		return -ENOMEM;
	runtime->lane_count = program->lengths[DCT_TABLE_LANES];

	for (uint32_t i = 0; !err && i < runtime->lane_count; i++) {
		if (!engine || dct_engine_port(engine, program->lanes[i].port))
			err = load_lane(runtime, i);
	}
	for (uint32_t i = 0; receive && !err && i < program->lengths[DCT_TABLE_RECEIVERS]; i++) {
		if (!engine || dct_engine_port(engine, program->receivers[i].port))
			err = load_receiver(runtime, &program->receivers[i]);
	}
	return err;
}

void dct_runtime_unload(struct runtime *runtime)
{
	for (unsigned int i = 0; i < DCTEST_PORTS_MAX; i++) {
		struct runtime_receiver *receiver = runtime->receivers[i];

		if (!receiver)
			continue;
		if (receiver->flows)
			munmap(receiver->flows, flows_size(receiver->spec));
		free(receiver->windows);
		free(receiver->groups);
		free(receiver);
	}
	for (uint32_t i = 0; i < runtime->lane_count; i++)
		free(runtime->lanes[i]);
	free(runtime->lanes);
	free(runtime->events);
	*runtime = (struct runtime){};
}

void dct_runtime_start(struct runtime *runtime, uint64_t start_ns)
{
	runtime->start_ns = start_ns;
	for (uint32_t i = 0; i < runtime->lane_count; i++) {
		if (runtime->lanes[i])
			dp_lane_start(runtime->lanes[i], start_ns);
	}
}

static void log_event(struct runtime *runtime, struct dct_event event)
{
	__u64 index = __atomic_fetch_add(&runtime->event_count, 1, __ATOMIC_RELAXED);

	if (index < runtime->program->params->log_size)
		runtime->events[index] = event;
}

void dct_runtime_commit(struct runtime *runtime, struct dp_lane *lane, uint32_t taken,
			uint64_t now_ns, uint64_t handed_ns)
{
	for (uint32_t i = 0; runtime->program->params->flags & DCT_LOG_SENT && i < taken; i++)
		log_event(runtime, dp_lane_event(lane, i, now_ns));
	dp_lane_commit(lane, taken, now_ns, handed_ns);
}

bool dct_runtime_receive(struct runtime *runtime, unsigned int port, const uint8_t *frame,
			 uint32_t length, uint32_t stripped, uint64_t now_ns)
{
	struct runtime_receiver *receiver = runtime->receivers[port];
	const struct dp_program *program = runtime->program;
	struct dp_arrival arrival = { .length = length + stripped };
	const struct dct_range *blocks;
	struct dp_tally tally;

	if (!receiver || length < DP_ETHERNET_SIZE)
		return false;
	if (!dp_recognise(program->params, dp_peek_in_place, (void *)(frame + DP_ETHERNET_SIZE),
			  length - DP_ETHERNET_SIZE, &arrival)) {
		receiver->counts.other_frames++;
		return false;
	}

	blocks = &receiver->spec->blocks;
	if (!dp_expect(dp_block_of(&arrival) < blocks->count
			       ? &program->blocks[blocks->first + dp_block_of(&arrival)]
			       : NULL,
		       &arrival, &receiver->counts))
		return true;

	tally = (struct dp_tally){
		.flow = &receiver->flows[arrival.slot],
		.window = &receiver->windows[(size_t)arrival.slot * program->params->window_words],
		.group = &receiver->groups[arrival.group],
		.counts = &receiver->counts,
	};
	if (runtime->skew)
		dp_skew_undo(&arrival.signature, __atomic_load_n(runtime->skew, __ATOMIC_RELAXED),
			     now_ns);
	dp_receive(program->params, &arrival, &tally, runtime->start_ns, now_ns);
	if (program->params->flags & DCT_LOG_RECEIVED)
		log_event(runtime, dp_arrival_event(&arrival, port, now_ns));
	return true;
}

bool dct_runtime_pause(struct runtime *runtime, unsigned int port, const uint8_t *frame,
		       uint32_t length, uint64_t now_ns)
{
	if (length < DP_ETHERNET_SIZE + DP_PAUSE_SIZE ||
	    (frame[12] << 8 | frame[13]) != DP_PAUSE_ETHERTYPE)
		return false;
	for (uint32_t i = 0; i < runtime->lane_count; i++) {
		struct dp_lane *lane = runtime->lanes[i];

		if (lane && lane->spec->port == port)
			dp_gate_receive(&lane->gate, lane->spec, frame + DP_ETHERNET_SIZE, now_ns);
	}
	return true;
}

static const void *table_of(const struct runtime *runtime, enum dct_counters counters,
			    uint32_t owner)
{
	const struct runtime_receiver *receiver;
	__u32 length;

	if (counters == DCT_COUNTERS_LOGGED)
		return &runtime->event_count;
	if (counters == DCT_COUNTERS_EVENTS)
		return runtime->events;
	if (dp_counters_of_lane(counters))
		return dp_lane_counters(runtime->lanes[owner], counters, &length);

	receiver = runtime->receivers[runtime->program->receivers[owner].port];
	if (counters == DCT_COUNTERS_FLOWS)
		return receiver->flows;
	if (counters == DCT_COUNTERS_GROUPS)
		return receiver->groups;
	return &receiver->counts;
}

void dct_runtime_read(const struct runtime *runtime, enum dct_counters counters, uint32_t owner,
		      uint32_t first, uint32_t count, void *to)
{
	size_t size = dp_counters_size(counters);

	memcpy(to, (const char *)table_of(runtime, counters, owner) + first * size, count * size);
}
