// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/error.h"

void *must_alloc(void *pointer)
{
	if (pointer)
		return pointer;
	/* Not note(), which allocates. */
	fputs("dctest: out of memory\n", stderr);
	exit(EXIT_UNMEASURED);
}

void *xcalloc(size_t count, size_t size)
{
	return must_alloc(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return must_alloc(reallocarray(array, count ?: 1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return must_alloc(strdup(text));
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text;

	return must_alloc(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	return text;
}
