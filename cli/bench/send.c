// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "bench/broadcast.h"
#include "bench/charts.h"
#include "bench/flow_stats.h"
#include "bench/flows.h"
#include "bench/render.h"
#include "capture/replay.h"
#include "otg/source.h"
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
	const char *write;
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
	{ .name = "write",
	  .letter = 'w',
	  .type = &option_string,
	  FIELD(write),
	  .placeholder = "FILE",
	  .help = "Open no port, and write the frames with their times to a pcap file" },
	{}
};

static const struct option_group send_group = OPTION_GROUP("Sending", struct send_options, specs);

static const struct source *const sources[] = { &flow_source, &otg_source, &replay_source };

struct sending {
	struct bench bench;
	const struct send_options *options;
	struct load load;
	struct atomic_file flow_file;
	struct render render;

	const struct source *source; /* NULL for the traffic options */
	void *source_state;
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
	struct row *row;
	int err = 0;

	workload_create(&workload, bench, size);
	if (!sending->options->no_check && bench->rig.port_count > 1)
		err = try_paths(&workload);
	if (err)
		goto destroy;

	err = workload_run(&workload, &sending->load, &stats);
	if (err)
		goto destroy;
	row = result_add_row(bench->rig.result);
	workload_report(&workload, row, &stats);
	stats_report_percentiles(row, &stats);
	if (sending->flow_file.stream)
		err = flow_stats_write(sending->flow_file.stream, &bench->rig,
				       workload.traffic.streams, &stats);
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
	return err;
}

/* First it is only foreseen, so that a file that would be too large is never begun. */
static int write_size(struct sending *sending, const struct frame_size *size, bool foresee)
{
	struct bench *bench = &sending->bench;
	struct broadcast broadcast = {};
	struct dctest_trial trial;
	struct workload workload;
	int err;

	workload_create(&workload, bench, size);
	trial = workload_plan(&workload, &sending->load);
	broadcast_mix(&broadcast, &trial, broadcast_period(bench->options->broadcast_percent));
	err = foresee ? render_foresee(&sending->render, &bench->rig, &trial)
		      : render_trial(&sending->render, &bench->rig, &trial);
	broadcast_release(&broadcast);
	workload_destroy(&workload);
	return err;
}

static int write_sizes(struct sending *sending, bool foresee)
{
	const struct traffic_options *traffic = sending->bench.traffic;
	int err = 0;

	for (size_t i = 0; !err && i < traffic->sizes.count; i++)
		err = write_size(sending, &traffic->sizes.items[i], foresee);
	return err;
}

static int send_plan(struct sending *sending, const struct source_plan *plan)
{
	struct rig *rig = &sending->bench.rig;
	struct stats stats;
	int err;

	err = source_run(&sending->bench, plan, &sending->load, &stats);
	if (err)
		return err;
	source_report(rig, plan, &stats);
	if (sending->flow_file.stream)
		err = flow_stats_write(sending->flow_file.stream, rig, plan->trial.streams, &stats);
	stats_release(&stats);
	return err;
}

static int use_source(struct sending *sending)
{
	struct bench *bench = &sending->bench;
	struct source_plan plan = {
		.trial.seed = bench->traffic->seed,
		.trial.verify = bench->traffic->verify,
		.trial.clock_per_frame = sending->load.clock_per_frame,
	};
	struct dctest_schedule *schedules;
	int err;

	err = sending->source->plan(sending->source_state, bench, &sending->load, &plan);
	if (err)
		return err;
	if (sending->options->write)
		return render_foresee(&sending->render, &bench->rig, &plan.trial)
			       ?: render_trial(&sending->render, &bench->rig, &plan.trial);

	plan.learn &= !sending->options->no_check;
	schedules = obey_throughout(&plan.trial, &bench->rig, sending->load.obey);
	err = send_plan(sending, &plan);
	free(schedules);
	return err;
}

static int send_all(struct sending *sending)
{
	int err;

	if (sending->source)
		err = use_source(sending);
	else if (sending->options->write)
		err = write_sizes(sending, true) ?: write_sizes(sending, false);
	else
		err = send_sizes(sending);

	if (!err && sending->options->write)
		err = render_commit(&sending->render);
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
		.obey = obey_options_of(call),
	};

	if (sending->load.obey.on && options->write)
		return fail(EXIT_USAGE, "--write has no port to be paused; leave out --obey-pause");
	if (options->flow_stats && bench->rig.port_count == 1)
		return fail(EXIT_USAGE,
			    "--flow-stats needs a port that receives; name two in --ports");
	/* A flow may have a rate of its own. */
	return sending->source == &flow_source ? 0 : load_check(&sending->load);
}

static int choose_source(struct sending *sending, const struct invocation *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (!options_given(call->options, sources[i]->option))
			continue;
		if (sending->source)
			return fail(EXIT_USAGE,
				    "--%s and --%s both say what to send; give one of them",
				    sending->source->option, sources[i]->option);
		sending->source = sources[i];
	}
	if (sending->source && options_given(call->options, "broadcast"))
		return fail(EXIT_USAGE, "--broadcast does not go with --%s; leave it out",
			    sending->source->option);
	return 0;
}

static int open_files(struct sending *sending)
{
	const struct send_options *options = sending->options;
	int err;

	if (options->write && options->flow_stats)
		return fail(EXIT_USAGE,
			    "--write sends nothing for --flow-stats to count; give one of them");
	if (options->write)
		return render_open(&sending->render, options->write);
	if (!options->flow_stats)
		return 0;

	err = atomic_file_open(&sending->flow_file, options->flow_stats);
	if (!err)
		flow_stats_write_heading(sending->flow_file.stream);
	return err;
}

static int run_send(const struct invocation *call)
{
	struct sending sending = { .options = options_get(call->options, &send_group) };
	struct bench_config config = { .allow_one_port = true, .dry = sending.options->write };
	struct source_needs needs = {};
	int err;

	err = choose_source(&sending, call) ?: open_files(&sending);
	if (!err && sending.source) {
		config.needs = &needs;
		err = sending.source->open(call, &needs, &sending.source_state);
	}
	if (err)
		goto close_files;

	err = bench_open(&sending.bench, call, &config);
	if (!err) {
		err = obey_check(call, &sending.bench.rig);
		err = err ?: plan_load(&sending, call) ?: send_all(&sending);
		bench_close(&sending.bench);
	}
	if (sending.source)
		sending.source->close(sending.source_state);
close_files:
	render_close(&sending.render);
	atomic_file_discard(&sending.flow_file);
	return err;
}

static const struct column columns[] = { COLUMN("flow", "Flow", UNIT_TEXT,
						COLUMN_SHOW_IF_SET | COLUMN_NAMES_ROW),
					 COLUMN_INCLUDE(trial_columns),
					 COLUMN_INCLUDE(percentile_columns),
					 {} };

static const struct layout layout = {
	.title = "Traffic at a set load",
	.rows = columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("flow", "frame_size"),
	.charts = CHARTS(BAR_CHART("Offered and forwarded", "offered_fps", "forwarding_fps"),
			 &percentile_chart, PATH_CHARTS),
};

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
		"dctest send --ports eth1,eth2 --flow rate=1%,size=128,dscp=46 --flow rate=90%,size=imix",
		"dctest send --ipv6 --vlan 10 --count 1000 --write frames.pcap",
		"dctest send --ports eth1,eth2 --config flows.otg.yml",
		"dctest send --ports eth1 --pcap frames.pcap --rate 1Gbps",
		"dctest send --ports eth1 --count 1000"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &obey_group, &send_group, &flow_list_group,
				 &otg_group, &replay_group),
	.defaults = STRINGS("size=64", "direction=one", "flows=1"),
	.layout = &layout,
	.run = run_send,
};
COMMAND_REGISTER(send_command);
