/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a file of bounded size. */
#ifndef HTTP_WHOLE_FILE_H
#define HTTP_WHOLE_FILE_H

#include <stddef.h>

/* *@bytes ends with a NUL that @length does not count. Fails with EXIT_USAGE. */
int read_whole_file(const char *path, size_t max_length, char **bytes, size_t *length);

#endif
