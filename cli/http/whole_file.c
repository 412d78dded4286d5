// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "http/whole_file.h"
#include "util/alloc.h"
#include "util/error.h"

int read_whole_file(const char *path, size_t max_length, char **bytes, size_t *length)
{
	FILE *file = fopen(path, "re");
	int err = 0;

	if (!file)
		return fail(EXIT_USAGE, "cannot open '%s': %s", path, strerror(errno));
	*bytes = xcalloc(max_length + 1, 1);
	*length = fread(*bytes, 1, max_length + 1, file);
	if (ferror(file))
		err = fail(EXIT_USAGE, "cannot read '%s': %s", path, strerror(errno));
	else if (*length > max_length)
		err = fail(EXIT_USAGE, "'%s' is too large; the most is %zu MiB", path,
			   max_length >> 20);
	fclose(file);
	if (err) {
		free(*bytes);
		*bytes = NULL;
	}
	return err;
}
