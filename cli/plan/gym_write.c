// SPDX-License-Identifier: GPL-2.0
/* The result of a plan as a VNF-BR. It may be a stored one, so nothing in it is relied on. */
#include <stdlib.h>
#include <string.h>

#include "plan/gym_write.h"
#include "util/error.h"

const char *gym_variable_name(const struct gym_writer *writer, size_t index)
{
	return field_text(field_item(writer->variables, index), "name") ?: "";
}

/* A link must give a connection point's very id, so that has to name its node as well. */
static void qualify_points(struct json_object *scenario)
{
	struct json_object *nodes = field_get(scenario, "nodes");

	for (size_t i = 0; i < field_count(nodes); i++) {
		struct json_object *points = field_get(field_item(nodes, i), "connection_points");

		for (size_t k = 0; k < field_count(points); k++) {
			char *id =
				xasprintf("%s:%s", field_text(field_item(nodes, i), "id"),
					  gym_point_name(field_text(field_item(points, k), "id")));

			field_put_text(field_item(points, k), "id", id);
			free(id);
		}
	}
}

static void add_parameter(struct json_object *owner, const char *name, const char *value)
{
	struct json_object *parameter = field_add_entry(owner, "parameters");

	field_put_text(parameter, "input", name);
	field_put_text(parameter, "value", value);
}

/* A step of dctest's own plan, with its keys as they are written there. */
static void describe_step(struct json_object *proceedings, struct node *step, bool is_monitor)
{
	struct json_object *owner = field_add_entry(proceedings,
						    is_monitor ? "monitors" : "agents");
	struct json_object *tool = field_add_entry(owner, is_monitor ? "listeners" : "probers");

	field_put_text(owner, "uuid", step->key);
	field_put_number(tool, "id", 1);
	field_put_text(tool, "name", tree_text(step, "run") ?: "command");
	gym_each(item, step->kind == NODE_MAP ? step : NULL) {
		struct json_object *value = tree_to_json(item);

		if (!tree_has_key(item, "run"))
			add_parameter(tool, item->key, item->text ?: field_serialize(value));
		json_object_put(value);
	}
}

static struct json_object *describe_own_plan(struct node *plan)
{
	struct node *copy = tree_copy(plan),
		    *experiments = tree_add(copy, "experiments", NODE_MAP, NULL);
	struct json_object *descriptor;

	tree_add_text(experiments, "trials", NULL, "%s", tree_text(plan, "trials") ?: "1");
	tree_add_text(experiments, "tests", NULL, "%s", tree_text(plan, "deployments") ?: "1");
	descriptor = gym_conform(gym_descriptor_model, copy);
	for (int monitors = 0; monitors <= 1; monitors++) {
		gym_each(step, node_get(plan, monitors ? "monitors" : "probes")) {
			if (step->key && !tree_has_key(step, "<<"))
				describe_step(field_need_map(descriptor, "proceedings"), step,
					      monitors);
		}
	}
	node_free(copy);
	return descriptor;
}

struct json_object *gym_describe(const struct gym_writer *writer, struct json_object *values)
{
	struct node *variables = node_get(node_get(writer->plan, "inputs"), "variables"), *copy;
	struct json_object *descriptor;

	if (!writer->descriptor)
		return describe_own_plan(writer->plan);
	copy = tree_copy(writer->descriptor);
	for (size_t i = 0; i < field_count(values); i++) {
		struct node *variable = gym_find(variables, "name", gym_variable_name(writer, i));
		bool was_failing = failure_status();

		/* A path that leads nowhere can only be in a file that Gym wrote. */
		if (variable &&
		    gym_assign(copy, variable,
			       json_object_get_string(field_item(values, i)) ?: "") &&
		    !was_failing)
			failure_clear();
	}
	descriptor = gym_conform(gym_descriptor_model, copy);
	qualify_points(field_get(descriptor, "scenario"));
	node_free(copy);
	return descriptor;
}

static void add_inputs(struct gym_writer *writer)
{
	struct json_object *inputs = field_need_map(writer->report, "inputs");

	if (!field_get(inputs, "variables") && field_count(writer->variables)) {
		struct json_object *outer = field_map(), *conformed;
		struct node *tree;

		object_put(field_need_map(outer, "inputs"), "variables",
			   json_object_get(writer->variables));
		tree = tree_from_json(outer);
		conformed = gym_conform(gym_report_model, tree);
		inputs = json_object_get(field_get(conformed, "inputs"));
		object_put(writer->report, "inputs", inputs);
		json_object_put(conformed);
		node_free(tree);
		json_object_put(outer);
	}
	object_put(inputs, "vnfbd", gym_describe(writer, NULL));
}

/* What dctest ran, it deployed by itself. */
static void add_environment(struct gym_writer *writer)
{
	const struct result *result = writer->result;
	struct json_object *own = result_member(result, "environment"), *environment, *orchestrator;
	struct json_object *named = result_member(result, "ports_named");

	if (!field_text(own, "dctest"))
		return;
	environment = field_map();
	object_put(writer->report, "environment", environment);
	field_put_text(environment, "name", field_text(own, "host"));
	field_put_text(environment, "description", field_text(own, "cpu"));
	orchestrator = field_need_map(environment, "orchestrator");
	field_put_text(orchestrator, "name", GYM_WRITER);
	field_put_text(orchestrator, "description", field_text(own, "dctest"));
	if (named && !json_object_get_boolean(named))
		add_parameter(orchestrator, GYM_ON_BUILTIN,
			      result_text(result, "builtin") ?: "built-in switch");
	field_each(at, field_get(own, "labels")) {
		char *name = xasprintf("label:%s", at.key);

		add_parameter(orchestrator, name, json_object_get_string(at.value));
		free(name);
	}
}

/* Expectations are somebody's own, but what the probes doubted belongs with their numbers. */
static void add_error(struct gym_writer *writer)
{
	struct json_object *checks = result_member(writer->result, "checks");
	const char *error = result_text(writer->result, "incomplete");

	for (size_t i = 0; !error && i < field_count(checks); i++) {
		struct json_object *check = field_item(checks, i);

		if (!field_get(check, "expect") &&
		    verdict_find(field_text(check, "verdict")) > VERDICT_PASSED)
			error = field_text(check, "reason");
	}
	field_put_text(writer->report, "error", error);
}

static void print(struct json_object *report, FILE *stream)
{
	struct json_object *qualified = field_map();

	json_object_object_foreach(report, key, value) {
		char *name = xasprintf(GYM_MODULE "%s", key);

		object_put(qualified, name, json_object_get(value));
		free(name);
	}
	result_write_json(&(struct result){ .document = qualified }, stream);
	json_object_put(qualified);
}

void gym_write_result(const struct result *result, FILE *stream)
{
	struct gym_writer writer = { .result = result,
				     .summary = result_member(result, "summary"),
				     .plan = tree_from_json(result_member(result, "plan")),
				     .index = field_map() };

	writer.variables = field_get(writer.summary, "variables");
	writer.descriptor = gym_find_descriptor(writer.plan);
	writer.report = gym_conform(gym_report_model, writer.plan);
	add_environment(&writer);
	add_inputs(&writer);
	gym_add_outputs(&writer);
	field_put_text(field_need_map(writer.report, "timestamp"), "start",
		       result_text(result, "started"));
	add_error(&writer);
	print(writer.report, stream);
	json_object_put(writer.report);
	json_object_put(writer.index);
	node_free(writer.plan);
}
