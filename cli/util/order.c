// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "util/order.h"

static int compare_doubles(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

void sort_doubles(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
}

/* In whole numbers, since 99.9% of 41,000 comes out just above 40,959 in floating point. */
uint64_t percentile_rank(uint64_t count, double percent)
{
	const uint64_t whole = 100000000; /* millionths of a percent */

	return ((__uint128_t)count * llround(percent * 1e6) + whole - 1) / whole ?: 1;
}

double sorted_percentile(const double *values, size_t count, double percent)
{
	return count ? values[percentile_rank(count, percent) - 1] : NAN;
}
