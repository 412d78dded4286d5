/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values under declared keys. A key that is never set is null. Using a key that is not declared,
 * or a value that does not suit its column, is a bug and aborts.
 */
#ifndef REPORT_ROW_H
#define REPORT_ROW_H

#include <stdbool.h>
#include <stdint.h>

#include "report/column.h"

struct row;

void row_set_u64(struct row *row, const char *key, uint64_t value);
void row_set_s64(struct row *row, const char *key, int64_t value);
/* NaN and infinities give null, so 0.0 / 0 needs no special case. */
void row_set_double(struct row *row, const char *key, double value);
/* The text is copied. NULL gives null. */
void row_set_text(struct row *row, const char *key, const char *text);
void row_set_bool(struct row *row, const char *key, bool value);

/* For COLUMN_LIST. An empty list is not null. */
void row_set_u64_list(struct row *row, const char *key, const uint64_t *values, size_t count);
void row_set_text_list(struct row *row, const char *key, const char *const *texts, size_t count);

/* Append to a COLUMN_SUB_ROWS list. The new row belongs to @row. */
struct row *row_add_sub_row(struct row *row, const char *key);

/* These give NaN and NULL for null, and also for a key that this row does not declare. */
double row_get_number(const struct row *row, const char *key);
const char *row_get_text(const struct row *row, const char *key);

#endif
