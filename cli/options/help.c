// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "options/help.h"
#include "util/alloc.h"
#include "util/text.h"

#define LINE_WIDTH     80
#define COMMAND_INDENT 24
#define OPTION_INDENT  28

static const char *const group_titles[] = {
	[GROUP_BASICS] = "Basics",
	[GROUP_RFC2544] = "RFC 2544: network devices",
	[GROUP_RFC2889] = "RFC 2889: LAN switches",
	[GROUP_RFC3918] = "RFC 3918: multicast",
	[GROUP_RFC8239] = "RFC 8239: data centers",
	[GROUP_DCB] = "Data center bridging",
	[GROUP_FUNCTION] = "Function",
	[GROUP_APPLICATION] = "Layers 4 to 7",
	[GROUP_LABS] = "Virtual labs",
	[GROUP_AUTOMATION] = "Automation",
};

static int new_line(FILE *stream, int indent)
{
	fprintf(stream, "\n%*s", indent, "");
	return indent;
}

/* The cursor is at @indent already. */
static void print_wrapped(FILE *stream, int indent, const char *text)
{
	int column = indent;

	while (*text) {
		int length = strcspn(text, " \n");

		if (column > indent && column + 1 + length > LINE_WIDTH)
			column = new_line(stream, indent);
		fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
		column += length + (column > indent);
		text += length;
		if (*text && *text++ == '\n')
			column = new_line(stream, indent);
	}
	fputc('\n', stream);
}

static void print_entry(FILE *stream, const char *term, int indent, const char *text)
{
	if ((int)strlen(term) + 4 > indent)
		fprintf(stream, "  %s\n%*s", term, indent, "");
	else
		fprintf(stream, "  %-*s", indent - 2, term);
	print_wrapped(stream, indent, text);
}

void help_print_overview(FILE *stream)
{
	const struct command *previous = NULL;

	fputs("Usage: dctest COMMAND [OPTION...]\n\n", stream);
	fputs("Test switches, routers and hosts with traffic whose every frame is checked.\n",
	      stream);

	for (const struct command *const *command = command_list(); *command; command++) {
		if (!previous || previous->group != (*command)->group)
			fprintf(stream, "\n%s\n", group_titles[(*command)->group]);
		print_entry(stream, (*command)->name, COMMAND_INDENT, (*command)->summary);
		previous = *command;
	}

	fputs("\n'dctest COMMAND --help' gives a command's options and examples.\n", stream);
	fputs("Without --ports, a test runs on a built-in virtual switch.\n", stream);
}

static char *option_term(const struct option_spec *spec)
{
	char *term = spec->letter ? xasprintf("-%c, --%s", spec->letter, spec->name)
				  : xasprintf("--%s", spec->name);

	if (spec->choices && !spec->placeholder) {
		for (size_t i = 0; spec->choices[i]; i++)
			text_append(&term, i ? "|" : " ", "%s", spec->choices[i]);
	} else if (spec->type->placeholder) {
		text_append(&term, " ", "%s", spec->placeholder ?: spec->type->placeholder);
	}
	if (spec->flags & OPTION_COMMAS)
		text_append(&term, "", ",...");
	return term;
}

static void print_option(FILE *stream, const struct option_spec *spec, const char *initial)
{
	char *term = option_term(spec), *text = xstrdup(spec->help);

	if (spec->flags & OPTION_REPEATS)
		text_append(&text, "; ", "may repeat");
	if (spec->variable)
		text_append(&text, " ", "(default: $%s)", spec->variable);
	else if (initial)
		text_append(&text, " ", "(default: %s)", initial);
	print_entry(stream, term, OPTION_INDENT, text);
	free(term);
	free(text);
}

static void print_options(FILE *stream, const struct command *command)
{
	const struct option_group **groups = command_option_groups(command);

	for (size_t i = 0; groups[i]; i++) {
		if (!i || strcmp(groups[i]->title, groups[i - 1]->title))
			fprintf(stream, "\n%s:\n", groups[i]->title);
		for (const struct option_spec *spec = groups[i]->specs; spec->name; spec++)
			print_option(stream, spec, option_default(spec, command->defaults));
	}
	free(groups);
}

static void print_keys(FILE *stream, const char *title, const struct column *columns)
{
	struct column_list list = {};
	char *keys = NULL;

	column_list_add(&list, columns);
	for (size_t i = 0; i < list.count; i++)
		if (!list.items[i]->sub_rows)
			text_append(&keys, " ", "%s", list.items[i]->key);
	if (keys) {
		fprintf(stream, "\nKeys of %s, for --expect:", title);
		print_wrapped(stream, new_line(stream, 2), keys);
	}
	free(keys);
	free(list.items);
}

void help_print_command(FILE *stream, const struct command *command)
{
	fprintf(stream, "Usage: dctest %s [OPTION...]%s%s\n\n", command->name,
		command->arguments ? " " : "", command->arguments ?: "");
	print_wrapped(stream, 0, command->description ?: command->summary);
	print_options(stream, command);

	if (command->layout) {
		print_keys(stream, "a row", command->layout->rows);
		print_keys(stream, "the summary", command->layout->summary);
	}
	if (command->examples) {
		fputs("\nExamples:\n", stream);
		for (const char *const *example = command->examples; *example; example++)
			fprintf(stream, "  %s\n", *example);
	}
}
