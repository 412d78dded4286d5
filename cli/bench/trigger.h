/* SPDX-License-Identifier: GPL-2.0 */
/* The user's command that resets a device or empties its table. It runs beside the traffic. */
#ifndef BENCH_TRIGGER_H
#define BENCH_TRIGGER_H

#include <sys/types.h>

/* Starts as zeros. */
struct trigger {
	const char *option; /* that gave the command, if not "trigger" */
	pid_t pid;	    /* 0 unless it runs */
};

/* Through the shell. Its output goes to standard error, away from the result. */
int trigger_start(struct trigger *trigger, const char *command);

/* Notices its end without waiting. Fails if the command did. */
int trigger_poll(struct trigger *trigger);

/* Ends it if it still runs, with whatever it started. */
void trigger_cancel(struct trigger *trigger);

#endif
