/* SPDX-License-Identifier: GPL-2.0 */
/* Conditions on a result: "KEY OP VALUE". */
#ifndef REPORT_EXPECT_H
#define REPORT_EXPECT_H

#include "report/result.h"

struct expectation;

/* Needs only the result's columns, so it can refuse (EXIT_USAGE) before there is any traffic. */
int expectation_create(struct expectation **expectation, const struct result *result,
		       const char *text);
void expectation_destroy(struct expectation *expectation);

/* Add the outcome to the result's checks. */
enum verdict expectation_judge(const struct expectation *expectation, struct result *result);

#endif
