// SPDX-License-Identifier: GPL-2.0
/*
 * A result as JUnit XML. A case's name holds nothing measured, so that a CI server can follow it
 * from run to run. What is inconclusive is an error: servers count a skipped case as no failure.
 */
#include <stdlib.h>
#include <string.h>

#include "report/identity.h"
#include "report/markup.h"
#include "report/view.h"
#include "util/alloc.h"

/* The cases come first, since the suite's opening tag counts them. */
struct cases {
	const struct result *result;
	FILE *stream;
	size_t counts[VERDICT_FAILED + 1];
};

static void add_case(struct cases *cases, const char *test, const char *name, enum verdict verdict,
		     const char *reason)
{
	const char *element = verdict == VERDICT_FAILED ? "failure" : "error";

	cases->counts[verdict]++;
	markup(cases->stream, "    <testcase classname=\"dctest.%s\" name=\"%s\" time=\"0\"", test,
	       name);
	if (verdict == VERDICT_PASSED) {
		markup(cases->stream, "/>\n");
		return;
	}
	markup(cases->stream, ">\n      <%s type=\"%s\" message=\"%s\">%s</%s>\n    </testcase>\n",
	       element, verdict_names[verdict], reason, reason, element);
}

static void add_completion(struct cases *cases)
{
	const char *incomplete = result_text(cases->result, "incomplete");

	add_case(cases, result_text(cases->result, "test"), "runs to its end",
		 incomplete ? VERDICT_INCONCLUSIVE : VERDICT_PASSED, incomplete);
}

/* Rows that have a verdict, such as the steps of a functional check. */
static void add_rows(struct cases *cases, const struct block *block)
{
	if (!column_find(block->layout->rows, "verdict"))
		return;
	for (size_t i = block->first; i < block->end; i++) {
		struct column_list identity = {};
		const struct row *row = result_row(block->result, i);
		int verdict = verdict_find(row_get_text(row, "verdict"));
		char *name;

		if (verdict < 0)
			continue;
		identity_list(row, &identity);
		name = identity_name(row, &identity);
		add_case(cases, row_test(block->result, row), name, verdict,
			 row_get_text(row, "evidence"));
		free(name);
		free(identity.items);
	}
}

/* These are known only by reasons that quote figures, so together they make one case. */
static void add_own_checks(struct cases *cases, const struct layout *layout)
{
	struct json_object *checks = result_member(cases->result, "checks");
	const struct row *last = NULL;
	int worst = VERDICT_PASSED;
	char *reasons = NULL;
	size_t size;
	FILE *stream = must_alloc(open_memstream(&reasons, &size));

	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		const struct row *check = row_in_array(checks, i);
		int verdict = verdict_find(row_get_text(check, "verdict"));

		if (row_value(check, "expect") || check->layout != layout)
			continue;
		if (verdict != VERDICT_PASSED)
			fprintf(stream, "%s%s", worst ? "\n" : "",
				row_get_text(check, "reason") ?: "");
		worst = verdict > worst ? verdict : worst;
		last = check;
	}
	fclose(stream);
	if (last)
		add_case(cases, row_test(cases->result, last), "meets its own checks", worst,
			 reasons);
	free(reasons);
}

static void add_expectations(struct cases *cases)
{
	struct json_object *checks = result_member(cases->result, "checks");

	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		const struct row *check = row_in_array(checks, i);

		if (row_value(check, "expect"))
			add_case(cases, result_text(cases->result, "test"),
				 row_get_text(check, "expect"),
				 verdict_find(row_get_text(check, "verdict")),
				 row_get_text(check, "reason"));
	}
}

static void add_cases(struct cases *cases)
{
	const struct layout *layout = cases->result->layout;
	struct block block = { .result = cases->result };

	add_completion(cases);
	while (block_next(&block))
		add_rows(cases, &block);
	add_own_checks(cases, layout);
	for (size_t i = 0; layout->sections && layout->sections[i]; i++)
		add_own_checks(cases, layout->sections[i]);
	add_expectations(cases);
}

static void write_property(FILE *stream, const char *prefix, const char *name, const char *value)
{
	if (value)
		markup(stream, "      <property name=\"%s%s\" value=\"%s\"/>\n", prefix, name,
		       value);
}

static void write_members(FILE *stream, const char *prefix, struct json_object *object)
{
	json_object_object_foreach(object, key, value) {
		if (!json_object_is_type(value, json_type_object))
			write_property(stream, prefix, key, json_object_get_string(value));
	}
}

static void write_properties(const struct result *result, FILE *stream)
{
	struct json_object *environment = result_member(result, "environment");
	char *command = result_command_line(result);

	markup(stream, "    <properties>\n");
	write_property(stream, "", "command", command);
	write_property(stream, "", "builtin", result_text(result, "builtin"));
	write_members(stream, "", environment);
	write_members(stream, "label.", json_object_object_get(environment, "labels"));
	markup(stream, "    </properties>\n");
	free(command);
}

static void write_table(const struct result *result, FILE *stream)
{
	char *table = NULL;
	size_t size;
	FILE *memory = must_alloc(open_memstream(&table, &size));

	result_write_table(result, memory);
	fclose(memory);
	markup(stream, "    <system-out>%s</system-out>\n", table);
	free(table);
}

static void write_counts(const struct cases *cases, FILE *stream)
{
	const size_t *counts = cases->counts;

	markup(stream, " name=\"dctest %s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
	       result_text(cases->result, "test"),
	       counts[VERDICT_PASSED] + counts[VERDICT_INCONCLUSIVE] + counts[VERDICT_FAILED],
	       counts[VERDICT_FAILED], counts[VERDICT_INCONCLUSIVE]);
}

void result_write_junit(const struct result *result, FILE *stream)
{
	struct json_object *environment = result_member(result, "environment");
	struct cases cases = { .result = result };
	char *text = NULL;
	size_t size;

	cases.stream = must_alloc(open_memstream(&text, &size));
	add_cases(&cases);
	fclose(cases.stream);

	markup(stream, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
	write_counts(&cases, stream);
	markup(stream, ">\n  <testsuite");
	write_counts(&cases, stream);
	markup(stream, " skipped=\"0\" time=\"0\" timestamp=\"%s\" hostname=\"%s\">\n",
	       result_text(result, "started"),
	       json_object_get_string(json_object_object_get(environment, "host")));
	write_properties(result, stream);
	fputs(text, stream);
	write_table(result, stream);
	markup(stream, "  </testsuite>\n</testsuites>\n");
	free(text);
}
