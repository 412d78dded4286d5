// SPDX-License-Identifier: GPL-2.0
/* The kinds of value in a lab file. */
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

#define NAMES_MAX (4 * LAB_LINKS_MAX)

size_t file_count(const struct node *list)
{
	if (!list || list->kind == NODE_NULL)
		return 0;
	return list->kind == NODE_LIST ? list->count : 1;
}

struct node *file_item(struct node *list, size_t index)
{
	return list->kind == NODE_LIST ? list->items[index] : list;
}

int file_blame(const struct node *node)
{
	char *cause = xstrdup(failure_message());
	int err;

	failure_clear();
	err = node_fail(node, "%s", cause);
	free(cause);
	return err;
}

bool file_is_key(const char *key, const char *const *keys)
{
	while (*keys && !same_name(key, *keys))
		keys++;
	return *keys;
}

static int refuse_key(const struct node *item, const char *const *keys)
{
	struct suggestion near = { .typed = item->key };
	char *all = NULL;
	int err;

	for (; *keys; keys++) {
		suggestion_offer(&near, *keys);
		text_append(&all, ", ", "%s", *keys);
	}
	if (near.best)
		err = node_fail(item, "unknown key; did you mean '%s'?", near.best);
	else
		err = node_fail(item, "unknown key; use one of %s", all);
	free(all);
	return err;
}

int file_check_keys(const struct node *map, const char *const *keys)
{
	int err = node_expect(map, NODE_MAP);

	for (size_t i = 0; !err && map && i < map->count; i++) {
		if (strcmp(map->items[i]->key, "<<") && !file_is_key(map->items[i]->key, keys))
			err = refuse_key(map->items[i], keys);
	}
	return err;
}

int file_quantity(struct node *node, enum unit unit, double min, double max, double *value)
{
	const char *text = NULL;
	int err = node_text(node, &text);

	if (!text)
		return err;
	/* A bare number would be nanoseconds, which nobody means. */
	if (parse_real(text, unit, value) ||
	    (unit == UNIT_NS && *value && !text[strspn(text, "0123456789.")]))
		return node_fail(node, "'%.60s' is not %s", text, unit_describe(unit));
	if (!(*value >= min && *value <= max))
		return node_fail(node, "'%.60s' is out of range; use %s to %s", text,
				 human(min, unit).text, human(max, unit).text);
	return 0;
}

int file_ip(const struct node *place, const char *text, struct ip *ip)
{
	if (ip_read(text, ip))
		return 0;
	return node_fail(place, "'%.60s' is not an address; write it as in 10.0.0.1 or fd00::/64",
			 text);
}

static int expand(struct lab *lab, const char *pattern, struct name_list *names)
{
	int err = names_expand(pattern, names);

	lab->names_read += names->count;
	if (!err && lab->names_read > NAMES_MAX)
		return fail(EXIT_USAGE,
			    "the file has more than %d names, with ranges expanded; repeat fewer",
			    NAMES_MAX);
	return err;
}

int file_select(struct lab *lab, const struct node *place, const char *pattern,
		struct node_list *found)
{
	struct name_list names = {};
	int err = expand(lab, pattern, &names);

	for (size_t i = 0; !err && i < names.count; i++) {
		struct lab_node *node = lab_need(lab, names.items[i]);

		if (node)
			list_push(*found, node);
		err = !node;
	}
	names_free(&names);
	return err ? file_blame(place) : 0;
}

static int declare(struct lab *lab, const struct node *place, const char *name, enum lab_kind kind,
		   struct node_list *found)
{
	struct lab_node *node = lab_find(lab, name);

	/* A host may be named again, to add to the settings of its range. */
	if (node && (kind != LAB_HOST || node->kind != kind))
		return node_fail(place, "'%s' is already the %s on line %zu; rename one of them",
				 name, lab_kind_name(node->kind), node->source->line);
	if (!strcasecmp(name, "all") || !strcasecmp(name, "localhost"))
		return node_fail(place, "the name '%s' is reserved; choose another", name);
	if (!node && lab->nodes.count == LAB_NODES_MAX)
		return node_fail(place,
				 "a lab has at most %d hosts, switches and routers; use fewer",
				 LAB_NODES_MAX);
	if (!node) {
		node = lab_add_node(lab, name, kind);
		node->source = place;
	}
	list_push(*found, node);
	return 0;
}

int file_declare(struct lab *lab, const struct node *place, const char *pattern, enum lab_kind kind,
		 struct node_list *found)
{
	struct name_list names = {};
	int err = expand(lab, pattern, &names) ? file_blame(place) : 0;

	for (size_t i = 0; !err && i < names.count; i++)
		err = declare(lab, place, names.items[i], kind, found);
	names_free(&names);
	return err;
}

int file_each_pattern(struct node *node,
		      int (*visit)(void *context, struct node *place, const char *pattern,
				   struct node *settings),
		      void *context)
{
	int err = 0;

	if (node && node->kind == NODE_TEXT)
		return visit(context, node, node->text, NULL);
	for (size_t i = 0; !err && node && i < node->count; i++) {
		struct node *item = node->items[i];

		if (node->kind == NODE_LIST)
			err = file_each_pattern(item, visit, context);
		else if (strcmp(item->key, "<<"))
			err = visit(context, item, item->key, item);
	}
	return err;
}
