/* SPDX-License-Identifier: GPL-2.0 */
/* What the table of commands and options says, for a terminal or for man(1). */
#ifndef OPTIONS_HELP_H
#define OPTIONS_HELP_H

#include <stdio.h>

#include "options/command.h"

struct help_style {
	/* @name is "dctest" and any words of a command; @usage is what follows it. */
	void (*head)(FILE *stream, const char *name, const char *summary, const char *usage);
	void (*heading)(FILE *stream, const char *title);
	void (*paragraph)(FILE *stream, const char *text);
	/* Where there are columns, @text starts in column @indent. */
	void (*entry)(FILE *stream, const char *term, int indent, const char *text);
	void (*words)(FILE *stream, const char *words);
	void (*example)(FILE *stream, const char *line);
};

extern const struct help_style help_terminal;

void help_print_overview(FILE *stream, const struct help_style *style);
void help_print_command(FILE *stream, const struct help_style *style,
			const struct command *command);

/* Lists the commands whose first of two words is @first. False, with no output, if none is. */
bool help_print_family(FILE *stream, const struct help_style *style, const char *first);

/* Writes dctest.1, and a page such as dctest-pfc-response.1 for each command, into @folder. */
int help_write_man_pages(const char *folder);

#endif
