/* SPDX-License-Identifier: GPL-2.0 */
/* Running a command on a lab's hosts, from outside or from one of them. */
#ifndef LAB_EXEC_H
#define LAB_EXEC_H

#include <stdbool.h>
#include <stdint.h>

#define EXIT_TIMED_OUT 124

struct exec_options {
	const char *hosts; /* a pattern or "all"; NULL for the first host */
	uint64_t timeout_ns;
	bool terminal;
	bool shell;
};

/* Returns the highest exit status, or a failure. @which is as for keeper_connect(). */
int lab_exec(const char *which, const struct exec_options *options, char *const *command);

#endif
