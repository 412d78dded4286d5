/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_RIG_NEEDS_H
#define BENCH_RIG_NEEDS_H

#include "options/command.h"

/*
 * Before the rig is opened: refuses fewer than @count ports, and says what they are for. @roles
 * reads like "one that sends, one that receives and one that watches for floods". The built-in
 * switch is never refused, so ask it for @count ports.
 */
int rig_need_ports(const struct invocation *call, unsigned int count, const char *roles);

/* Refuses any of @options, from STRINGS(), that was given. @reason follows the command's name. */
int refuse_options(const struct invocation *call, const char *const *options, const char *reason);

#endif
