// SPDX-License-Identifier: GPL-2.0
/* A plan file with one trial's values filled in. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lab/file.h"
#include "plan/gym.h"
#include "plan/plan.h"
#include "plan/scope.h"
#include "plan/tree.h"

enum part {
	PART_LAB,
	PART_HOOKS,
	PART_STEPS,
};

struct filling {
	struct design *design;
	/* The variables, then "deployment", and last "trial". */
	struct binding bindings[PLAN_VARIABLES_MAX + 2];
	struct scope scope;
	enum part part;
};

/* The entry of a map that @node is the value of, or an item in the list of. */
static struct node *entry_of(struct node *node)
{
	return node->parent && node->parent->kind == NODE_LIST ? node->parent : node;
}

static bool is_script(const struct filling *filling, struct node *node)
{
	struct node *entry = entry_of(node);

	if (filling->part == PART_LAB)
		return tree_has_key(entry, "start");
	if (tree_has_key(node, "command"))
		return true;
	if (filling->part == PART_HOOKS)
		return tree_has_key(entry->parent, "hooks");
	return entry->key && dctest_takes_script(entry->parent, entry->key);
}

static enum variable_class class_of(const struct filling *filling, struct node *node)
{
	const char *key = entry_of(node)->key ?: "";

	if (filling->part == PART_STEPS)
		return CLASS_STIMULUS;
	if (filling->part == PART_LAB && file_is_key(key, STRINGS("cpus", "memory", "cores")))
		return CLASS_RESOURCE;
	return CLASS_CONFIGURATION;
}

static int fill_value(struct filling *filling, struct node *node)
{
	int err = 0;

	if (is_script(filling, node))
		tree_set_text(node, scope_fill_script(&filling->scope, node->text));
	else
		err = scope_fill_text(&filling->scope, node);
	for (size_t i = 0; i < filling->design->variables.count; i++) {
		struct variable *variable = filling->design->variables.items[i];

		if (filling->bindings[i].used)
			variable->class = MAX(variable->class, class_of(filling, node));
	}
	for (size_t i = 0; i < ARRAY_SIZE(filling->bindings); i++)
		filling->bindings[i].used = false;
	return err;
}

static int fill_below(struct filling *filling, struct node *node)
{
	int err = 0;

	if (node && node->text && strchr(node->text, '$'))
		return fill_value(filling, node);
	for (size_t i = 0; node && !err && i < node->count; i++)
		err = fill_below(filling, node->items[i]);
	return err;
}

static int fill(struct filling *filling, struct node *node, enum part part, bool has_trial)
{
	filling->part = part;
	filling->scope.count = filling->design->variables.count + 1 + has_trial;
	return fill_below(filling, node);
}

/* Each is read once, so that editing it does not change a run that is under way. */
static int load_lab_file(struct plan *plan, const struct node *place, struct node **file)
{
	list_each(known, plan->lab_files) {
		*file = known;
		if (!strcmp(known->key, place->text))
			return 0;
	}
	if (document_load(place->text, file))
		return file_blame(place);
	list_push(plan->lab_files, *file);
	return 0;
}

static int expand_lab(struct plan *plan, struct filling *filling, struct expansion *expansion)
{
	struct node *lab = node_get_nullable(expansion->tree, "lab");
	const char *path = "plan";
	int err = 0;

	if (lab && lab->kind == NODE_TEXT) {
		err = fill(filling, lab, PART_LAB, false);
		path = lab->text;
		err = err ?: load_lab_file(plan, lab, &lab);
	}
	if (err || !lab)
		return err;
	expansion->lab_path = plan_path(plan, path);
	expansion->lab = tree_copy(lab);
	return node_expect(lab, NODE_MAP) ?: fill(filling, expansion->lab, PART_LAB, false);
}

static int expand_steps(struct filling *filling, struct node *tree)
{
	struct node *hooks = node_get(tree, "hooks");
	int err = 0;

	for (enum stage stage = 0; !err && stage < STAGES; stage++)
		err = fill(filling, node_get(hooks, stage_names[stage]), PART_HOOKS,
			   stage == STAGE_BEFORE || stage == STAGE_AFTER);
	err = err ?: fill(filling, node_get(tree, "probes"), PART_STEPS, true);
	return err ?: fill(filling, node_get(tree, "monitors"), PART_STEPS, true);
}

int plan_expand(struct plan *plan, const struct point *point, struct expansion *expansion)
{
	struct quantity_text deployment = plain_number((double)point->deployment + 1);
	struct quantity_text trial = plain_number((double)point->trial + 1);
	struct filling filling = { .design = &plan->design };
	struct binding *next = filling.bindings;

	*expansion = (struct expansion){};
	if (plan->is_gym)
		return gym_expand(plan, &plan->design.combinations.items[point->combination],
				  expansion);

	for (size_t i = 0; i < plan->design.variables.count; i++)
		*next++ = (struct binding){ .name = plan->design.variables.items[i]->name,
					    .value = design_value(&plan->design, point->combination,
								  i) };
	*next++ = (struct binding){ .name = "deployment", .value = deployment.text };
	*next = (struct binding){ .name = "trial", .value = trial.text };
	filling.scope.items = filling.bindings;
	expansion->tree = tree_copy(plan->document);
	return expand_lab(plan, &filling, expansion) ?: expand_steps(&filling, expansion->tree);
}
