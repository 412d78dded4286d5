// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/judge.h"
#include "plan/layout.h"
#include "report/chart.h"
#include "report/document.h"

#define OF_METRIC (COLUMN_SHOW | COLUMN_OF_METRIC)

static const struct column sample_columns[] = {
	COLUMN("deployment", "Deployment", UNIT_NONE, 0),
	COLUMN("trial", "Trial", UNIT_NONE, 0),
	COLUMN("value", "Value", UNIT_NONE, COLUMN_OF_METRIC),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, 0),
	COLUMN("outlier", "Outlier", UNIT_BOOL, 0),
	COLUMN("times_s", "Time", UNIT_SECONDS, COLUMN_LIST),
	COLUMN("values", "Value", UNIT_NONE, COLUMN_LIST | COLUMN_OF_METRIC),
	{}
};

static const struct column metric_columns[] = { COLUMN("probe", "Probe", UNIT_TEXT, COLUMN_SHOW),
						COLUMN("case", "Case", UNIT_TEXT,
						       COLUMN_SHOW_IF_SET),
						COLUMN("metric", "Metric", UNIT_TEXT, COLUMN_SHOW),
						{} };

static const struct column row_columns[] = {
	COLUMN_INCLUDE(metric_columns),
	COLUMN("n", "n", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("mean", "Mean", UNIT_NONE, OF_METRIC | COLUMN_LOWER_BOUND | COLUMN_CLOCKED),
	COLUMN("stddev", "Deviation", UNIT_NONE, OF_METRIC),
	COLUMN("ci95_low", "95% from", UNIT_NONE, OF_METRIC),
	COLUMN("ci95_high", "95% to", UNIT_NONE, OF_METRIC),
	COLUMN("unit", "Unit", UNIT_TEXT, 0),
	COLUMN("better", "Better", UNIT_TEXT, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("bound", "Bound", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("clock_error_ns", "Clock error", UNIT_NS, 0),
	COLUMN("timed_by", "Timed by", UNIT_TEXT, 0),
	COLUMN("missing", "Missing", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("outliers", "Outliers", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN_SUB_ROWS("samples", sample_columns),
	{}
};

static const struct column variable_columns[] = {
	COLUMN("name", "Variable", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("class", "Class", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("values", "Values", UNIT_TEXT, COLUMN_SHOW | COLUMN_LIST),
	{}
};

static const struct column effect_columns[] = {
	COLUMN("variable", "Variable", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_INCLUDE(metric_columns),
	COLUMN("unit", "Unit", UNIT_TEXT, 0),
	COLUMN("moves", "Significant", UNIT_BOOL, COLUMN_SHOW),
	COLUMN("p_value", "p", UNIT_NONE, COLUMN_SHOW),
	COLUMN("share_percent", "Of variation", UNIT_PERCENT, COLUMN_SHOW),
	COLUMN("low_value", "Least at", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("low_mean", "Mean", UNIT_NONE, OF_METRIC),
	COLUMN("high_value", "Greatest at", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("high_mean", "Mean", UNIT_NONE, OF_METRIC),
	{}
};

static const struct column command_columns[] = { COLUMN("on", "On", UNIT_TEXT, COLUMN_SHOW_IF_SET),
						 COLUMN("command", "Command", UNIT_TEXT,
							COLUMN_SHOW),
						 {} };

static const struct column run_columns[] = { COLUMN("probe", "Probe", UNIT_TEXT, 0),
					     COLUMN("tool", "Tool", UNIT_TEXT, 0),
					     COLUMN("monitor", "Monitor", UNIT_BOOL, 0),
					     COLUMN_INCLUDE(command_columns),
					     COLUMN("start_s", "Start", UNIT_SECONDS, 0),
					     COLUMN("duration_s", "Duration", UNIT_SECONDS, 0),
					     COLUMN("error", "Error", UNIT_TEXT, 0),
					     {} };

static const struct column trial_columns[] = { COLUMN("combination", "Combination", UNIT_NONE, 0),
					       COLUMN("values", "Values", UNIT_TEXT, COLUMN_LIST),
					       COLUMN("deployment", "Deployment", UNIT_NONE, 0),
					       COLUMN("trial", "Trial", UNIT_NONE, 0),
					       COLUMN("started", "Started", UNIT_TEXT, 0),
					       COLUMN("duration_s", "Duration", UNIT_SECONDS, 0),
					       COLUMN("error", "Error", UNIT_TEXT, 0),
					       COLUMN_SUB_ROWS("runs", run_columns),
					       {} };

static const struct column design_columns[] = {
	COLUMN("combinations", "Combinations", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("trials_planned", "Trials planned", UNIT_COUNT, COLUMN_SHOW),
	COLUMN_SUB_ROWS("variables", variable_columns),
	{}
};

static const struct column summary_columns[] = {
	COLUMN_INCLUDE(design_columns),
	COLUMN("trials_finished", "Trials finished", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("trials_failed", "Of those, failed", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("trials_resumed", "Of those, from an earlier run", UNIT_COUNT,
	       COLUMN_SHOW_IF_NONZERO),
	COLUMN_SHOWN_ROWS("effects", "Effects of the variables", effect_columns),
	COLUMN_SUB_ROWS("trials", trial_columns),
	{}
};

const struct layout run_layout = {
	.title = "Test plan",
	.rows = row_columns,
	.summary = summary_columns,
	.identity = STRINGS("probe", "case", "metric"),
	.has_variables = true,
	.repeats = { .count = "n", .stddev = "stddev", .of = "mean" },
	.charts = CHARTS(CHART(CHART_BARS, "Mean", .y = STRINGS("mean"), .sub_rows = "samples",
			       .x = "value", .split = STRINGS("probe", "metric")),
			 CHART(CHART_SERIES, "Over time", .sub_rows = "samples", .x = "times_s",
			       .y = STRINGS("values"), .split = STRINGS("probe", "metric"))),
	.judge = &plan_judge,
};

static const struct column dry_run_columns[] = { COLUMN("stage", "Stage", UNIT_TEXT, COLUMN_SHOW),
						 COLUMN_INCLUDE(command_columns),
						 {} };

static const struct column dry_run_summary_columns[] = {
	COLUMN_INCLUDE(design_columns),
	COLUMN("duration_s", "Time that is known", UNIT_SECONDS, COLUMN_SHOW),
	COLUMN("open_ended", "More for searches and commands", UNIT_BOOL, COLUMN_SHOW_IF_NONZERO),
	{}
};

const struct layout dry_run_layout = {
	.rows = dry_run_columns,
	.summary = dry_run_summary_columns,
	.identity = STRINGS("stage"),
	.has_variables = true,
};

/* It lives as long as the result's document. */
struct own_layout {
	struct layout layout;
	struct column columns[PLAN_VARIABLES_MAX + 2];
};

static void free_layout(struct json_object *document, void *data)
{
	struct own_layout *own = data;

	for (const struct column *column = own->columns; column->key; column++)
		free((char *)column->key);
	free(own);
}

/* "1.0" and "007" would not read the same as numbers. */
static bool is_numeric(const struct variable *variable)
{
	list_each(value, variable->values) {
		double number = strtod(value, NULL);

		if (!isfinite(number) || strcmp(plain_number(number).text, value))
			return false;
	}
	return true;
}

struct result *plan_result_create(const char *test, const struct layout *layout,
				  const struct design *design, char *const *argv)
{
	struct own_layout *own = xcalloc(1, sizeof(*own));
	struct column *next = own->columns;
	struct result *result;

	list_each(variable, design->variables) {
		const char *name = xstrdup(variable->name);

		*next++ = (struct column)COLUMN(name, name,
						is_numeric(variable) ? UNIT_NONE : UNIT_TEXT,
						COLUMN_SHOW);
	}
	next->include = layout->rows;
	own->layout = *layout;
	own->layout.rows = own->columns;
	result = result_create(test, &own->layout, argv);
	json_object_set_userdata(result->document, own, free_layout);
	return result;
}

struct row *plan_result_add_row(struct result *result, const struct design *design,
				size_t combination)
{
	struct row *row = result_add_row(result);

	for (size_t i = 0; i < design->variables.count; i++) {
		const struct column *column = &result->layout->rows[i];
		const char *value = design_value(design, combination, i);

		if (column->unit == UNIT_TEXT)
			row_set_text(row, column->key, value);
		else
			row_set_double(row, column->key, strtod(value, NULL));
	}
	return row;
}

void plan_result_describe(struct result *result, const struct design *design)
{
	struct row *summary = result_summary(result);

	row_set_u64(summary, "combinations", design->combinations.count);
	row_set_u64(summary, "trials_planned", design_trial_count(design));
	object_put(summary->object, "variables", must_alloc(json_object_new_array()));
	list_each(variable, design->variables) {
		struct row *row = row_add_sub_row(summary, "variables");

		row_set_text(row, "name", variable->name);
		row_set_text(row, "class", variable->class ? class_names[variable->class] : NULL);
		row_set_text_list(row, "values", (const char *const *)variable->values.items,
				  variable->values.count);
	}
}
