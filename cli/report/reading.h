/* SPDX-License-Identifier: GPL-2.0 */
/* What one value of a row says about the device. Expectations, comparisons and plots rest on it. */
#ifndef REPORT_READING_H
#define REPORT_READING_H

#include "report/document.h"
#include "util/spread.h"

enum reading_kind {
	READING_NULL,
	READING_MEASURED,
	/* The tester fell short of the load: the true value is this or more, or could be anything. */
	READING_AT_LEAST,
	READING_UNKNOWN,
};

struct reading {
	enum reading_kind kind;
	double value; /* NaN for text; true and false are 1 and 0 */
	double clock_error;
};

struct reading reading_of(const struct row *row, const struct column *column);

/* 1 where higher is better, -1 where lower is, and 0 for a value that is neither good nor bad. */
int reading_direction(const struct row *row, const struct column *column);

/* Of the repeats behind the value. Without any, n is 1 and the deviation NaN. */
struct spread reading_spread(const struct row *row, const struct column *column);

#endif
