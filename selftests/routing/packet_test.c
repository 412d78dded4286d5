// SPDX-License-Identifier: GPL-2.0
/* What a port answers, and that no frame makes it read past the frame's end. */
#include <sys/mman.h>

#include "capture/summary.h"
#include "endpoint/neighbour.h"
#include "kselftest_harness.h"
#include "util/macros.h"

#define PAGE   4096
#define ROUNDS 200000

FIXTURE(link)
{
	struct host hosts[2][2]; /* of the port and of the router */
	struct station port;
	struct station router;
	struct packet_builder question;
	struct packet_builder answer;
};

FIXTURE_SETUP(link)
{
	for (int side = 0; side < 2; side++) {
		struct station *station = side ? &self->router : &self->port;

		self->hosts[side][0] = (struct host){
			.address = { 4, { 198, 18, 1, 2 - side } },
			.gateway = { 4, { 198, 18, 1, 1 + side } },
			.count = 1,
		};
		self->hosts[side][1] = (struct host){
			.address = { 16, { 0x20, 1, 0, 2, [15] = 2 - side } },
			.gateway = { 16, { 0x20, 1, 0, 2, [15] = 1 + side } },
			.count = 1,
		};
		*station = (struct station){
			.link.source = { 2, 0, 0, 0, 0, 1 + side },
			.hosts = { &self->hosts[side][0], &self->hosts[side][1] },
		};
	}
}

FIXTURE_TEARDOWN(link)
{
}

static bool deliver(const struct station *station, const uint8_t *frame, size_t length,
		    struct packet_builder *answer)
{
	struct packet packet;

	if (!packet_parse_link(&packet, frame, length))
		return false;
	packet_parse_ip(&packet);
	return neighbour_receive(station, &packet, answer);
}

TEST_F(link, answers_keep_the_tags_at_every_priority)
{
	for (unsigned int i = 0; i < 2 * 8 * 3; i++) {
		struct host *host = &self->hosts[1][i % 2];
		struct link_header *link = &self->router.link;
		struct packet_builder unused;

		link->tag_count = i / 16;
		link->tags[0] = 0x88a80000 | (i / 2 % 8) << 13 | 10;
		link->tags[1] = 0x81000000 | (i / 2 % 8) << 13 | 20;
		host->resolved = false;
		neighbour_solicit(&self->router, host, &self->question);
		ASSERT_TRUE(deliver(&self->port, self->question.bytes, self->question.length,
				    &self->answer));
		ASSERT_EQ(0, memcmp(self->question.bytes + 12, self->answer.bytes + 12,
				    4 * link->tag_count + 2));

		ASSERT_FALSE(
			deliver(&self->router, self->answer.bytes, self->answer.length, &unused));
		ASSERT_TRUE(host->resolved);
		ASSERT_EQ(0, memcmp(host->gateway_mac, self->port.link.source, 6));
	}
}

TEST_F(link, gateway_in_another_vlan_is_not_learned)
{
	neighbour_solicit(&self->port, &self->hosts[0][0], &self->question);
	ASSERT_TRUE(
		deliver(&self->router, self->question.bytes, self->question.length, &self->answer));
	self->port.link.tags[self->port.link.tag_count++] = 0x81000005;
	deliver(&self->port, self->answer.bytes, self->answer.length, &self->question);
	ASSERT_FALSE(self->hosts[0][0].resolved);
}

TEST_F(link, damaged_solicitation_is_not_answered)
{
	neighbour_solicit(&self->router, &self->hosts[1][1], &self->question);
	/* From the payload length on, every bit is checked or summed. */
	for (size_t bit = 8 * 18; bit < 8 * self->question.length; bit++) {
		self->question.bytes[bit / 8] ^= 1 << bit % 8;
		ASSERT_FALSE(deliver(&self->port, self->question.bytes, self->question.length,
				     &self->answer));
		self->question.bytes[bit / 8] ^= 1 << bit % 8;
	}
}

TEST_F(link, router_alert_is_built_and_skipped)
{
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		struct ip_header ip = { self->hosts[0][ipv6].address,
					self->hosts[0][ipv6].gateway,
					ipv6 ? 58 : 2,
					1,
					0xc0,
					true };
		struct packet packet;

		packet_begin_ip(&self->question, &self->port.link, &ip);
		packet_put(&self->question, 8, 0x1600000001020304);
		packet_end_ip(&self->question, 2);
		ASSERT_EQ(ipv6 ? 70 : 46, self->question.length);
		ASSERT_TRUE(
			packet_parse_link(&packet, self->question.bytes, self->question.length));
		ASSERT_TRUE(packet_parse_ip(&packet));
		ASSERT_TRUE(packet_checksum_holds(&packet));
		ASSERT_EQ(ip.protocol, packet.ip.protocol);
		ASSERT_EQ(ip.class, packet.ip.class);
		ASSERT_EQ(8, packet.length);
	}
}

static void build_ping(struct packet_builder *builder, const struct station *from, bool ipv6)
{
	struct ip_header ip = { from->hosts[ipv6]->address, from->hosts[ipv6]->gateway,
				ipv6 ? 58 : 1, 64 };

	packet_begin_ip(builder, &from->link, &ip);
	packet_put(builder, 8, (ipv6 ? 128ULL : 8ULL) << 56);
	packet_put(builder, 7, 0x01020304050607);
}

/* Each frame ends where unreadable memory begins. */
TEST_F(link, any_frame_is_read_within_its_bounds)
{
	uint8_t *end = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0);
	struct packet_builder *frame = &self->question;
	unsigned short seed[3] = { 826, 4861, 4443 };
	FILE *out = fopen("/dev/null", "w");
	unsigned int answered = 0;

	ASSERT_NE(MAP_FAILED, end);
	end += PAGE;
	ASSERT_EQ(0, mprotect(end, PAGE, PROT_NONE));

	for (unsigned int i = 0; i < ROUNDS; i++) {
		bool ipv6 = i & 1, ping = i & 2;

		if (ping)
			build_ping(frame, &self->router, ipv6);
		else
			neighbour_solicit(&self->router, self->router.hosts[ipv6], frame);
		for (int changes = nrand48(seed) % 3; changes--;)
			frame->bytes[nrand48(seed) % frame->length] = nrand48(seed) >>
								      nrand48(seed) % 32;
		if (i & 4)
			frame->length -= nrand48(seed) % frame->length;
		/* With right lengths and checksums, the damage gets further in. */
		if ((ping || ipv6) && i & 8 && frame->length >= frame->payload_start + 4) {
			memset(frame->bytes + frame->payload_start + 2, 0, 2);
			packet_end_ip(frame, 2);
		}

		memcpy(end - frame->length, frame->bytes, frame->length);
		summary_print(out, end - frame->length, frame->length);
		if (!deliver(&self->port, end - frame->length, frame->length, &self->answer))
			continue;
		answered++;
		ASSERT_LE(self->answer.length, frame->length + 8);
	}
	ASSERT_GT(answered, ROUNDS / 10);
	fclose(out);
}

TEST_HARNESS_MAIN
