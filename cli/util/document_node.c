// SPDX-License-Identifier: GPL-2.0
/* Reading the tree's values, and naming the place of one that is wrong. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/document.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

static const char *append_path(char **path, const struct node *node)
{
	const char *file;
	size_t index = 0;

	if (!node->parent)
		return node->key;
	file = append_path(path, node->parent);
	while (node->parent->items[index] != node)
		index++;
	if (node->key)
		text_append(path, ".", "%.60s", node->key);
	else
		text_append(path, "", "[%zu]", index);
	return file;
}

static char *__printf(2, 0) describe(const struct node *node, const char *fmt, va_list args)
{
	char *path = NULL, *message = xvasprintf(fmt, args), *line;
	const char *file = append_path(&path, node);

	line = xasprintf("%s:%zu: %s%s%s", file, node->line, path ?: "", path ? ": " : "", message);
	free(message);
	free(path);
	return line;
}

int node_fail(const struct node *node, const char *fmt, ...)
{
	va_list args;
	char *line;
	int err;

	va_start(args, fmt);
	line = describe(node, fmt, args);
	va_end(args);
	err = fail(EXIT_USAGE, "%s", line);
	free(line);
	return err;
}

void node_note(const struct node *node, const char *fmt, ...)
{
	va_list args;
	char *line;

	va_start(args, fmt);
	line = describe(node, fmt, args);
	va_end(args);
	note("%s", line);
	free(line);
}

int name_order(const char *a, const char *b)
{
	for (;; a++, b++) {
		int order;

		while (*a == '_')
			a++;
		while (*b == '_')
			b++;
		order = tolower((unsigned char)*a) - tolower((unsigned char)*b);
		if (order || !*a)
			return order;
	}
}

bool same_name(const char *a, const char *b)
{
	return !name_order(a, b);
}

struct node *node_get(struct node *map, const char *key)
{
	for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
		struct node *item = map->items[i];

		if (!same_name(item->key, key))
			continue;
		item->read = true;
		return item;
	}
	return NULL;
}

struct node *node_get_nullable(struct node *map, const char *key)
{
	struct node *node = node_get(map, key);

	return node && node->kind != NODE_NULL ? node : NULL;
}

void node_skip(struct node *node)
{
	if (!node)
		return;
	node->read = true;
	for (size_t i = 0; i < node->count; i++)
		node_skip(node->items[i]);
}

int node_check_read(const struct node *node)
{
	int err = 0;

	if (node->key && !node->read && (node->text || node->count))
		return node_fail(node, "not supported; check its spelling and place, or remove it");
	for (size_t i = 0; !err && i < node->count; i++)
		err = node_check_read(node->items[i]);
	return err;
}

int node_expect(const struct node *node, enum node_kind kind)
{
	static const char *const names[] = {
		[NODE_NULL] = "nothing",
		[NODE_TEXT] = "a single value",
		[NODE_LIST] = "a list",
		[NODE_MAP] = "keys with values",
	};

	/* A blank may be an empty map or list. A blank number was probably forgotten. */
	if (!node || node->kind == kind ||
	    (node->kind == NODE_NULL && node->key && kind != NODE_TEXT))
		return 0;
	return node_fail(node, "expected %s, but found %s", names[kind], names[node->kind]);
}

int node_text(struct node *node, const char **text)
{
	int err = node_expect(node, NODE_TEXT);

	if (!err && node)
		*text = text_trim(node->text);
	return err;
}

int node_whole(struct node *node, uint64_t min, uint64_t max, uint64_t *value)
{
	const char *text = NULL;
	int err = node_text(node, &text);

	if (text && (parse_whole(text, UNIT_NONE, value) || *value < min || *value > max))
		return node_fail(node, "'%.60s' is not a whole number from %" PRIu64 " to %" PRIu64,
				 text, min, max);
	return err;
}

int node_real(struct node *node, double min, double max, double *value)
{
	const char *text = NULL;
	int err = node_text(node, &text);

	if (text && (parse_real(text, UNIT_NONE, value) || !(*value >= min && *value <= max)))
		return node_fail(node, "'%.60s' is not a number from %g to %g", text, min, max);
	return err;
}

static int refuse_word(const struct node *node, const char *text, const char *const *words)
{
	char *list = NULL;
	int err;

	for (; *words; words++)
		text_append(&list, ", ", "%s", *words);
	err = node_fail(node, "'%.60s' is not supported; use one of %s", text, list);
	free(list);
	return err;
}

int node_word(struct node *node, const char *const *words, int *index)
{
	const char *text = NULL;
	int err = node_text(node, &text);

	for (int i = 0; text && words[i]; i++) {
		if (same_name(words[i], text)) {
			*index = i;
			return 0;
		}
	}
	return text ? refuse_word(node, text, words) : err;
}

/* A key with nothing under it, such as "- udp:", selects too. */
static int infer_choice(struct node *map, const char *const *names, int *index)
{
	const struct node *found = NULL;

	for (size_t i = 0; map && i < map->count; i++) {
		const struct node *item = map->items[i];

		for (int k = 0; names[k]; k++) {
			if (!same_name(item->key, names[k]) || (found && item->kind == NODE_NULL))
				continue;
			if (found && found->kind != NODE_NULL)
				return node_fail(item,
						 "'%s' is given too; select one with 'choice'",
						 found->key);
			found = item;
			*index = k;
		}
	}
	return 0;
}

int node_choose(struct node *map, const char *const *names, int *index, struct node **chosen)
{
	struct node *choice = node_get_nullable(map, "choice");
	int err;

	*chosen = NULL;
	err = node_expect(map, NODE_MAP)
		      ?: choice ? node_word(choice, names, index)
				: infer_choice(map, names, index);
	if (err || *index < 0)
		return err;

	/* Generators write out the defaults of the alternatives as well. */
	*chosen = node_get(map, names[*index]);
	for (int i = 0; names[i]; i++) {
		if (i != *index)
			node_skip(node_get(map, names[i]));
	}
	return 0;
}
