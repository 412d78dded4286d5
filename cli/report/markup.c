// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/markup.h"
#include "util/error.h"
#include "util/text.h"

#define REPLACEMENT "\xef\xbf\xbd"

static const char *const entities[] = {
	['&'] = "&amp;",  ['<'] = "&lt;",   ['>'] = "&gt;", ['"'] = "&quot;",
	['\''] = "&#39;", ['\r'] = "&#13;", ['\n'] = "\n",  ['\t'] = "\t",
};

static void write_text(FILE *stream, const char *text)
{
	char *valid = text_valid_utf8(text);

	for (const char *at = valid; *at; at++) {
		unsigned char byte = *at;

		if (byte < ARRAY_SIZE(entities) && entities[byte]) {
			fputs(entities[byte], stream);
		} else if (byte < ' ') {
			fputs(REPLACEMENT, stream);
		} else if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
			fputs(REPLACEMENT, stream);
			at += 2;
		} else {
			putc_unlocked(byte, stream);
		}
	}
	free(valid);
}

void markup(FILE *stream, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	for (; *fmt; fmt++) {
		if (*fmt != '%' || *++fmt == '%')
			putc_unlocked(*fmt, stream);
		else if (*fmt == 's')
			write_text(stream, va_arg(args, const char *) ?: "");
		else if (*fmt == 'd')
			fprintf(stream, "%d", va_arg(args, int));
		else if (*fmt == 'f')
			fprintf(stream, "%.7g", round(va_arg(args, double) * 10) / 10);
		else if (*fmt == 'z' && *++fmt == 'u')
			fprintf(stream, "%zu", va_arg(args, size_t));
		else
			bug("markup() does not know the conversion at '%s'", fmt);
	}
	va_end(args);
}
