/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a command line. Errors go through fail(). */
#ifndef OPTIONS_ARGV_H
#define OPTIONS_ARGV_H

#include "options/command.h"

struct command_line {
	char **arguments; /* the positional ones, ending with NULL; the caller frees the array */
	size_t argument_count;
	bool wants_help;
};

/* Find the command that @words start with, and return how many words its name has. */
int argv_find_command(char *const *words, const struct command **command);

/* @argv[0] is the last word of the command's name. */
int argv_parse(struct options *options, int argc, char **argv, struct command_line *line);

#endif
