// SPDX-License-Identifier: GPL-2.0
#include "util/stuffing.h"

#define RUN_OF_ONES 5

/* Any frame is within a twentieth of a bit of this one's proportion. */
#define LONG_FRAME_BITS (8 * 16384)

/* f(n) = 2^(n-5) + (n-5) * 2^(n-6) + f(n-5), divided through so that it cannot overflow. */
double stuffing_expected_bits(unsigned int bits)
{
	double expected = 0;

	for (unsigned int n = bits % RUN_OF_ONES + RUN_OF_ONES; n <= bits; n += RUN_OF_ONES)
		expected = 1.0 / 32 + (n - RUN_OF_ONES) / 64.0 + expected / 32;
	return expected;
}

double stuffing_overhead(enum stuffing stuffing)
{
	if (stuffing == STUFFING_BIT)
		return stuffing_expected_bits(LONG_FRAME_BITS) / LONG_FRAME_BITS;
	if (stuffing == STUFFING_BYTE)
		return 2.0 / 256; /* the flag and the escape */
	return stuffing == STUFFING_BYTE_ACCM ? 34.0 / 256 : 0;
}
