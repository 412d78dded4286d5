// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/claims.h"
#include "util/error.h"
#include "util/input_file.h"

#define WRITER_WAIT_MS 3000
#define FIRST_READ     65536
#define BOM	       "\xef\xbb\xbf"

static int refuse_unreadable(const char *path)
{
	if (errno == EINTR)
		return -EINTR;
	return fail(EXIT_USAGE, "cannot read '%s': %s", path, strerror(errno));
}

/* A writer may start a little later than dctest, and may then take as long as it likes. */
static int await_writer(const char *path, FILE *pipe)
{
	int ready = poll(&(struct pollfd){ .fd = fileno(pipe), .events = POLLIN }, 1,
			 WRITER_WAIT_MS);

	if (ready)
		return ready < 0 ? refuse_unreadable(path) : 0;
	ungetc(getc(pipe), pipe);
	if (feof(pipe))
		return fail(EXIT_USAGE, "nothing writes to the pipe '%s'; start its writer first",
			    path);
	clearerr(pipe);
	return 0;
}

int open_input_file(const char *path, FILE **file)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), err = 0;
	struct stat status;

	*file = NULL;
	if (fd < 0)
		return refuse_unreadable(path);
	*file = must_alloc(fdopen(fd, "r"));
	if (!fstat(fd, &status) && S_ISFIFO(status.st_mode))
		err = await_writer(path, *file);
	else
		err = claim_input(path);
	if (!err && fcntl(fd, F_SETFL, 0))
		err = refuse_unreadable(path);
	if (err)
		fclose(*file);
	return err;
}

int read_whole_file(const char *path, size_t max_length, char **bytes, size_t *length)
{
	size_t room = 0;
	FILE *file;
	int err = open_input_file(path, &file);

	*bytes = NULL;
	*length = 0;
	if (err)
		return err;
	do {
		room = room ? 2 * room : FIRST_READ;
		room = room < max_length ? room : max_length + 1;
		*bytes = xreallocarray(*bytes, room + 1, 1);
		*length += fread(*bytes + *length, 1, room - *length, file);
	} while (*length == room && room <= max_length);
	(*bytes)[*length] = '\0';

	if (ferror(file))
		err = refuse_unreadable(path);
	else if (*length > max_length)
		err = fail(EXIT_USAGE, "%s is larger than %zu MiB, the most for this kind of file",
			   path, max_length >> 20);
	fclose(file);
	if (err) {
		free(*bytes);
		*bytes = NULL;
	}
	return err;
}

/* Web pages and spreadsheets leave no-break spaces, wide and narrow. */
static char *make_plain(char *line)
{
	char *out = line;

	for (const char *in = line + (strncmp(line, BOM, strlen(BOM)) ? 0 : strlen(BOM)); *in;) {
		size_t space = !strncmp(in, "\xc2\xa0", 2) * 2 +
			       !strncmp(in, "\xe2\x80\xaf", 3) * 3;

		*out++ = space ? ' ' : *in;
		in += space ?: 1;
	}
	*out = '\0';
	return line;
}

int read_lines(const char *path, size_t max_length, int (*take)(void *context, char *line),
	       void *context)
{
	unsigned int number = 0;
	size_t length;
	char *text;
	int err = read_whole_file(path, max_length, &text, &length);

	if (err)
		return err;
	for (char *line = text, *next; !err && line < text + length; line = next) {
		char *end = line + strcspn(line, "\r\n");
		bool is_text = *end || end == text + length;

		number++;
		next = end + 1 + !strncmp(end, "\r\n", 2);
		*end = '\0';
		err = is_text ? take(context, make_plain(line))
			      : fail(EXIT_USAGE, "this is UTF-16 or not text; save it as UTF-8");
	}
	if (err)
		failure_add_context("%s:%u", path, number);
	free(text);
	return err;
}
