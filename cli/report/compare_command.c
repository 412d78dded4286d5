// SPDX-License-Identifier: GPL-2.0
/* "dctest compare". A comparison is a result like any other, and so has every output. */
#include <stdlib.h>

#include "options/command.h"
#include "report/chart.h"
#include "report/compare.h"
#include "report/compare_setup.h"
#include "report/load.h"
#include "util/alloc.h"

static const struct option_spec specs[] = {
	{ .name = "tolerance",
	  .type = &option_percent,
	  .initial = "5%",
	  OPTION_FIELD(struct compare_options, tolerance_percent),
	  .help = "How much worse a value may be, relative to the baseline's" },
	{ .name = "keys",
	  .type = &option_string,
	  .flags = OPTION_COMMAS,
	  OPTION_FIELD(struct compare_options, keys),
	  .placeholder = "KEY",
	  .help = "Compare only these; by default, those of the test's table, and faults" },
	{}
};

static const struct option_group group = OPTION_GROUP("Comparison", struct compare_options, specs);

#define SIDE (COLUMN_SHOW | COLUMN_OF_METRIC | COLUMN_LOWER_BOUND)

static const struct column columns[] = {
	COLUMN("test", "Test", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("row", "Row", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("metric", "Metric", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("unit", "Unit", UNIT_TEXT, 0),
	{ .key = "baseline", .heading = "Baseline", .flags = SIDE, .bound = "baseline_bound" },
	{ .key = "current", .heading = "Current", .flags = SIDE, .bound = "current_bound" },
	COLUMN("baseline_bound", "Baseline's bound", UNIT_TEXT, 0),
	COLUMN("current_bound", "Current bound", UNIT_TEXT, 0),
	COLUMN("change_percent", "Change", UNIT_PERCENT, COLUMN_SHOW),
	COLUMN("margin_percent", "Spread", UNIT_PERCENT, COLUMN_SHOW_IF_SET),
	COLUMN("outcome", "Outcome", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("doubt", "Because", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("verdict", "Verdict", UNIT_TEXT, 0),
	COLUMN("evidence", "Evidence", UNIT_TEXT, 0),
	{}
};

static const struct column summary_columns[] = {
	COLUMN("test", "Test", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("baseline", "Baseline", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("current", "Current", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("tolerance_percent", "Tolerance", UNIT_PERCENT, COLUMN_SHOW),
	COLUMN("compared", "Values compared", UNIT_COUNT, 0),
	COLUMN("regressions", "Regressions", UNIT_COUNT, 0),
	COLUMN("improvements", "Improvements", UNIT_COUNT, 0),
	COLUMN("inconclusive", "Inconclusive", UNIT_COUNT, 0),
	COLUMN_SHOWN_ROWS("differences", "The set-ups differ", difference_columns),
	{}
};

const struct layout comparison_layout = {
	.title = "Comparison with a baseline",
	.rows = columns,
	.summary = summary_columns,
	.identity = STRINGS("test", "row", "metric"),
	.charts = CHARTS(CHART(CHART_BARS, "Compared", .y = STRINGS("current"),
			       .reference = "baseline", .split = STRINGS("test", "metric"))),
};

static void describe_side(struct result *result, const char *key, const char *path,
			  const struct result *side)
{
	const char *builtin = result_text(side, "builtin");
	char *text = xasprintf("%s, of %s", path,
			       result_text(side, "started") ?: "an unknown time");

	row_set_text(result_summary(result), key, text);
	if (builtin)
		result_set_builtin(result, "%s", builtin);
	if (!result_ports_named(side))
		result_set_ports_named(result, false);
	free(text);
}

static int compare_files(const struct invocation *call, struct result *result)
{
	struct result *baseline, *current;
	int err = result_load(call->arguments[0], &baseline);

	if (err)
		return err;
	err = result_load(call->arguments[1], &current);
	if (!err) {
		row_set_text(result_summary(result), "test", result_text(baseline, "test"));
		describe_side(result, "baseline", call->arguments[0], baseline);
		describe_side(result, "current", call->arguments[1], current);
		err = results_compare(result, baseline, current,
				      options_get(call->options, &group));
		result_destroy(current);
	}
	result_destroy(baseline);
	return err;
}

/* All is done here, since the files decide which outputs are allowed. */
static int open_comparison(const struct invocation *call, struct result **result)
{
	int err;

	*result = result_create(call->command->name, &comparison_layout, call->argv);
	err = compare_files(call, *result);
	if (err)
		result_destroy(*result);
	return err;
}

static int run_compare(const struct invocation *call)
{
	return 0;
}

static const struct command compare_command = {
	.name = "compare",
	.group = GROUP_AUTOMATION,
	.summary = "Hold a result against a baseline, and exit 1 on a regression",
	.description =
		"Pairs the rows of two stored results of one test. A value has regressed when it is worse by more than --tolerance, the spread of its repeats and the clocks' error. A missing row, a changed engine or clock, or a value that the tester limited makes the comparison inconclusive, which exits 3.",
	.examples = STRINGS(
		"dctest compare baseline.json result.json --tolerance 2%",
		"dctest compare baseline.json result.json --keys latency_mean_ns,lost -o junit.xml"),
	.options = OPTION_GROUPS(&group),
	.arguments = "BASELINE RESULT",
	.min_arguments = 2,
	.max_arguments = 2,
	.layout = &comparison_layout,
	.open = open_comparison,
	.run = run_compare,
};
COMMAND_REGISTER(compare_command);
