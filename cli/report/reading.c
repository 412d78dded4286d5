// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "report/reading.h"

#define LOAD_FLAGS  (COLUMN_LOWER_BOUND | COLUMN_GROWS_WITH_LOAD | COLUMN_NEEDS_LOAD)
#define REPEATS_MAX 1e9

static bool says(const struct row *row, const char *key, const char *word)
{
	return !strcmp(row_get_text(row, key) ?: "", word);
}

/* A row that tells the time paused was meant to be paused. */
static bool throttled_unasked(const struct row *row)
{
	return says(row, "limited_by", "pause") && isnan(row_get_number(row, "paused_ns"));
}

static enum reading_kind kind_of(const struct row *row, const struct column *column)
{
	const char *bound = column->bound ?: "bound";
	unsigned int flags = column->flags;

	if (!row_value(row, column->key))
		return READING_NULL;
	if (flags & COLUMN_OF_METRIC) {
		if (!(flags & COLUMN_LOWER_BOUND) || !row_value(row, bound))
			return READING_MEASURED;
		return says(row, bound, "lower") ? READING_AT_LEAST : READING_UNKNOWN;
	}
	if ((flags & LOAD_FLAGS && says(row, "limited_by", "tester")) ||
	    (flags & COLUMN_GROWS_WITH_LOAD && throttled_unasked(row)))
		return flags & COLUMN_NEEDS_LOAD ? READING_UNKNOWN : READING_AT_LEAST;
	return READING_MEASURED;
}

struct reading reading_of(const struct row *row, const struct column *column)
{
	struct json_object *value = row_value(row, column->key);
	struct reading reading = { kind_of(row, column), row_get_number(row, column->key), 0 };

	if (json_object_is_type(value, json_type_boolean))
		reading.value = json_object_get_boolean(value);
	if (column->flags & COLUMN_CLOCKED)
		reading.clock_error = fmax(row_get_number(row, "clock_error_ns"), 0);
	if (row_unit(row, column) == UNIT_SECONDS)
		reading.clock_error /= NSEC_PER_SEC;
	return reading;
}

int reading_direction(const struct row *row, const struct column *column)
{
	if (column->flags & COLUMN_OF_METRIC && column->flags & COLUMN_LOWER_BOUND)
		return says(row, "better", "higher") - says(row, "better", "lower");
	return !!(column->flags & COLUMN_HIGHER_IS_BETTER) -
	       !!(column->flags & COLUMN_LOWER_IS_BETTER);
}

/* Of a quantity that varies in step with the one asked for. */
static struct spread related_spread(const struct row *row, const char *key)
{
	const struct repeats *repeats = &row->layout->repeats;
	struct series series = {};
	double count;

	for (size_t i = 0; repeats->sub_rows && i < sub_row_count(row, repeats->sub_rows); i++) {
		double value = row_get_number(sub_row_at(row, repeats->sub_rows, i), key);

		if (!isnan(value))
			series_add(&series, value);
	}
	if (series.count || !repeats->stddev)
		return (struct spread){ series.count, series.mean, series_stddev(&series) };

	count = row_get_number(row, repeats->count);
	return (struct spread){
		.n = count > 0 && count < REPEATS_MAX ? (size_t)count : 0,
		.mean = repeats->of ? row_get_number(row, repeats->of) : 100,
		.stddev = row_get_number(row, repeats->stddev),
	};
}

struct spread reading_spread(const struct row *row, const struct column *column)
{
	double value = row_get_number(row, column->key);
	struct spread spread = {};

	if (row->layout)
		spread = related_spread(row, column->key);
	/* A total over the repeats, or a value worked out from them, varies by the same share. */
	if (spread.mean != value)
		spread.stddev *= fabs(value / spread.mean);
	if (spread.n < 2 || !isfinite(spread.stddev) || spread.stddev < 0)
		return (struct spread){ 1, value, NAN };
	spread.mean = value;
	return spread;
}
