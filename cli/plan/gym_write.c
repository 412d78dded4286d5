// SPDX-License-Identifier: GPL-2.0
/* The result of a plan as a VNF-BR. It may be a stored one, so nothing in it is relied on. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/gym.h"
#include "plan/gym_model.h"
#include "util/error.h"
#include "util/text.h"

struct writer {
	const struct result *result;
	struct json_object *summary, *variables;
	struct node *plan;
	struct node *descriptor; /* NULL unless the plan was one of Gym's */
	struct json_object *report;
	struct json_object *index; /* every entry of a list, by its path */
};

/* The entry at @path, which is added to @parent's list @key if it is new. Takes over @path. */
static struct json_object *need_entry(struct writer *writer, struct json_object *parent,
				      const char *key, char *path, bool *is_new)
{
	struct json_object *entry = field_get(writer->index, path);

	*is_new = !entry;
	if (!entry) {
		entry = field_add_entry(parent, key);
		field_put_text(entry, "id",
			       plain_number((double)field_count(field_get(parent, key))).text);
		object_put(writer->index, path, json_object_get(entry));
	}
	free(path);
	return entry;
}

static size_t ordinal(struct json_object *map, const char *key)
{
	return field_ordinal(map, key, UINT32_MAX);
}

static const char *variable_name(const struct writer *writer, size_t index)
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
	gym_each(item, step->kind == NODE_MAP ? step : NULL)
	{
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
		gym_each(step, node_get(plan, monitors ? "monitors" : "probes"))
		{
			if (step->key && !tree_has_key(step, "<<"))
				describe_step(field_need_map(descriptor, "proceedings"), step,
					      monitors);
		}
	}
	node_free(copy);
	return descriptor;
}

/* With a trial's @values, if they are not NULL. */
static struct json_object *describe(const struct writer *writer, struct json_object *values)
{
	struct node *variables = node_get(node_get(writer->plan, "inputs"), "variables"), *copy;
	struct json_object *descriptor;

	if (!writer->descriptor)
		return describe_own_plan(writer->plan);
	copy = tree_copy(writer->descriptor);
	for (size_t i = 0; i < field_count(values); i++) {
		struct node *variable = gym_find(variables, "name", variable_name(writer, i));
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

/* Names a combination, by a trial's list of values or by a row's variables. */
static char *combination_key(const struct writer *writer, struct json_object *values,
			     struct json_object *row)
{
	char *key = xstrdup("");

	for (size_t i = 0; i < field_count(writer->variables); i++) {
		char *value = value_to_text(row ? field_get(row, variable_name(writer, i))
						: field_item(values, i));

		text_append(&key, "", "%zu:%s", strlen(value), value);
		free(value);
	}
	return key;
}

static struct json_object *need_profile(struct writer *writer, const char *key,
					struct json_object *values)
{
	bool is_new;
	struct json_object *output = need_entry(writer, writer->report, "outputs",
						xasprintf("%s/", key), &is_new);

	for (size_t i = 0; is_new && i < field_count(writer->variables); i++) {
		struct json_object *variable = field_add_entry(output, "variables");

		field_put_text(variable, "name", variable_name(writer, i));
		field_put_text(variable, "value", json_object_get_string(field_item(values, i)));
	}
	if (is_new)
		object_put(output, "vnfbd", describe(writer, values));
	return field_need_map(output, "vnfpp");
}

static char *trial_key(const char *combination, struct json_object *trial)
{
	return xasprintf("%s/%zu/%zu", combination, ordinal(trial, "deployment"),
			 ordinal(trial, "trial"));
}

static bool is_monitor(struct json_object *run)
{
	return field_number(run, "monitor") == 1;
}

static struct json_object *need_snapshot(struct writer *writer, struct json_object *report,
					 const char *key, struct json_object *trial,
					 struct json_object *run)
{
	const char *role = is_monitor(run) ? "monitor" : "agent", *on = field_text(run, "on");
	bool is_new;
	struct json_object *snapshot = need_entry(writer, report, "snapshots",
						  xasprintf("%s/%s %s", key, role, on ?: ""),
						  &is_new);

	field_put_number(snapshot, "trial", (double)ordinal(trial, "trial"));
	field_put_text(field_need_map(snapshot, "origin"), "id", on);
	field_put_text(field_need_map(snapshot, "origin"), "role", role);
	field_put_text(snapshot, "timestamp", field_text(trial, "started"));
	field_put_text(snapshot, "error", field_text(trial, "error"));
	return snapshot;
}

static struct json_object *need_evaluation(struct writer *writer, struct json_object *place,
					   const char *key, const char *row)
{
	struct json_object *run = field_get(place, "run"), *evaluation, *source;
	const char *version = field_text(result_member(writer->result, "environment"), "dctest");
	char *text = xasprintf(GYM_WRITER "%s%s", version ? " " : "", version ?: "");
	bool is_new;

	evaluation = need_entry(writer, field_get(place, "snapshot"), "evaluations",
				xasprintf("%s=%s", key, row ?: ""), &is_new);
	source = field_need_map(evaluation, "source");
	field_put_text(source, "id", field_text(run, "probe"));
	field_put_text(source, "name", field_text(run, "tool"));
	field_put_text(source, "type", is_monitor(run) ? "listener" : "prober");
	field_put_text(source, "version", text);
	field_put_text(source, "call", field_text(run, "command"));
	field_put_text(field_need_map(evaluation, "timestamp"), "start",
		       field_text(field_get(place, "snapshot"), "timestamp"));
	field_put_text(evaluation, "error", field_text(run, "error"));
	free(text);
	return evaluation;
}

/* Notes where each probe's values will go. Of several runs, the first is the probe's own. */
static void add_run(struct writer *writer, struct json_object *report, const char *key,
		    struct json_object *trial, struct json_object *run)
{
	char *path = xasprintf("%s//%s", key, field_text(run, "probe") ?: "");
	struct json_object *place = field_need_map(writer->index, path);

	if (!field_get(place, "run") || field_text(run, "error")) {
		object_put(place, "run", json_object_get(run));
		object_put(place, "snapshot",
			   json_object_get(need_snapshot(writer, report, key, trial, run)));
	}
	if (field_text(run, "error"))
		need_evaluation(writer, place, path, NULL);
	free(path);
}

static void add_trial(struct writer *writer, struct json_object *trial)
{
	char *combination = combination_key(writer, field_get(trial, "values"), NULL);
	struct json_object *profile = need_profile(writer, combination, field_get(trial, "values"));
	struct json_object *runs = field_get(trial, "runs"), *report;
	char *key = trial_key(combination, trial);
	bool is_new;

	report = need_entry(writer, profile, "reports",
			    xasprintf("%s/%zu", combination, ordinal(trial, "deployment")),
			    &is_new);
	field_put_number(report, "test", (double)ordinal(trial, "deployment"));
	if (!field_count(runs))
		need_snapshot(writer, report, key, trial, NULL);
	for (size_t i = 0; i < field_count(runs); i++)
		add_run(writer, report, key, trial, field_item(runs, i));
	free(key);
	free(combination);
}

static struct json_object *add_metric(struct json_object *evaluation, const char *name,
				      const char *note, const char *type)
{
	struct json_object *metric = field_add_entry(evaluation, "metrics");
	char *text = xasprintf("%s%s%s", name, note ? ":" : "", note ?: "");

	field_put_text(metric, "name", text);
	field_put_text(metric, "type", type);
	free(text);
	return metric;
}

static void add_series(struct json_object *evaluation, const char *name, struct json_object *sample)
{
	struct json_object *times = field_get(sample, "times_s"), *metric = NULL;
	double before_s = -INFINITY;

	for (size_t i = 0; i < field_count(times); i++) {
		const char *value =
			json_object_get_string(field_item(field_get(sample, "values"), i));
		struct json_object *point;

		/* The keys must differ. */
		if (!(number_of(field_item(times, i)) > before_s))
			continue;
		before_s = number_of(field_item(times, i));
		metric = metric ?: add_metric(evaluation, name, GYM_SERIES, "string");
		point = field_add_entry(metric, "series");
		field_put_text(point, "key", plain_number(before_s).text);
		field_put_text(point, "value", value);
	}
}

static void add_sample(struct json_object *evaluation, struct json_object *row,
		       struct json_object *sample)
{
	const char *name = field_text(row, "metric") ?: "";
	struct json_object *metric;

	if (field_text(row, "case") && !field_get(evaluation, "metrics"))
		field_put_text(add_metric(evaluation, GYM_CASE, NULL, "string"), "scalar",
			       field_text(row, "case"));
	metric = add_metric(evaluation, name, NULL, "float");
	field_put_text(metric, "unit", field_text(row, "unit"));
	field_put_text(metric, "scalar", plain_number(field_number(sample, "value")).text);
	for (const char *const *key = STRINGS("better", "bound", "clock_error_ns", "limited_by");
	     *key; key++) {
		struct json_object *note = field_get(sample, *key) ?: field_get(row, *key);

		if (note)
			field_put_text(add_metric(evaluation, name, *key, "string"), "scalar",
				       json_object_get_string(note));
	}
	add_series(evaluation, name, sample);
}

static void add_row(struct writer *writer, struct json_object *row)
{
	struct json_object *samples = field_get(row, "samples");
	char *combination = combination_key(writer, NULL, row);

	for (size_t i = 0; i < field_count(samples); i++) {
		char *key = trial_key(combination, field_item(samples, i));
		struct json_object *place;

		text_append(&key, "//", "%s", field_text(row, "probe") ?: "");
		place = field_get(writer->index, key);
		if (field_get(place, "snapshot"))
			add_sample(need_evaluation(writer, place, key, field_text(row, "case")),
				   row, field_item(samples, i));
		free(key);
	}
	free(combination);
}

static void add_inputs(struct writer *writer)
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
	object_put(inputs, "vnfbd", describe(writer, NULL));
}

/* What dctest ran, it deployed by itself. */
static void add_environment(struct writer *writer)
{
	const struct result *result = writer->result;
	struct json_object *own = result_member(result, "environment"), *environment, *orchestrator;
	struct json_object *named = result_member(result, "ports_named");
	struct json_object_iter at;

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
	json_object_object_foreachC(field_get(own, "labels"), at)
	{
		char *name = xasprintf("label:%s", at.key);

		add_parameter(orchestrator, name, json_object_get_string(at.val));
		free(name);
	}
}

/* Expectations are somebody's own, but what the probes doubted belongs with their numbers. */
static void add_error(struct writer *writer)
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
	struct writer writer = { .result = result,
				 .summary = result_member(result, "summary"),
				 .plan = tree_from_json(result_member(result, "plan")),
				 .index = field_map() };
	struct json_object *trials = field_get(writer.summary, "trials");

	writer.variables = field_get(writer.summary, "variables");
	writer.descriptor = gym_find_descriptor(writer.plan);
	writer.report = gym_conform(gym_report_model, writer.plan);
	add_environment(&writer);
	add_inputs(&writer);
	for (size_t i = 0; i < field_count(trials); i++)
		add_trial(&writer, field_item(trials, i));
	for (size_t i = 0; i < result_row_count(result); i++)
		add_row(&writer, result_row(result, i)->object);
	field_put_text(field_need_map(writer.report, "timestamp"), "start",
		       result_text(result, "started"));
	add_error(&writer);
	print(writer.report, stream);
	json_object_put(writer.report);
	json_object_put(writer.index);
	node_free(writer.plan);
}
