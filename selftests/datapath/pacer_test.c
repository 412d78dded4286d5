// SPDX-License-Identifier: GPL-2.0
/* Pacing, in virtual time. */
#include <datapath/pacer.h>
#include <math.h>

#include "engines/fixture.h"
#include "kselftest_harness.h"

struct timeline {
	uint64_t count;
	uint64_t bytes;
	uint64_t last_ns;
	double gap_squares;
	uint64_t first_times[16];
};

static int note_frame(const struct dctest_frame *frame, void *context)
{
	struct timeline *timeline = context;

	if (timeline->count < ARRAY_SIZE(timeline->first_times))
		timeline->first_times[timeline->count] = frame->time_ns;
	timeline->gap_squares += pow((double)(frame->time_ns - timeline->last_ns), 2);
	timeline->last_ns = frame->time_ns;
	timeline->bytes += frame->length + DCTEST_FCS_SIZE + DCTEST_WIRE_OVERHEAD;
	timeline->count++;
	return 0;
}

static struct timeline render(const struct sample *sample)
{
	struct dctest *tester = dctest_create();
	struct timeline timeline = {};

	if (dctest_trial_render(tester, &sample->trial, note_frame, &timeline))
		fprintf(stderr, "%s\n", dctest_error(tester));
	dctest_destroy(tester);
	return timeline;
}

TEST(line_rate_is_exact_to_400_gigabits)
{
	static const uint64_t known[][2] = { { 1, 1488095 }, { 10, 14880952 }, { 400, 595238095 } };
	struct sample sample;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		sample_init(&sample, 0);
		sample.schedule.wire_bps = 1e9 * (double)known[i][0];
		sample.schedule.duration_ns = MSEC;
		EXPECT_GE(1, llabs((long long)(render(&sample).count - known[i][1] / 1000 - 1)));
	}
}

/* Thirty days take the clock past 2^32 ns, and past the 2^40 that a gap's whole part holds. */
TEST(the_longest_trial_keeps_its_pace)
{
	struct timeline timeline;
	struct sample sample;

	sample_init(&sample, (1ULL << 32) + 5);
	sample.schedule.fps = 0.0625;
	sample.schedule.duration_ns = 30 * 86400 * SEC;
	timeline = render(&sample);
	EXPECT_EQ(162000, timeline.count);
	EXPECT_EQ(161999 * 16 * SEC, timeline.last_ns);
}

TEST(mixed_sizes_meet_the_bit_rate)
{
	struct sample sample;

	sample_init(&sample, 0);
	memcpy(sample.sizes, (uint16_t[]){ 64, 64, 594, 1518 }, 4 * sizeof(uint16_t));
	sample.stream.size_count = 4;
	sample.schedule.wire_bps = 8e9;
	sample.schedule.duration_ns = 10 * MSEC;
	EXPECT_GT(1538, render(&sample).bytes - 10000000);
}

TEST(bursts_keep_their_gaps)
{
	static const uint64_t times[] = { 500, 600, 700, 10800, 10900, 11000, 21100 };
	struct timeline timeline;
	struct sample sample;

	sample_init(&sample, ARRAY_SIZE(times));
	sample.schedule.fps = 1e7;
	sample.schedule.burst = 3;
	sample.schedule.burst_gap_ns = 10000;
	sample.schedule.delay_ns = 500;
	timeline = render(&sample);
	EXPECT_EQ(0, memcmp(times, timeline.first_times, sizeof(times)));
}

TEST(poisson_gaps_have_the_mean_and_variance_of_an_exponential)
{
	struct timeline timeline;
	struct sample sample;

	sample_init(&sample, 4000000);
	sample.schedule.fps = 1e6;
	sample.schedule.poisson = true;
	timeline = render(&sample);
	EXPECT_TRUE(fabs((double)timeline.last_ns / 4e9 - 1) < 0.002);
	EXPECT_TRUE(fabs(timeline.gap_squares / 4e6 / 2e6 - 1) < 0.01);

	for (uint64_t uniform = 1; uniform < 1ULL << 32; uniform += uniform / 7 * 2 + 2)
		ASSERT_TRUE(fabs((double)dp_exponential(uniform) / 65536 +
				 log((double)uniform / 4294967296.0)) < 0.0002);
}

struct run {
	uint64_t sent;
	uint64_t stalled_ns;
	uint64_t least_gap_ns;
};

/* 10 ms of a frame every 10 us, on a host that stops for a while after the hundredth. */
static struct run run_with_stall(uint64_t stall_ns)
{
	const struct dct_schedule schedule = { .credit_ns = 500000, .duration_ns = 10 * MSEC };
	struct run run = { .least_gap_ns = DP_NEVER };
	uint64_t now_ns = 0, last_ns = 0;
	struct dp_pacer pacer;

	dp_pacer_start(&pacer, &schedule, 0, 0);
	while (!dp_pacer_done(&pacer)) {
		now_ns = dp_max(now_ns, pacer.due_ns) + (run.sent == 100 ? stall_ns : 0);
		run.stalled_ns += dp_pacer_catch_up(&pacer, &schedule, now_ns);
		dp_pacer_advance(&pacer, &schedule, 10000ULL << DCT_GAP_SHIFT, 60, now_ns);
		if (run.sent++)
			run.least_gap_ns = dp_min(run.least_gap_ns, now_ns - last_ns);
		last_ns = now_ns;
	}
	return run;
}

TEST(small_lateness_is_made_up_without_a_burst)
{
	struct run run = run_with_stall(35000);

	EXPECT_EQ(1000, run.sent);
	EXPECT_EQ(0, run.stalled_ns);
	EXPECT_EQ(5000, run.least_gap_ns);
	EXPECT_EQ(1000, run_with_stall(490000).sent);
}

TEST(a_stall_is_given_up_and_recorded)
{
	struct run run = run_with_stall(4 * MSEC);

	EXPECT_EQ(600, run.sent);
	EXPECT_EQ(4 * MSEC, run.stalled_ns);
	EXPECT_EQ(10000, run.least_gap_ns);
}

TEST_HARNESS_MAIN
