// SPDX-License-Identifier: GPL-2.0
/* The profiles in a VNF-BR, or one alone, as the result of a plan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lab/file.h"
#include "plan/analysis.h"
#include "plan/gym.h"
#include "plan/gym_model.h"
#include "plan/layout.h"
#include "util/error.h"

#define EVALUATIONS_MAX 4096 /* of a snapshot */

struct reader {
	struct node *root;
	struct design design;
	struct analysis analysis;
	struct json_object *probes; /* names, by where the evaluation comes from */
	struct json_object *name_counts;
	size_t *deployments; /* so far, by combination */
	size_t most_trials;
	bool is_foreign;
};

static const struct known_metric {
	const char *stem;
	unsigned int flags;
} known_metrics[] = {
	{ "bits_per_second", COLUMN_HIGHER_IS_BETTER }, { "lost_", COLUMN_LOWER_IS_BETTER },
	{ "jitter", COLUMN_LOWER_IS_BETTER },		{ "rtt_", COLUMN_LOWER_IS_BETTER },
	{ "retransmits", COLUMN_LOWER_IS_BETTER },	{ "", 0 },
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

static double read_number(const char *text)
{
	char *end = NULL;
	double number = text ? strtod(text, &end) : NAN;

	return text && end != text && !*end && isfinite(number) ? number : NAN;
}

static enum unit read_unit(const char *name)
{
	if (!name)
		return UNIT_NONE;
	if (!strcmp(name, "bits_per_second"))
		return UNIT_BPS;
	if (!strcmp(name, "%"))
		return UNIT_PERCENT;
	return strcmp(name, "packets") ? unit_named(name) : UNIT_COUNT;
}

static bool is_own(struct node *evaluation)
{
	const char *version = tree_text(node_get(evaluation, "source"), "version") ?: "";

	return !strncmp(version, GYM_WRITER, strlen(GYM_WRITER));
}

static struct node *find_note(struct node *metric, const char *key)
{
	char *name = xasprintf("%s:%s", gym_id(metric, "name"), key);
	struct node *note = gym_find(metric->parent, "name", name);

	free(name);
	return note;
}

static void read_notes(struct node *metric, struct finding *finding)
{
	const char *better = tree_text(find_note(metric, "better"), "scalar");

	finding->row = tree_text(gym_find(metric->parent, "name", GYM_CASE), "scalar");
	finding->limited_by = tree_text(find_note(metric, "limited_by"), "scalar");
	finding->bound = tree_text(find_note(metric, "bound"), "scalar");
	finding->clock_error_ns =
		read_number(tree_text(find_note(metric, "clock_error_ns"), "scalar"));
	finding->flags = COLUMN_CLOCKED;
	if (better)
		finding->flags |= strcmp(better, "higher") ? COLUMN_LOWER_IS_BETTER
							   : COLUMN_HIGHER_IS_BETTER;
}

/* Its keys are times in seconds, from the epoch or from the start, or else mere labels. */
static int read_series(struct json_object *record, struct node *series, struct finding finding)
{
	double origin_s = series && series->count ? read_number(gym_id(series->items[0], "key"))
						  : 0;
	int err = 0;

	finding.in_series = true;
	for (size_t i = 0; !err && series && i < series->count; i++) {
		struct node *point = series->items[i];

		finding.time_s = read_number(gym_id(point, "key")) -
				 (origin_s > 1e9 ? origin_s : 0);
		finding.time_s = isnan(finding.time_s) ? (double)i : finding.time_s;
		finding.value = read_number(point->text ?: tree_text(point, "value"));
		if (!isnan(finding.value))
			err = record_add_finding(record, &finding);
	}
	return err;
}

static int read_metric(struct json_object *record, struct node *metric, struct finding finding,
		       bool own)
{
	const struct known_metric *known = known_metrics;
	struct node *series = node_get(metric, "series");
	int err;

	finding.metric = gym_id(metric, "name");
	finding.unit = read_unit(tree_text(metric, "unit"));
	finding.value = read_number(tree_text(metric, "scalar"));
	while (strncmp(finding.metric, known->stem, strlen(known->stem)))
		known++;
	finding.flags = known->flags;
	if (own && !strcmp(tree_text(metric, "type") ?: "", "string"))
		return 0;
	if (own) {
		read_notes(metric, &finding);
		series = node_get(find_note(metric, GYM_SERIES), "series");
	}
	err = read_series(record, series, finding);
	return err ?: isnan(finding.value) ? 0 : record_add_finding(record, &finding);
}

static bool agree(struct node *a, struct node *b, const char *key)
{
	return !strcmp(tree_text(a, key) ?: "", tree_text(b, key) ?: "");
}

/* Gym names only the tool, so a second use of one becomes "iperf3-2". Repeats share a name. */
static const char *name_probe(struct reader *reader, struct node *evaluation, const char *origin)
{
	struct node *source = node_get(evaluation, "source");
	const char *tool = tree_text(source, "name") ?: "probe", *name;
	size_t place = 0;
	char *key;

	for (struct node **other = evaluation->parent->items; *other != evaluation; other++)
		place += agree(node_get(*other, "source"), source, "name") &&
			 agree(*other, evaluation, "repeat");
	key = xasprintf("%s/%s/%zu", origin ?: "", tool, place);
	if (!field_get(reader->probes, key)) {
		size_t number = field_ordinal(reader->name_counts, tool, SIZE_MAX) + 1;
		char *text = number > 1 ? xasprintf("%s-%zu", tool, number) : xstrdup(tool);

		field_put_number(reader->name_counts, tool, (double)number);
		field_put_text(reader->probes, key, text);
		free(text);
	}
	name = field_text(reader->probes, key);
	free(key);
	return name;
}

static bool has_repeats(struct node *evaluation)
{
	gym_each(other, evaluation->parent)
	{
		if (agree(node_get(other, "source"), node_get(evaluation, "source"), "name") &&
		    !agree(other, evaluation, "repeat"))
			return true;
	}
	return false;
}

/* Gym files a tool's standard error under "error", however well it went. */
static const char *real_error(struct node *node)
{
	const char *error = tree_text(node, "error");

	return error && strncasecmp(error, "warning", strlen("warning")) ? error : NULL;
}

static int read_evaluation(struct reader *reader, struct json_object *record,
			   struct node *evaluation, struct node *origin)
{
	struct node *source = node_get(evaluation, "source"),
		    *metrics = node_get(evaluation, "metrics");
	struct finding finding = { .probe = tree_text(source, "name") ?: "probe", .weight = 1 };
	struct json_object *run = field_add_entry(record, "runs");
	bool own = is_own(evaluation), measured = metrics && metrics->count;
	int err = 0;

	reader->is_foreign |= !own;
	if (own)
		finding.probe = tree_text(source, "id") ?: finding.probe;
	else if (measured)
		finding.probe = name_probe(reader, evaluation, tree_text(origin, "id"));
	finding.in_series = !own && has_repeats(evaluation);
	finding.time_s = read_number(tree_text(evaluation, "repeat"));
	field_put_text(run, "probe", finding.probe);
	field_put_text(run, "tool", tree_text(source, "name"));
	object_put(run, "monitor",
		   must_alloc(json_object_new_boolean(
			   !strcmp(tree_text(source, "type") ?: "", "listener"))));
	field_put_text(run, "on", tree_text(origin, "id"));
	field_put_text(run, "command", tree_text(source, "call"));
	field_put_text(run, "error", real_error(evaluation));
	if (!field_get(record, "started"))
		field_put_text(record, "started",
			       tree_text(node_get(evaluation, "timestamp"), "start"));
	if (real_error(evaluation) && !measured)
		record_add_error(record, "%s: %s", finding.probe, real_error(evaluation));
	if (measured && metrics->count > RECORD_FINDINGS_MAX)
		return fail(EXIT_USAGE, "an evaluation has more than %d metrics",
			    RECORD_FINDINGS_MAX);
	gym_each(metric, metrics) err = err ?: read_metric(record, metric, finding, own);
	return err;
}

static int read_snapshot(struct reader *reader, struct json_object *record, struct node *snapshot)
{
	struct node *evaluations = node_get(snapshot, "evaluations");
	int err = 0;

	if (evaluations && evaluations->count > EVALUATIONS_MAX)
		return fail(EXIT_USAGE, "a snapshot has more than %d evaluations", EVALUATIONS_MAX);
	if (real_error(snapshot))
		record_add_error(record, "%s", real_error(snapshot));
	gym_each(evaluation, evaluations) err =
		err ?: read_evaluation(reader, record, evaluation, node_get(snapshot, "origin"));
	return err;
}

static int refuse_size(void)
{
	return fail(EXIT_USAGE, "it has more than %d trials", PLAN_TRIALS_MAX);
}

/* A trial has a snapshot from each agent and monitor. */
static int read_report(struct reader *reader, struct node *report, struct point point)
{
	struct json_object *records = field_map();
	struct json_object_iter at;
	int err = 0;

	gym_each(snapshot, node_get(report, "snapshots"))
	{
		const char *trial = tree_text(snapshot, "trial") ?: gym_id(snapshot, "id");

		if (!field_get(records, trial) &&
		    reader->analysis.trials + point.trial >= PLAN_TRIALS_MAX)
			err = refuse_size();
		if (err)
			break;
		if (!field_get(records, trial)) {
			object_put(records, trial, record_create(&point));
			point.trial++;
		}
		err = read_snapshot(reader, field_get(records, trial), snapshot);
	}
	json_object_object_foreachC(records, at)
	{
		if (!err && !analysis_add(&reader->analysis, at.val))
			err = refuse_size();
	}
	reader->most_trials = MAX(reader->most_trials, point.trial);
	json_object_put(records);
	if (real_error(report))
		result_add_check(reader->analysis.result, VERDICT_INCONCLUSIVE, "%s",
				 real_error(report));
	return err;
}

static int read_profile(struct reader *reader, struct node *profile, size_t combination)
{
	int err = 0;

	gym_each(report, node_get(profile, "reports")) err =
		err
			?: read_report(reader, report,
				       (struct point){ combination,
						       reader->deployments[combination]++, 0 });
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
	gym_each(output, outputs)
	{
		gym_each(entry, node_get(output, "variables"))
			err = err ?: declare(&reader->design, entry);
	}
	if (err)
		return err;
	gym_each(output, outputs) find_combination(&reader->design, output);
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
	if (reader->is_foreign)
		result_add_departure(
			result, "Gym does not record whether a prober reached its intended load");
	if (real_error(reader->root))
		result_add_check(result, VERDICT_INCONCLUSIVE, "%s", real_error(reader->root));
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
				 .probes = field_map(),
				 .name_counts = field_map() };
	int err;

	gym_drop_module_names(reader.root);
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
	json_object_put(reader.name_counts);
	json_object_put(reader.probes);
	node_free(reader.root);
	json_object_put(document);
	return err;
}
