/* SPDX-License-Identifier: GPL-2.0 */
/* The files that users give. Any may be a pipe. Each function fails with EXIT_USAGE. */
#ifndef UTIL_INPUT_FILE_H
#define UTIL_INPUT_FILE_H

#include <stdio.h>

/* As fopen(), but gives up on a named pipe that nothing writes to. */
int open_input_file(const char *path, FILE **file);

/* *@bytes ends with a NUL that @length does not count. The caller frees it. */
int read_whole_file(const char *path, size_t max_length, char **bytes, size_t *length);

/*
 * Hands over each line of UTF-8 text until @take fails, and adds "FILE:LINE: " to that failure. A
 * line comes without its end or a byte-order mark, and with plain spaces for no-break ones.
 */
int read_lines(const char *path, size_t max_length, int (*take)(void *context, char *line),
	       void *context);

#endif
