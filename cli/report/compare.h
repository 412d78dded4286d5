/* SPDX-License-Identifier: GPL-2.0 */
/* Two results of one test, row by row. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "options/option.h"
#include "report/result.h"

struct compare_options {
	double tolerance_percent;
	OPTION_LIST(const char *) keys;
};

/* Has a row for each value that is compared. */
extern const struct layout comparison_layout;

/* Fills in @comparison. Fails with EXIT_USAGE on results of different tests, or on a bad key. */
int results_compare(struct result *comparison, const struct result *baseline,
		    const struct result *current, const struct compare_options *options);

#endif
