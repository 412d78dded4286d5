// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "kselftest_harness.h"
#include "util/stuffing.h"

/* RFC 4814's total over all strings of @n bits. */
static long f(unsigned int n)
{
	return lround(ldexp(stuffing_expected_bits(n), (int)n));
}

/* A zero follows every five ones. */
static long enumerate(unsigned int n)
{
	long stuffs = 0;

	for (unsigned int string = 0; string < 1U << n; string++) {
		for (unsigned int bit = 0, ones = 0; bit < n; bit++) {
			ones = string >> bit & 1 ? ones % 5 + 1 : 0;
			stuffs += ones == 5;
		}
	}
	return stuffs;
}

TEST(known_answers)
{
	EXPECT_EQ(0, f(4));
	EXPECT_EQ(1, f(5));
	EXPECT_EQ(3, f(6));
	EXPECT_EQ(20, f(8));
	EXPECT_EQ(13571, f(16));
}

TEST(the_formula_agrees_with_counting)
{
	for (unsigned int n = 0; n <= 17; n++)
		EXPECT_EQ(enumerate(n), f(n));
}

TEST(overheads_are_those_of_rfc4814)
{
	EXPECT_EQ(0, lround(1e6 * stuffing_overhead(STUFFING_NONE)));
	EXPECT_EQ(6200, lround(100 / stuffing_overhead(STUFFING_BIT)));
	EXPECT_EQ(8, lround(1000 * stuffing_overhead(STUFFING_BYTE)));
	EXPECT_EQ(133, lround(1000 * stuffing_overhead(STUFFING_BYTE_ACCM)));
}

TEST_HARNESS_MAIN
