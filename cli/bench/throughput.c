// SPDX-License-Identifier: GPL-2.0
/* RFC 2544 section 26.1, and on a mesh RFC 2889 sections 5.1 to 5.4. */
#include <math.h>

#include "bench/charts.h"
#include "bench/rfc2544.h"

#define THROUGHPUT (COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)
#define FAULT	   (COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)

const struct column throughput_columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("loss_goal_percent", "Loss goal", UNIT_PERCENT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("throughput_fps", "Frames/s", UNIT_FPS, THROUGHPUT),
	COLUMN("throughput_port_fps", "Per port", UNIT_FPS, THROUGHPUT),
	COLUMN("throughput_bps", "On the wire", UNIT_BPS, THROUGHPUT),
	COLUMN("line_fps", "Line rate", UNIT_FPS, COLUMN_SHOW),
	COLUMN("throughput_percent", "Of line", UNIT_PERCENT, THROUGHPUT),
	COLUMN("expected_percent", "Expected", UNIT_PERCENT, COLUMN_SHOW_IF_SET),
	COLUMN("duplicated", "Duplicated", UNIT_COUNT, FAULT),
	COLUMN("reordered", "Reordered", UNIT_COUNT, FAULT),
	COLUMN("misdelivered", "Misdelivered", UNIT_COUNT, FAULT),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_SUB_ROWS("trials", search_trial_columns),
	{}
};

struct row *throughput_add_row(const struct rate_search *search, double loss_percent,
			       const struct throughput *found)
{
	const struct frame_size *size = search->workload->size;
	const struct bench *bench = search->workload->bench;
	double expected_fps = bench_builtin_fps(bench, size) / (1 - loss_percent / 100);
	double line_fps = bench_line_fps(bench, size), max_fps = bench_max_fps(bench, size);
	struct row *row = result_add_row(bench->rig.result);

	workload_report_size(search->workload, row);
	row_set_double(row, "loss_goal_percent", loss_percent);
	row_set_double(row, "throughput_fps", found->fps);
	row_set_double(row, "throughput_port_fps", found->fps / (double)bench->mesh.sender_count);
	row_set_double(row, "throughput_bps", found->fps / frame_size_fps(size, 1));
	row_set_double(row, "line_fps", line_fps);
	row_set_double(row, "throughput_percent", 100 * found->fps / line_fps);
	row_set_double(row, "expected_percent",
		       100 * (expected_fps > max_fps ? max_fps : expected_fps) / line_fps);
	row_set_text(row, "limited_by", limited_by_name(found->limited_by));
	if (found->accepted) {
		row_set_u64(row, "duplicated", found->accepted->total.counters.duplicated);
		row_set_u64(row, "reordered", found->accepted->total.counters.reordered);
		row_set_u64(row, "misdelivered", found->accepted->misdelivered);
	}
	rate_search_report(search, found, row);
	return row;
}

static const struct search_options *options_of(const struct subject *subject)
{
	return options_get(subject->call->options, &search_group);
}

static int prepare(const struct subject *subject)
{
	for (size_t i = 0; i < options_of(subject)->loss_percent.count; i++) {
		if (options_of(subject)->loss_percent.items[i])
			result_add_departure(subject->call->result,
					     "RFC 2544 allows no loss; --loss does");
	}
	return 0;
}

static uint64_t usual_ns(const struct subject *subject)
{
	return options_of(subject)->loss_percent.count * rate_search_usual_ns(subject->bench);
}

static int measure(struct subject *subject)
{
	const struct search_options *options = options_of(subject);
	struct throughput found;
	int err = 0;

	subject->search.later_ns += usual_ns(subject);
	for (size_t i = 0; !err && i < options->loss_percent.count; i++) {
		subject->search.later_ns -= rate_search_usual_ns(subject->bench);
		err = subject_search(subject, options->loss_percent.items[i], &found);
		if (!err)
			throughput_add_row(&subject->search, options->loss_percent.items[i],
					   &found);
	}
	return err;
}

const struct layout throughput_layout = {
	.title = "Throughput",
	.test = "throughput",
	.rows = throughput_columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("frame_size", "loss_goal_percent"),
	.charts = CHARTS(THROUGHPUT_CHARTS, SEARCH_PATH_CHARTS),
};

const struct procedure throughput_procedure = {
	.layout = &throughput_layout,
	.finds_throughput = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_throughput(const struct invocation *call)
{
	return procedures_run(call, PROCEDURES(&throughput_procedure));
}

static const struct command throughput_command = {
	.name = "throughput",
	.group = GROUP_RFC2544,
	.summary = "Find the highest rate that a device forwards without loss",
	.description =
		"Searches each frame size with short trials, and accepts a rate only on a trial of the full --duration. Rates are totals over all sending ports. Where the tester was the limit, the answer is a lower bound and says so.",
	.examples =
		STRINGS("dctest throughput --mesh full",
			"dctest throughput --ports eth1,eth2 --size 64,1518 --loss 0,0.5",
			"dctest throughput --mesh partial --ports eth1,eth2,eth3 --to eth4 --rfc",
			"dctest throughput --ports eth1,eth2 --expect 'throughput_percent >= 99'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &search_group),
	.layout = &throughput_layout,
	.run = run_throughput,
};
COMMAND_REGISTER(throughput_command);
