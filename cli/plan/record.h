/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one trial gave, as JSON, which is how the journal keeps it:
 *
 *	combination, deployment, trial	from 1
 *	started, duration_s, error	as in the result's "trials"
 *	runs				likewise
 *	findings			a map from a metric's key to the members of struct finding
 *	ports, departures, builtin	from the probes' own results
 *	checks				a list of verdict and reason
 */
#ifndef PLAN_RECORD_H
#define PLAN_RECORD_H

#include "plan/design.h"
#include "plan/fields.h"

#define RECORD_FINDINGS_MAX 4096

#define BOUND_LOWER   "lower"
#define BOUND_UNKNOWN "unknown"

struct finding {
	const char *probe;
	const char *row; /* the result's "case" */
	const char *metric;
	enum unit unit;
	unsigned int flags; /* of its column */
	const char *limited_by;
	const char *bound;
	double clock_error_ns;
	const char *timed_by;
	double value; /* NaN if it was not measured */

	/* Findings of one metric add up to a time series, and to their mean by weight. */
	bool in_series;
	double time_s, weight;
};

struct json_object *record_create(const struct point *point);
/* False unless the record is of a trial of @design. */
bool record_point(struct json_object *record, const struct design *design, struct point *point);

int record_add_finding(struct json_object *record, const struct finding *finding);
/* For a probe that failed, and for one that ran beside it. */
void record_drop_findings(struct json_object *record, const char *probe);
void record_doubt_findings(struct json_object *record, const char *probe);
/* For values that some of a probe's @runs left out. */
void record_doubt_gaps(struct json_object *record, const char *probe, size_t runs);

/* The first error is kept. */
void record_add_error(struct json_object *record, const char *fmt, ...) __printf(2, 3);

/* Makes @into say the worse of the two on limited_by, bound and the clock. */
void finding_merge_doubts(struct json_object *into, struct json_object *from);

#endif
