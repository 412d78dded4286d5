/* SPDX-License-Identifier: GPL-2.0 */
/* Hardware timestamps in a trial. */
#ifndef LIB_STAMPS_H
#define LIB_STAMPS_H

#include "tester.h"

/*
 * Reads the clocks of the ports that stamp, if the trial uses stamps: at once with @now, and
 * otherwise when it is time. A trial begins and ends with a reading.
 */
int dct_follow_clocks(struct dctest *tester, bool now);
void dct_forget_clocks(struct dctest *tester);

/* A part of dct_read_result(), after the paths. */
int dct_read_stamps(struct dctest *tester, struct dctest_result *result);

#endif
