// SPDX-License-Identifier: GPL-2.0
#include <datapath/latency.h>
#include <stdlib.h>

#include "compile/compile.h"
#include "engines/engine.h"
#include "remote/hosts.h"
#include "result.h"
#include "stamps.h"

_Static_assert(sizeof(struct dctest_group) == sizeof(struct dct_group), "groups are read in place");

int dct_read(struct dctest *tester, enum dct_counters counters, uint32_t owner, uint32_t first,
	     uint32_t count, void *to)
{
	const struct dp_program *program = &tester->trial->program;
	unsigned int port = dp_counters_of_lane(counters) ? program->lanes[owner].port
							  : program->receivers[owner].port;
	struct engine *engine = tester->ports[port]->engine;

	return count ? engine->ops->read(engine, counters, owner, first, count, to) : 0;
}

/* Returns the counts of all the program's streams, which the caller frees, or NULL and *@err. */
static struct dct_stream_counts *read_streams(struct dctest *tester, int *err)
{
	const struct dp_program *program = &tester->trial->program;
	struct dct_stream_counts *counts;

	dct_hosts_announce(tester, STEP_STREAMS);
	counts = calloc(program->lengths[DCT_TABLE_STREAMS] + 1, sizeof(*counts));
	*err = counts ? 0 : dct_no_memory(tester);
	for (uint32_t i = 0; !*err && i < program->lengths[DCT_TABLE_LANES]; i++) {
		const struct dct_range *streams = &program->lanes[i].streams;

		*err = dct_read(tester, DCT_COUNTERS_STREAMS, i, 0, streams->count,
				counts + streams->first);
	}
	if (!*err)
		return counts;
	free(counts);
	return NULL;
}

static struct dctest_stream_result stream_total(const struct dctest *tester, size_t stream,
						const struct dct_stream_counts *counts)
{
	const struct stream_plan *plan = &tester->trial->streams[stream];
	struct dctest_stream_result total = {};

	for (uint32_t i = 0; i < plan->lanes; i++) {
		const struct dct_lane *lane = &tester->trial->program.lanes[plan->first_lane + i];
		const struct dct_stream_counts *own =
			&counts[lane->streams.first + plan->index_in_lane];

		total.sent += own->sent;
		/* Where there is no wire, it is the device under test that refuses a frame. */
		if (!tester->ports[lane->port]->info.is_virtual)
			total.refused += own->refused;
	}
	return total;
}

int dct_read_progress(struct dctest *tester, struct dctest_progress *progress)
{
	const struct compiled *trial = tester->trial;
	struct dct_stream_counts *streams;
	int err = 0;

	/* Arrivals first, so that they never exceed what was sent by more than a batch. */
	dct_hosts_announce(tester, STEP_ARRIVALS);
	for (uint32_t i = 0; i < trial->program.lengths[DCT_TABLE_RECEIVERS]; i++) {
		struct dct_receiver_counts counts;

		err = dct_read(tester, DCT_COUNTERS_RECEIVER, i, 0, 1, &counts);
		if (err)
			return err;
		progress->arrived += counts.arrived;
		progress->received += counts.received;
	}

	streams = read_streams(tester, &err);
	for (size_t i = 0; streams && i < trial->stream_count; i++) {
		struct dctest_stream_result total = stream_total(tester, i, streams);

		progress->sent += total.sent;
		progress->expected += (total.sent - total.refused) * trial->streams[i].fanout;
	}
	free(streams);
	return err;
}

static int gather_streams(struct dctest *tester, struct dctest_result *result)
{
	struct compiled *trial = tester->trial;
	int err;

	trial->stream_counts = read_streams(tester, &err);
	for (size_t i = 0; !err && i < trial->stream_count; i++)
		result->streams[i] = stream_total(tester, i, trial->stream_counts);
	return err;
}

static void schedule_add(struct dctest_schedule_result *total,
			 const struct dct_schedule_counts *part)
{
	if (part->sent && (!total->sent || part->first_ns < total->first_ns))
		total->first_ns = part->first_ns;
	total->sent += part->sent;
	total->bytes += part->bytes + part->sent * DCTEST_FCS_SIZE;
	total->last_ns = dp_max(total->last_ns, part->last_ns);
	total->end_ns = dp_max(total->end_ns, part->end_ns);
	total->longest_gap_ns = dp_max(total->longest_gap_ns, part->longest_gap_ns);
	total->lapses += part->lapses;
	total->lapsed_ns += part->lapsed_ns;
	total->stalls += part->stalls;
	total->stalled_ns = dp_max(total->stalled_ns, part->stalled_ns);
	total->pause_frames = dp_max(total->pause_frames, part->pause_frames);
	total->link_pause_frames = dp_max(total->link_pause_frames, part->link_pause_frames);
	total->paused_ns = dp_max(total->paused_ns, part->paused_ns);
	total->catch_up_ns = dp_max(total->catch_up_ns, part->made_up_ns);
}

static int gather_lane(struct dctest *tester, struct dctest_result *result, uint32_t index)
{
	const struct dct_lane *lane = &tester->trial->program.lanes[index];
	const uint32_t *origins = &tester->trial->schedule_origins[lane->schedules.first];
	struct dctest_port_result *port = &result->ports[lane->port];
	struct dct_schedule_counts schedules[DCT_SCHEDULES_MAX];
	struct dct_lane_counts counts;
	int err;

	err = dct_read(tester, DCT_COUNTERS_LANE, index, 0, 1, &counts);
	if (!err)
		err = dct_read(tester, DCT_COUNTERS_SCHEDULES, index, 0, lane->schedules.count,
			       schedules);
	if (err)
		return err;

	port->tx_blocked += counts.blocked;
	port->tx_clock_error_ns = dp_max(port->tx_clock_error_ns, counts.clock_error_ns);
	port->tx_threads = dp_max(port->tx_threads, lane->queue + 1);
	for (uint32_t i = 0; i < lane->schedules.count; i++) {
		result->schedules[origins[i]].port = lane->port;
		schedule_add(&result->schedules[origins[i]], &schedules[i]);
	}
	return 0;
}

/* A driver that is reset starts its counters again. */
static uint64_t increase(uint64_t before, uint64_t after)
{
	return after >= before ? after - before : after;
}

static int gather_link(struct port *port, struct dctest_link_counters *link)
{
	const struct dctest_link_counters *before = &port->link_at_start;
	struct dctest_link_counters after;
	int err = port->host->link_counters(port, &after);

	if (err)
		return err;
	link->rx_overruns = increase(before->rx_overruns, after.rx_overruns);
	link->rx_dropped = increase(before->rx_dropped, after.rx_dropped);
	link->tx_dropped = increase(before->tx_dropped, after.tx_dropped);
	link->fcs_errors = increase(before->fcs_errors, after.fcs_errors);
	link->rx_pause_frames = increase(before->rx_pause_frames, after.rx_pause_frames);
	link->tx_pause_frames = increase(before->tx_pause_frames, after.tx_pause_frames);
	for (size_t i = 0; i < ARRAY_SIZE(link->rx_pfc_frames); i++) {
		link->rx_pfc_frames[i] = increase(before->rx_pfc_frames[i], after.rx_pfc_frames[i]);
		link->tx_pfc_frames[i] = increase(before->tx_pfc_frames[i], after.tx_pfc_frames[i]);
	}
	link->counts_pause = after.counts_pause;
	link->counts_pfc = after.counts_pfc;
	link->link_flaps = increase(before->link_flaps, after.link_flaps);
	return 0;
}

static int gather_receiver(struct dctest *tester, struct dctest_result *result, uint32_t index)
{
	const struct dct_receiver *receiver = &tester->trial->program.receivers[index];
	struct dctest_port_result *port = &result->ports[receiver->port];
	struct dct_receiver_counts counts;
	uint64_t seen;
	int err;

	err = dct_read(tester, DCT_COUNTERS_RECEIVER, index, 0, 1, &counts);
	if (err)
		return err;
	port->rx_bytes = counts.bytes + counts.received * DCTEST_FCS_SIZE;
	port->sequence_gaps = counts.sequence_gaps;
	port->misdelivered = counts.misdelivered;
	port->other_frames = counts.other_frames;
	port->rx_clock_error_ns = counts.clock_error_ns;

	/*
	 * The kernel also calls a frame dropped when no protocol wants it. Any that the engine saw
	 * and passed on may be among those, and must not excuse a loss.
	 */
	seen = counts.other_frames +
	       (tester->ports[receiver->port]->drops_counted_frames ? counts.arrived : 0);
	port->rx_dropped = counts.dropped + port->link.rx_overruns +
			   (dp_max(port->link.rx_dropped, seen) - seen);

	err = dct_read(tester, DCT_COUNTERS_GROUPS, index, 0, receiver->groups,
		       result->groups + result->group_count);
	result->group_count += receiver->groups;
	return err;
}

static struct dctest_result *result_create(struct dctest *tester)
{
	const struct compiled *trial = tester->trial;
	struct dctest_result *result = malloc(sizeof(*result));

	if (!result)
		return NULL;
	*result = (struct dctest_result){
		.start_ns = tester->start_ns,
		.bucket_ns = 1ULL << trial->program.params->bucket_shift,
		.clock_resolution_ns = tester->host->clock_resolution(tester),
		.paths = calloc(trial->path_count + 1, sizeof(*result->paths)),
		.path_count = trial->path_count,
		.groups = calloc(trial->group_count + 1, sizeof(*result->groups)),
		.streams = calloc(trial->stream_count + 1, sizeof(*result->streams)),
		.stream_count = trial->stream_count,
		.schedules = calloc(trial->schedule_count + 1, sizeof(*result->schedules)),
		.schedule_count = trial->schedule_count,
		.ports = calloc(tester->port_count + 1, sizeof(*result->ports)),
		.port_count = tester->port_count,
	};
	if (result->paths && result->groups && result->streams && result->schedules &&
	    result->ports)
		return result;
	dctest_result_free(result);
	return NULL;
}

int dct_read_result(struct dctest *tester, struct dctest_result **result)
{
	const __u32 *lengths = tester->trial->program.lengths;
	int err;

	*result = result_create(tester);
	if (!*result)
		return dct_no_memory(tester);

	err = gather_streams(tester, *result);
	dct_hosts_announce(tester, STEP_RESULT);
	for (unsigned int i = 0; !err && i < tester->port_count; i++)
		err = gather_link(tester->ports[i], &(*result)->ports[i].link);
	for (uint32_t i = 0; !err && i < lengths[DCT_TABLE_LANES]; i++)
		err = gather_lane(tester, *result, i);
	for (uint32_t i = 0; !err && i < lengths[DCT_TABLE_RECEIVERS]; i++)
		err = gather_receiver(tester, *result, i);
	if (!err)
		err = dct_read_paths(tester, *result) ?: dct_read_events(tester, *result);
	if (!err)
		err = dct_read_stamps(tester, *result);
	if (!err)
		dct_hosts_report(tester, *result);

	if (err) {
		dctest_result_free(*result);
		*result = NULL;
	}
	return err;
}

void dctest_result_free(struct dctest_result *result)
{
	if (!result)
		return;
	free(result->samples);
	free(result->events);
	free(result->ports);
	free(result->schedules);
	free(result->streams);
	free(result->groups);
	free(result->paths);
	free(result);
}

void dctest_group_add(struct dctest_group *total, const struct dctest_group *part)
{
	dp_group_merge((struct dct_group *)total, (const struct dct_group *)part);
}

uint64_t dctest_bin_start_ns(unsigned int bin)
{
	return dp_bin_start(bin);
}
