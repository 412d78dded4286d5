/* SPDX-License-Identifier: GPL-2.0 */
/* What the output options ask to be done with a result. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "options/common.h"
#include "report/result.h"

struct report;

/* Before the test: refuses a bad expectation or file with EXIT_USAGE. */
int report_open(struct report **report, struct result *result,
		const struct output_options *options);

/*
 * After it: judge, print and save the result, and return the exit status of its verdict. A recorded
 * failure marks the result as incomplete.
 */
int report_close(struct report *report);

#endif
