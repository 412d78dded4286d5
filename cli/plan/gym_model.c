// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "plan/fields.h"
#include "plan/gym.h"
#include "plan/gym_model.h"

enum model_kind {
	MODEL_TEXT,
	MODEL_WHOLE,
	MODEL_FLAG,
	MODEL_WORKFLOW,
	MODEL_TEXTS,
	MODEL_CONTAINER,
	MODEL_LIST, /* whose key is its first member */
};

struct model {
	const char *name;
	enum model_kind kind;
	const struct model *members;
};

/* clang-format off */
#define TEXT(name)		{ name, MODEL_TEXT, NULL }
#define WHOLE(name)		{ name, MODEL_WHOLE, NULL }
#define TEXTS(name)		{ name, MODEL_TEXTS, NULL }
#define CONTAINER(name, ...)	{ name, MODEL_CONTAINER, (const struct model[]){ __VA_ARGS__, {} } }
#define LIST(name, ...)		{ name, MODEL_LIST, (const struct model[]){ __VA_ARGS__, {} } }

#define HEADER		TEXT("id"), TEXT("name"), TEXT("version"), TEXT("description")
#define PARAMETERS	LIST("parameters", TEXT("input"), TEXT("value"))

static const struct model tool[] = {
	WHOLE("id"), WHOLE("instances"), TEXT("name"), PARAMETERS,
	CONTAINER("sched", WHOLE("from"), WHOLE("until"), WHOLE("duration"), WHOLE("interval"),
		  WHOLE("repeat")),
	{}
};

static const struct model scenario_node[] = {
	TEXT("id"), TEXT("type"), TEXT("image"), TEXT("format"), TEXT("role"),
	CONTAINER("resources",
		  CONTAINER("cpu", WHOLE("vcpus"), TEXT("cpu_bw"), TEXT("pinning")),
		  CONTAINER("memory", WHOLE("size"), TEXT("unit")),
		  CONTAINER("storage", WHOLE("size"), TEXT("unit"), TEXT("volumes"))),
	LIST("connection_points", TEXT("id"), TEXT("interface"), TEXT("type"), TEXT("address")),
	LIST("relationships", TEXT("name"), TEXT("type"), TEXT("target")),
	LIST("lifecycle", { "workflow", MODEL_WORKFLOW, NULL }, TEXT("name"), PARAMETERS,
	     TEXTS("implementation")),
	{}
};

static const struct model descriptor_members[] = {
	HEADER,
	CONTAINER("experiments", WHOLE("trials"), WHOLE("tests")),
	CONTAINER("scenario",
		  { "nodes", MODEL_LIST, scenario_node },
		  LIST("links", TEXT("id"), TEXT("name"), TEXT("type"), TEXT("network"),
		       TEXTS("connection_points")),
		  LIST("policies", TEXT("name"), TEXT("type"), TEXT("targets"), TEXT("action"))),
	CONTAINER("proceedings",
		  LIST("agents", TEXT("uuid"), TEXT("name"), { "probers", MODEL_LIST, tool }),
		  LIST("monitors", TEXT("uuid"), TEXT("name"), { "listeners", MODEL_LIST, tool })),
	{}
};

static const struct model report_members[] = {
	HEADER, TEXT("author"),
	CONTAINER("vnf", HEADER, TEXT("author")),
	CONTAINER("environment", TEXT("name"), TEXT("description"), { "deploy", MODEL_FLAG, NULL },
		  CONTAINER("orchestrator", TEXT("name"), TEXT("type"), TEXT("description"),
			    PARAMETERS)),
	CONTAINER("inputs",
		  LIST("variables", TEXT("name"), TEXT("path"), TEXT("type"), TEXT("class"),
		       TEXTS("values"))),
	{}
};
/* clang-format on */

const struct model *const gym_descriptor_model = descriptor_members;
const struct model *const gym_report_model = report_members;

void gym_drop_module_names(struct node *root)
{
	gym_each(item, root) {
		char *colon = item->key && !strncmp(item->key, "vnf-", 4) ? strchr(item->key, ':')
									  : NULL;

		if (colon)
			memmove(item->key, colon + 1, strlen(colon));
	}
}

static int compare_keys(const void *a, const void *b)
{
	return strverscmp((*(struct node *const *)a)->key, (*(struct node *const *)b)->key);
}

void gym_sort_lists(struct node *node)
{
	const char *const *lists = STRINGS("links", "agents", "probers", "monitors", "listeners",
					   "outputs", "reports", "snapshots", "evaluations",
					   "series");

	if (node->kind == NODE_MAP && node->count && file_is_key(node->key ?: "", lists))
		qsort(node->items, node->count, sizeof(struct node *), compare_keys);
	gym_each(item, node)
		gym_sort_lists(item);
}

struct node *gym_find_descriptor(struct node *root)
{
	gym_drop_module_names(root);
	if (node_get(root, "scenario") || node_get(root, "proceedings"))
		return root;
	return node_get(node_get(root, "inputs"), "vnfbd");
}

const char *gym_id(struct node *entry, const char *key)
{
	return tree_text(entry, key) ?: entry->key ?: "";
}

struct node *gym_find(struct node *list, const char *key, const char *id)
{
	gym_each(entry, list) {
		if (id && !strcmp(gym_id(entry, key), id))
			return entry;
	}
	return NULL;
}

struct node *gym_parameter(struct node *owner, const char *name)
{
	struct node *entry = gym_find(node_get(owner, "parameters"), "input", name);

	if (entry && entry->kind == NODE_TEXT)
		return *entry->text ? entry : NULL;
	return tree_text(entry, "value") ? node_get(entry, "value") : NULL;
}

const char *gym_point_name(const char *id)
{
	return strchr(id, ':') ? strchr(id, ':') + 1 : id;
}

static struct json_object *conform_leaf(enum model_kind kind, const char *text)
{
	const char *const *workflows = STRINGS("create", "configure", "start", "stop", "delete");
	uint64_t whole;

	if (!text)
		return NULL;
	if (kind == MODEL_FLAG)
		return must_alloc(json_object_new_boolean(!strcasecmp(text, "true")));
	if (kind == MODEL_WHOLE)
		return parse_whole(text, UNIT_NONE, &whole) || whole > UINT32_MAX
			       ? NULL
			       : must_alloc(json_object_new_uint64(whole));
	while (kind == MODEL_WORKFLOW && *workflows && strcasecmp(*workflows, text))
		workflows++;
	return value_from_text(kind == MODEL_WORKFLOW ? *workflows ?: "custom" : text);
}

/* NULL for an entry without its key. */
static struct json_object *conform_entry(const struct model *model, struct node *item)
{
	const struct model *key = model->members;
	struct json_object *entry, *id;

	if (!key)
		return value_from_text(item->text);
	id = conform_leaf(key->kind, gym_id(item, key->name));
	if (!id)
		return NULL;
	entry = gym_conform(model->members, item);
	object_put(entry, key->name, id);
	if (item->text && !strcmp(key->name, "input"))
		field_put_text(entry, "value", item->text);
	return entry;
}

/* The models allow no entry twice. */
static struct json_object *conform_list(const struct model *model, struct node *node)
{
	struct json_object *list = field_list(), *seen = field_map();
	size_t count = node->kind == NODE_TEXT && !model->members ? 1 : node->count;

	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = conform_entry(model,
							  node->count ? node->items[i] : node);
		const char *id = json_object_get_string(
			model->members ? field_get(entry, model->members->name) : entry);

		if (id && !json_object_object_get_ex(seen, id, NULL)) {
			object_put(seen, id, NULL);
			array_append(list, json_object_get(entry));
		}
		json_object_put(entry);
	}
	json_object_put(seen);
	if (field_count(list))
		return list;
	json_object_put(list);
	return NULL;
}

struct json_object *gym_conform(const struct model *model, struct node *node)
{
	struct json_object *map = field_map();

	for (; model->name; model++) {
		struct node *item = node_get_nullable(node, model->name);
		struct json_object *value = NULL;

		if (item && model->kind == MODEL_CONTAINER)
			value = gym_conform(model->members, item);
		else if (item && model->kind >= MODEL_TEXTS)
			value = conform_list(model, item);
		else if (item)
			value = conform_leaf(model->kind, item->text);
		if (value)
			object_put(map, model->name, value);
	}
	return map;
}

/* One step of a path: NAME, or NAME[KEY='ID']. */
struct path_step {
	char *name, *id;
};

static bool read_path_step(char **path, struct path_step *step)
{
	char *at = *path + strspn(*path, "/"), *end = at + strcspn(at, "/[");
	char *colon = memchr(at, ':', end - at), *quote;

	*step = (struct path_step){ .name = colon ? colon + 1 : at };
	if (*end != '[') {
		*path = *end ? end + 1 : end;
		*end = '\0';
		return true;
	}
	*end++ = '\0';
	step->id = strchr(end, '=');
	if (!step->id)
		return false;
	step->id += 1 + strspn(step->id + 1, " ");
	quote = strchr("'\"", *step->id) && *step->id ? step->id++ : NULL;
	end = strchr(step->id, quote ? *quote : ']');
	if (!end || !strchr(end, ']'))
		return false;
	*path = strchr(end, ']') + 1;
	*end = '\0';
	return true;
}

static struct node *find_entry(struct node *list, const struct model *model, const char *id)
{
	bool of_points = !strcmp(model->name, "connection_points");

	gym_each(entry, list) {
		const char *own = gym_id(entry, model->members->name);

		if (id && !strcmp(of_points ? gym_point_name(own) : own,
				  of_points ? gym_point_name(id) : id))
			return entry;
	}
	return NULL;
}

/* Makes containers and leaves that the file left out, but no entry of a list. */
static struct node *follow(struct node *node, char *path)
{
	const struct model *members = descriptor_members;

	while (node && *path) {
		const struct model *model = members;
		struct path_step step;

		if (!members || !read_path_step(&path, &step))
			return NULL;
		while (model->name && strcmp(model->name, step.name))
			model++;
		/* A parameter may be written as "name: value". */
		if (node->kind == NODE_TEXT && !*path && !strcmp(step.name, "value"))
			return node;
		if (!model->name || (node->kind != NODE_MAP && node->kind != NODE_NULL))
			return NULL;
		node->kind = NODE_MAP;
		node = node_get(node, step.name) ?: tree_add(node, step.name, NODE_NULL, NULL);
		if (model->kind == MODEL_LIST)
			node = find_entry(node, model, step.id);
		members = model->members;
	}
	return members || !node || node->count ? NULL : node;
}

int gym_assign(struct node *descriptor, struct node *variable, const char *value)
{
	char *path = xstrdup(tree_text(variable, "path") ?: "");
	struct node *leaf = follow(descriptor, path);

	free(path);
	if (!leaf)
		return node_fail(
			node_get(variable, "path") ?: variable,
			"the path leads to no value of the descriptor; write it as in /scenario/nodes[id='d2']/resources/cpu/vcpus");
	tree_set_text(leaf, xstrdup(value));
	leaf->line = variable->line;
	return 0;
}
