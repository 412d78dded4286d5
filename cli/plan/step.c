// SPDX-License-Identifier: GPL-2.0
/* The keys that all steps share. */
#include <stdlib.h>
#include <string.h>

#include "agent/rsh.h"
#include "lab/file.h"
#include "plan/record.h"
#include "plan/step.h"
#include "plan/tree.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

#define TIME_MAX_NS (30 * 86400e9)
#define BETTER	    (COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_IS_BETTER)

void words_add(struct name_list *words, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	list_push(*words, xvasprintf(fmt, args));
	va_end(args);
	list_push(*words, NULL);
	words->count--;
}

int place_read(struct node *node, struct node *host, const struct venue *venue, struct place *place)
{
	int err = node_text(node, &place->node) ?: node_text(host, &place->host);

	if (err)
		return err;
	if (node && host)
		return node_fail(host, "'%s' is given too; keep one of them", node->key);
	if (node && !venue->lab)
		return node_fail(node,
				 "the plan has no lab; add one, or name a machine with 'host'");
	if (node && !lab_need(venue->lab, place->node))
		return file_blame(node);
	return host && rsh_check_host(place->host) ? file_blame(host) : 0;
}

const char *place_name(const struct place *place)
{
	return place->node ?: place->host;
}

int time_read(struct node *node, uint64_t *time_ns)
{
	double time = (double)*time_ns;
	int err = file_quantity(node, UNIT_NS, 0, TIME_MAX_NS, &time);

	*time_ns = err ? 0 : (uint64_t)time;
	return err;
}

int child_refuse(struct child *child)
{
	const char *words = child_last_error(child), *stem = "dctest: ";

	if (!strncmp(words, stem, strlen(stem)))
		words += strlen(stem);
	return fail(EXIT_UNMEASURED, "exit status %d%s%s", child->news.status, *words ? ": " : "",
		    words);
}

int child_parse_json(struct child *child, struct json_object **json)
{
	struct json_tokener *tokener = must_alloc(json_tokener_new());
	char *output = child_output(child), *text = text_trim(output);
	size_t length = strlen(text);
	int err = 0;

	*json = json_tokener_parse_ex(tokener, text, (int)length + 1);
	if (!*json || json_tokener_get_parse_end(tokener) < length) {
		json_object_put(*json);
		*json = NULL;
		if (child->news.status)
			err = child_refuse(child);
		else
			err = fail(EXIT_UNMEASURED, "its output is not one JSON value: '%.60s'",
				   text);
	}
	json_tokener_free(tokener);
	free(output);
	return err;
}

bool step_is_stopped(const struct step *step)
{
	return step->role == STEP_MONITOR || step->schedule.background;
}

struct column *step_find_kept(const struct step *step, const char *key)
{
	list_each(column, step->metrics) {
		if (!strcmp(column->key, key))
			return column;
	}
	return NULL;
}

const struct column *step_keep(struct step *step, const char *key)
{
	const struct column *offered = column_list_find(&step->offered, key);
	struct column *kept = step_find_kept(step, key);

	if (kept || (!offered && step->tool != &command_tool))
		return kept;
	kept = xcalloc(1, sizeof(*kept));
	*kept = offered ? *offered : (struct column){ .unit = key_unit(key) };
	kept->key = xstrdup(key);
	return list_push(step->metrics, kept);
}

static int refuse_metric(const struct step *step, const struct node *place, const char *key)
{
	struct suggestion near = { .typed = key };

	for (size_t i = 0; i < step->offered.count; i++)
		suggestion_offer(&near, step->offered.items[i]->key);
	if (near.best)
		return node_fail(place, "unknown metric '%.60s'; did you mean '%s'?", key,
				 near.best);
	return node_fail(place, "%s gives no number called '%.60s'; remove it", step->run, key);
}

/* A name, or a name with settings. */
static int read_metric(struct step *step, struct node *item)
{
	struct node *settings = item->parent->kind == NODE_MAP && item->parent != step->source
					? item
					: NULL;
	const char *key = settings ? settings->key : NULL;
	const char *unit = NULL;
	int better = -1, err;
	struct column *column;

	err = settings ? file_check_keys(settings, STRINGS("better", "unit"))
		       : node_text(item, &key);
	err = err ?: node_word(node_get(settings, "better"), STRINGS("higher", "lower"), &better);
	err = err ?: node_text(node_get(settings, "unit"), &unit);
	if (err)
		return err;
	if (!step_keep(step, key))
		return refuse_metric(step, item, key);
	column = step_find_kept(step, key);
	if (unit && step->offered.count)
		return node_fail(item, "%s sets the unit itself; remove it", step->run);
	if (unit && !unit_named(unit))
		return node_fail(
			item,
			"'%.60s' is no unit; use count, bytes, percent, ns, s, fps, bps or per_s",
			unit);
	if (unit)
		column->unit = unit_named(unit);
	if (better >= 0)
		column->flags = (column->flags & ~BETTER) |
				(better ? COLUMN_LOWER_IS_BETTER : COLUMN_HIGHER_IS_BETTER);
	return 0;
}

static void keep_usual(struct step *step)
{
	unsigned int shown = COLUMN_SHOW | COLUMN_SHOW_IF_SET | COLUMN_SHOW_IF_NONZERO;

	step->keeps_all = !step->offered.count;
	/* Where nothing is better or worse, whatever the table shows. */
	for (int strict = 1; strict >= 0 && !step->metrics.count; strict--) {
		for (size_t i = 0; i < step->offered.count; i++) {
			const struct column *column = step->offered.items[i];

			if (column->flags & shown &&
			    (column->flags & BETTER || !strict || step->role == STEP_MONITOR))
				step_keep(step, column->key);
		}
	}
}

static int read_metrics(struct step *step)
{
	struct node *metrics = node_get(step->source, "metrics"),
		    *by = node_get(step->source, "by");
	bool is_map = metrics && metrics->kind == NODE_MAP;
	size_t count = is_map ? metrics->count : file_count(metrics);
	int err = 0;

	if (count > STEP_METRICS_MAX)
		return node_fail(metrics, "more than %d; list fewer", STEP_METRICS_MAX);
	for (size_t i = 0; !err && i < count; i++)
		err = read_metric(step, is_map ? metrics->items[i] : file_item(metrics, i));
	if (!count)
		keep_usual(step);

	step->by_stated = file_count(by);
	if (step->by_stated)
		names_free(&step->by);
	for (size_t i = 0; !err && i < file_count(by); i++) {
		const char *key = "";

		err = node_text(file_item(by, i), &key);
		list_push(step->by, xstrdup(key));
	}
	return err;
}

/* "pause" has an option of this name, which is never a map. */
static struct node *schedule_of(const struct step *step)
{
	struct node *map = node_get(step->source, "schedule");

	return map && map->kind != NODE_MAP && step->tool == &dctest_tool ? NULL : map;
}

static int read_schedule(struct step *step)
{
	struct schedule *schedule = &step->schedule;
	struct node *map = schedule_of(step);
	int background = 0, err;

	if (map && step->role == STEP_MONITOR)
		return node_fail(map,
				 "a monitor runs through the whole trial; set 'every' instead");
	err = file_check_keys(map, STRINGS("with", "at", "repeat", "every", "rest", "until",
					   "timeout", "background"));
	err = err ?: node_whole(node_get(map, "repeat"), 1, STEP_REPEATS_MAX, &schedule->repeat);
	err = err ?: time_read(node_get(map, "at"), &schedule->at_ns);
	err = err ?: time_read(node_get(map, "every"), &schedule->every_ns);
	err = err ?: time_read(node_get(map, "rest"), &schedule->rest_ns);
	err = err ?: time_read(node_get(map, "until"), &schedule->until_ns);
	err = err ?: time_read(node_get(map, "timeout"), &schedule->timeout_ns);
	err = err ?: node_word(node_get(map, "background"), STRINGS("false", "true"), &background);
	if (err)
		return err;
	schedule->background = background;
	schedule->timed = node_get(map, "with") || node_get(map, "at");
	if (background && !node_get(map, "timeout"))
		schedule->timeout_ns = 0;
	if (node_get(map, "repeat") ||
	    !(schedule->every_ns || schedule->rest_ns || schedule->until_ns))
		return 0;
	schedule->repeat = STEP_REPEATS_MAX;
	if (!schedule->until_ns && !background)
		return node_fail(map, "nothing says when to stop; add 'repeat' or 'until'");
	return 0;
}

/* A command that is cut off judges nothing, so its expectation could never fail. */
static int check_judged(const struct step *step)
{
	struct node *expect = node_get(step->source, "expect");

	if (!expect || !step_is_stopped(step))
		return 0;
	if (step->role == STEP_MONITOR)
		return node_fail(expect, "put it in the plan's own 'expect', as %s.METRIC",
				 step->name);
	return node_fail(expect, "a load in the background is not judged; drop one or the other");
}

static int choose_tool(struct step *step)
{
	static const struct tool *const tools[] = { &ping_tool, &iperf3_tool, &command_tool };
	int err = node_expect(step->source, NODE_MAP);

	err = err ?: node_text(node_get(step->source, "run"), &step->run);
	if (err)
		return err;
	if (!step->run && node_get(step->source, "command") && step->role == STEP_PROBE)
		step->run = command_tool.name;
	if (!step->run)
		return node_fail(step->source, "'run' is missing; say what to run, as in {run: %s}",
				 step->role == STEP_PROBE ? "throughput" : "host");
	step->tool = &dctest_tool;
	for (size_t i = 0; step->role == STEP_PROBE && i < ARRAY_SIZE(tools); i++) {
		if (same_name(tools[i]->name, step->run))
			step->tool = tools[i];
	}
	return 0;
}

struct step *step_create(char *name, enum step_role role, struct node *source)
{
	struct step *step = xcalloc(1, sizeof(*step));

	*step = (struct step){ .name = name, .role = role, .source = source, .schedule.repeat = 1 };
	return step;
}

static int read_hook(struct step *step, const struct venue *venue)
{
	step->tool = &command_tool;
	return command_tool.build(step, venue)
		       ?: time_read(node_get(step->source, "timeout"), &step->schedule.timeout_ns);
}

int step_read(struct step *step, const struct venue *venue)
{
	int err = place_read(node_get(step->source, "node"), node_get(step->source, "host"), venue,
			     &step->launch.place);

	if (step->role == STEP_HOOK) {
		err = err ?: read_hook(step, venue);
	} else {
		err = err ?: choose_tool(step) ?: step->tool->build(step, venue);
		err = err ?: read_schedule(step) ?: check_judged(step) ?: read_metrics(step);
	}
	step->launch.argv = step->argv.items;
	step->server.argv = step->server_argv.items;
	step->launch.lab = step->server.lab = venue->lab_name;
	step->launch.reports_when_stopped = step->schedule.background &&
					    step->tool != &command_tool;
	step->launch.agent = venue->agent;
	step->launch.rsh = step->server.rsh = venue->rsh;
	return err;
}

void step_free(struct step *step)
{
	list_each(column, step->metrics) {
		free((char *)column->key);
		free(column);
	}
	free(step->metrics.items);
	free(step->offered.items);
	names_free(&step->by);
	names_free(&step->argv);
	names_free(&step->server_argv);
	free(step->name);
	free(step);
}
