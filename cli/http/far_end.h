/* SPDX-License-Identifier: GPL-2.0 */
/* The two ends of a test of the path between them. Errors use fail(). */
#ifndef HTTP_FAR_END_H
#define HTTP_FAR_END_H

#include "http/server.h"
#include "http/target.h"
#include "options/command.h"

#define FAR_END_ARGUMENTS "[ADDRESS[:PORT]]"
#define FAR_END_HELP \
	"With --far-netns the far end is started there, on ADDRESS or else on its first address. With only ADDRESS, 'dctest serve' must be running on it. With neither, both ends are on loopback."

struct far_end {
	struct target target;  /* as the near end sees it */
	struct site site;      /* as it sees itself, */
	struct server *server; /* if it is this program's; else NULL */
};

extern const struct option_group far_end_group;

/* For a layout's summary: what far_end_open() records. */
extern const struct column far_end_columns[];

/* Close @far even after a failure. */
int far_end_open(struct far_end *far, const struct invocation *call);

/* Without a command: starts a server on @host, and tries no connection. The namespaces stay the caller's. */
int far_end_start(struct far_end *far, int near_netns_fd, int far_netns_fd, const char *host);
void far_end_close(struct far_end *far);

#endif
