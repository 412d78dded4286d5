// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/record.h"
#include "util/error.h"

/* From the most trustworthy to the least. */
static const char *const limits[] = { "dut", "line", "shared-cpu", "pause", "tester", NULL };
static const char *const bounds[] = { BOUND_LOWER, BOUND_UNKNOWN, NULL };

static int rank(const char *const *names, const char *name)
{
	for (int i = 0; name && names[i]; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	return -1;
}

struct json_object *record_create(const struct point *point)
{
	struct json_object *record = field_map();

	field_put_number(record, "combination", (double)point->combination + 1);
	field_put_number(record, "deployment", (double)point->deployment + 1);
	field_put_number(record, "trial", (double)point->trial + 1);
	field_need_map(record, "findings");
	return record;
}

bool record_point(struct json_object *record, const struct design *design, struct point *point)
{
	*point = (struct point){
		field_ordinal(record, "combination", design->combinations.count) - 1,
		field_ordinal(record, "deployment", design->deployments) - 1,
		field_ordinal(record, "trial", design->trials) - 1,
	};
	return point->combination != SIZE_MAX && point->deployment != SIZE_MAX &&
	       point->trial != SIZE_MAX &&
	       json_object_is_type(field_get(record, "findings"), json_type_object);
}

static void keep_worse(struct json_object *map, const char *key, const char *const *names,
		       const char *name)
{
	if (rank(names, name) > rank(names, field_text(map, key)))
		field_put_text(map, key, name);
}

static void keep_greater(struct json_object *map, const char *key, double number)
{
	field_put_number(map, key, fmax(number, field_number(map, key)));
}

static void keep_timing(struct json_object *map, const char *timed_by)
{
	const char *before = field_text(map, "timed_by");

	if (before && timed_by && strcmp(before, timed_by))
		timed_by = "mixed";
	field_put_text(map, "timed_by", timed_by);
}

void finding_merge_doubts(struct json_object *into, struct json_object *from)
{
	keep_worse(into, "limited_by", limits, field_text(from, "limited_by"));
	keep_worse(into, "bound", bounds, field_text(from, "bound"));
	keep_greater(into, "clock_error_ns", field_number(from, "clock_error_ns"));
	keep_timing(into, field_text(from, "timed_by"));
}

static struct json_object *describe(const struct finding *finding)
{
	struct json_object *entry = field_map();

	field_put_text(entry, "probe", finding->probe);
	field_put_text(entry, "case", finding->row);
	field_put_text(entry, "metric", finding->metric);
	field_put_text(entry, "unit", unit_name(finding->unit));
	if (finding->flags & (COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_IS_BETTER))
		field_put_text(entry, "better",
			       finding->flags & COLUMN_HIGHER_IS_BETTER ? "higher" : "lower");
	return entry;
}

static void extend_series(struct json_object *entry, const struct finding *finding)
{
	double weight = fmax(field_number(entry, "weight"), 0);
	double mean = weight ? field_number(entry, "value") : 0;

	field_append_number(field_need_list(entry, "times_s"), round(finding->time_s * 1e3) / 1e3);
	field_append_number(field_need_list(entry, "values"), finding->value);
	if (isnan(finding->value)) {
		field_put_number(entry, "gaps", 1);
	} else {
		weight += finding->weight;
		field_put_number(entry, "weight", weight);
		field_put_number(entry, "value",
				 mean + (finding->value - mean) * finding->weight / weight);
	}
	/* The mean of the repeats that happened to give a value may be far from that of all. */
	if (weight && field_get(entry, "gaps"))
		keep_worse(entry, "bound", bounds, BOUND_UNKNOWN);
}

int record_add_finding(struct json_object *record, const struct finding *finding)
{
	struct json_object *findings = field_get(record, "findings");
	char *key = xasprintf("%s/%s/%s", finding->probe, finding->row ?: "", finding->metric);
	struct json_object *entry = field_get(findings, key);

	if (!entry && json_object_object_length(findings) < RECORD_FINDINGS_MAX) {
		entry = describe(finding);
		object_put(findings, key, entry);
	}
	free(key);
	if (!entry)
		return fail(EXIT_USAGE, "more than %d values in a trial; choose with 'metrics'",
			    RECORD_FINDINGS_MAX);

	keep_worse(entry, "limited_by", limits, finding->limited_by);
	keep_worse(entry, "bound", bounds, finding->bound);
	if (finding->flags & COLUMN_CLOCKED) {
		keep_greater(entry, "clock_error_ns", finding->clock_error_ns);
		keep_timing(entry, finding->timed_by);
	}
	if (finding->in_series)
		extend_series(entry, finding);
	else
		field_put_number(entry, "value", finding->value);
	return 0;
}

static bool is_of(struct json_object *entry, const char *probe)
{
	return !strcmp(field_text(entry, "probe"), probe);
}

void record_drop_findings(struct json_object *record, const char *probe)
{
	struct json_object *findings = field_get(record, "findings");

	json_object_object_foreach(findings, key, entry) {
		if (is_of(entry, probe))
			json_object_object_del(findings, key);
	}
}

void record_doubt_findings(struct json_object *record, const char *probe)
{
	field_each(at, field_get(record, "findings")) {
		if (is_of(at.value, probe))
			keep_worse(at.value, "bound", bounds, BOUND_UNKNOWN);
	}
}

void record_doubt_gaps(struct json_object *record, const char *probe, size_t runs)
{
	field_each(at, field_get(record, "findings")) {
		if (is_of(at.value, probe) && field_count(field_get(at.value, "values")) < runs)
			keep_worse(at.value, "bound", bounds, BOUND_UNKNOWN);
	}
}

void record_add_error(struct json_object *record, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	if (!field_get(record, "error"))
		field_put_text(record, "error", text);
	free(text);
}
