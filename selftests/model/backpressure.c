// SPDX-License-Identifier: GPL-2.0
/* Pausing a sender whose lossless frames pile up, and the headroom for those that still come. */
#include <string.h>

#include "model/switch.h"

#define XOFF_QUANTA 65535

static void send_pause(struct queue *source, uint16_t quanta)
{
	static const uint8_t start[] = { 1, 0x80, 0xc2, 0, 0, 1, 2, 0, 0, 1, 0, 0, 0x88, 8, 0, 1 };
	struct switch_port *port = source->port;
	struct frame *frame = frame_get(port->sw->pool, FRAME_LENGTH_MIN);
	uint8_t *time = frame->bytes + sizeof(start);

	memset(frame->bytes, 0, FRAME_LENGTH_MIN);
	memcpy(frame->bytes, start, sizeof(start));
	if (!port->sw->config->dcb.link_pause) {
		frame->bytes[14] = 1;
		frame->bytes[17] = BIT(source->priority);
		time += 2 + 2 * source->priority;
	}
	time[0] = quanta >> 8;
	time[1] = quanta;
	wire_send(&port->egress.wire, frame);
}

static void send_xoff(struct timer *timer)
{
	struct queue *source = container_of(timer, struct queue, xoff);

	send_pause(source, XOFF_QUANTA);
	timer_set(timer,
		  timer->events->now_ps + pause_length_ps(source->port->in, XOFF_QUANTA) / 2);
}

static struct queue *source_of(const struct queue *queue, const struct frame *frame)
{
	return &queue->port->sw->ports[frame->ingress].egress.queues[queue->priority];
}

bool backpressure_admit(const struct queue *queue, const struct frame *frame)
{
	const struct dcb_config *config = &queue->port->sw->config->dcb;
	struct queue *source = source_of(queue, frame);
	uint64_t held_bytes = source->held_bytes + frame_size(frame);

	if (held_bytes >= config->xoff_bytes && source->xoff.at_ps == NEVER && !config->mute)
		send_xoff(&source->xoff);
	if (held_bytes > config->xoff_bytes + config->headroom_bytes)
		return false;
	source->held_bytes = held_bytes;
	return true;
}

void backpressure_release(const struct queue *queue, const struct frame *frame)
{
	struct queue *source = source_of(queue, frame);

	source->held_bytes -= frame_size(frame);
	if (source->held_bytes <= queue->port->sw->config->dcb.xon_bytes &&
	    source->xoff.at_ps != NEVER) {
		send_pause(source, 0);
		timer_set(&source->xoff, NEVER);
	}
}

void backpressure_init(struct queue *queue)
{
	timer_init(&queue->xoff, queue->port->sw->events, send_xoff);
}
