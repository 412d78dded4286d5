/* SPDX-License-Identifier: GPL-2.0 */
/* Making rows of a stored result's objects. Rows of one kind share one list of columns. */
#ifndef REPORT_LOAD_ROWS_H
#define REPORT_LOAD_ROWS_H

#include "report/document.h"

struct row_kinds;

struct row_kind {
	struct column_list columns;
	size_t undeclared_at; /* the place in them of the next key that is not declared */
	unsigned int undeclared_flags;
	bool has_variables; /* users name those, so their names tell nothing */

	const void *owner;
	struct row **rows;
	size_t row_count;
	struct row_kind *next;
};

/* They last as long as @document. */
struct row_kinds *row_kinds_create(struct json_object *document);

/* The kind that belongs to @owner. A new one has no columns and no rows. */
struct row_kind *row_kind_of(struct row_kinds *kinds, const void *owner);
void row_kind_declare(struct row_kind *kind, const struct column *columns);

/* Refuses a value that does not suit its column, naming it from @object down: ".lost is ...". */
int row_adopt(struct row_kinds *kinds, struct row_kind *kind, struct json_object *object,
	      const struct layout *layout);

/* Gives the rows their columns, once all are known. */
void row_kinds_finish(struct row_kinds *kinds);

/* Puts a step before the place that the recorded failure names. */
int failure_add_place(const char *fmt, ...) __printf(1, 2);

#endif
