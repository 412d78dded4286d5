/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCB_PFC_LOSSLESS_H
#define DCB_PFC_LOSSLESS_H

#include "dcb/class_bench.h"

/*
 * True if the class lost nothing and its senders were paused. Otherwise it adds a check that names
 * the device's fault, or says why nothing is known.
 */
bool lossless_holds(const struct class_bench *own, const struct class_tally *tally,
		    unsigned int priority, size_t path);

/* The parts of "pfc lossless", for a test with frames of its own. */
extern const struct option_group lossless_group;
extern const struct column lossless_columns[];
int lossless_measure(struct class_bench *own);

#endif
