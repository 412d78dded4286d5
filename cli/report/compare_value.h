/* SPDX-License-Identifier: GPL-2.0 */
/* Whether one value has become worse. */
#ifndef REPORT_COMPARE_VALUE_H
#define REPORT_COMPARE_VALUE_H

#include "report/reading.h"

struct compared {
	struct reading reading;
	struct spread spread;
};

struct change {
	enum verdict verdict;
	const char *outcome; /* one or two words */
	const char *doubt;   /* why it is inconclusive */
	double margin;	     /* of the difference at 95%; NaN with no repeats */
};

/* @direction is as reading_direction() gives it, and @tolerance a share of the baseline. */
struct change change_judge(const struct compared *baseline, const struct compared *current,
			   int direction, double tolerance);

struct change change_in_doubt(const char *doubt);

#endif
