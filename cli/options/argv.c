// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "options/argv.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

enum {
	POSITIONAL = 1,
	FIRST_LONG_OPTION = 256,
};

struct getopt_tables {
	struct option *longs;
	char *letters;
};

/* The second words of the commands that start with @first, or NULL. */
static char *list_subcommands(const char *first)
{
	char *list = NULL;

	for (const struct command *const *command = command_list(); *command; command++)
		if (command_second_word(*command, first))
			text_append(&list, ", ", "%s", command_second_word(*command, first));
	return list;
}

static const char *nearest_command(const char *typed)
{
	struct suggestion near = { .typed = typed };

	for (const struct command *const *command = command_list(); *command; command++)
		suggestion_offer(&near, (*command)->name);
	return near.best;
}

static int refuse_command(const char *first, const char *both)
{
	const char *near = both ? nearest_command(both) : NULL;
	const char *typed = near ? both : first;
	char *subcommands;
	int err;

	if (*first == '-')
		return fail(EXIT_USAGE, "'%s' is not a command; options follow the command", first);

	subcommands = list_subcommands(first);
	if (!near && !subcommands)
		near = nearest_command(first);

	if (near)
		err = fail(EXIT_USAGE, "unknown command '%s'; did you mean '%s'?", typed, near);
	else if (subcommands)
		err = fail(EXIT_USAGE, "'%s' must be followed by one of: %s", first, subcommands);
	else
		err = fail(EXIT_USAGE, "unknown command '%s'; 'dctest help' lists them", first);
	free(subcommands);
	return err;
}

int argv_find_command(char *const *words, const struct command **command)
{
	char *both = words[1] && *words[1] != '-' ? xasprintf("%s %s", words[0], words[1]) : NULL;
	int count = 2;

	*command = both ? command_find(both) : NULL;
	if (!*command) {
		*command = command_find(words[0]);
		count = *command ? 1 : refuse_command(words[0], both);
	}
	free(both);
	return count;
}

static struct getopt_tables build_tables(const struct options *options)
{
	/* "-" keeps the order of the words, and ":" tells a missing value from an unknown name. */
	struct getopt_tables tables = { .letters = xstrdup("-:") };
	size_t count = 0;

	while (options_spec(options, count))
		count++;
	tables.longs = xcalloc(count + 1, sizeof(*tables.longs));

	for (size_t i = 0; i < count; i++) {
		const struct option_spec *spec = options_spec(options, i);
		bool has_value = spec->type->placeholder;

		tables.longs[i].name = spec->name;
		tables.longs[i].has_arg = has_value ? required_argument : no_argument;
		tables.longs[i].val = FIRST_LONG_OPTION + i;
		if (spec->letter)
			text_append(&tables.letters, "", "%c%s", spec->letter,
				    has_value ? ":" : "");
	}
	return tables;
}

/* By the name as typed: an abbreviation would change its meaning as options are added. */
static const struct option_spec *find_long(const struct options *options, const char *word)
{
	char *name = must_alloc(strndup(word, strcspn(word, "=")));
	const struct option_spec *spec = options_find(options, name);

	free(name);
	return spec;
}

static const struct option_spec *find_letter(const struct options *options, char letter,
					     const char *word)
{
	const struct option_spec *spec;

	for (size_t i = 0; (spec = options_spec(options, i)); i++)
		if (spec->letter == letter)
			return spec;
	fail(EXIT_USAGE, "unknown option '%s'; --help lists the options", word);
	return NULL;
}

/* @found is what getopt_long() made of @word, and @value_word the last word that it used. */
static int take_option(struct options *options, int found, const char *word, const char *value_word)
{
	bool refused = found == '?' || found == ':';
	const char *value = refused ? NULL : optarg;
	const struct option_spec *spec;

	if (word[1] == '-')
		spec = find_long(options, word + 2);
	else
		spec = find_letter(options, refused ? optopt : found, word);
	if (!spec)
		return -EINVAL;
	if (found == '?')
		return fail(EXIT_USAGE, "--%s takes no value", spec->name);

	/* In "--ports --json" the value was forgotten. */
	if (value && value == value_word && !strncmp(value, "--", 2))
		value = NULL;
	return options_set(options, spec->name, value);
}

int argv_parse(struct options *options, int argc, char **argv, struct command_line *line)
{
	struct getopt_tables tables = build_tables(options);
	int err = 0;

	*line = (struct command_line){ .arguments = xcalloc(argc, sizeof(char *)) };
	optind = 0;
	while (!err && !line->wants_help) {
		const char *word = argv[optind ?: 1];
		int found = getopt_long(argc, argv, tables.letters, tables.longs, NULL);

		if (found == -1)
			break;
		if (found == POSITIONAL)
			line->arguments[line->argument_count++] = optarg;
		else if (!strcmp(word, "-h") || !strcmp(word, "--help"))
			line->wants_help = true;
		else
			err = take_option(options, found, word, argv[optind - 1]);
	}
	while (!err && optind < argc)
		line->arguments[line->argument_count++] = argv[optind++];

	free(tables.longs);
	free(tables.letters);
	return err;
}
