// SPDX-License-Identifier: GPL-2.0
/* Figures that the standards give, or that follow exactly from them. */
#include <datapath/latency.h>
#include <math.h>

#include "bench/rfc2544.h"
#include "kselftest_harness.h"
#include "util/order.h"
#include "util/series.h"

#define EXPECT_NEAR(truth, value, error) EXPECT_TRUE(fabs((value) - (truth)) <= (error))

TEST(line_rates)
{
	static const double speeds_bps[] = { 10e6, 1e9, 10e9, 25e9, 40e9, 100e9, 400e9 };
	static const struct {
		uint16_t size;
		uint64_t fps[ARRAY_SIZE(speeds_bps)];
	} table[] = {
		{ 64, { 14880, 1488095, 14880952, 37202380, 59523809, 148809523, 595238095 } },
		{ 128, { 8445, 844594, 8445945, 21114864, 33783783, 84459459, 337837837 } },
		{ 256, { 4528, 452898, 4528985, 11322463, 18115942, 45289855, 181159420 } },
		{ 512, { 2349, 234962, 2349624, 5874060, 9398496, 23496240, 93984962 } },
		{ 1024, { 1197, 119731, 1197318, 2993295, 4789272, 11973180, 47892720 } },
		{ 1280, { 961, 96153, 961538, 2403846, 3846153, 9615384, 38461538 } },
		{ 1518, { 812, 81274, 812743, 2031859, 3250975, 8127438, 32509752 } },
		{ 9000, { 138, 13858, 138580, 346452, 554323, 1385809, 5543237 } },
		{ 9216, { 135, 13533, 135339, 338349, 541359, 1353399, 5413598 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		uint16_t bytes = table[i].size;
		struct frame_size size = { .sizes = &bytes, .count = 1 };

		for (size_t k = 0; k < ARRAY_SIZE(speeds_bps); k++)
			EXPECT_EQ(table[i].fps[k], (uint64_t)frame_size_fps(&size, speeds_bps[k]));
	}
}

TEST(corrected_buffer_time)
{
	struct buffering buffering = buffering_of(26000, &(double){ 14880952 }, 1, 1e7, 14880952);

	EXPECT_NEAR(1747200, buffering.implied_ns, 0.5);
	EXPECT_NEAR(573082, buffering.corrected_ns, 0.5);
}

/* RFC 5481, section 4.4: PDV is 10, 0, 10, 15, 10, and the jitter of RFC 4689 is 10, 10, 5, 5. */
TEST(delay_variation)
{
	static const int delays[] = { 20, 10, 20, 25, 20 };
	static struct dctest_group group;
	struct delivery delivery = {};
	struct dct_flow flow = {};
	struct pdv pdv;

	for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
		dp_flow_time(&flow, 100 * i + delays[i], delays[i]);
		group.histogram[dp_bin_of(delays[i])]++;
	}
	delivery.counters = (struct dctest_counters){
		.received = flow.received,
		.latency_min_ns = flow.latency_min_ns,
		.latency_max_ns = flow.latency_max_ns,
		.latency_sum_ns = flow.latency_sum_ns,
	};
	stats_find_percentiles(&delivery, &group, 1);
	pdv = pdv_of(&delivery);

	EXPECT_EQ(10 + 10 + 5 + 5, flow.jitter_sum_ns);
	EXPECT_NEAR(9, pdv.mean_ns, 0);
	EXPECT_NEAR(15, pdv.p99_ns, 0);
	EXPECT_NEAR(15, pdv.max_ns, 0);
}

TEST(repeats)
{
	static const double values[] = { 4, 2, 4, 4, 9, 5, 5, 7 };
	struct series series = {};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		series_add(&series, values[i]);
	EXPECT_NEAR(5, series.mean, 1e-12);
	EXPECT_NEAR(2, series.min, 0);
	EXPECT_NEAR(9, series.max, 0);
	EXPECT_NEAR(sqrt(32.0 / 7), series_stddev(&series), 1e-12);
}

TEST(percentiles_are_by_nearest_rank)
{
	for (uint64_t thousands = 1; thousands <= 1000; thousands++) {
		ASSERT_EQ(999 * thousands, percentile_rank(1000 * thousands, 99.9));
		ASSERT_EQ(999 * thousands + 1, percentile_rank(1000 * thousands + 1, 99.9));
	}
	EXPECT_EQ(1, percentile_rank(7, 0));
	EXPECT_EQ(4, percentile_rank(7, 50));
	EXPECT_EQ(UINT64_MAX, percentile_rank(UINT64_MAX, 100));
}

TEST_HARNESS_MAIN
