// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plan/fields.h"
#include "plan/journal.h"
#include "util/alloc.h"
#include "util/error.h"

#define HEADER_STEM "{\"dctest_journal\":"
#define HEADER	    HEADER_STEM "1,\"plan\":\"%s\"}\n"

static int fail_to(const struct journal *journal, enum exit_status status, const char *verb)
{
	return fail(status, "cannot %s the journal '%s': %s; name another with --journal", verb,
		    journal->path, strerror(errno));
}

/* Past the stream, which is only read. */
static int write_line(struct journal *journal, enum exit_status status, const char *line)
{
	int fd = fileno(journal->stream);

	if (dprintf(fd, "%s", line) < 0 || fdatasync(fd))
		return fail_to(journal, status, "write");
	return 0;
}

/* Or a crash could lose the new file's name, and every trial with it. */
static void sync_folder(const char *path)
{
	char *copy = xstrdup(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(copy);
}

static int cut(struct journal *journal, off_t length)
{
	return ftruncate(fileno(journal->stream), length) ? fail_to(journal, EXIT_USAGE, "write")
							  : 0;
}

static int take_up(struct journal *journal, const char *header, bool restart)
{
	char first[128] = "", *line = NULL;
	off_t whole;
	ssize_t length;
	size_t size;

	if (fgets(first, sizeof(first), journal->stream) &&
	    strncmp(first, HEADER_STEM, strlen(HEADER_STEM)))
		return fail(EXIT_USAGE, "'%s' is not a journal; name another with --journal",
			    journal->path);
	whole = (off_t)strlen(first);
	while ((length = getline(&line, &size, journal->stream)) > 0 && line[length - 1] == '\n') {
		whole += length;
		journal->count++;
	}
	free(line);
	if (ferror(journal->stream))
		return fail_to(journal, EXIT_USAGE, "read");

	if (journal->count && !restart && strcmp(first, header))
		return fail(
			EXIT_USAGE,
			"'%s' holds trials of another plan, label, machine or version; drop them with --restart, or name another with --journal",
			journal->path);
	if (journal->count && !restart)
		return cut(journal, whole);
	journal->count = 0;
	sync_folder(journal->path);
	return cut(journal, 0) ?: write_line(journal, EXIT_USAGE, header);
}

/* A record lock is not inherited, so it ends with this process even while its children linger. */
static int claim(struct journal *journal)
{
	struct flock lock = { .l_type = F_WRLCK };
	struct stat status;

	if (fstat(fileno(journal->stream), &status) || !S_ISREG(status.st_mode))
		return fail(EXIT_USAGE, "'%s' is not a file; name another with --journal",
			    journal->path);
	if (!fcntl(fileno(journal->stream), F_SETLK, &lock))
		return 0;
	if (errno != EAGAIN && errno != EACCES)
		return fail_to(journal, EXIT_USAGE, "lock");
	return fail(EXIT_USAGE, "another run is using '%s'; wait, or name another with --journal",
		    journal->path);
}

int journal_open(struct journal *journal, const char *path, const char *fingerprint, bool restart)
{
	char *header = xasprintf(HEADER, fingerprint);
	int err;

	*journal = (struct journal){ .path = xstrdup(path), .stream = fopen(path, "a+e") };
	err = journal->stream ? claim(journal) : fail_to(journal, EXIT_USAGE, "open");
	err = err ?: take_up(journal, header, restart);
	if (err && journal->stream) {
		fclose(journal->stream);
		journal->stream = NULL;
	}
	free(header);
	return err;
}

int journal_append(struct journal *journal, struct json_object *record)
{
	char *line = xasprintf("%s\n", field_serialize(record));
	int err = write_line(journal, EXIT_UNMEASURED, line);

	journal->count += !err;
	free(line);
	return err;
}

int journal_each(struct journal *journal, bool (*visit)(void *context, struct json_object *record),
		 void *context)
{
	char *line = NULL;
	size_t size;
	int err = 0;

	/* Seeking alone could reuse what the stream read before the file changed. */
	fflush(journal->stream);
	rewind(journal->stream);
	for (size_t number = 1; !err && number <= journal->count + 1; number++) {
		bool got = getline(&line, &size, journal->stream) > 0;
		struct json_object *record = got ? json_tokener_parse(line) : NULL;

		if (!record || (number > 1 && !visit(context, record)))
			err = fail(
				EXIT_USAGE,
				"%s:%zu: the journal is damaged; remove that line, or use --restart",
				journal->path, number);
		json_object_put(record);
	}
	free(line);
	return err;
}

void journal_close(struct journal *journal, bool spent)
{
	if (journal->stream && (spent || journal->worthless || !journal->count))
		unlink(journal->path);
	if (journal->stream)
		fclose(journal->stream);
	free(journal->path);
	*journal = (struct journal){};
}
