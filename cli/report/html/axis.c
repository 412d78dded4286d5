// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "report/html/axis.h"
#include "report/html/figure.h"
#include "report/markup.h"

#define USUAL_TICKS	  6
#define LOGARITHMIC_RATIO 100
#define SMALLEST_SPAN	  1e-9
#define LARGEST_PLAIN	  1e4
#define ROUNDING	  1e-6

struct axis axis_create(enum unit unit, double start, double end)
{
	return (struct axis){ unit, start, end, .min = NAN, .max = NAN };
}

void axis_cover(struct axis *axis, double value)
{
	if (!can_plot(value))
		return;
	axis->min = fmin(axis->min, value);
	axis->max = fmax(axis->max, value);
}

struct quantity_text axis_text(enum unit unit, double value)
{
	bool is_plain = unit == UNIT_NONE || unit == UNIT_COUNT || unit == UNIT_BYTES;

	if (!value && unit == UNIT_BPS)
		return plain_number(0);
	return human(value, is_plain && fabs(value) >= LARGEST_PLAIN ? UNIT_PER_SECOND : unit);
}

void axis_add_tick(struct axis *axis, double value, const char *label)
{
	struct tick *tick = &axis->ticks[axis->tick_count];

	if (axis->tick_count == AXIS_TICKS_MAX)
		return;
	axis->tick_count++;
	tick->value = value;
	tick->label = axis_text(axis->unit, value);
	if (label)
		snprintf(tick->label.text, sizeof(tick->label.text), "%s", label);
}

static void settle_decades(struct axis *axis)
{
	int first = (int)floor(log10(axis->min)), last = (int)ceil(log10(axis->max));

	axis->logarithmic = true;
	axis->min = pow(10, first);
	axis->max = pow(10, last);
	for (int power = first; power <= last; power += 1 + (last - first) / (2 * USUAL_TICKS))
		axis_add_tick(axis, pow(10, power), NULL);
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double least)
{
	double decade = pow(10, floor(log10(least))), share = least / decade - ROUNDING;

	return decade * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
}

void axis_settle(struct axis *axis, bool may_be_logarithmic)
{
	double step;
	int first, last;

	if (may_be_logarithmic && axis->min > SMALLEST_SPAN &&
	    axis->max > LOGARITHMIC_RATIO * axis->min) {
		settle_decades(axis);
		return;
	}
	axis_cover(axis, 0);
	if (axis->max - axis->min < SMALLEST_SPAN)
		axis->max = 1;
	step = round_step((axis->max - axis->min) / USUAL_TICKS);
	if (axis->unit == UNIT_COUNT)
		step = fmax(step, 1);
	first = (int)floor(axis->min / step + ROUNDING);
	last = (int)ceil(axis->max / step - ROUNDING);
	last += last == first;
	axis->min = first * step;
	axis->max = last * step;
	for (int i = first; i <= last; i++)
		axis_add_tick(axis, i * step, NULL);
}

double axis_place(const struct axis *axis, double value)
{
	double share = (value - axis->min) / (axis->max - axis->min);

	if (axis->logarithmic)
		share = log(value / axis->min) / log(axis->max / axis->min);
	return axis->start + fmin(fmax(share, 0), 1) * (axis->end - axis->start);
}

void axis_draw_x(const struct axis *axis, double top, double bottom, const char *title,
		 FILE *stream)
{
	double taken = -INFINITY;

	for (const struct tick *tick = axis->ticks; tick < axis->ticks + axis->tick_count; tick++) {
		double half = CHARACTER_WIDTH * (double)strlen(tick->label.text) / 2;
		double x = axis_place(axis, tick->value);

		markup(stream, "<path class=\"%s\" d=\"M%f %fV%f\"/>",
		       tick->value ? "grid" : "zero", x, top, bottom);
		if (x - half < taken + 8)
			continue;
		markup(stream, "<text class=\"middle\" x=\"%f\" y=\"%f\">%s</text>\n", x,
		       bottom + 13, tick->label.text);
		taken = x + half;
	}
	if (title)
		markup(stream, "<text class=\"middle title\" x=\"%f\" y=\"%f\">%s%s</text>\n",
		       (axis->start + axis->end) / 2, bottom + 32, title,
		       axis->unit == UNIT_BYTES && !strcasestr(title, "byte") ? " (bytes)" : "");
}

void axis_draw_y(const struct axis *axis, double left, double right, const char *title,
		 FILE *stream)
{
	for (const struct tick *tick = axis->ticks; tick < axis->ticks + axis->tick_count; tick++) {
		double y = axis_place(axis, tick->value);

		markup(stream,
		       "<path class=\"%s\" d=\"M%f %fH%f\"/><text class=\"end\" x=\"%f\" y=\"%f\">%s</text>\n",
		       tick->value ? "grid" : "zero", left, y, right, left - 8, y,
		       tick->label.text);
	}
	if (title)
		markup(stream,
		       "<text class=\"middle title\" transform=\"translate(8 %f) rotate(-90)\">%s</text>\n",
		       (axis->start + axis->end) / 2, title);
}
