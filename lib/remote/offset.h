/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of a reference clock less an agent's. Nothing is assumed of the delays either way:
 * each reading only confines the offset to a range, and the ranges together confine its rate.
 */
#ifndef LIB_REMOTE_OFFSET_H
#define LIB_REMOTE_OFFSET_H

#include <stddef.h>
#include <stdint.h>

#define OFFSET_READINGS 64

/* Times are from 0 to this, and offsets within it of 0, so that no difference overflows. */
#define OFFSET_TIME_MAX (7LL << 59)

struct offset_range {
	int64_t at_ns; /* on the agent's clock */
	int64_t low_ns;
	int64_t high_ns;
};

/* Starts as all zeros. */
struct offset {
	struct offset_range readings[OFFSET_READINGS];
	size_t count;
	double rate_low;
	double rate_high;
};

/* In order of time. Earlier readings that contradict it, after a change of rate, are forgotten. */
void dct_offset_add(struct offset *offset, struct offset_range reading);

/* The rest need a reading. */
struct offset_range dct_offset_at(const struct offset *offset, int64_t at_ns);
int64_t dct_offset_middle(const struct offset *offset, int64_t at_ns);

/* The skew that is best from @at_ns on, and the most that any @skew is off at that time. */
uint64_t dct_offset_skew(const struct offset *offset, int64_t at_ns);
uint64_t dct_offset_skew_error(const struct offset *offset, int64_t at_ns, uint64_t skew);

#endif
