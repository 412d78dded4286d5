/* SPDX-License-Identifier: GPL-2.0 */
/* How far repeated measurements scatter, and what that leaves open. What is unknown is NaN. */
#ifndef UTIL_SPREAD_H
#define UTIL_SPREAD_H

#include <stdbool.h>
#include <stddef.h>

#include "util/series.h"

struct spread {
	size_t n;
	double mean;
	double stddev; /* of a sample: needs two values */
};

struct spread spread_of(const double *values, size_t count);

/* Half the width of the mean's 95% confidence interval. */
double spread_margin95(const struct spread *spread);

/* The same for the difference of two means, whose deviations need not be equal (Welch). */
double spread_difference_margin95(const struct spread *a, const struct spread *b);

/* Fills in @outlying, by Grubbs' test at 1% for one value after another, and returns how many. */
size_t spread_outliers(const double *values, size_t count, bool *outlying);

/* The value that Student's t stays below with @probability, which is 0.5 or more. */
double student_t_quantile(double probability, double freedom);

/* The probability that Fisher's F is @ratio or more. */
double fisher_f_tail(double ratio, double upper_freedom, double lower_freedom);

#endif
