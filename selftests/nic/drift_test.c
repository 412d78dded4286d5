// SPDX-License-Identifier: GPL-2.0
/* Following a NIC's clock, in virtual time: a stamp is always within its stated error. */
#include <datapath/base.h>
#include <kselftest_harness.h>
#include <math.h>

#include "drift.h"

#define MS	   1000000LL
#define READING_NS 300 /* the error of one */
#define SYSTEM_NS  1800000000000000000LL

/* It runs 80 ppm fast, and from @event_ns on is stepped and runs at another rate. */
struct clock {
	int64_t event_ns;
	int64_t step_ns;
	double rate_change;
};

static int64_t clock_at(const struct clock *clock, int64_t time_ns)
{
	int64_t since_ns = time_ns - clock->event_ns;
	int64_t shown_ns = 5000 * MS + time_ns + llround(80e-6 * (double)time_ns);

	if (since_ns >= 0)
		shown_ns += clock->step_ns + llround(clock->rate_change * (double)since_ns);
	return shown_ns;
}

static int read_clock(struct drift *drift, const struct clock *clock, int64_t time_ns)
{
	int64_t noise_ns = (int64_t)(dp_random(1, time_ns) % READING_NS) - READING_NS / 2;

	return dct_drift_add(drift, &(struct clock_reading){
					    .time_ns = time_ns,
					    .system_ns = SYSTEM_NS + time_ns,
					    .offset_ns = clock_at(clock, time_ns) + noise_ns -
							 (SYSTEM_NS + time_ns),
					    .error_ns = READING_NS,
				    });
}

struct outcome {
	uint64_t outside; /* stamps that were further off than was said */
	uint64_t widest_ns;
	uint64_t last_ns; /* the last stamp's error */
};

/* Each frame waits 3 ms in a ring between the software's time and its stamp. */
static struct outcome follow(const struct clock *clock, int64_t duration_ns)
{
	struct outcome outcome = {};
	struct drift drift = {};

	for (int64_t time_ns = 0; time_ns < duration_ns;
	     time_ns = (int64_t)dct_drift_due_ns(&drift))
		outcome.outside += !!read_clock(&drift, clock, time_ns);
	outcome.outside += !!read_clock(&drift, clock, duration_ns);

	for (int64_t time_ns = 3 * MS; time_ns < duration_ns; time_ns += duration_ns / 9973) {
		uint64_t error_ns = 0;
		int64_t found_ns = dct_drift_convert(&drift, clock_at(clock, time_ns),
						     time_ns - 3 * MS, &error_ns);

		outcome.outside += (uint64_t)llabs(found_ns - SYSTEM_NS - time_ns) > error_ns;
		outcome.widest_ns = dp_max(outcome.widest_ns, error_ns);
		outcome.last_ns = error_ns;
	}
	dct_drift_clear(&drift);
	return outcome;
}

TEST(steady_clock_keeps_a_tight_bound_for_any_duration)
{
	const int64_t durations_ns[] = { 10 * MS, 50 * MS + 1000, 1000 * MS, 86400000 * MS };

	for (size_t i = 0; i < ARRAY_SIZE(durations_ns); i++) {
		struct outcome outcome = follow(&(struct clock){}, durations_ns[i]);

		EXPECT_EQ(outcome.outside, 0);
		EXPECT_LT(outcome.widest_ns, 5 * READING_NS);
	}
}

TEST(steps_are_covered_and_then_forgotten)
{
	const int64_t steps_ns[] = { 5000, -5000, 20 * MS, -20 * MS, 3000 * MS, -3000 * MS };

	for (size_t i = 0; i < ARRAY_SIZE(steps_ns); i++) {
		for (int64_t event_ns = MS; event_ns < 700 * MS; event_ns += 37 * MS) {
			struct outcome outcome = follow(&(struct clock){ event_ns, steps_ns[i] },
							1000 * MS);

			EXPECT_EQ(outcome.outside, 0);
			EXPECT_LT(outcome.last_ns, 5 * READING_NS);
		}
	}
}

TEST(steering_is_covered)
{
	for (int64_t event_ns = MS; event_ns < 1000 * MS; event_ns += 37 * MS) {
		struct outcome outcome = follow(&(struct clock){ event_ns, 0, -200e-6 }, 1000 * MS);

		EXPECT_EQ(outcome.outside, 0);
		EXPECT_LT(outcome.widest_ns, 24000);
	}
}

TEST_HARNESS_MAIN
