/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command that runs here, on a node of a lab or on another host. A supervisor stands between, so
 * that the command and all it started end with the connection to it, even after kill -9.
 */
#ifndef PLAN_CHILD_H
#define PLAN_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CHILD_OUTPUT_MIB_MAX 64
#define CHILD_TAIL_BYTES     1024

/* Neither is this machine. */
struct place {
	const char *node;
	const char *host;
};

struct launch {
	char *const *argv;
	struct place place;
	const char *lab;
	const char *rsh;
	const char *agent; /* how to run dctest on another host, or NULL */
	bool reports_when_stopped;
	bool is_dctest;	   /* so this very program serves, except on another host */
	const char *ready; /* what it prints once it is ready, or NULL */
};

/* What the supervisor says: once if the command gets ready, and once when it has ended. */
struct child_news {
	bool ended;
	bool overflowed;
	int status; /* as a shell gives it */
	char errors[CHILD_TAIL_BYTES];
};

/* Zeroes are a child that was never started. */
struct child {
	pid_t supervisor;
	int connection; /* readable when there is news */
	int output;
	bool ready;
	struct child_news news;
};

/* Its command line for people, without what the HTTP commands would hide. The caller frees it. */
char *launch_describe(const struct launch *launch);

int child_start(struct child *child, const struct launch *launch);
void child_take_news(struct child *child);

/* Asks it to end, and kills it if that takes too long. News of its end follows. */
void child_stop(struct child *child);
/* Ends whatever is left of it. */
void child_release(struct child *child);

/* After its end: the standard output, which the caller frees, and the last line of its errors. */
char *child_output(const struct child *child);
const char *child_last_error(struct child *child);

#endif
