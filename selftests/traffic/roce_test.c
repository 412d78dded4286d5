// SPDX-License-Identifier: GPL-2.0
/* tshark does not verify RoCEv2's invariant CRC, so here it is worked out bit by bit. */
#include <dctest/dctest.h>

#include "kselftest_harness.h"
#include "traffic/traffic.h"

#define FRAMES 3000

struct check {
	size_t ip_start;
	unsigned int right;
};

static uint32_t crc_bytes(uint32_t crc, const uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < 8 * count; i++)
		crc = crc >> 1 ^ ((crc ^ bytes[i / 8] >> i % 8) & 1 ? 0xedb88320 : 0);
	return crc;
}

static int check_icrc(const struct dctest_frame *frame, void *context)
{
	struct check *check = context;
	size_t length = frame->length - check->ip_start - 4;
	uint8_t bytes[8 + DCTEST_SIZE_MAX], *ip = bytes + 8, *udp;
	uint32_t found;

	memset(bytes, 0xff, 8);
	memcpy(ip, frame->data + check->ip_start, length);
	if (ip[0] >> 4 == 4) {
		ip[1] = ip[8] = ip[10] = ip[11] = 0xff;
		udp = ip + 20;
	} else {
		ip[0] |= 0x0f;
		ip[1] = ip[2] = ip[3] = ip[7] = 0xff;
		udp = ip + 40;
	}
	udp[6] = udp[7] = udp[8 + 4] = 0xff;

	memcpy(&found, frame->data + frame->length - 4, 4);
	check->right += le32toh(found) == ~crc_bytes(~0U, bytes, 8 + length);
	return 0;
}

static unsigned int frames_right(struct stack_options stack, size_t ip_start)
{
	struct traffic_options options = { .flows = 1000, .macs = 3, .seed = 5, .stack = stack };
	struct frame_size size = { .sizes = (uint16_t[]){ 180, 181, 1086, 4159 }, .count = 4 };
	struct dctest_schedule schedule = { .fps = 1e6, .count = FRAMES };
	struct dctest_trial trial = { .stream_count = 1, .schedule_count = 1 };
	struct dctest *tester = dctest_create();
	struct check check = { .ip_start = ip_start };
	struct mesh mesh = { .port_count = 2 };
	struct traffic traffic;

	options.stack.protocol = PROTOCOL_ROCEV2;
	mesh_add_path(&mesh, 0, 1);
	traffic_create(&traffic, &options, &mesh, &size);
	traffic_assign(&traffic, mesh.senders, &schedule);
	trial.streams = traffic.streams;
	trial.schedules = &schedule;
	dctest_trial_render(tester, &trial, check_icrc, &check);

	traffic_destroy(&traffic);
	mesh_destroy(&mesh);
	dctest_destroy(tester);
	return check.right;
}

#define STACK(...) ((struct stack_options){ __VA_ARGS__ })

TEST(the_crc_is_ethernets)
{
	EXPECT_EQ(0xcbf43926, ~crc_bytes(~0U, (const uint8_t *)"123456789", 9));
}

TEST(icrc_over_ipv4)
{
	EXPECT_EQ(FRAMES, frames_right(STACK(.dscp = { true, 26 }, .ecn = 2), 14));
	EXPECT_EQ(FRAMES, frames_right(STACK(.priority = { true, 3 }), 18));
}

TEST(icrc_over_ipv6)
{
	enum random_part part = RANDOM_ADDRESSES;

	EXPECT_EQ(FRAMES, frames_right(STACK(.ipv6 = true, .dscp = { true, 26 }, .ecn = 1), 14));
	EXPECT_EQ(FRAMES, frames_right(STACK(.ipv6 = true, .random = { &part, 1 }), 14));
}

TEST(icrc_in_a_tunnel)
{
	EXPECT_EQ(FRAMES, frames_right(STACK(.vni = { true, 1 }), 14 + 50));
	EXPECT_EQ(FRAMES, frames_right(STACK(.vni = { true, 1 }, .ipv6 = true), 14 + 70));
}

TEST_HARNESS_MAIN
