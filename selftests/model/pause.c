// SPDX-License-Identifier: GPL-2.0
/* Obeying the PAUSE and PFC frames that reach the switch, rightly or wrongly. */
#include "model/switch.h"

#define QUANTUM_BYTES 64

bool pause_read(const struct frame *frame, struct pause_request *request)
{
	const uint8_t *bytes = frame->bytes;

	if (bytes[12] != 0x88 || bytes[13] != 0x08 || bytes[14] > 1 || bytes[15] != 1)
		return false;

	request->whole_link = !bytes[14];
	request->priorities = request->whole_link ? 0xff : bytes[17];
	for (size_t i = 0; i < PRIORITIES; i++) {
		const uint8_t *time = request->whole_link ? bytes + 16 : bytes + 18 + 2 * i;

		request->quanta[i] = time[0] << 8 | time[1];
	}
	return true;
}

uint64_t pause_length_ps(const struct wire *wire, uint16_t quanta)
{
	return (uint64_t)quanta * QUANTUM_BYTES * wire->byte_length >> SERVER_SHIFT;
}

static void pause_queue(struct queue *queue, uint16_t quanta)
{
	const struct model_switch *sw = queue->port->sw;
	uint64_t now_ps = sw->events->now_ps;
	bool paused = queue->paused_until_ps > now_ps;

	if (!queue->stormed && (paused || quanta)) {
		if (!paused)
			queue->paused_since_ps = now_ps;
		queue->paused_until_ps = now_ps + pause_length_ps(queue->port->in, quanta) +
					 sw->config->dcb.late_ns * PSEC_PER_NSEC;
	}
	if (quanta && queue->lossless)
		watchdog_feed(queue);
}

static void obey(void *context, struct frame *frame)
{
	struct switch_port *port = context;
	const struct dcb_config *config = &port->sw->config->dcb;
	struct queue *queues = port->egress.queues;
	struct pause_request request = {};

	pause_read(frame, &request);
	frame_put(port->sw->pool, frame);
	if (request.whole_link != config->link_pause)
		return;

	for (unsigned int i = 0; i < PRIORITIES; i++) {
		if (!(request.priorities & BIT(i)) || !queues[i].lossless ||
		    priority_listed(&config->ignored, i))
			continue;
		for (unsigned int k = 0; k < PRIORITIES; k++) {
			if (k == i || config->pauses_all)
				pause_queue(&queues[k], request.quanta[i]);
		}
	}
	egress_wake(port);
}

bool pause_receive(struct switch_port *port, struct frame *frame)
{
	const struct model_switch *sw = port->sw;
	struct pause_request request;

	if (!pause_read(frame, &request))
		return false;
	delay_line_add(&port->egress.pauses, frame,
		       sw->events->now_ps + sw->config->dcb.response_ns * PSEC_PER_NSEC);
	return true;
}

void pause_init(struct switch_port *port)
{
	delay_line_init(&port->egress.pauses, port->sw->events, obey, port);
}
