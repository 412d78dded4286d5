/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Before Linux 6.5, once ksoftirqd has been woken it alone receives on its CPU. A sender that kept
 * the CPU from it would overflow the backlog behind a veth, a loss that is our own doing.
 */
#ifndef LIB_ENGINES_BACKLOG_H
#define LIB_ENGINES_BACKLOG_H

#include <stdint.h>
#include <stdio.h>

/* Starts as zeros, and does nothing until it is opened. */
struct backlog {
	FILE *statistics;
	unsigned int cpu;
	uint32_t unchecked;
};

/* Opens nothing on a kernel that has no need. */
void dct_backlog_open(struct backlog *backlog, unsigned int cpu);
void dct_backlog_close(struct backlog *backlog);

/* After sending @frames from that CPU: sleeps, for a bounded time, while they pile up unreceived. */
void dct_backlog_relieve(struct backlog *backlog, uint32_t frames);

#endif
