// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/gym_snapshot.h"
#include "util/error.h"

#define EVALUATIONS_MAX 4096

static const struct known_metric {
	const char *stem;
	unsigned int flags;
} known_metrics[] = {
	{ "bits_per_second", COLUMN_HIGHER_IS_BETTER }, { "lost_", COLUMN_LOWER_IS_BETTER },
	{ "jitter", COLUMN_LOWER_IS_BETTER },		{ "rtt_", COLUMN_LOWER_IS_BETTER },
	{ "retransmits", COLUMN_LOWER_IS_BETTER },	{ "", 0 },
};

double gym_number(const char *text)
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
		gym_number(tree_text(find_note(metric, "clock_error_ns"), "scalar"));
	finding->timed_by = tree_text(find_note(metric, "timed_by"), "scalar");
	finding->flags = COLUMN_CLOCKED;
	if (better)
		finding->flags |= strcmp(better, "higher") ? COLUMN_LOWER_IS_BETTER
							   : COLUMN_HIGHER_IS_BETTER;
}

/* Its keys are times in seconds, from the epoch or from the start, or else mere labels. */
static int read_series(struct json_object *record, struct node *series, struct finding finding)
{
	double origin_s = series && series->count ? gym_number(gym_id(series->items[0], "key")) : 0;
	int err = 0;

	finding.in_series = true;
	for (size_t i = 0; !err && series && i < series->count; i++) {
		struct node *point = series->items[i];

		finding.time_s = gym_number(gym_id(point, "key")) - (origin_s > 1e9 ? origin_s : 0);
		finding.time_s = isnan(finding.time_s) ? (double)i : finding.time_s;
		finding.value = gym_number(point->text ?: tree_text(point, "value"));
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
	finding.value = gym_number(tree_text(metric, "scalar"));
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
	return !strcmp(tree_text(a, key) ?: "", tree_text(b, key) ?: "") ||
	       gym_number(tree_text(a, key)) == gym_number(tree_text(b, key));
}

/* Gym names only the tool, so a second use of one becomes "iperf3-2". Repeats share a name. */
static const char *name_probe(struct gym_probes *probes, struct node *evaluation,
			      const char *origin)
{
	struct node *source = node_get(evaluation, "source");
	const char *tool = tree_text(source, "name") ?: "probe", *name;
	size_t place = 0;
	char *key;

	for (struct node **other = evaluation->parent->items; *other != evaluation; other++)
		place += agree(node_get(*other, "source"), source, "name") &&
			 agree(*other, evaluation, "repeat");
	key = xasprintf("%s/%s/%zu", origin ?: "", tool, place);
	if (!field_get(probes->names, key)) {
		size_t number = field_ordinal(probes->counts, tool, SIZE_MAX) + 1;
		char *text = number > 1 ? xasprintf("%s-%zu", tool, number) : xstrdup(tool);

		field_put_number(probes->counts, tool, (double)number);
		field_put_text(probes->names, key, text);
		free(text);
	}
	name = field_text(probes->names, key);
	free(key);
	return name;
}

static bool has_repeats(struct node *evaluation)
{
	gym_each(other, evaluation->parent) {
		if (agree(node_get(other, "source"), node_get(evaluation, "source"), "name") &&
		    !agree(other, evaluation, "repeat"))
			return true;
	}
	return false;
}

/* Gym files a tool's standard error under "error", however well it went. */
const char *gym_error(struct node *node)
{
	const char *error = tree_text(node, "error");

	return error && strncasecmp(error, "warning", strlen("warning")) ? error : NULL;
}

static int read_evaluation(struct gym_probes *probes, struct json_object *record,
			   struct node *evaluation, struct node *origin)
{
	struct node *source = node_get(evaluation, "source"),
		    *metrics = node_get(evaluation, "metrics");
	struct finding finding = { .probe = tree_text(source, "name") ?: "probe", .weight = 1 };
	struct json_object *run = field_add_entry(record, "runs");
	bool own = is_own(evaluation), measured = metrics && metrics->count;
	int err = 0;

	probes->any_foreign |= !own;
	if (own)
		finding.probe = tree_text(source, "id") ?: finding.probe;
	else if (measured)
		finding.probe = name_probe(probes, evaluation, tree_text(origin, "id"));
	finding.in_series = !own && has_repeats(evaluation);
	finding.time_s = gym_number(tree_text(evaluation, "repeat"));
	field_put_text(run, "probe", finding.probe);
	field_put_text(run, "tool", tree_text(source, "name"));
	object_put(run, "monitor",
		   must_alloc(json_object_new_boolean(
			   !strcmp(tree_text(source, "type") ?: "", "listener"))));
	field_put_text(run, "on", tree_text(origin, "id"));
	field_put_text(run, "command", tree_text(source, "call"));
	field_put_text(run, "error", gym_error(evaluation));
	if (!field_get(record, "started"))
		field_put_text(record, "started",
			       tree_text(node_get(evaluation, "timestamp"), "start"));
	if (gym_error(evaluation) && !measured)
		record_add_error(record, "%s: %s", finding.probe, gym_error(evaluation));
	if (measured && metrics->count > RECORD_FINDINGS_MAX)
		return fail(EXIT_USAGE, "an evaluation has more than %d metrics",
			    RECORD_FINDINGS_MAX);
	gym_each(metric, metrics)
		err = err ?: read_metric(record, metric, finding, own);
	return err;
}

int gym_read_snapshot(struct gym_probes *probes, struct json_object *record, struct node *snapshot)
{
	struct node *evaluations = node_get(snapshot, "evaluations");
	int err = 0;

	if (evaluations && evaluations->count > EVALUATIONS_MAX)
		return fail(EXIT_USAGE, "a snapshot has more than %d evaluations", EVALUATIONS_MAX);
	if (gym_error(snapshot))
		record_add_error(record, "%s", gym_error(snapshot));
	gym_each(evaluation, evaluations)
		err = err
			      ?: read_evaluation(probes, record, evaluation,
						 node_get(snapshot, "origin"));
	return err;
}
