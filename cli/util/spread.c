// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/spread.h"

#define OUTLIER_LEVEL	  0.01
#define OUTLIER_MIN_COUNT 4
#define OUTLIERS_MAX	  64 /* each costs a pass over the values */
#define FRACTION_STEPS	  10000
#define PRECISION	  1e-14
#define TINY		  1e-300

/* The continued fraction of the incomplete beta function, by Lentz's method. */
static double beta_fraction(double x, double a, double b)
{
	double value = 1, upper = 1, lower = 0;

	for (int step = 1; step < FRACTION_STEPS; step++) {
		double m = floor(step / 2.0);
		double top = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
		double term = top * x / ((a + step - 1) * (a + step));

		lower = 1 / (1 + term * lower + TINY);
		upper = 1 + term / upper + TINY;
		value *= upper * lower;
		if (fabs(upper * lower - 1) < PRECISION)
			break;
	}
	return 1 / value;
}

static double regularized_beta(double x, double a, double b)
{
	double front;

	if (x <= 0 || x >= 1)
		return x > 0;
	front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x));
	/* The fraction converges quickly only on one side of the mean. */
	if (x < (a + 1) / (a + b + 2))
		return front * beta_fraction(x, a, b) / a;
	return 1 - front * beta_fraction(1 - x, b, a) / b;
}

double fisher_f_tail(double ratio, double upper_freedom, double lower_freedom)
{
	if (!(ratio >= 0 && upper_freedom > 0 && lower_freedom > 0))
		return NAN;
	return regularized_beta(lower_freedom / (lower_freedom + upper_freedom * ratio),
				lower_freedom / 2, upper_freedom / 2);
}

/* The square of t is F with one upper degree of freedom. */
static double student_t_tail(double t, double freedom)
{
	return fisher_f_tail(t * t, 1, freedom) / 2;
}

double student_t_quantile(double probability, double freedom)
{
	double low = 0, high = 1;

	if (!(probability >= 0.5 && probability < 1 && freedom > 0))
		return NAN;
	while (student_t_tail(high, freedom) > 1 - probability)
		high *= 2;
	while (high - low > PRECISION * fmax(high, 1)) {
		double middle = (low + high) / 2;

		*(student_t_tail(middle, freedom) > 1 - probability ? &low : &high) = middle;
	}
	return (low + high) / 2;
}

static struct spread spread_without(const double *values, size_t count, const bool *left_out)
{
	struct series series = {};

	for (size_t i = 0; i < count; i++) {
		if (!left_out || !left_out[i])
			series_add(&series, values[i]);
	}
	return (struct spread){ series.count, series.count ? series.mean : NAN,
				series_stddev(&series) };
}

struct spread spread_of(const double *values, size_t count)
{
	return spread_without(values, count, NULL);
}

static double variance_of_mean(const struct spread *spread)
{
	return spread->n > 1 ? spread->stddev * spread->stddev / (double)spread->n : NAN;
}

double spread_margin95(const struct spread *spread)
{
	return student_t_quantile(0.975, (double)spread->n - 1) * sqrt(variance_of_mean(spread));
}

double spread_difference_margin95(const struct spread *a, const struct spread *b)
{
	double variance = variance_of_mean(a) + variance_of_mean(b);
	double share = variance_of_mean(a) / variance;
	double freedom = 1 / (share * share / ((double)a->n - 1) +
			      (1 - share) * (1 - share) / ((double)b->n - 1));

	return variance == 0 ? 0 : student_t_quantile(0.975, freedom) * sqrt(variance);
}

/* In deviations from the mean. */
static double grubbs_limit(double n)
{
	double t = student_t_quantile(1 - OUTLIER_LEVEL / (2 * n), n - 2);

	return (n - 1) * t / sqrt(n * (n - 2 + t * t));
}

size_t spread_outliers(const double *values, size_t count, bool *outlying)
{
	size_t found = 0;

	memset(outlying, 0, count * sizeof(*outlying));
	for (; count - found >= OUTLIER_MIN_COUNT && found < OUTLIERS_MAX; found++) {
		struct spread rest = spread_without(values, count, outlying);
		size_t furthest = 0;
		double distance = 0;

		for (size_t i = 0; i < count; i++) {
			if (!outlying[i] && fabs(values[i] - rest.mean) > distance) {
				distance = fabs(values[i] - rest.mean);
				furthest = i;
			}
		}
		if (!distance || !(distance > grubbs_limit((double)rest.n) * rest.stddev))
			break;
		outlying[furthest] = true;
	}
	return found;
}
