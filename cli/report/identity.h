/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the rows of a result apart. The caller frees every text. */
#ifndef REPORT_IDENTITY_H
#define REPORT_IDENTITY_H

#include "report/view.h"

/* Appends the columns that say what @row is a measurement of. */
void identity_list(const struct row *row, struct column_list *list);

/* The same, less those that all rows of its test in @block agree in. One is always left. */
void identity_list_telling(const struct block *block, const struct row *row,
			   struct column_list *list);

/* "frame_size 64, load_percent 90". Null values, and zeros that a table would hide, are left out. */
char *identity_name(const struct row *row, const struct column_list *columns);

/* For people: "64 B, Load 90%". */
char *identity_label(const struct row *row, const struct column_list *columns);

/* Equal for rows that agree in @columns, whichever result they are from and in whatever order. */
char *identity_key(const struct row *row, const struct column_list *columns);

/* The name of the test that made @row. */
const char *row_test(const struct result *result, const struct row *row);

#endif
