/* SPDX-License-Identifier: GPL-2.0 */
/* A plot as numbers, between the rows that it comes from and the SVG that it becomes. */
#ifndef REPORT_HTML_FIGURE_H
#define REPORT_HTML_FIGURE_H

#include <stdio.h>

#include "report/chart.h"
#include "report/view.h"

/* Of a figure, in the units of its SVG. */
#define FIGURE_WIDTH	560.0
#define CHARACTER_WIDTH 6.6
#define AT_LEAST	"\xe2\x89\xa5"
#define COLOUR_COUNT	8

struct point {
	double x, y;
	double margin; /* half the error bar; NaN for none */
	bool fell_short, is_bound;
	int verdict; /* of its row, or -1 */
};

enum trace_style {
	TRACE_MARKED,
	TRACE_LINE,
	TRACE_DOTS,
	TRACE_REFERENCE,
};

struct trace {
	char *label; /* NULL: not in the legend */
	enum trace_style style;
	unsigned int colour, dashes;
	struct point *points;
	size_t count;
};

struct figure {
	const struct chart *chart;
	char *title;
	char *notes;
	const char *x_title, *y_title;
	enum unit x_unit, y_unit;
	double x_mark, y_mark; /* NaN for none */
	struct trace *traces;
	size_t trace_count;
	/* Of bars, whose x is an index here. */
	char **labels;
	size_t label_count;
};

/* Takes over @title. */
struct figure figure_create(const struct chart *chart, char *title);
void figure_release(struct figure *figure);

/* Takes over @label. The trace is valid until the next is added. */
struct trace *figure_add_trace(struct figure *figure, char *label, enum trace_style style,
			       unsigned int colour);
/* Drops the last trace again if it got no points. */
void figure_end_trace(struct figure *figure);

/* False for NaN, and for what is too large to be a measurement. */
bool can_plot(double value);
void trace_add(struct trace *trace, struct point point);

/* A sentence under the plot. */
void figure_note(struct figure *figure, const char *fmt, ...) __printf(2, 3);

/* What goes between these is drawn in an SVG of FIGURE_WIDTH by @height. */
void figure_begin(const struct figure *figure, double height, FILE *stream);
void figure_end(const struct figure *figure, FILE *stream);

/* Right-aligned at @x, and cut short to fit @width. */
void draw_label(FILE *stream, double x, double y, double width, const char *text);
/* The room that the longest of @labels needs, within a share of the figure. */
double labels_width(char *const *labels, size_t count);

void draw_plot(const struct figure *figure, FILE *stream);
void draw_bars(const struct figure *figure, FILE *stream);
void draw_matrix(const struct chart *chart, const struct block *block, FILE *stream);
/* Returns whether there was anything to draw. */
bool draw_timeline(const struct chart *chart, const struct block *block, const char *title,
		   FILE *stream);

/* All that the layout of @block asks for. */
void draw_charts(const struct block *block, FILE *stream);

#endif
