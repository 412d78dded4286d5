// SPDX-License-Identifier: GPL-2.0
/*
 * The input is frames, each after its length in two bytes. They go to the parsers, to a forwarder,
 * and to an ENode that is awaiting one answer after another. Whatever those send must be sound.
 */
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "endpoint/packet.h"
#include "fcoe/enode.h"
#include "fcoe/fc.h"
#include "fcoe/fcf.h"
#include "fcoe/fip.h"
#include "fuzz.h"
#include "util/alloc.h"

static const uint64_t enode_mac = 0x020000000001, fcf_mac = 0x020000000002;

/* Returns whether it is sound. */
static bool parse(const uint8_t *data, size_t length)
{
	struct fip_message message;
	struct fcoe_frame frame;
	struct fip_port port;
	struct packet packet;
	size_t offset = 0;
	uint16_t vlan;

	if (!packet_parse_link(&packet, data, length))
		return false;
	if (packet.link.type == ETH_P_FCOE) {
		fcoe_parse(&frame, packet.payload, packet.length, packet.length + data[0]);
		return !fcoe_parse(&frame, packet.payload, packet.length, packet.length);
	}
	fip_parse(&message, packet.payload, packet.length);
	fip_name(&message);
	els_describe_reject(&message.fc);
	while (fip_next_port(&message, &offset, &port))
		continue;
	for (offset = 0; fip_next_vlan(&message, &offset, &vlan);)
		continue;
	return !*message.problem;
}

static int check_sent(void *context, unsigned int port, struct packet_builder *frame)
{
	if (!frame->overflowed && !parse(frame->bytes, frame->length))
		abort();
	return 0;
}

/* No input finds a valid CRC by itself, so the name server is also asked directly. */
static void ask_services(const struct fcf *fcf, const struct dctest_frame *frame)
{
	struct fcf_login *login = fcf_find_id(fcf, FCF_FIRST_ID);
	struct fcoe_link back = { .tag = FCOE_UNTAGGED };
	struct packet_builder answer;
	struct fc_frame request;

	if (login && fc_parse(&request, frame->data, frame->length) &&
	    fcf_serve(fcf, login, &back, &request, &answer))
		check_sent(NULL, 0, &answer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fcf_config forwarder = {
		.wire.send = check_sent,
		.macs = &fcf_mac,
		.port_count = 1,
		.map = FC_MAP_DEFAULT,
		.period_ns = NSEC_PER_SEC,
		.logins_max = 2,
	};
	struct enodes_config nodes = {
		.wire.send = check_sent,
		.macs = &enode_mac,
		.port_count = 1,
		.per_port = 1,
		.fdiscs = 1,
		.size = 56,
		.window = 2,
		.timeout_ns = NSEC_PER_SEC,
	};
	enum enode_request request = size % 2 ? ASK_VLAN : ASK_FORWARDER;
	uint64_t now_ns = 1;
	struct enodes enodes;
	struct fcf fcf;

	fcf_init(&fcf, &forwarder);
	enodes_init(&enodes, &nodes);
	for (; size >= 2; now_ns += NSEC_PER_SEC / 2) {
		size_t length = packet_number(data, 2) % (size - 1);
		uint8_t *copy = must_alloc(malloc(length ?: 1));
		struct dctest_frame frame = { 0, now_ns, memcpy(copy, data + 2, length), length };

		if (!enodes_busy(&enodes) && request <= ASK_LOGO)
			enodes_ask(&enodes, request++, false);
		enodes_tick(&enodes, now_ns);
		fcf_tick(&fcf, now_ns);

		parse(copy, length);
		enodes_receive(&enodes, &frame);
		fcf_receive(&fcf, &frame);
		ask_services(&fcf, &frame);
		free(copy);
		data += 2 + length;
		size -= 2 + length;
	}
	fcf_stop(&fcf, now_ns);
	enodes_release(&enodes);
	return 0;
}
