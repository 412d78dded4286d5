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

double sorted_percentile(const double *values, size_t count, double percent)
{
	return count ? values[(size_t)fmax(ceil((double)count * percent / 100), 1) - 1] : NAN;
}
