// SPDX-License-Identifier: GPL-2.0
/* Dividing the schedules among queues and CPUs, and setting their pace. */
#include <math.h>
#include <stdlib.h>

#include "compile/compile.h"
#include "engines/engine.h"

/* Each priority has schedules that obey pause frames, and others. */
#define BUNDLES_A_PORT 16

#define QUANTUM_BITS 512

/* A software device queues at most 1,000 frames on a CPU, its own copies included. */
#define COPIES_IN_BATCH_MAX 512

/* The schedules of one port and priority, which share a lane on each of its queues. */
struct bundle {
	const uint32_t *schedules;
	size_t schedule_count;
	uint32_t *streams;
	size_t stream_count;
	unsigned int port;
	unsigned int rank;    /* of the port, among those of its host that send */
	unsigned int senders; /* how many those are */
	unsigned int lanes;
};

static double mean_size(const struct dctest_stream *stream)
{
	double total = 0;

	for (size_t i = 0; i < stream->size_count; i++)
		total += stream->sizes[i];
	return total / (double)stream->size_count;
}

double dct_mean_gap_ns(const struct dctest_trial *trial, const struct dctest_schedule *schedule)
{
	double total_ns = 0;

	for (size_t i = 0; i < schedule->stream_count; i++) {
		if (schedule->gaps_ns)
			total_ns += schedule->gaps_ns[i];
		if (schedule->wire_bps)
			total_ns += 8e9 / schedule->wire_bps *
				    (mean_size(&trial->streams[schedule->streams[i]]) +
				     DCTEST_WIRE_OVERHEAD);
	}
	return total_ns / (double)schedule->stream_count +
	       (schedule->fps ? 1e9 / schedule->fps : 0) +
	       (schedule->burst ? schedule->burst_gap_ns / (double)schedule->burst : 0);
}

/*
 * How late a frame may be before the time is given up. It has to cover an interrupt, two batches,
 * and at slow rates a late wake-up, yet make a burst that no device would notice.
 */
static uint64_t credit_ns(const struct compiled *compiled, const struct dctest_schedule *spec,
			  double mean_ns, unsigned int lanes)
{
	unsigned int port = compiled->trial->streams[spec->streams[0]].tx_port;
	double idle_ns = spec->burst ? spec->burst_gap_ns / (double)spec->burst : 0;
	/* Within a burst, if that is paced: a slow one must not be made up for by the idle time. */
	double gap_ns = (mean_ns - idle_ns > 1e-3 ? mean_ns - idle_ns : mean_ns) * lanes;

	/* Frames that catch up wait in the NIC's ring, where the clock takes it for latency. */
	if (compiled->trial->clock_per_frame && compiled->live &&
	    !compiled->tester->ports[port]->info.is_virtual)
		return (uint64_t)fmax(2e3, fmin(2 * gap_ns, 10e6));
	return (uint64_t)fmax(50e3, fmax(fmin(128 * gap_ns, 500e3), fmin(16 * gap_ns, 10e6)));
}

static __u64 to_gap(double ns)
{
	return llround(ldexp(ns, DCT_GAP_SHIFT));
}

static void add_schedule(struct compiled *compiled, uint32_t origin, unsigned int lane,
			 unsigned int lanes)
{
	const struct dctest_schedule *spec = &compiled->trial->schedules[origin];
	double mean_ns = dct_mean_gap_ns(compiled->trial, spec);
	double byte_ns = spec->wire_bps ? 8e9 / spec->wire_bps : 0;
	double frame_ns = (spec->fps ? 1e9 / spec->fps : 0) +
			  byte_ns * (DCTEST_FCS_SIZE + DCTEST_WIRE_OVERHEAD);
	struct dct_schedule schedule = {
		.steps = { compiled->program.lengths[DCT_TABLE_STEPS], spec->stream_count },
		.byte_gap = to_gap(byte_ns * lanes),
		.burst = spec->burst,
		.burst_gap = to_gap(spec->burst_gap_ns),
		.lapse_ns = spec->lapse_ns,
		.credit_ns = spec->credit_ns ?: credit_ns(compiled, spec, mean_ns, lanes),
		/* Lanes take turns, so that together they send evenly. */
		.delay_ns = spec->delay_ns + (uint64_t)(mean_ns * lane),
		.duration_ns = spec->duration_ns ? spec->duration_ns - (uint64_t)(mean_ns * lane)
						 : 0,
		.count = spec->count / lanes + (lane < spec->count % lanes),
		.flags = (mean_ns ? 0 : DCT_UNPACED) | (spec->poisson ? DCT_POISSON : 0),
	};

	for (size_t i = 0; i < spec->stream_count; i++) {
		const struct dct_step step = {
			.gap = to_gap(frame_ns * lanes + (spec->gaps_ns ? spec->gaps_ns[i] : 0)),
			.stream = compiled->streams[spec->streams[i]].index_in_lane,
		};

		dct_append(compiled, DCT_TABLE_STEPS, &step, 1);
	}
	compiled->schedule_origins[compiled->program.lengths[DCT_TABLE_SCHEDULES]] = origin;
	dct_append(compiled, DCT_TABLE_SCHEDULES, &schedule, 1);
}

static int add_stream(struct compiled *compiled, uint32_t index, unsigned int lane,
		      unsigned int lanes)
{
	const struct stream_plan *plan = &compiled->streams[index];
	uint32_t first = dct_slice_start(plan->flows, lane, lanes);
	struct dct_stream stream = {
		.flows = dct_slice_start(plan->flows, lane + 1, lanes) - first ?: 1,
		.first_flow_id = plan->first_flow_id + first,
		.first_flow_index = first,
		.stamp_one_in = compiled->trial->streams[index].stamp_one_in,
	};
	int err = dct_compile_frames(compiled, &compiled->trial->streams[index], &stream);

	dct_append(compiled, DCT_TABLE_STREAMS, &stream, 1);
	return err;
}

/* The port's share of the CPUs that the user named. */
static unsigned int cpus_of_port(const struct compiled *compiled, unsigned int senders)
{
	return compiled->live ? dp_max(compiled->tester->cpu_count / senders, 1) : 1;
}

static unsigned int lane_cpu(const struct compiled *compiled, const struct bundle *bundle,
			     unsigned int lane)
{
	const struct dctest *tester = compiled->tester;
	const struct port *port = tester->ports[bundle->port];

	if (!compiled->live)
		return 0;
	if (!tester->cpu_count)
		return port->host->default_cpu(port, bundle->rank);
	return tester->cpus[(bundle->rank * cpus_of_port(compiled, bundle->senders) + lane) %
			    tester->cpu_count];
}

static int add_lane(struct compiled *compiled, const struct bundle *bundle, unsigned int index)
{
	const struct dctest_schedule *first = &compiled->trial->schedules[bundle->schedules[0]];
	const __u32 *lengths = compiled->program.lengths;
	struct dct_lane lane = {
		.schedules = { lengths[DCT_TABLE_SCHEDULES], bundle->schedule_count },
		.streams = { lengths[DCT_TABLE_STREAMS], bundle->stream_count },
		.cpu = lane_cpu(compiled, bundle, index),
		.port = bundle->port,
		.queue = index,
		.priority = first->priority,
		.quantum_ps = first->pause_speed_bps
				      ? lround(QUANTUM_BITS * 1e12 / (double)first->pause_speed_bps)
				      : 0,
		.pause_delay_ns = first->pause_delay_ns,
		.batch = compiled->trial->clock_per_frame ? 1 : DCT_BATCH_MAX,
	};

	for (size_t i = 0; i < bundle->stream_count; i++) {
		uint32_t fanout = compiled->streams[bundle->streams[i]].fanout;
		int err = add_stream(compiled, bundle->streams[i], index, bundle->lanes);

		if (err)
			return err;
		lane.batch = dp_min(lane.batch, COPIES_IN_BATCH_MAX / (fanout ?: 1));
	}
	for (size_t i = 0; !compiled->err && i < bundle->schedule_count; i++)
		add_schedule(compiled, bundle->schedules[i], index, bundle->lanes);
	dct_append(compiled, DCT_TABLE_LANES, &lane, 1);
	return compiled->err;
}

/* Each flow keeps to one lane, and whatever counts a stream's frames must see them all. */
static unsigned int stream_lanes_max(const struct dctest_stream *stream)
{
	for (size_t i = 0; i < stream->field_count; i++) {
		if (stream->fields[i].per_frame && stream->fields[i].mode != DCTEST_FIELD_LENGTH)
			return 1;
	}
	return stream->flows ?: 1;
}

/* A pattern in time cannot be divided, and a slow schedule gains nothing by it. */
static uint64_t schedule_lanes_max(const struct dctest_trial *trial,
				   const struct dctest_schedule *schedule)
{
	double gap_ns = dct_mean_gap_ns(trial, schedule);
	uint64_t frames = schedule->count ?: DP_NEVER;

	if (schedule->gaps_ns || schedule->burst || schedule->lapse_ns || gap_ns > 1e6)
		return 1;
	if (schedule->duration_ns && gap_ns)
		frames = dp_min(frames,
				(uint64_t)fmin((double)schedule->duration_ns / gap_ns, 1e9));
	return frames / schedule->stream_count ?: 1;
}

static bool obey_alike(const struct dctest_schedule *a, const struct dctest_schedule *b)
{
	return a->pause_speed_bps == b->pause_speed_bps &&
	       (!a->pause_speed_bps || a->pause_delay_ns == b->pause_delay_ns);
}

/* Lists the bundle's streams, and lowers its number of lanes to what they allow. */
static int gather_streams(struct compiled *compiled, struct bundle *bundle)
{
	const struct dctest_trial *trial = compiled->trial;
	uint32_t first_lane = compiled->program.lengths[DCT_TABLE_LANES];

	for (size_t i = 0; i < bundle->schedule_count; i++) {
		const struct dctest_schedule *schedule = &trial->schedules[bundle->schedules[i]];

		if (!obey_alike(schedule, &trial->schedules[bundle->schedules[0]]))
			return dct_fail(
				compiled->tester, -EINVAL,
				"schedules of one port and priority obey pause frames differently");
		bundle->lanes = dp_min(bundle->lanes, schedule_lanes_max(trial, schedule));
		for (size_t j = 0; j < schedule->stream_count; j++) {
			uint32_t index = schedule->streams[j];
			struct stream_plan *plan = &compiled->streams[index];

			if (plan->lanes && plan->first_lane != first_lane)
				return dct_fail(compiled->tester, -EINVAL,
						"stream %u is sent at two priorities", index);
			if (plan->lanes)
				continue;
			plan->first_lane = first_lane;
			plan->lanes = 1;
			plan->index_in_lane = bundle->stream_count;
			bundle->streams[bundle->stream_count++] = index;
			bundle->lanes = dp_min(bundle->lanes,
					       stream_lanes_max(&trial->streams[index]));
		}
	}
	for (size_t i = 0; i < bundle->stream_count; i++)
		compiled->streams[bundle->streams[i]].lanes = bundle->lanes;
	return 0;
}

static int add_bundle(struct compiled *compiled, struct bundle *bundle)
{
	uint32_t *origins;
	int err;

	if (bundle->schedule_count > DCT_SCHEDULES_MAX)
		return dct_fail(compiled->tester, -E2BIG,
				"a port has at most %d rates of their own at one priority",
				DCT_SCHEDULES_MAX);
	bundle->stream_count = 0;
	bundle->lanes = cpus_of_port(compiled, bundle->senders);
	if (compiled->live)
		bundle->lanes = dp_min(bundle->lanes,
				       compiled->tester->ports[bundle->port]->info.tx_queues ?: 1);
	err = gather_streams(compiled, bundle);
	if (err)
		return err;

	origins = reallocarray(compiled->schedule_origins,
			       compiled->program.lengths[DCT_TABLE_SCHEDULES] +
				       bundle->schedule_count * bundle->lanes,
			       sizeof(*origins));
	if (!origins)
		return dct_no_memory(compiled->tester);
	compiled->schedule_origins = origins;
	for (unsigned int i = 0; !err && i < bundle->lanes; i++)
		err = add_lane(compiled, bundle, i);
	return err;
}

static unsigned int bundle_key(const struct dctest_trial *trial, uint32_t index)
{
	const struct dctest_schedule *schedule = &trial->schedules[index];

	return trial->streams[schedule->streams[0]].tx_port * BUNDLES_A_PORT +
	       schedule->priority * 2 + !!schedule->pause_speed_bps;
}

static int by_bundle(const void *a, const void *b, void *trial)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (int)bundle_key(trial, left) - (int)bundle_key(trial, right)
		       ?: (int)left - (int)right;
}

static void rank_port(const struct compiled *compiled, struct bundle *bundle, const bool *sends)
{
	struct port *const *ports = compiled->tester->ports;

	bundle->rank = 0;
	bundle->senders = 0;
	for (unsigned int i = 0; i < DCTEST_PORTS_MAX; i++) {
		if (!sends[i] || (compiled->live && !dct_same_host(ports[i], ports[bundle->port])))
			continue;
		bundle->rank += i < bundle->port;
		bundle->senders++;
	}
}

static int add_bundles(struct compiled *compiled, const uint32_t *order, uint32_t *streams)
{
	const struct dctest_trial *trial = compiled->trial;
	bool sends[DCTEST_PORTS_MAX] = {};
	struct bundle bundle = { .streams = streams };
	int err = 0;

	for (size_t i = 0; i < trial->schedule_count; i++)
		sends[bundle_key(trial, i) / BUNDLES_A_PORT] = true;
	for (size_t i = 0; !err && i < trial->schedule_count; i += bundle.schedule_count) {
		unsigned int key = bundle_key(trial, order[i]);

		bundle.port = key / BUNDLES_A_PORT;
		rank_port(compiled, &bundle, sends);
		bundle.schedules = &order[i];
		bundle.schedule_count = 1;
		while (i + bundle.schedule_count < trial->schedule_count &&
		       bundle_key(trial, order[i + bundle.schedule_count]) == key)
			bundle.schedule_count++;
		err = add_bundle(compiled, &bundle);
	}
	return err;
}

int dct_compile_lanes(struct compiled *compiled)
{
	const struct dctest_trial *trial = compiled->trial;
	uint32_t *order = calloc(trial->schedule_count + 1, sizeof(*order));
	uint32_t *streams = calloc(trial->stream_count + 1, sizeof(*streams));
	int err;

	if (order && streams) {
		for (size_t i = 0; i < trial->schedule_count; i++)
			order[i] = i;
		qsort_r(order, trial->schedule_count, sizeof(*order), by_bundle, (void *)trial);
		err = add_bundles(compiled, order, streams);
	} else {
		err = dct_no_memory(compiled->tester);
	}
	free(streams);
	free(order);
	return err;
}
