/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Setting up or closing a socket waits for an RCU grace period, some 20 ms. Done side by side,
 * those of all ports share one.
 */
#ifndef LIB_ENGINES_CHORES_H
#define LIB_ENGINES_CHORES_H

#include "tester.h"

/* Starts as zeros. */
struct chores {
	struct chore *running;
};

/* Calls @run in a thread, or at once if none can be had. */
void dct_chore_start(struct chores *chores, void (*run)(void *context), void *context);
void dct_chores_await(struct chores *chores);

#endif
