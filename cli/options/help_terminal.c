// SPDX-License-Identifier: GPL-2.0
/* Help as plain text. */
#include <string.h>

#include "options/help.h"

#define LINE_WIDTH 80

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

static void print_head(FILE *stream, const char *name, const char *summary, const char *usage)
{
	fprintf(stream, "Usage: %s %s\n", name, usage);
	fprintf(stream, "\n%s.\n", summary);
}

static void print_heading(FILE *stream, const char *title)
{
	fprintf(stream, "\n%s:\n", title);
}

static void print_paragraph(FILE *stream, const char *text)
{
	print_wrapped(stream, new_line(stream, 0), text);
}

static void print_entry(FILE *stream, const char *term, int indent, const char *text)
{
	if ((int)strlen(term) + 4 > indent)
		fprintf(stream, "  %s\n%*s", term, indent, "");
	else
		fprintf(stream, "  %-*s", indent - 2, term);
	print_wrapped(stream, indent, text);
}

static void print_words(FILE *stream, const char *words)
{
	fputs("  ", stream);
	print_wrapped(stream, 2, words);
}

static void print_example(FILE *stream, const char *line)
{
	fprintf(stream, "  %s\n", line);
}

const struct help_style help_terminal = {
	.head = print_head,
	.heading = print_heading,
	.paragraph = print_paragraph,
	.entry = print_entry,
	.words = print_words,
	.example = print_example,
};
