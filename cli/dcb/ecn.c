// SPDX-License-Identifier: GPL-2.0
/* How many frames a congested port marks (RFC 3168), and from which depth of its queue. */
#include <math.h>
#include <stdlib.h>

#include "bench/obey.h"
#include "dcb/class_bench.h"
#include "report/chart.h"
#include "util/error.h"

#define ECN_CE 3
/* The error of a depth, and of a count of the frames that left. */
#define ERROR_FRAMES 2
/* Of the egress's rate, which two clocks may disagree about. */
#define EGRESS_SHARE_MIN 0.998
/* Of a wait, in a trial's last eighth. One that grows all through the trial gains 13% there. */
#define LEVEL_RISE_MAX 0.05

struct ecn_options {
	OPTION_LIST(double) loads_percent;
};

static const struct option_spec specs[] = {
	{ .name = "load",
	  .type = &option_percent,
	  .flags = OPTION_COMMAS,
	  OPTION_FIELD(struct ecn_options, loads_percent),
	  .initial = "50%,90%,101%,110%,150%",
	  .min = 1,
	  .max = 100000,
	  .help = "Load of all senders together, in percent of the last port's speed" },
	{}
};

static const struct option_group ecn_group = OPTION_GROUP("Marking", struct ecn_options, specs);

/* Over all loads of one size. */
struct marking {
	struct class_bench *own;
	unsigned int priority;
	double idle_ns;	  /* the least delay of any frame, */
	double marked_ns; /* and of a marked one; NaN with none */
	double drain_fps; /* of the egress, once it has been seen full */
	double error_ns;
	double calm_marked_ns; /* as marked_ns, over the loads that did not congest */
	bool saw_calm;
	bool overflowed;
	bool stalled;
};

static void watch_for_marks(struct class_bench *own)
{
	const struct dctest_stream *stream = &own->streams[0];
	bool ipv6 = own->bench.traffic->stack.ipv6;

	own->trial.mark_distance = stream->header_length - stream->network_offset - 1;
	own->trial.mark_bits = ipv6 ? ECN_CE << 4 : ECN_CE;
}

static double filling_bps(const struct class_bench *own)
{
	return class_bench_filling_bps(own, obey_options_of(own->call).on);
}

static double line_fps(const struct class_bench *own)
{
	return frame_size_fps(own->size, filling_bps(own));
}

/* Whether a wait is too long to be the error of measuring none. */
static bool is_queue(const struct marking *marking, double wait_ns)
{
	return wait_ns > marking->error_ns + ERROR_FRAMES * NSEC_PER_SEC / line_fps(marking->own);
}

/* Frames are also lost before the egress, and on the way, while its queue is empty or growing. */
static bool egress_was_full(const struct class_bench *own, const struct class_tally *tally,
			    double wait_ns)
{
	double error_fps = (double)ERROR_FRAMES * NSEC_PER_SEC / (double)own->bench.duration_ns;

	return tally->output_fps + error_fps >= line_fps(own) * EGRESS_SHARE_MIN &&
	       tally->delay_rise_ns <= wait_ns * LEVEL_RISE_MAX;
}

static void take_note(struct marking *marking, const struct class_tally *tally, double percent)
{
	const struct dctest_counters *counters = &tally->delivery.counters;
	double marked_ns = tally->marked.frames ? (double)tally->marked.latency_min_ns : NAN;
	double mean_ns = (double)counters->latency_sum_ns / (double)counters->received;
	/* A stall can leave the end of a trial without frames, or without a queue. */
	double wait_ns = fmax(tally->final_delay_ns, mean_ns) - (double)counters->latency_min_ns;
	bool backed_up;

	marking->error_ns = (double)tally->stats->raw->clock_resolution_ns;
	backed_up = (tally->delivery.lost || tally->held_back) && is_queue(marking, wait_ns);

	marking->marked_ns = fmin(marking->marked_ns, marked_ns);
	if (counters->received)
		marking->idle_ns = fmin(marking->idle_ns, (double)counters->latency_min_ns);
	if (backed_up || tally->stats->queue_grew) {
		marking->drain_fps = fmax(marking->drain_fps, tally->output_fps);
	} else if (percent < 100 && counters->received) {
		marking->calm_marked_ns = fmin(marking->calm_marked_ns, marked_ns);
		marking->saw_calm = true;
	}
	marking->overflowed |= backed_up && egress_was_full(marking->own, tally, wait_ns);
	marking->stalled |= tally->fell_short;
}

static int try_load(struct marking *marking, double percent)
{
	struct class_bench *own = marking->own;
	struct class_tally tally;
	struct stats stats;
	struct row *row;
	int err;

	class_trial_begin(own);
	class_trial_add_fan_in(own, marking->priority, filling_bps(own) * percent / 100);
	watch_for_marks(own);
	own->trial.clock_per_frame = true;
	err = class_trial_run(own, "marking", &stats);
	if (err)
		return err;

	tally = class_trial_tally(own, &stats, marking->priority);
	take_note(marking, &tally, percent);

	row = class_bench_add_row(own, marking->priority);
	row_set_double(row, "load_percent", percent);
	class_tally_report(row, &tally);
	row_set_u64(row, "marked_frames", tally.marked.frames);
	row_set_double(row, "marked_percent",
		       100 * (double)tally.marked.frames /
			       (double)tally.delivery.counters.received);
	stats_release(&stats);
	return 0;
}

/* A device may change a frame's tags before its queue or after it. */
static double retagged_bytes(const struct bench *bench)
{
	double most = 0;

	for (size_t i = 0; i < bench->mesh.path_count; i++)
		most = fmax(most, abs(bench_added_bytes(bench, &bench->mesh.paths[i])));
	return most;
}

/* Stalls lower the rate that was measured; the true one is then between that and the port's. */
static double error_bytes(const struct marking *marking, double wait_ns)
{
	const struct class_bench *own = marking->own;
	double frames = ERROR_FRAMES + marking->error_ns * marking->drain_fps / NSEC_PER_SEC;

	if (marking->stalled)
		frames += wait_ns * fabs(line_fps(own) - marking->drain_fps) / NSEC_PER_SEC;
	return ceil(frames * frame_size_mean(own->size) +
		    (frames + wait_ns * marking->drain_fps / NSEC_PER_SEC) *
			    retagged_bytes(&own->bench));
}

static const char *find_fault(const struct marking *marking)
{
	if (!isnan(marking->calm_marked_ns) &&
	    !is_queue(marking, marking->calm_marked_ns - marking->idle_ns))
		return "marks frames that met no queue, without congestion";
	if (isnan(marking->marked_ns) && marking->overflowed)
		return "marks no frame, although its queue fills";
	return NULL;
}

static const char *find_doubt(const struct marking *marking)
{
	if (!(marking->drain_fps > 0))
		return "was not proved to be congested enough; raise --load or --duration";
	if (isnan(marking->marked_ns))
		return "has no mark, but was not proved to be congested enough: its output stayed below the port's speed, or its delay still rose; raise --load or --duration, or give a shaped port's rate in --speed";
	if (!marking->saw_calm && !is_queue(marking, marking->marked_ns - marking->idle_ns))
		return "may mark frames without congestion too; add a --load below 100%";
	return NULL;
}

/* A frame waits for those before it to leave, so its delay tells how many they were. */
static void conclude(const struct marking *marking)
{
	const struct class_bench *own = marking->own;
	struct row *summary = result_summary(own->call->result);
	const char *fault = find_fault(marking), *doubt = find_doubt(marking);
	double bytes_per_ns = marking->drain_fps * frame_size_mean(own->size) / NSEC_PER_SEC;
	double wait_ns = marking->marked_ns - marking->idle_ns;

	if (fault || doubt) {
		class_bench_check(own, fault ? VERDICT_FAILED : VERDICT_INCONCLUSIVE,
				  marking->priority, 0, "%s", fault ?: doubt);
		return;
	}
	row_set_double(summary, "marking_delay_ns", wait_ns);
	row_set_double(summary, "marking_depth_bytes", round(wait_ns * bytes_per_ns));
	row_set_double(summary, "depth_error_bytes", error_bytes(marking, wait_ns));
	class_bench_check(own, VERDICT_PASSED, marking->priority, 0, "marks frames when congested");
}

static int measure(struct class_bench *own)
{
	const struct ecn_options *options = options_get(own->call->options, &ecn_group);
	struct marking marking = {
		.own = own,
		.priority = __builtin_ctz(own->classes.tested),
		.idle_ns = NAN,
		.marked_ns = NAN,
		.calm_marked_ns = NAN,
	};
	int err = 0;

	for (size_t i = 0; !err && i < options->loads_percent.count; i++)
		err = try_load(&marking, options->loads_percent.items[i]);
	if (!err)
		conclude(&marking);
	return err;
}

static int prepare(struct class_bench *own)
{
	const struct ecn_options *options = options_get(own->call->options, &ecn_group);
	int err = class_bench_check_ports(own, false);

	own->size = &own->bench.traffic->sizes.items[0];
	for (size_t i = 0; !err && i < options->loads_percent.count; i++) {
		double most = 100 * class_bench_senders_bps(own, obey_options_of(own->call).on) /
			      filling_bps(own);

		if (options->loads_percent.items[i] > ceil(most))
			return fail(
				EXIT_USAGE,
				"the senders can offer %.0f%% of the last port's speed, not %g%%; add a sender, lower --load, or give a shaped port's rate in --speed",
				most, options->loads_percent.items[i]);
	}
	return err;
}

static int run(const struct invocation *call)
{
	static const struct class_test test = {
		.fan_in = true,
		.prepare = prepare,
		.measure = measure,
	};
	const struct traffic_options *traffic = options_get(call->options, &traffic_group);
	const struct stack_options *stack = &traffic->stack;
	struct dcb_classes classes = {
		.tested = BIT(stack->priority.value),
		.by_dscp = stack->dscp.set || !stack->priority.set,
	};

	classes.dscp[stack->priority.value] = stack->dscp.value;
	if (!stack->ecn || stack->ecn == ECN_CE)
		return fail(EXIT_USAGE,
			    "only ect0 and ect1 can be marked; give one of them as --ecn");
	if (stack->labels.count)
		return fail(EXIT_USAGE,
			    "ecn reads marks in the IP header, which --mpls hides; leave it out");
	if (traffic->sizes.count > 1)
		return fail(EXIT_USAGE, "ecn finds the depth for one frame size; give one --size");
	if (options_given(call->options, "rate"))
		return fail(EXIT_USAGE, "--load sets the rates of ecn; leave out --rate");
	return class_bench_run(call, &classes, &test);
}

static const struct column columns[] = { COLUMN("load_percent", "Load", UNIT_PERCENT, COLUMN_SHOW),
					 COLUMN_INCLUDE(class_columns),
					 COLUMN_INCLUDE(class_tally_columns),
					 COLUMN("marked_frames", "Marked", UNIT_COUNT,
						COLUMN_SHOW | COLUMN_GROWS_WITH_LOAD),
					 COLUMN("marked_percent", "Share marked", UNIT_PERCENT,
						COLUMN_SHOW | COLUMN_GROWS_WITH_LOAD),
					 {} };

static const struct column summary_columns[] = {
	COLUMN("marking_depth_bytes", "Marking starts at a depth of", UNIT_BYTES,
	       COLUMN_SHOW_IF_SET),
	COLUMN("depth_error_bytes", "Give or take", UNIT_BYTES, COLUMN_SHOW_IF_SET),
	COLUMN("marking_delay_ns", "That is a wait of", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN_INCLUDE(bench_summary_columns),
	{}
};

static const struct layout layout = {
	.title = "ECN marking",
	.rows = columns,
	.summary = summary_columns,
	.table = STRINGS("load_percent", "frame_size", "offered_fps", "forwarding_fps",
			 "loss_percent", "latency_mean_ns", "marked_frames", "marked_percent",
			 "limited_by"),
	.identity = STRINGS("load_percent", "frame_size", "priority"),
	.charts = CHARTS(LINE_CHART("Marks against load", "load_percent", "marked_percent"),
			 LINE_CHART("Latency against load", "load_percent", "latency_mean_ns")),
};

static const struct command ecn_command = {
	.name = "ecn",
	.group = GROUP_DCB,
	.summary = "Measure how many frames a congested port marks, and from which queue depth",
	.description =
		"All ports send ECN-capable frames to the last, at each --load. The depth is that of the shortest queue which a marked frame waited in. The senders do not slow down for marks.",
	.examples = STRINGS("dctest ecn --ports eth1,eth2,eth3 --dscp 26",
			    "dctest ecn --ports eth1,eth2,eth3 --priority 3 --load 99,100.1,120"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&ecn_group, &obey_group, BENCH_GROUPS),
	.defaults = STRINGS("size=1024", "flows=1", "duration=1s", "ecn=ect0"),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(ecn_command);
