// SPDX-License-Identifier: GPL-2.0
/* Cycles of XOFF and XON in virtual time. */
#include "dcb/pause_cycle.h"
#include "kselftest_harness.h"
#include "util/error.h"

static const struct pause_cycle cycles[] = {
	{ 1, 200000, 500000 },
	{ 2, 150000, 450000 },
	{ 3, 300000, 700000 },
};

struct observer {
	uint64_t speed_bps;
	uint64_t xons[ARRAY_SIZE(cycles)];
	uint64_t until_ns[ARRAY_SIZE(cycles)]; /* 0 while released */
};

/* Each pause starts and ends on the nanosecond, and never runs out in between. */
static int check_frame(const struct dctest_frame *frame, void *context)
{
	struct observer *observer = context;
	struct pause pause;
	uint64_t start_ns;
	size_t i;

	if (!pause_frame_parse(frame, &pause))
		return 1;
	i = __builtin_ctz(pause.priorities) - 1;
	start_ns = observer->xons[i] * cycles[i].period_ns;
	if (observer->until_ns[i] ? frame->time_ns > observer->until_ns[i]
				  : start_ns - frame->time_ns > 1)
		return 2;

	if (pause.quanta[i + 1]) {
		observer->until_ns[i] = frame->time_ns +
					(uint64_t)pause_quanta_ns(pause.quanta[i + 1],
								  observer->speed_bps);
		return 0;
	}
	observer->until_ns[i] = 0;
	observer->xons[i]++;
	return start_ns + cycles[i].xon_ns - frame->time_ns > 1 ? 3 : 0;
}

TEST(three_cycles_are_exact_at_any_speed)
{
	static const uint64_t gigabits[] = { 10, 100, 400 };
	struct dctest *tester = dctest_create();

	for (size_t speed = 0; speed < ARRAY_SIZE(gigabits); speed++) {
		struct observer observer = { gigabits[speed] * 1000000000 };
		struct dctest_schedule schedules[ARRAY_SIZE(cycles)];
		struct dctest_stream streams[2 * ARRAY_SIZE(cycles)];
		struct cycle_plan plans[ARRAY_SIZE(cycles)];

		for (size_t i = 0; i < ARRAY_SIZE(cycles); i++) {
			ASSERT_EQ(0, cycle_plan_create(&plans[i], &cycles[i], PAUSE_QUANTA_MAX, 0,
						       &(struct dctest_port_info){},
						       observer.speed_bps, 2 * i));
			memcpy(&streams[2 * i], plans[i].streams, sizeof(plans[i].streams));
			schedules[i] = plans[i].schedule;
			schedules[i].duration_ns = 63 * NSEC_PER_MSEC - 10;
		}
		EXPECT_EQ(0, dctest_trial_render(tester,
						 &(struct dctest_trial){ streams, 6, schedules, 3 },
						 check_frame, &observer));
		EXPECT_EQ(126, observer.xons[0]);
		EXPECT_EQ(140, observer.xons[1]);
		EXPECT_EQ(90, observer.xons[2]);
		for (size_t i = 0; i < ARRAY_SIZE(cycles); i++)
			cycle_plan_destroy(&plans[i]);
	}
	dctest_destroy(tester);
}

TEST(quanta_last_as_the_standard_says)
{
	EXPECT_EQ(83884800, (uint64_t)(1000 * pause_quanta_ns(65535, 400000000000) + 0.5));
	EXPECT_EQ(33553920, (uint64_t)pause_quanta_ns(65535, 1000000000));
	EXPECT_EQ(10, pause_quanta_for(512, 10000000000));
	EXPECT_EQ(11, pause_quanta_for(513, 10000000000));
}

TEST(drivers_that_discard_pause_frames_are_refused)
{
	EXPECT_EQ(0, pause_check_sender(&(struct dctest_port_info){ .driver = "mlx5_core" }));
	EXPECT_NE(0, pause_check_sender(&(struct dctest_port_info){ .driver = "i40e" }));
	EXPECT_NE(0, pause_check_sender(&(struct dctest_port_info){ .driver = "ice" }));
	EXPECT_EQ(EXIT_UNMEASURED, failure_status());
}

TEST_HARNESS_MAIN
