/* SPDX-License-Identifier: GPL-2.0 */
/* From the records of trials to a result's rows. */
#ifndef PLAN_ANALYSIS_H
#define PLAN_ANALYSIS_H

#include "plan/record.h"

struct trial_value {
	struct point point;
	double value;
	struct json_object *finding;
};

/* One metric in one combination, which makes a row. */
struct cell {
	size_t combination, order;
	struct json_object *about; /* a finding with the doubts of all */
	DECLARE_LIST(struct trial_value) samples;
};

/* One metric in all combinations. */
struct metric {
	DECLARE_LIST(struct cell *) cells;
};

/* Start with the first two set, and the rest zero. */
struct analysis {
	const struct design *design;
	struct result *result;

	struct json_object *index; /* from a finding's key to its place in metrics */
	DECLARE_LIST(struct metric *) metrics;
	DECLARE_LIST(struct cell *) cells;
	size_t *finished; /* trials, by combination */
	size_t trials, failed;
	char *first_error;
	struct json_object *seen; /* ports and checks that the result has */
};

/* False for a record that is of no trial of the design. */
bool analysis_add(struct analysis *analysis, struct json_object *record);

/* Fills in the result, and releases the analysis. */
void analysis_finish(struct analysis *analysis);

#endif
