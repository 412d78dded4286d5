// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/rig.h"
#include "plan/analysis.h"
#include "plan/effects.h"
#include "plan/layout.h"
#include "util/spread.h"

#define CHECKS_MAX 100 /* of each verdict; the first tell what is wrong */

/* Those of @from that suit a column of @row. */
static void copy_fields(struct row *row, struct json_object *from)
{
	for (size_t i = 0; i < row->columns.count; i++) {
		const struct column *column = row->columns.items[i];
		struct json_object *value = field_get(from, column->key);
		bool fits;

		if (!value)
			continue;
		if (column->sub_rows) {
			for (size_t k = 0; k < field_count(value); k++)
				copy_fields(row_add_sub_row(row, column->key),
					    field_item(value, k));
			continue;
		}
		if (column->flags & COLUMN_LIST)
			fits = json_object_is_type(value, json_type_array);
		else if (column->unit == UNIT_TEXT)
			fits = json_object_is_type(value, json_type_string);
		else
			fits = !isnan(number_of(value));
		if (fits)
			object_put(row->object, column->key, json_object_get(value));
	}
}

static struct metric *find_metric(struct analysis *analysis, const char *key)
{
	size_t number = field_ordinal(analysis->index, key, analysis->metrics.count);

	if (number)
		return analysis->metrics.items[number - 1];
	field_put_number(analysis->index, key, (double)analysis->metrics.count + 1);
	return list_push(analysis->metrics, (struct metric *)xcalloc(1, sizeof(struct metric)));
}

static struct cell *find_cell(struct analysis *analysis, struct metric *metric, size_t combination,
			      struct json_object *finding)
{
	struct cell *cell;

	/* A deployment's trials follow each other, so the last cell is the likely one. */
	for (size_t i = metric->cells.count; analysis->finished[combination] && i--;) {
		if (metric->cells.items[i]->combination == combination)
			return metric->cells.items[i];
	}
	cell = xcalloc(1, sizeof(*cell));
	*cell = (struct cell){ combination, analysis->cells.count, field_map(), {} };
	for (const char *const *key = STRINGS("probe", "case", "metric", "unit", "better"); *key;
	     key++)
		field_put_text(cell->about, *key, field_text(finding, *key));
	list_push(analysis->cells, cell);
	return list_push(metric->cells, cell);
}

static void add_finding(struct analysis *analysis, const struct point *point, const char *key,
			struct json_object *finding)
{
	struct cell *cell = find_cell(analysis, find_metric(analysis, key), point->combination,
				      finding);
	struct trial_value sample = { *point, field_number(finding, "value"), NULL };

	finding_merge_doubts(cell->about, finding);
	if (isnan(sample.value))
		return;
	sample.finding = json_object_get(finding);
	list_push(cell->samples, sample);
}

static bool is_new(struct analysis *analysis, const char *kind, const char *text, size_t most)
{
	struct json_object *seen = field_need_map(analysis->seen, kind);

	if (!text || json_object_object_get_ex(seen, text, NULL) ||
	    (size_t)json_object_object_length(seen) >= most)
		return false;
	object_put(seen, text, NULL);
	return true;
}

static void add_setup(struct analysis *analysis, struct json_object *record)
{
	struct json_object *ports = field_get(record, "ports");
	struct json_object *departures = field_get(record, "departures");
	struct json_object *checks = field_get(record, "checks");

	for (size_t i = 0; i < field_count(ports); i++) {
		struct json_object *port = field_item(ports, i);

		if (is_new(analysis, "ports", field_text(port, "name"), SIZE_MAX))
			copy_fields(result_add_port(analysis->result, port_columns), port);
	}
	for (size_t i = 0; i < field_count(departures); i++) {
		const char *text = json_object_get_string(field_item(departures, i));

		if (is_new(analysis, "departures", text, CHECKS_MAX))
			result_add_departure(analysis->result, "%s", text);
	}
	for (size_t i = 0; i < field_count(checks); i++) {
		int verdict = verdict_find(field_text(field_item(checks, i), "verdict"));
		const char *reason = field_text(field_item(checks, i), "reason");

		if (verdict >= 0 && is_new(analysis, verdict_names[verdict], reason, CHECKS_MAX))
			result_add_check(analysis->result, verdict, "%s", reason);
	}
	if (field_text(record, "builtin"))
		result_set_builtin(analysis->result, "%s", field_text(record, "builtin"));
}

static void add_trial(struct analysis *analysis, const struct point *point,
		      struct json_object *record)
{
	struct row *row = row_add_sub_row(result_summary(analysis->result), "trials");
	const char *values[PLAN_VARIABLES_MAX];

	copy_fields(row, record);
	for (size_t i = 0; i < analysis->design->variables.count; i++)
		values[i] = design_value(analysis->design, point->combination, i);
	row_set_text_list(row, "values", values, analysis->design->variables.count);
}

static void prepare(struct analysis *analysis)
{
	if (analysis->index)
		return;
	analysis->index = field_map();
	analysis->seen = field_map();
	analysis->finished = xcalloc(analysis->design->combinations.count + 1, sizeof(size_t));
}

bool analysis_add(struct analysis *analysis, struct json_object *record)
{
	const char *error = field_text(record, "error");
	struct point point;

	if (!record_point(record, analysis->design, &point))
		return false;
	prepare(analysis);
	field_each(at, field_get(record, "findings"))
		add_finding(analysis, &point, at.key, at.value);
	add_setup(analysis, record);
	add_trial(analysis, &point, record);

	analysis->finished[point.combination]++;
	analysis->trials++;
	if (error && !analysis->failed++)
		analysis->first_error = xstrdup(error);
	return true;
}

static void add_samples(struct row *row, const struct cell *cell, const bool *outlying)
{
	object_put(row->object, "samples", field_list());
	for (size_t i = 0; i < cell->samples.count; i++) {
		const struct trial_value *sample = &cell->samples.items[i];
		struct row *sub_row = row_add_sub_row(row, "samples");

		copy_fields(sub_row, sample->finding);
		row_set_u64(sub_row, "deployment", sample->point.deployment + 1);
		row_set_u64(sub_row, "trial", sample->point.trial + 1);
		row_set_bool(sub_row, "outlier", outlying[i]);
	}
}

static void add_row(struct analysis *analysis, const struct cell *cell)
{
	struct row *row = plan_result_add_row(analysis->result, analysis->design,
					      cell->combination);
	size_t count = cell->samples.count;
	double *values = xcalloc(count + 1, sizeof(*values)), margin;
	bool *outlying = xcalloc(count + 1, sizeof(*outlying));
	struct spread spread;

	for (size_t i = 0; i < count; i++)
		values[i] = cell->samples.items[i].value;
	spread = spread_of(values, count);
	margin = spread_margin95(&spread);
	copy_fields(row, cell->about);
	row_set_u64(row, "n", count);
	row_set_double(row, "mean", spread.mean);
	row_set_double(row, "stddev", spread.stddev);
	row_set_double(row, "ci95_low", spread.mean - margin);
	row_set_double(row, "ci95_high", spread.mean + margin);
	row_set_u64(row, "missing", analysis->finished[cell->combination] - count);
	row_set_u64(row, "outliers", spread_outliers(values, count, outlying));
	add_samples(row, cell, outlying);
	free(outlying);
	free(values);
}

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = *(struct cell *const *)left, *b = *(struct cell *const *)right;

	if (a->combination != b->combination)
		return a->combination < b->combination ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void release(struct analysis *analysis)
{
	list_each(cell, analysis->cells) {
		for (size_t i = 0; i < cell->samples.count; i++)
			json_object_put(cell->samples.items[i].finding);
		free(cell->samples.items);
		json_object_put(cell->about);
		free(cell);
	}
	list_each(metric, analysis->metrics) {
		free(metric->cells.items);
		free(metric);
	}
	free(analysis->cells.items);
	free(analysis->metrics.items);
	free(analysis->finished);
	free(analysis->first_error);
	json_object_put(analysis->index);
	json_object_put(analysis->seen);
}

void analysis_finish(struct analysis *analysis)
{
	struct row *summary = result_summary(analysis->result);

	if (analysis->cells.count)
		qsort(analysis->cells.items, analysis->cells.count, sizeof(struct cell *),
		      compare_cells);
	list_each(cell, analysis->cells)
		add_row(analysis, cell);
	field_need_list(summary->object, "effects");
	list_each(metric, analysis->metrics)
		effects_add(analysis->result, analysis->design, metric);

	plan_result_describe(analysis->result, analysis->design);
	row_set_u64(summary, "trials_finished", analysis->trials);
	row_set_u64(summary, "trials_failed", analysis->failed);
	row_set_u64(summary, "trials_resumed", 0);
	if (analysis->failed)
		result_add_check(analysis->result, VERDICT_INCONCLUSIVE,
				 "%zu of %zu trials failed; the first: %s", analysis->failed,
				 analysis->trials, analysis->first_error);
	release(analysis);
}
