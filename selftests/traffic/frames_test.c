// SPDX-License-Identifier: GPL-2.0
/* The frames that traffic options describe, rendered by the library. */
#include <stdlib.h>

#include <dctest/dctest.h>

#include "kselftest_harness.h"
#include "traffic/traffic.h"

#define SOURCE_MAC  6
#define HEADER_SUM  24
#define SOURCE_IP   26
#define SOURCE_PORT 34

/* Gathers one big-endian value from each frame. */
struct sample {
	unsigned int offset;
	unsigned int bytes;
	uint64_t *values;
	size_t count;
};

static int take_value(const struct dctest_frame *frame, void *context)
{
	struct sample *sample = context;
	uint64_t value = 0;

	for (unsigned int i = 0; i < sample->bytes; i++)
		value = value << 8 | frame->data[sample->offset + i];
	sample->values[sample->count++] = value;
	return 0;
}

/* From @frames frames of port 0 to port 1. The caller frees the values. */
static uint64_t *render(struct traffic_options options, size_t frames, unsigned int offset,
			unsigned int bytes)
{
	struct sample sample = { offset, bytes, calloc(frames, sizeof(uint64_t)) };
	struct frame_size size = { .sizes = &(uint16_t){ 64 }, .count = 1 };
	struct dctest_schedule schedule = { .stream_count = 1, .fps = 1e6, .count = frames };
	struct dctest_trial trial = { .stream_count = 1,
				      .schedules = &schedule,
				      .schedule_count = 1 };
	struct dctest *tester = dctest_create();
	struct mesh mesh = { .port_count = 2 };
	struct traffic traffic;

	mesh_add_path(&mesh, 0, 1);
	traffic_create(&traffic, &options, &mesh, &size);
	trial.streams = traffic.streams;
	schedule.streams = traffic.order;
	if (dctest_trial_render(tester, &trial, take_value, &sample) || sample.count != frames)
		abort();

	traffic_destroy(&traffic);
	mesh_destroy(&mesh);
	dctest_destroy(tester);
	return sample.values;
}

static uint64_t first(struct traffic_options options, unsigned int offset, unsigned int bytes)
{
	uint64_t *values = render(options, 1, offset, bytes), value = values[0];

	free(values);
	return value;
}

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint64_t));
}

/* Frees @values. */
static size_t distinct(uint64_t *values, size_t count)
{
	size_t found = 1;

	qsort(values, count, sizeof(*values), compare);
	for (size_t i = 1; i < count; i++)
		found += values[i] != values[i - 1];
	free(values);
	return found;
}

#define OPTIONS(flows_, macs_, seed_) \
	((struct traffic_options){ .flows = (flows_), .macs = (macs_), .seed = (seed_) })

TEST(ip_header_is_that_of_rfc2544)
{
	EXPECT_EQ(0xc6120102c6130102, first(OPTIONS(1, 1, 1), SOURCE_IP, 8));
	EXPECT_EQ(0x2296, first(OPTIONS(1, 1, 1), HEADER_SUM, 2));
}

TEST(macs_are_those_of_rfc4814)
{
	for (uint64_t seed = 0; seed < 50; seed++) {
		EXPECT_EQ(1, first(OPTIONS(1, 1, seed), SOURCE_MAC, 3) & 0x03ffff);
		EXPECT_EQ(2, first(OPTIONS(1, 1, seed), 0, 3) & 0x03ffff);
	}
	EXPECT_EQ(first(OPTIONS(1, 1, 7), 0, 6), first(OPTIONS(9, 5, 7), 0, 6));
	EXPECT_NE(first(OPTIONS(1, 1, 7), 0, 6), first(OPTIONS(1, 1, 8), 0, 6));
}

TEST(every_mac_is_used_with_few_flows_or_many)
{
	EXPECT_EQ(1000, distinct(render(OPTIONS(3, 1000, 1), 2000, SOURCE_MAC, 6), 2000));
	EXPECT_EQ(1000, distinct(render(OPTIONS(1500, 1000, 1), 2000, 0, 6), 2000));
}

TEST(flows_differ_in_ports_and_then_addresses)
{
	const size_t flows = 200000;
	uint64_t *ports = render(OPTIONS(flows, 1, 3), flows, SOURCE_PORT, 2);
	uint64_t *tuples = render(OPTIONS(flows, 1, 3), flows, SOURCE_IP, 4);

	for (size_t i = 0; i < flows; i++) {
		ASSERT_GE(ports[i], 1024);
		ASSERT_EQ(0xc6120102 + i / UDP_SOURCE_COUNT, tuples[i]);
		tuples[i] = tuples[i] << 16 | ports[i];
	}
	EXPECT_EQ(flows, distinct(tuples, flows));
	EXPECT_EQ(UDP_SOURCE_COUNT, distinct(ports, flows));
}

TEST(flows_are_spread_over_the_paths)
{
	struct mesh_config config = { MESH_FULL, DIRECTION_BOTH, 4 };
	struct frame_size size = { .sizes = &(uint16_t){ 64 }, .count = 1 };
	struct traffic few, many;
	struct mesh mesh;

	ASSERT_EQ(0, mesh_create(&mesh, &config));
	traffic_create(&few, &OPTIONS(5, 1, 1), &mesh, &size);
	traffic_create(&many, &OPTIONS(64, 1, 1), &mesh, &size);
	for (size_t i = 0; i < 12; i++) {
		EXPECT_EQ(1, few.streams[i].flows);
		EXPECT_EQ(i < 4 ? 6 : 5, many.streams[i].flows);
	}
	traffic_destroy(&few);
	traffic_destroy(&many);
	mesh_destroy(&mesh);
}

TEST_HARNESS_MAIN
