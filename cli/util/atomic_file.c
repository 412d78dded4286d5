// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/atomic_file.h"
#include "util/claims.h"
#include "util/error.h"

static char *beside(const char *path, const char *name)
{
	char *copy = xstrdup(path);
	char *sibling = xasprintf("%s/%s", dirname(copy), name);

	free(copy);
	return sibling;
}

static char *temporary_path(const char *path)
{
	unsigned long long token = 0;
	char name[32];

	if (getrandom(&token, sizeof(token), GRND_INSECURE) < 0)
		token = getpid();
	snprintf(name, sizeof(name), ".dctest-%llx", token);
	return beside(path, name);
}

static int create_unnamed(struct atomic_file *file)
{
	char *folder = beside(file->path, ".");
	int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);

	free(folder);
	return fd;
}

static int create_named(struct atomic_file *file)
{
	file->temporary_path = temporary_path(file->path);
	return open(file->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

static int refuse(const char *path, const char *cause)
{
	return fail(EXIT_USAGE, "cannot write '%s': %s; choose another path", path, cause);
}

int atomic_file_open(struct atomic_file *file, const char *path)
{
	struct stat old;
	int missing, fd, err;

	*file = (struct atomic_file){};
	missing = stat(path, &old);
	if (missing && (errno != ENOENT || !*path))
		return refuse(path, strerror(errno));
	if (!missing && !S_ISREG(old.st_mode))
		return refuse(path, "it is not a regular file");
	if (!missing && access(path, W_OK))
		return refuse(path, strerror(errno));
	err = claim_output(path);
	if (err)
		return err;

	/* Replace what a symbolic link points to, not the link. */
	file->path = realpath(path, NULL) ?: xstrdup(path);

	/* A file with no name leaves nothing after kill -9, but not every file system has them. */
	fd = create_unnamed(file);
	if (fd < 0)
		fd = create_named(file);
	if (fd < 0) {
		err = refuse(path, strerror(errno));
		atomic_file_discard(file);
		return err;
	}
	if (!missing)
		fchmod(fd, old.st_mode & ACCESSPERMS);
	file->stream = must_alloc(fdopen(fd, "w"));
	return 0;
}

/* rename() needs a name, and link() cannot replace a file. */
static int give_name(struct atomic_file *file)
{
	char self[32];

	if (file->temporary_path)
		return 0;
	file->temporary_path = temporary_path(file->path);
	snprintf(self, sizeof(self), "/proc/self/fd/%d", fileno(file->stream));
	return linkat(AT_FDCWD, self, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW);
}

int atomic_file_commit(struct atomic_file *file)
{
	int err = 0;

	/* Stands for the cause of an earlier write error, which the stream has forgotten. */
	errno = EIO;
	if (fflush(file->stream) || ferror(file->stream) || fsync(fileno(file->stream)) ||
	    give_name(file) || rename(file->temporary_path, file->path))
		err = fail(EXIT_UNMEASURED, "cannot write '%s': %s", file->path, strerror(errno));
	atomic_file_discard(file);
	return err;
}

void atomic_file_discard(struct atomic_file *file)
{
	if (file->stream) {
		fclose(file->stream);
		if (file->temporary_path)
			unlink(file->temporary_path);
	}
	free(file->temporary_path);
	free(file->path);
	*file = (struct atomic_file){};
}
