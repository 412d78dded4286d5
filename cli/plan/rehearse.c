// SPDX-License-Identifier: GPL-2.0
/* A dry run. */
#include <stdlib.h>

#include "plan/execute.h"
#include "plan/layout.h"
#include "plan/tree.h"
#include "util/text.h"

struct listing {
	struct result *result;
	const struct design *design;
	size_t combination;
};

/* Takes over @stage and @command. */
static void add_line(const struct listing *listing, char *stage, const char *on, char *command)
{
	struct row *row = plan_result_add_row(listing->result, listing->design,
					      listing->combination);

	row_set_text(row, "stage", stage);
	row_set_text(row, "on", on);
	row_set_text(row, "command", command);
	free(command);
	free(stage);
}

static void list_lab(const struct listing *listing, const struct lab *lab)
{
	list_each(node, lab->nodes) {
		char *limits = NULL;

		if (node->cpus)
			text_append(&limits, ", ", "cpus %g", node->cpus);
		if (node->memory_bytes)
			text_append(&limits, ", ", "memory %.0f bytes", (double)node->memory_bytes);
		if (limits)
			add_line(listing, xstrdup("limit"), node->name, limits);
	}
	list_each(node, lab->nodes) {
		list_each(command, node->start)
			add_line(listing, xstrdup("start"), node->name, xstrdup(command->text));
	}
}

static void list_launch(const struct listing *listing, char *stage, const struct launch *launch)
{
	add_line(listing, stage, place_name(&launch->place), launch_describe(launch));
}

static void list_hooks(const struct listing *listing, const struct setup *setup, enum stage stage)
{
	list_each(step, setup->hooks[stage])
		list_launch(listing, xstrdup(stage_names[stage]), &step->launch);
}

static void list_setup(const struct listing *listing, const struct setup *setup)
{
	if (setup->lab)
		list_lab(listing, setup->lab);
	list_hooks(listing, setup, STAGE_DEPLOY);
	list_hooks(listing, setup, STAGE_BEFORE);
	list_each(step, setup->monitors)
		list_launch(listing, xasprintf("monitor %s", step->name), &step->launch);
	list_each(step, setup->probes) {
		if (step->server_argv.count)
			list_launch(listing, xasprintf("server %s", step->name), &step->server);
	}
	list_each(step, setup->probes)
		list_launch(listing, xasprintf("probe %s", step->name), &step->launch);
	list_hooks(listing, setup, STAGE_AFTER);
	list_hooks(listing, setup, STAGE_TEARDOWN);
}

int plan_rehearse(struct plan *plan, struct result *result)
{
	struct listing listing = { .result = result, .design = &plan->design };
	int err = 0;

	for (; !err && listing.combination < plan->design.combinations.count;
	     listing.combination++) {
		struct setup setup;

		err = setup_create(&setup, plan,
				   &(struct point){ .combination = listing.combination }, "LAB");
		if (!err)
			list_setup(&listing, &setup);
		setup_release(&setup);
	}
	plan_result_describe(result, &plan->design);
	row_set_double(result_summary(result), "duration_s",
		       (double)plan->expected_ns / NSEC_PER_SEC);
	row_set_bool(result_summary(result), "open_ended", plan->open_ended);
	return err;
}
