/* SPDX-License-Identifier: GPL-2.0 */
/* Order statistics of values that are all at hand. */
#ifndef UTIL_ORDER_H
#define UTIL_ORDER_H

#include <stddef.h>
#include <stdint.h>

void sort_doubles(double *values, size_t count);

/* The place, from 1, of that percentile among @count values in order. */
uint64_t percentile_rank(uint64_t count, double percent);

/* The least value that @percent of them do not exceed. NaN with none. */
double sorted_percentile(const double *values, size_t count, double percent);

#endif
