// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "report/document.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

const char *const verdict_names[] = {
	[VERDICT_PASSED] = "passed",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_FAILED] = "failed",
};

const struct column section_columns[] = { COLUMN("test", "Test", UNIT_TEXT, 0), {} };

const struct column check_entry_columns[] = { COLUMN_INCLUDE(section_columns),
					      COLUMN("expect", "Expectation", UNIT_TEXT, 0),
					      COLUMN("verdict", "Verdict", UNIT_TEXT, 0),
					      COLUMN("reason", "Reason", UNIT_TEXT, 0),
					      {} };

struct json_object *value_of_time_now(void)
{
	char text[sizeof("2000-01-01T00:00:00Z")] = "";
	time_t now = time(NULL);
	struct tm utc;

	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	return value_from_text(text);
}

static struct json_object *add_array(struct json_object *document, const char *key)
{
	struct json_object *array = must_alloc(json_object_new_array());

	object_put(document, key, array);
	return array;
}

struct result *result_create(const char *test, const struct layout *layout, char *const *argv)
{
	struct json_object *document = must_alloc(json_object_new_object());
	struct result *result = xcalloc(1, sizeof(*result));
	struct json_object *command;

	result->document = document;
	result->layout = layout;
	result->section = layout;
	result->summary = row_create(layout->summary);
	for (size_t i = 0; layout->sections && layout->sections[i]; i++)
		row_declare(result->summary, layout->sections[i]->summary);

	object_put(document, "format", json_object_new_int(DOCUMENT_FORMAT));
	object_put(document, "test", value_from_text(test));
	command = add_array(document, "command");
	while (*argv)
		array_append(command, value_from_text(*argv++));
	object_put(document, "started", value_of_time_now());
	object_put(document, "environment", environment_describe());
	object_put(document, "builtin", NULL);
	object_put(document, "ports_named", NULL);
	add_array(document, "ports");
	add_array(document, "departures");
	add_array(document, "results");
	object_put(document, "summary", result->summary->object);
	add_array(document, "checks");
	object_put(document, "verdict", NULL);
	object_put(document, "incomplete", NULL);
	return result;
}

void result_destroy(struct result *result)
{
	json_object_put(result->document);
	free(result->doubted);
	free(result);
}

struct json_object *result_member(const struct result *result, const char *key)
{
	return json_object_object_get(result->document, key);
}

const char *result_text(const struct result *result, const char *key)
{
	return json_object_get_string(result_member(result, key));
}

size_t result_row_count(const struct result *result)
{
	return json_object_array_length(result_member(result, "results"));
}

struct row *result_row(const struct result *result, size_t index)
{
	return row_in_array(result_member(result, "results"), index);
}

static void list_stored_columns(const struct result *result, struct column_list *list)
{
	const struct column **listed = NULL;

	for (size_t i = 0; i < result_row_count(result); i++) {
		const struct column_list *own = &result_row(result, i)->columns;

		for (size_t column = 0; own->items != listed && column < own->count; column++)
			column_list_append(list, own->items[column]);
		listed = own->items;
	}
}

void result_list_columns(const struct result *result, struct column_list *list)
{
	const struct layout *const *section = result->layout->sections;

	if (result->stored && result->layout->has_variables)
		list_stored_columns(result, list);
	if (section)
		column_list_add(list, section_columns);
	column_list_add(list, result->layout->rows);
	for (; section && *section; section++)
		column_list_add(list, (*section)->rows);
	if (result->stored)
		list_stored_columns(result, list);
}

void result_begin_section(struct result *result, const struct layout *section)
{
	const struct layout *const *known = result->layout->sections;

	while (known && *known && *known != section)
		known++;
	if (!known || !*known || !section->test)
		bug("a section is unnamed or not listed in its suite's layout");
	result->section = section;
}

static struct row *add_row(struct result *result, const char *key, const struct column *columns)
{
	struct row *row = row_create(columns);

	array_append(result_member(result, key), row->object);
	return row;
}

struct row *result_add_row(struct result *result)
{
	bool in_suite = result->section != result->layout;
	struct row *row = add_row(result, "results", in_suite ? section_columns : NULL);

	row->layout = result->section;
	row_declare(row, result->section->rows);
	if (in_suite)
		row_set_text(row, "test", result->section->test);
	return row;
}

void result_discard_row(struct result *result, struct row *row)
{
	for (size_t i = 0; i < result_row_count(result); i++) {
		if (result_row(result, i) == row) {
			json_object_array_del_idx(result_member(result, "results"), i, 1);
			return;
		}
	}
}

struct row *result_summary(struct result *result)
{
	return result->summary;
}

struct row *result_add_port(struct result *result, const struct column *columns)
{
	return add_row(result, "ports", columns);
}

static struct json_object *__printf(1, 0) value_from_format(const char *fmt, va_list args)
{
	char *text = xvasprintf(fmt, args);
	struct json_object *value = value_from_text(text);

	free(text);
	return value;
}

void result_set_builtin(struct result *result, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	object_put(result->document, "builtin", value_from_format(fmt, args));
	va_end(args);
}

void result_add_label(struct result *result, const char *key, const char *value)
{
	struct json_object *environment = result_member(result, "environment");
	char *valid = text_valid_utf8(key);

	object_put(json_object_object_get(environment, "labels"), valid, value_from_text(value));
	free(valid);
}

void result_add_departure(struct result *result, const char *fmt, ...)
{
	struct json_object *departures = result_member(result, "departures");
	struct json_object *departure;
	va_list args;

	va_start(args, fmt);
	departure = value_from_format(fmt, args);
	va_end(args);

	for (size_t i = 0; i < json_object_array_length(departures); i++) {
		if (json_object_equal(departure, json_object_array_get_idx(departures, i))) {
			json_object_put(departure);
			return;
		}
	}
	array_append(departures, departure);
}

static void raise_verdict(struct result *result, enum verdict verdict)
{
	if (verdict < result->verdict)
		return;
	result->verdict = verdict;
	object_put(result->document, "verdict", value_from_text(verdict_names[verdict]));
}

static bool is_doubted(const struct result *result, const struct layout *layout)
{
	for (size_t i = 0; i < result->doubted_count; i++)
		if (result->doubted[i] == layout)
			return true;
	return false;
}

static void heed_check(struct result *result, const struct row *check, enum verdict verdict)
{
	raise_verdict(result, verdict);
	if (verdict != VERDICT_INCONCLUSIVE || row_value(check, "expect") ||
	    is_doubted(result, check->layout))
		return;
	result->doubted = xreallocarray(result->doubted, result->doubted_count + 1,
					sizeof(struct layout *));
	result->doubted[result->doubted_count++] = check->layout;
}

void result_record_check(struct result *result, enum verdict verdict, const char *expectation,
			 const char *reason)
{
	struct row *check = add_row(result, "checks", check_entry_columns);

	/* An expectation is about the whole suite, whichever test came last. */
	check->layout = expectation ? result->layout : result->section;
	if (check->layout != result->layout)
		row_set_text(check, "test", check->layout->test);
	row_set_text(check, "expect", expectation);
	row_set_text(check, "verdict", verdict_names[verdict]);
	row_set_text(check, "reason", reason);
	heed_check(result, check, verdict);
}

/* A benchmark with many rows may have the same doubt about each. */
static bool already_doubted(struct result *result, const char *reason)
{
	struct json_object *checks = result_member(result, "checks");

	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		struct json_object *check = json_object_array_get_idx(checks, i);
		const char *said = json_object_get_string(json_object_object_get(check, "reason"));

		if (said && !strcmp(said, reason))
			return true;
	}
	return false;
}

void result_add_check(struct result *result, enum verdict verdict, const char *fmt, ...)
{
	va_list args;
	char *reason;

	va_start(args, fmt);
	reason = xvasprintf(fmt, args);
	va_end(args);
	if (verdict != VERDICT_INCONCLUSIVE || !already_doubted(result, reason))
		result_record_check(result, verdict, NULL, reason);
	free(reason);
}

bool result_doubts(const struct result *result, const struct row *row)
{
	if (row == result->summary)
		return result->doubted_count;
	return is_doubted(result, row->layout) || is_doubted(result, result->layout);
}

void result_set_incomplete(struct result *result, const char *reason)
{
	object_put(result->document, "incomplete", value_from_text(reason));
	raise_verdict(result, VERDICT_INCONCLUSIVE);
}

void result_set_ports_named(struct result *result, bool named)
{
	object_put(result->document, "ports_named", must_alloc(json_object_new_boolean(named)));
}

bool result_ports_named(const struct result *result)
{
	struct json_object *named = result_member(result, "ports_named");

	return !named || json_object_get_boolean(named);
}

int verdict_find(const char *name)
{
	for (int verdict = VERDICT_PASSED; name && verdict <= VERDICT_FAILED; verdict++)
		if (!strcmp(name, verdict_names[verdict]))
			return verdict;
	return -1;
}

void result_settle_verdict(struct result *result)
{
	struct json_object *checks = result_member(result, "checks");

	result->verdict = VERDICT_PASSED;
	object_put(result->document, "verdict", NULL);
	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		const struct row *check = row_in_array(checks, i);
		int verdict = verdict_find(row_get_text(check, "verdict"));

		if (verdict >= 0)
			heed_check(result, check, verdict);
	}
	if (result_member(result, "incomplete"))
		raise_verdict(result, VERDICT_INCONCLUSIVE);
}

bool result_drop_expectations(struct result *result)
{
	struct json_object *checks = result_member(result, "checks");
	size_t count = json_object_array_length(checks);

	for (size_t i = count; i--;)
		if (row_value(row_in_array(checks, i), "expect"))
			json_object_array_del_idx(checks, i, 1);
	result_settle_verdict(result);
	return json_object_array_length(checks) < count;
}

enum verdict result_verdict(const struct result *result)
{
	return result->verdict;
}

void result_write_json(const struct result *result, FILE *stream)
{
	int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		    JSON_C_TO_STRING_NOSLASHESCAPE;
	size_t length;
	const char *text = json_object_to_json_string_length(result->document, style, &length);

	/* At 2 GiB json-c stops adding to the text, mostly without a word. */
	if (!text || length > INT_MAX - (1 << 20))
		fail(EXIT_UNMEASURED,
		     "the result is too large for JSON; test fewer sizes or ports");
	else
		fprintf(stream, "%s\n", text);
}
