// SPDX-License-Identifier: GPL-2.0
/* Bars that lie flat, so that each has room for its label and its value. */
#include <math.h>

#include "report/html/axis.h"
#include "report/html/figure.h"
#include "report/markup.h"

#define TOP	    4.0
#define VALUE_WIDTH 84.0
#define BAR	    14.0
#define GROUP_GAP   8.0
#define AXIS_HEIGHT 42.0

struct bars {
	const struct figure *figure;
	struct axis axis;
	double pitch; /* from one label to the next */
	FILE *stream;
};

static const char *tone_of(const struct trace *trace, const struct point *point)
{
	if (trace->style == TRACE_REFERENCE)
		return "reference";
	return point->verdict > VERDICT_PASSED ? verdict_names[point->verdict] : "";
}

static void draw_bar(const struct bars *bars, const struct trace *trace, const struct point *point,
		     double top)
{
	double zero = axis_place(&bars->axis, 0), end = axis_place(&bars->axis, point->y);
	FILE *stream = bars->stream;

	markup(stream,
	       "<rect class=\"bar c%d %s%s\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\"/>",
	       (int)trace->colour, tone_of(trace, point), point->fell_short ? " open" : "",
	       fmin(zero, end), top + 1, fmax(fabs(end - zero), 0.5), BAR - 2);
	if (!isnan(point->margin))
		markup(stream, "<path class=\"error ink\" d=\"M%f %fv8m0-4H%fm0-4v8\"/>",
		       axis_place(&bars->axis, point->y - point->margin), top + BAR / 2 - 4,
		       axis_place(&bars->axis, point->y + point->margin));
	markup(stream, "<text class=\"end value\" x=\"%f\" y=\"%f\">%s%s</text>\n",
	       FIGURE_WIDTH - 1, top + BAR / 2, point->is_bound ? AT_LEAST : "",
	       human(point->y, bars->axis.unit).text);
}

static void draw_trace(const struct bars *bars, const struct trace *trace, double offset)
{
	for (const struct point *point = trace->points; point < trace->points + trace->count;
	     point++) {
		double top = TOP + point->x * bars->pitch + GROUP_GAP / 2 + offset;

		if (trace->style == TRACE_DOTS)
			markup(bars->stream,
			       "<circle class=\"sample\" cx=\"%f\" cy=\"%f\" r=\"2\"/>",
			       axis_place(&bars->axis, point->y), top + BAR / 2);
		else
			draw_bar(bars, trace, point, top);
	}
}

/* Returns how many bars each label has. */
static unsigned int cover_points(struct bars *bars)
{
	unsigned int count = 0;

	for (size_t i = 0; i < bars->figure->trace_count; i++) {
		const struct trace *trace = &bars->figure->traces[i];

		count += trace->style != TRACE_DOTS;
		for (size_t at = 0; at < trace->count; at++) {
			const struct point *point = &trace->points[at];

			axis_cover(&bars->axis, point->y);
			axis_cover(&bars->axis, point->y + copysign(point->margin, point->y));
		}
	}
	return count;
}

void draw_bars(const struct figure *figure, FILE *stream)
{
	double left = labels_width(figure->labels, figure->label_count), bottom, offset = 0;
	struct bars bars = {
		.figure = figure,
		.axis = axis_create(figure->y_unit, left, FIGURE_WIDTH - VALUE_WIDTH),
		.stream = stream,
	};

	bars.pitch = cover_points(&bars) * BAR + GROUP_GAP;
	bottom = TOP + (double)figure->label_count * bars.pitch;
	axis_settle(&bars.axis, false);

	figure_begin(figure, bottom + AXIS_HEIGHT, stream);
	axis_draw_x(&bars.axis, TOP, bottom, figure->y_title, stream);
	for (size_t i = 0; i < figure->label_count; i++)
		draw_label(stream, left, TOP + ((double)i + 0.5) * bars.pitch, left,
			   figure->labels[i]);
	for (size_t i = 0; i < figure->trace_count; i++) {
		bool is_bar = figure->traces[i].style != TRACE_DOTS;

		draw_trace(&bars, &figure->traces[i], is_bar ? offset : 0);
		offset += is_bar ? BAR : 0;
	}
	figure_end(figure, stream);
}
