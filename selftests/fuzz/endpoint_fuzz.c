// SPDX-License-Identifier: GPL-2.0
/* A frame that a port hears: ARP, neighbour discovery, a ping, or a query of IGMP or MLD. */
#include <linux/if_ether.h>
#include <string.h>

#include "endpoint/igmp.h"
#include "endpoint/neighbour.h"
#include "endpoint/packet.h"
#include "fuzz.h"
#include "util/alloc.h"

#define CHECKSUM_AT 2

static void check_answer(const struct packet_builder *answer)
{
	struct packet packet;

	if (answer->overflowed || !packet_parse_link(&packet, answer->bytes, answer->length))
		abort();
	if (packet.link.type != ETH_P_ARP &&
	    (!packet_parse_ip(&packet) || !packet_checksum_holds(&packet)))
		abort();
}

/* Returns whether the frame holds an IP packet, which is then in @packet. */
static bool hear(struct packet *packet, const uint8_t *frame, size_t length)
{
	static struct packet_builder answer;
	struct host ipv4 = { .address = { 4, { 198, 18, 1, 2 } },
			     .gateway = { 4, { 198, 18, 1, 1 } },
			     .count = 4 };
	struct host ipv6 = { .address = { 16, { 0x20, 1, 0, 2, [15] = 2 } },
			     .gateway = { 16, { 0x20, 1, 0, 2, [15] = 1 } },
			     .count = 4 };
	struct station station = { .link.source = { 2, 0, 0, 0, 0, 1 }, .hosts = { &ipv4, &ipv6 } };
	struct igmp_query query;
	bool is_ip;

	if (!packet_parse_link(packet, frame, length))
		return false;
	is_ip = packet_parse_ip(packet);
	if (is_ip)
		igmp_parse_query(packet, &query);
	if (neighbour_receive(&station, packet, &answer))
		check_answer(&answer);
	return is_ip;
}

/* A changed message rarely keeps its checksum, so it is heard again with the right one. */
static void hear_mended(const struct packet *packet)
{
	static struct packet_builder builder;
	struct packet again;
	uint8_t *frame;

	packet_begin_ip(&builder, &packet->link, &packet->ip);
	packet_put_bytes(&builder, packet->payload, CHECKSUM_AT);
	packet_put(&builder, 2, 0);
	packet_put_bytes(&builder, packet->payload + 4, packet->length - 4);
	packet_end_ip(&builder, CHECKSUM_AT);
	frame = memcpy(xcalloc(builder.length, 1), builder.bytes, builder.length);
	hear(&again, frame, builder.length);
	free(frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct packet packet;

	if (size <= ETH_FRAME_LEN && hear(&packet, data, size) && packet.length >= 4)
		hear_mended(&packet);
	return 0;
}
