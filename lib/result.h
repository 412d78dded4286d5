/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the engines' counters, and giving them back in terms of the trial's description. */
#ifndef LIB_RESULT_H
#define LIB_RESULT_H

#include <uapi/dctest.h>

#include "tester.h"

#define PIECE_FLOWS 4096 /* that are read at a time */

int dct_read_progress(struct dctest *tester, struct dctest_progress *progress);
int dct_read_result(struct dctest *tester, struct dctest_result **result);

/* From the engine that has lane or receiver @owner. */
int dct_read(struct dctest *tester, enum dct_counters counters, uint32_t owner, uint32_t first,
	     uint32_t count, void *to);

/* The parts of dct_read_result(). Paths need the streams' counts. */
int dct_read_paths(struct dctest *tester, struct dctest_result *result);
int dct_read_events(struct dctest *tester, struct dctest_result *result);

#endif
