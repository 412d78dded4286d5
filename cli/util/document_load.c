// SPDX-License-Identifier: GPL-2.0
/* From the parser's events to a tree. libyaml's own loader would set no limits. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "util/document.h"
#include "util/alloc.h"
#include "util/error.h"

#define BYTES_MAX (DOCUMENT_MIB_MAX << 20)
#define KEYS_MAX  256

struct anchor {
	char *name;
	const struct node *node;
};

struct loader {
	const char *path;
	unsigned char *bytes;
	size_t length;
	yaml_parser_t parser;
	yaml_event_t event;
	size_t nodes;
	size_t text_bytes;
	struct anchor anchors[DOCUMENT_ANCHORS_MAX];
	size_t anchor_count;
};

static int read_file(struct loader *loader)
{
	FILE *file = fopen(loader->path, "re");
	int err = 0;

	if (!file)
		return fail(EXIT_USAGE, "cannot read '%s': %s", loader->path, strerror(errno));
	loader->bytes = xcalloc(BYTES_MAX + 1, 1);
	loader->length = fread(loader->bytes, 1, BYTES_MAX + 1, file);
	if (ferror(file))
		err = fail(EXIT_USAGE, "cannot read '%s': %s", loader->path, strerror(errno));
	else if (loader->length > BYTES_MAX)
		err = fail(EXIT_USAGE, "%s is larger than %d MiB; use ranges or counters for lists",
			   loader->path, DOCUMENT_MIB_MAX);
	fclose(file);
	return err;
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
		{ "\\ud", "write the character itself in place of its escapes" },
	};
	const char *text = (const char *)loader->bytes, *start = text, *end = text;

	for (size_t i = 0; i <= line && *end; i++) {
		if (i + 1 == line)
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

static int load_alias(struct loader *loader, struct node *node, unsigned int depth)
{
	const char *name = (char *)loader->event.data.alias.anchor;

	for (size_t i = loader->anchor_count; i--;) {
		if (!strcmp(loader->anchors[i].name, name))
			return copy_node(loader, node, loader->anchors[i].node, depth);
	}
	return refuse(loader, "this alias refers to no anchor that is complete before it");
}

static const struct node *find_key(const struct node *map, const char *key)
{
	for (size_t i = 0; i < map->count; i++) {
		if (same_name(map->items[i]->key, key))
			return map->items[i];
	}
	return NULL;
}

/* YAML's "<<": the keys of @from, a map or a list of them, that @map lacks. */
static int merge(struct loader *loader, struct node *map, const struct node *from,
		 unsigned int depth)
{
	int err = from->kind == NODE_LIST ? 0 : node_expect(from, NODE_MAP);

	for (size_t i = 0; !err && i < from->count; i++) {
		const struct node *item = from->items[i];

		if (from->kind == NODE_LIST)
			err = merge(loader, map, item, depth);
		else if (map->count == KEYS_MAX)
			err = refuse_past(loader, KEYS_MAX, "keys in one map");
		else if (!find_key(map, item->key))
			err = copy_node(loader, add_item(map, item->key, item->line), item, depth);
	}
	return err;
}

static int load_node(struct loader *loader, struct node *node, unsigned int depth);

static int load_pair(struct loader *loader, struct node *map, unsigned int depth)
{
	const char *key = (char *)loader->event.data.scalar.value;
	const struct node *twin;
	struct node *node;

	if (loader->event.type != YAML_SCALAR_EVENT)
		return refuse(loader, "a key must be a word; fill in any {{ template }} first");
	if (map->count == KEYS_MAX)
		return refuse_past(loader, KEYS_MAX, "keys in one map");
	twin = find_key(map, key);
	node = add_item(map, key, loader->event.start_mark.line + 1);
	if (twin)
		return node_fail(node, "already given on line %zu; keep one of them", twin->line);
	return next_event(loader) ?: load_node(loader, node, depth);
}

static int load_map(struct loader *loader, struct node *map, unsigned int depth)
{
	struct node *merged;
	int err;

	while (!(err = next_event(loader)) && loader->event.type != YAML_MAPPING_END_EVENT) {
		err = load_pair(loader, map, depth + 1);
		if (err)
			break;
	}
	merged = err ? NULL : (struct node *)find_key(map, "<<");
	if (!merged)
		return err;
	node_skip(merged);
	return merge(loader, map, merged, depth + 1);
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
	const yaml_char_t *anchor;
	char *name;
	int err;

	if (event->type == YAML_ALIAS_EVENT)
		return load_alias(loader, node, depth);

	/* The anchor comes first in all three kinds of event. */
	anchor = event->data.scalar.anchor;
	name = anchor ? xstrdup((const char *)anchor) : NULL;
	if (event->type == YAML_SCALAR_EVENT) {
		err = load_scalar(loader, node, depth);
	} else if (event->type == YAML_MAPPING_START_EVENT) {
		node->kind = NODE_MAP;
		err = check_limits(loader, node, depth) ?: load_map(loader, node, depth);
	} else {
		node->kind = NODE_LIST;
		err = check_limits(loader, node, depth) ?: load_list(loader, node, depth);
	}

	if (!err && name && loader->anchor_count == DOCUMENT_ANCHORS_MAX)
		err = refuse_past(loader, DOCUMENT_ANCHORS_MAX, "anchors");
	if (!err && name)
		loader->anchors[loader->anchor_count++] = (struct anchor){ name, node };
	else
		free(name);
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
	err = read_file(&loader);
	if (!err) {
		must_alloc(yaml_parser_initialize(&loader.parser) ? &loader : NULL);
		yaml_parser_set_input_string(&loader.parser, loader.bytes, loader.length);
		err = load_stream(&loader, *root);
		yaml_event_delete(&loader.event);
		yaml_parser_delete(&loader.parser);
	}

	for (size_t i = 0; i < loader.anchor_count; i++)
		free(loader.anchors[i].name);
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
