// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/error.h"
#include "util/progress.h"
#include "util/text.h"

static struct {
	enum exit_status status;
	char *message;
} failure;

int fail(enum exit_status status, const char *fmt, ...)
{
	char *none = NULL, *message;
	va_list args;

	va_start(args, fmt);
	message = xvasprintf(fmt, args);
	va_end(args);
	/* The first counts, also among threads. */
	if (__atomic_compare_exchange_n(&failure.message, &none, message, false, __ATOMIC_SEQ_CST,
					__ATOMIC_SEQ_CST))
		failure.status = status;
	else
		free(message);
	return status == EXIT_USAGE ? -EINVAL : -EIO;
}

void failure_add_context(const char *fmt, ...)
{
	va_list args;
	char *context;

	if (!failure.message)
		return;
	va_start(args, fmt);
	context = xvasprintf(fmt, args);
	va_end(args);
	text_append(&context, ": ", "%s", failure.message);
	free(failure.message);
	failure.message = context;
}

enum exit_status failure_status(void)
{
	return failure.status;
}

const char *failure_message(void)
{
	return failure.message ?: "";
}

void failure_clear(void)
{
	free(failure.message);
	failure.message = NULL;
	failure.status = EXIT_OK;
}

static void __printf(2, 0) print_line(const char *prefix, const char *fmt, va_list args)
{
	char *line = text_vprintable(fmt, args);

	progress_clear();
	fprintf(stderr, "dctest: %s%s\n", prefix, line);
	free(line);
}

void note(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line("", fmt, args);
	va_end(args);
}

void __noreturn bug(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line("internal error: ", fmt, args);
	va_end(args);
	abort();
}
