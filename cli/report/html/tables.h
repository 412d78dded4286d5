/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of the page. */
#ifndef REPORT_HTML_TABLES_H
#define REPORT_HTML_TABLES_H

#include "report/view.h"

#define HTML_ROWS_MAX 2000

/* With the columns of the terminal's table. */
void write_block(const struct block *block, FILE *stream);

/* With those of @columns that their flags ask for, whatever the rows declare. */
void write_columns(const struct block *block, const struct column *columns, FILE *stream);

/* The trials, paths and so on of each row, folded away. */
void write_sub_rows(const struct block *block, FILE *stream);

#endif
