// SPDX-License-Identifier: GPL-2.0
/* From the parser's events to a tree. libyaml's own loader would set no limits. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "util/document.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/input_file.h"

#define BYTES_MAX (DOCUMENT_MIB_MAX << 20)

struct anchor {
	const struct node *node;
	char name[];
};

struct loader {
	const char *path;
	char *bytes;
	size_t length;
	yaml_parser_t parser;
	yaml_event_t event;
	size_t nodes;
	size_t text_bytes;
	void *anchors; /* for tsearch() */
};

/* The value of "\uXXXX" at @text, or 0. */
static unsigned long escaped_code(const char *text)
{
	char digits[5] = {}, *end;
	unsigned long code;

	if (text[0] != '\\' || text[1] != 'u')
		return 0;
	memcpy(digits, text + 2, strnlen(text + 2, 4));
	code = strtoul(digits, &end, 16);
	return end == digits + 4 ? code : 0;
}

/* JSON writes a character past U+FFFF as two escapes, where the parser takes only YAML's one. */
static void join_surrogates(struct loader *loader)
{
	const char *in = loader->bytes, *end = in + loader->length;
	char *out = loader->bytes;

	if (in[strspn(in, " \t\r\n\xef\xbb\xbf")] != '{')
		return;
	while (in < end) {
		unsigned long high = escaped_code(in);
		unsigned long low = high >> 10 == 0xd800 >> 10 ? escaped_code(in + 6) : 0;

		if (low >> 10 == 0xdc00 >> 10) {
			in += 12;
			out += sprintf(out, "\\U%08lx",
				       0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
			continue;
		}
		if (*in == '\\' && in + 1 < end)
			*out++ = *in++;
		*out++ = *in++;
	}
	*out = '\0';
	loader->length = out - loader->bytes;
}

static int refuse(const struct loader *loader, const char *cause)
{
	return fail(EXIT_USAGE, "%s:%zu: %s", loader->path, loader->event.start_mark.line + 1,
		    cause);
}

static int refuse_past(const struct loader *loader, int limit, const char *what)
{
	return fail(EXIT_USAGE, "%s:%zu: more than %d %s; simplify the file", loader->path,
		    loader->event.start_mark.line + 1, limit, what);
}

/* The parser's own words do not name these, and it may notice them only a line later. */
static const char *likely_remedy(const struct loader *loader, size_t line)
{
	static const char *const remedies[][2] = {
		{ "\n\t", "indent with spaces, not tabs" },
		{ "```", "remove the Markdown fence" },
		{ "\xc2\xa0", "replace the no-break space with a plain one" },
		{ "// ", "remove the comment, or begin it with #" },
	};
	const char *start = loader->bytes, *end = start;

	for (size_t i = 0; i <= line && *end; i++) {
		if (i + 2 == line)
			start = end;
		end = strchrnul(end + 1, '\n');
	}
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++) {
		if (memmem(start, end - start, remedies[i][0], strlen(remedies[i][0])))
			return remedies[i][1];
	}
	return "check the indentation, brackets and quotes up to there";
}

static int next_event(struct loader *loader)
{
	const yaml_parser_t *parser = &loader->parser;
	size_t line = 1;

	yaml_event_delete(&loader->event);
	if (yaml_parser_parse(&loader->parser, &loader->event))
		return 0;
	if (parser->error != YAML_READER_ERROR)
		return fail(EXIT_USAGE, "%s:%zu: not valid YAML or JSON: %s; %s", loader->path,
			    parser->problem_mark.line + 1, parser->problem ?: "out of memory",
			    likely_remedy(loader, parser->problem_mark.line));

	for (size_t i = 0; i < parser->problem_offset && i < loader->length; i++)
		line += loader->bytes[i] == '\n';
	return fail(EXIT_USAGE, "%s:%zu: %s; save the file as UTF-8 text", loader->path, line,
		    parser->problem);
}

static struct node *add_item(struct node *parent, const char *key, size_t line)
{
	struct node *node = xcalloc(1, sizeof(*node));

	node->key = key ? xstrdup(key) : NULL;
	node->line = line;
	node->parent = parent;
	if (!(parent->count & (parent->count - 1)))
		parent->items = xreallocarray(parent->items, 2 * parent->count ?: 1, sizeof(node));
	parent->items[parent->count++] = node;
	return node;
}

static int check_limits(struct loader *loader, const struct node *node, unsigned int depth)
{
	loader->text_bytes += strlen(node->key ?: "") + strlen(node->text ?: "");
	if (depth > DOCUMENT_DEPTH_MAX)
		return refuse_past(loader, DOCUMENT_DEPTH_MAX, "levels of nesting");
	if (++loader->nodes > DOCUMENT_NODES_MAX)
		return refuse_past(loader, DOCUMENT_NODES_MAX, "values, with aliases expanded");
	if (loader->text_bytes > 2 * BYTES_MAX)
		return refuse_past(loader, 2 * DOCUMENT_MIB_MAX, "MiB, with aliases expanded");
	return 0;
}

static int copy_node(struct loader *loader, struct node *to, const struct node *from,
		     unsigned int depth)
{
	int err;

	to->kind = from->kind;
	to->text = from->text ? xstrdup(from->text) : NULL;
	err = check_limits(loader, to, depth);
	for (size_t i = 0; !err && i < from->count; i++) {
		const struct node *item = from->items[i];

		err = copy_node(loader, add_item(to, item->key, item->line), item, depth + 1);
	}
	return err;
}

static struct anchor *new_anchor(const yaml_char_t *name, const struct node *node)
{
	size_t size = strlen((const char *)name) + 1;
	struct anchor *anchor = xcalloc(1, sizeof(*anchor) + size);

	anchor->node = node;
	memcpy(anchor->name, name, size);
	return anchor;
}

static int compare_anchors(const void *a, const void *b)
{
	return strcmp(((const struct anchor *)a)->name, ((const struct anchor *)b)->name);
}

/* Takes over @anchor, which replaces any of its name. */
static void keep_anchor(struct loader *loader, struct anchor *anchor)
{
	struct anchor **slot = must_alloc(tsearch(anchor, &loader->anchors, compare_anchors));

	if (*slot != anchor)
		free(*slot);
	*slot = anchor;
}

static int load_alias(struct loader *loader, struct node *node, unsigned int depth)
{
	struct anchor *wanted = new_anchor(loader->event.data.alias.anchor, NULL);
	struct anchor **found = tfind(wanted, &loader->anchors, compare_anchors);

	free(wanted);
	if (!found)
		return refuse(loader, "this alias refers to no anchor that is complete before it");
	return copy_node(loader, node, (*found)->node, depth);
}

/* A map that is being loaded. */
struct open_map {
	struct node *node;
	unsigned int depth; /* of its items */
	void *keys;	    /* its items, for tsearch() */
};

static int compare_keys(const void *a, const void *b)
{
	return name_order(((const struct node *)a)->key, ((const struct node *)b)->key);
}

static struct node *find_key(const struct open_map *map, const char *key)
{
	struct node **found = tfind(&(struct node){ .key = (char *)key }, &map->keys, compare_keys);

	return found ? *found : NULL;
}

static struct node *add_key(struct open_map *map, const char *key, size_t line)
{
	struct node *node = add_item(map->node, key, line);

	must_alloc(tsearch(node, &map->keys, compare_keys));
	return node;
}

/* YAML's "<<": the keys of @from, a map or a list of them, that @map lacks. */
static int merge(struct loader *loader, struct open_map *map, const struct node *from)
{
	int err = from->kind == NODE_LIST ? 0 : node_expect(from, NODE_MAP);

	for (size_t i = 0; !err && i < from->count; i++) {
		const struct node *item = from->items[i];

		if (from->kind == NODE_LIST)
			err = merge(loader, map, item);
		else if (!find_key(map, item->key))
			err = copy_node(loader, add_key(map, item->key, item->line), item,
					map->depth);
	}
	return err;
}

static int load_node(struct loader *loader, struct node *node, unsigned int depth);

static int load_pair(struct loader *loader, struct open_map *map)
{
	const char *key = (char *)loader->event.data.scalar.value;
	const struct node *twin;
	struct node *node;

	if (loader->event.type != YAML_SCALAR_EVENT)
		return refuse(loader, "a key must be a word; fill in any {{ template }} first");
	twin = find_key(map, key);
	node = add_key(map, key, loader->event.start_mark.line + 1);
	if (twin)
		return node_fail(node, "already given on line %zu; keep one of them", twin->line);
	return next_event(loader) ?: load_node(loader, node, map->depth);
}

static void keep_item(void *item)
{
}

static int load_map(struct loader *loader, struct node *node, unsigned int depth)
{
	struct open_map map = { .node = node, .depth = depth + 1 };
	struct node *merged;
	int err;

	while (!(err = next_event(loader)) && loader->event.type != YAML_MAPPING_END_EVENT) {
		err = load_pair(loader, &map);
		if (err)
			break;
	}
	merged = err ? NULL : find_key(&map, "<<");
	if (merged) {
		node_skip(merged);
		err = merge(loader, &map, merged);
	}
	tdestroy(map.keys, keep_item);
	return err;
}

static int load_list(struct loader *loader, struct node *list, unsigned int depth)
{
	int err;

	while (!(err = next_event(loader)) && loader->event.type != YAML_SEQUENCE_END_EVENT) {
		err = load_node(loader, add_item(list, NULL, loader->event.start_mark.line + 1),
				depth + 1);
		if (err)
			break;
	}
	return err;
}

static int load_scalar(struct loader *loader, struct node *node, unsigned int depth)
{
	const char *text = (char *)loader->event.data.scalar.value;

	if (strlen(text) != loader->event.data.scalar.length)
		return refuse(loader, "a value holds a zero byte; remove it");
	if (loader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
	    (*text && strcmp(text, "~") && strcasecmp(text, "null"))) {
		node->kind = NODE_TEXT;
		node->text = xstrdup(text);
	}
	return check_limits(loader, node, depth);
}

static int load_node(struct loader *loader, struct node *node, unsigned int depth)
{
	const yaml_event_t *event = &loader->event;
	struct anchor *anchor;
	int err;

	if (event->type == YAML_ALIAS_EVENT)
		return load_alias(loader, node, depth);

	/* The anchor comes first in all three kinds of event. */
	anchor = event->data.scalar.anchor ? new_anchor(event->data.scalar.anchor, node) : NULL;
	if (event->type == YAML_SCALAR_EVENT) {
		err = load_scalar(loader, node, depth);
	} else if (event->type == YAML_MAPPING_START_EVENT) {
		node->kind = NODE_MAP;
		err = check_limits(loader, node, depth) ?: load_map(loader, node, depth);
	} else {
		node->kind = NODE_LIST;
		err = check_limits(loader, node, depth) ?: load_list(loader, node, depth);
	}

	if (anchor)
		keep_anchor(loader, anchor);
	return err;
}

/* Empty documents, as a stray "---" makes, are passed over. */
static int load_stream(struct loader *loader, struct node *root)
{
	const yaml_event_t *event = &loader->event;
	int err;

	while (!(err = next_event(loader)) && event->type != YAML_STREAM_END_EVENT) {
		if (event->type == YAML_STREAM_START_EVENT ||
		    event->type == YAML_DOCUMENT_START_EVENT ||
		    event->type == YAML_DOCUMENT_END_EVENT ||
		    (event->type == YAML_SCALAR_EVENT && !event->data.scalar.length))
			continue;
		if (root->kind != NODE_NULL)
			return refuse(loader, "a second document begins; keep one to a file");
		root->line = event->start_mark.line + 1;
		err = load_node(loader, root, 1);
		if (err)
			break;
	}
	return err;
}

int document_load(const char *path, struct node **root)
{
	struct loader loader = { .path = path };
	int err;

	*root = xcalloc(1, sizeof(**root));
	**root = (struct node){ .key = xstrdup(path), .line = 1, .read = true };
	err = read_whole_file(path, BYTES_MAX, &loader.bytes, &loader.length);
	if (!err) {
		join_surrogates(&loader);
		must_alloc(yaml_parser_initialize(&loader.parser) ? &loader : NULL);
		yaml_parser_set_input_string(&loader.parser, (yaml_char_t *)loader.bytes,
					     loader.length);
		err = load_stream(&loader, *root);
		yaml_event_delete(&loader.event);
		yaml_parser_delete(&loader.parser);
	}

	tdestroy(loader.anchors, free);
	free(loader.bytes);
	if (err) {
		node_free(*root);
		*root = NULL;
	}
	return err;
}

void node_free(struct node *node)
{
	if (!node)
		return;
	for (size_t i = 0; i < node->count; i++)
		node_free(node->items[i]);
	free(node->items);
	free(node->key);
	free(node->text);
	free(node);
}
