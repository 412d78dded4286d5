// SPDX-License-Identifier: GPL-2.0
/* Any of dctest's own commands as a probe or monitor, checked against its option table. */
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "options/argv.h"
#include "options/common.h"
#include "plan/monitor.h"
#include "plan/step.h"
#include "plan/tree.h"
#include "report/expect.h"
#include "util/error.h"
#include "util/text.h"

struct draft {
	struct step *step;
	const struct venue *venue;
	const struct command *command;
	struct options *options;
};

bool dctest_takes_script(struct node *map, const char *key)
{
	const struct command *command = command_find(tree_text(map, "run") ?: "");

	for (size_t i = 0; command && command->options && command->options[i]; i++) {
		for (const struct option_spec *spec = command->options[i]->specs; spec->name;
		     spec++) {
			if (!strcasecmp(spec->name, key))
				return !strcmp(spec->placeholder ?: "", "COMMAND");
		}
	}
	return false;
}

static int find_command(struct draft *draft)
{
	const struct step *step = draft->step;
	struct node *place = node_get(step->source, "run");
	char *text = xasprintf("%s%s", step->role == STEP_MONITOR ? MONITOR_STEM : "", step->run);
	char *rest = text, *words[3] = { strsep(&rest, " ") };
	int count;

	words[1] = rest;
	count = argv_find_command(words, &draft->command);
	free(text);
	if (count < 0)
		return file_blame(place);
	if (count == 1 && words[1])
		return node_fail(place, "give the command's name alone, and each option as a key");
	if (step->role == STEP_PROBE && !strncmp(step->run, MONITOR_STEM, strlen(MONITOR_STEM)))
		return node_fail(place, "this is a monitor; put it under 'monitors'");
	if (!draft->command->layout || draft->command->open)
		return node_fail(place, "'%s' measures nothing; run it with 'command'", step->run);
	return 0;
}

static int add_option(struct draft *draft, const struct node *place, const char *name,
		      const char *text)
{
	const struct option_spec *spec = options_find(draft->options, name);

	if (!spec || options_set(draft->options, name, text))
		return file_blame(place);
	if (spec->type->placeholder)
		words_add(&draft->step->argv, "--%s=%s", name, text);
	else if (!text || !strcasecmp(text, "true"))
		words_add(&draft->step->argv, "--%s", name);
	return 0;
}

static int add_values(struct draft *draft, struct node *item, const struct option_spec *spec)
{
	char *joined = NULL;
	int err = 0;

	if (!file_count(item))
		return node_fail(item, "it has no value; give one, or remove it");
	if (file_count(item) > 1 && !(spec->flags & (OPTION_COMMAS | OPTION_REPEATS)) &&
	    strcmp(spec->name, "cpus"))
		return node_fail(item, "it takes one value; list several under 'vary'");
	for (size_t i = 0; !err && i < file_count(item); i++) {
		const char *text = "";

		err = node_text(file_item(item, i), &text);
		if (spec->flags & OPTION_REPEATS)
			err = err ?: add_option(draft, item, spec->name, text);
		else
			text_append(&joined, ",", "%s", text);
	}
	if (joined)
		err = err ?: add_option(draft, item, spec->name, joined);
	free(joined);
	return err;
}

static int read_option(struct draft *draft, struct node *item)
{
	const struct option_spec *spec;
	char *name;

	if (tree_has_key(item, "schedule")
		    ? item->kind == NODE_MAP
		    : file_is_key(item->key, STRINGS(STEP_KEYS, "arguments")))
		return 0;
	name = xstrdup(item->key);
	for (char *at = name; *at; at++)
		*at = (char)(*at == '_' ? '-' : *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
	spec = options_find(draft->options, name);
	free(name);
	return spec ? add_values(draft, item, spec) : file_blame(item);
}

static int add_arguments(struct draft *draft)
{
	const struct command *command = draft->command;
	struct node *list = node_get(draft->step->source, "arguments");
	int err = 0;

	if (file_count(list) < command->min_arguments)
		return node_fail(draft->step->source, "%s is missing; give it as 'arguments'",
				 command->arguments);
	if (file_count(list) > command->max_arguments)
		return node_fail(list, "too many; see 'dctest %s --help'", command->name);
	for (size_t i = 0; !err && i < file_count(list); i++) {
		const char *text = "";

		err = node_text(file_item(list, i), &text);
		if (!i)
			words_add(&draft->step->argv, "--");
		words_add(&draft->step->argv, "%s", text);
	}
	return err;
}

static int check_lab_port(const struct lab *lab, const char *port)
{
	size_t length = strcspn(port, "/:");
	char *node = must_alloc(strndup(port, length));
	bool good = port[length] != '/' || lab_need(lab, node);

	free(node);
	return good ? 0 : -1;
}

static int settle_ports(struct draft *draft)
{
	const struct port_options *ports = options_get(draft->options, &port_group);
	struct step *step = draft->step;
	const struct lab *lab = place_name(&step->launch.place) ? NULL : draft->venue->lab;
	int err = 0;

	if (!ports || options_given(draft->options, "read"))
		return 0;
	if (lab && !ports->lab) {
		words_add(&step->argv, "--lab=%s", draft->venue->lab_name);
		for (size_t i = 0; i < ports->ports.count; i++)
			err = err ?: check_lab_port(lab, ports->ports.items[i]);
		for (size_t i = 0; i < ports->to.count; i++)
			err = err ?: check_lab_port(lab, ports->to.items[i]);
	}
	if (!draft->venue->lab && !step->launch.place.host)
		err = err ?: options_read_environment(draft->options);
	if (err || port_options_check(ports))
		return file_blame(node_get(step->source, "ports") ?: step->source);

	step->on_builtin = !ports->ports.count && !ports->lab && !lab;
	if (step->on_builtin && draft->command->flags & COMMAND_NEEDS_PORTS)
		return node_fail(step->source, "'%s' needs ports; name them with 'ports'",
				 step->run);
	if (step->on_builtin && node_get(step->source, "expect"))
		return node_fail(node_get(step->source, "expect"),
				 "this needs named ports; add 'ports', or 'ports: builtin'");
	return 0;
}

/* It watches a node from outside, where it takes nothing from the node's limits. */
static int settle_monitor(struct draft *draft)
{
	struct step *step = draft->step;
	const char *node = step->launch.place.node;
	int err = 0;

	step->launch.ready = MONITOR_READY;
	step->launch.place.node = NULL;
	if (node && !strcmp(draft->command->name, MONITOR_STEM "host"))
		return node_fail(step->source,
				 "a node shares this machine; watch it with 'cgroup'");
	if (node)
		err = add_option(draft, step->source, "lab", draft->venue->lab_name)
			      ?: add_option(draft, step->source, "node", node);
	if (!err && monitor_check_options(draft->command, draft->options))
		return file_blame(step->source);
	return err;
}

/* A search runs at least one trial of the full length for each frame size. */
static void estimate(struct draft *draft)
{
	OPTION_LIST(void) sizes = {};
	const struct options *options = draft->options;
	const uint64_t *duration_ns = options_field(options, "duration");
	struct step *step = draft->step;

	step->open_ended = true;
	if (!duration_ns || options_given(options, "count"))
		return;
	/* The built-in switch has shorter trials of its own. */
	if (step->on_builtin && !options_given(options, "duration"))
		return;
	if (options_field(options, "size") && options_find(options, "size")->flags & OPTION_COMMAS)
		memcpy(&sizes, options_field(options, "size"), sizeof(sizes));
	step->expected_ns = *duration_ns * (sizes.count ?: 1);
}

static void offer(struct step *step, const struct column *columns)
{
	struct column_list all = {};

	column_list_add(&all, columns);
	for (size_t i = 0; i < all.count; i++) {
		const struct column *column = all.items[i];

		if (!column->sub_rows && column->unit != UNIT_TEXT &&
		    !(column->flags & COLUMN_LIST) &&
		    !(step->role == STEP_MONITOR && column->unit == UNIT_SECONDS))
			column_list_append(&step->offered, column);
	}
	free(all.items);
}

static void offer_layout(struct step *step, const struct layout *layout)
{
	if (layout->sections)
		list_push(step->by, xstrdup("test"));
	else if (!layout->identity && layout->rows && layout->rows->key)
		list_push(step->by, xstrdup(layout->rows->key));
	for (const char *const *key = layout->identity; key && *key; key++)
		list_push(step->by, xstrdup(*key));
	if (!step->only_summary)
		offer(step, layout->rows);
	offer(step, layout->summary);
	for (size_t i = 0; layout->sections && layout->sections[i]; i++)
		offer_layout(step, layout->sections[i]);
}

static int check_expectations(const struct draft *draft)
{
	const struct output_options *output = options_get(draft->options, &output_group);
	struct result *empty;
	int err = 0;

	if (!output->expectations.count)
		return 0;
	empty = result_create(draft->command->name, draft->command->layout, (char *[]){ NULL });
	for (size_t i = 0; !err && i < output->expectations.count; i++) {
		struct expectation *expectation;

		err = expectation_create(&expectation, empty, output->expectations.items[i]);
		if (!err)
			expectation_destroy(expectation);
	}
	result_destroy(empty);
	return err ? file_blame(node_get(draft->step->source, "expect")) : 0;
}

static int build_line(struct draft *draft)
{
	const char *name = draft->command->name, *second = strchr(name, ' ');
	struct step *step = draft->step;
	int err = 0;

	step->launch.is_dctest = true;
	words_add(&step->argv, "dctest");
	words_add(&step->argv, "%.*s", (int)strcspn(name, " "), name);
	if (second)
		words_add(&step->argv, "%s", second + 1);
	words_add(&step->argv, "--json");
	for (size_t i = 0; !err && i < step->source->count; i++)
		err = read_option(draft, step->source->items[i]);
	if (!err && step->role == STEP_MONITOR)
		err = settle_monitor(draft);
	return err ?: check_expectations(draft) ?: settle_ports(draft) ?: add_arguments(draft);
}

static int build(struct step *step, const struct venue *venue)
{
	struct draft draft = { .step = step, .venue = venue };
	int err = find_command(&draft);
	const struct option_group **groups;

	if (err)
		return err;
	groups = command_option_groups(draft.command);
	draft.options = options_create(groups, draft.command->defaults);
	err = build_line(&draft);
	if (!err) {
		estimate(&draft);
		step->only_summary = step->role == STEP_PROBE &&
				     draft.command->layout->rows_are_steps;
		offer_layout(step, draft.command->layout);
	}
	options_destroy(draft.options);
	free(groups);
	return err;
}

/* Exit statuses 1 and 3 may come with a whole result, whose checks say why. */
static int parse(const struct step *step, struct child *child, struct json_object **document)
{
	int err = child_parse_json(child, document), status = child->news.status;

	if (err || (step_is_stopped(step) && status == EXIT_INTERRUPTED))
		return err;
	if (field_get(*document, "incomplete") || !field_get(*document, "format") ||
	    (status && !field_get(*document, "verdict")))
		return child_refuse(child);
	return 0;
}

const struct tool dctest_tool = { "dctest", build, parse };
