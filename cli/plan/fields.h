/* SPDX-License-Identifier: GPL-2.0 */
/* JSON that another program may have written: what is absent or of another type reads as nothing. */
#ifndef PLAN_FIELDS_H
#define PLAN_FIELDS_H

#include "report/document.h"

struct json_object *field_map(void);
struct json_object *field_list(void);

struct json_object *field_get(struct json_object *map, const char *key);
const char *field_text(struct json_object *map, const char *key);
/* NaN for nothing. */
double field_number(struct json_object *map, const char *key);
double number_of(struct json_object *value);
/* 0 unless it is a whole number from 1 to @max. */
size_t field_ordinal(struct json_object *map, const char *key, size_t max);

struct field {
	const char *key; /* NULL past the end */
	struct json_object *value;
	struct lh_entry *next;
};

struct field field_first(struct json_object *map);
struct field field_from(struct lh_entry *entry);

/* The field in hand may be removed. */
#define field_each(at, map) \
	for (struct field at = field_first(map); (at).key; (at) = field_from((at).next))

size_t field_count(struct json_object *list);
struct json_object *field_item(struct json_object *list, size_t index);

/* Each leaves out a NULL or a NaN. */
void field_put_text(struct json_object *map, const char *key, const char *text);
void field_put_number(struct json_object *map, const char *key, double number);
void field_append_number(struct json_object *list, double number);

/* The list or map under @key, which is made if need be. */
struct json_object *field_need_list(struct json_object *map, const char *key);
struct json_object *field_need_map(struct json_object *map, const char *key);
/* Adds a map to the list under @key. */
struct json_object *field_add_entry(struct json_object *map, const char *key);

/* On one line. It lives as long as @value does. */
const char *field_serialize(struct json_object *value);

#endif
