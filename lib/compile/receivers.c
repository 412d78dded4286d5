// SPDX-License-Identifier: GPL-2.0
/* Flow IDs, and what each port expects. */
#include <stdlib.h>
#include <string.h>

#include "compile/compile.h"

#define BLOCK_FLOWS (1U << DCT_BLOCK_SHIFT)
#define BLOCKS_MAX  (DCT_FLOW_IDS / BLOCK_FLOWS)

/* Few flows get long windows; a million still get 256 frames each. */
#define WINDOWS_BYTES	 (8U << 20)
#define WINDOW_WORDS_MIN 4

static uint64_t blocks_of(uint32_t flows)
{
	return ((uint64_t)flows + BLOCK_FLOWS - 1) / BLOCK_FLOWS;
}

static int note_trailer(struct compiled *compiled, uint8_t length)
{
	struct dct_params *params = compiled->program.params;

	if (memchr(params->trailers, length, params->trailer_count))
		return 0;
	if (params->trailer_count == DCT_TRAILERS_MAX)
		return dct_fail(compiled->tester, -E2BIG, "trailers have more than %d lengths",
				DCT_TRAILERS_MAX);
	params->trailers[params->trailer_count++] = length;
	return 0;
}

static int assign_flow_ids(struct compiled *compiled)
{
	const struct dctest_trial *trial = compiled->trial;
	struct dct_params *params = compiled->program.params;
	uint64_t blocks = 0, slots = 0;
	int err = 0;

	for (size_t i = 0; !err && i < trial->stream_count; i++) {
		const struct dctest_stream *stream = &trial->streams[i];

		/* The log tells unsigned frames apart by their stream's index. */
		compiled->streams[i] = (struct stream_plan){
			.flows = stream->flows,
			.first_flow_id = stream->flows ? blocks * BLOCK_FLOWS : i,
			.fanout = stream->rx_port_count,
		};
		blocks += blocks_of(stream->flows);
		slots += (uint64_t)stream->flows * stream->rx_port_count;
		compiled->path_count += stream->rx_port_count;
		if (stream->flows)
			err = note_trailer(compiled, stream->trailer_length);
	}
	if (blocks > BLOCKS_MAX || slots > DCTEST_FLOWS_MAX)
		return dct_fail(compiled->tester, -E2BIG,
				"a trial tracks at most %u flows, in at most %u streams; use fewer",
				DCTEST_FLOWS_MAX, BLOCKS_MAX);

	compiled->block_count = blocks;
	params->window_words = DCT_WINDOW_WORDS_MAX;
	while (params->window_words > WINDOW_WORDS_MIN &&
	       slots * params->window_words * sizeof(__u64) > WINDOWS_BYTES)
		params->window_words /= 2;
	return err;
}

/* Until all receivers are complete, a path's group is counted within its own. */
static void add_path(struct compiled *compiled, struct path_plan *path, uint8_t *class_group)
{
	const struct stream_plan *stream = &compiled->streams[path->stream];
	struct dct_receiver *receiver = &compiled->program.receivers[path->receiver];
	struct dct_block *block = &compiled->program.blocks[receiver->blocks.first +
							    stream->first_flow_id / BLOCK_FLOWS];

	if (!*class_group || compiled->path_count <= DCT_GROUPS_MAX)
		*class_group = ++receiver->groups;
	path->group = *class_group - 1;
	path->first_slot = receiver->slots;

	for (uint32_t flow = 0; flow < stream->flows; flow += BLOCK_FLOWS) {
		*block++ = (struct dct_block){
			.first_slot = receiver->slots + flow,
			.flows = dp_min(stream->flows - flow, BLOCK_FLOWS),
			.group = path->group,
		};
	}
	receiver->slots += stream->flows;
}

static void add_paths(struct compiled *compiled, const uint32_t *port_receivers)
{
	uint8_t class_groups[DCTEST_PORTS_MAX][DCT_GROUPS_MAX] = {};
	uint32_t first_groups[DCTEST_PORTS_MAX] = {};
	struct path_plan *path = compiled->paths;

	for (size_t i = 0; i < compiled->stream_count; i++) {
		const struct dctest_stream *stream = &compiled->trial->streams[i];

		for (uint32_t j = 0; j < blocks_of(stream->flows); j++)
			compiled->block_streams[compiled->streams[i].first_flow_id / BLOCK_FLOWS +
						j] = i;
		for (size_t j = 0; j < stream->rx_port_count; j++, path++) {
			path->stream = i;
			path->tx_port = stream->tx_port;
			path->receiver = port_receivers[stream->rx_ports[j]];
			add_path(compiled, path, &class_groups[path->receiver][stream->class_id]);
		}
	}

	for (uint32_t i = 0; i < compiled->program.lengths[DCT_TABLE_RECEIVERS]; i++) {
		first_groups[i] = compiled->group_count;
		compiled->group_count += compiled->program.receivers[i].groups;
	}
	for (path = compiled->paths; path < compiled->paths + compiled->path_count; path++)
		path->group += first_groups[path->receiver];
}

int dct_compile_receivers(struct compiled *compiled)
{
	uint32_t port_receivers[DCTEST_PORTS_MAX] = {};
	struct dctest *tester = compiled->tester;
	int err;

	err = assign_flow_ids(compiled);
	if (err || !compiled->live)
		return err;
	compiled->paths = calloc(compiled->path_count + 1, sizeof(*compiled->paths));
	compiled->block_streams = calloc(compiled->block_count + 1, sizeof(uint32_t));
	if (!compiled->paths || !compiled->block_streams)
		return dct_no_memory(tester);

	/* A port that expects nothing still counts what is misdelivered to it. */
	for (unsigned int i = 0; i < tester->port_count; i++) {
		struct dct_receiver receiver = { .port = i };

		if (tester->ports[i]->role == DCTEST_PORT_SEND)
			continue;
		receiver.blocks = dct_append(compiled, DCT_TABLE_BLOCKS, NULL,
					     compiled->block_count);
		port_receivers[i] = dct_append(compiled, DCT_TABLE_RECEIVERS, &receiver, 1).first;
	}
	if (!compiled->err)
		add_paths(compiled, port_receivers);
	return compiled->err;
}
