// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/document.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

enum value_kind {
	VALUE_NUMBER,
	VALUE_TEXT,
	VALUE_BOOL,
	VALUE_ROWS,
};

struct json_object *value_from_text(const char *text)
{
	struct json_object *value;
	char *valid;

	if (!text)
		return NULL;
	valid = text_valid_utf8(text);
	value = must_alloc(json_object_new_string(valid));
	free(valid);
	return value;
}

char *value_to_text(struct json_object *value)
{
	char *text = NULL;
	FILE *stream;
	size_t size;

	if (!json_object_is_type(value, json_type_array))
		return xstrdup(json_object_get_string(value) ?: "");
	stream = must_alloc(open_memstream(&text, &size));
	for (size_t i = 0; i < json_object_array_length(value); i++)
		fprintf(stream, "%s%s", i ? "," : "",
			json_object_get_string(json_object_array_get_idx(value, i)) ?: "");
	fclose(stream);
	return text;
}

void object_put(struct json_object *object, const char *key, struct json_object *value)
{
	must_alloc(json_object_object_add(object, key, value) ? NULL : object);
}

void array_append(struct json_object *array, struct json_object *value)
{
	must_alloc(json_object_array_add(array, value) ? NULL : array);
}

static void row_free(struct json_object *object, void *data)
{
	struct row *row = data;

	free(row->columns.items);
	free(row);
}

void row_declare(struct row *row, const struct column *columns)
{
	size_t first_new = row->columns.count;

	column_list_add(&row->columns, columns);
	for (size_t i = first_new; i < row->columns.count; i++)
		object_put(row->object, row->columns.items[i]->key, NULL);
}

struct row *row_create(const struct column *columns)
{
	struct row *row = xcalloc(1, sizeof(*row));

	row->object = must_alloc(json_object_new_object());
	json_object_set_userdata(row->object, row, row_free);
	row_declare(row, columns);
	return row;
}

struct row *row_in_array(struct json_object *array, size_t index)
{
	return json_object_get_userdata(json_object_array_get_idx(array, index));
}

static enum value_kind column_kind(const struct column *column)
{
	if (column->sub_rows)
		return VALUE_ROWS;
	if (column->unit == UNIT_TEXT)
		return VALUE_TEXT;
	return column->unit == UNIT_BOOL ? VALUE_BOOL : VALUE_NUMBER;
}

static const struct column *checked_column(const struct row *row, const char *key,
					   enum value_kind kind, bool is_list)
{
	const struct column *column = column_list_get(&row->columns, key);

	if (column_kind(column) != kind || is_list != !!(column->flags & COLUMN_LIST))
		bug("the key '%s' is declared with another type", key);
	return column;
}

static void set(struct row *row, const char *key, enum value_kind kind, struct json_object *value)
{
	checked_column(row, key, kind, json_object_is_type(value, json_type_array));
	object_put(row->object, key, value);
}

void row_set_u64(struct row *row, const char *key, uint64_t value)
{
	set(row, key, VALUE_NUMBER, must_alloc(json_object_new_uint64(value)));
}

void row_set_s64(struct row *row, const char *key, int64_t value)
{
	set(row, key, VALUE_NUMBER, must_alloc(json_object_new_int64(value)));
}

void row_set_double(struct row *row, const char *key, double value)
{
	struct quantity_text plain = plain_number(value);
	struct json_object *number = NULL;

	/* Keep what is printed, so that an expectation judges the number that the user sees. */
	if (isfinite(value))
		number = must_alloc(json_object_new_double_s(strtod(plain.text, NULL), plain.text));
	set(row, key, VALUE_NUMBER, number);
}

void row_set_text(struct row *row, const char *key, const char *text)
{
	set(row, key, VALUE_TEXT, value_from_text(text));
}

void row_set_bool(struct row *row, const char *key, bool value)
{
	set(row, key, VALUE_BOOL, must_alloc(json_object_new_boolean(value)));
}

void row_set_u64_list(struct row *row, const char *key, const uint64_t *values, size_t count)
{
	struct json_object *list = must_alloc(json_object_new_array());

	for (size_t i = 0; i < count; i++)
		array_append(list, must_alloc(json_object_new_uint64(values[i])));
	set(row, key, VALUE_NUMBER, list);
}

void row_set_text_list(struct row *row, const char *key, const char *const *texts, size_t count)
{
	struct json_object *list = must_alloc(json_object_new_array());

	for (size_t i = 0; i < count; i++)
		array_append(list, value_from_text(texts[i]));
	set(row, key, VALUE_TEXT, list);
}

struct row *row_add_sub_row(struct row *row, const char *key)
{
	struct row *added = row_create(checked_column(row, key, VALUE_ROWS, false)->sub_rows);

	if (!row_value(row, key))
		object_put(row->object, key, must_alloc(json_object_new_array()));
	array_append(row_value(row, key), added->object);
	return added;
}

struct json_object *row_value(const struct row *row, const char *key)
{
	return json_object_object_get(row->object, key);
}

double row_get_number(const struct row *row, const char *key)
{
	struct json_object *value = row_value(row, key);

	if (json_object_is_type(value, json_type_int) ||
	    json_object_is_type(value, json_type_double))
		return json_object_get_double(value);
	return NAN;
}

const char *row_get_text(const struct row *row, const char *key)
{
	struct json_object *value = row_value(row, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

enum unit row_unit(const struct row *row, const struct column *column)
{
	if (column->flags & COLUMN_OF_METRIC)
		return unit_named(row_get_text(row, "unit"));
	return column->unit;
}

size_t sub_row_count(const struct row *row, const char *key)
{
	struct json_object *list = row_value(row, key);

	if (!json_object_is_type(list, json_type_array) ||
	    !json_object_is_type(json_object_array_get_idx(list, 0), json_type_object))
		return 0;
	return json_object_array_length(list);
}

struct row *sub_row_at(const struct row *row, const char *key, size_t index)
{
	return row_in_array(row_value(row, key), index);
}
