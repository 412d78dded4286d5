// SPDX-License-Identifier: GPL-2.0
/*
 * The switch as a Fibre Channel forwarder. Logins are those of dctest's own state machine, whose
 * frames and clock are tampered with here to make the faults.
 */
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "fcoe/fcf.h"
#include "model/switch.h"
#include "util/alloc.h"

#define FIRST_MAC 0x020000fc0001ULL
#define VLAN	  100

/* Places in a tagged frame. */
#define PDU	    18
#define FLAGS	    (PDU + 9)
#define DESCRIPTORS (PDU + FIP_HEADER_SIZE)
#define GRANTED_ID  (DESCRIPTORS + 5)
#define FEATURES    (DESCRIPTORS + 4 + FC_HEADER_SIZE + 8)
#define PERIOD	    (DESCRIPTORS + 40)
#define DATA_ID	    (PDU + FCOE_HEADER_SIZE + 1)

struct fabric {
	struct model_switch *sw;
	struct timer timer;
	struct fcf fcf;
	uint64_t macs[DCTEST_PORTS_MAX];
	unsigned int replies;
};

static void store(uint8_t *bytes, unsigned int count, uint64_t value)
{
	for (; count--; value >>= 8)
		bytes[count] = value;
}

static void spoil_accept(enum fabric_fault fault, struct packet_builder *frame)
{
	uint8_t *granted_mac = frame->bytes + frame->length - ETH_ALEN;

	if (fault == FABRIC_WRONG_MAC)
		granted_mac[2] ^= 1;
	if (fault == FABRIC_NO_NPIV)
		frame->bytes[FEATURES] &= ~(ELS_GRANTS_NPIV >> 8);
	if (fault == FABRIC_SAME_FCID) {
		store(frame->bytes + GRANTED_ID, 3, FCF_FIRST_ID);
		store(granted_mac + 3, 3, FCF_FIRST_ID);
	}
	if (fault == FABRIC_TRUNCATED)
		frame->length -= 2 * FC_WORD;
}

/* False to drop it. */
static bool spoil(struct fabric *fabric, struct packet_builder *frame)
{
	enum fabric_fault fault = fabric->sw->config->fabric.fault;
	struct fip_message message;

	if (!fip_parse(&message, frame->bytes + PDU, frame->length - PDU))
		return true;
	switch (message.kind) {
	case FIP_ADVERTISEMENT:
		if (fault == FABRIC_UNPADDED)
			frame->length = DESCRIPTORS + message.length;
		if (fault == FABRIC_UNAVAILABLE)
			frame->bytes[FLAGS] &= ~FIP_AVAILABLE;
		if (fault == FABRIC_NO_KEEP_ALIVES)
			frame->bytes[PERIOD + 3] = 1;
		if (fault == FABRIC_EARLY_EXPIRY)
			store(frame->bytes + PERIOD + 4, 4, message.period_ms * 2);
		return fault != FABRIC_NO_ADVERTISEMENTS || message.flags & FIP_SOLICITED;
	case FIP_REPLY:
		if (message.service == FIP_LOGO)
			return fault != FABRIC_NO_LOGO;
		if (els_command(&message.fc) == ELS_ACCEPT)
			spoil_accept(fault, frame);
		return fault != FABRIC_LOSES_FIRST_REPLY || fabric->replies++;
	case FIP_CLEAR_LINKS:
		return fault != FABRIC_NO_EXPIRY;
	default:
		return true;
	}
}

static int send_frame(void *context, unsigned int port, struct packet_builder *built)
{
	struct fabric *fabric = context;
	struct model_switch *sw = fabric->sw;
	struct frame *frame;

	if (!sw->ports[port].in || !spoil(fabric, built))
		return 0;
	frame = frame_get(sw->pool,
			  built->length > FRAME_LENGTH_MIN ? built->length : FRAME_LENGTH_MIN);
	memset(frame->bytes, 0, frame->length);
	memcpy(frame->bytes, built->bytes, built->length);
	frame->ingress = port;
	wire_send(&sw->ports[port].egress.wire, frame);
	return 0;
}

static void tick(struct timer *timer)
{
	struct fabric *fabric = container_of(timer, struct fabric, timer);

	timer_set(timer,
		  fcf_tick(&fabric->fcf, timer->events->now_ps / PSEC_PER_NSEC) * PSEC_PER_NSEC);
}

static void start(struct model_switch *sw)
{
	struct fabric *fabric = xcalloc(1, sizeof(*fabric));

	sw->fabric = fabric;
	fabric->sw = sw;
	for (unsigned int i = 0; i < sw->config->ports; i++)
		fabric->macs[i] = FIRST_MAC + i;
	fcf_init(&fabric->fcf, &(struct fcf_config){
				       .wire = { send_frame, fabric },
				       .macs = fabric->macs,
				       .port_count = sw->config->ports,
				       .vlan = VLAN,
				       .priority = FCOE_PRIORITY,
				       .map = FC_MAP_DEFAULT,
				       .period_ns = FIP_PERIOD_NS,
				       .logins_max = sw->config->fabric.logins,
			       });
	timer_init(&fabric->timer, sw->events, tick);
	timer_set(&fabric->timer, sw->events->now_ps);
}

static void take_fip(struct fabric *fabric, struct frame *frame, const struct packet *packet)
{
	enum fabric_fault fault = fabric->sw->config->fabric.fault;
	struct fip_message message;
	struct els_login login;

	fip_parse(&message, packet->payload, packet->length);
	if (fault == FABRIC_DEAF && message.kind == FIP_KEEP_ALIVE)
		return;
	/* The state machine refuses a name of zero. */
	if (fault == FABRIC_NO_STATIC_NAMES && els_parse_login(&message.fc, &login) &&
	    (login.port_name & 0xffffffffffff) != packet_number(packet->link.source, ETH_ALEN))
		store(frame->bytes + (message.fc.payload - frame->bytes) + 20, 8, 0);
	fcf_receive(&fabric->fcf,
		    &(struct dctest_frame){ frame->ingress,
					    fabric->sw->events->now_ps / PSEC_PER_NSEC,
					    frame->bytes, frame->length });
}

/* Only between logged-in ports, and only from the address that was granted. */
static bool route(struct fabric *fabric, struct frame *frame, const struct fcoe_link *link)
{
	const struct fcf_login *to = fcf_find_id(&fabric->fcf,
						 packet_number(frame->bytes + DATA_ID, 3));
	const struct fcf_login *from = fcf_find_id(&fabric->fcf,
						   packet_number(frame->bytes + DATA_ID + 4, 3));

	if (fcoe_vlan(link->tag) != VLAN || link->destination != fabric->macs[frame->ingress] ||
	    !to || !from || from->id.mac != link->source || from->enode->port != frame->ingress)
		return false;
	store(frame->bytes, ETH_ALEN, to->id.mac);
	store(frame->bytes + ETH_ALEN, ETH_ALEN, fabric->macs[to->enode->port]);
	crossbar_enqueue(&fabric->sw->ports[to->enode->port], frame);
	return true;
}

bool fabric_take(struct model_switch *sw, struct frame *frame)
{
	struct fcoe_link link;
	struct packet packet;

	if (!packet_parse_link(&packet, frame->bytes, frame->length) ||
	    (packet.link.type != ETH_P_FIP && packet.link.type != ETH_P_FCOE))
		return false;
	if (!sw->fabric)
		start(sw);
	link = fcoe_link_of(&packet.link);
	if (packet.link.type == ETH_P_FIP)
		take_fip(sw->fabric, frame, &packet);
	else if (route(sw->fabric, frame, &link))
		return true;
	frame_put(sw->pool, frame);
	return true;
}

static int send_nothing(void *context, unsigned int port, struct packet_builder *frame)
{
	return 0;
}

void fabric_release(struct model_switch *sw)
{
	if (!sw->fabric)
		return;
	sw->fabric->fcf.config.wire.send = send_nothing;
	fcf_stop(&sw->fabric->fcf, 0);
	free(sw->fabric);
}
