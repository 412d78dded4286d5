// SPDX-License-Identifier: GPL-2.0
/* From an expanded plan to its lab and its steps. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lab/file.h"
#include "plan/gym.h"
#include "plan/judge.h"
#include "plan/plan.h"
#include "plan/scope.h"
#include "plan/tree.h"
#include "util/error.h"
#include "util/suggest.h"

const char *const stage_names[] = { [STAGE_DEPLOY] = "deploy",
				    [STAGE_BEFORE] = "before",
				    [STAGE_AFTER] = "after",
				    [STAGE_TEARDOWN] = "teardown",
				    NULL };

static int refuse_count(const struct node *place)
{
	return node_fail(place, "more than %d; use fewer", PLAN_STEPS_MAX);
}

static int read_hooks(struct setup *setup, const struct venue *venue)
{
	struct node *hooks = node_get(setup->tree, "hooks");
	int err = file_check_keys(hooks, stage_names);

	for (enum stage stage = 0; !err && stage < STAGES; stage++) {
		struct node *list = node_get(hooks, stage_names[stage]);

		if (file_count(list) > PLAN_STEPS_MAX)
			return refuse_count(list);
		for (size_t i = 0; !err && i < file_count(list); i++) {
			struct node *item = file_item(list, i);
			char *name = xasprintf("the %s hook on line %zu", stage_names[stage],
					       item->line);

			err = step_read(list_push(setup->hooks[stage],
						  step_create(name, STEP_HOOK, item)),
					venue);
		}
	}
	return err;
}

static struct step *find_step(const struct step_list *steps, const char *name)
{
	list_each(step, *steps) {
		if (!strcmp(step->name, name))
			return step;
	}
	return NULL;
}

/* Only an earlier probe, so that no two can wait for each other. */
static int find_partner(struct step *step, const struct step_list *probes)
{
	struct node *with = node_get(node_get(step->source, "schedule"), "with");
	const char *name = NULL;
	int err = node_text(with, &name);

	step->schedule.with = name ? find_step(probes, name) : NULL;
	if (name && (!step->schedule.with || step->schedule.with == step))
		return node_fail(with, "no probe above this one is called '%.60s'", name);
	return err;
}

static int read_steps(struct setup *setup, enum step_role role, struct venue *venue)
{
	struct step_list *steps = role == STEP_PROBE ? &setup->probes : &setup->monitors;
	struct node *map = node_get(setup->tree, role == STEP_PROBE ? "probes" : "monitors");
	int err = node_expect(map, NODE_MAP);

	if (!err && map && map->count > PLAN_STEPS_MAX)
		return refuse_count(map);
	for (venue->index = 0; !err && map && venue->index < map->count; venue->index++) {
		struct node *item = map->items[venue->index];
		struct step *step;

		if (name_check(item->key))
			return file_blame(item);
		if (!strcmp(item->key, "summary") || find_step(&setup->probes, item->key))
			return node_fail(item, "this name is taken; choose another");
		step = list_push(*steps, step_create(xstrdup(item->key), role, item));
		err = step_read(step, venue) ?: find_partner(step, steps);
	}
	return err;
}

static int check_measures(const struct setup *setup)
{
	const struct step *idle = NULL;
	bool measures = false;

	list_each(step, setup->probes) {
		measures |= !step->schedule.background;
		if (!step->schedule.background)
			idle = NULL;
		else if (!step->schedule.timed)
			idle = step;
	}
	if (measures && idle)
		return node_fail(
			idle->source,
			"this load would start after the last probe; move it up, or add 'with' or 'at'");
	if (measures)
		return 0;
	return node_fail(
		node_get(setup->tree, "probes") ?: setup->tree,
		"nothing is measured; add a probe, as in 'probes: {fwd: {run: throughput}}'");
}

struct search {
	struct subject subject;
	struct suggestion near_probe, near_metric;
	bool probe_found;
	const struct column *column;
};

static void search_steps(struct search *search, const struct step_list *steps)
{
	const struct subject *subject = &search->subject;

	list_each(step, *steps) {
		if (subject->probe)
			suggestion_offer(&search->near_probe, step->name);
		if (step->schedule.background ||
		    (subject->probe && strcmp(subject->probe, step->name)))
			continue;
		search->probe_found = true;
		for (size_t i = 0; i < step->offered.count; i++)
			suggestion_offer(&search->near_metric, step->offered.items[i]->key);

		/* Any key at all would suit a command, so it must be named or list the key. */
		if (subject->is_limit)
			search->column = &limit_column;
		else if (subject->probe || step->offered.count ||
			 step_find_kept(step, subject->metric))
			search->column = step_keep(step, subject->metric) ?: search->column;
	}
}

static int refuse_subject(const struct search *search)
{
	const struct subject *subject = &search->subject;
	const char *near = search->probe_found ? search->near_metric.best : search->near_probe.best;
	const char *what = search->probe_found ? "metric" : "probe";
	const char *typed = search->probe_found ? subject->metric : subject->probe;

	if (near)
		return fail(EXIT_USAGE, "unknown %s '%.60s'; did you mean '%s'?", what, typed,
			    near);
	return fail(EXIT_USAGE, "unknown %s '%.60s'; write PROBE.METRIC", what, typed);
}

/* Checks it, and has the steps keep what it is about. */
static int prepare_expectation(struct setup *setup, const char *text)
{
	struct search search = {};
	int err;

	if (!subject_read(&search.subject, text))
		return judge_check(text, NULL);
	search.near_probe.typed = search.subject.probe;
	search.near_metric.typed = search.subject.metric;
	search_steps(&search, &setup->probes);
	search_steps(&search, &setup->monitors);
	err = search.column ? judge_check(text, search.column) : refuse_subject(&search);
	subject_release(&search.subject);
	return err;
}

static int prepare_expectations(struct setup *setup, const struct plan *plan)
{
	struct node *list = plan_expectations(plan);

	for (size_t i = 0; i < file_count(list); i++) {
		if (prepare_expectation(setup, file_item(list, i)->text))
			return file_blame(file_item(list, i));
	}
	for (size_t i = 0; i < plan->options.expectation_count; i++) {
		int err = prepare_expectation(setup, plan->options.expectations[i]);

		if (err) {
			failure_add_context("--expect '%s'", plan->options.expectations[i]);
			return err;
		}
	}
	return 0;
}

int setup_create(struct setup *setup, struct plan *plan, const struct point *point,
		 const char *lab_name)
{
	struct venue venue = { .lab_name = lab_name,
			       .rsh = plan->options.rsh,
			       .agent = plan->options.agent };
	struct expansion expansion;
	int err = plan_expand(plan, point, &expansion);

	*setup = (struct setup){ .tree = expansion.tree };
	if (!err && expansion.lab)
		err = lab_from_document(expansion.lab, expansion.lab_path, &setup->lab);
	else
		node_free(expansion.lab);
	free(expansion.lab_path);
	if (!err && plan->is_gym)
		err = gym_address_lab(setup->tree, setup->lab);
	venue.lab = setup->lab;
	err = err ?: read_hooks(setup, &venue) ?: read_steps(setup, STEP_PROBE, &venue);
	err = err ?: read_steps(setup, STEP_MONITOR, &venue) ?: check_measures(setup);
	return err ?: prepare_expectations(setup, plan);
}

static void free_steps(struct step_list *steps)
{
	list_each(step, *steps)
		step_free(step);
	free(steps->items);
}

void setup_release(struct setup *setup)
{
	for (enum stage stage = 0; stage < STAGES; stage++)
		free_steps(&setup->hooks[stage]);
	free_steps(&setup->monitors);
	free_steps(&setup->probes);
	if (setup->lab)
		lab_free(setup->lab);
	node_free(setup->tree);
	*setup = (struct setup){};
}

static uint64_t length_ns(const struct step *step)
{
	const struct schedule *schedule = &step->schedule;
	uint64_t period_ns = MAX(schedule->every_ns, step->expected_ns + schedule->rest_ns);
	uint64_t repeats = schedule->repeat - 1;

	if (schedule->until_ns && period_ns)
		repeats = MIN(repeats, (schedule->until_ns - 1) / period_ns);
	return repeats * period_ns + step->expected_ns;
}

uint64_t setup_expected_ns(const struct setup *setup)
{
	uint64_t starts_ns[PLAN_STEPS_MAX], end_ns = 0;

	for (size_t i = 0; i < setup->probes.count; i++) {
		const struct step *step = setup->probes.items[i];

		starts_ns[i] = step->schedule.timed ? step->schedule.at_ns : end_ns;
		for (size_t earlier = 0; earlier < i; earlier++) {
			if (setup->probes.items[earlier] == step->schedule.with)
				starts_ns[i] += starts_ns[earlier];
		}
		if (!step->schedule.background)
			end_ns = MAX(end_ns, starts_ns[i] + length_ns(step));
	}
	return end_ns;
}
