/* SPDX-License-Identifier: GPL-2.0 */
/* A file that replaces its predecessor whole or not at all. */
#ifndef UTIL_ATOMIC_FILE_H
#define UTIL_ATOMIC_FILE_H

#include <stdio.h>

struct atomic_file {
	FILE *stream; /* write here; errors are found at the commit */
	char *path;
	char *temporary_path; /* NULL while the new file has no name */
};

/* Open before the test starts, so that an unwritable path costs no time. Fails with EXIT_USAGE. */
int atomic_file_open(struct atomic_file *file, const char *path);

/* Put the file in place and close it. Fails with EXIT_UNMEASURED, leaving the old file. */
int atomic_file_commit(struct atomic_file *file);

/* Does nothing to a file that is zeroed, committed or failed to open. */
void atomic_file_discard(struct atomic_file *file);

#endif
