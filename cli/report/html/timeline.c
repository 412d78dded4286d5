// SPDX-License-Identifier: GPL-2.0
/* Lanes that show when each class was paused and when it ran. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/html/axis.h"
#include "report/html/figure.h"
#include "report/identity.h"
#include "report/markup.h"
#include "util/alloc.h"

#define LANES_MAX   32
#define TOP	    4.0
#define PITCH	    20.0
#define AXIS_HEIGHT 42.0
#define RIGHT	    (FIGURE_WIDTH - 24)

enum {
	PAUSED_COLOUR = 1,
	RUNNING_COLOUR = 2
};

/* Neighbouring spans of one row with one "lane". */
struct lanes {
	struct block spans[LANES_MAX];
	char *labels[LANES_MAX];
	size_t count, left_out;
};

static const char *lane_of(const struct block *spans, size_t index)
{
	return row_get_text(block_row(spans, index), "lane") ?: "";
}

static void add_lanes(struct lanes *lanes, struct block spans, const char *label)
{
	size_t count = spans.end;

	for (; spans.first < count; spans.first = spans.end) {
		const char *lane = lane_of(&spans, spans.first);

		spans.end = spans.first;
		while (spans.end < count && !strcmp(lane_of(&spans, spans.end), lane))
			spans.end++;
		if (lanes->count == LANES_MAX) {
			lanes->left_out++;
			continue;
		}
		lanes->spans[lanes->count] = spans;
		lanes->labels[lanes->count++] = xasprintf("%s: %s", label, lane);
	}
}

static void draw_lane(const struct block *spans, const struct axis *axis, double top, FILE *stream)
{
	for (size_t i = spans->first; i < spans->end; i++) {
		const struct row *span = block_row(spans, i);
		double from = row_get_number(span, "from_ns"), to = row_get_number(span, "to_ns");
		bool paused = json_object_get_boolean(row_value(span, "paused"));
		double height = paused ? PITCH - 6 : 4;

		if (!can_plot(from) || !can_plot(to) || to < from)
			continue;
		markup(stream,
		       "<rect class=\"c%d\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\"><title>%s for %s</title></rect>\n",
		       paused ? PAUSED_COLOUR : RUNNING_COLOUR, axis_place(axis, from),
		       top + (PITCH - height) / 2,
		       fmax(axis_place(axis, to) - axis_place(axis, from), 0.5), height,
		       paused ? "Paused" : "Running", human(to - from, UNIT_NS).text);
	}
}

static void draw(const struct chart *chart, struct lanes *lanes, char *title, FILE *stream)
{
	double left = labels_width(lanes->labels, lanes->count);
	double bottom = TOP + PITCH * (double)lanes->count;
	struct axis axis = axis_create(UNIT_NS, left, RIGHT);
	struct figure figure = figure_create(chart, title);

	for (size_t i = 0; i < lanes->count; i++)
		axis_cover(&axis,
			   row_get_number(block_row(&lanes->spans[i], lanes->spans[i].end - 1),
					  "to_ns"));
	axis_settle(&axis, false);
	figure_add_trace(&figure, xstrdup("Paused"), TRACE_DOTS, PAUSED_COLOUR);
	figure_add_trace(&figure, xstrdup("Running"), TRACE_LINE, RUNNING_COLOUR);
	figure_note(&figure, "Where a lane ends, so does its record.");
	if (lanes->left_out)
		figure_note(&figure, "%zu more lanes are left out.", lanes->left_out);

	figure_begin(&figure, bottom + AXIS_HEIGHT, stream);
	axis_draw_x(&axis, TOP, bottom, "Time from the start", stream);
	for (size_t i = 0; i < lanes->count; i++) {
		double top = TOP + PITCH * (double)i;

		draw_label(stream, left, top + PITCH / 2, left, lanes->labels[i]);
		draw_lane(&lanes->spans[i], &axis, top, stream);
		free(lanes->labels[i]);
	}
	figure_end(&figure, stream);
	figure_release(&figure);
}

bool draw_timeline(const struct chart *chart, const struct block *block, const char *title,
		   FILE *stream)
{
	struct column_list telling = {};
	struct lanes lanes = {};

	identity_list_telling(block, block_row(block, block->first), &telling);
	for (size_t i = block->first; i < block->end; i++) {
		const struct row *row = block_row(block, i);
		char *label = identity_label(row, &telling);

		add_lanes(&lanes, block_of_sub_rows(block->result, row, chart->sub_rows), label);
		free(label);
	}
	if (lanes.count)
		draw(chart, &lanes, xstrdup(title), stream);
	free(telling.items);
	return lanes.count;
}
