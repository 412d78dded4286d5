/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a result, for its outputs. Commands need only result.h. */
#ifndef REPORT_DOCUMENT_H
#define REPORT_DOCUMENT_H

#include <json-c/json.h>
#include <stdio.h>

#include "report/result.h"

#define DOCUMENT_FORMAT 1

/* Lives as long as its JSON object does. */
struct row {
	struct json_object *object;
	struct column_list columns;
	const struct layout *layout; /* of a row in "results" or "checks" */
};

struct result {
	struct json_object *document;
	const struct layout *layout;
	const struct layout *section; /* of the next row */
	struct row *summary;
	enum verdict verdict;
	/* The tests that called themselves inconclusive. */
	const struct layout **doubted;
	size_t doubted_count;
	bool stored; /* so its rows may have keys that the layout lacks */
};

/* What a suite's rows begin with, and the keys of an entry of "checks". */
extern const struct column section_columns[], check_entry_columns[];

struct row *row_create(const struct column *columns);
void row_declare(struct row *row, const struct column *columns);
struct row *row_in_array(struct json_object *array, size_t index);

/* NULL for null. */
struct json_object *row_value(const struct row *row, const char *key);
enum unit row_unit(const struct row *row, const struct column *column);

/* 0 for null, and for a key that holds no rows. */
size_t sub_row_count(const struct row *row, const char *key);
struct row *sub_row_at(const struct row *row, const char *key, size_t index);

/* A value as CSV has it, with commas between a list's items. The caller frees it. */
char *value_to_text(struct json_object *value);

/* A JSON string that is valid whatever @text holds; NULL gives null. */
struct json_object *value_from_text(const char *text);
struct json_object *value_of_time_now(void);
void object_put(struct json_object *object, const char *key, struct json_object *value);
void array_append(struct json_object *array, struct json_object *value);

struct json_object *result_member(const struct result *result, const char *key);
const char *result_text(const struct result *result, const char *key);
size_t result_row_count(const struct result *result);
struct row *result_row(const struct result *result, size_t index);

/* Every column that a row of @result could have. */
void result_list_columns(const struct result *result, struct column_list *list);

/* @expectation is NULL for a command's own check; @reason may be NULL if it passed. */
void result_record_check(struct result *result, enum verdict verdict, const char *expectation,
			 const char *reason);
/* Whether the test that made @row, which may be the summary, called itself inconclusive. */
bool result_doubts(const struct result *result, const struct row *row);
void result_set_incomplete(struct result *result, const char *reason);
/* False if the test fell back on the built-in switch, where no gate may pass. */
void result_set_ports_named(struct result *result, bool named);
bool result_ports_named(const struct result *result);

/* Works the verdict out afresh from the checks. */
void result_settle_verdict(struct result *result);
/* Leaves the test's own checks. Returns whether there were others. */
bool result_drop_expectations(struct result *result);
/* The enum verdict called @name, which may be NULL, or -1. */
int verdict_find(const char *name);

struct json_object *environment_describe(void);

void result_write_table(const struct result *result, FILE *stream);
void result_write_json(const struct result *result, FILE *stream);
void result_write_csv(const struct result *result, FILE *stream);
void result_write_html(const struct result *result, FILE *stream);
void result_write_junit(const struct result *result, FILE *stream);

#endif
