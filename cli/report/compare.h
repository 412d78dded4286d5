/* SPDX-License-Identifier: GPL-2.0 */
/* Two results of one test, row by row. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "options/option.h"
#include "report/result.h"

struct compare_options {
	OPTION_LIST(const char *) keys;
	double tolerance_percent;
};

/* Has a row for each value that is compared. */
extern const struct layout comparison_layout;

/* Fills in @result. Fails with EXIT_USAGE on results of different tests, or on a bad key. */
int results_compare(struct result *result, const struct result *baseline,
		    const struct result *current, const struct compare_options *options);

#endif
