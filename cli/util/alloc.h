/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program, with EXIT_UNMEASURED, when memory runs out. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#include "util/macros.h"

void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *array, size_t count, size_t size);
char *xstrdup(const char *text);
char *xasprintf(const char *fmt, ...) __printf(1, 2);
char *xvasprintf(const char *fmt, va_list args) __printf(1, 0);

/* For a library's allocator: returns @pointer unless it is NULL. */
void *must_alloc(void *pointer);

#endif
