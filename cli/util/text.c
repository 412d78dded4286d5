// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* The length of the RFC 3629 sequence at @text, or 0 if there is none. */
static size_t utf8_decode(const char *text, unsigned int *code)
{
	static const unsigned int smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char lead = *text;
	size_t length;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead >= 0xf8)
		return 0;

	length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(unsigned int code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

static char *clean(const char *text, bool for_terminal)
{
	char *cleaned = xcalloc(strlen(text) + 1, strlen("\\xff"));
	char *end = cleaned;

	while (*text) {
		unsigned int code;
		size_t length = utf8_decode(text, &code);

		if (length && !(for_terminal && is_control(code))) {
			end = mempcpy(end, text, length);
			text += length;
			continue;
		}
		if (for_terminal)
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		else
			end = stpcpy(end, "\xef\xbf\xbd");
		text++;
	}
	return cleaned;
}

char *text_valid_utf8(const char *text)
{
	return clean(text, false);
}

char *text_vprintable(const char *fmt, va_list args)
{
	char *raw = xvasprintf(fmt, args);
	char *text = clean(raw, true);

	free(raw);
	return text;
}

char *text_printable(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = text_vprintable(fmt, args);
	va_end(args);
	return text;
}

void text_append(char **text, const char *separator, const char *fmt, ...)
{
	size_t length = strlen(*text ?: "");
	va_list args;
	char *piece;

	va_start(args, fmt);
	piece = xvasprintf(fmt, args);
	va_end(args);
	separator = *text ? separator : "";
	*text = xreallocarray(*text, length + strlen(separator) + strlen(piece) + 1, 1);
	stpcpy(stpcpy(*text + length, separator), piece);
	free(piece);
}

bool text_ends_with(const char *text, const char *ending)
{
	size_t length = strlen(text), wanted = strlen(ending);

	return length >= wanted && !strcasecmp(text + length - wanted, ending);
}

char *text_trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return text;
}
