/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_COUNTERS_H
#define DCTEST_COUNTERS_H

#include "trial.h"

/* The number of entries that @owner has of @counters, or -ENOENT if there is no such owner. */
long dctest_counters_length(const struct trial *trial, enum dct_counters counters, u32 owner);

/*
 * Copies up to @size bytes from @offset, which is within the table, and returns how many: fewer
 * where an entry has to be put together from each CPU's part.
 */
long dctest_counters_copy(const struct trial *trial, enum dct_counters counters, u32 owner,
			  size_t offset, void *to, size_t size);

#endif
