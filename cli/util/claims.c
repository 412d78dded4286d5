// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/claims.h"
#include "util/error.h"

/* By path and not by inode: an output replaces a name, which does a hard link no harm. */
struct claim {
	char *path;
	bool written;
};

static struct claim *claims;
static size_t claim_count;

static char *resolve(const char *path)
{
	char *found = realpath(path, NULL), *copy, *folder;

	if (found)
		return found;
	copy = xstrdup(path);
	folder = realpath(dirname(copy), NULL);
	found = folder ? xasprintf("%s/%s", folder,
				   strrchr(path, '/') ? strrchr(path, '/') + 1 : path)
		       : xstrdup(path);
	free(folder);
	free(copy);
	return found;
}

static int refuse(const struct claim *earlier, bool written)
{
	if (earlier->written && written)
		return fail(EXIT_USAGE, "two outputs would go to '%s'; name another file",
			    earlier->path);
	return fail(EXIT_USAGE, "an output would replace the input '%s'; name another file",
		    earlier->path);
}

static int claim(const char *path, bool written)
{
	char *resolved = resolve(path);

	for (const struct claim *at = claims; at && at < claims + claim_count; at++) {
		if (!strcmp(at->path, resolved)) {
			free(resolved);
			return at->written || written ? refuse(at, written) : 0;
		}
	}
	claims = xreallocarray(claims, claim_count + 1, sizeof(*claims));
	claims[claim_count++] = (struct claim){ resolved, written };
	return 0;
}

int claim_input(const char *path)
{
	return claim(path, false);
}

int claim_output(const char *path)
{
	return claim(path, true);
}

void claims_forget(void)
{
	while (claim_count)
		free(claims[--claim_count].path);
}
