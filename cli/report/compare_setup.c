// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "report/compare_setup.h"
#include "util/alloc.h"
#include "util/text.h"

const struct column difference_columns[] = { COLUMN("setting", "Setting", UNIT_TEXT, COLUMN_SHOW),
					     COLUMN("baseline", "Baseline", UNIT_TEXT, COLUMN_SHOW),
					     COLUMN("current", "Current", UNIT_TEXT, COLUMN_SHOW),
					     {} };

static const char *const *const port_keys = STRINGS("name", "speed_bps", "driver", "mtu",
						    "timestamping");

/* These say what becomes of a result, and nothing of how it was measured. */
static const char *const *const output_options = STRINGS("-o", "--output", "--json", "--expect",
							 "--label");

/* A setting that only one side has is null on the other. Returns whether they differ. */
static bool compare_texts(struct row *summary, const char *setting, const char *baseline,
			  const char *current)
{
	struct row *row;

	if (!strcmp(baseline ?: "", current ?: ""))
		return false;
	row = row_add_sub_row(summary, "differences");
	row_set_text(row, "setting", setting);
	row_set_text(row, "baseline", baseline);
	row_set_text(row, "current", current);
	return true;
}

/* One value if all ports have the same, or else each port's. */
static char *port_values(const struct result *result, const char *key)
{
	struct json_object *ports = result_member(result, "ports");
	struct json_object *values = must_alloc(json_object_new_array());
	bool alike = true;
	char *text;

	for (size_t i = 0; i < json_object_array_length(ports); i++) {
		struct json_object *value = row_value(row_in_array(ports, i), key);

		array_append(values, json_object_get(value));
		alike &= json_object_equal(value, json_object_array_get_idx(values, 0));
	}
	text = value_to_text(alike ? json_object_array_get_idx(values, 0) : values);
	json_object_put(values);
	return text;
}

static bool compare_ports(struct row *summary, const struct result *baseline,
			  const struct result *current, const char *key)
{
	char *before = port_values(baseline, key), *now = port_values(current, key);
	char *setting = xasprintf("port %s", key);
	bool differ = compare_texts(summary, setting, before, now);

	free(setting);
	free(before);
	free(now);
	return differ;
}

static bool is_output_option(const char *option)
{
	size_t length = option[1] == '-' ? strcspn(option, " ") : strlen("-o");

	for (const char *const *name = output_options; *name; name++)
		if (strlen(*name) == length && !strncmp(option, *name, length))
			return true;
	return false;
}

/* A set of texts is an object that has each under itself. */
static void add_text(struct json_object *set, const char *text)
{
	object_put(set, text, value_from_text(text));
}

/* Frees @option. */
static void add_option(struct json_object *set, char *option)
{
	if (option && *option && !is_output_option(option))
		add_text(set, option);
	free(option);
}

/* Each option with its value, however it was spelled: "--size 64". */
static struct json_object *options_of(const struct result *result)
{
	struct json_object *words = result_member(result, "command");
	struct json_object *set = must_alloc(json_object_new_object());
	char *option = NULL;

	for (size_t i = 1; i < json_object_array_length(words); i++) {
		const char *word = json_object_get_string(json_object_array_get_idx(words, i));
		char *equals;

		if (option && *word != '-' && !strchr(option, ' ') && strcmp(option, "--json")) {
			text_append(&option, " ", "%s", word);
			continue;
		}
		add_option(set, option);
		option = xstrdup(word);
		equals = strncmp(option, "--", 2) ? NULL : strchr(option, '=');
		if (equals)
			*equals = ' ';
	}
	add_option(set, option);
	return set;
}

static struct json_object *departures_of(const struct result *result)
{
	struct json_object *list = result_member(result, "departures");
	struct json_object *set = must_alloc(json_object_new_object());

	for (size_t i = 0; i < json_object_array_length(list); i++)
		add_text(set, json_object_get_string(json_object_array_get_idx(list, i)));
	return set;
}

static char *only_in(struct json_object *set, struct json_object *other, const char *separator)
{
	const char *lead = "";
	char *text = NULL;
	size_t size;
	FILE *stream = must_alloc(open_memstream(&text, &size));

	json_object_object_foreach(set, key, value) {
		if (json_object_object_get_ex(other, key, NULL))
			continue;
		fprintf(stream, "%s%s", lead, json_object_get_string(value));
		lead = separator;
	}
	fclose(stream);
	return text;
}

/* Takes over both sets. */
static void compare_sets(struct row *summary, const char *setting, const char *separator,
			 struct json_object *baseline, struct json_object *current)
{
	char *before = only_in(baseline, current, separator);
	char *now = only_in(current, baseline, separator);

	compare_texts(summary, setting, before, now);
	free(before);
	free(now);
	json_object_put(baseline);
	json_object_put(current);
}

/* Leaves are named by their paths: "labels.model". */
static void compare_trees(struct row *summary, const char *path, struct json_object *baseline,
			  struct json_object *current)
{
	if (!json_object_is_type(baseline, json_type_object) ||
	    !json_object_is_type(current, json_type_object)) {
		compare_texts(summary, path, json_object_get_string(baseline),
			      json_object_get_string(current));
		return;
	}
	/* The baseline's keys, and then those that are new. */
	for (int pass = 0; pass < 2; pass++) {
		struct json_object *side = pass ? current : baseline;

		json_object_object_foreach(side, key, value) {
			char *below;

			if (pass && json_object_object_get_ex(baseline, key, NULL))
				continue;
			below = xasprintf("%s%s%s", path, *path ? "." : "", key);
			compare_trees(summary, below, pass ? NULL : value,
				      json_object_object_get(current, key));
			free(below);
		}
	}
}

const char *setups_compare(struct row *summary, const struct result *baseline,
			   const struct result *current)
{
	const char *before = result_text(baseline, "builtin"),
		   *now = result_text(current, "builtin");
	bool engine_changed = compare_ports(summary, baseline, current, "engine");

	compare_texts(summary, "builtin", before, now);
	for (const char *const *key = port_keys; *key; key++)
		compare_ports(summary, baseline, current, *key);
	compare_trees(summary, "", result_member(baseline, "environment"),
		      result_member(current, "environment"));
	compare_sets(summary, "options", " ", options_of(baseline), options_of(current));
	compare_trees(summary, "plan", result_member(baseline, "plan"),
		      result_member(current, "plan"));
	compare_sets(summary, "departures", "; ", departures_of(baseline), departures_of(current));

	if (!before != !now)
		return "only one result is of dctest's built-in device";
	return engine_changed ? "the engine has changed" : NULL;
}
