/* SPDX-License-Identifier: GPL-2.0 */
/* Repeated measurements of one quantity. A series starts as zeros. */
#ifndef UTIL_SERIES_H
#define UTIL_SERIES_H

#include <math.h>

struct series {
	unsigned int count;
	double mean;
	double squares; /* of the differences from the mean */
	double min;
	double max;
};

static inline void series_add(struct series *series, double value)
{
	double difference = value - series->mean;

	series->min = series->count ? fmin(series->min, value) : value;
	series->max = series->count ? fmax(series->max, value) : value;
	series->mean += difference / ++series->count;
	series->squares += difference * (value - series->mean);
}

/* Of a sample. */
static inline double series_stddev(const struct series *series)
{
	return series->count > 1 ? sqrt(series->squares / (series->count - 1)) : NAN;
}

#endif
