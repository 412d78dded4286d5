// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/session.h"
#include "http/task.h"
#include "util/alloc.h"

#define ADDRESS "%45[0-9a-f.:]"
#define PORT	"%5[0-9]"
#define PARENT	"\nPPid:"

/* An address may end in %ZONE, which frames do not bear. */
static void remove_zones(char *text)
{
	for (char *zone; (zone = strchr(text, '%'));)
		memset(zone, ' ', strcspn(zone, " "));
}

static char *filter_for(char *variable)
{
	char client[46], client_port[6], server[46], server_port[6];

	remove_zones(variable);
	if (sscanf(variable, "SSH_CONNECTION=" ADDRESS " " PORT " " ADDRESS " " PORT, client,
		   client_port, server, server_port) != 4)
		return NULL;
	return xasprintf("host %s and host %s and tcp port %s and tcp port %s", client, server,
			 client_port, server_port);
}

static char *filter_of(pid_t process)
{
	char *path = xasprintf("/proc/%d/environ", process), *variable = NULL, *filter = NULL;
	FILE *file = fopen(path, "re");
	size_t size;

	while (file && !filter && getdelim(&variable, &size, '\0', file) > 0)
		filter = filter_for(variable);
	if (file)
		fclose(file);
	free(variable);
	free(path);
	return filter;
}

static pid_t parent_of(pid_t process)
{
	const char *line;
	char text[1024];

	proc_read(text, sizeof(text), "/proc/%d/status", process);
	line = strstr(text, PARENT);
	return line ? (pid_t)strtol(line + strlen(PARENT), NULL, 10) : 0;
}

/* sudo does not pass SSH_CONNECTION on, but still has it. */
char *session_filter(void)
{
	char *filter = NULL;

	for (pid_t process = getpid(); process && !filter; process = parent_of(process))
		filter = filter_of(process);
	return filter;
}
