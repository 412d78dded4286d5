// SPDX-License-Identifier: GPL-2.0
/* A condition on a metric is one on "mean", in a result that holds only that metric's rows. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "plan/fields.h"
#include "plan/judge.h"
#include "plan/layout.h"
#include "report/identity.h"
#include "util/error.h"
#include "util/text.h"

#define OPERATOR_CHARACTERS "<>=!"

const struct column limit_column = COLUMN("limited_by", "", UNIT_TEXT, 0);

bool subject_read(struct subject *subject, const char *text)
{
	size_t length = strcspn(text, OPERATOR_CHARACTERS);
	char *key, *dot;

	*subject = (struct subject){ .key = must_alloc(strndup(text, length)),
				     .condition = text + length };
	key = text_trim(subject->key);
	dot = strchr(key, '.');
	if (dot)
		*dot = '\0';
	subject->probe = dot ? key : NULL;
	subject->metric = dot ? dot + 1 : key;
	subject->is_limit = !strcmp(subject->metric, limit_column.key);
	if (*key && *subject->condition &&
	    (dot ? strcmp(key, "summary") != 0
		 : !column_find(run_layout.rows, key) && !column_find(run_layout.summary, key)))
		return true;
	subject_release(subject);
	return false;
}

void subject_release(struct subject *subject)
{
	free(subject->key);
}

static struct result *create_empty(const struct layout *layout)
{
	return result_create("run", layout, (char *[]){ NULL });
}

static int create_on_mean(const struct subject *subject, enum unit unit,
			  struct expectation **expectation)
{
	static struct column columns[UNIT_BOOL + 1][2];
	const char *key = subject->is_limit ? limit_column.key : "mean";
	char *text = xasprintf("%s %s", key, subject->condition);
	struct layout layout = {};
	struct result *empty;
	int err;

	/* An expectation keeps its column. The mean of true and false is a share. */
	unit = subject->is_limit ? UNIT_TEXT : unit == UNIT_BOOL ? UNIT_NONE : unit;
	columns[unit][0] = (struct column)COLUMN(key, "", unit, 0);
	layout.rows = columns[unit];
	empty = create_empty(&layout);
	err = expectation_create(expectation, empty, text);
	result_destroy(empty);
	free(text);
	return err;
}

int judge_check(const char *text, const struct column *column)
{
	struct expectation *expectation;
	struct subject subject;
	int err;

	if (column && subject_read(&subject, text)) {
		err = create_on_mean(&subject, column->unit, &expectation);
		subject_release(&subject);
	} else {
		struct result *empty = create_empty(&run_layout);

		err = expectation_create(&expectation, empty, text);
		result_destroy(empty);
	}
	if (!err)
		expectation_destroy(expectation);
	return err;
}

static bool is_about(const struct subject *subject, const struct row *row)
{
	if (subject->probe && strcmp(subject->probe, row_get_text(row, "probe") ?: ""))
		return false;
	return subject->is_limit || !strcmp(subject->metric, row_get_text(row, "metric") ?: "");
}

/* Shares the rows of @result. */
static struct result *select_rows(const struct result *result, const struct subject *subject)
{
	struct result *selection = create_empty(result->layout);

	for (size_t i = 0; i < result_row_count(result); i++) {
		const struct row *row = result_row(result, i);

		if (is_about(subject, row))
			array_append(result_member(selection, "results"),
				     json_object_get(row->object));
	}
	return selection;
}

static enum unit unit_of(const struct result *selection)
{
	if (!result_row_count(selection))
		return UNIT_NONE;
	return unit_named(row_get_text(result_row(selection, 0), "unit"));
}

static bool takes(const char *text)
{
	struct subject subject;
	bool taken = subject_read(&subject, text);

	if (taken)
		subject_release(&subject);
	return taken;
}

/* A plan that is yet to run has checked it against its probes. */
static int check(const struct result *result, const char *text)
{
	struct result *selection;
	struct subject subject;
	int err;

	if (!result_row_count(result) || !subject_read(&subject, text))
		return 0;
	selection = select_rows(result, &subject);
	if (result_row_count(selection))
		err = judge_check(text, &(struct column){ .unit = unit_of(selection) });
	else
		err = fail(EXIT_USAGE, "no row has the metric '%s'%s%s", subject.metric,
			   subject.probe ? " of " : "", subject.probe ?: "");
	result_destroy(selection);
	subject_release(&subject);
	return err;
}

static size_t count_combinations(const struct result *selection)
{
	struct json_object *seen = field_map();
	size_t count;

	for (size_t i = 0; i < result_row_count(selection); i++) {
		const struct row *row = result_row(selection, i);
		struct column_list variables = { row->columns.items, 0 };
		char *key;

		while (strcmp(variables.items[variables.count]->key, "probe"))
			variables.count++;
		key = identity_key(row, &variables);
		object_put(seen, key, NULL);
		free(key);
	}
	count = json_object_object_length(seen);
	json_object_put(seen);
	return count;
}

/* Why means that meet a condition prove nothing, or NULL. */
static const char *find_doubt(const struct result *result, const struct result *selection)
{
	if (result_doubts(result, result->summary))
		return "in a plan that was inconclusive";
	for (size_t i = 0; i < result_row_count(selection); i++) {
		if (row_get_number(result_row(selection, i), "missing") > 0)
			return "some trials gave no value";
	}
	if ((double)count_combinations(selection) < row_get_number(result->summary, "combinations"))
		return "some combinations gave no value";
	return NULL;
}

static enum verdict judge(struct result *result, const char *text)
{
	enum verdict verdict = VERDICT_INCONCLUSIVE;
	const char *reason = "there are no rows";
	struct expectation *expectation = NULL;
	struct result *selection;
	struct subject subject;

	if (!subject_read(&subject, text))
		bug("'%s' is about no metric", text);
	selection = select_rows(result, &subject);
	if (result_row_count(selection) &&
	    create_on_mean(&subject, unit_of(selection), &expectation)) {
		reason = "its unit does not suit every probe; name one";
		failure_clear();
	} else if (expectation) {
		verdict = expectation_judge(expectation, selection);
		reason = field_text(field_item(result_member(selection, "checks"), 0), "reason");
		expectation_destroy(expectation);
	}
	if (verdict == VERDICT_PASSED && find_doubt(result, selection)) {
		verdict = VERDICT_INCONCLUSIVE;
		reason = find_doubt(result, selection);
	}
	result_record_check(result, verdict, text, reason);
	result_destroy(selection);
	subject_release(&subject);
	return verdict;
}

const struct judge plan_judge = { takes, check, judge };
