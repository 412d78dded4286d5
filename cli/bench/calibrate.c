// SPDX-License-Identifier: GPL-2.0
/* The tester measured against a bare cable, so that every limit and delay found is its own. */
#include <math.h>
#include <stdlib.h>

#include "bench/rate_search.h"
#include "report/chart.h"
#include "util/alloc.h"
#include "util/order.h"

#define RESOLUTION_PERCENT 1

/* Of each sending port, unless the tester is so slow that they would be a heavy load. */
#define IDLE_FPS  1000
#define PACED_FPS 100000

#define TIMING_NS	  (250 * NSEC_PER_MSEC)
#define TIMING_FRAMES_MIN 16

#define RATE  (COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER)
#define ERROR (COLUMN_SHOW | COLUMN_LOWER_IS_BETTER)

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("lossless_fps", "Lossless", UNIT_FPS, COLUMN_HIGHER_IS_BETTER),
	COLUMN("lossless_port_fps", "Lossless per port", UNIT_FPS, RATE),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("fills_line_bps", "Fills", UNIT_BPS, RATE),
	COLUMN("latency_floor_ns", "Latency floor", UNIT_NS, ERROR | COLUMN_CLOCKED),
	COLUMN("latency_p50_ns", "Latency p50", UNIT_NS, COLUMN_LOWER_IS_BETTER | COLUMN_CLOCKED),
	COLUMN("latency_p99_ns", "Latency p99", UNIT_NS, ERROR | COLUMN_CLOCKED),
	COLUMN("latency_definition", "Definition", UNIT_TEXT, 0),
	COLUMN("clock", "Clock", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("clock_error_ns", "Clock error", UNIT_NS, ERROR),
	COLUMN("clock_resolution_ns", "Software tick", UNIT_NS, ERROR),
	COLUMN("paced_port_fps", "Paced at", UNIT_FPS, 0),
	COLUMN("rate_error_percent", "Rate error", UNIT_PERCENT, ERROR),
	COLUMN("gap_error_p50_ns", "Gap error p50", UNIT_NS, COLUMN_LOWER_IS_BETTER),
	COLUMN("gap_error_p99_ns", "Gap error p99", UNIT_NS, ERROR),
	COLUMN("gap_error_max_ns", "Gap error max", UNIT_NS, COLUMN_LOWER_IS_BETTER),
	COLUMN("paces_line_bps", "Paces", UNIT_BPS, RATE),
	COLUMN_SUB_ROWS("trials", search_trial_columns),
	{}
};

/* The fastest Ethernet that is no faster than @bps, or NaN. */
static double ethernet_within(double bps)
{
	static const double speeds[] = { 10e6, 100e6, 1e9,   2.5e9, 5e9,   10e9, 25e9,
					 40e9, 50e9,  100e9, 200e9, 400e9, 800e9 };
	double found = NAN;

	for (size_t i = 0; i < ARRAY_SIZE(speeds) && speeds[i] <= bps; i++)
		found = speeds[i];
	return found;
}

static int measure_rate(struct workload *workload, struct row *row, double *port_fps)
{
	struct rate_search search;
	struct throughput found;
	int err;

	rate_search_create(&search, workload, RESOLUTION_PERCENT);
	err = rate_search_run(&search, 0, &found);
	if (!err) {
		bool line = found.limited_by == LIMITED_BY_LINE;

		*port_fps = workload_share(workload, found.fps).value;
		row_set_double(row, "lossless_fps", found.fps);
		row_set_double(row, "lossless_port_fps", *port_fps);
		row_set_text(row, "limited_by",
			     limited_by_name(line ? LIMITED_BY_LINE : LIMITED_BY_TESTER));
		/* A full line is just short of its speed. */
		row_set_double(row, "fills_line_bps",
			       ethernet_within(*port_fps / frame_size_fps(workload->size, 1) /
					       (line ? 1 - SHORTFALL_MAX : PHYSICAL_FULL_LOAD)));
		rate_search_report(&search, &found, row);
	}
	rate_search_destroy(&search);
	return err;
}

static struct load timing_load(double port_fps)
{
	return (struct load){
		.rate = { RATE_FPS, port_fps },
		.count = (uint64_t)fmax(port_fps * TIMING_NS / NSEC_PER_SEC, TIMING_FRAMES_MIN),
		.clock_per_frame = true,
	};
}

static int measure_latency(struct workload *workload, struct row *row, double port_fps)
{
	struct load load = timing_load(port_fps);
	struct stats stats;
	struct row *trial;
	int err;

	err = workload_run(workload, &load, &stats);
	if (err)
		return err;
	trial = row_add_sub_row(row, "trials");
	workload_report(workload, trial, &stats);

	row_set_double(row, "latency_floor_ns", row_get_number(trial, "latency_min_ns"));
	for (const char *const *key = STRINGS("latency_p50_ns", "latency_p99_ns", "clock_error_ns");
	     *key; key++)
		row_set_double(row, *key, row_get_number(trial, *key));
	row_set_text(row, "latency_definition", row_get_text(trial, "latency_definition"));
	row_set_text(row, "clock", row_get_text(trial, "clock"));
	row_set_u64(row, "clock_resolution_ns", stats.raw->clock_resolution_ns);
	stats_release(&stats);
	return 0;
}

/* How far each gap between two frames of a port was from @gap_ns. Returns how many there were. */
static size_t find_gap_errors(const struct dctest_result *raw, double gap_ns, double *errors_ns)
{
	uint64_t last_ns[DCTEST_PORTS_MAX] = {};
	size_t count = 0;

	for (size_t i = 0; i < raw->event_count; i++) {
		const struct dctest_event *event = &raw->events[i];

		if (last_ns[event->port])
			errors_ns[count++] =
				fabs((double)(event->time_ns - last_ns[event->port]) - gap_ns);
		last_ns[event->port] = event->time_ns;
	}
	sort_doubles(errors_ns, count);
	return count;
}

static void report_pacing(const struct workload *workload, struct row *row,
			  const struct stats *stats, double port_fps)
{
	double *errors_ns = xcalloc(stats->raw->event_count, sizeof(*errors_ns));
	size_t count = find_gap_errors(stats->raw, NSEC_PER_SEC / port_fps, errors_ns);
	double p99_ns = sorted_percentile(errors_ns, count, 99);
	/* No error is known to be smaller than the clock can show. */
	double frame_ns = p99_ns + (double)stats->raw->clock_resolution_ns;

	row_set_double(row, "paced_port_fps", port_fps);
	row_set_double(row, "rate_error_percent",
		       100 * fabs(stats->offered_fps / stats->intended_fps - 1));
	row_set_double(row, "gap_error_p50_ns", sorted_percentile(errors_ns, count, 50));
	row_set_double(row, "gap_error_p99_ns", p99_ns);
	row_set_double(row, "gap_error_max_ns", sorted_percentile(errors_ns, count, 100));
	row_set_double(row, "paces_line_bps",
		       ethernet_within(NSEC_PER_SEC / frame_ns /
				       frame_size_fps(workload->size, 1)));
	free(errors_ns);
}

static int measure_pacing(struct workload *workload, struct row *row, double port_fps)
{
	struct load load = timing_load(port_fps);
	struct stats stats;
	int err;

	load.log_sent = load.count * workload->bench->mesh.sender_count;
	err = workload_run(workload, &load, &stats);
	if (err)
		return err;
	workload_report(workload, row_add_sub_row(row, "trials"), &stats);
	report_pacing(workload, row, &stats, port_fps);
	stats_release(&stats);
	return 0;
}

static int calibrate_size(struct bench *bench, const struct frame_size *size)
{
	struct row *row = result_add_row(bench->rig.result);
	struct workload workload;
	double port_fps = 0;
	int err;

	workload_create(&workload, bench, size);
	workload_report_size(&workload, row);
	err = workload_prove(&workload) ?: measure_rate(&workload, row, &port_fps);
	if (!err && port_fps)
		err = measure_latency(&workload, row, fmin(IDLE_FPS, port_fps / 2))
			      ?: measure_pacing(&workload, row, fmin(PACED_FPS, port_fps / 2));
	if (err)
		result_discard_row(bench->rig.result, row);
	workload_destroy(&workload);
	return err;
}

/* What is between physical ports cannot be seen from here. */
static void check_cables(const struct bench *bench)
{
	for (size_t i = 0; i < bench->mesh.path_count; i++) {
		const struct mesh_path *path = &bench->mesh.paths[i];
		const struct dctest_port_info *from = &bench->rig.ports[path->tx_port].info;

		if (from->is_virtual && from->peer_port != (int)path->rx_port)
			result_add_departure(
				bench->rig.result,
				"The ports are not the ends of one cable, so the figures include what is between them");
	}
}

static int run_calibrate(const struct invocation *call)
{
	struct bench bench;
	int err;

	err = bench_open(&bench, call, &(struct bench_config){ .builtin_cable = true });
	if (err)
		return err;

	check_cables(&bench);
	for (size_t i = 0; !err && i < bench.traffic->sizes.count; i++)
		err = calibrate_size(&bench, &bench.traffic->sizes.items[i]);
	bench_close(&bench);
	return err;
}

static const struct layout layout = {
	.title = "Calibration of the tester",
	.rows = columns,
	.summary = bench_summary_columns,
	.charts = CHARTS(LINE_CHART("Lossless rate of a port", "frame_size", "lossless_port_fps"),
			 LINE_CHART("The tester's own latency", "frame_size", "latency_floor_ns",
				    "latency_p99_ns")),
};

static const struct command calibrate_command = {
	.name = "calibrate",
	.group = GROUP_BASICS,
	.summary = "Measure the tester itself over a loop cable",
	.description =
		"Finds the tester's own highest lossless rate, latency floor, clock resolution and pacing error. Join the ports with a cable and nothing else; without --ports it uses a built-in veth pair.\n\"Fills\" is the fastest Ethernet that a port loads fully at that frame size, and \"Paces\" the fastest on which 99% of its gaps are right to within one frame.",
	.examples = STRINGS("dctest calibrate", "dctest calibrate --ports eth1,eth2 --cpus 2-5",
			    "dctest calibrate --ports eth1,eth2 --expect 'fills_line_bps >= 10G'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS),
	.defaults = STRINGS("size=64,512,1518", "duration=1s"),
	.layout = &layout,
	.run = run_calibrate,
};
COMMAND_REGISTER(calibrate_command);
