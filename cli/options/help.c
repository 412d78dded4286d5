// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "options/help.h"
#include "util/alloc.h"
#include "util/text.h"

#define STATUS_INDENT  8
#define COMMAND_INDENT 24
#define OPTION_INDENT  28

/* A range this small is a protocol's, and worth knowing; a larger one is only a guard. */
#define SHOWN_RANGE_MAX 255

#define SUMMARY "Test switches, routers and hosts with traffic whose every frame is checked"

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

static const struct {
	const char *status, *meaning;
} exit_statuses[] = {
	{ "0", "Measured, and every expectation held" },
	{ "1", "Measured, and an expectation or check failed" },
	{ "2", "Bad option or input file, or a refused port" },
	{ "3", "Could not measure, or inconclusive" },
	{ "130", "Interrupted" },
};

void help_print_overview(FILE *stream, const struct help_style *style)
{
	const struct command *previous = NULL;

	style->head(stream, "dctest", SUMMARY, "COMMAND [OPTION...]");

	for (const struct command *const *command = command_list(); *command; command++) {
		if (!previous || previous->group != (*command)->group)
			style->heading(stream, group_titles[(*command)->group]);
		style->entry(stream, (*command)->name, COMMAND_INDENT, (*command)->summary);
		previous = *command;
	}

	style->heading(stream, "Exit status");
	for (size_t i = 0; i < ARRAY_SIZE(exit_statuses); i++)
		style->entry(stream, exit_statuses[i].status, STATUS_INDENT,
			     exit_statuses[i].meaning);

	style->heading(stream, "First steps");
	style->entry(stream, "dctest throughput", COMMAND_INDENT,
		     "Without --ports, a test runs on a built-in virtual switch");
	style->entry(stream, "dctest ports", COMMAND_INDENT, "The ports that --ports could name");
	style->entry(stream, "dctest help COMMAND", COMMAND_INDENT,
		     "A command's options and examples");
}

bool help_print_family(FILE *stream, const struct help_style *style, const char *first)
{
	bool found = false;

	for (const struct command *const *command = command_list(); *command; command++) {
		if (!command_second_word(*command, first))
			continue;
		if (!found)
			style->heading(stream, "Commands, each with its own --help");
		style->entry(stream, (*command)->name, COMMAND_INDENT, (*command)->summary);
		found = true;
	}
	return found;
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

static void print_option(FILE *stream, const struct help_style *style,
			 const struct option_spec *spec, const char *initial)
{
	char *term = option_term(spec), *text = xstrdup(spec->help);

	if (spec->max && spec->type != &option_percent && spec->max <= SHOWN_RANGE_MAX)
		text_append(&text, "; ", "%" PRIu64 " to %" PRIu64, spec->min, spec->max);
	if (spec->flags & OPTION_REPEATS)
		text_append(&text, "; ", "may repeat");
	if (spec->variable)
		text_append(&text, " ", "(default: $%s)", spec->variable);
	else if (initial)
		text_append(&text, " ", "(default: %s)", initial);
	style->entry(stream, term, OPTION_INDENT, text);
	free(term);
	free(text);
}

static void print_options(FILE *stream, const struct help_style *style,
			  const struct command *command)
{
	const struct option_group **groups = command_option_groups(command);

	for (size_t i = 0; groups[i]; i++) {
		if (!i || strcmp(groups[i]->title, groups[i - 1]->title))
			style->heading(stream, groups[i]->title);
		for (const struct option_spec *spec = groups[i]->specs; spec->name; spec++)
			print_option(stream, style, spec, option_default(spec, command->defaults));
	}
	free(groups);
}

static void print_keys(FILE *stream, const struct help_style *style, const char *title,
		       const struct column *columns)
{
	struct column_list list = {};
	char *keys = NULL;

	column_list_add(&list, columns);
	for (size_t i = 0; i < list.count; i++)
		if (!list.items[i]->sub_rows)
			text_append(&keys, " ", "%s", list.items[i]->key);
	if (keys) {
		style->heading(stream, title);
		style->words(stream, keys);
	}
	free(keys);
	free(list.items);
}

static void print_layout(FILE *stream, const struct help_style *style, const struct layout *layout)
{
	for (const struct layout *const *test = layout->sections; test && *test; test++) {
		char *title = xasprintf("Keys of %s, for --expect", (*test)->test);

		print_keys(stream, style, title, (*test)->rows);
		free(title);
	}
	print_keys(stream, style, "Keys of a row, for --expect", layout->rows);
	print_keys(stream, style, "Keys of the summary, for --expect", layout->summary);
}

void help_print_command(FILE *stream, const struct help_style *style, const struct command *command)
{
	char *name = xasprintf("dctest %s", command->name), *usage = xstrdup("[OPTION...]");

	if (command->arguments)
		text_append(&usage, " ", "%s", command->arguments);
	style->head(stream, name, command->summary, usage);
	free(name);
	free(usage);

	if (command->description)
		style->paragraph(stream, command->description);
	help_print_family(stream, style, command->name);
	print_options(stream, style, command);
	if (command->layout)
		print_layout(stream, style, command->layout);
	if (command->examples) {
		style->heading(stream, "Examples");
		for (const char *const *example = command->examples; *example; example++)
			style->example(stream, *example);
	}
}
