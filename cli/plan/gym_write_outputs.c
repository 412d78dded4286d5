// SPDX-License-Identifier: GPL-2.0
/* A result's trials and samples as VNF-PPs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/gym_write.h"
#include "util/text.h"

/* The entry at @path, which is added to @parent's list @key if it is new. Takes over @path. */
static struct json_object *need_entry(struct gym_writer *writer, struct json_object *parent,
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

/* Names a combination, by a trial's list of values or by a row's variables. */
static char *combination_key(const struct gym_writer *writer, struct json_object *values,
			     struct json_object *row)
{
	char *key = xstrdup("");

	for (size_t i = 0; i < field_count(writer->variables); i++) {
		char *value = value_to_text(row ? field_get(row, gym_variable_name(writer, i))
						: field_item(values, i));

		text_append(&key, "", "%zu:%s", strlen(value), value);
		free(value);
	}
	return key;
}

static struct json_object *need_profile(struct gym_writer *writer, const char *key,
					struct json_object *values)
{
	bool is_new;
	struct json_object *output = need_entry(writer, writer->report, "outputs",
						xasprintf("%s/", key), &is_new);

	for (size_t i = 0; is_new && i < field_count(writer->variables); i++) {
		struct json_object *variable = field_add_entry(output, "variables");

		field_put_text(variable, "name", gym_variable_name(writer, i));
		field_put_text(variable, "value", json_object_get_string(field_item(values, i)));
	}
	if (is_new)
		object_put(output, "vnfbd", gym_describe(writer, values));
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

static struct json_object *need_snapshot(struct gym_writer *writer, struct json_object *report,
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

static struct json_object *need_evaluation(struct gym_writer *writer, struct json_object *place,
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
static void add_run(struct gym_writer *writer, struct json_object *report, const char *key,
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

static void add_trial(struct gym_writer *writer, struct json_object *trial)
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
	for (const char *const *key =
		     STRINGS("better", "bound", "clock_error_ns", "limited_by", "timed_by");
	     *key; key++) {
		struct json_object *note = field_get(sample, *key) ?: field_get(row, *key);

		if (note)
			field_put_text(add_metric(evaluation, name, *key, "string"), "scalar",
				       json_object_get_string(note));
	}
	add_series(evaluation, name, sample);
}

static void add_row(struct gym_writer *writer, struct json_object *row)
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

void gym_add_outputs(struct gym_writer *writer)
{
	struct json_object *trials = field_get(writer->summary, "trials");
	const struct result *result = writer->result;

	for (size_t i = 0; i < field_count(trials); i++)
		add_trial(writer, field_item(trials, i));
	for (size_t i = 0; i < result_row_count(result); i++)
		add_row(writer, result_row(result, i)->object);
}
