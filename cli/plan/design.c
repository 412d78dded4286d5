// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "plan/design.h"
#include "plan/layout.h"
#include "util/error.h"
#include "util/text.h"

const char *const class_names[] = { [CLASS_UNUSED] = "unused",
				    [CLASS_STIMULUS] = "stimulus",
				    [CLASS_CONFIGURATION] = "configuration",
				    [CLASS_RESOURCE] = "resource",
				    NULL };

static int check_name(const struct design *design, const char *name)
{
	if (design->variables.count == PLAN_VARIABLES_MAX)
		return fail(EXIT_USAGE, "more than %d variables; use fewer", PLAN_VARIABLES_MAX);
	if (column_find(run_layout.rows, name) || column_find(dry_run_layout.rows, name) ||
	    !strcmp(name, "trial") || !strcmp(name, "deployment"))
		return fail(EXIT_USAGE, "the name '%s' is reserved; choose another", name);
	list_each(other, design->variables) {
		if (!strcmp(other->name, name))
			return fail(EXIT_USAGE, "two variables are called '%s'; rename one", name);
	}
	return name_check(name);
}

struct variable *design_add_variable(struct design *design, const char *name)
{
	struct variable *variable;

	if (check_name(design, name))
		return NULL;
	variable = xcalloc(1, sizeof(*variable));
	variable->name = xstrdup(name);
	return list_push(design->variables, variable);
}

static int read_value(struct variable *variable, struct node *item)
{
	int err = node_expect(item, NODE_TEXT);

	if (err)
		return err;
	if (strlen(item->text) > PLAN_VALUE_MAX)
		return node_fail(item, "longer than %d bytes; name a file instead", PLAN_VALUE_MAX);
	list_each(other, variable->values) {
		if (!strcmp(other, item->text))
			return node_fail(item, "'%.60s' is listed twice; raise 'trials' to repeat",
					 other);
	}
	list_push(variable->values, xstrdup(item->text));
	return 0;
}

static int refuse_size(const struct node *place)
{
	return node_fail(place, "the plan has more than %d trials in all; split it",
			 PLAN_TRIALS_MAX);
}

int design_read_variable(struct design *design, const char *name, const struct node *place,
			 struct node *values)
{
	struct variable *variable = design_add_variable(design, name);
	int err = 0;

	if (!variable)
		return file_blame(place);
	variable->source = place;
	if (!file_count(values))
		return node_fail(place, "it has no values; list them, as in [64, 1518]");
	if (file_count(values) > PLAN_TRIALS_MAX)
		return refuse_size(place);
	for (size_t i = 0; !err && i < file_count(values); i++)
		err = read_value(variable, file_item(values, i));
	return err;
}

int design_finish(struct design *design, const struct node *place, struct node *deployments,
		  struct node *trials)
{
	double count = 1;
	int err;

	design->deployments = design->trials = 1;
	err = node_whole(deployments, 1, PLAN_TRIALS_MAX, &design->deployments);
	err = err ?: node_whole(trials, 1, PLAN_TRIALS_MAX, &design->trials);
	if (err)
		return err;
	list_each(variable, design->variables)
		count *= (double)variable->values.count;
	if (count * (double)(design->deployments * design->trials) > PLAN_TRIALS_MAX)
		return refuse_size(place);

	for (size_t number = 0; number < (size_t)count; number++) {
		struct combination combination = {};

		for (size_t i = design->variables.count, rest = number; i--;) {
			combination.picks[i] = rest % design->variables.items[i]->values.count;
			rest /= design->variables.items[i]->values.count;
		}
		list_push(design->combinations, combination);
	}
	return 0;
}

void design_release(struct design *design)
{
	list_each(variable, design->variables) {
		names_free(&variable->values);
		free(variable->name);
		free(variable);
	}
	free(design->variables.items);
	free(design->combinations.items);
}

size_t design_trial_count(const struct design *design)
{
	return design->combinations.count * design->deployments * design->trials;
}

const char *design_value(const struct design *design, size_t combination, size_t variable)
{
	size_t pick = design->combinations.items[combination].picks[variable];

	return design->variables.items[variable]->values.items[pick];
}

char *design_describe(const struct design *design, size_t combination)
{
	char *text = NULL;

	for (size_t i = 0; i < design->variables.count; i++)
		text_append(&text, " ", "%s=%s", design->variables.items[i]->name,
			    design_value(design, combination, i));
	return text ?: xstrdup("");
}
