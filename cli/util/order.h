/* SPDX-License-Identifier: GPL-2.0 */
/* Order statistics of values that are all at hand. */
#ifndef UTIL_ORDER_H
#define UTIL_ORDER_H

#include <stddef.h>

void sort_doubles(double *values, size_t count);

/* The least value that @percent of them do not exceed. NaN with none. */
double sorted_percentile(const double *values, size_t count, double percent);

#endif
