// SPDX-License-Identifier: GPL-2.0
/* RFC 2889 sections 5.1 to 5.4, and 5.6. */
#include <math.h>

#include "bench/charts.h"
#include "bench/rfc2889/rfc2889.h"
#include "util/error.h"

#define STEP_MIN_PERCENT 0.01
#define USUAL_TRIALS	 3
/* Half of what a gap of 88 bits adds to the rate, in bytes a frame. */
#define PRESSURE_BYTES 0.5

#define RATE (COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)
#define LOSS (COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)

struct forwarding_options {
	unsigned int burst;
	double step_percent;
};

static const struct option_spec specs[] = {
	{ .name = "burst",
	  .type = &option_uint,
	  .initial = "1",
	  .min = 1,
	  .max = 1000000,
	  OPTION_FIELD(struct forwarding_options, burst),
	  .help = "Frames sent with the minimum gap before each pause; RFC 2889 has 1 to 930" },
	{ .name = "step",
	  .type = &option_percent,
	  .initial = "10%",
	  OPTION_FIELD(struct forwarding_options, step_percent),
	  .help = "Between the loads from the throughput upwards, as a share of the highest" },
	{}
};

const struct option_group forwarding_group = OPTION_GROUP("Forwarding", struct forwarding_options,
							  specs);

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("burst_frames", "Burst", UNIT_COUNT, 0),
	COLUMN("port_addresses", "Addresses a port", UNIT_COUNT, 0),
	COLUMN_INCLUDE(scene_columns),
	COLUMN("line_fps", "Line rate", UNIT_FPS, COLUMN_SHOW),
	COLUMN("loss_goal_percent", "Loss goal", UNIT_PERCENT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("throughput_fps", "Throughput", UNIT_FPS, RATE),
	COLUMN("throughput_percent", "Of line", UNIT_PERCENT, RATE),
	COLUMN("mfr_fps", "MFR", UNIT_FPS, RATE),
	COLUMN("mfr_intended_fps", "At intended", UNIT_FPS, 0),
	COLUMN("mfr_offered_fps", "At load", UNIT_FPS, COLUMN_SHOW),
	COLUMN("frmol_fps", "FRMOL", UNIT_FPS,
	       COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_NEEDS_LOAD),
	COLUMN("mol_fps", "MOL", UNIT_FPS, COLUMN_SHOW),
	COLUMN("loss_percent", "Loss at MOL", UNIT_PERCENT, COLUMN_SHOW | LOSS),
	COLUMN("misdelivered", "Flooded", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | LOSS),
	COLUMN("forward_pressure", "Forward pressure", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_SUB_ROWS("loads", trial_columns),
	COLUMN_SUB_ROWS("trials", search_trial_columns),
	{}
};

static const struct forwarding_options *options_of(const struct subject *subject)
{
	return options_get(subject->call->options, &forwarding_group);
}

static double loss_goal(const struct subject *subject)
{
	const struct search_options *options = options_get(subject->call->options, &search_group);

	return options->loss_percent.items[0];
}

static int prepare(const struct subject *subject)
{
	struct result *result = subject->call->result;
	int err = rfc2889_check_loss(subject);

	if (err)
		return err;
	if (options_of(subject)->step_percent < STEP_MIN_PERCENT)
		return fail(EXIT_USAGE, "--step is too fine; give %g%% or more", STEP_MIN_PERCENT);
	result_add_departure(
		result,
		"Forward pressure is not testable: a NIC cannot send with a gap of 88 bits");
	bench_note_unequal_senders(subject->bench);
	if (subject->bench->traffic->macs > 1)
		result_add_departure(result, "Addresses are paired in a fixed pseudorandom order");
	return options_of(subject)->burst > 1 ? scene_check_speeds(subject) : 0;
}

static uint64_t usual_ns(const struct subject *subject)
{
	return rate_search_usual_ns(subject->bench) +
	       subject_trials_ns(subject, USUAL_TRIALS, subject->bench->duration_ns);
}

/* The same mean rate, as bursts at the line rate (appendix A). */
static void bunch(const struct workload *workload, size_t sender, struct dctest_schedule *schedule)
{
	const struct forwarding_options *options = workload->shape_context;
	const struct bench *bench = workload->bench;
	struct dctest_schedule burst = *schedule;
	double idle_s;

	bench_pace(bench, bench->mesh.senders[sender].port, (struct rate){ RATE_PERCENT, 100 },
		   &burst);
	idle_s = 1 / schedule->fps - 1 / frame_size_fps(workload->size, burst.wire_bps);
	if (!schedule->fps || idle_s <= 0)
		return;
	burst.burst = options->burst;
	burst.burst_gap_ns = options->burst * idle_s * NSEC_PER_SEC;
	*schedule = burst;
}

/* Only a wire has a gap that could be too short. */
static bool presses(const struct subject *subject, const struct stats *stats)
{
	const struct frame_size *size = subject->workload.size;
	const struct rig *rig = &subject->bench->rig;
	double excess = PRESSURE_BYTES / (frame_size_mean(size) + DCTEST_WIRE_OVERHEAD);
	bool counted[DCTEST_PORTS_MAX] = {};
	double medium_fps = 0;

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		unsigned int port = stats->raw->paths[i].rx_port;

		if (rig->ports[port].info.is_virtual || !rig_wire_bps(rig, port))
			return false;
		if (!counted[port])
			medium_fps += frame_size_fps(size, (double)rig_wire_bps(rig, port));
		counted[port] = true;
	}
	return stats->forwarding_fps > medium_fps * (1 + excess);
}

static void add_load(const struct subject *subject, struct row *row, const struct stats *stats)
{
	workload_report(&subject->workload, row_add_sub_row(row, "loads"), stats);
	if (!(stats->forwarding_fps <= row_get_number(row, "mfr_fps"))) {
		row_set_double(row, "mfr_fps", stats->forwarding_fps);
		row_set_double(row, "mfr_intended_fps", stats->intended_fps);
		row_set_double(row, "mfr_offered_fps", stats->offered_fps);
	}
	if (presses(subject, stats))
		row_set_text(row, "forward_pressure", "Forward Pressure detected");
}

static void report_mol(struct row *row, const struct stats *stats)
{
	row_set_double(row, "mol_fps", stats->offered_fps);
	row_set_double(row, "frmol_fps", stats->forwarding_fps);
	row_set_double(row, "loss_percent",
		       100 * (double)stats->total.lost / (double)stats->total.tx_frames);
	row_set_u64(row, "misdelivered", stats->misdelivered);
	/* A tester that is slow still has a highest load, but one that drops has miscounted. */
	if (stats->total.tester_dropped)
		row_set_text(row, "limited_by", limited_by_name(LIMITED_BY_TESTER));
}

static int offer(struct subject *subject, struct row *row, double fps, bool is_mol)
{
	struct load load = {
		.rate = workload_share(&subject->workload, fps),
		.duration_ns = subject->bench->duration_ns,
	};
	struct stats stats;
	int err = workload_run(&subject->workload, &load, &stats);

	if (err)
		return err;
	add_load(subject, row, &stats);
	if (is_mol)
		report_mol(row, &stats);
	stats_release(&stats);
	return 0;
}

/* From the top, since only a trial tells the highest load of a port without a speed. */
static int sweep(struct subject *subject, struct row *row, const struct throughput *found)
{
	double step = options_of(subject)->step_percent / 100, mol_fps;
	int err = 0;

	if (found->limited_by == LIMITED_BY_LINE)
		report_mol(row, found->accepted);
	else
		err = offer(subject, row, bench_max_fps(subject->bench, subject->workload.size),
			    true);

	mol_fps = row_get_number(row, "mol_fps");
	for (int i = 1; !err && mol_fps * (1 - i * step) > found->fps * (1 + SHORTFALL_MAX); i++)
		err = offer(subject, row, mol_fps * (1 - i * step), false);
	if (!err && found->accepted)
		add_load(subject, row, found->accepted);
	return err;
}

static int measure(struct subject *subject)
{
	double line_fps = bench_line_fps(subject->bench, subject->workload.size);
	struct throughput found;
	struct row *row;
	int err;

	subject->workload.shape = options_of(subject)->burst > 1 ? bunch : NULL;
	subject->workload.shape_context = options_of(subject);
	err = subject_search(subject, loss_goal(subject), &found);
	if (err)
		return err;

	row = subject_add_row(subject);
	scene_report(subject->bench, row);
	row_set_u64(row, "burst_frames", options_of(subject)->burst);
	row_set_u64(row, "port_addresses", subject->bench->traffic->macs);
	row_set_double(row, "line_fps", line_fps);
	row_set_double(row, "loss_goal_percent", loss_goal(subject));
	row_set_double(row, "throughput_fps", found.fps);
	row_set_double(row, "throughput_percent", 100 * found.fps / line_fps);
	row_set_text(row, "forward_pressure", "not testable");
	row_set_text(row, "limited_by", limited_by_name(found.limited_by));
	rate_search_report(&subject->search, &found, row);

	err = sweep(subject, row, &found);
	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

const struct layout forwarding_layout = {
	.title = "Forwarding rate",
	.test = "forwarding",
	.rows = columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("frame_size", "burst_frames", "port_addresses", "loss_goal_percent"),
	.charts = CHARTS(&throughput_chart,
			 CHART(CHART_LINES, "Forwarding rate against offered load",
			       .sub_rows = "loads", .x = "offered_fps",
			       .y = STRINGS("forwarding_fps")),
			 SEARCH_PATH_CHARTS),
};

const struct procedure forwarding_procedure = {
	.layout = &forwarding_layout,
	.finds_throughput = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_forwarding(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = 2,
		.roles = "one that sends and one that receives",
		.builtin_ports = BUILTIN_PORTS,
		.builtin_ns = RFC2889_BUILTIN_NS,
		.takes_mesh = true,
		.prepare = rfc2889_list_departures,
	};

	return cast_run(call, &cast, PROCEDURES(&forwarding_procedure));
}

static const struct command forwarding_command = {
	.name = "forwarding",
	.group = GROUP_RFC2889,
	.summary = "Measure a switch's forwarding rates, from its throughput to full load",
	.description =
		"Finds the throughput of a mesh, and then the forwarding rate at each load from there to the maximum offered load (MOL). Reports the rate at that load (FRMOL) and the highest rate (MFR). Rates are totals over all sending ports.",
	.examples = STRINGS("dctest forwarding --size 64",
			    "dctest forwarding --ports eth1,eth2,eth3,eth4 --burst 24 --macs 256",
			    "dctest forwarding --ports eth1,eth2,eth3 --to eth4 --direction one"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &search_group, &forwarding_group),
	.defaults = STRINGS("mesh=full"),
	.layout = &forwarding_layout,
	.run = run_forwarding,
};
COMMAND_REGISTER(forwarding_command);
