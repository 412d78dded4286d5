// SPDX-License-Identifier: GPL-2.0
/*
 * A measurement stands for a range of possible true values: the clock's error widens it, and a load
 * that the tester did not reach opens it upwards. An expectation passes when it holds for the whole
 * range, fails when it holds for none of it, and is otherwise inconclusive.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/expect.h"
#include "report/identity.h"
#include "report/reading.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

#define OPERATOR_CHARACTERS "<>=!"
#define SUMMARY_SCOPE	    "summary"

/* Where a value lies with respect to the expectation's. */
enum {
	BELOW = BIT(0),
	EQUAL = BIT(1),
	ABOVE = BIT(2),
};

static const struct {
	const char *symbol;
	unsigned int accepted;
} operators[] = {
	{ "<", BELOW }, { "<=", BELOW | EQUAL }, { "==", EQUAL },	  { "=", EQUAL },
	{ ">", ABOVE }, { ">=", ABOVE | EQUAL }, { "!=", BELOW | ABOVE },
};

struct expectation {
	char *text;
	const struct judge *judge;
	const struct column *column;
	const struct layout *section; /* the one test of a suite that it is about, or NULL */
	bool on_summary;
	unsigned int accepted;
	double number;
	char *word; /* in place of the number, where the column has none */
};

static int find_section(struct expectation *expectation, const struct result *result,
			const char *name)
{
	expectation->on_summary = !strcmp(name, SUMMARY_SCOPE);
	expectation->section = layout_section(result->layout, name);
	if (expectation->on_summary || expectation->section)
		return 0;
	return fail(EXIT_USAGE, "'%s' is not a part of this test; give the key alone", name);
}

static int refuse_key(const struct column_list *columns, const char *key)
{
	struct suggestion near = { .typed = key };

	for (size_t i = 0; i < columns->count; i++)
		suggestion_offer(&near, columns->items[i]->key);
	if (near.best)
		return fail(EXIT_USAGE, "unknown key '%s'; did you mean '%s'?", key, near.best);
	return fail(EXIT_USAGE, "unknown key '%s'; --help lists the keys", key);
}

static int find_column(struct expectation *expectation, const struct result *result,
		       const char *key)
{
	const struct column_list *summary = &result->summary->columns;
	struct column_list columns = {};
	int err = 0;

	if (expectation->section)
		column_list_add(&columns, expectation->section->rows);
	else if (!expectation->on_summary)
		result_list_columns(result, &columns);

	expectation->on_summary = !column_list_find(&columns, key);
	for (size_t i = 0; !expectation->section && i < summary->count; i++)
		column_list_append(&columns, summary->items[i]);

	expectation->column = column_list_find(&columns, key);
	if (!expectation->column)
		err = refuse_key(&columns, key);
	else if (expectation->column->sub_rows)
		err = fail(EXIT_USAGE, "'%s' is a list of rows; --help lists the keys", key);
	free(columns.items);
	return err;
}

static int parse_key(struct expectation *expectation, const struct result *result, char *key)
{
	char *dot = strchr(key, '.');

	if (!dot)
		return find_column(expectation, result, key);
	*dot = '\0';
	return find_section(expectation, result, key) ?: find_column(expectation, result, dot + 1);
}

static int parse_word(struct expectation *expectation, const char *value)
{
	const struct column *column = expectation->column;
	size_t length = strlen(value);

	if (expectation->accepted != EQUAL && expectation->accepted != (BELOW | ABOVE))
		return fail(EXIT_USAGE,
			    "%s is not a number; compare it with == or !=", column->key);
	if (column->unit == UNIT_BOOL) {
		if (strcasecmp(value, "true") && strcasecmp(value, "false"))
			return fail(EXIT_USAGE, "'%s' is not true or false", value);
		value = strcasecmp(value, "true") ? "false" : "true";
	}
	if (length >= 2 && strchr("'\"", *value) && value[length - 1] == *value)
		expectation->word = must_alloc(strndup(value + 1, length - 2));
	else
		expectation->word = xstrdup(value);
	return 0;
}

static int parse_value(struct expectation *expectation, const char *value)
{
	enum unit unit = expectation->column->unit;
	bool negative = *value == '-';

	if (unit == UNIT_TEXT || unit == UNIT_BOOL || expectation->column->flags & COLUMN_LIST)
		return parse_word(expectation, value);
	if (parse_real(value + negative, unit, &expectation->number))
		return fail(EXIT_USAGE, "'%s' is not %s", value, unit_describe(unit));
	if (negative)
		expectation->number = -expectation->number;
	return 0;
}

static int parse(struct expectation *expectation, const struct result *result, char *text)
{
	char *symbol = text + strcspn(text, OPERATOR_CHARACTERS);
	size_t length = strspn(symbol, OPERATOR_CHARACTERS);
	char *value = text_trim(symbol + length), *key;

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (strlen(operators[i].symbol) == length &&
		    !strncmp(symbol, operators[i].symbol, length))
			expectation->accepted = operators[i].accepted;
	*symbol = '\0';
	key = text_trim(text);

	if (!expectation->accepted || !*key || !*value)
		return fail(EXIT_USAGE,
			    "write 'KEY OP VALUE' in quotes, where OP is <, <=, ==, !=, >= or >");
	/* Else "clock != a && lost == 0" would pass, as a comparison with one long word. */
	if (strpbrk(value, OPERATOR_CHARACTERS) && !strchr("'\"", *value))
		return fail(EXIT_USAGE, "give each condition an --expect of its own");
	return parse_key(expectation, result, key) ?: parse_value(expectation, value);
}

int expectation_create(struct expectation **expectation, const struct result *result,
		       const char *text)
{
	struct expectation *parsed = xcalloc(1, sizeof(*parsed));
	char *scratch = xstrdup(text);
	int err;

	parsed->text = xstrdup(text);
	if (result->layout->judge && result->layout->judge->takes(text))
		parsed->judge = result->layout->judge;
	err = parsed->judge ? parsed->judge->check(result, text) : parse(parsed, result, scratch);
	free(scratch);
	if (err) {
		expectation_destroy(parsed);
		return err;
	}
	*expectation = parsed;
	return 0;
}

void expectation_destroy(struct expectation *expectation)
{
	free(expectation->text);
	free(expectation->word);
	free(expectation);
}

static enum verdict judge_positions(const struct expectation *expectation, unsigned int possible)
{
	if (!(possible & expectation->accepted))
		return VERDICT_FAILED;
	return possible & ~expectation->accepted ? VERDICT_INCONCLUSIVE : VERDICT_PASSED;
}

static enum verdict judge_range(const struct expectation *expectation, double low, double high)
{
	double number = expectation->number;

	return judge_positions(expectation, (low < number ? BELOW : 0) |
						    (low <= number && number <= high ? EQUAL : 0) |
						    (high > number ? ABOVE : 0));
}

static enum verdict judge_word(const struct expectation *expectation, struct json_object *value)
{
	char *word = value_to_text(value);
	bool equal = !strcasecmp(word, expectation->word);

	free(word);
	return judge_positions(expectation, equal ? EQUAL : BELOW | ABOVE);
}

/* Sets *@doubt to the cause when a value that is not null leaves the outcome open. */
static enum verdict judge_row(const struct expectation *expectation, const struct row *row,
			      const struct column *column, const char **doubt)
{
	struct reading reading = reading_of(row, column);
	bool fell_short = reading.kind != READING_MEASURED;

	*doubt = fell_short ? "at a load that the tester did not reach"
			    : "within the clock's error of the limit";
	if (fell_short && (reading.kind != READING_AT_LEAST || expectation->word))
		return VERDICT_INCONCLUSIVE;
	if (expectation->word)
		return judge_word(expectation, row_value(row, column->key));
	return judge_range(expectation, reading.value - reading.clock_error,
			   fell_short ? INFINITY : reading.value + reading.clock_error);
}

static char *name_row(const struct result *result, const struct row *row)
{
	const struct block all = { .result = result, .end = result_row_count(result) };
	struct column_list telling = {};
	char *name = NULL, *own;

	identity_list_telling(&all, row, &telling);
	own = identity_name(row, &telling);
	if (row->layout != result->layout)
		name = xstrdup(row->layout->test);
	text_append(&name, ", ", "%s", own);
	free(own);
	free(telling.items);
	return name;
}

static char *explain(const struct result *result, const struct row *row, const char *key,
		     const char *doubt)
{
	char *reason = row == result->summary ? xstrdup("the summary") : name_row(result, row);
	char *value = value_to_text(row_value(row, key));

	if (!row_value(row, key))
		text_append(&reason, ": ", "not measured");
	else
		text_append(&reason, ": ", "got %s%s%s", value, doubt ? ", " : "", doubt ?: "");
	free(value);
	return reason;
}

struct tally {
	size_t rows[VERDICT_FAILED + 1];
	enum verdict worst;
	char *reason; /* from the first row with the worst verdict */
};

static void tally_row(struct tally *tally, const struct expectation *expectation,
		      const struct result *result, const struct row *row)
{
	const struct column *column = column_list_find(&row->columns, expectation->column->key);
	enum verdict verdict;
	const char *doubt;

	if (!column || (expectation->section && row->layout != expectation->section))
		return;
	verdict = judge_row(expectation, row, column, &doubt);
	if (verdict == VERDICT_PASSED && result_doubts(result, row)) {
		verdict = VERDICT_INCONCLUSIVE;
		doubt = "in a test that was inconclusive";
	}
	tally->rows[verdict]++;
	if (verdict <= tally->worst)
		return;
	tally->worst = verdict;
	free(tally->reason);
	tally->reason = explain(result, row, column->key, verdict == VERDICT_FAILED ? NULL : doubt);
}

enum verdict expectation_judge(const struct expectation *expectation, struct result *result)
{
	struct tally tally = {};

	if (expectation->judge)
		return expectation->judge->judge(result, expectation->text);
	if (expectation->on_summary)
		tally_row(&tally, expectation, result, result->summary);
	for (size_t i = 0; !expectation->on_summary && i < result_row_count(result); i++)
		tally_row(&tally, expectation, result, result_row(result, i));

	if (!tally.rows[tally.worst]) {
		tally.worst = VERDICT_INCONCLUSIVE;
		tally.reason = xstrdup("there are no rows");
	} else if (tally.reason && tally.rows[tally.worst] > 1) {
		text_append(&tally.reason, "; ", "%zu rows in all", tally.rows[tally.worst]);
	}
	result_record_check(result, tally.worst, expectation->text, tally.reason);
	free(tally.reason);
	return tally.worst;
}
