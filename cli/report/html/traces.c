// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/html/groups.h"
#include "report/html/traces.h"
#include "report/identity.h"
#include "report/reading.h"
#include "util/alloc.h"
#include "util/order.h"
#include "util/text.h"

#define BARS_MAX   32
#define GROUPS_MAX (3 * COLOUR_COUNT)
#define SERIES_MAX 16 /* of one row */
#define DOTS_MAX   100
#define NINES_MAX  9

static const struct column *column_in(const struct block *block, const char *key)
{
	return column_list_get(&block_row(block, block->first)->columns, key);
}

static const char *unit_title(enum unit unit)
{
	return unit == UNIT_FPS ? "Frames/s" : unit == UNIT_BYTES ? "Bytes" : NULL;
}

static void title_axes(struct figure *figure, const struct block *block)
{
	const struct chart *chart = figure->chart;
	const struct column *y = column_in(block, chart->y[0]);

	figure->y_unit = row_unit(block_row(block, block->first), y);
	figure->y_title = unit_title(figure->y_unit);
	if (!figure->y_title && !chart->y[1] && !chart->reference && !(y->flags & COLUMN_OF_METRIC))
		figure->y_title = y->heading;
	if (chart->kind == CHART_LINES || chart->kind == CHART_PERCENTILES) {
		figure->x_unit = column_in(block, chart->x)->unit;
		figure->x_title = column_in(block, chart->x)->heading;
	}
}

static struct point point_of(struct figure *figure, const struct row *row, const char *key,
			     double x)
{
	const struct column *column = column_list_get(&row->columns, key);
	struct reading reading = reading_of(row, column);
	struct spread spread = reading_spread(row, column);
	struct point point = {
		.x = x,
		.y = reading.value,
		.margin = spread_margin95(&spread),
		.fell_short = reading.kind > READING_MEASURED,
		.is_bound = cell_is_bound(row, column),
		.verdict = verdict_find(row_get_text(row, "verdict")),
	};

	if (point.margin > 0)
		figure_note(figure, "Error bars are 95%% confidence intervals.");
	if (point.fell_short)
		figure_note(figure, "Open marks are limited by the tester, not the device.");
	return point;
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	return (a->x > b->x) - (a->x < b->x);
}

static void trace_along(struct figure *figure, struct trace *trace, const struct block *rows,
			const char *key)
{
	for (size_t i = rows->first; i < rows->end; i++) {
		const struct row *row = block_row(rows, i);

		trace_add(trace, point_of(figure, row, key, row_get_number(row, figure->chart->x)));
	}
	if (trace->count)
		qsort(trace->points, trace->count, sizeof(*trace->points), compare_points);
	figure_end_trace(figure);
}

/* With several groups the colour tells the group, and the dashes the key. */
static void trace_group(struct figure *figure, const struct block *rows, const char *label,
			unsigned int number)
{
	const char *const *keys = figure->chart->y;

	for (unsigned int i = 0; keys[i]; i++) {
		char *text = label ? xstrdup(label) : NULL;
		struct trace *trace;

		if (keys[1])
			text_append(&text, ", ", "%s", column_in(rows, keys[i])->heading);
		else if (!label && figure->chart->reference)
			text = xstrdup("Measured");
		trace = figure_add_trace(figure, text, TRACE_MARKED, label ? number : i);
		trace->dashes += label ? i : 0;
		trace_along(figure, trace, rows, keys[i]);
	}
}

static size_t at_most(struct figure *figure, size_t count, size_t most, const char *what)
{
	if (count <= most)
		return count;
	figure_note(figure, "Only the first %zu of %zu %s are drawn.", most, count, what);
	return most;
}

static double trace_mark(struct figure *figure, const struct result *result, const char *key,
			 const char *lie)
{
	const struct column *column;
	char *text;

	if (!key || !row_value(result->summary, key))
		return NAN;
	column = column_list_get(&result->summary->columns, key);
	text = cell_text(result->summary, column);
	figure_note(figure, "%s (%s line): %s.", column->heading, lie, text);
	free(text);
	return row_get_number(result->summary, key);
}

void trace_lines(struct figure *figure, const struct block *block)
{
	const struct chart *chart = figure->chart;
	struct column_list telling = {}, others = {};
	struct groups groups;

	identity_list_telling(block, block_row(block, block->first), &telling);
	for (size_t i = 0; i < telling.count; i++)
		if (strcmp(telling.items[i]->key, chart->x))
			column_list_append(&others, telling.items[i]);
	groups = groups_create(block, &others);

	title_axes(figure, block);
	for (size_t i = 0; i < at_most(figure, groups.count, GROUPS_MAX, "lines"); i++) {
		char *label = identity_label(block_row(&groups.blocks[i], 0), &others);

		trace_group(figure, &groups.blocks[i], groups.count > 1 ? label : NULL, i);
		free(label);
	}
	if (chart->reference && figure->trace_count)
		trace_along(figure,
			    figure_add_trace(figure,
					     xstrdup(column_in(block, chart->reference)->heading),
					     TRACE_REFERENCE, 0),
			    block, chart->reference);
	figure->x_mark = trace_mark(figure, block->result, chart->x_mark, "vertical");
	figure->y_mark = trace_mark(figure, block->result, chart->y_mark, "horizontal");

	groups_release(&groups);
	free(others.items);
	free(telling.items);
}

/* The greatest value has no number of nines, and goes a step beyond the others. */
static void spread_percentiles(struct figure *figure)
{
	double last = 0;

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < figure->trace_count; i++) {
			struct trace *trace = &figure->traces[i];

			for (struct point *at = trace->points; at < trace->points + trace->count;
			     at++) {
				double nines = fmin(-log10(1 - fmax(at->x, 0) / 100), NINES_MAX);

				if (pass)
					at->x = at->x < 100 ? nines : round(last) + 1;
				else if (at->x < 100)
					last = fmax(last, nines);
			}
		}
	}
}

static bool fell_short(const struct row *row)
{
	return !strcmp(row_get_text(row, "limited_by") ?: "", "tester");
}

void trace_sub_rows(struct figure *figure, const struct block *block)
{
	size_t count = at_most(figure, block->end - block->first, GROUPS_MAX, "rows");
	struct column_list telling = {};

	identity_list_telling(block, block_row(block, block->first), &telling);
	for (size_t i = 0; i < count; i++) {
		const struct row *row = block_row(block, block->first + i);
		struct block rows = block_of_sub_rows(block->result, row, figure->chart->sub_rows);
		char *label = identity_label(row, &telling);

		if (fell_short(row))
			text_append(&label, " ", "(limited by the tester)");
		if (rows.end) {
			title_axes(figure, &rows);
			trace_group(figure, &rows, label, i);
		}
		free(label);
	}
	if (figure->chart->kind == CHART_PERCENTILES)
		spread_percentiles(figure);
	free(telling.items);
}

static double list_number(struct json_object *list, size_t index)
{
	struct json_object *value = json_object_array_get_idx(list, index);

	return value ? json_object_get_double(value) : NAN;
}

static void trace_lists(struct figure *figure, const struct row *row, char *label,
			unsigned int colour)
{
	struct json_object *xs = row_value(row, figure->chart->x);
	struct json_object *ys = row_value(row, figure->chart->y[0]);
	struct trace *trace = figure_add_trace(figure, label, TRACE_LINE, colour);

	for (size_t i = 0; xs && ys && i < json_object_array_length(xs); i++)
		trace_add(trace,
			  (struct point){ .x = list_number(xs, i), .y = list_number(ys, i) });
	figure_end_trace(figure);
}

void trace_series(struct figure *figure, const struct block *block)
{
	size_t count = at_most(figure, block->end - block->first, GROUPS_MAX, "rows");
	const struct row *first = block_row(block, block->first);
	const char *key = figure->chart->sub_rows;
	struct column_list telling = {};

	figure->x_unit = key_unit(figure->chart->x);
	figure->x_title = "Time from the start of the trial";
	figure->y_unit = unit_named(row_get_text(first, "unit"));
	figure->y_title = unit_title(figure->y_unit);
	identity_list_telling(block, first, &telling);
	for (size_t i = 0; i < count; i++) {
		const struct row *row = block_row(block, block->first + i);
		size_t before = figure->trace_count;

		for (size_t at = 0;
		     at < at_most(figure, sub_row_count(row, key), SERIES_MAX, "trials"); at++) {
			bool is_first = figure->trace_count == before && count > 1;

			trace_lists(figure, sub_row_at(row, key, at),
				    is_first ? identity_label(row, &telling) : NULL, i);
		}
	}
	figure_note(figure, "Each line is one trial.");
	free(telling.items);
}

static double size_of(const struct row *row, const char *const *keys)
{
	double size = NAN;

	for (; *keys; keys++)
		size = fmax(size, fabs(row_get_number(row, *keys)));
	return size;
}

/* The rows that have a value; or, of too many, those with the largest. */
static size_t choose_rows(struct figure *figure, const struct block *block,
			  const struct row **chosen)
{
	double *sizes = xcalloc(block->end - block->first, sizeof(*sizes)), least = 0;
	size_t most = figure->chart->y[1] || figure->chart->reference ? BARS_MAX / 2 : BARS_MAX;
	size_t valued = 0, count = 0, ties = 0;

	for (size_t i = block->first; i < block->end; i++) {
		sizes[valued] = size_of(block_row(block, i), figure->chart->y);
		valued += !isnan(sizes[valued]);
	}
	sort_doubles(sizes, valued);
	if (valued > most) {
		least = sizes[valued - most];
		figure_note(figure, "Only the %zu largest of %zu are drawn.", most, valued);
	}
	for (size_t i = valued > most ? valued - most : 0; i < valued; i++)
		ties += sizes[i] == least;

	for (size_t i = block->first; i < block->end; i++) {
		double size = size_of(block_row(block, i), figure->chart->y);

		if (size > least || (size == least && ties && ties--))
			chosen[count++] = block_row(block, i);
	}
	free(sizes);
	return count;
}

static void trace_samples(struct figure *figure, const struct row **rows, size_t count)
{
	struct trace *trace = figure_add_trace(figure, NULL, TRACE_DOTS, 0);
	const struct chart *chart = figure->chart;

	for (size_t i = 0; i < count; i++) {
		size_t samples = sub_row_count(rows[i], chart->sub_rows);

		for (size_t at = 0; samples > 1 && samples <= DOTS_MAX && at < samples; at++) {
			double y = row_get_number(sub_row_at(rows[i], chart->sub_rows, at),
						  chart->x);

			trace_add(trace, (struct point){ .x = (double)i, .y = y });
		}
	}
	if (trace->count)
		figure_note(figure, "Dots are single trials.");
	figure_end_trace(figure);
}

static void trace_key(struct figure *figure, const struct row **rows, const char *key,
		      enum trace_style style)
{
	const char *heading = column_list_get(&rows[0]->columns, key)->heading;
	bool is_alone = !figure->chart->y[1] && !figure->chart->reference;
	struct trace *trace = figure_add_trace(figure, is_alone ? NULL : xstrdup(heading), style,
					       figure->trace_count);

	for (size_t i = 0; i < figure->label_count; i++)
		trace_add(trace, point_of(figure, rows[i], key, (double)i));
	figure_end_trace(figure);
}

void trace_bars(struct figure *figure, const struct block *block)
{
	const struct chart *chart = figure->chart;
	struct column_list telling = {};
	const struct row *rows[BARS_MAX] = {};

	figure->label_count = choose_rows(figure, block, rows);
	if (!figure->label_count)
		return;
	title_axes(figure, block);
	identity_list_telling(block, rows[0], &telling);
	figure->labels = xcalloc(figure->label_count, sizeof(char *));
	for (size_t i = 0; i < figure->label_count; i++)
		figure->labels[i] = identity_label(rows[i], &telling);

	for (const char *const *key = chart->y; *key; key++)
		trace_key(figure, rows, *key, TRACE_MARKED);
	if (chart->reference)
		trace_key(figure, rows, chart->reference, TRACE_REFERENCE);
	if (chart->sub_rows)
		trace_samples(figure, rows, figure->label_count);
	free(telling.items);
}
