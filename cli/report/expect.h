/* SPDX-License-Identifier: GPL-2.0 */
/* Conditions on a result: "KEY OP VALUE". */
#ifndef REPORT_EXPECT_H
#define REPORT_EXPECT_H

#include "report/result.h"

struct expectation;

/* Stands in for the functions below, for the texts that it takes. */
struct judge {
	bool (*takes)(const char *text);
	int (*check)(const struct result *result, const char *text);
	enum verdict (*judge)(struct result *result, const char *text);
};

/* Needs only the result's columns, so it can refuse (EXIT_USAGE) before there is any traffic. */
int expectation_create(struct expectation **expectation, const struct result *result,
		       const char *text);
void expectation_destroy(struct expectation *expectation);

/* Add the outcome to the result's checks. */
enum verdict expectation_judge(const struct expectation *expectation, struct result *result);

#endif
