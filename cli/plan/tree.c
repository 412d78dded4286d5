// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "lab/lab.h"
#include "plan/fields.h"
#include "plan/tree.h"
#include "util/text.h"

struct node *tree_create(const struct node *place)
{
	struct node *root = xcalloc(1, sizeof(*root));

	*root = (struct node){ .kind = NODE_MAP, .line = place->line, .read = true };
	while (place->parent)
		place = place->parent;
	root->key = xstrdup(place->key);
	return root;
}

struct node *tree_add(struct node *parent, const char *key, enum node_kind kind,
		      const struct node *place)
{
	struct node *node = xcalloc(1, sizeof(*node));

	node->kind = kind;
	node->key = key ? xstrdup(key) : NULL;
	node->line = (place ?: parent)->line;
	node->parent = parent;
	return list_push(*parent, node);
}

struct node *tree_add_text(struct node *parent, const char *key, const struct node *place,
			   const char *fmt, ...)
{
	struct node *node = tree_add(parent, key, NODE_TEXT, place);
	va_list args;

	va_start(args, fmt);
	node->text = xvasprintf(fmt, args);
	va_end(args);
	return node;
}

void tree_set_text(struct node *node, char *text)
{
	free(node->text);
	node->text = text;
	node->kind = NODE_TEXT;
}

static struct node *copy_into(struct node *to, const struct node *from)
{
	to->kind = from->kind;
	to->text = from->text ? xstrdup(from->text) : NULL;
	for (size_t i = 0; i < from->count; i++) {
		const struct node *item = from->items[i];

		/* YAML's merge key has done its work when the file was loaded. */
		if (!tree_has_key(item, "<<"))
			copy_into(tree_add(to, item->key, item->kind, item), item);
	}
	return to;
}

struct node *tree_copy(const struct node *node)
{
	return copy_into(tree_create(node), node);
}

const char *tree_text(struct node *map, const char *key)
{
	struct node *node = node_get(map, key);
	const char *text = node && node->text ? text_trim(node->text) : "";

	return *text ? text : NULL;
}

bool tree_has_key(const struct node *node, const char *key)
{
	return node && node->parent && node->key && same_name(node->key, key);
}

struct json_object *tree_to_json(const struct node *node)
{
	struct json_object *json;

	if (node->kind == NODE_NULL || node->kind == NODE_TEXT)
		return value_from_text(node->text);
	json = node->kind == NODE_MAP ? field_map() : field_list();
	for (size_t i = 0; i < node->count; i++) {
		if (node->kind == NODE_MAP)
			object_put(json, node->items[i]->key, tree_to_json(node->items[i]));
		else
			array_append(json, tree_to_json(node->items[i]));
	}
	return json;
}

static struct node *fill_from_json(struct node *node, struct json_object *json)
{
	node->kind = NODE_NULL;
	if (json_object_is_type(json, json_type_object)) {
		node->kind = NODE_MAP;
		json_object_object_foreach(json, key, value)
			fill_from_json(tree_add(node, key, NODE_NULL, NULL), value);
	} else if (json_object_is_type(json, json_type_array)) {
		node->kind = NODE_LIST;
		for (size_t i = 0; i < field_count(json); i++)
			fill_from_json(tree_add(node, NULL, NODE_NULL, NULL), field_item(json, i));
	} else if (json) {
		tree_set_text(node, xstrdup(json_object_get_string(json)));
	}
	return node;
}

struct node *tree_from_json(struct json_object *json)
{
	return fill_from_json(tree_create(&(struct node){ .key = "" }), json);
}
