// SPDX-License-Identifier: GPL-2.0
/* Help as man pages. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "options/help.h"
#include "util/alloc.h"
#include "util/atomic_file.h"

/* As one line of text, whose quotes and dashes a shell still understands when they are pasted. */
static void print_text(FILE *stream, const char *text)
{
	fputs("\\&", stream);
	for (; *text; text++) {
		if (*text == '\n')
			fputs("\n.br\n\\&", stream);
		else if (*text == '-')
			fputs("\\-", stream);
		else if (*text == '\'')
			fputs("\\(aq", stream);
		else if (strchr("\\`^~", *text))
			fprintf(stream, "\\[char%d]", *text);
		else if (strchr("|,", *text))
			fprintf(stream, "%c\\:", *text); /* a long list may break here */
		else
			fputc(*text, stream);
	}
	fputc('\n', stream);
}

static void print_request(FILE *stream, const char *request, const char *text)
{
	fprintf(stream, "%s\n", request);
	print_text(stream, text);
}

static char *page_name(const char *words)
{
	char *name = xstrdup(words);

	for (char *space; (space = strchr(name, ' '));)
		*space = '-';
	return name;
}

static char *upper_case(const char *text)
{
	char *copy = xstrdup(text);

	for (char *letter = copy; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	return copy;
}

static void print_head(FILE *stream, const char *name, const char *summary, const char *usage)
{
	char *page = page_name(name), *title = upper_case(page);

	fprintf(stream, ".TH %s 1 \"\" \"dctest " DCTEST_VERSION "\" \"dctest manual\"\n", title);
	fprintf(stream, ".nh\n.ad l\n.SH NAME\n%s \\- ", page);
	print_text(stream, summary);
	print_request(stream, ".SH SYNOPSIS\n.B", name);
	print_text(stream, usage);
	free(title);
	free(page);
}

static void print_heading(FILE *stream, const char *title)
{
	/* An option's name keeps its case. */
	const char *option = strstr(title, "--") ?: strchr(title, '\0');
	char *heading = upper_case(title);

	memcpy(heading + (option - title), option, strlen(option) + 1);
	print_request(stream, ".SH", heading);
	free(heading);
}

static void print_paragraph(FILE *stream, const char *text)
{
	print_request(stream, ".SH DESCRIPTION", text);
}

static void print_entry(FILE *stream, const char *term, int indent, const char *text)
{
	print_request(stream, ".TP\n.B", term);
	print_text(stream, text);
}

static void print_example(FILE *stream, const char *line)
{
	print_request(stream, ".PP", line);
}

static const struct help_style man_style = {
	.head = print_head,
	.heading = print_heading,
	.paragraph = print_paragraph,
	.entry = print_entry,
	.words = print_text,
	.example = print_example,
};

/* @command is NULL for the overview. */
static int write_page(const char *folder, const struct command *command)
{
	char *name = page_name(command ? command->name : "");
	char *path = xasprintf("%s/dctest%s%s.1", folder, command ? "-" : "", name);
	struct atomic_file file = {};
	int err;

	err = atomic_file_open(&file, path);
	free(path);
	free(name);
	if (err)
		return err;

	if (command)
		help_print_command(file.stream, &man_style, command);
	else
		help_print_overview(file.stream, &man_style);
	print_request(file.stream, ".SH SEE ALSO",
		      command ? "dctest(1)"
			      : "Each command has a page, such as dctest-throughput(1).");
	print_request(file.stream, ".PP",
		      "The manual is in share/doc/dctest, under the prefix of the installation.");
	return atomic_file_commit(&file);
}

int help_write_man_pages(const char *folder)
{
	int err = write_page(folder, NULL);

	for (const struct command *const *command = command_list(); *command && !err; command++)
		err = write_page(folder, *command);
	return err;
}
