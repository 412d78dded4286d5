/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_CLOCK_H
#define UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "util/macros.h"

/* For the program's own waits. Measurements take their time from the engine. */
static inline uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t time_ns)
{
	return (struct timespec){ time_ns / NSEC_PER_SEC, time_ns % NSEC_PER_SEC };
}

static inline uint64_t wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif
