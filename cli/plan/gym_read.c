// SPDX-License-Identifier: GPL-2.0
/* The profiles in a VNF-BR, or one alone, as the result of a plan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lab/file.h"
#include "plan/analysis.h"
#include "plan/gym.h"
#include "plan/gym_snapshot.h"
#include "plan/layout.h"
#include "util/error.h"

struct reader {
	struct node *root;
	struct design design;
	struct analysis analysis;
	struct gym_probes probes;
	size_t *deployments; /* so far, by combination */
	size_t most_trials;
};

bool gym_is_result(struct json_object *document)
{
	for (const char *const *key =
		     STRINGS("outputs", "inputs", "reports", "scenario", GYM_MODULE "outputs",
			     GYM_MODULE "inputs", "vnf-pp:reports");
	     *key; key++) {
		if (field_get(document, *key))
			return true;
	}
	return false;
}

static int refuse_size(void)
{
	return fail(EXIT_USAGE, "it has more than %d trials", PLAN_TRIALS_MAX);
}

/* A trial has a snapshot from each agent and monitor. */
static int read_report(struct reader *reader, struct node *report, struct point point)
{
	struct json_object *records = field_map();
	int err = 0;

	gym_each(snapshot, node_get(report, "snapshots")) {
		const char *trial = tree_text(snapshot, "trial") ?: gym_id(snapshot, "id");
		struct quantity_text number = plain_number(gym_number(trial));

		/* 1, "1" and 1.0 are one trial. */
		trial = isnan(gym_number(trial)) ? trial : number.text;
		if (!field_get(records, trial) &&
		    reader->analysis.trials + point.trial >= PLAN_TRIALS_MAX)
			err = refuse_size();
		if (err)
			break;
		if (!field_get(records, trial)) {
			object_put(records, trial, record_create(&point));
			point.trial++;
		}
		err = gym_read_snapshot(&reader->probes, field_get(records, trial), snapshot);
	}
	field_each(at, records) {
		if (!err && !analysis_add(&reader->analysis, at.value))
			err = refuse_size();
	}
	reader->most_trials = MAX(reader->most_trials, point.trial);
	json_object_put(records);
	if (gym_error(report))
		result_add_check(reader->analysis.result, VERDICT_INCONCLUSIVE, "%s",
				 gym_error(report));
	return err;
}

static int read_profile(struct reader *reader, struct node *profile, size_t combination)
{
	int err = 0;

	gym_each(report, node_get(profile, "reports"))
		err = err
			      ?: read_report(reader, report,
					     (struct point){ combination,
							     reader->deployments[combination]++,
							     0 });
	return err;
}

static size_t pick(struct variable *variable, const char *value)
{
	for (size_t i = 0; i < variable->values.count; i++) {
		if (!strcmp(variable->values.items[i], value))
			return i;
	}
	list_push(variable->values, xstrdup(value));
	return variable->values.count - 1;
}

/* Adds it if it is new. */
static size_t find_combination(struct design *design, struct node *output)
{
	struct combination combination = {};

	for (size_t i = 0; i < design->variables.count; i++) {
		struct variable *variable = design->variables.items[i];
		struct node *entry = gym_find(node_get(output, "variables"), "name",
					      variable->name);

		combination.picks[i] = pick(variable, (entry ? entry->text : NULL) ?: tree_text(entry, "value") ?: "");
	}
	for (size_t i = 0; i < design->combinations.count; i++) {
		if (!memcmp(&design->combinations.items[i], &combination, sizeof(combination)))
			return i;
	}
	list_push(design->combinations, combination);
	return design->combinations.count - 1;
}

static int declare(struct design *design, struct node *entry)
{
	const char *name = gym_id(entry, "name");
	struct variable *variable;

	list_each(known, design->variables) {
		if (!strcmp(known->name, name))
			return 0;
	}
	variable = design_add_variable(design, name);
	for (enum variable_class class = 0; variable && class_names[class]; class ++) {
		if (!strcmp(class_names[class], tree_text(entry, "class") ?: ""))
			variable->class = class;
	}
	return variable ? 0 : -1;
}

static int read_design(struct reader *reader)
{
	struct node *outputs = node_get(reader->root, "outputs");
	int err = outputs && outputs->count > PLAN_TRIALS_MAX ? refuse_size() : 0;

	gym_each(entry, node_get(node_get(reader->root, "inputs"), "variables"))
		err = err ?: declare(&reader->design, entry);
	gym_each(output, outputs) {
		gym_each(entry, node_get(output, "variables"))
			err = err ?: declare(&reader->design, entry);
	}
	if (err)
		return err;
	gym_each(output, outputs)
		find_combination(&reader->design, output);
	if (!reader->design.combinations.count)
		find_combination(&reader->design, reader->root);
	reader->design.deployments = reader->design.trials = PLAN_TRIALS_MAX;
	reader->deployments = xcalloc(reader->design.combinations.count, sizeof(size_t));
	return 0;
}

/* Nothing in it was measured here or now. */
static void describe_origin(struct reader *reader, struct json_object *document)
{
	struct node *environment = node_get(reader->root, "environment");
	struct result *result = reader->analysis.result;
	struct json_object *trials = row_value(result->summary, "trials");
	struct node *builtin = gym_parameter(node_get(environment, "orchestrator"), GYM_ON_BUILTIN);

	object_put(result->document, "started",
		   value_from_text(field_text(field_item(trials, 0), "started")));
	object_put(result->document, "environment", field_map());
	field_need_map(result_member(result, "environment"), "labels");
	json_object_object_del(document, "outputs");
	json_object_object_del(document, GYM_MODULE "outputs");
	if (gym_find_descriptor(reader->root))
		object_put(result->document, "plan", json_object_get(document));
	if (builtin) {
		result_set_builtin(result, "%s", builtin->text);
		result_set_ports_named(result, false);
	}
	if (reader->probes.any_foreign)
		result_add_departure(
			result, "Gym does not record whether a prober reached its intended load");
	if (gym_error(reader->root))
		result_add_check(result, VERDICT_INCONCLUSIVE, "%s", gym_error(reader->root));
}

static int read_profiles(struct reader *reader)
{
	int err = read_profile(reader, reader->root, 0);

	gym_each(output, node_get(reader->root, "outputs"))
		err = err
			      ?: read_profile(reader, node_get(output, "vnfpp"),
					      find_combination(&reader->design, output));
	if (!err && !reader->analysis.trials)
		err = fail(EXIT_USAGE,
			   "it holds no results; 'dctest run' carries out a descriptor");
	reader->design.trials = reader->most_trials;
	reader->design.deployments = 1;
	for (size_t i = 0; i < reader->design.combinations.count; i++)
		reader->design.deployments = MAX(reader->design.deployments,
						 reader->deployments[i]);
	return err;
}

int gym_read_result(struct json_object *document, struct result **result)
{
	struct reader reader = { .root = tree_from_json(document),
				 .probes = { .names = field_map(), .counts = field_map() } };
	int err;

	gym_drop_module_names(reader.root);
	gym_sort_lists(reader.root);
	err = read_design(&reader);
	if (!err) {
		*result = plan_result_create("run", &run_layout, &reader.design,
					     (char *[]){ NULL });
		reader.analysis = (struct analysis){ .design = &reader.design, .result = *result };
		err = read_profiles(&reader);
		analysis_finish(&reader.analysis);
		describe_origin(&reader, document);
		if (err)
			result_destroy(*result);
	}
	design_release(&reader.design);
	free(reader.deployments);
	json_object_put(reader.probes.counts);
	json_object_put(reader.probes.names);
	node_free(reader.root);
	json_object_put(document);
	return err;
}
