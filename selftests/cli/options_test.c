// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "kselftest_harness.h"
#include "options/command.h"
#include "options/common.h"
#include "util/error.h"

struct values {
	OPTION_LIST(unsigned int) sizes;
	unsigned int priority;
	uint64_t duration_ns;
	double loss_percent;
	struct rate rate;
};

static const struct option_spec specs[] = {
	{ .name = "priority",
	  .type = &option_uint,
	  .max = 7,
	  OPTION_FIELD(struct values, priority) },
	{ .name = "duration",
	  .type = &option_duration,
	  .initial = "10s",
	  .min = NSEC_PER_MSEC,
	  OPTION_FIELD(struct values, duration_ns) },
	{ .name = "loss", .type = &option_percent, OPTION_FIELD(struct values, loss_percent) },
	{ .name = "rate", .type = &option_rate, OPTION_FIELD(struct values, rate) },
	{ .name = "size",
	  .type = &option_uint,
	  .flags = OPTION_COMMAS,
	  .initial = "64,128,256",
	  OPTION_FIELD(struct values, sizes) },
	{}
};

static const struct option_group group = OPTION_GROUP("Test", struct values, specs);

FIXTURE(options)
{
	struct options *all;
	const struct values *values;
	const struct port_options *ports;
	const struct output_options *output;
};

FIXTURE_SETUP(options)
{
	self->all = options_create(OPTION_GROUPS(&group, &port_group, &output_group),
				   STRINGS("loss=0.5%"));
	self->values = options_get(self->all, &group);
	self->ports = options_get(self->all, &port_group);
	self->output = options_get(self->all, &output_group);
}

FIXTURE_TEARDOWN(options)
{
	options_destroy(self->all);
}

TEST_F(options, defaults_do_not_count_as_given)
{
	EXPECT_EQ(10 * NSEC_PER_SEC, self->values->duration_ns);
	EXPECT_TRUE(self->values->loss_percent == 0.5);
	EXPECT_FALSE(options_given(self->all, "duration"));
	ASSERT_EQ(0, options_set(self->all, "duration", "10s"));
	EXPECT_TRUE(options_given(self->all, "duration"));
}

TEST_F(options, lists_replace_and_repeats_add)
{
	ASSERT_EQ(3, self->values->sizes.count);
	ASSERT_EQ(0, options_set(self->all, "size", "512, 9k"));
	ASSERT_EQ(2, self->values->sizes.count);
	EXPECT_EQ(9000, self->values->sizes.items[1]);

	ASSERT_EQ(0, options_set(self->all, "label", "a=1,2"));
	ASSERT_EQ(0, options_set(self->all, "label", "b=x=y"));
	ASSERT_EQ(2, self->output->labels.count);
	EXPECT_STREQ("1,2", self->output->labels.items[0].value);
	EXPECT_STREQ("b", self->output->labels.items[1].key);
}

TEST_F(options, rates)
{
	static const struct {
		const char *text;
		struct rate rate;
	} cases[] = {
		{ "50%", { RATE_PERCENT, 50 } }, { "2Mpps", { RATE_FPS, 2e6 } },
		{ "0.5fps", { RATE_FPS, 0.5 } }, { "10GBPS", { RATE_BPS, 1e10 } },
		{ "Max", { RATE_MAX, 0 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, options_set(self->all, "rate", cases[i].text));
		EXPECT_EQ(cases[i].rate.kind, self->values->rate.kind);
		EXPECT_TRUE(cases[i].rate.value == self->values->rate.value);
	}
}

TEST_F(options, cpus_keep_their_order)
{
	static const unsigned int expected[] = { 7, 2, 3, 4 };

	ASSERT_EQ(0, options_set(self->all, "cpus", "7,2-4"));
	ASSERT_EQ(ARRAY_SIZE(expected), self->ports->cpus.count);
	EXPECT_EQ(0, memcmp(expected, self->ports->cpus.items, sizeof(expected)));
}

TEST_F(options, one_speed_or_one_for_each_port)
{
	uint64_t speed_bps;

	ASSERT_EQ(0, port_options_speed(self->ports, 1, 2, &speed_bps));
	EXPECT_EQ(0, speed_bps);
	ASSERT_EQ(0, options_set(self->all, "speed", "25G"));
	ASSERT_EQ(0, port_options_speed(self->ports, 1, 2, &speed_bps));
	EXPECT_EQ(25000000000, speed_bps);
	ASSERT_EQ(0, options_set(self->all, "speed", "25G,100G"));
	ASSERT_EQ(0, port_options_speed(self->ports, 1, 2, &speed_bps));
	EXPECT_EQ(100000000000, speed_bps);
	EXPECT_EQ(-EINVAL, port_options_speed(self->ports, 1, 3, &speed_bps));
}

TEST_F(options, refusals_name_the_cause)
{
	static const char *const cases[][3] = {
		{ "priority", "8", "--priority: '8' is too large; the most is 7" },
		{ "priority", "-1", "is not a number" },
		{ "size", "4294967296", "out of range" },
		{ "size", "64,,128", "empty item" },
		{ "size", "64.5", "not a whole number" },
		{ "duration", "10", "needs a unit" },
		{ "duration", "0", "the least is 1 ms" },
		{ "loss", "100.1", "the most is 100%" },
		{ "rate", "10G", "is not a rate" },
		{ "rate", "100", "is not a rate" },
		{ "rate", "0%", "above zero" },
		{ "rate", "101%", "too large" },
		{ "rate", "1e30pps", "out of range" },
		{ "speed", "10000", "needs a unit" },
		{ "speed", "0G", "above zero" },
		{ "engine", "kmdo", "did you mean 'kmod'?" },
		{ "engine", "dpdk", "use auto, kmod, xdp or packet" },
		{ "cpus", "3-1", "not a list of CPUs" },
		{ "cpus", "0-99999", "not a list of CPUs" },
		{ "cpus", "1,0-2", "listed twice" },
		{ "label", "=x", "not KEY=VALUE" },
		{ "force", "maybe", "not true or false" },
		{ "ports", "", "needs a value" },
		{ "duraton", "1s", "did you mean '--duration'?" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(-EINVAL, options_set(self->all, cases[i][0], cases[i][1]));
		EXPECT_EQ(EXIT_USAGE, failure_status());
		if (!strstr(failure_message(), cases[i][2]))
			EXPECT_STREQ(cases[i][2], failure_message());
		failure_clear();
	}
}

/* Creation aborts on a name declared twice, a field of the wrong size or a bad default. */
TEST(every_command_is_well_declared)
{
	for (const struct command *const *entry = command_list(); *entry; entry++) {
		const struct command *command = *entry;
		const struct option_group **groups = command_option_groups(command);
		struct options *options = options_create(groups, command->defaults);

		EXPECT_EQ(command, command_find(command->name));
		EXPECT_TRUE(command->summary && command->examples && command->run);
		for (size_t i = 0; options_spec(options, i); i++)
			EXPECT_NE(NULL, options_spec(options, i)->help);
		options_destroy(options);
		free(groups);
	}
}

TEST_HARNESS_MAIN
