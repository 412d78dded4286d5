// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "plan/gym_plan.h"
#include "util/error.h"

static int check_images(const struct plan_options *options)
{
	if (options->image_count > PLAN_IMAGES_MAX)
		return fail(EXIT_USAGE, "--image is given more than %d times", PLAN_IMAGES_MAX);
	for (size_t i = 0; i < options->image_count; i++) {
		const char *equals = strchr(options->images[i], '=');

		if (!equals || equals == options->images[i] || !equals[1])
			return fail(EXIT_USAGE, "--image: '%s' is not IMAGE=COMMAND",
				    options->images[i]);
	}
	return 0;
}

int gym_read_plan(struct plan *plan)
{
	struct node *descriptor = gym_find_descriptor(plan->document);
	struct node *experiments = node_get(descriptor, "experiments");
	int err = check_images(&plan->options) ?: node_expect(descriptor, NODE_MAP);

	gym_sort_lists(descriptor);
	gym_each(entry, node_get(node_get(plan->document, "inputs"), "variables")) {
		int class = CLASS_UNUSED;

		err = err
			      ?: design_read_variable(&plan->design, gym_id(entry, "name"), entry,
						      node_get(entry, "values"));
		if (!err && tree_text(entry, "class"))
			err = node_word(node_get(entry, "class"), class_names, &class);
		if (!err)
			plan->design.variables.items[plan->design.variables.count - 1]->class =
				class;
	}
	return err
		       ?: design_finish(&plan->design, descriptor,
					node_get_nullable(experiments, "tests"),
					node_get_nullable(experiments, "trials"));
}

/* Takes over @text. */
static void add_once(struct name_list *list, char *text)
{
	list_each(other, *list) {
		if (!strcmp(other, text)) {
			free(text);
			return;
		}
	}
	list_push(*list, text);
}

void gym_depart(struct translation *job, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	add_once(&job->plan->departures, xvasprintf(fmt, args));
	va_end(args);
}

static const char *find_image(struct plan *plan, const char *name)
{
	for (size_t i = plan->options.image_count; name && i--;) {
		const char *given = plan->options.images[i];

		if (!strncmp(given, name, strlen(name)) && given[strlen(name)] == '=') {
			plan->images_used[i] = true;
			return given + strlen(name) + 1;
		}
	}
	return NULL;
}

static const char *value_of(const struct translation *job, size_t index)
{
	return job->plan->design.variables.items[index]
		->values.items[job->combination->picks[index]];
}

/* A file must not set the shell's own variables, which are in capitals. */
static void offer(struct scope *scope, const char *name, const char *value)
{
	if (is_shell_name(name) && *name >= 'a')
		list_push(*scope, (struct binding){ .name = name, .value = value });
}

char *gym_stand_in(struct translation *job, const char *name, const char *other_name,
		   const struct scope *extra, bool needed)
{
	const struct design *design = &job->plan->design;
	const char *script = find_image(job->plan, name) ?: find_image(job->plan, other_name);
	struct scope scope = {};
	char *filled;

	if (!script && needed)
		add_once(&job->plan->missing_images, xstrdup(other_name ?: name));
	if (!script)
		return NULL;
	for (size_t i = 0; i < design->variables.count; i++)
		offer(&scope, design->variables.items[i]->name, value_of(job, i));
	for (size_t i = 0; i < extra->count; i++)
		offer(&scope, extra->items[i].name, extra->items[i].value);
	filled = scope_fill_script(&scope, script);
	free(scope.items);
	return filled;
}

int gym_expand(struct plan *plan, const struct combination *combination,
	       struct expansion *expansion)
{
	struct translation job = { .plan = plan,
				   .combination = combination,
				   .descriptor = tree_copy(gym_find_descriptor(plan->document)) };
	int err = 0;

	for (size_t i = 0; !err && i < plan->design.variables.count; i++)
		err = gym_assign(job.descriptor,
				 (struct node *)plan->design.variables.items[i]->source,
				 value_of(&job, i));
	job.nodes = node_get(node_get(job.descriptor, "scenario"), "nodes");
	job.tree = tree_create(job.descriptor);
	job.lab = tree_create(job.descriptor);
	*expansion = (struct expansion){ job.tree, job.lab, xasprintf("%s/gym", plan->folder) };
	err = err ?: gym_translate_scenario(&job) ?: gym_translate_proceedings(&job);
	node_free(job.descriptor);
	return err;
}

/* All that the combination would do, as text. */
static char *spell_out(struct plan *plan, const struct combination *combination)
{
	struct json_object *both = field_list();
	struct expansion expansion;
	char *text;

	gym_expand(plan, combination, &expansion);
	array_append(both, tree_to_json(expansion.tree));
	array_append(both, tree_to_json(expansion.lab));
	text = xstrdup(field_serialize(both));
	json_object_put(both);
	node_free(expansion.tree);
	node_free(expansion.lab);
	free(expansion.lab_path);
	return text;
}

static int check_variable(struct plan *plan, size_t index, const char *plain)
{
	const struct variable *variable = plan->design.variables.items[index];
	struct combination combination = {};
	bool same = false;

	while (!same && ++combination.picks[index] < variable->values.count) {
		char *varied = spell_out(plan, &combination);

		same = !strcmp(varied, plain);
		free(varied);
	}
	if (same)
		return node_fail(
			variable->source,
			"its values would change nothing in the lab or the probes; remove it, or use $%s in the command of --image",
			variable->name);
	return 0;
}

/* Or two sets of trials would seem to show that a variable makes no difference. */
int gym_check_variables(struct plan *plan)
{
	char *plain;
	int err = 0;

	for (size_t i = 0; i < plan->options.image_count; i++) {
		const char *given = plan->options.images[i];

		if (!plan->images_used[i])
			return fail(
				EXIT_USAGE,
				"--image: '%.*s' is no image, node or prober of the descriptor, or is given twice",
				(int)strcspn(given, "="), given);
	}
	if (plan->missing_images.count)
		return 0;
	plain = spell_out(plan, &(struct combination){});
	for (size_t i = 0; !err && i < plan->design.variables.count; i++)
		err = check_variable(plan, i, plain);
	free(plain);
	return err;
}
