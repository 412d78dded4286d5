// SPDX-License-Identifier: GPL-2.0
/* The verbs of "dctest lab". */
#include <stdlib.h>
#include <unistd.h>

#include "lab/exec.h"
#include "lab/keeper.h"
#include "lab/network.h"
#include "options/command.h"
#include "util/error.h"

struct naming_options {
	const char *name;
};

static const struct option_spec naming_specs[] = {
	{ .name = "name",
	  .type = &option_string,
	  OPTION_FIELD(struct naming_options, name),
	  .placeholder = "NAME",
	  .help = "The lab's name, in place of the one that the file gives" },
	{}
};

static const struct option_spec choosing_specs[] = {
	{ .name = "lab",
	  .type = &option_string,
	  OPTION_FIELD(struct naming_options, name),
	  .placeholder = "LAB",
	  .help = "The lab's name or file; needed when several are up" },
	{}
};

#define FIELD(member) OPTION_FIELD(struct exec_options, member)

static const struct option_spec exec_specs[] = {
	{ .name = "on",
	  .type = &option_string,
	  FIELD(hosts),
	  .placeholder = "HOSTS",
	  .help = "Where to run it: vm0, 'vm[0-3],gw' or all" },
	{ .name = "timeout",
	  .type = &option_duration,
	  FIELD(timeout_ns),
	  .min = 1,
	  .help = "Kill the command after this long, and exit 124" },
	{ .name = "terminal",
	  .letter = 't',
	  .type = &option_flag,
	  FIELD(terminal),
	  .help = "Give the command a terminal of its own" },
	{ .name = "shell",
	  .type = &option_flag,
	  FIELD(shell),
	  .help = "Join the words and give them to sh, as ssh does" },
	{}
};

static const struct option_group naming_group = OPTION_GROUP("Lab", struct naming_options,
							     naming_specs);
static const struct option_group choosing_group = OPTION_GROUP("Lab", struct naming_options,
							       choosing_specs);
static const struct option_group exec_group = OPTION_GROUP("Lab", struct exec_options, exec_specs);

static const char *given_name(const struct invocation *call, const struct option_group *group)
{
	return ((const struct naming_options *)options_get(call->options, group))->name;
}

static int run_up(const struct invocation *call)
{
	const char *name = given_name(call, &naming_group);
	struct lab *lab = NULL;
	int ret = (name ? name_check(name) : 0) ?: lab_load(call->arguments[0], &lab), connection;

	if (ret)
		return ret;
	connection = keeper_start(lab, name ?: lab->name);
	ret = connection < 0 ? connection : message_ask(connection, STRINGS("detach"), NULL);
	if (!ret)
		note("%s is up; 'dctest lab down %s' ends it", name ?: lab->name,
		     name ?: lab->name);
	if (connection >= 0)
		close(connection);
	lab_free(lab);
	return ret;
}

static int run_apply(const struct invocation *call)
{
	struct lab *lab;
	int ret = lab_load(call->arguments[0], &lab), connection;

	if (ret)
		return ret;
	connection = keeper_connect(given_name(call, &naming_group) ?: lab->name);
	ret = connection < 0 ? connection
			     : message_ask(connection, STRINGS("apply", lab->path), NULL);
	if (!ret)
		network_note_limits(lab);
	if (connection >= 0)
		close(connection);
	lab_free(lab);
	return ret;
}

static int run_down(const struct invocation *call)
{
	int connection = keeper_connect(call->arguments[0]);

	return connection < 0 ? connection : keeper_stop(connection);
}

static void list_lab(struct result *result, const char *name)
{
	const char *const *counts = STRINGS("hosts", "switches", "routers");
	int connection = keeper_try(name);
	struct message answer = {};

	if (connection < 0)
		return;
	if (!message_ask(connection, STRINGS("describe"), &answer)) {
		struct row *row = result_add_row(result);

		row_set_text(row, "name", name);
		row_set_text(row, "file", answer.words.items[0]);
		for (int i = 0; counts[i]; i++)
			row_set_u64(row, counts[i], strtoul(answer.words.items[i + 1], NULL, 10));
	}
	/* One that has just gone down is left out. */
	failure_clear();
	message_free(&answer);
	close(connection);
}

static int run_list(const struct invocation *call)
{
	struct name_list names = {};

	keeper_list(&names);
	list_each(name, names)
		list_lab(call->result, name);
	names_free(&names);
	return 0;
}

static int execute(const char *which, struct exec_options options, char *const *command)
{
	char *shell[] = { getenv("SHELL") ?: "sh", NULL };

	options.terminal |= !*command && isatty(STDIN_FILENO);
	return lab_exec(which, &options, *command ? command : shell);
}

/* The command's exit status becomes dctest's, whatever dctest itself means by it. */
static int pass_on(int status)
{
	if (status > 0)
		exit(status);
	return status;
}

static int run_exec(const struct invocation *call)
{
	struct exec_options options = *(const struct exec_options *)options_get(call->options,
										&exec_group);
	char *const *words = call->arguments;

	if (!options.hosts)
		options.hosts = *words++;
	if (!options.hosts)
		return fail(EXIT_USAGE, "a host is missing; see 'dctest lab exec --help'");
	return pass_on(execute(given_name(call, &choosing_group), options, words));
}

static int run_run(const struct invocation *call)
{
	const struct exec_options *options = options_get(call->options, &exec_group);
	char *name = NULL;
	int connection = keeper_start_temporary(call->arguments[0], &name), ret = connection;

	if (connection >= 0) {
		ret = execute(name, *options, call->arguments + 1);
		keeper_stop(connection);
	}
	free(name);
	return pass_on(ret);
}

static const struct command up_command = {
	.name = "lab up",
	.group = GROUP_LABS,
	.summary = "Start the hosts and networks of a lab file",
	.description =
		"The lab stays up until 'dctest lab down'. It has no link to the machine's networks unless the file plugs an interface in.",
	.examples = STRINGS("dctest lab up cluster.yaml",
			    "dctest lab up cluster.yaml --name second"),
	.options = OPTION_GROUPS(&naming_group),
	.arguments = "FILE",
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run_up,
};
COMMAND_REGISTER(up_command);

static const struct command apply_command = {
	.name = "lab apply",
	.group = GROUP_LABS,
	.summary = "Rewire a running lab to match a file",
	.description =
		"Hosts keep running, and links that did not change stay up. Hosts that are new in the file are started, and those that it no longer has are ended.",
	.examples = STRINGS("dctest lab apply cluster.yaml",
			    "dctest lab apply split.yaml --name cluster"),
	.options = OPTION_GROUPS(&naming_group),
	.arguments = "FILE",
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run_apply,
};
COMMAND_REGISTER(apply_command);

static const struct command down_command = {
	.name = "lab down",
	.group = GROUP_LABS,
	.summary = "End a lab, with its processes and files",
	.description = "LAB is a name or a file, and may be left out when only one lab is up.",
	.examples = STRINGS("dctest lab down", "dctest lab down cluster"),
	.arguments = "[LAB]",
	.max_arguments = 1,
	.run = run_down,
};
COMMAND_REGISTER(down_command);

static const struct column list_columns[] = { COLUMN("name", "Lab", UNIT_TEXT, COLUMN_SHOW),
					      COLUMN("hosts", "Hosts", UNIT_COUNT, COLUMN_SHOW),
					      COLUMN("switches", "Switches", UNIT_COUNT,
						     COLUMN_SHOW),
					      COLUMN("routers", "Routers", UNIT_COUNT, COLUMN_SHOW),
					      COLUMN("file", "File", UNIT_TEXT, COLUMN_SHOW),
					      {} };

static const struct layout list_layout = { .rows = list_columns };

static const struct command list_command = {
	.name = "lab list",
	.group = GROUP_LABS,
	.summary = "List your labs that are up",
	.description = "Shows the labs that this user started in this network namespace.",
	.examples = STRINGS("dctest lab list", "dctest lab list --json"),
	.layout = &list_layout,
	.run = run_list,
};
COMMAND_REGISTER(list_command);

static const struct command exec_command = {
	.name = "lab exec",
	.group = GROUP_LABS,
	.summary = "Run a command on one host of a lab, or on many",
	.description =
		"Exits with the command's status; with many hosts, with the highest, and each line of output names its host. With no command it starts a shell. It also works from one host to another.",
	.examples = STRINGS("dctest lab exec vm0 -- ping -c1 vm1",
			    "dctest lab exec all --timeout 5s -- hostname",
			    "dctest lab exec vm0 -- mpirun --host vm0,vm1 ./ring"),
	.options = OPTION_GROUPS(&choosing_group, &exec_group),
	.arguments = "HOSTS [-- COMMAND...]",
	.max_arguments = SIZE_MAX,
	.run = run_exec,
};
COMMAND_REGISTER(exec_command);

static const struct command run_command = {
	.name = "lab run",
	.group = GROUP_LABS,
	.summary = "Start a lab, run a command in it, and end it",
	.description =
		"Runs on the first host unless --on names others, and exits with the command's status. The lab ends however dctest does.",
	.examples = STRINGS("dctest lab run cluster.yaml --on vm0 -- ping -c1 vm1"),
	.options = OPTION_GROUPS(&exec_group),
	.arguments = "FILE [-- COMMAND...]",
	.min_arguments = 1,
	.max_arguments = SIZE_MAX,
	.run = run_run,
};
COMMAND_REGISTER(run_command);
