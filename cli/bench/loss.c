// SPDX-License-Identifier: GPL-2.0
/* RFC 2544 section 26.3. */
#include <math.h>

#include "bench/charts.h"
#include "bench/rfc2544.h"
#include "util/error.h"

#define STEP_MIN_PERCENT 0.01
#define RFC_STEP_PERCENT 10
#define LOSSLESS_TO_END	 2
#define USUAL_TRIALS	 5

struct loss_options {
	double step_percent;
};

static const struct option_spec specs[] = {
	{ .name = "step",
	  .type = &option_percent,
	  .initial = "10%",
	  .max = 50,
	  OPTION_FIELD(struct loss_options, step_percent),
	  .help = "By how much of the first load each next one is lower" },
	{}
};

const struct option_group loss_group = OPTION_GROUP("Frame loss", struct loss_options, specs);

static const struct column columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
					 COLUMN("load_percent", "Load", UNIT_PERCENT, COLUMN_SHOW),
					 COLUMN("loss_percent", "Loss", UNIT_PERCENT,
						COLUMN_SHOW | COLUMN_LOWER_IS_BETTER |
							COLUMN_GROWS_WITH_LOAD),
					 COLUMN_INCLUDE(trial_columns),
					 {} };

static double step_percent(const struct subject *subject)
{
	const struct loss_options *options = options_get(subject->call->options, &loss_group);

	return options->step_percent;
}

static int prepare(const struct subject *subject)
{
	const struct frame_size *size = subject->workload.size;
	double max_fps = bench_max_fps(subject->bench, size);
	struct result *result = subject->call->result;

	if (step_percent(subject) < STEP_MIN_PERCENT)
		return fail(EXIT_USAGE, "--step is too fine; give %g%% or more", STEP_MIN_PERCENT);
	if (step_percent(subject) > RFC_STEP_PERCENT)
		result_add_departure(result, "Loads are further apart than the 10%% of RFC 2544");
	if (!isfinite(max_fps))
		result_add_departure(
			result,
			"With no line rate, loads descend from the most that the tester sends");
	else if (max_fps < bench_full_fps(subject->bench, size))
		result_add_departure(result, "Loads descend from --rate, not from the line rate");
	return subject_check_rate(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject,
				 ceil(USUAL_TRIALS * RFC_STEP_PERCENT / step_percent(subject)),
				 subject->bench->duration_ns);
}

/* A load that the tester did not reach shows nothing, unless it cannot reach even the lowest. */
static bool lossless(const struct stats *stats, double step_fps)
{
	if (stats->fell_short && stats->offered_fps >= step_fps)
		return false;
	return !stats_device_failed(stats) && !stats->total.tester_dropped;
}

static void add_row(const struct subject *subject, const struct stats *stats)
{
	double line_fps = bench_line_fps(subject->bench, subject->workload.size);
	double load_fps = isnan(stats->intended_fps) ? stats->offered_fps : stats->intended_fps;
	struct row *row = subject_add_row(subject);

	workload_report(&subject->workload, row, stats);
	row_set_double(row, "load_percent", 100 * load_fps / line_fps);
}

static int measure(struct subject *subject)
{
	struct workload *workload = &subject->workload;
	double max_fps = bench_max_fps(subject->bench, workload->size);
	double line_fps = bench_line_fps(subject->bench, workload->size);
	/* A full load is just short of the line rate, but the lower ones are round. */
	double whole_fps = fabs(max_fps / line_fps - PHYSICAL_FULL_LOAD) < 1e-9 ? line_fps
										: max_fps;
	unsigned int steps = ceil(100 / step_percent(subject) - 1e-9), clean = 0;

	for (unsigned int i = 0; i < steps && clean < LOSSLESS_TO_END; i++) {
		double fps = fmin(whole_fps * (1 - i * step_percent(subject) / 100), max_fps);
		struct load load = {
			.rate = workload_share(workload, fps),
			.duration_ns = subject->bench->duration_ns,
		};
		struct stats stats;
		int err = workload_run(workload, &load, &stats);

		if (err)
			return err;
		add_row(subject, &stats);
		if (!isfinite(whole_fps))
			whole_fps = stats.offered_fps;
		clean = lossless(&stats, whole_fps * step_percent(subject) / 100) ? clean + 1 : 0;
		stats_release(&stats);
	}
	return 0;
}

const struct layout loss_layout = {
	.title = "Frame loss rate",
	.test = "loss",
	.rows = columns,
	.summary = bench_summary_columns,
	.table = STRINGS("frame_size", "load_percent", "offered_fps", "forwarding_fps", "tx_frames",
			 "lost", "loss_percent", "corrupted", "tester_dropped", "limited_by"),
	.identity = STRINGS("frame_size", "load_percent"),
	.charts =
		CHARTS(LINE_CHART("Loss against load", "load_percent", "loss_percent"),
		       LINE_CHART("Forwarding rate against load", "load_percent", "forwarding_fps"),
		       &loss_map),
};

const struct procedure loss_procedure = {
	.layout = &loss_layout,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_loss(const struct invocation *call)
{
	return procedures_run(call, PROCEDURES(&loss_procedure));
}

static const struct command loss_command = {
	.name = "loss",
	.group = GROUP_RFC2544,
	.summary = "Measure frame loss from full load downwards",
	.description =
		"Offers 100% of the line rate, then 90% and so on, until two loads in a row are forwarded without loss. Each trial is a row.",
	.examples = STRINGS("dctest loss --size 64", "dctest loss --ports eth1,eth2 --step 2%"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &loss_group),
	.layout = &loss_layout,
	.run = run_loss,
};
COMMAND_REGISTER(loss_command);
