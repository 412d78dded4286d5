/* SPDX-License-Identifier: GPL-2.0 */
/* What a result's keys mean. Outputs and expectations know a test only through this. */
#ifndef REPORT_COLUMN_H
#define REPORT_COLUMN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "util/macros.h"
#include "util/units.h"

enum column_flags {
	/* In the table: always, once some row has a value, or once some row has one besides 0. */
	COLUMN_SHOW = BIT(0),
	COLUMN_SHOW_IF_SET = BIT(1),
	COLUMN_SHOW_IF_NONZERO = BIT(2),
	COLUMN_SHOW_FLAGS = COLUMN_SHOW | COLUMN_SHOW_IF_SET | COLUMN_SHOW_IF_NONZERO,

	COLUMN_HIGHER_IS_BETTER = BIT(3),
	COLUMN_LOWER_IS_BETTER = BIT(4),

	/*
	 * What a value is worth in a row whose "limited_by" is "tester":
	 * LOWER_BOUND: the device can do at least this, and the table says ">=" (throughput).
	 * GROWS_WITH_LOAD: the intended load would have given this or more (loss, latency).
	 * NEEDS_LOAD: it says nothing about the intended load (a share, a check's outcome).
	 */
	COLUMN_LOWER_BOUND = BIT(5),
	COLUMN_GROWS_WITH_LOAD = BIT(6),
	COLUMN_NEEDS_LOAD = BIT(7),

	/* Known only to within the row's "clock_error_ns". */
	COLUMN_CLOCKED = BIT(8),
	/* Holds a list of values. */
	COLUMN_LIST = BIT(9),
	/*
	 * In a result with a row for each metric. The row itself then says what flags would: in its
	 * keys "unit" (see unit_name()), "better" ("higher", "lower") and "bound" ("lower", "unknown").
	 * The last two are about such a column that has LOWER_BOUND too.
	 */
	COLUMN_OF_METRIC = BIT(10),
	/* Stands for a key of a stored result that is not declared, and may hold anything. */
	COLUMN_GUESSED = BIT(11),
	/* In an identity: where this has a value, the keys after it do not count. */
	COLUMN_NAMES_ROW = BIT(12),
};

/*
 * A set of columns is an array of the COLUMN macros below that ends with {}.
 * Where a key occurs twice, as it may through an included set, the first declaration counts.
 */
struct column {
	const char *key;
	const char *heading;
	enum unit unit;
	unsigned int flags;
	const struct column *sub_rows;
	const struct column *include;
	const char *bound; /* with OF_METRIC: a key in place of "bound" */
};

#define COLUMN(key_, heading_, unit_, flags_)                                            \
	{                                                                                \
		.key = (key_), .heading = (heading_), .unit = (unit_), .flags = (flags_) \
	}
#define COLUMN_SUB_ROWS(key_, columns)               \
	{                                            \
		.key = (key_), .sub_rows = (columns) \
	}
/* In a summary: sub-rows that make a table of their own. */
#define COLUMN_SHOWN_ROWS(key_, heading_, columns)                          \
	{                                                                   \
		.key = (key_), .heading = (heading_), .sub_rows = (columns) \
	}
#define COLUMN_INCLUDE(columns)      \
	{                            \
		.include = (columns) \
	}

struct chart;
struct judge;
struct result;

/* Where a row tells how its repeats scatter. Either way will do, and the first goes first. */
struct repeats {
	const char *sub_rows; /* each of which is one repeat */
	const char *count, *stddev;
	const char *of; /* the key that has that deviation; without one, it is in percent */
};

/* The shape of one test's result. */
struct layout {
	const char *title; /* of a report; by default, the test's name */
	const struct column *rows;
	const struct column *summary;
	/*
	 * Optional: the table's keys in order, from STRINGS(), in place of every column with a SHOW
	 * flag. SHOW_IF_SET and SHOW_IF_NONZERO still hide a listed column that has nothing to say.
	 */
	const char *const *table;
	/* Optional: a picture, under the table. */
	void (*draw)(const struct result *result, FILE *stream);
	/* For few rows with many keys: the table has a line for each key. */
	bool sideways;

	/* The keys that say what a row is a measurement of; by default, its first. */
	const char *const *identity;
	/* So do all keys before the first of those, which differ from one result to the next. */
	bool has_variables;
	/* A search chose the rows on its way, so only the summary can be compared. */
	bool rows_are_steps;
	struct repeats repeats;
	/* Optional: the plots of the HTML report, from CHARTS(). */
	const struct chart *const *charts;
	/* Optional: for expectations on something other than a key. */
	const struct judge *judge;

	/* A suite has no rows of its own but lists its tests' layouts, ending with NULL. */
	const struct layout *const *sections;
	/* Needed only of a layout that is such a section. */
	const char *test;
};

/* A set with its includes expanded. */
struct column_list {
	const struct column **items;
	size_t count;
};

/* Append those of @columns (which may be NULL) whose keys are new. Free list->items afterwards. */
void column_list_add(struct column_list *list, const struct column *columns);
void column_list_append(struct column_list *list, const struct column *column);

/* NULL when @key is not declared. */
const struct column *column_list_find(const struct column_list *list, const char *key);
const struct column *column_find(const struct column *columns, const char *key);
/* For a key that a layout names, so that its absence is a bug. */
const struct column *column_list_get(const struct column_list *list, const char *key);

/* The test of the suite @layout that is called @name, or NULL. */
const struct layout *layout_section(const struct layout *layout, const char *name);

/* From a key's own words: "link_speed_bps" is in UNIT_BPS, under "Link speed". Free the heading. */
enum unit key_unit(const char *key);
char *key_heading(const char *key);

/* As a row's "unit" has it: "ns", "fps". NULL, and an unknown name, go with UNIT_NONE. */
const char *unit_name(enum unit unit);
enum unit unit_named(const char *name);

#endif
