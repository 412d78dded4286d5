/* SPDX-License-Identifier: GPL-2.0 */
/* Starting agents on other hosts. */
#ifndef AGENT_AGENTS_H
#define AGENT_AGENTS_H

#include <dctest/dctest.h>

#include "options/option.h"

/* --rsh and --agent. A command that uses ports has it. */
extern const struct option_group agent_group;

/* Whether @name, of a port or a process, starts with HOST: */
bool agent_is_remote(const char *name);

/*
 * Starts the login on the host of @name, if it has one, for a later agent_attach(). A user other
 * than root must enter a lab between the two: it leaves the machine's network, and needs one thread.
 */
int agent_log_in(const struct options *options, const char *name);

/*
 * Gives @tester an agent on the host of @name, unless it has one, and returns the host's number. It
 * does not wait for the agent. Errors go through fail().
 */
int agent_attach(struct dctest *tester, const struct options *options, const char *name);

/* In place of dctest_destroy(): also sees the end of the commands that led to the agents. */
void agents_destroy_tester(struct dctest *tester);

/*
 * Around a command: checks the hosts of --ports and --to, before anything is started. A user other
 * than root who may be about to enter a lab, and leave the machine's network, logs in first.
 */
int agents_begin(const struct options *options);
void agents_end(void);

#endif
