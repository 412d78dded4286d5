// SPDX-License-Identifier: GPL-2.0
/* A port's output queues, one for each priority. The frame on the wire takes no room in them. */
#include <linux/if_ether.h>
#include <string.h>

#include "model/switch.h"

/* Cutting through to a faster port must not run out of bits that have yet to arrive. */
static uint64_t underrun_ps(const struct switch_port *port, const struct frame *frame)
{
	const struct wire *in = port->sw->ports[frame->ingress].in, *out = &port->egress.wire;

	if (!in->delivers_at_first_bit || in->byte_length <= out->byte_length)
		return 0;
	return wire_frame_ps(in, frame) - wire_frame_ps(out, frame);
}

static void transmit(struct switch_port *port, struct frame *frame)
{
	if (faults_block_egress(port, frame))
		frame_put(port->sw->pool, frame);
	else
		wire_send(&port->egress.wire, frame);
}

struct frame *egress_dequeue(struct queue *queue)
{
	struct frame *frame = fifo_pop(&queue->fifo);

	if (!queue->fifo.head)
		queue->port->egress.waiting &= ~BIT(queue->priority);
	if (queue->lossless)
		backpressure_release(queue, frame);
	return frame;
}

void egress_wake(struct switch_port *port)
{
	struct egress *egress = &port->egress;

	timer_set(&egress->timer, egress->waiting ? egress->wire.server.free_ps : NEVER);
}

static void transmit_next(struct timer *timer)
{
	struct switch_port *port = container_of(timer, struct switch_port, egress.timer);
	uint64_t next_ps;
	struct queue *queue = ets_choose(port, &next_ps);

	if (!queue) {
		timer_set(timer, next_ps);
		return;
	}
	transmit(port, egress_dequeue(queue));
	egress_wake(port);
}

static bool admit(struct queue *queue, struct frame *frame)
{
	struct model_switch *sw = queue->port->sw;

	ecn_mark(queue, frame);
	if (!queue->lossless)
		return switch_buffer(sw, &queue->fifo, frame);
	if (!backpressure_admit(queue, frame)) {
		frame_put(sw->pool, frame);
		return false;
	}
	fifo_push(&queue->fifo, frame);
	return true;
}

/* Frames leave the trunk with a tag of VLAN 1, and every other port with none. */
static struct frame *retag(const struct switch_port *port, struct frame *frame)
{
	static const uint8_t tag[] = { ETH_P_8021Q >> 8, ETH_P_8021Q & 0xff, 0, 1 };
	const struct model_switch *sw = port->sw;
	size_t at = 2 * ETH_ALEN, had = memcmp(frame->bytes + at, tag, 2) ? 0 : sizeof(tag);
	size_t gets = port - sw->ports + 1 == sw->config->trunk ? sizeof(tag) : 0;
	struct frame *changed;

	if (!sw->config->trunk || had == gets)
		return frame;
	changed = frame_get(sw->pool, frame->length - had + gets);
	changed->ingress = frame->ingress;
	memcpy(mempcpy(mempcpy(changed->bytes, frame->bytes, at), tag, gets),
	       frame->bytes + at + had, frame->length - at - had);
	frame_put(sw->pool, frame);
	return changed;
}

void egress_enqueue(struct switch_port *port, struct frame *frame)
{
	const struct model_config *config = port->sw->config;
	struct egress *egress = &port->egress;
	struct queue *queue = &egress->queues[classify(config, frame)];
	uint64_t now_ps = port->sw->events->now_ps;

	frame = retag(port, frame);
	if (queue->stormed && config->dcb.watchdog_action == WATCHDOG_DROP) {
		frame_put(port->sw->pool, frame);
	} else if (!egress->waiting && egress->wire.server.free_ps <= now_ps &&
		   queue->paused_until_ps <= now_ps && !config->dcb.rigid &&
		   !config->dcb.marks_all) {
		server_take(&egress->wire.server, now_ps + underrun_ps(port, frame), 0);
		transmit(port, frame);
	} else if (admit(queue, frame) && queue->fifo.frames == 1) {
		egress->waiting |= BIT(queue->priority);
		egress_wake(port);
	}
}

void egress_init(struct switch_port *port)
{
	const struct dcb_config *config = &port->sw->config->dcb;

	timer_init(&port->egress.timer, port->sw->events, transmit_next);
	pause_init(port);
	for (unsigned int i = 0; i < PRIORITIES; i++) {
		struct queue *queue = &port->egress.queues[i];

		queue->port = port;
		queue->priority = i;
		queue->lossless = config->link_pause || priority_listed(&config->pfc, i);
		if (queue->lossless) {
			backpressure_init(queue);
			watchdog_init(queue);
		}
	}
}
