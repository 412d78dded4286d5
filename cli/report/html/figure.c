// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/html/figure.h"
#include "report/markup.h"
#include "util/alloc.h"
#include "util/text.h"

#define PLOTTED_MAX	 1e18
#define LABELS_WIDTH_MAX (0.5 * FIGURE_WIDTH)
#define LABEL_GAP	 8

struct figure figure_create(const struct chart *chart, char *title)
{
	return (struct figure){ .chart = chart, .title = title, .x_mark = NAN, .y_mark = NAN };
}

void figure_release(struct figure *figure)
{
	for (size_t i = 0; i < figure->trace_count; i++) {
		free(figure->traces[i].label);
		free(figure->traces[i].points);
	}
	for (size_t i = 0; i < figure->label_count; i++)
		free(figure->labels[i]);
	free(figure->traces);
	free(figure->labels);
	free(figure->title);
	free(figure->notes);
}

struct trace *figure_add_trace(struct figure *figure, char *label, enum trace_style style,
			       unsigned int colour)
{
	struct trace *trace;

	figure->traces = xreallocarray(figure->traces, figure->trace_count + 1, sizeof(*trace));
	trace = &figure->traces[figure->trace_count++];
	*trace = (struct trace){ label, style, colour % COLOUR_COUNT,
				 .dashes = colour / COLOUR_COUNT };
	return trace;
}

void figure_end_trace(struct figure *figure)
{
	struct trace *last = &figure->traces[figure->trace_count - 1];

	if (last->count)
		return;
	free(last->label);
	figure->trace_count--;
}

bool can_plot(double value)
{
	return fabs(value) < PLOTTED_MAX;
}

void trace_add(struct trace *trace, struct point point)
{
	if (!can_plot(point.x) || !can_plot(point.y))
		return;
	if (!can_plot(point.margin) || point.margin <= 0)
		point.margin = NAN;
	/* Room doubles at each power of two. */
	if (!(trace->count & (trace->count - 1)))
		trace->points = xreallocarray(trace->points, 2 * trace->count ?: 1, sizeof(point));
	trace->points[trace->count++] = point;
}

void figure_note(struct figure *figure, const char *fmt, ...)
{
	va_list args;
	char *note;

	va_start(args, fmt);
	note = xvasprintf(fmt, args);
	va_end(args);
	if (!strstr(figure->notes ?: "", note))
		text_append(&figure->notes, " ", "%s", note);
	free(note);
}

void figure_begin(const struct figure *figure, double height, FILE *stream)
{
	markup(stream,
	       "<figure><figcaption>%s</figcaption>\n<svg viewBox=\"0 0 %f %f\" role=\"img\" aria-label=\"%s\">\n",
	       figure->title, FIGURE_WIDTH, height, figure->title);
}

static void write_legend(const struct figure *figure, FILE *stream)
{
	markup(stream, "<ul class=\"legend\">");
	for (size_t i = 0; i < figure->trace_count; i++) {
		const struct trace *trace = &figure->traces[i];

		if (!trace->label || !*trace->label)
			continue;
		markup(stream,
		       "<li><svg viewBox=\"0 0 24 10\"><path class=\"%s%s c%d d%d\" d=\"M0 5H24\"/></svg>%s</li>",
		       figure->labels || trace->style == TRACE_DOTS ? "line swatch" : "line",
		       trace->style == TRACE_REFERENCE ? " reference" : "", (int)trace->colour,
		       (int)trace->dashes, trace->label);
	}
	markup(stream, "</ul>\n");
}

void figure_end(const struct figure *figure, FILE *stream)
{
	markup(stream, "</svg>\n");
	write_legend(figure, stream);
	if (figure->notes)
		markup(stream, "<p class=\"note\">%s</p>\n", figure->notes);
	markup(stream, "</figure>\n");
}

void draw_label(FILE *stream, double x, double y, double width, const char *text)
{
	size_t room = (size_t)((width - LABEL_GAP) / CHARACTER_WIDTH + 0.5), end = room - 1;
	char *start;

	markup(stream, "<text class=\"end\" x=\"%f\" y=\"%f\">", x - LABEL_GAP, y);
	if (strlen(text) <= room) {
		markup(stream, "%s</text>\n", text);
		return;
	}
	while (end && (text[end] & 0xc0) == 0x80)
		end--;
	start = must_alloc(strndup(text, end));
	markup(stream, "%s&#8230;<title>%s</title></text>\n", start, text);
	free(start);
}

double labels_width(char *const *labels, size_t count)
{
	double longest = 2;

	for (size_t i = 0; i < count; i++)
		longest = fmax(longest, (double)strlen(labels[i]));
	return fmin(longest * CHARACTER_WIDTH + LABEL_GAP, LABELS_WIDTH_MAX);
}
