// SPDX-License-Identifier: GPL-2.0
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <datapath/receive.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engines/xdp_arena.h"

#define CACHE_LINE 128

static void *map_memory(int fd, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static void *arena_at(const struct xdp_arena *arena, uint64_t offset)
{
	return &arena->pages[offset >> XDP_PAGE_SHIFT].bytes[offset % XDP_PAGE_SIZE];
}

int dct_xdp_arena_init(struct xdp_arena *arena, const struct xdp_hooks *hooks)
{
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return cpus;
	arena->cpus = cpus;
	arena->hooks = hooks;
	arena->control = map_memory(hooks->control_fd, sizeof(*arena->control));
	return arena->control ? 0 : -errno;
}

static void pages_free(struct xdp_arena *arena)
{
	if (!arena->pages)
		return;
	munmap(arena->pages, arena->page_count * sizeof(*arena->pages));
	close(arena->fd);
	arena->pages = NULL;
	arena->page_count = 0;
}

void dct_xdp_arena_uninit(struct xdp_arena *arena)
{
	pages_free(arena);
	if (arena->control)
		munmap(arena->control, sizeof(*arena->control));
}

/* Changing a map of maps also waits until all programs that were running have returned. */
static int publish(const struct xdp_arena *arena)
{
	return bpf_map_update_elem(arena->hooks->arenas_fd, &(__u32){ 0 }, &arena->fd, BPF_ANY);
}

static int pages_create(struct xdp_arena *arena, uint32_t count)
{
	const struct bpf_map_create_opts options = {
		.sz = offsetof(struct bpf_map_create_opts, map_extra),
		.map_flags = BPF_F_MMAPABLE | BPF_F_INNER_MAP,
	};
	int err;

	arena->fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "dctest_arena", sizeof(__u32),
				   sizeof(*arena->pages), count, &options);
	if (arena->fd < 0)
		return arena->fd;
	arena->pages = map_memory(arena->fd, count * sizeof(*arena->pages));
	if (!arena->pages) {
		err = -errno;
		close(arena->fd);
		return err;
	}
	arena->page_count = count;
	err = publish(arena);
	if (err)
		pages_free(arena);
	return err;
}

/* Provides @size bytes of zeros. */
static int pages_prepare(struct xdp_arena *arena, uint64_t size)
{
	uint32_t count = (size >> XDP_PAGE_SHIFT) + 1;

	if (count <= arena->page_count) {
		memset(arena->pages, 0, count * sizeof(*arena->pages));
		return 0;
	}
	pages_free(arena);
	return pages_create(arena, count);
}

static uint64_t whole_lines(uint64_t size)
{
	return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* Returns the offset of @size more bytes. */
static uint64_t reserve(uint64_t *used, uint64_t size)
{
	uint64_t offset = *used;

	*used += whole_lines(size);
	return offset;
}

static void place_receiver(struct xdp_arena *arena, const struct dct_receiver *spec, uint64_t *used)
{
	struct xdp_receiver *receiver = &arena->control->receivers[spec->port];
	uint64_t window_size = arena->control->params.window_words * sizeof(__u64);

	receiver->block_count = spec->blocks.count;
	receiver->cpu_size = whole_lines(sizeof(struct dct_receiver_counts) +
					 spec->groups * sizeof(struct dct_group));
	receiver->blocks = reserve(used, spec->blocks.count * sizeof(struct dct_block));
	receiver->flows = reserve(used, spec->slots * sizeof(struct dct_flow));
	receiver->windows = reserve(used, spec->slots * window_size);
	receiver->cpus = reserve(used, (uint64_t)arena->cpus * receiver->cpu_size);
}

static void write_blocks(struct xdp_arena *arena, const struct dp_program *program,
			 const struct dct_receiver *spec)
{
	uint64_t offset = arena->control->receivers[spec->port].blocks;

	for (uint32_t i = 0; i < spec->blocks.count; i++) {
		struct dct_block *block = arena_at(arena, offset + i * sizeof(*block));

		*block = program->blocks[spec->blocks.first + i];
	}
}

int dct_xdp_arena_load(struct xdp_arena *arena, const struct dp_program *program,
		       const struct engine *engine)
{
	const struct dct_receiver *specs = program->receivers;
	struct xdp_control *control = arena->control;
	uint64_t used = 0;
	int err;

	control->params = *program->params;
	control->start_ns = 0;
	control->event_count = 0;
	for (uint32_t i = 0; i < program->lengths[DCT_TABLE_RECEIVERS]; i++) {
		if (dct_engine_port(engine, specs[i].port))
			place_receiver(arena, &specs[i], &used);
	}
	if (!used)
		return 0;
	if (control->params.flags & DCT_LOG_RECEIVED)
		control->events = reserve(&used,
					  control->params.log_size * sizeof(struct dct_event));

	err = pages_prepare(arena, used);
	if (err)
		return err;
	for (uint32_t i = 0; i < program->lengths[DCT_TABLE_RECEIVERS]; i++) {
		if (dct_engine_port(engine, specs[i].port))
			write_blocks(arena, program, &specs[i]);
	}
	__atomic_store_n(&control->counting, true, __ATOMIC_RELEASE);
	return 0;
}

int dct_xdp_arena_finish(struct xdp_arena *arena)
{
	return __atomic_exchange_n(&arena->control->counting, false, __ATOMIC_SEQ_CST)
		       ? publish(arena)
		       : 0;
}

static void read_counts(const struct xdp_arena *arena, const struct xdp_receiver *receiver,
			struct dct_receiver_counts *to)
{
	*to = (struct dct_receiver_counts){};
	for (unsigned int cpu = 0; cpu < arena->cpus; cpu++)
		dp_receiver_counts_merge(to, arena_at(arena, xdp_counts_offset(receiver, cpu)));
}

static void read_flows(const struct xdp_arena *arena, const struct xdp_receiver *receiver,
		       uint32_t first, uint32_t count, struct dct_flow *to)
{
	for (uint32_t i = 0; i < count; i++)
		memcpy(&to[i], arena_at(arena, receiver->flows + (first + i) * sizeof(*to)),
		       sizeof(*to));
}

static void read_groups(const struct xdp_arena *arena, const struct xdp_receiver *receiver,
			uint32_t first, uint32_t count, struct dct_group *to)
{
	memset(to, 0, count * sizeof(*to));
	for (uint32_t i = 0; i < count; i++) {
		for (unsigned int cpu = 0; cpu < arena->cpus; cpu++)
			dp_group_merge(&to[i],
				       arena_at(arena, xdp_group_offset(receiver, cpu, first + i)));
	}
}

/* Senders and programs keep a log each. Merged by time, they begin as a shared one would. */
static void read_events(const struct xdp_arena *arena, const struct runtime *runtime,
			uint32_t first, uint32_t count, struct dct_event *to)
{
	const struct xdp_control *control = arena->control;
	uint64_t sent_count = dp_min(runtime->event_count, control->params.log_size);
	uint64_t arrival_count = dp_min(control->event_count, control->params.log_size);
	uint64_t sent = 0, arrived = 0;

	for (uint32_t i = 0; i < first + count && i < sent_count + arrival_count; i++) {
		const struct dct_event *next = NULL;

		if (arrived < arrival_count)
			next = arena_at(arena, control->events + arrived * sizeof(*next));
		if (!next || (sent < sent_count && runtime->events[sent].time_ns <= next->time_ns))
			next = &runtime->events[sent++];
		else
			arrived++;
		if (i >= first)
			to[i - first] = *next;
	}
}

static const struct xdp_receiver *receiver_of(const struct xdp_arena *arena,
					      const struct runtime *runtime, uint32_t owner)
{
	return &arena->control->receivers[runtime->program->receivers[owner].port];
}

void dct_xdp_arena_read(const struct xdp_arena *arena, const struct runtime *runtime,
			enum dct_counters counters, uint32_t owner, uint32_t first, uint32_t count,
			void *to)
{
	switch (counters) {
	case DCT_COUNTERS_RECEIVER:
		read_counts(arena, receiver_of(arena, runtime, owner), to);
		break;
	case DCT_COUNTERS_FLOWS:
		read_flows(arena, receiver_of(arena, runtime, owner), first, count, to);
		break;
	case DCT_COUNTERS_GROUPS:
		read_groups(arena, receiver_of(arena, runtime, owner), first, count, to);
		break;
	case DCT_COUNTERS_LOGGED:
		*(__u64 *)to = runtime->event_count + arena->control->event_count;
		break;
	case DCT_COUNTERS_EVENTS:
		read_events(arena, runtime, first, count, to);
		break;
	default:
		dct_runtime_read(runtime, counters, owner, first, count, to);
	}
}
