// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/progress.h"
#include "util/text.h"

#define REDRAW_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define LOG_INTERVAL_NS	   (5 * NSEC_PER_SEC)
#define BAR		   "################"
#define BAR_WIDTH	   ((int)sizeof(BAR) - 1)
#define ERASE_TO_END	   "\033[K"

static uint64_t next_update_ns;
static bool on_screen;

/* 0 when standard error is nothing to draw on. */
static int terminal_width(void)
{
	const char *type = getenv("TERM");
	struct winsize size;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || (type && !strcmp(type, "dumb")))
		return 0;
	return size.ws_col ?: 80;
}

static void append_time(char **line, uint64_t ns, const char *suffix)
{
	unsigned int seconds = howmany(ns, NSEC_PER_SEC);

	if (seconds >= 3600)
		text_append(line, " ", "%u:%02u:%02u%s", seconds / 3600, seconds / 60 % 60,
			    seconds % 60, suffix);
	else
		text_append(line, " ", "%u:%02u%s", seconds / 60, seconds % 60, suffix);
}

static char *describe_position(uint64_t elapsed_ns, uint64_t expected_ns, bool with_bar)
{
	char *line = NULL;
	double done;

	if (!expected_ns) {
		append_time(&line, elapsed_ns, "");
		return line;
	}
	elapsed_ns = MIN(elapsed_ns, expected_ns);
	done = (double)elapsed_ns / expected_ns;
	if (with_bar)
		text_append(&line, " ", "[%-*.*s]", BAR_WIDTH, (int)(done * BAR_WIDTH), BAR);
	text_append(&line, " ", "%3d%%", (int)(done * 100));
	append_time(&line, expected_ns - elapsed_ns, " left");
	return line;
}

void progress_update(uint64_t elapsed_ns, uint64_t expected_ns, const char *fmt, ...)
{
	uint64_t now = monotonic_ns();
	char *line, *status;
	va_list args;
	int width;

	if (now < next_update_ns)
		return;
	width = terminal_width();
	next_update_ns = now + (width ? REDRAW_INTERVAL_NS : LOG_INTERVAL_NS);

	va_start(args, fmt);
	status = text_vprintable(fmt, args);
	va_end(args);
	line = describe_position(elapsed_ns, expected_ns, width);
	text_append(&line, "  ", "%s", status);

	/* A line that wrapped could not be drawn over. */
	if (width)
		fprintf(stderr, "\r%.*s" ERASE_TO_END, width - 1, line);
	else
		fprintf(stderr, "%s\n", line);
	on_screen = width;
	free(status);
	free(line);
}

void progress_clear(void)
{
	if (!on_screen)
		return;
	fputs("\r" ERASE_TO_END, stderr);
	on_screen = false;
	next_update_ns = 0;
}
