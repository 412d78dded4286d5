// SPDX-License-Identifier: GPL-2.0
/* Fields, checksums and CRCs, each worked out again the slow way from the finished frame. */
#include <datapath/base.h>
#include <errno.h>
#include <zlib.h>

#include "engines/fixture.h"
#include "kselftest_harness.h"

#define HEADER_LENGTH 96

/* Like UDP in a UDP tunnel with a masked CRC, and random in every other way. */
struct trial_case {
	struct sample sample;
	uint8_t header[HEADER_LENGTH];
	uint8_t ones[HEADER_LENGTH];
	uint8_t trailer[DCTEST_TRAILER_MAX];
	uint64_t values[8];
	struct dctest_field fields[6];
	struct dctest_crc crc;
	uint64_t seed;
	uint64_t frames;
	const char *fault;
};

static const struct dctest_checksum checksums[] = {
	{ .offset = 60, .start = 50, .length = 20 },
	{ .offset = 76, .start = 70, .addresses_start = 62, .addresses_length = 8, .protocol = 6 },
	{ .offset = 24, .start = 14, .length = 20 },
	{ .offset = 40, .start = 34, .addresses_start = 26, .addresses_length = 8, .protocol = 17 },
};

static uint64_t pick(struct trial_case *test, uint64_t below)
{
	return (test->seed = dp_random(test->seed, 0)) % below;
}

static void make_field(struct trial_case *test, struct dctest_field *field, unsigned int place)
{
	*field = (struct dctest_field){
		.bit_offset = 8 * place + pick(test, 8),
		.bits = 1 + pick(test, 40),
		.mode = pick(test, DCTEST_FIELD_LENGTH + 1),
		.per_frame = pick(test, 2),
		.base = pick(test, 1ULL << 50),
		.step = pick(test, 100000),
		.count = 1 + pick(test, ARRAY_SIZE(test->values)),
		.repeat = pick(test, 3),
		.values = test->values,
	};
}

static void make_case(struct trial_case *test, uint64_t seed)
{
	static const unsigned int places[] = { 1, 26, 43, 52, 63, 85 };
	struct dctest_stream *stream = &test->sample.stream;

	*test = (struct trial_case){ .seed = seed };
	sample_init(&test->sample, 50);
	for (size_t i = 0; i < HEADER_LENGTH; i++) {
		test->header[i] = pick(test, 256);
		test->ones[i] = i / 2 == 30 || i / 2 == 38 ? 0xff : pick(test, 2) * pick(test, 256);
		test->trailer[i % DCTEST_TRAILER_MAX] = pick(test, 256);
		test->values[i % ARRAY_SIZE(test->values)] = pick(test, UINT64_MAX);
	}
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		make_field(test, &test->fields[i], places[i]);
	test->crc = (struct dctest_crc){ 50, pick(test, 9), test->ones };

	stream->header = test->header;
	stream->header_length = HEADER_LENGTH;
	stream->fields = test->fields;
	stream->field_count = pick(test, ARRAY_SIZE(places) + 1);
	stream->checksums = checksums;
	stream->checksum_count = ARRAY_SIZE(checksums);
	stream->flows = pick(test, 6);
	stream->rx_port_count = 0;
	stream->trailer = test->trailer;
	stream->trailer_length = pick(test, 2) * pick(test, DCTEST_TRAILER_MAX + 1);
	stream->crc = stream->trailer_length >= 4 ? &test->crc : NULL;
	stream->size_count = 1 + pick(test, 3);
	for (size_t i = 0; i < stream->size_count; i++)
		test->sample.sizes[i] = HEADER_LENGTH + 22 + stream->trailer_length +
					pick(test, 2 << pick(test, 13));
}

static bool field_holds(const struct trial_case *test, const struct dctest_field *field,
			const struct dctest_frame *frame)
{
	uint64_t index = field->per_frame ? test->frames
					  : test->frames % (test->sample.stream.flows ?: 1);
	uint64_t i = index / (field->repeat ?: 1) % field->count, mask = (1ULL << field->bits) - 1;
	uint64_t value = 0;

	for (unsigned int bit = field->bit_offset; bit < field->bit_offset + field->bits; bit++)
		value = value << 1 | (frame->data[bit / 8] >> (7 - bit % 8) & 1);

	switch (field->mode) {
	case DCTEST_FIELD_STEP:
		return value == ((field->base + field->step * i) & mask);
	case DCTEST_FIELD_SCATTER:
		return value == ((field->base + field->step * (i + 1) % field->count) & mask);
	case DCTEST_FIELD_LIST:
		return value == (field->values[i] & mask);
	case DCTEST_FIELD_RANDOM:
		return ((value - field->base) & mask) < field->count;
	default:
		return value == ((frame->length - field->base) & mask);
	}
}

static bool checksum_holds(const struct dctest_checksum *checksum, const struct dctest_frame *frame)
{
	size_t length = checksum->length ?: frame->length - checksum->start;
	uint64_t sum = checksum->addresses_length ? checksum->protocol + length : 0;

	for (size_t i = 0; i < length; i++)
		sum += frame->data[checksum->start + i] << (i % 2 ? 0 : 8);
	for (size_t i = 0; i < checksum->addresses_length; i++)
		sum += frame->data[checksum->addresses_start + i] << (i % 2 ? 0 : 8);
	return sum % 65535 == 0;
}

static bool trailer_holds(const struct trial_case *test, const struct dctest_frame *frame)
{
	const struct dctest_stream *stream = &test->sample.stream;
	size_t end = frame->length - stream->trailer_length;
	uint8_t expected[DCTEST_TRAILER_MAX];
	uLong crc = 0;

	memcpy(expected, test->trailer, sizeof(expected));
	for (size_t i = 0; i < test->crc.leading_ones; i++)
		crc = crc32(crc, &(Bytef){ 0xff }, 1);
	for (size_t i = test->crc.start; i < end; i++)
		crc = crc32(crc,
			    &(Bytef){ frame->data[i] | (i < HEADER_LENGTH ? test->ones[i] : 0) },
			    1);
	for (size_t i = 0; stream->crc && i < 4; i++)
		expected[i] = crc >> 8 * i;
	return !memcmp(expected, frame->data + end, stream->trailer_length);
}

static int check_frame(const struct dctest_frame *frame, void *context)
{
	struct trial_case *test = context;
	const struct dctest_stream *stream = &test->sample.stream;

	if (frame->length + DCTEST_FCS_SIZE != stream->sizes[test->frames % stream->size_count])
		test->fault = "size";
	for (size_t i = 0; i < stream->field_count; i++) {
		if (!field_holds(test, &stream->fields[i], frame))
			test->fault = "field";
	}
	for (size_t i = 0; i < stream->checksum_count; i++) {
		if (!checksum_holds(&stream->checksums[i], frame))
			test->fault = "checksum";
	}
	if (!trailer_holds(test, frame))
		test->fault = "trailer";
	test->frames++;
	return !!test->fault;
}

TEST(random_templates_give_right_frames)
{
	struct dctest *tester = dctest_create();
	struct trial_case test;

	for (uint64_t seed = 0; seed < 1000; seed++) {
		make_case(&test, seed);
		ASSERT_EQ(0, dctest_trial_render(tester, &test.sample.trial, check_frame, &test))
		TH_LOG("seed %lu: %s", seed, test.fault ?: dctest_error(tester));
		ASSERT_EQ(50, test.frames);
	}
	dctest_destroy(tester);
}

static int keep_frame(const struct dctest_frame *frame, void *bytes)
{
	memcpy(bytes, frame->data, frame->length);
	return 0;
}

TEST(the_test_frame_of_rfc_2544)
{
	struct dctest *tester = dctest_create();
	uint8_t header[sizeof(udp_header)], frame[60];
	struct sample sample;

	memcpy(header, udp_header, sizeof(header));
	header[22] = 10;
	memcpy(header + 26, (uint8_t[]){ 198, 18, 1, 2, 198, 19, 1, 2 }, 8);
	sample_init(&sample, 1);
	sample.stream.header = header;
	ASSERT_EQ(0, dctest_trial_render(tester, &sample.trial, keep_frame, frame));
	EXPECT_EQ(0x2296, frame[24] << 8 | frame[25]);

	sample.sizes[0] = 63;
	EXPECT_EQ(-EMSGSIZE, dctest_trial_render(tester, &sample.trial, keep_frame, frame));
	dctest_destroy(tester);
}

TEST_HARNESS_MAIN
