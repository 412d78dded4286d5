/* SPDX-License-Identifier: GPL-2.0 */
/* Expectations on the means of a plan's metrics: "[PROBE.]METRIC OP VALUE". */
#ifndef PLAN_JUDGE_H
#define PLAN_JUDGE_H

#include "report/expect.h"

struct subject {
	char *key;
	const char *condition; /* from the operator on, in the text that was read */
	const char *probe;     /* NULL for all that have the metric */
	const char *metric;
	bool is_limit; /* not a metric, but the probe's "limited_by" */
};

extern const struct column limit_column;

/* False, with nothing to release, if @text is about a key of the result itself, such as "n". */
bool subject_read(struct subject *subject, const char *text);
void subject_release(struct subject *subject);

/* Whether @text suits the metric @column, or with NULL a key of the result. Uses fail(). */
int judge_check(const char *text, const struct column *column);

/* For the layout. */
extern const struct judge plan_judge;

#endif
