// SPDX-License-Identifier: GPL-2.0
/* Finishes a word of a command line, from the table of commands and options. */
#include <dctest/dctest.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options/argv.h"
#include "options/complete.h"
#include "util/alloc.h"
#include "util/error.h"

/* The first @kept characters of @typed, such as the earlier items of a list, come before @word. */
static void offer(const char *typed, size_t kept, const char *word)
{
	if (!strncmp(word, typed + kept, strlen(typed + kept)))
		printf("%.*s%s\n", (int)kept, typed, word);
}

static size_t earlier_items(const char *typed)
{
	const char *comma = strrchr(typed, ',');

	return comma ? comma + 1 - typed : 0;
}

static void offer_first_words(const char *typed)
{
	for (const struct command *const *command = command_list(); *command; command++) {
		char *word = must_alloc(strndup((*command)->name, strcspn((*command)->name, " ")));

		offer(typed, 0, word);
		free(word);
	}
}

static void offer_second_words(const char *first, const char *typed)
{
	for (const struct command *const *command = command_list(); *command; command++)
		if (command_second_word(*command, first))
			offer(typed, 0, command_second_word(*command, first));
}

static void offer_ports(const char *typed)
{
	struct dctest *tester = must_alloc(dctest_create());
	struct dctest_port_info *ports;
	size_t count;

	if (!dctest_port_list(tester, &ports, &count)) {
		for (size_t i = 0; i < count; i++)
			offer(typed, earlier_items(typed), ports[i].name);
		free(ports);
	}
	dctest_destroy(tester);
}

static void offer_options(const struct options *options, const char *typed)
{
	const struct option_spec *spec;

	for (size_t i = 0; (spec = options_spec(options, i)); i++) {
		char *word = xasprintf("--%s", spec->name);

		offer(typed, 0, word);
		free(word);
	}
	offer(typed, 0, "--help");
}

/* The option that @word names, if its value comes next. */
static const struct option_spec *awaited_value(const struct options *options, const char *word)
{
	const struct option_spec *spec;

	if (word[0] != '-' || !word[1])
		return NULL;
	for (size_t i = 0; (spec = options_spec(options, i)); i++)
		if (word[1] == '-' ? !strcmp(word + 2, spec->name)
				   : word[1] == spec->letter && !word[2])
			return spec->type->placeholder ? spec : NULL;
	return NULL;
}

/* What a value is can be told from the word that stands for it in the help. */
static bool names_file(const char *placeholder)
{
	for (const char *const *kind = STRINGS("FILE", "FOLDER", "LAB", "PLAN", "RESULT"); *kind;
	     kind++)
		if (strstr(placeholder, *kind) && !strstr(placeholder, "LABEL"))
			return true;
	return false;
}

static void complete_value(const char *placeholder, const char *const *choices, const char *typed)
{
	puts(names_file(placeholder) ? "files" : "words");
	if (!strcmp(placeholder, "PORT") || !strcmp(placeholder, "IFACE") ||
	    !strcmp(placeholder, "[PORT...]"))
		offer_ports(typed);
	for (; choices && *choices; choices++)
		offer(typed, earlier_items(typed), *choices);
}

static void complete_in_command(const struct command *command, const char *previous,
				const char *typed)
{
	const struct option_group **groups = command_option_groups(command);
	struct options *options = options_create(groups, command->defaults);
	const struct option_spec *spec = awaited_value(options, previous);

	if (spec) {
		complete_value(spec->placeholder ?: spec->type->placeholder, spec->choices, typed);
	} else if (*typed != '-' && command->arguments) {
		complete_value(command->arguments, NULL, typed);
	} else {
		puts("words");
		offer_options(options, typed);
	}
	options_destroy(options);
	free(groups);
}

void complete_word(char *const *words)
{
	bool for_help = words[1] && !strcmp(words[0], "help");
	const struct command *command = NULL;
	size_t last = 0;

	words += for_help;
	while (words[last + 1])
		if (!strcmp(words[last++], "--")) {
			puts("files"); /* the rest is another program's */
			return;
		}

	if (last && !for_help) {
		/* A second word that is still being typed is no part of the name yet. */
		argv_find_command((char *const[]){ words[0], last > 1 ? words[1] : NULL, NULL },
				  &command);
		failure_clear();
	}
	if (command)
		complete_in_command(command, words[last - 1], words[last]);
	else
		puts("words");

	if (last == 1) {
		offer_second_words(words[0], words[1]);
	} else if (!last) {
		offer_first_words(words[0]);
		offer(words[0], 0, "help");
	}
}
