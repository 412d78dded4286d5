// SPDX-License-Identifier: GPL-2.0
/* From the charts that a layout declares to figures on the page. */
#include <stdlib.h>

#include "report/html/groups.h"
#include "report/html/traces.h"
#include "report/identity.h"
#include "report/markup.h"
#include "util/alloc.h"

#define FIGURES_MAX 48 /* of one chart */

static bool has_line(const struct figure *figure)
{
	for (size_t i = 0; i < figure->trace_count; i++)
		if (figure->traces[i].count > 1 && figure->traces[i].style != TRACE_REFERENCE)
			return true;
	return false;
}

static bool is_all_zero(const struct figure *figure)
{
	for (size_t i = 0; i < figure->trace_count; i++)
		for (size_t at = 0; at < figure->traces[i].count; at++)
			if (figure->traces[i].points[at].y)
				return false;
	return true;
}

static void fill(struct figure *figure, const struct block *block)
{
	const struct chart *chart = figure->chart;
	struct figure lines;

	if (chart->kind == CHART_SERIES) {
		trace_series(figure, block);
	} else if (chart->kind == CHART_BARS) {
		trace_bars(figure, block);
	} else if (chart->sub_rows) {
		trace_sub_rows(figure, block);
	} else {
		trace_lines(figure, block);
		if (has_line(figure))
			return;
		/* With one value of x there is nothing to join. */
		lines = *figure;
		*figure = figure_create(chart, xstrdup(lines.title));
		figure_release(&lines);
		trace_bars(figure, block);
	}
}

/* Returns whether there was anything to draw. */
static bool draw_traces(const struct chart *chart, const struct block *block, const char *title,
			FILE *stream)
{
	struct figure figure = figure_create(chart, xstrdup(title));
	bool worth_it;

	fill(&figure, block);
	/* Bars of no length say less than the table does, and so do the many idle metrics of a plan. */
	worth_it = figure.trace_count && !((figure.labels || chart->split) && is_all_zero(&figure));
	if (worth_it)
		(figure.labels ? draw_bars : draw_plot)(&figure, stream);
	figure_release(&figure);
	return worth_it;
}

static bool draw_figure(const struct chart *chart, const struct block *block, const char *title,
			FILE *stream)
{
	if (chart->kind == CHART_TIMELINE)
		return draw_timeline(chart, block, title, stream);
	return draw_traces(chart, block, title, stream);
}

static void draw_split(const struct chart *chart, const struct block *block, FILE *stream)
{
	struct column_list columns = {};
	size_t drawn = 0, next = 0;
	struct groups groups;

	for (const char *const *key = chart->split; *key; key++)
		column_list_append(&columns,
				   column_list_get(&block_row(block, block->first)->columns, *key));
	groups = groups_create(block, &columns);
	for (; next < groups.count && drawn < FIGURES_MAX; next++) {
		char *label = identity_label(block_row(&groups.blocks[next], 0), &columns);
		char *title = xasprintf("%s: %s", chart->title, label);

		drawn += draw_figure(chart, &groups.blocks[next], title, stream);
		free(title);
		free(label);
	}
	if (next < groups.count)
		markup(stream, "<p class=\"note\">%s: only the first %d plots are drawn.</p>\n",
		       chart->title, FIGURES_MAX);
	groups_release(&groups);
	free(columns.items);
}

void draw_charts(const struct block *block, FILE *stream)
{
	const struct chart *const *charts = block->layout->charts;

	markup(stream, "<div class=\"figures\">\n");
	for (; charts && *charts; charts++) {
		const struct chart *chart = *charts;

		if (chart->kind == CHART_MATRIX)
			draw_matrix(chart, block, stream);
		else if (chart->split)
			draw_split(chart, block, stream);
		else
			draw_figure(chart, block, chart->title, stream);
	}
	markup(stream, "</div>\n");
}
