/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_PROGRESS_H
#define UTIL_PROGRESS_H

#include <stdint.h>

#include "util/macros.h"

/*
 * Show a bar, the time left and a status text on standard error. Times are the caller's, which
 * may be virtual; @expected_ns is 0 when the end is unknown. Call it as often as is convenient:
 * a terminal is redrawn ten times a second, and anything else gets a plain line now and then.
 */
void progress_update(uint64_t elapsed_ns, uint64_t expected_ns, const char *fmt, ...)
	__printf(3, 4);

/* Take the line off the terminal. Notes and results do this by themselves. */
void progress_clear(void);

#endif
