// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "plan/fields.h"
#include "util/alloc.h"

struct json_object *field_map(void)
{
	return must_alloc(json_object_new_object());
}

struct json_object *field_list(void)
{
	return must_alloc(json_object_new_array());
}

struct json_object *field_get(struct json_object *map, const char *key)
{
	return json_object_object_get(map, key);
}

const char *field_text(struct json_object *map, const char *key)
{
	struct json_object *value = field_get(map, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

double number_of(struct json_object *value)
{
	enum json_type type = json_object_get_type(value);
	bool numeric = type == json_type_int || type == json_type_double ||
		       type == json_type_boolean;
	double number = numeric ? json_object_get_double(value) : NAN;

	return isfinite(number) ? number : NAN;
}

double field_number(struct json_object *map, const char *key)
{
	return number_of(field_get(map, key));
}

size_t field_ordinal(struct json_object *map, const char *key, size_t max)
{
	double number = field_number(map, key);

	return number >= 1 && number <= (double)max && number == floor(number) ? (size_t)number : 0;
}

struct field field_from(struct lh_entry *entry)
{
	if (!entry)
		return (struct field){};
	return (struct field){ lh_entry_k(entry), lh_entry_v(entry), lh_entry_next(entry) };
}

struct field field_first(struct json_object *map)
{
	struct lh_table *table = json_object_get_object(map);

	return field_from(table ? lh_table_head(table) : NULL);
}

size_t field_count(struct json_object *list)
{
	return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

struct json_object *field_item(struct json_object *list, size_t index)
{
	return index < field_count(list) ? json_object_array_get_idx(list, index) : NULL;
}

void field_put_text(struct json_object *map, const char *key, const char *text)
{
	if (text)
		object_put(map, key, value_from_text(text));
}

static struct json_object *from_number(double number)
{
	struct quantity_text plain = plain_number(number);

	if (!isfinite(number))
		return NULL;
	return must_alloc(json_object_new_double_s(strtod(plain.text, NULL), plain.text));
}

void field_put_number(struct json_object *map, const char *key, double number)
{
	if (isfinite(number))
		object_put(map, key, from_number(number));
}

void field_append_number(struct json_object *list, double number)
{
	array_append(list, from_number(number));
}

struct json_object *field_need_list(struct json_object *map, const char *key)
{
	if (!field_get(map, key))
		object_put(map, key, field_list());
	return field_get(map, key);
}

struct json_object *field_need_map(struct json_object *map, const char *key)
{
	if (!field_get(map, key))
		object_put(map, key, field_map());
	return field_get(map, key);
}

struct json_object *field_add_entry(struct json_object *map, const char *key)
{
	struct json_object *entry = field_map();

	array_append(field_need_list(map, key), entry);
	return entry;
}

const char *field_serialize(struct json_object *value)
{
	return must_alloc(
		(void *)json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
}
