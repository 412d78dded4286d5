// SPDX-License-Identifier: GPL-2.0
/* One run of dctest, from the command line to the exit status. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/agents.h"
#include "lab/ports.h"
#include "options/argv.h"
#include "options/common.h"
#include "options/complete.h"
#include "options/help.h"
#include "report/document.h"
#include "report/report.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/progress.h"

static int refuse_missing(const struct command *command, size_t given)
{
	const char *word = command->arguments;

	while (given-- && strchr(word, ' '))
		word = strchr(word, ' ') + 1;
	return fail(EXIT_USAGE, "%.*s is missing; see 'dctest %s --help'", (int)strcspn(word, " "),
		    word, command->name);
}

static int check_arguments(const struct invocation *call)
{
	const struct command *command = call->command;

	if (call->argument_count && !command->max_arguments && command->flags & COMMAND_USES_PORTS)
		return fail(EXIT_USAGE,
			    "unexpected argument '%s'; write ports and lists as in --ports A,B",
			    call->arguments[0]);
	if (call->argument_count > command->max_arguments)
		return fail(EXIT_USAGE, "unexpected argument '%s'; see 'dctest %s --help'",
			    call->arguments[command->max_arguments], command->name);
	if (call->argument_count < command->min_arguments)
		return refuse_missing(command, call->argument_count);
	return 0;
}

static const struct port_options *ports_of(const struct invocation *call)
{
	/* A capture takes the place of ports. */
	return options_given(call->options, "read") ? NULL
						    : options_get(call->options, &port_group);
}

static int check_ports(const struct invocation *call)
{
	const struct port_options *ports = ports_of(call);

	if (!ports)
		return 0;
	if (!ports->ports.count && call->command->flags & COMMAND_NEEDS_PORTS)
		return fail(EXIT_USAGE, "'%s' needs ports; name them with --ports",
			    call->command->name);
	return port_options_check(ports);
}

/* Leaves a failure recorded exactly when the command did not finish. */
static int run_command(const struct invocation *call)
{
	int err;

	interrupt_catch();
	err = call->command->run(call);
	progress_clear();

	/* Whatever else went wrong, an interrupted system call is the likely cause. */
	if (!err || interrupted())
		failure_clear();
	if (interrupted())
		return fail(EXIT_INTERRUPTED, "interrupted");
	if (err)
		return fail(EXIT_UNMEASURED, "%s failed: %s", call->command->name, strerror(-err));
	return 0;
}

static int run_with_report(struct invocation *call)
{
	struct report *report;
	int ret;

	if (call->command->open) {
		ret = call->command->open(call, &call->result);
		if (ret)
			return ret;
	} else {
		call->result = result_create(call->command->name, call->command->layout,
					     call->argv);
	}
	if (ports_of(call))
		result_set_ports_named(call->result, ports_of(call)->ports.count);

	ret = report_open(&report, call->result, options_get(call->options, &output_group));
	if (!ret) {
		run_command(call);
		ret = report_close(report);
	}
	if (call->command->close)
		call->command->close(call);
	result_destroy(call->result);
	return ret;
}

/* In "lab exec vm0 ping -c1", the option that was refused is ping's. */
static void explain_missing_dashes(const struct command *command, const struct command_line *line)
{
	if (strstr(command->arguments ?: "", "-- COMMAND") && line->argument_count > 1)
		failure_add_context("put -- before '%s' if the options are its own",
				    line->arguments[1]);
}

/* These return an exit status, or the value of fail(). */
static int start_command(int argc, char **argv)
{
	const struct option_group **groups;
	struct invocation call = {};
	struct command_line line;
	struct options *options;
	int words, ret;

	words = argv_find_command(argv + 1, &call.command);
	if (words < 0)
		return words;

	groups = command_option_groups(call.command);
	options = options_create(groups, call.command->defaults);
	ret = argv_parse(options, argc - words, argv + words, &line);
	if (ret) {
		explain_missing_dashes(call.command, &line);
		goto out;
	}
	if (line.wants_help) {
		help_print_command(stdout, &help_terminal, call.command);
		goto out;
	}

	/* A reader that has gone is a write error like any other, except for one of the help. */
	signal(SIGPIPE, SIG_IGN);
	call.argv = argv;
	call.options = options;
	call.arguments = line.arguments;
	call.argument_count = line.argument_count;
	ret = options_read_environment(options) ?: check_arguments(&call);
	ret = ret ?: agents_begin(options) ?: lab_ports_begin(options) ?: check_ports(&call);
	if (!ret)
		ret = call.command->layout ? run_with_report(&call) : run_command(&call);
	lab_ports_end();
	agents_end();
out:
	free(line.arguments);
	options_destroy(options);
	free(groups);
	return ret;
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

/* For a word such as "pfc", which only begins the names of commands. */
static bool print_family(const char *word)
{
	return !command_find(word) && help_print_family(stdout, &help_terminal, word);
}

static int print_help(char *const *words)
{
	const struct command *command;
	int ret;

	if (!*words || asks_for_help(*words)) {
		help_print_overview(stdout, &help_terminal);
		return EXIT_OK;
	}
	if (!strcmp(*words, "--man") && words[1])
		return help_write_man_pages(words[1]);
	if (!strcmp(*words, "--complete") && words[1]) {
		complete_word(words + 1);
		return EXIT_OK;
	}
	if (!words[1] && print_family(*words))
		return EXIT_OK;

	ret = argv_find_command(words, &command);
	if (ret < 0)
		return ret;
	help_print_command(stdout, &help_terminal, command);
	return EXIT_OK;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		help_print_overview(stderr, &help_terminal);
		return EXIT_USAGE;
	}
	if (asks_for_help(argv[1]))
		return print_help(argv + 2);
	if (argc == 3 && asks_for_help(argv[2]) && print_family(argv[1]))
		return EXIT_OK;
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V") ||
	    !strcmp(argv[1], "version")) {
		puts("dctest " DCTEST_VERSION);
		return EXIT_OK;
	}
	return start_command(argc, argv);
}

/* Otherwise a result file or a packet socket could be given the number of a closed stream. */
static void occupy_standard_streams(void)
{
	int fd;

	do {
		fd = open("/dev/null", O_RDONLY);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

int cli_run(int argc, char **argv)
{
	int status;

	occupy_standard_streams();
	/* A file size limit is reported like any other write error. */
	signal(SIGXFSZ, SIG_IGN);

	status = dispatch(argc, argv);
	errno = EIO;
	if (fflush(stdout) || ferror(stdout))
		fail(EXIT_UNMEASURED, "cannot write to standard output: %s", strerror(errno));

	if (failure_status()) {
		note("%s", failure_message());
		status = failure_status();
		failure_clear();
	}
	return status;
}
