/* SPDX-License-Identifier: GPL-2.0 */
/* Making document trees, and turning them into JSON and back. */
#ifndef PLAN_TREE_H
#define PLAN_TREE_H

#include <json-c/json.h>

#include "util/document.h"

/* An empty map, whose errors name the file and line of @place. */
struct node *tree_create(const struct node *place);

/* Both take the line of @place, or with NULL that of @parent. @key is NULL in a list. */
struct node *tree_add(struct node *parent, const char *key, enum node_kind kind,
		      const struct node *place);
struct node *tree_add_text(struct node *parent, const char *key, const struct node *place,
			   const char *fmt, ...) __printf(4, 5);

/* Takes over @text. */
void tree_set_text(struct node *node, char *text);

/* A root of its own, even where @node is part of a larger tree. */
struct node *tree_copy(const struct node *node);

/* NULL unless there is a single value under @key, and it is not blank. */
const char *tree_text(struct node *map, const char *key);
bool tree_has_key(const struct node *node, const char *key);

/* Every value becomes text, in either direction. */
struct json_object *tree_to_json(const struct node *node);
struct node *tree_from_json(struct json_object *json);

#endif
