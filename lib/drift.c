// SPDX-License-Identifier: GPL-2.0
/* A span is the time from one reading to the next, and is known by the first of the two. */
#include <datapath/base.h>
#include <math.h>
#include <stdlib.h>

#include "drift.h"
#include "tester.h"

#define INTERVAL_NS  (50 * NSEC_PER_MSEC)
#define READINGS_MAX 32768

/* The scatter of the readings can hide a part of a bend. */
#define BEND_MARGIN 2

uint64_t dct_drift_due_ns(const struct drift *drift)
{
	return drift->count ? drift->readings[drift->count - 1].time_ns + drift->interval_ns : 0;
}

/* A trial can last for days. */
static void thin_out(struct drift *drift)
{
	drift->count /= 2;
	drift->interval_ns *= 2;
	for (size_t i = 1; i < drift->count; i++)
		drift->readings[i] = drift->readings[2 * i];
}

int dct_drift_add(struct drift *drift, const struct clock_reading *reading)
{
	if (!drift->readings) {
		drift->readings = calloc(READINGS_MAX, sizeof(*drift->readings));
		if (!drift->readings)
			return -ENOMEM;
		drift->interval_ns = INTERVAL_NS;
	}
	if (drift->count == READINGS_MAX)
		thin_out(drift);

	/* A short span would have a slope that is mostly noise. */
	if (drift->count > 1 && reading->time_ns + drift->interval_ns / 2 < dct_drift_due_ns(drift))
		drift->count--;
	drift->readings[drift->count++] = *reading;
	return 0;
}

void dct_drift_clear(struct drift *drift)
{
	free(drift->readings);
	*drift = (struct drift){};
}

static double length_ns(const struct clock_reading *span)
{
	return (double)(span[1].system_ns - span[0].system_ns);
}

static double change_ns(const struct clock_reading *span)
{
	return (double)(span[1].offset_ns - span[0].offset_ns);
}

/* How far off @span would end at the rate of @other. */
static double surprise_ns(const struct clock_reading *span, const struct clock_reading *other)
{
	return fabs(change_ns(span) - change_ns(other) / length_ns(other) * length_ns(span));
}

/*
 * A straight line is wrong where the clock was stepped or changed its rate. Within the span, that
 * surprises both neighbours by at least the line's error; within a neighbour, only that one.
 */
static double span_error_ns(const struct drift *drift, size_t index)
{
	const struct clock_reading *span = &drift->readings[index];
	double bend_ns = NAN;

	if (index)
		bend_ns = surprise_ns(span, span - 1);
	if (index + 2 < drift->count)
		bend_ns = fmin(bend_ns, surprise_ns(span, span + 1));
	if (!isfinite(bend_ns))
		bend_ns = fmax(fabs(change_ns(span)) - RATE_ERROR_MAX * length_ns(span), 0);
	return (double)dp_max(span[0].error_ns, span[1].error_ns) + BEND_MARGIN * bend_ns;
}

static size_t span_at(const struct drift *drift, uint64_t time_ns)
{
	size_t low = 0, high = drift->count - 1;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (drift->readings[middle].time_ns <= time_ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

int64_t dct_drift_convert(const struct drift *drift, uint64_t stamp_ns, uint64_t time_ns,
			  uint64_t *error_ns)
{
	/* The stamp itself says little about when it was taken if the clock was stepped. */
	size_t near = span_at(drift, time_ns), index = near;
	int64_t rough_ns = (int64_t)stamp_ns - drift->readings[near].offset_ns;
	const struct clock_reading *span;
	double part, worst_ns;

	while (index && rough_ns < drift->readings[index].system_ns)
		index--;
	while (index + 2 < drift->count && rough_ns > drift->readings[index + 1].system_ns)
		index++;
	span = &drift->readings[index];

	worst_ns = span_error_ns(drift, index);
	for (size_t i = near ? near - 1 : 0; i <= near + 1 && i + 1 < drift->count; i++)
		worst_ns = fmax(worst_ns, span_error_ns(drift, i));
	*error_ns += (uint64_t)ceil(worst_ns);

	part = (double)((int64_t)stamp_ns - span->offset_ns - span->system_ns) /
	       (length_ns(span) + change_ns(span));
	return (int64_t)stamp_ns - span->offset_ns -
	       llround(fmin(fmax(part, 0), 1) * change_ns(span));
}
