/* SPDX-License-Identifier: GPL-2.0 */
/* From values to places in a figure. */
#ifndef REPORT_HTML_AXIS_H
#define REPORT_HTML_AXIS_H

#include <stdbool.h>
#include <stdio.h>

#include "util/units.h"

#define AXIS_TICKS_MAX 24

struct axis {
	enum unit unit;
	double start, end; /* the places of min and max */
	double min, max;
	bool logarithmic;
	struct tick {
		double value;
		struct quantity_text label;
	} ticks[AXIS_TICKS_MAX];
	size_t tick_count;
};

struct axis axis_create(enum unit unit, double start, double end);

/* Makes room for @value, unless it is NaN. */
void axis_cover(struct axis *axis, double value);

/*
 * Rounds the ends and chooses the ticks. A linear axis includes zero, so that lengths compare as the
 * values do. With @may_be_logarithmic, positive values that lie very far apart get decades.
 */
void axis_settle(struct axis *axis, bool may_be_logarithmic);

/* Ignored once the axis is full. @label may be NULL. */
void axis_add_tick(struct axis *axis, double value, const char *label);

double axis_place(const struct axis *axis, double value);

/* As short as a tick's: "12.5k". */
struct quantity_text axis_text(enum unit unit, double value);

/* The ticks' labels, and their grid lines over the other axis's extent. */
void axis_draw_x(const struct axis *axis, double top, double bottom, const char *title,
		 FILE *stream);
void axis_draw_y(const struct axis *axis, double left, double right, const char *title,
		 FILE *stream);

#endif
