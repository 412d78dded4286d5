// SPDX-License-Identifier: GPL-2.0
/* "dctest run". */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "agent/agents.h"
#include "lab/file.h"
#include "options/command.h"
#include "options/common.h"
#include "plan/execute.h"
#include "plan/layout.h"
#include "plan/tree.h"
#include "report/expect.h"
#include "util/claims.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/text.h"

#define PORTS_VARIABLE "DCTEST_PORTS"

struct run_options {
	OPTION_LIST(const char *) images;
	const char *journal;
	bool dry_run, restart;
};

#define FIELD(member) OPTION_FIELD(struct run_options, member)

static const struct option_spec specs[] = {
	{ .name = "dry-run",
	  .type = &option_flag,
	  FIELD(dry_run),
	  .help = "List the combinations, their commands and the time, and run nothing" },
	{ .name = "journal",
	  .type = &option_string,
	  FIELD(journal),
	  .placeholder = "FILE",
	  .help = "Where finished trials wait for the end; by default the first output's name, or else the plan's, with .journal" },
	{ .name = "restart",
	  .type = &option_flag,
	  FIELD(restart),
	  .help = "Drop the trials of an interrupted run, in place of resuming it" },
	{ .name = "image",
	  .type = &option_string,
	  .flags = OPTION_REPEATS,
	  FIELD(images),
	  .placeholder = "IMAGE=COMMAND",
	  .help = "For Gym's descriptors: the command that stands in for an image or a node" },
	{}
};

static const struct option_group run_group = OPTION_GROUP("Plan", struct run_options, specs);

/* From the opening of the result until it has been saved. */
static struct {
	struct plan plan;
	struct journal journal;
	int home; /* the folder that dctest was started in */
} state;

static int enter_plan_folder(void)
{
	state.home = open(".", O_PATH | O_CLOEXEC);
	if (state.home >= 0 && !chdir(state.plan.folder))
		return 0;
	return fail(EXIT_UNMEASURED, "cannot enter '%s': %s", state.plan.folder, strerror(errno));
}

static int go_home(int err)
{
	if (fchdir(state.home))
		err = fail(EXIT_UNMEASURED, "cannot return to this folder: %s", strerror(errno));
	close(state.home);
	return err;
}

static int check_images(bool dry_run)
{
	list_each(image, state.plan.missing_images) {
		char *text = xasprintf(
			"dctest runs no containers; give a command in place of the image, as in --image '%s=COMMAND &'",
			image);
		int err = dry_run ? 0 : fail(EXIT_USAGE, "%s", text);

		if (dry_run)
			note("%s", text);
		free(text);
		if (err)
			return err;
	}
	return 0;
}

static const char *option_text(const struct invocation *call, const char *name)
{
	return *(const char *const *)options_field(call->options, name);
}

/* For probes that have ports on other hosts. */
static void hand_down_options(const struct invocation *call)
{
	for (const struct option_spec *spec = agent_group.specs; spec->name; spec++) {
		if (spec->variable && spec->type == &option_string &&
		    options_given(call->options, spec->name))
			setenv(spec->variable, option_text(call, spec->name), true);
	}
}

static int load(const struct invocation *call)
{
	const struct output_options *output = options_get(call->options, &output_group);
	const struct run_options *options = options_get(call->options, &run_group);
	const struct plan_options given = { .rsh = option_text(call, "rsh"),
					    .agent = option_text(call, "agent"),
					    .images = options->images.items,
					    .image_count = options->images.count,
					    .expectations = output->expectations.items,
					    .expectation_count = output->expectations.count };
	int err = plan_load(&state.plan, call->arguments[0], &given);

	err = err ?: enter_plan_folder() ?: go_home(plan_check(&state.plan));
	return err ?: check_images(options->dry_run);
}

/* A dry run proves nothing, and must not take the place of a result that did. */
static void mute_outputs(const struct invocation *call)
{
	struct output_options *output = (void *)options_get(call->options, &output_group);

	if (output->files.count)
		note("a dry run writes no files");
	output->files.count = output->expectations.count = 0;
}

static int open_result(const struct invocation *call, struct result **result)
{
	bool dry_run = options_given(call->options, "dry-run");
	struct plan *plan = &state.plan;
	int err = load(call);

	if (err) {
		plan_release(plan);
		return err;
	}
	if (dry_run)
		mute_outputs(call);
	*result = plan_result_create(dry_run ? "dry-run" : "run",
				     dry_run ? &dry_run_layout : &run_layout, &plan->design,
				     call->argv);
	object_put((*result)->document, "plan", plan_to_json(plan));
	result_set_ports_named(*result, !plan->on_builtin);
	list_each(departure, plan->departures)
		result_add_departure(*result, "%s", departure);
	return 0;
}

/* Trials belong together only if the labels, the machine and the ports are the same too. */
static int open_journal(const struct invocation *call)
{
	const struct output_options *output = options_get(call->options, &output_group);
	const struct run_options *options = options_get(call->options, &run_group);
	char *around = xasprintf("%s %s",
				 field_serialize(result_member(call->result, "environment")),
				 getenv(PORTS_VARIABLE) ?: "");
	char *fingerprint = xasprintf("%s-%08lx", state.plan.fingerprint,
				      crc32(0, (Bytef *)around, strlen(around)));
	char *path = options->journal
			     ? xstrdup(options->journal)
			     : xasprintf("%s.journal", output->files.count
							       ? output->files.items[0]
							       : basename(call->arguments[0]));
	int err = claim_output(path)
			  ?: journal_open(&state.journal, path, fingerprint, options->restart);

	free(path);
	free(fingerprint);
	free(around);
	return err;
}

static int judge_expectations(struct result *result)
{
	struct node *list = plan_expectations(&state.plan);

	for (size_t i = 0; i < file_count(list); i++) {
		const char *text = text_trim(file_item(list, i)->text);
		struct expectation *expectation;

		/* The plan's check knew the probes, even those that have left no row. */
		if (run_layout.judge->takes(text)) {
			run_layout.judge->judge(result, text);
		} else if (!expectation_create(&expectation, result, text)) {
			expectation_judge(expectation, result);
			expectation_destroy(expectation);
		}
	}
	return failure_status() ? -EINVAL : 0;
}

static int run_plan(const struct invocation *call)
{
	const struct run_options *options = options_get(call->options, &run_group);
	int err;

	if (options->dry_run)
		return enter_plan_folder() ?: go_home(plan_rehearse(&state.plan, call->result));

	/* Traffic that is meant for a lab must not leave by this machine's own ports. */
	if (state.plan.has_lab)
		unsetenv(PORTS_VARIABLE);
	hand_down_options(call);
	err = open_journal(call) ?: enter_plan_folder();
	err = err ?: go_home(plan_execute(&state.plan, &state.journal, call->result));
	return err ?: interrupted() ? -EINTR : judge_expectations(call->result);
}

/* The journal goes only once the result is safe. */
static void close_result(const struct invocation *call)
{
	journal_close(&state.journal, !failure_status() && !fflush(stdout) && !ferror(stdout));
	plan_release(&state.plan);
}

static const struct command run_command = {
	.name = "run",
	.group = GROUP_AUTOMATION,
	.summary = "Run a plan: every combination of its variables, with intervals",
	.description =
		"Deploys a lab, configures the device with hooks, runs probes and monitors, and reports each metric's mean and which variables move it. The whole plan is checked before anything runs, and the same command resumes a run that was interrupted. PLAN is a YAML file, or a VNF-BR or VNF-BD of Gym. Expectations judge means, and name a metric as PROBE.METRIC.",
	.examples = STRINGS(
		"dctest run examples/forwarder.yaml -o result.json",
		"dctest run plan.yaml --dry-run",
		"dctest run plan.yaml --expect 'fwd.throughput_percent >= 90'",
		"dctest run vnf-br.json --image 'vnf/bypass:0.1=./bypass &' -o out.vnfbr.json"),
	.options = OPTION_GROUPS(&run_group, &agent_group),
	.arguments = "PLAN",
	.min_arguments = 1,
	.max_arguments = 1,
	.layout = &run_layout,
	.open = open_result,
	.run = run_plan,
	.close = close_result,
};
COMMAND_REGISTER(run_command);
