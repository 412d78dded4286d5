// SPDX-License-Identifier: GPL-2.0
/* From the rows that a probe or monitor printed to the findings of a trial. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/record.h"
#include "plan/step.h"
#include "report/reading.h"
#include "util/error.h"
#include "util/text.h"

struct harvest {
	const struct step *step;
	struct json_object *record;
	double start_s;
	bool inconclusive;
	size_t taken;
};

static size_t count_different(char *const *names, size_t count)
{
	struct json_object *seen = field_map();
	size_t different;

	for (size_t i = 0; i < count; i++)
		object_put(seen, names[i] ?: "", NULL);
	different = json_object_object_length(seen);
	json_object_put(seen);
	return different;
}

static void free_names(char **names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(names[i]);
	free(names);
}

static char **names_with(char *const *names, struct json_object *rows, const char *key)
{
	char **longer = xcalloc(field_count(rows) + 1, sizeof(*longer));

	for (size_t i = 0; i < field_count(rows); i++) {
		struct json_object *value = field_get(field_item(rows, i), key);
		char *text = value_to_text(value);

		longer[i] = names[i] ? xstrdup(names[i]) : NULL;
		if (value)
			text_append(&longer[i], " ", "%s=%s", key, text);
		free(text);
	}
	return longer;
}

/* Rows that are alike in every key are told apart by their order. */
static void number_twins(char **names, size_t count)
{
	struct json_object *seen = field_map();

	for (size_t i = 0; i < count; i++) {
		size_t number = field_ordinal(seen, names[i] ?: "", SIZE_MAX) + 1;

		field_put_number(seen, names[i] ?: "", (double)number);
		if (number > 1 || !names[i])
			text_append(&names[i], " ", "#%zu", number);
	}
	json_object_put(seen);
}

/* By as few keys as tell them apart, so that one row has no name whatever the variables are. */
static char **name_rows(const struct step *step, struct json_object *rows)
{
	size_t count = field_count(rows), different = 1;
	char **names = xcalloc(count + 1, sizeof(*names));

	if (step->role == STEP_MONITOR)
		return names;
	list_each(key, step->by) {
		char **longer = names_with(names, rows, key);
		size_t now = count_different(longer, count);

		if (step->by_stated || now > different) {
			free_names(names, count);
			names = longer;
			different = now;
		} else {
			free_names(longer, count);
		}
	}
	if (different < count)
		number_twins(names, count);
	return names;
}

static const char *bound_of(const struct harvest *harvest, struct json_object *object,
			    struct column column)
{
	enum reading_kind kind;

	/* Nothing is known of how a command's numbers depend on the load. */
	if (harvest->step->tool == &command_tool)
		column.flags |= COLUMN_NEEDS_LOAD;
	kind = reading_of(&(struct row){ .object = object }, &column).kind;
	if (harvest->inconclusive || kind == READING_UNKNOWN)
		return BOUND_UNKNOWN;
	return kind == READING_AT_LEAST ? BOUND_LOWER : NULL;
}

/* "hardware FILO", or NULL. The caller frees it. */
static char *timing_of(struct json_object *row)
{
	char *text = NULL;

	for (const char *const *key = STRINGS("clock", "latency_definition"); *key; key++) {
		if (field_text(row, *key))
			text_append(&text, " ", "%s", field_text(row, *key));
	}
	return text;
}

static int take_value(struct harvest *harvest, struct json_object *row, const char *name,
		      const struct column *column)
{
	const struct step *step = harvest->step;
	struct finding finding = {
		.probe = step->name,
		.row = name,
		.metric = column->key,
		.unit = column->unit,
		.flags = column->flags,
		.limited_by = field_text(row, "limited_by"),
		.bound = bound_of(harvest, row, *column),
		.clock_error_ns = field_number(row, "clock_error_ns"),
		.value = field_number(row, column->key),
		.in_series = step->schedule.repeat > 1,
		.time_s = harvest->start_s,
		.weight = 1,
	};
	char *timed_by;
	int err;

	if (step->role == STEP_MONITOR) {
		finding.in_series = true;
		finding.time_s += field_number(row, "time_s");
		finding.weight = field_number(row, "interval_s");
		if (isnan(finding.value) || !(finding.weight > 0))
			return 0;
	}
	harvest->taken += !isnan(finding.value);
	timed_by = timing_of(row);
	finding.timed_by = timed_by;
	err = record_add_finding(harvest->record, &finding);
	free(timed_by);
	return err;
}

static bool is_spoken_for(const struct step *step, const char *key)
{
	list_each(name, step->by) {
		if (!strcmp(name, key))
			return true;
	}
	return step_find_kept(step, key);
}

static int take_row(struct harvest *harvest, struct json_object *row, const char *name)
{
	const struct step *step = harvest->step;
	int err = 0;

	if (!json_object_is_type(row, json_type_object))
		return 0;
	list_each(column, step->metrics) {
		/* A suite's rows have different keys, but a command that omits one failed to measure. */
		if (!step->offered.count || json_object_object_get_ex(row, column->key, NULL))
			err = err ?: take_value(harvest, row, name, column);
	}
	field_each(at, row) {
		struct column column = { .key = at.key, .unit = key_unit(at.key) };

		if (step->keeps_all && !isnan(number_of(at.value)) && !is_spoken_for(step, at.key))
			err = err ?: take_value(harvest, row, name, &column);
	}
	return err;
}

/* The summary of one row would give a metric twice under one name. */
static int take_summary(struct harvest *harvest, struct json_object *document)
{
	struct json_object *summary = field_get(document, "summary");

	if (!json_object_is_type(summary, json_type_object))
		return 0;
	return take_row(harvest, summary, harvest->step->only_summary ? NULL : "summary");
}

static void take_checks(struct harvest *harvest, struct json_object *checks)
{
	for (size_t i = 0; i < field_count(checks); i++) {
		struct json_object *check = field_item(checks, i), *kept;
		int verdict = verdict_find(field_text(check, "verdict"));
		const char *expect = field_text(check, "expect");
		char *reason;

		if (verdict <= VERDICT_PASSED)
			continue;
		harvest->inconclusive |= verdict == VERDICT_INCONCLUSIVE && !expect;
		reason = xasprintf("%s: %s%s%s", harvest->step->name, expect ?: "",
				   expect ? ": " : "", field_text(check, "reason") ?: "");
		kept = field_add_entry(harvest->record, "checks");
		field_put_text(kept, "verdict", verdict_names[verdict]);
		field_put_text(kept, "reason", reason);
		free(reason);
	}
}

static void take_setup(struct harvest *harvest, struct json_object *document)
{
	for (const char *const *key = STRINGS("ports", "departures"); *key; key++) {
		struct json_object *list = field_get(document, *key);

		for (size_t i = 0; i < field_count(list); i++)
			array_append(field_need_list(harvest->record, *key),
				     json_object_get(field_item(list, i)));
	}
	field_put_text(harvest->record, "builtin", field_text(document, "builtin"));
}

static bool tester_limited(struct json_object *row)
{
	return !strcmp(field_text(row, "limited_by") ?: "", "tester");
}

static bool any_tester_limited(struct json_object *document)
{
	struct json_object *rows = field_get(document, "results");
	bool found = tester_limited(field_get(document, "summary"));

	for (size_t i = 0; i < field_count(rows); i++)
		found |= tester_limited(field_item(rows, i));
	return found;
}

bool step_fell_short(const struct step *step, struct child *child)
{
	struct json_object *document = NULL;
	bool found = !step->tool->parse(step, child, &document) && any_tester_limited(document);

	/* A load need not print anything. */
	failure_clear();
	json_object_put(document);
	return found;
}

int step_harvest(const struct step *step, struct child *child, double start_s,
		 struct json_object *record, bool *fell_short)
{
	struct harvest harvest = { .step = step, .record = record, .start_s = start_s };
	struct json_object *document = NULL, *rows;
	char **names;
	int err;

	if (child->news.overflowed)
		return fail(EXIT_UNMEASURED, "it printed more than %d MiB", CHILD_OUTPUT_MIB_MAX);
	err = step->tool->parse(step, child, &document);
	rows = step->only_summary ? NULL : field_get(document, "results");
	names = name_rows(step, rows);
	if (!err) {
		take_checks(&harvest, field_get(document, "checks"));
		take_setup(&harvest, document);
		*fell_short |= any_tester_limited(document);
	}
	for (size_t i = 0; !err && i < field_count(rows); i++)
		err = take_row(&harvest, field_item(rows, i), names[i]);
	err = err ?: take_summary(&harvest, document);
	if (!err && !harvest.taken && step->tool == &command_tool)
		err = fail(EXIT_UNMEASURED, "its output holds none of the numbers that are wanted");
	free_names(names, field_count(rows));
	json_object_put(document);
	return err;
}
