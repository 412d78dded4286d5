// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "dcb/lldp_notes.h"

void notes_add(struct notes *notes, const char *fmt, ...)
{
	char text[NOTE_SIZE];
	va_list args;

	if (notes->count == NOTES_MAX)
		return;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);

	for (size_t i = 0; i < notes->count; i++) {
		if (!strcmp(notes->texts[i], text))
			return;
	}
	snprintf(notes->texts[notes->count], NOTE_SIZE, "%s",
		 notes->count == NOTES_MAX - 1 ? "there is more, which is not listed" : text);
	notes->count++;
}

void notes_merge(struct notes *notes, const struct notes *more)
{
	for (size_t i = 0; i < more->count; i++)
		notes_add(notes, "%s", more->texts[i]);
}
