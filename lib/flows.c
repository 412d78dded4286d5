// SPDX-License-Identifier: GPL-2.0
/* Each flow's counters, read a piece at a time so that a million cost no memory here. */
#include <stdlib.h>

#include "compile/compile.h"
#include "result.h"

/* The flows last read. A mesh's paths are short, and those of a receiver adjoin. */
struct piece {
	uint32_t receiver;
	uint32_t first;
	uint32_t count;
	struct dct_flow flows[PIECE_FLOWS];
};

struct flow_visitor {
	int (*visit)(uint32_t flow, const struct dctest_counters *counters, void *context);
	void *context;
};

static int piece_seek(struct dctest *tester, struct piece *piece, uint32_t receiver, uint32_t slot)
{
	if (piece->receiver == receiver && slot - piece->first < piece->count)
		return 0;
	piece->receiver = receiver;
	piece->first = slot;
	piece->count = dp_min(tester->trial->program.receivers[receiver].slots - slot, PIECE_FLOWS);
	return dct_read(tester, DCT_COUNTERS_FLOWS, receiver, slot, piece->count, piece->flows);
}

static struct dctest_counters counters_of(const struct dct_flow *flow, uint64_t sent)
{
	return (struct dctest_counters){
		.sent = sent,
		.received = flow->received,
		.duplicated = flow->duplicated,
		.reordered = flow->reordered,
		.corrupted = flow->corrupted,
		.too_late = flow->too_late,
		.first_ns = flow->first_ns,
		.last_ns = flow->last_ns,
		.longest_gap_ns = flow->longest_gap_ns,
		.last_loss_ns = flow->last_loss_ns,
		.latency_min_ns = flow->latency_min_ns,
		.latency_max_ns = flow->latency_max_ns,
		.latency_sum_ns = flow->latency_sum_ns,
		.jitter_sum_ns = flow->jitter_sum_ns,
		.jitter_samples = flow->received ? flow->received - 1 : 0,
	};
}

static uint64_t slice_sent(const struct compiled *trial, const struct stream_plan *stream,
			   uint32_t lane)
{
	uint32_t first;

	if (!stream->lanes)
		return 0;
	first = trial->program.lanes[stream->first_lane + lane].streams.first;
	return trial->stream_counts[first + stream->index_in_lane].sent;
}

/* A lane's flows take turns, so the frames that it sent say how many each did. */
static int visit_path(struct dctest *tester, struct piece *piece, const struct path_plan *path,
		      const struct flow_visitor *visitor)
{
	const struct stream_plan *stream = &tester->trial->streams[path->stream];
	uint32_t lanes = stream->lanes ?: 1;
	int err = 0;

	for (uint32_t lane = 0; !err && lane < lanes; lane++) {
		uint32_t first = dct_slice_start(stream->flows, lane, lanes);
		uint32_t count = dct_slice_start(stream->flows, lane + 1, lanes) - first;
		uint64_t sent = slice_sent(tester->trial, stream, lane);
		uint64_t rounds = sent / count, extra = sent % count;

		for (uint32_t i = 0; !err && i < count; i++) {
			uint32_t slot = path->first_slot + first + i;
			struct dctest_counters counters;

			err = piece_seek(tester, piece, path->receiver, slot);
			if (err)
				break;
			counters = counters_of(&piece->flows[slot - piece->first],
					       rounds + (i < extra));
			err = visitor->visit(first + i, &counters, visitor->context);
		}
	}
	return err;
}

void dctest_counters_add(struct dctest_counters *total, const struct dctest_counters *part)
{
	if (part->received) {
		if (!total->received || part->first_ns < total->first_ns)
			total->first_ns = part->first_ns;
		if (!total->received || part->latency_min_ns < total->latency_min_ns)
			total->latency_min_ns = part->latency_min_ns;
		if (!total->received || part->latency_max_ns > total->latency_max_ns)
			total->latency_max_ns = part->latency_max_ns;
	}
	total->sent += part->sent;
	total->received += part->received;
	total->duplicated += part->duplicated;
	total->reordered += part->reordered;
	total->corrupted += part->corrupted;
	total->too_late += part->too_late;
	total->last_ns = dp_max(total->last_ns, part->last_ns);
	total->longest_gap_ns = dp_max(total->longest_gap_ns, part->longest_gap_ns);
	total->last_loss_ns = dp_max(total->last_loss_ns, part->last_loss_ns);
	total->latency_sum_ns += part->latency_sum_ns;
	total->jitter_sum_ns += part->jitter_sum_ns;
	total->jitter_samples += part->jitter_samples;
}

static int add_to_path(uint32_t flow, const struct dctest_counters *counters, void *context)
{
	struct dctest_path *path = context;

	path->flows++;
	path->flows_with_loss += counters->received < counters->sent;
	path->flows_overcounted += counters->received > counters->sent;
	dctest_counters_add(&path->counters, counters);
	return 0;
}

static struct piece *piece_create(void)
{
	struct piece *piece = malloc(sizeof(*piece));

	if (piece) {
		piece->receiver = 0;
		piece->first = 0;
		piece->count = 0;
	}
	return piece;
}

int dct_read_paths(struct dctest *tester, struct dctest_result *result)
{
	const struct compiled *trial = tester->trial;
	struct piece *piece = piece_create();
	int err = piece ? 0 : dct_no_memory(tester);

	for (uint32_t receiver = 0; receiver < trial->program.lengths[DCT_TABLE_RECEIVERS];
	     receiver++) {
		for (size_t i = 0; !err && i < trial->path_count; i++) {
			const struct path_plan *plan = &trial->paths[i];
			struct dctest_path *path = &result->paths[i];

			if (plan->receiver != receiver)
				continue;
			path->stream = plan->stream;
			path->tx_port = plan->tx_port;
			path->rx_port = trial->program.receivers[receiver].port;
			path->group = plan->group;
			err = visit_path(tester, piece, plan,
					 &(struct flow_visitor){ add_to_path, path });
		}
	}
	free(piece);
	return err;
}

int dctest_trial_flows(struct dctest *tester, size_t path,
		       int (*handler)(uint32_t flow, const struct dctest_counters *counters,
				      void *context),
		       void *context)
{
	struct piece *piece;
	int err;

	if (tester->state != TRIAL_FINISHED || path >= tester->trial->path_count)
		return dct_fail(tester, -EINVAL, "no finished trial has a path %zu", path);
	piece = piece_create();
	if (!piece)
		return dct_no_memory(tester);
	err = visit_path(tester, piece, &tester->trial->paths[path],
			 &(struct flow_visitor){ handler, context });
	free(piece);
	return err;
}
