// SPDX-License-Identifier: GPL-2.0
/* Each frame is a stream without a signature, and the first port's one schedule takes them in turn. */
#include <stdlib.h>

#include "capture/recording.h"
#include "capture/replay.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/error.h"

#define GAP_MAX_NS (100 * NSEC_PER_SEC)

struct replay_options {
	const char *path;
};

static const struct option_spec specs[] = {
	{ .name = "pcap",
	  .type = &option_string,
	  OPTION_FIELD(struct replay_options, path),
	  .placeholder = "FILE",
	  .help = "Send a capture from the first port, as it was timed or else at --rate" },
	{}
};

const struct option_group replay_group = OPTION_GROUP("Sending", struct replay_options, specs);

struct replay {
	struct recording recording;
	bool as_recorded;
	bool once;

	struct dctest_schedule schedule;
	struct dctest_stream *streams;
	uint32_t *order;
	double *gaps_ns;
};

static unsigned int frame_mtu(const struct recording *recording, size_t index)
{
	const struct recorded_frame *frame = &recording->frames[index];

	return source_mtu(recording->bytes + frame->offset, frame->size);
}

static int replay_open(const struct invocation *call, struct source_needs *needs, void **state)
{
	const struct replay_options *options = options_get(call->options, &replay_group);
	bool builtin = port_options_builtin(options_get(call->options, &port_group));
	struct replay *replay = xcalloc(1, sizeof(*replay));
	int err = source_refuse_traffic(call, "pcap")
			  ?: recording_load(&replay->recording, options->path);

	if (err) {
		free(replay);
		return err;
	}
	replay->as_recorded = !options_given(call->options, "rate");
	replay->once = !options_given(call->options, "count") &&
		       !options_given(call->options, "duration");

	/* A real port is checked later, so that the frame can be named. */
	for (size_t i = 0; builtin && i < replay->recording.count; i++) {
		if (frame_mtu(&replay->recording, i) > needs->mtu)
			needs->mtu = frame_mtu(&replay->recording, i);
	}
	*state = replay;
	return 0;
}

static int check_mtu(const struct recording *recording, const struct dctest_port_info *port)
{
	for (size_t i = 0; i < recording->count; i++) {
		if (frame_mtu(recording, i) > port->mtu)
			return fail(
				EXIT_USAGE,
				"%s: frame %zu needs an MTU of %u, and %s has %u; raise the MTU, or capture again with GRO and TSO off",
				recording->path, i + 1, frame_mtu(recording, i), port->name,
				port->mtu);
	}
	return 0;
}

/* The last frame is followed by the mean gap, so that repeating keeps the rate. */
static int time_as_recorded(struct replay *replay, struct result *result)
{
	const struct recording *recording = &replay->recording;
	const struct recorded_frame *frames = recording->frames;
	size_t last = recording->count - 1;
	uint64_t span_ns = frames[last].time_ns - frames[0].time_ns;

	if (!span_ns && !replay->once)
		return fail(EXIT_USAGE,
			    "%s spans no time, so it has no rate to repeat at; give --rate",
			    recording->path);
	replay->gaps_ns = xcalloc(recording->count, sizeof(*replay->gaps_ns));
	for (size_t i = 0; i < last; i++) {
		replay->gaps_ns[i] = (double)(frames[i + 1].time_ns - frames[i].time_ns);
		if (replay->gaps_ns[i] > GAP_MAX_NS)
			return fail(EXIT_USAGE,
				    "%s: frame %zu follows a silence of over 100 s; give --rate",
				    recording->path, i + 2);
	}
	replay->gaps_ns[last] = last ? (double)span_ns / (double)last : 0;

	replay->schedule.fps = 0;
	replay->schedule.wire_bps = 0;
	replay->schedule.gaps_ns = replay->gaps_ns;
	if (recording->backwards)
		result_add_departure(
			result, "Frames timed before an earlier one follow it at once: %zu of them",
			recording->backwards);
	return 0;
}

static void create_streams(struct replay *replay)
{
	const struct recording *recording = &replay->recording;

	replay->streams = xcalloc(recording->count, sizeof(*replay->streams));
	replay->order = xcalloc(recording->count, sizeof(*replay->order));
	for (size_t i = 0; i < recording->count; i++) {
		replay->streams[i] = (struct dctest_stream){
			.sizes = &recording->frames[i].size,
			.size_count = 1,
			.header = recording->bytes + recording->frames[i].offset,
			.header_length = recording->frames[i].length,
		};
		replay->order[i] = i;
	}
	replay->schedule.streams = replay->order;
	replay->schedule.stream_count = recording->count;
}

static int replay_plan(void *state, const struct bench *bench, const struct load *load,
		       struct source_plan *plan)
{
	const struct dctest_port_info *port = dctest_port_info(bench->rig.tester, 0);
	struct replay *replay = state;
	int err = port ? check_mtu(&replay->recording, port) : 0;

	err = err ?: bench_check_percent(bench, 0, load->rate);
	replay->schedule = load_schedule(bench, load, 0);
	if (!err && replay->as_recorded)
		err = time_as_recorded(replay, bench->rig.result);
	if (err)
		return err;
	if (replay->once) {
		replay->schedule.duration_ns = 0;
		replay->schedule.count = replay->recording.count;
	}

	create_streams(replay);
	plan->trial.streams = replay->streams;
	plan->trial.stream_count = replay->recording.count;
	plan->trial.schedules = &replay->schedule;
	plan->trial.schedule_count = 1;
	return 0;
}

static void replay_close(void *state)
{
	struct replay *replay = state;

	recording_release(&replay->recording);
	free(replay->streams);
	free(replay->order);
	free(replay->gaps_ns);
	free(replay);
}

const struct source replay_source = {
	.option = "pcap",
	.open = replay_open,
	.plan = replay_plan,
	.close = replay_close,
};
