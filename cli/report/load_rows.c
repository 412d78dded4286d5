// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/load.h"
#include "report/load_rows.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

/* Stands for a key that no layout declares. Its values settle what it is. */
struct guess {
	struct column column;
	struct guess *next;
	char *key, *heading;
};

struct row_kinds {
	struct row_kind *first;
	struct guess *guesses;
	size_t guess_count;
};

static const struct column no_columns[] = { {} };

static void row_kinds_free(struct json_object *document, void *data)
{
	struct row_kinds *kinds = data;

	for (struct row_kind *kind = kinds->first, *next; kind; kind = next) {
		next = kind->next;
		free(kind->columns.items);
		free(kind->rows);
		free(kind);
	}
	for (struct guess *guess = kinds->guesses, *next; guess; guess = next) {
		next = guess->next;
		free(guess->key);
		free(guess->heading);
		free(guess);
	}
	free(kinds);
}

struct row_kinds *row_kinds_create(struct json_object *document)
{
	struct row_kinds *kinds = xcalloc(1, sizeof(*kinds));

	json_object_set_userdata(document, kinds, row_kinds_free);
	return kinds;
}

struct row_kind *row_kind_of(struct row_kinds *kinds, const void *owner)
{
	struct row_kind *kind = kinds->first;

	while (kind && kind->owner != owner)
		kind = kind->next;
	if (kind)
		return kind;
	kind = xcalloc(1, sizeof(*kind));
	kind->owner = owner;
	kind->next = kinds->first;
	kinds->first = kind;
	return kind;
}

void row_kind_declare(struct row_kind *kind, const struct column *columns)
{
	column_list_add(&kind->columns, columns);
	kind->undeclared_at = kind->columns.count;
}

int failure_add_place(const char *fmt, ...)
{
	char *rest = xstrdup(failure_message()), *step;
	va_list args;
	int err;

	va_start(args, fmt);
	step = xvasprintf(fmt, args);
	va_end(args);
	failure_clear();
	err = fail(EXIT_USAGE, "%s%s", step, rest);
	free(step);
	free(rest);
	return err;
}

static const struct column *add_guess(struct row_kinds *kinds, struct row_kind *kind,
				      const char *key)
{
	struct guess *guess = xcalloc(1, sizeof(*guess));
	const struct column **place;

	guess->key = xstrdup(key);
	guess->heading = kind->has_variables ? text_printable("%s", key) : key_heading(key);
	guess->column = (struct column)COLUMN(guess->key, guess->heading,
					      kind->has_variables ? UNIT_NONE : key_unit(key),
					      kind->undeclared_flags | COLUMN_GUESSED);
	/* Nothing may pass on a value that is perhaps a bound, or within the clock's error. */
	if (!kind->has_variables)
		guess->column.flags |= COLUMN_NEEDS_LOAD |
				       (key_unit(key) == UNIT_NS ? COLUMN_CLOCKED : 0);
	guess->next = kinds->guesses;
	kinds->guesses = guess;
	kinds->guess_count++;

	column_list_append(&kind->columns, &guess->column);
	place = kind->columns.items + kind->undeclared_at++;
	memmove(place + 1, place,
		(kind->columns.count - kind->undeclared_at) * sizeof(struct column *));
	*place = &guess->column;
	return *place;
}

static bool holds_rows(struct json_object *value)
{
	return json_object_is_type(value, json_type_array) && json_object_array_length(value) &&
	       json_object_is_type(json_object_array_get_idx(value, 0), json_type_object);
}

static void refine_guess(struct column *column, struct json_object *value)
{
	enum json_type type = json_object_get_type(value);

	if (holds_rows(value)) {
		column->sub_rows = no_columns;
		column->flags = COLUMN_GUESSED;
	} else if (type == json_type_array) {
		column->flags |= COLUMN_LIST;
	} else if (type == json_type_string || type == json_type_object) {
		column->unit = UNIT_TEXT;
	} else if (type == json_type_boolean && column->unit != UNIT_TEXT) {
		column->unit = UNIT_BOOL;
	}
}

static int check_single(const struct column *column, struct json_object *value)
{
	enum json_type type = json_object_get_type(value);

	if (type == json_type_double && !isfinite(json_object_get_double(value)))
		return fail(EXIT_USAGE, " is not a finite number");
	if (!value || column->flags & COLUMN_GUESSED)
		return 0;
	if (column->unit == UNIT_TEXT)
		return type == json_type_string ? 0 : fail(EXIT_USAGE, " is not text");
	if (column->unit == UNIT_BOOL)
		return type == json_type_boolean ? 0 : fail(EXIT_USAGE, " is not true or false");
	if (type != json_type_int && type != json_type_double)
		return fail(EXIT_USAGE, " is not a number");
	return 0;
}

static int adopt_list(struct row_kinds *kinds, const struct column *column,
		      struct json_object *list)
{
	struct row_kind *kind = column->sub_rows ? row_kind_of(kinds, column) : NULL;

	if (kind && !kind->columns.count)
		row_kind_declare(kind, column->sub_rows);
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		struct json_object *item = json_object_array_get_idx(list, i);

		if (kind ? row_adopt(kinds, kind, item, NULL) : check_single(column, item))
			return failure_add_place("[%zu]", i);
	}
	return 0;
}

static int adopt_value(struct row_kinds *kinds, const struct column *column,
		       struct json_object *value)
{
	bool is_guess = column->flags & COLUMN_GUESSED;
	bool wants_list = column->sub_rows || column->flags & COLUMN_LIST;

	if (!value)
		return 0;
	if (is_guess)
		refine_guess((struct column *)column, value);
	if (json_object_is_type(value, json_type_array) && (wants_list || is_guess))
		return adopt_list(kinds, column, value);
	if (wants_list && !is_guess)
		return fail(EXIT_USAGE, " is not a list");
	return check_single(column, value);
}

/* Keys nearly always come in the order of the columns. */
static const struct column *find_column(const struct row_kind *kind, const char *key, size_t likely)
{
	if (likely < kind->columns.count && !strcmp(kind->columns.items[likely]->key, key))
		return kind->columns.items[likely];
	return column_list_find(&kind->columns, key);
}

static void keep_row(struct row_kind *kind, struct json_object *object, const struct layout *layout)
{
	struct row *row = xcalloc(1, sizeof(*row));

	row->object = object;
	row->layout = layout;
	json_object_set_userdata(object, row, json_object_free_userdata);
	/* Room doubles at each power of two. */
	if (!(kind->row_count & (kind->row_count - 1)))
		kind->rows = xreallocarray(kind->rows, 2 * kind->row_count ?: 1,
					   sizeof(struct row *));
	kind->rows[kind->row_count++] = row;
}

int row_adopt(struct row_kinds *kinds, struct row_kind *kind, struct json_object *object,
	      const struct layout *layout)
{
	size_t index = 0;

	if (!json_object_is_type(object, json_type_object))
		return fail(EXIT_USAGE, " is not an object");
	keep_row(kind, object, layout);

	json_object_object_foreach(object, key, value) {
		const struct column *column = find_column(kind, key, index++);

		if (!column && kinds->guess_count == RESULT_UNDECLARED_KEYS_MAX)
			return fail(EXIT_USAGE, " has too many unknown keys; the most is %d in all",
				    RESULT_UNDECLARED_KEYS_MAX);
		if (adopt_value(kinds, column ?: add_guess(kinds, kind, key), value))
			return failure_add_place(".%s", key);
	}
	return 0;
}

void row_kinds_finish(struct row_kinds *kinds)
{
	for (struct row_kind *kind = kinds->first; kind; kind = kind->next)
		for (size_t i = 0; i < kind->row_count; i++)
			kind->rows[i]->columns = kind->columns;
}
