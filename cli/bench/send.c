// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "bench/flow_stats.h"
#include "util/atomic_file.h"
#include "util/error.h"
#include "util/interrupt.h"

struct send_options {
	uint64_t count;
	uint64_t burst;
	uint64_t burst_gap_ns;
	bool poisson;
	bool clock_per_frame;
	bool no_check;
	const char *flow_stats;
};

#define FIELD(member) OPTION_FIELD(struct send_options, member)

static const struct option_spec specs[] = {
	{ .name = "count",
	  .type = &option_u64,
	  FIELD(count),
	  .min = 1,
	  .help = "Frames that each sending port sends, in place of the default duration" },
	{ .name = "burst",
	  .type = &option_u64,
	  FIELD(burst),
	  .min = 1,
	  .help = "Send in bursts of so many frames, each at --rate" },
	{ .name = "burst-gap",
	  .type = &option_duration,
	  FIELD(burst_gap_ns),
	  .min = 1,
	  .help = "Idle time after each burst" },
	{ .name = "poisson",
	  .type = &option_flag,
	  FIELD(poisson),
	  .help = "Draw gaps from an exponential distribution whose mean gives --rate" },
	{ .name = "clock-per-frame",
	  .type = &option_flag,
	  FIELD(clock_per_frame),
	  .help = "Read the clock for every frame: more exact latency, at a lower top rate" },
	{ .name = "no-check",
	  .type = &option_flag,
	  FIELD(no_check),
	  .help = "Send only the frames asked for: teach no addresses and try no path first" },
	{ .name = "flow-stats",
	  .type = &option_string,
	  FIELD(flow_stats),
	  .placeholder = "FILE",
	  .help = "Write the counters and latency of every flow as CSV" },
	{}
};

static const struct option_group send_group = OPTION_GROUP("Sending", struct send_options, specs);

struct sending {
	struct bench bench;
	const struct send_options *options;
	struct load load;
	struct atomic_file flow_file;
};

/* The user asked for traffic, and gets it: it is what one needs to find out why a path is dead. */
static int try_paths(struct workload *workload)
{
	char *complaint;
	int err;

	err = workload_try_paths(workload, &complaint);
	if (complaint)
		result_add_check(workload->bench->rig.result, VERDICT_INCONCLUSIVE,
				 "%s, or pass --no-check if that is intended", complaint);
	free(complaint);
	return err;
}

static int send_size(struct sending *sending, const struct frame_size *size)
{
	struct bench *bench = &sending->bench;
	struct workload workload;
	struct stats stats;
	int err = 0;

	workload_create(&workload, bench, size);
	if (!sending->options->no_check && bench->rig.port_count > 1)
		err = try_paths(&workload);
	if (err)
		goto destroy;

	err = workload_run(&workload, &sending->load, &stats);
	if (err)
		goto destroy;
	workload_report(&workload, result_add_row(bench->rig.result), &stats);
	if (sending->flow_file.stream)
		err = flow_stats_write(sending->flow_file.stream, &workload, &stats);
	stats_release(&stats);
destroy:
	workload_destroy(&workload);
	return err;
}

/* 0 if it is not known. */
static uint64_t expected_ns(const struct sending *sending, const struct frame_size *size)
{
	const struct bench *bench = &sending->bench;
	double frames = (double)sending->load.count * (double)bench->mesh.sender_count;

	return sending->load.duration_ns
		       ?: (uint64_t)(frames / bench_max_fps(bench, size) * NSEC_PER_SEC);
}

static int send_sizes(struct sending *sending)
{
	const struct traffic_options *traffic = sending->bench.traffic;
	int err = 0;

	for (size_t i = 0; !err && !interrupted() && i < traffic->sizes.count; i++) {
		const struct frame_size *size = &traffic->sizes.items[i];

		rig_set_time_left(&sending->bench.rig,
				  (traffic->sizes.count - i) * expected_ns(sending, size));
		err = send_size(sending, size);
	}
	if (!err && sending->flow_file.stream)
		err = atomic_file_commit(&sending->flow_file);
	return err ?: interrupted() ? -EINTR : 0;
}

static int plan_load(struct sending *sending, const struct invocation *call)
{
	const struct send_options *options = sending->options;
	const struct bench *bench = &sending->bench;
	bool timed = !options->count || options_given(call->options, "duration");

	sending->load = (struct load){
		.rate = bench->options->rate,
		.duration_ns = timed ? bench->duration_ns : 0,
		.count = options->count,
		.burst = options->burst,
		.burst_gap_ns = options->burst_gap_ns,
		.poisson = options->poisson,
		.clock_per_frame = options->clock_per_frame,
		.keep_interrupted = true,
	};

	if (!options->burst != !options->burst_gap_ns)
		return fail(EXIT_USAGE, "--burst and --burst-gap belong together; give both");
	if (options->poisson && bench->options->rate.kind == RATE_MAX)
		return fail(EXIT_USAGE, "--poisson needs a mean rate; give --rate");
	if (options->flow_stats && bench->rig.port_count == 1)
		return fail(EXIT_USAGE,
			    "--flow-stats needs a port that receives; name two in --ports");
	return 0;
}

static int run_send(const struct invocation *call)
{
	struct sending sending = { .options = options_get(call->options, &send_group) };
	int err;

	if (sending.options->flow_stats) {
		err = atomic_file_open(&sending.flow_file, sending.options->flow_stats);
		if (err)
			return err;
		flow_stats_write_heading(sending.flow_file.stream);
	}

	err = bench_open(&sending.bench, call, &(struct bench_config){ .allow_one_port = true });
	if (!err) {
		err = plan_load(&sending, call) ?: send_sizes(&sending);
		bench_close(&sending.bench);
	}
	atomic_file_discard(&sending.flow_file);
	return err;
}

static const struct layout layout = { .rows = trial_columns, .summary = bench_summary_columns };

static const struct command send_command = {
	.name = "send",
	.group = GROUP_BASICS,
	.summary = "Send traffic, and count and time what arrives",
	.description =
		"Runs one trial for each frame size, with live counters. A single port only sends. Ctrl-C ends the trial early and still reports it.",
	.examples = STRINGS(
		"dctest send --ports eth1,eth2 --rate 50% --duration 30s",
		"dctest send --ports eth1,eth2 --rate 1Mpps --flows 1000000 --flow-stats flows.csv",
		"dctest send --ports eth1,eth2 --burst 256 --burst-gap 1ms --size 1518",
		"dctest send --ports eth1 --count 1000"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &send_group),
	.defaults = STRINGS("size=64", "direction=one", "flows=1"),
	.layout = &layout,
	.run = run_send,
};
COMMAND_REGISTER(send_command);
