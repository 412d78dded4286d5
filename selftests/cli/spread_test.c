// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "kselftest_harness.h"
#include "util/macros.h"
#include "util/spread.h"

#define EXPECT_NEAR(value, expected, margin) EXPECT_TRUE(fabs((value) - (expected)) <= (margin))

static unsigned short seed[3] = { 9, 5, 1 };

static void draw_normal(double *values, size_t count, double deviation)
{
	for (size_t i = 0; i < count; i++)
		values[i] = deviation * sqrt(-2 * log1p(-erand48(seed))) *
			    cos(2 * M_PI * erand48(seed));
}

TEST(t_and_f_agree_with_the_printed_tables)
{
	EXPECT_NEAR(student_t_quantile(0.975, 1), tan(0.475 * M_PI), 1e-9);
	EXPECT_NEAR(student_t_quantile(0.975, 3), 3.182446, 1e-6);
	EXPECT_NEAR(student_t_quantile(0.975, 10), 2.228139, 1e-6);
	EXPECT_NEAR(student_t_quantile(0.995, 30), 2.749996, 1e-6);
	EXPECT_NEAR(student_t_quantile(0.975, 1e6), 1.959966, 1e-5);
	EXPECT_NEAR(fisher_f_tail(4.1028, 2, 10), 0.05, 1e-5);
	EXPECT_NEAR(fisher_f_tail(4.1027, 5, 20), 0.01, 1e-5);
	EXPECT_NEAR(fisher_f_tail(INFINITY, 1, 4), 0, 0);
}

TEST(one_value_has_no_interval)
{
	struct spread one = spread_of((double[]){ 7 }, 1), same = spread_of((double[]){ 0, 0 }, 2);

	EXPECT_NEAR(one.mean, 7, 0);
	EXPECT_TRUE(isnan(spread_margin95(&one)));
	EXPECT_TRUE(isnan(spread_difference_margin95(&one, &same)));
	EXPECT_TRUE(isnan(spread_of(NULL, 0).mean));
	EXPECT_NEAR(spread_margin95(&same), 0, 0);
	EXPECT_NEAR(spread_difference_margin95(&same, &same), 0, 0);
}

TEST(intervals_hold_the_truth_19_times_in_20)
{
	int rounds = 4000, means = 0, differences = 0, suspected = 0;

	for (int round = 0; round < rounds; round++) {
		double few[5], many[12];
		bool outlying[12];
		struct spread a, b;

		draw_normal(few, ARRAY_SIZE(few), 3);
		draw_normal(many, ARRAY_SIZE(many), 1);
		a = spread_of(few, ARRAY_SIZE(few));
		b = spread_of(many, ARRAY_SIZE(many));
		means += fabs(a.mean) <= spread_margin95(&a);
		differences += fabs(a.mean - b.mean) <= spread_difference_margin95(&a, &b);
		suspected += !!spread_outliers(many, ARRAY_SIZE(many), outlying);
	}
	EXPECT_NEAR(means, 0.95 * rounds, 0.012 * rounds);
	EXPECT_NEAR(differences, 0.95 * rounds, 0.012 * rounds);
	EXPECT_NEAR(suspected, 0.01 * rounds, 0.005 * rounds);
}

TEST(a_stray_value_lies_out)
{
	bool outlying[5];

	EXPECT_EQ(spread_outliers((double[]){ 100, 101, 40, 99, 100 }, 5, outlying), 1);
	EXPECT_TRUE(outlying[2]);
	EXPECT_EQ(spread_outliers((double[]){ 5, 5, 5, 5, 5 }, 5, outlying), 0);
}

TEST_HARNESS_MAIN
