// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "engines/backlog.h"

#define CHECK_FRAMES 32
#define NAP_US	     50
#define NAPS_MAX     200

/* A line of softnet_stat has columns of eight digits and a space; the CPU follows the length. */
#define LENGTH_OFFSET (11 * 9)

void dct_backlog_open(struct backlog *backlog, unsigned int cpu)
{
	struct utsname system;

	backlog->cpu = cpu;
	if (!backlog->statistics && !uname(&system) && strverscmp(system.release, "6.5") < 0)
		backlog->statistics = fopen("/proc/net/softnet_stat", "re");
}

void dct_backlog_close(struct backlog *backlog)
{
	if (backlog->statistics)
		fclose(backlog->statistics);
	backlog->statistics = NULL;
}

static unsigned long backlog_length(const struct backlog *backlog)
{
	char line[256], *rest;

	/* Without the flush, stdio may rewind within what it has already read. */
	fflush(backlog->statistics);
	rewind(backlog->statistics);
	while (fgets(line, sizeof(line), backlog->statistics) && strlen(line) > LENGTH_OFFSET) {
		unsigned long length = strtoul(line + LENGTH_OFFSET, &rest, 16);

		if (strtoul(rest, NULL, 16) == backlog->cpu)
			return length;
	}
	return 0;
}

void dct_backlog_relieve(struct backlog *backlog, uint32_t frames)
{
	backlog->unchecked += frames;
	if (!backlog->statistics || backlog->unchecked < CHECK_FRAMES)
		return;
	backlog->unchecked = 0;
	for (unsigned int i = 0; i < NAPS_MAX && backlog_length(backlog) >= CHECK_FRAMES; i++)
		usleep(NAP_US);
}
