/* SPDX-License-Identifier: GPL-2.0 */
/* Checks of function. Each row has a verdict and the evidence for it. */
#ifndef BENCH_CHECK_CHECK_H
#define BENCH_CHECK_CHECK_H

#include "bench/probe.h"

/* A probe is sent so many times, so that one chance loss decides nothing. */
#define CHECK_COPIES  2
#define CHECK_WAIT_NS (200 * NSEC_PER_MSEC)

extern const struct column check_columns[];

/* A verdict other than "passed" also becomes one of the result's checks, named by @subject. */
void check_judge(struct result *result, struct row *row, const char *subject, enum verdict verdict,
		 const char *fmt, ...) __printf(5, 6);

/* If every row passed, says so with @claim. */
void check_conclude(struct result *result, const char *claim);

#endif
