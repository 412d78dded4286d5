// SPDX-License-Identifier: GPL-2.0
/* A port's output queue. The frame on the wire takes no room in it. */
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

static void transmit_next(struct timer *timer)
{
	struct switch_port *port = container_of(timer, struct switch_port, egress.timer);
	struct egress *egress = &port->egress;

	transmit(port, fifo_pop(&egress->queue));
	timer_set(timer, egress->queue.head ? egress->wire.server.free_ps : NEVER);
}

void egress_enqueue(struct switch_port *port, struct frame *frame)
{
	struct egress *egress = &port->egress;
	uint64_t now_ps = port->sw->events->now_ps;

	if (!egress->queue.head && egress->wire.server.free_ps <= now_ps) {
		server_take(&egress->wire.server, now_ps + underrun_ps(port, frame), 0);
		transmit(port, frame);
	} else if (switch_buffer(port->sw, &egress->queue, frame) && egress->queue.frames == 1) {
		timer_set(&egress->timer, egress->wire.server.free_ps);
	}
}

void egress_init(struct switch_port *port)
{
	timer_init(&port->egress.timer, port->sw->events, transmit_next);
}
