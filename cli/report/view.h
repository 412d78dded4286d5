/* SPDX-License-Identifier: GPL-2.0 */
/* What people are shown of a result, in the terminal and on a page. The caller frees every text. */
#ifndef REPORT_VIEW_H
#define REPORT_VIEW_H

#include "report/document.h"

/* Neighbouring rows of one layout, which make one table. */
struct block {
	const struct result *result;
	const struct layout *layout;
	struct json_object *sub_rows; /* if not the result's own rows */
	size_t first, end;
};

/* Start with { .result = result }. False after the last. */
bool block_next(struct block *block);

/* All of a list of rows; and all the sub-rows that @row has under @key. */
struct block block_of_rows(const struct result *result, struct json_object *rows);
struct block block_of_sub_rows(const struct result *result, const struct row *row, const char *key);

const struct row *block_row(const struct block *block, size_t index);

/* Appends the table's columns. */
void block_choose_columns(const struct block *block, struct column_list *shown);

/* Appends @column unless its flags hide it in every row. */
void block_offer_column(const struct block *block, const struct column *column,
			struct column_list *shown);

/* Whether @column's SHOW flags ask for it on account of @row, and whether they do not hide it. */
bool row_shows(const struct row *row, const struct column *column);
bool row_wants(const struct row *row, const struct column *column);

bool column_aligns_left(const struct column *column);
/* From COLUMN_SHOWN_ROWS(). */
bool column_has_table(const struct column *column);

/* Whether the device can do at least the value, for the tester was the limit. */
bool cell_is_bound(const struct row *row, const struct column *column);

/* Rounded, with its unit, and safe for a terminal. */
char *cell_text(const struct row *row, const struct column *column);

/* "throughput on a, b at 10 Gbit/s, engine kmod" */
char *result_heading(const struct result *result);

/* The command as it could be typed again. */
char *result_command_line(const struct result *result);

/* One line for an entry of "checks". */
char *check_describe(const struct row *check);

#endif
