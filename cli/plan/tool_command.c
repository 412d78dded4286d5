// SPDX-License-Identifier: GPL-2.0
/* Any command: as a probe it prints JSON, and as a hook it need only succeed. */
#include <stdlib.h>

#include "lab/file.h"
#include "plan/step.h"
#include "util/error.h"

static int build(struct step *step, const struct venue *venue)
{
	struct node *map = step->source->kind == NODE_TEXT ? NULL : step->source;
	struct node *command = map ? node_get(map, "command") : step->source;
	int err = file_check_keys(map, step->role == STEP_HOOK
					       ? STRINGS("command", "node", "host", "timeout")
					       : STRINGS("command", STEP_KEYS));

	if (err)
		return err;
	if (!file_count(command))
		return node_fail(step->source,
				 "'command' is missing; give a shell script or a list of words");
	if (command->kind == NODE_TEXT) {
		words_add(&step->argv, "sh");
		words_add(&step->argv, "-c");
	}
	for (size_t i = 0; !err && i < file_count(command); i++) {
		err = node_expect(file_item(command, i), NODE_TEXT);
		if (!err)
			words_add(&step->argv, "%s", file_item(command, i)->text);
	}
	step->open_ended = true;
	step->schedule.timeout_ns = STEP_TIMEOUT_NS;
	return err;
}

/* {"end": {"bytes": 1}} has the key "end.bytes". */
static void flatten(struct json_object *row, const char *path, struct json_object *value)
{
	if (!json_object_is_type(value, json_type_object)) {
		object_put(row, path ?: "value", json_object_get(value));
		return;
	}
	json_object_object_foreach(value, key, inner) {
		char *longer = xasprintf("%s%s%s", path ?: "", path ? "." : "", key);

		flatten(row, longer, inner);
		free(longer);
	}
}

static int parse(const struct step *step, struct child *child, struct json_object **document)
{
	struct json_object *json = NULL;
	int err = child->news.status ? child_refuse(child) : child_parse_json(child, &json);

	if (err)
		return err;
	*document = field_map();
	if (!json_object_is_type(json, json_type_array))
		flatten(field_add_entry(*document, "results"), NULL, json);
	for (size_t i = 0; i < field_count(json); i++)
		flatten(field_add_entry(*document, "results"), NULL, field_item(json, i));
	json_object_put(json);
	return 0;
}

const struct tool command_tool = { "command", build, parse };
