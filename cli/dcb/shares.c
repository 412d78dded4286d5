// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "dcb/shares.h"

double shares_sum(const double *rates, uint8_t priorities)
{
	double sum = 0;

	for_each_priority(priority, priorities)
		sum += rates[priority];
	return sum;
}

void shares_expect(const struct dcb_classes *classes, const double *offered, double capacity,
		   double *expected)
{
	uint8_t waiting = classes->tested & ~classes->strict, content;

	for (unsigned int i = PRIORITY_COUNT; i--;) {
		expected[i] = classes->strict & BIT(i) ? fmin(offered[i], capacity) : 0;
		capacity -= expected[i];
	}
	do {
		double weights = shares_sum(classes->weights, waiting);

		content = 0;
		for_each_priority(priority, waiting) {
			double share = capacity * classes->weights[priority] / weights;

			expected[priority] = fmin(share, offered[priority]);
			content |= offered[priority] <= share ? BIT(priority) : 0;
		}
		capacity -= shares_sum(expected, content);
		waiting &= ~content;
	} while (content);
}

/* 1 for the heaviest. */
static unsigned int rank_of(const struct dcb_classes *classes, uint8_t weighted, unsigned int own)
{
	unsigned int rank = 1;

	for_each_priority(other, weighted)
		rank += classes->weights[other] > classes->weights[own] ||
			(classes->weights[other] == classes->weights[own] && other < own);
	return rank;
}

void shares_oversubscribe(const struct dcb_classes *classes, uint8_t weighted, double spare,
			  double total, double *loads)
{
	double count = __builtin_popcount(weighted), ranks = count * (count + 1) / 2;

	for_each_priority(priority, weighted)
		loads[priority] = spare * classes->weights[priority] /
					  shares_sum(classes->weights, weighted) +
				  (total - spare) * rank_of(classes, weighted, priority) / ranks;
}
