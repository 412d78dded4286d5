// SPDX-License-Identifier: GPL-2.0
/* RFC 2544 section 26.2, with the definitions of RFC 1242 and RFC 8238. */
#include "bench/charts.h"
#include "bench/rfc2544.h"
#include "util/error.h"
#include "util/series.h"

#define RFC_DURATION_NS (120 * NSEC_PER_SEC)
#define LATENCY		(COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD | COLUMN_CLOCKED)

enum definition {
	FILO,
	FIFO,
	LILO,
	LIFO,
};

static const char *const definition_names[] = { "FILO", "FIFO", "LILO", "LIFO" };

struct latency_options {
	enum definition definition;
};

static const struct option_spec specs[] = {
	{ .name = "definition",
	  .type = &option_choice,
	  .initial = "filo",
	  OPTION_FIELD(struct latency_options, definition),
	  .choices = STRINGS("filo", "fifo", "lilo", "lifo"),
	  .help = "From a frame's first or last bit in, to its first or last bit out" },
	{}
};

const struct option_group latency_group = OPTION_GROUP("Latency", struct latency_options, specs);

const struct column latency_columns[] = {
	COLUMN_INCLUDE(trial_columns),
	COLUMN("latency_p90_ns", "Latency p90", UNIT_NS, LATENCY),
	COLUMN("latency_p999_ns", "Latency p99.9", UNIT_NS, LATENCY),
	COLUMN("latency_stddev_ns", "Deviation of repeats", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN("pdv_mean_ns", "PDV mean", UNIT_NS, LATENCY),
	COLUMN("pdv_p99_ns", "PDV p99", UNIT_NS, LATENCY),
	COLUMN("pdv_max_ns", "PDV max", UNIT_NS, LATENCY),
	COLUMN("repeats", "Repeats", UNIT_COUNT, 0),
	COLUMN_INCLUDE(percentile_columns),
	COLUMN_SUB_ROWS("trials", trial_columns),
	{}
};

static enum definition definition_of(const struct subject *subject)
{
	const struct latency_options *options = options_get(subject->call->options, &latency_group);

	return options->definition;
}

/* What is measured is FILO, which is this much longer. */
static double excess_ns(const struct subject *subject, const struct mesh_path *path)
{
	const struct bench *bench = subject->bench;
	enum definition definition = definition_of(subject);
	double size = frame_size_mean(subject->workload.size);
	double in_ns = rig_frame_ns(&bench->rig, path->tx_port, size);
	double out_ns = rig_frame_ns(&bench->rig, path->rx_port,
				     size + bench_added_bytes(bench, path));

	return (definition == LILO || definition == LIFO ? in_ns : 0) +
	       (definition == FIFO || definition == LIFO ? out_ns : 0);
}

static uint64_t duration_ns(const struct subject *subject)
{
	if (subject->bench->options->rfc && !options_given(subject->call->options, "duration"))
		return RFC_DURATION_NS;
	return subject->bench->duration_ns;
}

static int check_definition(const struct subject *subject)
{
	const struct mesh *mesh = &subject->bench->mesh;
	double excess = excess_ns(subject, &mesh->paths[0]);

	for (size_t i = 0; i < mesh->path_count; i++) {
		if (!isfinite(excess_ns(subject, &mesh->paths[i])))
			return fail(EXIT_USAGE,
				    "--definition needs the ports' speed; give --speed");
		if (excess_ns(subject, &mesh->paths[i]) != excess)
			return fail(
				EXIT_USAGE,
				"--definition needs paths of the same speeds and tags; use filo, or --direction one");
	}
	if (excess && subject->workload.size->count > 1)
		return fail(EXIT_USAGE,
			    "--definition needs frames of one size; use filo with a mix");
	if (!excess && definition_of(subject) != FILO)
		result_add_departure(
			subject->call->result,
			"Virtual ports pass a frame in one piece, so all definitions of latency agree");
	return 0;
}

static int prepare(const struct subject *subject)
{
	struct result *result = subject->call->result;

	result_add_departure(result, "Latency is that of many frames, not of one tagged frame");
	if (duration_ns(subject) < RFC_DURATION_NS)
		result_add_departure(result, "Latency trials last %s; RFC 2544 asks for 120 s",
				     human((double)duration_ns(subject), UNIT_NS).text);
	if (definition_of(subject) == FILO || definition_of(subject) == LILO)
		result_add_departure(result, "Latency is %s; RFC 2544 asks for FIFO or LIFO",
				     definition_names[definition_of(subject)]);
	return check_definition(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, subject_repeats(subject), duration_ns(subject));
}

static struct pdv pdv_of_samples(const struct samples *samples)
{
	double least_ns = samples_percentile_ns(samples, 0);

	return (struct pdv){
		.mean_ns = samples_mean_ns(samples) - least_ns,
		.p99_ns = samples_percentile_ns(samples, 99) - least_ns,
		.max_ns = samples_percentile_ns(samples, 100) - least_ns,
	};
}

struct pdv pdv_of(const struct delivery *delivery)
{
	const struct dctest_counters *counters = &delivery->counters;
	double least_ns = counters->received ? (double)counters->latency_min_ns : NAN;

	if (delivery->hardware.taken)
		return pdv_of_samples(&delivery->hardware);
	return (struct pdv){
		.mean_ns = stats_mean_latency_ns(delivery) - least_ns,
		.p99_ns = delivery->latency_p99_ns - least_ns,
		.max_ns = (double)counters->latency_max_ns - least_ns,
	};
}

void pdv_report(struct row *row, const struct stats *stats)
{
	struct pdv worst = { NAN, NAN, NAN };

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		struct pdv pdv = pdv_of(&stats->paths[i]);

		worst.mean_ns = fmax(worst.mean_ns, pdv.mean_ns);
		worst.p99_ns = fmax(worst.p99_ns, pdv.p99_ns);
		worst.max_ns = fmax(worst.max_ns, pdv.max_ns);
	}
	/* Very many paths share their histograms. */
	if (isnan(worst.p99_ns))
		worst.p99_ns = fmin(pdv_of(&stats->total).p99_ns, worst.max_ns);

	row_set_double(row, "pdv_mean_ns", worst.mean_ns);
	row_set_double(row, "pdv_p99_ns", worst.p99_ns);
	row_set_double(row, "pdv_max_ns", worst.max_ns);
}

static void report(const struct subject *subject, struct row *row, struct stats *all,
		   const struct series *means)
{
	/* The device's throughput is higher than the load at which it was timed. */
	if (subject->limited_by == LIMITED_BY_TESTER)
		all->limited_by = LIMITED_BY_TESTER;

	workload_report(&subject->workload, row, all);
	row_set_double(row, "latency_p90_ns", stats_latency_ns(all, 90));
	row_set_double(row, "latency_p999_ns", stats_latency_ns(all, 99.9));
	row_set_double(row, "latency_stddev_ns", series_stddev(means));
	row_set_u64(row, "repeats", means->count);
	pdv_report(row, all);
	stats_report_percentiles(row, all);
}

int latency_measure(struct subject *subject, struct row **added, struct stats *all)
{
	struct load load = {
		.rate = workload_share(&subject->workload, subject->throughput_fps),
		.duration_ns = duration_ns(subject),
		.clock_per_frame = true,
	};
	struct row *row = subject_add_row(subject), *trial;
	struct series means = {};
	struct stats one;
	int err;

	do {
		err = workload_run(&subject->workload, &load, &one);
		if (err)
			break;
		one.latency_definition = definition_names[definition_of(subject)];
		one.latency_excess_ns = excess_ns(subject, &subject->bench->mesh.paths[0]);
		trial = row_add_sub_row(row, "trials");
		workload_report(&subject->workload, trial, &one);
		series_add(&means, row_get_number(trial, "latency_mean_ns"));
		stats_absorb(all, &one);
	} while (means.count < subject_repeats(subject));

	if (err)
		result_discard_row(subject->call->result, row);
	else
		report(subject, row, all, &means);
	*added = row;
	return err;
}

static int measure(struct subject *subject)
{
	struct stats all = {};
	struct row *row;
	int err = latency_measure(subject, &row, &all);

	stats_release(&all);
	return err;
}

const struct layout latency_layout = {
	.title = "Latency",
	.test = "latency",
	.rows = latency_columns,
	.summary = bench_summary_columns,
	.table = STRINGS("frame_size", "offered_fps", "latency_min_ns", "latency_mean_ns",
			 "latency_p99_ns", "latency_max_ns", "jitter_ns", "pdv_p99_ns",
			 "latency_definition", "hardware_samples", "loss_percent", "limited_by"),
	.repeats = { .sub_rows = "trials", .count = "repeats", .stddev = "latency_stddev_ns", .of = "latency_mean_ns", },
	.charts = CHARTS(LINE_CHART("Latency by frame size", "frame_size", "latency_mean_ns", "latency_min_ns", "latency_p99_ns", "latency_max_ns"), &percentile_chart, &latency_map),
};

const struct procedure latency_procedure = {
	.layout = &latency_layout,
	.needs = NEEDS_THROUGHPUT_OR_RATE,
	.repeats = 1,
	.rfc_repeats = 20,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_latency(const struct invocation *call)
{
	return procedures_run(call, PROCEDURES(&latency_procedure));
}

static const struct command latency_command = {
	.name = "latency",
	.group = GROUP_RFC2544,
	.summary = "Time every frame at the throughput, or at a set rate",
	.description =
		"Finds the throughput of each size, unless --rate is given, and then reads the clock for every frame. Reports percentiles, jitter (RFC 4689) and delay variation (RFC 5481) over all repeats.",
	.examples = STRINGS("dctest latency --size 64",
			    "dctest latency --ports eth1,eth2 --rate 50% --definition lifo",
			    "dctest latency --ports eth1,eth2 --expect 'latency_p99_ns < 50us'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group, &latency_group),
	.layout = &latency_layout,
	.run = run_latency,
};
COMMAND_REGISTER(latency_command);
