/* SPDX-License-Identifier: GPL-2.0 */
/* A command is defined in its own file and announced there with COMMAND_REGISTER(). */
#ifndef OPTIONS_COMMAND_H
#define OPTIONS_COMMAND_H

#include "options/option.h"
#include "report/result.h"

/* In the order of "dctest help". */
enum command_group {
	GROUP_BASICS,
	GROUP_RFC2544,
	GROUP_RFC2889,
	GROUP_RFC3918,
	GROUP_RFC8239,
	GROUP_DCB,
	GROUP_FUNCTION,
	GROUP_APPLICATION,
	GROUP_LABS,
	GROUP_AUTOMATION,
};

enum command_flags {
	/* Takes port_group. --expect then needs the ports to be named. */
	COMMAND_USES_PORTS = BIT(0),
	/* With USES_PORTS: never falls back on the built-in switch. */
	COMMAND_NEEDS_PORTS = BIT(1),
};

struct invocation {
	const struct command *command;
	const struct options *options;
	char *const *arguments; /* the positional ones, ending with NULL */
	size_t argument_count;
	char *const *argv;     /* the whole command line */
	struct result *result; /* NULL for a command with no layout */
};

struct command {
	const char *name; /* one word or two: "send", "pfc response" */
	enum command_group group;
	const char *summary;	     /* one line, with no full stop */
	const char *description;     /* wrapped when printed; "\n" starts a new line */
	const char *const *examples; /* from STRINGS(): whole command lines */
	unsigned int flags;

	const struct option_group *const *options; /* from OPTION_GROUPS() */
	const char *const *defaults;		   /* from STRINGS(): "direction=one" */

	const char *arguments; /* for the usage line: "URL", "[PORT...]" */
	size_t min_arguments, max_arguments;

	/* A command that has one takes output_group, and its result is printed for it. */
	const struct layout *layout;
	/* Optional: makes the result, where its columns depend on the arguments. */
	int (*open)(const struct invocation *call, struct result **result);
	/* Optional, after an open: the result has been saved, unless a failure is recorded. */
	void (*close)(const struct invocation *call);

	/* Returns 0, the value of fail(), or -EINTR once interrupted(). */
	int (*run)(const struct invocation *call);
};

#define COMMAND_REGISTER(definition)                          \
	static const struct command *const definition##_entry \
		__attribute__((__used__, __section__("dctest_commands"))) = &(definition)

/* The linker marks the ends of that section, if any command was registered. */
extern const struct command *const __start_dctest_commands[] __attribute__((__weak__));
extern const struct command *const __stop_dctest_commands[] __attribute__((__weak__));

/* Every command, by group and then by name, ending with NULL. */
const struct command *const *command_list(void);
const struct command *command_find(const char *name);

/* The second word of @command's name if @first is its first; otherwise NULL. */
const char *command_second_word(const struct command *command, const char *first);

/* The groups that @command takes, shared ones included, ending with NULL. The caller frees it. */
const struct option_group **command_option_groups(const struct command *command);

/* All of dctest: returns the exit status. */
int cli_run(int argc, char **argv);

#endif
