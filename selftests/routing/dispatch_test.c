// SPDX-License-Identifier: GPL-2.0
#include "bench/rig.h"
#include "endpoint/dispatch.h"
#include "kselftest_harness.h"

struct counter {
	struct subscriber subscriber;
	int calls;
	int limit;
};

/* Due every millisecond, until it fails at its limit. */
static int count_call(void *context, uint64_t now_ns)
{
	struct counter *counter = context;

	counter->subscriber.due_ns = now_ns + NSEC_PER_MSEC;
	return ++counter->calls == counter->limit ? -ETIME : 0;
}

TEST(timers_run_within_a_wait)
{
	struct counter counters[3] = { { .limit = 5 } };
	struct rig rig = { .tester = dctest_create() };

	for (int i = 0; i < 3; i++) {
		counters[i].subscriber = (struct subscriber){
			.timer = count_call,
			.context = &counters[i],
			.due_ns = rig_now(&rig),
		};
		ASSERT_EQ(0, rig_subscribe(&rig, &counters[i].subscriber));
	}
	rig_unsubscribe(&rig, &counters[1].subscriber);

	ASSERT_EQ(-ETIME, rig_sleep(&rig, 20 * NSEC_PER_SEC));
	ASSERT_EQ(5, counters[0].calls);
	ASSERT_EQ(0, counters[1].calls);
	ASSERT_EQ(5, counters[2].calls);
	dctest_destroy(rig.tester);
}

TEST_HARNESS_MAIN
