// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "report/expect.h"
#include "util/error.h"

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, 0),
	COLUMN("throughput_percent", "Throughput", UNIT_PERCENT, COLUMN_LOWER_BOUND),
	COLUMN("lost", "Lost", UNIT_COUNT, COLUMN_GROWS_WITH_LOAD),
	COLUMN("share_percent", "Share", UNIT_PERCENT, COLUMN_NEEDS_LOAD),
	COLUMN("latency_ns", "Latency", UNIT_NS, COLUMN_CLOCKED),
	COLUMN("jitter_ns", "Jitter", UNIT_NS, COLUMN_CLOCKED),
	COLUMN("clock_error_ns", "Error", UNIT_NS, 0),
	COLUMN("duration_s", "Duration", UNIT_SECONDS, 0),
	COLUMN("willing", "Willing", UNIT_BOOL, 0),
	COLUMN("priorities", "Priorities", UNIT_NONE, COLUMN_LIST),
	COLUMN("limited_by", "Limit", UNIT_TEXT, 0),
	{}
};

static const struct column summary[] = { COLUMN("servers", "Servers", UNIT_COUNT, 0),
					 COLUMN("lost", "Lost", UNIT_COUNT, 0),
					 {} };

static const struct layout layout = { .rows = columns, .summary = summary };

FIXTURE(expect)
{
	struct result *result;
};

FIXTURE_SETUP(expect)
{
	self->result = result_create("test", &layout, (char *const[]){ NULL });
}

FIXTURE_TEARDOWN(expect)
{
	result_destroy(self->result);
}

static void add_row(struct result *result, const char *limited_by, uint64_t lost)
{
	struct row *row = result_add_row(result);

	row_set_u64(row, "frame_size", 64);
	row_set_double(row, "throughput_percent", 5);
	row_set_u64(row, "lost", lost);
	row_set_double(row, "share_percent", 50);
	row_set_u64(row, "latency_ns", 10000);
	row_set_double(row, "jitter_ns", NAN);
	row_set_u64(row, "clock_error_ns", 1000);
	row_set_double(row, "duration_s", 0.1 + 0.2);
	row_set_bool(row, "willing", true);
	row_set_u64_list(row, "priorities", (const uint64_t[]){ 3, 4 }, 2);
	row_set_text(row, "limited_by", limited_by);
}

/* A verdict, or a negative errno. */
static int judge(struct result *result, const char *text)
{
	struct expectation *expectation;
	int ret;

	failure_clear();
	ret = expectation_create(&expectation, result, text);
	if (ret)
		return ret;
	ret = expectation_judge(expectation, result);
	expectation_destroy(expectation);
	return ret;
}

#define PASSES(text)  EXPECT_EQ(VERDICT_PASSED, judge(self->result, text))
#define FAILS(text)   EXPECT_EQ(VERDICT_FAILED, judge(self->result, text))
#define IS_OPEN(text) EXPECT_EQ(VERDICT_INCONCLUSIVE, judge(self->result, text))
#define IS_BAD(text)  EXPECT_EQ(-EINVAL, judge(self->result, text))

TEST_F(expect, operators_and_units)
{
	add_row(self->result, "dut", 0);
	PASSES("throughput_percent>=5%");
	PASSES(" throughput_percent <= 5 ");
	PASSES("lost == 0");
	PASSES("lost > -1");
	PASSES("duration_s == 300ms");
	EXPECT_EQ(VERDICT_PASSED, result_verdict(self->result));
	FAILS("throughput_percent > 5");
	FAILS("throughput_percent < 5");
	FAILS("lost != 0");
}

TEST_F(expect, words)
{
	add_row(self->result, "dut", 0);
	PASSES("limited_by == dut");
	PASSES("limited_by != 'tester'");
	PASSES("willing == True");
	PASSES("priorities == 3,4");
	FAILS("limited_by == \"line\"");
	FAILS("willing == false");
	FAILS("priorities == 3");
}

TEST_F(expect, a_lower_bound_decides_only_some_comparisons)
{
	add_row(self->result, "tester", 0);
	PASSES("throughput_percent >= 1");
	PASSES("throughput_percent != 1");
	PASSES("frame_size == 64");
	FAILS("throughput_percent < 5");
	FAILS("limited_by == dut");
	IS_OPEN("throughput_percent >= 99");
	IS_OPEN("throughput_percent <= 50");
	IS_OPEN("throughput_percent == 5");
	IS_OPEN("share_percent >= 1");
	IS_OPEN("lost == 0");
}

TEST_F(expect, loss_below_the_intended_load_is_still_loss)
{
	add_row(self->result, "tester", 3);
	FAILS("lost == 0");
	IS_OPEN("lost <= 10");
}

TEST_F(expect, the_clock_error_widens_a_time)
{
	add_row(self->result, "dut", 0);
	PASSES("latency_ns < 11.1us");
	IS_OPEN("latency_ns < 10.5us");
	IS_OPEN("latency_ns < 9.5us");
	FAILS("latency_ns < 9us");
}

TEST_F(expect, nothing_passes_on_nothing)
{
	IS_OPEN("lost == 0");
	IS_OPEN("servers >= 0");
	add_row(self->result, NULL, 0);
	IS_OPEN("jitter_ns < 1s");
	IS_OPEN("limited_by != tester");
}

TEST_F(expect, the_worst_row_decides)
{
	add_row(self->result, "dut", 0);
	add_row(self->result, "tester", 0);
	IS_OPEN("lost == 0");
	add_row(self->result, "dut", 1);
	add_row(self->result, "tester", 0);
	FAILS("lost == 0");
	PASSES("lost >= 0");
	EXPECT_EQ(VERDICT_FAILED, result_verdict(self->result));
}

TEST_F(expect, the_summary)
{
	add_row(self->result, "dut", 0);
	row_set_u64(result_summary(self->result), "servers", 3);
	row_set_u64(result_summary(self->result), "lost", 9);
	PASSES("servers == 3");
	PASSES("lost == 0");
	PASSES("summary.lost == 9");
	IS_BAD("summary.frame_size == 64");
}

TEST_F(expect, bad_conditions_are_refused)
{
	const char *const *text = STRINGS("", "lost", "lost ==", "== 0", "lost => 0", "lost === 0",
					  "lost == nan", "lost < 1us", "latency_ns < 5%",
					  "limited_by < dut", "willing == 1", "other.lost == 0",
					  "limited_by != dut && lost == 0");

	for (; *text; text++)
		IS_BAD(*text);
	IS_BAD("throughput >= 99");
	EXPECT_STREQ("unknown key 'throughput'; did you mean 'throughput_percent'?",
		     failure_message());
}

/* In a child, since the harness takes SIGABRT for a failed assertion. */
TEST_F(expect, an_undeclared_key_aborts)
{
	int status = 0;

	if (!fork()) {
		prctl(PR_SET_DUMPABLE, 0);
		row_set_u64(result_add_row(self->result), "undeclared", 1);
		_exit(0);
	}
	wait(&status);
	EXPECT_EQ(SIGABRT, WTERMSIG(status));
}

TEST_HARNESS_MAIN
