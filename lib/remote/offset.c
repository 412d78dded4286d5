// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "drift.h"
#include "remote/offset.h"
#include <datapath/skew.h>

/* How far the rate may stray, unnoticed, within the few seconds that the readings span. */
#define RATE_WANDER 5e-6

/* Readings so close say nothing of the rate, and are kept as one. */
#define MERGE_NS 1000000

/* What @reading says of another time, if the rate is within those limits. */
static struct offset_range carry(const struct offset_range *reading, int64_t at_ns, double rate_low,
				 double rate_high)
{
	double span_ns = (double)(at_ns - reading->at_ns);
	double one = rate_low * span_ns, other = rate_high * span_ns;

	return (struct offset_range){ at_ns, reading->low_ns + (int64_t)floor(fmin(one, other)),
				      reading->high_ns + (int64_t)ceil(fmax(one, other)) };
}

static void narrow(struct offset_range *range, struct offset_range other)
{
	range->low_ns = other.low_ns > range->low_ns ? other.low_ns : range->low_ns;
	range->high_ns = other.high_ns < range->high_ns ? other.high_ns : range->high_ns;
}

struct offset_range dct_offset_at(const struct offset *offset, int64_t at_ns)
{
	struct offset_range range = { at_ns, INT64_MIN, INT64_MAX };

	for (size_t i = 0; i < offset->count; i++)
		narrow(&range,
		       carry(&offset->readings[i], at_ns, offset->rate_low, offset->rate_high));
	return range;
}

/* False if no steady rate explains the readings. */
static bool find_rate(struct offset *offset)
{
	const struct offset_range *end = offset->readings + offset->count;
	double low = -RATE_ERROR_MAX, high = RATE_ERROR_MAX;
	struct offset_range latest;

	for (const struct offset_range *later = offset->readings; later < end; later++) {
		for (const struct offset_range *earlier = offset->readings; earlier < later;
		     earlier++) {
			double span_ns = (double)(later->at_ns - earlier->at_ns);
			double least_ns = (double)(later->low_ns - earlier->high_ns);
			double most_ns = (double)(later->high_ns - earlier->low_ns);

			if (!span_ns)
				continue;
			if (least_ns > low * span_ns)
				low = least_ns / span_ns;
			if (most_ns < high * span_ns)
				high = most_ns / span_ns;
		}
	}
	offset->rate_low = low - RATE_WANDER;
	offset->rate_high = high + RATE_WANDER;
	if (low > high + RATE_WANDER)
		return false;
	latest = dct_offset_at(offset, end[-1].at_ns);
	return latest.low_ns <= latest.high_ns;
}

static void forget_oldest(struct offset *offset, size_t count)
{
	offset->count -= count;
	memmove(offset->readings, offset->readings + count,
		offset->count * sizeof(*offset->readings));
}

void dct_offset_add(struct offset *offset, struct offset_range reading)
{
	const struct offset_range *last = &offset->readings[offset->count ? offset->count - 1 : 0];

	if (offset->count && reading.at_ns - last->at_ns < MERGE_NS) {
		struct offset_range both = carry(last, reading.at_ns, offset->rate_low,
						 offset->rate_high);

		narrow(&both, reading);
		if (both.low_ns <= both.high_ns) {
			reading = both;
			offset->count--;
		}
	}
	if (offset->count == OFFSET_READINGS)
		forget_oldest(offset, 1);
	offset->readings[offset->count++] = reading;
	while (!find_rate(offset) && offset->count > 1)
		forget_oldest(offset, offset->count / 2);
}

int64_t dct_offset_middle(const struct offset *offset, int64_t at_ns)
{
	struct offset_range range = dct_offset_at(offset, at_ns);

	return range.low_ns / 2 + range.high_ns / 2;
}

uint64_t dct_offset_skew(const struct offset *offset, int64_t at_ns)
{
	double rate = (offset->rate_low + offset->rate_high) / 2;
	uint64_t skew = (uint64_t)llround(ldexp(rate, DP_SKEW_RATE_SHIFT)) << DP_TIME_BITS;

	return skew | ((dct_offset_middle(offset, at_ns) - dp_skew_at(skew, at_ns)) & DP_TIME_MASK);
}

uint64_t dct_offset_skew_error(const struct offset *offset, int64_t at_ns, uint64_t skew)
{
	struct offset_range range = dct_offset_at(offset, at_ns);
	uint64_t added_ns = dp_skew_at(skew, at_ns);
	const struct dp_signature low = { .flow_and_time = range.low_ns };
	const struct dp_signature high = { .flow_and_time = range.high_ns };

	return dp_max(llabs(dp_signature_age(&low, added_ns)),
		      llabs(dp_signature_age(&high, added_ns))) +
	       1;
}
