// SPDX-License-Identifier: GPL-2.0
/* One engine for all ports: it takes so many frames a second, and chooses where each goes. */
#include <linux/if_ether.h>

#include "model/switch.h"

#define MAC_GROUP_BIT (1ULL << 40)
#define MAC_BROADCAST 0xffffffffffffULL
/* Pause frames, LLDP and the like end at the first bridge (IEEE 802.1Q). */
#define MAC_LINK_LOCAL	    0x0180c2000000ULL
#define MAC_LINK_LOCAL_MASK 0xfffffffffff0ULL

static uint64_t mac_at(const uint8_t *bytes)
{
	return (uint64_t)(bytes[0] << 8 | bytes[1]) << 32 | (uint32_t)bytes[2] << 24 |
	       bytes[3] << 16 | bytes[4] << 8 | bytes[5];
}

static bool may_flood(const struct model_config *config, uint64_t destination)
{
	if (destination == MAC_BROADCAST)
		return config->broadcast;
	return config->flood && (destination & MAC_LINK_LOCAL_MASK) != MAC_LINK_LOCAL;
}

static void flood(struct model_switch *sw, const struct frame *frame)
{
	for (unsigned int i = 0; i < sw->config->ports; i++) {
		if (sw->ports[i].in && i != frame->ingress)
			egress_enqueue(&sw->ports[i], frame_copy(sw->pool, frame));
	}
}

static void look_up(void *context, struct frame *frame)
{
	uint64_t destination = mac_at(frame->bytes), source = mac_at(frame->bytes + ETH_ALEN);
	struct model_switch *sw = context;
	int port;

	if (sw->config->fabric.on && fabric_take(sw, frame))
		return;
	if (!(source & MAC_GROUP_BIT))
		table_learn(&sw->table, source, frame->ingress, sw->events->now_ps);
	port = table_find(&sw->table, destination, sw->events->now_ps);
	if (port >= 0 && port != frame->ingress) {
		crossbar_enqueue(&sw->ports[port], frame);
		return;
	}
	if (port < 0 && !snooping_forward(sw, frame) && may_flood(sw->config, destination))
		flood(sw, frame);
	frame_put(sw->pool, frame);
}

static void process(struct model_switch *sw, struct frame *frame)
{
	struct forwarder *forwarder = &sw->forwarder;
	uint64_t now_ps = sw->events->now_ps;

	server_take(&forwarder->server, now_ps, forwarder->frame_length);
	delay_line_add(&forwarder->pipeline, frame,
		       now_ps + sw->config->latency_ns * PSEC_PER_NSEC);
}

static void process_next(struct timer *timer)
{
	struct model_switch *sw = container_of(timer, struct model_switch, forwarder.timer);
	struct forwarder *forwarder = &sw->forwarder;

	process(sw, fifo_pop(&forwarder->queue));
	timer_set(timer, forwarder->queue.head ? forwarder->server.free_ps : NEVER);
}

void forward_frame(struct model_switch *sw, struct frame *frame)
{
	struct forwarder *forwarder = &sw->forwarder;

	if (!forwarder->queue.head && forwarder->server.free_ps <= sw->events->now_ps)
		process(sw, frame);
	else if (switch_buffer(sw, &forwarder->queue, frame) && forwarder->queue.frames == 1)
		timer_set(&forwarder->timer, forwarder->server.free_ps);
}

void forward_init(struct model_switch *sw)
{
	struct forwarder *forwarder = &sw->forwarder;

	forwarder->frame_length = server_length((double)sw->config->limit_fps,
						sw->config->skew_ppm);
	timer_init(&forwarder->timer, sw->events, process_next);
	delay_line_init(&forwarder->pipeline, sw->events, look_up, sw);
}
