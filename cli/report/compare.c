// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/compare.h"
#include "report/compare_pairs.h"
#include "report/compare_setup.h"
#include "report/compare_value.h"
#include "report/identity.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

/* Stand for a row's verdict, and for how many of a test's own checks failed. */
#define PASSED_KEY	  "passed"
#define FAILED_CHECKS_KEY "failed_checks"

static const char *const bound_names[] = {
	[READING_AT_LEAST] = "lower",
	[READING_UNKNOWN] = "unknown",
};

struct comparison {
	struct result *result;
	const struct result *baseline, *current;
	const struct compare_options *options;
	const char *doubt; /* about every value */

	/* Of the pair at hand. */
	const char *test;
	char *name;
	const char *pair_doubt, *clock_doubt;

	size_t counts[VERDICT_FAILED + 1], improved;
	char *first[VERDICT_FAILED + 1]; /* the first value with each verdict, described */
	bool *keys_used;
	struct suggestion *near_keys;
};

struct value_pair {
	const char *key;
	enum unit unit;
	int direction;
	struct compared baseline, current;
	bool is_minor; /* not worth a row while it stays zero */
};

static bool is_wanted(struct comparison *comparison, const char *key)
{
	const struct compare_options *options = comparison->options;
	bool wanted = !options->keys.count;

	for (size_t i = 0; i < options->keys.count; i++) {
		bool fits = !strcmp(options->keys.items[i], key);

		if (!fits && !comparison->keys_used[i])
			suggestion_offer(&comparison->near_keys[i], key);
		comparison->keys_used[i] |= fits;
		wanted |= fits;
	}
	return wanted;
}

static char *describe(const struct value_pair *values, const struct change *change)
{
	double before = values->baseline.reading.value, now = values->current.reading.value;
	char *text;

	if (change->doubt)
		return xstrdup(change->doubt);
	text = xasprintf("from %s to %s", human(before, values->unit).text,
			 human(now, values->unit).text);
	if (before)
		text_append(&text, ", ", "%+.3g%%", 100 * (now - before) / fabs(before));
	return text;
}

static void add_row(struct comparison *comparison, const struct value_pair *values,
		    const struct change *change, const char *evidence)
{
	const struct reading *before = &values->baseline.reading, *now = &values->current.reading;
	struct row *row = result_add_row(comparison->result);
	bool in_suite = comparison->baseline->layout->sections;

	row_set_text(row, "test", in_suite ? comparison->test : NULL);
	row_set_text(row, "row", comparison->name);
	row_set_text(row, "metric", values->key);
	row_set_text(row, "unit", unit_name(values->unit));
	row_set_double(row, "baseline", before->value);
	row_set_double(row, "current", now->value);
	row_set_text(row, "baseline_bound", bound_names[before->kind]);
	row_set_text(row, "current_bound", bound_names[now->kind]);
	row_set_double(row, "change_percent",
		       100 * (now->value - before->value) / fabs(before->value));
	row_set_double(row, "margin_percent", 100 * change->margin / fabs(before->value));
	row_set_text(row, "outcome", change->outcome);
	row_set_text(row, "doubt", change->doubt);
	row_set_text(row, "verdict", verdict_names[change->verdict]);
	row_set_text(row, "evidence", evidence);
}

static void record(struct comparison *comparison, const struct value_pair *values,
		   const struct change *change)
{
	char **first = &comparison->first[change->verdict];
	char *evidence = describe(values, change);

	comparison->counts[change->verdict]++;
	comparison->improved += !strcmp(change->outcome, "better");
	if (!*first)
		*first = xasprintf("%s%s%s: %s", values->key ?: "", values->key ? " of " : "",
				   comparison->name, evidence);
	if (!values->is_minor || values->baseline.reading.value != 0 ||
	    values->current.reading.value != 0)
		add_row(comparison, values, change, evidence);
	free(evidence);
}

static void compare_values(struct comparison *comparison, const struct value_pair *values,
			   double tolerance, const char *doubt)
{
	struct change change = change_judge(&values->baseline, &values->current, values->direction,
					    tolerance);

	if (comparison->doubt || doubt)
		change = change_in_doubt(comparison->doubt ?: doubt);
	else if (comparison->pair_doubt && change.verdict == VERDICT_PASSED)
		change = change_in_doubt(comparison->pair_doubt);
	record(comparison, values, &change);
}

static struct compared compared_of(const struct row *row, const struct column *column)
{
	return (struct compared){ reading_of(row, column), reading_spread(row, column) };
}

static struct compared exactly(double value)
{
	return (struct compared){ { READING_MEASURED, value, 0 }, { 1, value, NAN } };
}

/* The rest, such as the greatest latency in a trial at overload, vary too much to gate on unasked. */
static bool is_main(const struct row *row, const struct column *column)
{
	const char *const *key = row->layout ? row->layout->table : NULL;

	if (!key || column->flags & COLUMN_SHOW_IF_NONZERO)
		return column->flags & COLUMN_SHOW_FLAGS;
	while (*key && strcmp(*key, column->key))
		key++;
	return *key;
}

static void compare_column(struct comparison *comparison, const struct row_pair *pair,
			   const struct column *column)
{
	struct value_pair values = {
		.key = column->key,
		.unit = row_unit(pair->baseline, column),
		.direction = reading_direction(pair->baseline, column),
		.is_minor = !(column->flags & COLUMN_SHOW),
	};

	/* The release that wrote the baseline may not have had the key. */
	if (!values.direction ||
	    !json_object_object_get_ex(pair->baseline->object, column->key, NULL))
		return;
	if (column->flags & COLUMN_OF_METRIC)
		values.key = row_get_text(pair->baseline, "metric") ?: column->key;
	if (!is_wanted(comparison, values.key) ||
	    (!comparison->options->keys.count && !is_main(pair->baseline, column)))
		return;

	values.baseline = compared_of(pair->baseline, column);
	values.current = compared_of(pair->current, column);
	if (values.baseline.reading.kind != READING_NULL ||
	    values.current.reading.kind != READING_NULL)
		compare_values(comparison, &values, comparison->options->tolerance_percent / 100,
			       column->flags & COLUMN_CLOCKED ? comparison->clock_doubt : NULL);
}

static struct compared verdict_of(const struct row *row)
{
	int verdict = verdict_find(row_get_text(row, "verdict"));

	return exactly(verdict == VERDICT_PASSED ? 1 : verdict == VERDICT_FAILED ? 0 : NAN);
}

static void compare_verdicts(struct comparison *comparison, const struct row_pair *pair)
{
	struct value_pair values = {
		.key = PASSED_KEY,
		.direction = 1,
		.baseline = verdict_of(pair->baseline),
		.current = verdict_of(pair->current),
	};

	if (pair->baseline->layout && column_find(pair->baseline->layout->rows, "verdict") &&
	    is_wanted(comparison, PASSED_KEY))
		compare_values(comparison, &values, 0, NULL);
}

static bool text_changed(const struct row_pair *pair, const char *key)
{
	const char *before = row_get_text(pair->baseline, key);
	const char *now = row_get_text(pair->current, key);

	return before && now && strcmp(before, now);
}

/* The trial of a plan that gave nothing may have been the bad one. */
static bool lacks_trials(const struct row *row)
{
	return row->layout && row->layout->has_variables && row_get_number(row, "missing") > 0;
}

static void find_doubts(struct comparison *comparison, const struct row_pair *pair)
{
	comparison->clock_doubt = NULL;
	if (text_changed(pair, "clock"))
		comparison->clock_doubt = "the clock has changed";
	else if (text_changed(pair, "latency_definition"))
		comparison->clock_doubt = "the definition of latency has changed";
	else if (text_changed(pair, "timed_by"))
		comparison->clock_doubt = "the clock or the definition of latency has changed";

	if (result_doubts(comparison->baseline, pair->baseline))
		comparison->pair_doubt = "the baseline's test was inconclusive";
	else if (result_doubts(comparison->current, pair->current))
		comparison->pair_doubt = "the current test was inconclusive";
	else if (lacks_trials(pair->baseline) || lacks_trials(pair->current))
		comparison->pair_doubt = "some trials gave no value";
	else
		comparison->pair_doubt = comparison->clock_doubt;
}

static void begin_pair(struct comparison *comparison, const char *test, char *name)
{
	free(comparison->name);
	comparison->test = test;
	comparison->name = name;
	comparison->pair_doubt = NULL;
}

static void compare_pair(struct comparison *comparison, const struct row_pair *pair)
{
	const struct column_list *columns = &pair->baseline->columns;

	find_doubts(comparison, pair);
	for (size_t i = 0; i < columns->count; i++)
		compare_column(comparison, pair, columns->items[i]);
	compare_verdicts(comparison, pair);
}

/* A metric has a column of its own in the comparison. */
static char *name_of(const struct row *row)
{
	struct column_list identity = {}, rest = {};
	char *name;

	identity_list(row, &identity);
	for (size_t i = 0; i < identity.count; i++)
		if (strcmp(identity.items[i]->key, "metric"))
			column_list_append(&rest, identity.items[i]);
	name = identity_name(row, &rest);
	free(identity.items);
	free(rest.items);
	return name;
}

static void record_missing(struct comparison *comparison, const struct row *row, const char *doubt)
{
	struct value_pair values = {
		.key = row_get_text(row, "metric"),
		.baseline = exactly(NAN),
		.current = exactly(NAN),
	};
	struct change change = change_in_doubt(doubt);

	if (!values.key || is_wanted(comparison, values.key))
		record(comparison, &values, &change);
}

static void compare_rows(struct comparison *comparison)
{
	size_t count;
	struct row_pair *pairs = rows_pair_off(comparison->baseline, comparison->current, &count);

	for (const struct row_pair *pair = pairs; pair < pairs + count; pair++) {
		const struct row *row = pair->baseline ?: pair->current;

		begin_pair(comparison, row_test(comparison->baseline, row), name_of(row));
		if (!pair->current)
			record_missing(comparison, row, "the current result lacks this row");
		else if (!pair->baseline)
			record_missing(comparison, row, "the baseline lacks this row");
		else
			compare_pair(comparison, pair);
	}
	free(pairs);
}

/* NaN if the test made no checks of its own. */
static double count_failed_checks(const struct result *result)
{
	struct json_object *checks = result_member(result, "checks");
	double failed = NAN;

	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		const struct row *check = row_in_array(checks, i);
		int verdict = verdict_find(row_get_text(check, "verdict"));

		if (!row_value(check, "expect"))
			failed = fmax(failed, 0) + (verdict == VERDICT_FAILED);
	}
	return failed;
}

static void compare_wholes(struct comparison *comparison)
{
	double before = count_failed_checks(comparison->baseline);
	double now = count_failed_checks(comparison->current);
	struct value_pair failures = {
		.key = FAILED_CHECKS_KEY,
		.unit = UNIT_COUNT,
		.direction = -1,
		.baseline = exactly(fmax(before, 0)),
		.current = exactly(fmax(now, 0)),
	};

	begin_pair(comparison, NULL, xstrdup("summary"));
	compare_pair(comparison, &(struct row_pair){ comparison->baseline->summary,
						     comparison->current->summary });
	if (!isnan(fmax(before, now)) && is_wanted(comparison, FAILED_CHECKS_KEY))
		compare_values(comparison, &failures, 0, NULL);
}

static int check_keys_used(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->options->keys.count; i++) {
		const struct suggestion *near = &comparison->near_keys[i];

		if (comparison->keys_used[i])
			continue;
		if (near->best)
			return fail(EXIT_USAGE, "--keys: '%s' is not compared; did you mean '%s'?",
				    near->typed, near->best);
		return fail(EXIT_USAGE,
			    "--keys: these results have no '%s' that can be better or worse",
			    near->typed);
	}
	return 0;
}

static void check_finished(struct result *result, const struct result *side, const char *name)
{
	if (result_member(side, "incomplete"))
		result_add_check(result, VERDICT_INCONCLUSIVE, "the %s test did not finish: %s",
				 name, result_text(side, "incomplete"));
}

static void conclude(const struct comparison *comparison)
{
	const size_t *counts = comparison->counts;
	size_t all = counts[VERDICT_PASSED] + counts[VERDICT_INCONCLUSIVE] + counts[VERDICT_FAILED];
	struct result *result = comparison->result;
	struct row *summary = result_summary(result);

	row_set_double(summary, "tolerance_percent", comparison->options->tolerance_percent);
	row_set_u64(summary, "compared", all);
	row_set_u64(summary, "regressions", counts[VERDICT_FAILED]);
	row_set_u64(summary, "improvements", comparison->improved);
	row_set_u64(summary, "inconclusive", counts[VERDICT_INCONCLUSIVE]);

	if (counts[VERDICT_FAILED])
		result_add_check(result, VERDICT_FAILED, "%zu of %zu values regressed (%s)",
				 counts[VERDICT_FAILED], all, comparison->first[VERDICT_FAILED]);
	if (counts[VERDICT_INCONCLUSIVE])
		result_add_check(result, VERDICT_INCONCLUSIVE,
				 "%zu of %zu values cannot be compared (%s)",
				 counts[VERDICT_INCONCLUSIVE], all,
				 comparison->first[VERDICT_INCONCLUSIVE]);
	if (!all)
		result_add_check(result, VERDICT_INCONCLUSIVE,
				 "the results have no value that can be better or worse");
	check_finished(result, comparison->baseline, "baseline's");
	check_finished(result, comparison->current, "current");
	if (result_verdict(result) == VERDICT_PASSED)
		result_add_check(result, VERDICT_PASSED, "none of %zu values regressed", all);
}

int results_compare(struct result *result, const struct result *baseline,
		    const struct result *current, const struct compare_options *options)
{
	struct comparison comparison = { result, baseline, current, .options = options };
	int err;

	if (strcmp(result_text(baseline, "test"), result_text(current, "test")))
		return fail(
			EXIT_USAGE,
			"the baseline is a result of '%s' and the other of '%s'; give two of one test",
			result_text(baseline, "test"), result_text(current, "test"));

	comparison.keys_used = xcalloc(options->keys.count + 1, sizeof(bool));
	comparison.near_keys = xcalloc(options->keys.count + 1, sizeof(struct suggestion));
	for (size_t i = 0; i < options->keys.count; i++)
		comparison.near_keys[i].typed = options->keys.items[i];

	comparison.doubt = setups_compare(result_summary(result), baseline, current);
	compare_rows(&comparison);
	compare_wholes(&comparison);
	err = check_keys_used(&comparison);
	if (!err)
		conclude(&comparison);

	for (size_t i = 0; i < ARRAY_SIZE(comparison.first); i++)
		free(comparison.first[i]);
	free(comparison.name);
	free(comparison.keys_used);
	free(comparison.near_keys);
	return err;
}
