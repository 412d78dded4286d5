/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_INTERRUPT_H
#define UTIL_INTERRUPT_H

#include <stdbool.h>

/*
 * The first SIGINT or SIGTERM sets the flag and makes blocking calls return EINTR; a second one
 * kills. A command that sees the flag stops its traffic and returns -EINTR.
 */
void interrupt_catch(void);
bool interrupted(void);

#endif
