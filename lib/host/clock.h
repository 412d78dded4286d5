/* SPDX-License-Identifier: GPL-2.0 */
/* The clock that the module and BPF programs read: CLOCK_MONOTONIC outside any time namespace. */
#ifndef LIB_HOST_CLOCK_H
#define LIB_HOST_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Before the first reading. */
void dct_clock_init(void);

uint64_t dct_clock_now(void);

/* The least step seen between two readings, which includes the time that one takes. */
uint64_t dct_clock_resolution(void);

/* What to add to a CLOCK_REALTIME time, and how uncertain that is. */
int64_t dct_clock_from_realtime(uint64_t *error_ns);

/* The time from now to @until_ns, or none if that has passed. */
struct timespec dct_clock_left(uint64_t until_ns);

#endif
