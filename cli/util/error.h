/* SPDX-License-Identifier: GPL-2.0 */
/* Exit codes, failures and notes. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include "util/macros.h"

enum exit_status {
	EXIT_OK = 0,
	EXIT_FAILED = 1,     /* measured, and an expectation or check failed */
	EXIT_USAGE = 2,	     /* bad option or input file, or a refused port */
	EXIT_UNMEASURED = 3, /* could not measure, or inconclusive */
	EXIT_INTERRUPTED = 130,
};

/*
 * Record why the command cannot go on, as one line of "cause; remedy", and return a negative errno
 * to unwind with: "return fail(EXIT_USAGE, ...)". It neither prints nor exits; the line appears
 * when the command has returned. The first failure is kept, since later ones follow from it.
 */
int fail(enum exit_status status, const char *fmt, ...) __printf(2, 3);

/* Put "context: " before the recorded line, such as an option's name or a place in a file. */
void failure_add_context(const char *fmt, ...) __printf(1, 2);

/* EXIT_OK and "" when nothing is recorded. */
enum exit_status failure_status(void);
const char *failure_message(void);
void failure_clear(void);

/* One line on standard error. Control characters are escaped, and a progress line gives way. */
void note(const char *fmt, ...) __printf(1, 2);

/* Abort on a mistake in dctest itself, which no input can cause. */
void __noreturn bug(const char *fmt, ...) __printf(1, 2);

#endif
