// SPDX-License-Identifier: GPL-2.0
/* Traces against two axes. */
#include <math.h>

#include "report/html/axis.h"
#include "report/html/figure.h"
#include "report/markup.h"

#define HEIGHT	    300.0
#define LEFT	    84.0
#define RIGHT	    (FIGURE_WIDTH - 24)
#define TOP	    12.0
#define BOTTOM	    (HEIGHT - 42)
#define CURVE_STEPS 48
#define MARKS_MAX   64
#define OWN_TICKS   12

struct plot {
	const struct figure *figure;
	struct axis x, y;
	FILE *stream;
};

static void cover_points(struct plot *plot)
{
	const struct figure *figure = plot->figure;

	for (size_t i = 0; i < figure->trace_count; i++) {
		const struct trace *trace = &figure->traces[i];

		for (const struct point *at = trace->points; at < trace->points + trace->count;
		     at++) {
			axis_cover(&plot->x, at->x);
			axis_cover(&plot->y, at->y);
			axis_cover(&plot->y, at->y + at->margin);
		}
	}
	axis_cover(&plot->x, figure->x_mark);
	axis_cover(&plot->y, figure->y_mark);
}

/* The x of a point is its number of nines, so that the tail gets the room. */
static void settle_percentiles(struct axis *axis)
{
	double last = fmax(axis->max, 1);

	axis->min = 0;
	axis->max = last;
	axis_add_tick(axis, 0, "min");
	axis_add_tick(axis, log10(2), "50%");
	for (int nines = 1; nines < last && nines < AXIS_TICKS_MAX - 3; nines++)
		axis_add_tick(axis, nines, human(100 - pow(10, 2 - nines), UNIT_PERCENT).text);
	axis_add_tick(axis, last, "max");
}

/* A few frame sizes are better named than round numbers between them. */
static void tick_at_points(struct axis *axis, const struct trace *trace)
{
	if (axis->unit != UNIT_BYTES || trace->count > OWN_TICKS)
		return;
	axis->tick_count = 0;
	for (size_t i = 0; i < trace->count; i++)
		axis_add_tick(axis, trace->points[i].x,
			      human(round(trace->points[i].x), UNIT_BYTES).text);
}

static void settle_axes(struct plot *plot)
{
	const struct figure *figure = plot->figure;
	double last_x;

	cover_points(plot);
	last_x = plot->x.max;
	axis_settle(&plot->y, figure->y_unit == UNIT_NS && figure->chart->kind != CHART_SERIES);
	if (figure->chart->kind == CHART_PERCENTILES) {
		settle_percentiles(&plot->x);
		return;
	}
	axis_settle(&plot->x, figure->x_unit == UNIT_COUNT);
	if (figure->x_unit == UNIT_BYTES && last_x > 0 && figure->traces->count <= OWN_TICKS)
		plot->x.max = 1.04 * last_x;
	tick_at_points(&plot->x, figure->traces);
}

static void line_to(const struct plot *plot, const char *command, double x, double y)
{
	markup(plot->stream, "%s%f %f", command, axis_place(&plot->x, x), axis_place(&plot->y, y));
}

static void curve_to(const struct plot *plot, const struct point *from, const struct point *to)
{
	for (int step = 1; from->y > 0 && to->y > 0 && step < CURVE_STEPS; step++) {
		double share = (double)step / CURVE_STEPS;

		line_to(plot, "L", from->x + share * (to->x - from->x),
			1 / ((1 - share) / from->y + share / to->y));
	}
}

/* Points that share a column of the figure are drawn as their extremes, so no peak is lost. */
static size_t draw_column(const struct plot *plot, const struct trace *trace, size_t first)
{
	const struct point *points = trace->points;
	double column = floor(axis_place(&plot->x, points[first].x));
	size_t end = first + 1, low = first, high = first;

	for (; end < trace->count && floor(axis_place(&plot->x, points[end].x)) == column; end++) {
		low = points[end].y < points[low].y ? end : low;
		high = points[end].y > points[high].y ? end : high;
	}
	for (size_t i = first; i < end; i++)
		if (i == first || i == low || i == high || i + 1 == end)
			line_to(plot, i ? "L" : "M", points[i].x, points[i].y);
	return end;
}

static void draw_line(const struct plot *plot, const struct trace *trace)
{
	markup(plot->stream, "<path class=\"line%s c%d d%d\" d=\"",
	       trace->style == TRACE_REFERENCE ? " reference"
	       : trace->style == TRACE_LINE    ? " thin"
					       : "",
	       (int)trace->colour, (int)trace->dashes);
	for (size_t i = 0; i < trace->count;) {
		if (i && plot->figure->chart->reciprocal)
			curve_to(plot, &trace->points[i - 1], &trace->points[i]);
		i = draw_column(plot, trace, i);
	}
	markup(plot->stream, "\"/>\n");
}

static void draw_mark(const struct plot *plot, const struct trace *trace, const struct point *point)
{
	double x = axis_place(&plot->x, point->x), y = axis_place(&plot->y, point->y);
	FILE *stream = plot->stream;

	markup(stream, "<g class=\"c%d\"><title>%s%s%s%s</title>", (int)trace->colour, trace->label,
	       trace->label && *trace->label ? ": " : "", point->is_bound ? "at least " : "",
	       human(point->y, plot->y.unit).text);
	if (!isnan(point->margin))
		markup(stream, "<path class=\"error\" d=\"M%f %fh8m-4 0V%fm-4 0h8\"/>", x - 4,
		       axis_place(&plot->y, point->y + point->margin),
		       axis_place(&plot->y, point->y - point->margin));
	if (point->fell_short)
		markup(stream, "<path class=\"open\" d=\"M%f %fl5 9h-10z\"/></g>\n", x, y - 6);
	else
		markup(stream, "<circle cx=\"%f\" cy=\"%f\" r=\"3\"/></g>\n", x, y);
}

static void draw_trace(const struct plot *plot, const struct trace *trace)
{
	bool marks_all = trace->count == 1 ||
			 (trace->style == TRACE_MARKED && trace->count <= MARKS_MAX);

	draw_line(plot, trace);
	for (size_t i = 0; trace->style != TRACE_REFERENCE && i < trace->count; i++)
		if (marks_all || trace->points[i].fell_short)
			draw_mark(plot, trace, &trace->points[i]);
}

static void draw_rules(const struct plot *plot)
{
	const struct figure *figure = plot->figure;

	if (can_plot(figure->x_mark))
		markup(plot->stream, "<path class=\"rule\" d=\"M%f %fV%f\"/>\n",
		       axis_place(&plot->x, figure->x_mark), TOP, BOTTOM);
	if (can_plot(figure->y_mark))
		markup(plot->stream, "<path class=\"rule\" d=\"M%f %fH%f\"/>\n", LEFT,
		       axis_place(&plot->y, figure->y_mark), RIGHT);
}

void draw_plot(const struct figure *figure, FILE *stream)
{
	struct plot plot = {
		.figure = figure,
		.x = axis_create(figure->x_unit, LEFT, RIGHT),
		.y = axis_create(figure->y_unit, BOTTOM, TOP),
		.stream = stream,
	};

	settle_axes(&plot);
	figure_begin(figure, HEIGHT, stream);
	axis_draw_x(&plot.x, TOP, BOTTOM, figure->x_title, stream);
	axis_draw_y(&plot.y, LEFT, RIGHT, figure->y_title, stream);
	draw_rules(&plot);
	/* The first is on top, and references, which come last, are underneath. */
	for (size_t i = figure->trace_count; i--;)
		draw_trace(&plot, &figure->traces[i]);
	figure_end(figure, stream);
}
