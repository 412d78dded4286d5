// SPDX-License-Identifier: GPL-2.0
/* Each list of a trial at its longest, and with one item more. */
#include <errno.h>

#include "engines/fixture.h"
#include "kselftest_harness.h"

#define SCHEDULES_MAX 1024

static int ignore_frame(const struct dctest_frame *frame, void *context)
{
	return 0;
}

static bool is_taken(const struct sample *sample)
{
	struct dctest *tester = dctest_create();
	int err = dctest_trial_render(tester, &sample->trial, ignore_frame, NULL);

	if (err && !*dctest_error(tester))
		abort();
	dctest_destroy(tester);
	return !err;
}

#define EXPECT_AT_MOST(member, most)             \
	do {                                     \
		(member) = (most);               \
		EXPECT_TRUE(is_taken(&sample));  \
		(member)++;                      \
		EXPECT_FALSE(is_taken(&sample)); \
		(member)--;                      \
	} while (0)

TEST(sizes)
{
	static uint16_t sizes[DCTEST_SIZES_MAX + 1];
	struct sample sample;

	sample_init(&sample, 2);
	EXPECT_AT_MOST(sample.sizes[0], DCTEST_SIZE_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		sizes[i] = 64 + i % 100;
	sample.stream.sizes = sizes;
	EXPECT_AT_MOST(sample.stream.size_count, DCTEST_SIZES_MAX);
}

TEST(fields_checksums_and_trailer)
{
	struct dctest_checksum sums[DCTEST_CHECKSUMS_MAX + 1];
	struct dctest_field fields[DCTEST_FIELDS_MAX + 1];
	static const uint8_t zeros[DCTEST_TRAILER_MAX + 1];
	struct sample sample;

	sample_init(&sample, 2);
	sample.sizes[0] = 200;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = (struct dctest_field){
			.bit_offset = i, .bits = 1, .step = 1, .count = 2, .per_frame = true
		};
	for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
		sums[i] = (struct dctest_checksum){ .offset = 14 + 4 * i,
						    .start = 14 + 4 * i,
						    .length = 4 };
	sample.stream.fields = fields;
	sample.stream.checksums = sums;
	sample.stream.trailer = zeros;
	EXPECT_AT_MOST(sample.stream.field_count, DCTEST_FIELDS_MAX);
	EXPECT_AT_MOST(sample.stream.checksum_count, DCTEST_CHECKSUMS_MAX);
	EXPECT_AT_MOST(sample.stream.trailer_length, DCTEST_TRAILER_MAX);
}

TEST(ports_and_flows)
{
	struct sample sample;

	sample_init(&sample, 2);
	EXPECT_AT_MOST(sample.rx_ports[0], DCTEST_PORTS_MAX - 1);
	EXPECT_AT_MOST(sample.stream.flows, DCTEST_FLOWS_MAX);
}

TEST(streams_and_schedules)
{
	struct dctest_stream *streams = calloc(DCTEST_STREAMS_MAX + 1, sizeof(*streams));
	static struct dctest_schedule schedules[SCHEDULES_MAX + 1];
	struct sample sample;

	ASSERT_NE(NULL, streams);
	sample_init(&sample, 1);
	for (size_t i = 0; i < ARRAY_SIZE(schedules); i++)
		schedules[i] = sample.schedule;
	sample.trial.schedules = schedules;
	EXPECT_AT_MOST(sample.trial.schedule_count, SCHEDULES_MAX);

	for (size_t i = 0; i <= DCTEST_STREAMS_MAX; i++)
		streams[i] = (struct dctest_stream){ .sizes = sample.sizes,
						     .size_count = 1,
						     .header = udp_header,
						     .header_length = sizeof(udp_header) };
	sample.trial.streams = streams;
	EXPECT_AT_MOST(sample.trial.stream_count, DCTEST_STREAMS_MAX);
	free(streams);
}

TEST_HARNESS_MAIN
