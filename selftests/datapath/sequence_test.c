// SPDX-License-Identifier: GPL-2.0
/* Recognising, ordering and timing received frames. */
#include <datapath/receive.h>

#include "kselftest_harness.h"

#define START_NS 1000000

FIXTURE(tracker)
{
	struct dct_params params;
	struct dct_flow flow;
	__u64 window[DCT_WINDOW_WORDS_MAX];
	struct dct_group group;
	struct dct_receiver_counts counts;
	__u64 now_ns;
};

FIXTURE_SETUP(tracker)
{
	self->params = (struct dct_params){ .key = 7, .seed = 9, .window_words = 4 };
	self->params.trailer_count = 1;
	self->now_ns = START_NS;
}

FIXTURE_TEARDOWN(tracker)
{
}

static void arrive(FIXTURE_DATA(tracker) * self, __u64 number, __s64 latency_ns)
{
	const struct dp_tally tally = { &self->flow, self->window, &self->group, &self->counts };
	struct dp_arrival arrival = {};

	self->now_ns += 100;
	dp_signature_make(&arrival.signature, 7, 0, number, self->now_ns - latency_ns, 0);
	dp_receive(&self->params, &arrival, &tally, START_NS, self->now_ns);
}

TEST_F(tracker, the_examples_of_rfc_4737)
{
	static const struct {
		__u8 order[17];
		unsigned int reordered;
	} examples[] = {
		{ { 1, 2, 3, 5, 6, 7, 8, 4, 9, 10 }, 1 },
		{ { 1, 2, 3, 4, 7, 5, 6, 8, 9, 10 }, 2 },
		{ { 1, 2, 3, 7, 8, 9, 10, 4, 5, 6, 11 }, 3 },
		{ { 1, 2, 3, 6, 7, 4, 5, 8, 9, 10, 12, 13, 11, 14, 15, 16 }, 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		self->flow = (struct dct_flow){};
		for (const __u8 *number = examples[i].order; *number; number++)
			arrive(self, *number - 1, 10);
		EXPECT_EQ(examples[i].reordered, self->flow.reordered);
		EXPECT_EQ(strlen((const char *)examples[i].order), self->flow.received);
	}
}

TEST_F(tracker, the_delays_of_rfc_5481)
{
	static const int delays[] = { 20, 10, 20, 25, 20 };

	for (size_t i = 0; i < ARRAY_SIZE(delays); i++)
		arrive(self, i, delays[i]);
	EXPECT_EQ(10 + 10 + 5 + 5, self->flow.jitter_sum_ns);
	EXPECT_EQ(10, self->flow.latency_min_ns);
	EXPECT_EQ(25, self->flow.latency_max_ns);
	EXPECT_EQ(95, self->flow.latency_sum_ns);
	EXPECT_EQ(3, self->group.histogram[20]);
	EXPECT_EQ(100, self->flow.longest_gap_ns);
}

/* Beside a tracker that forgets nothing, from just below where the 32 bits wrap. */
TEST_F(tracker, agrees_with_a_plain_set)
{
	enum {
		SPAN = 1 << 20
	};
	const __u64 base = (1ULL << 32) - SPAN / 4;
	__u64 received = 0, duplicated = 0, reordered = 0, too_late = 0, next = 0;
	static bool seen[SPAN];

	self->flow.next_sequence = base;
	self->flow.last_ns = self->now_ns;
	for (__u64 i = 0; next < SPAN - 1000; i++) {
		__u64 random = dp_random(1, i), kind = random % 64, distance = (random >> 8) % 400;
		__u64 number = next;

		if (kind == 0)
			number += distance;
		else if (kind < 4)
			number += distance % 5;
		else if (kind < 20)
			number -= dp_min(next, distance);
		arrive(self, base + number, 10);

		if (number < next && (next - 1) / 64 - number / 64 >= 4) {
			too_late++;
		} else if (seen[number]) {
			duplicated++;
		} else {
			seen[number] = true;
			received++;
			reordered += number < next;
			next = dp_max(next, number + 1);
		}
	}
	EXPECT_EQ(received, self->flow.received);
	EXPECT_EQ(duplicated, self->flow.duplicated);
	EXPECT_EQ(reordered, self->flow.reordered);
	EXPECT_EQ(too_late, self->flow.too_late);
	EXPECT_LT(1000, dp_min(dp_min(duplicated, reordered), too_late));
}

TEST_F(tracker, survives_an_outage_of_three_billion_frames)
{
	arrive(self, 0, 10);
	self->now_ns += 20000000000;
	arrive(self, 3000000000, 10);
	arrive(self, 3000000001, 10);
	EXPECT_EQ(3, self->flow.received);
	EXPECT_EQ(3000000002, self->flow.next_sequence);
	EXPECT_EQ(20000000100, self->flow.longest_gap_ns);
}

TEST_F(tracker, latency_is_right_across_the_wrap_and_below_zero)
{
	self->now_ns = (5ULL << DP_TIME_BITS) - 50;
	arrive(self, 0, 777);
	arrive(self, 1, -30);
	EXPECT_EQ(777, self->flow.latency_max_ns);
	EXPECT_EQ(-30, self->flow.latency_min_ns);
	EXPECT_EQ(1, self->group.negative);
}

TEST(every_latency_is_in_a_narrow_bin)
{
	for (__u64 i = 0; i < 100000; i++) {
		__u64 latency_ns = dp_random(2, i) >> (25 + i % 39), bin = dp_bin_of(latency_ns);

		ASSERT_GT(DCT_BINS, bin);
		ASSERT_LE(dp_bin_start(bin), latency_ns);
		ASSERT_GT(dp_bin_start(bin + 1), latency_ns);
		ASSERT_LE(dp_bin_start(bin + 1) - dp_bin_start(bin), dp_max(latency_ns / 64, 1));
	}
}

/* 30 bytes of headers, and then the payload and the signature. */
static __u32 make_frame(const struct dct_params *params, __u8 *frame, __u32 payload_length)
{
	struct dp_signature signature;

	memset(frame, 0, 30);
	dp_payload_fill(frame + 30, payload_length, params->seed);
	dp_signature_make(&signature, params->key, 5, 6, 7, payload_length);
	dp_signature_write(&signature, frame + 30 + payload_length);
	return 30 + payload_length + DCT_SIGNATURE_SIZE;
}

TEST_F(tracker, no_changed_bit_and_no_other_key_passes)
{
	struct dp_arrival arrival;
	__u8 frame[256];
	__u32 length = make_frame(&self->params, frame, 77);

	self->params.flags = DCT_VERIFY;
	for (__u32 bit = 0; bit < 8 * length; bit++) {
		bool in_signature = bit / 8 >= length - DCT_SIGNATURE_SIZE;

		frame[bit / 8] ^= 1 << bit % 8;
		ASSERT_EQ(!in_signature,
			  dp_recognise(&self->params, dp_peek_in_place, frame, length, &arrival));
		ASSERT_TRUE(in_signature || arrival.corrupted == (bit / 8 >= 30));
		frame[bit / 8] ^= 1 << bit % 8;
	}
	for (__u64 i = 0; i < 100000; i++) {
		self->params.key = dp_random(3, i);
		ASSERT_FALSE(
			dp_recognise(&self->params, dp_peek_in_place, frame, length, &arrival));
	}
}

TEST_F(tracker, headers_may_change_length_but_the_payload_may_not)
{
	struct dp_arrival arrival;
	__u8 frame[256];
	__u32 length = make_frame(&self->params, frame, 100);

	ASSERT_TRUE(dp_recognise(&self->params, dp_peek_in_place, frame + 4, length - 4, &arrival));
	EXPECT_FALSE(arrival.corrupted);

	memmove(frame + 60, frame + 64, length - 64);
	ASSERT_TRUE(dp_recognise(&self->params, dp_peek_in_place, frame, length - 4, &arrival));
	EXPECT_TRUE(arrival.corrupted);

	ASSERT_TRUE(
		dp_recognise(&self->params, dp_peek_in_place, frame + 90, length - 94, &arrival));
	EXPECT_TRUE(arrival.corrupted);
}

TEST_HARNESS_MAIN
