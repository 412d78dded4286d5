// SPDX-License-Identifier: GPL-2.0
/*
 * Queues at the inputs, and so head-of-line blocking: a frame waits until its egress is idle, and
 * all that came in behind it wait too. Floods do not pass through here.
 */
#include "model/switch.h"

static void wake_egress(struct model_switch *sw, const struct frame *head)
{
	struct switch_port *port;

	if (!head)
		return;
	port = &sw->ports[head->egress];
	timer_set(&port->crossbar.timer, port->egress.wire.server.free_ps);
}

/* Of the inputs whose next frame is for this port, the one where it has waited longest. */
static void serve(struct timer *timer)
{
	struct switch_port *port = container_of(timer, struct switch_port, crossbar.timer);
	struct model_switch *sw = port->sw;
	struct fifo *oldest = NULL;

	for (unsigned int i = 0; i < sw->config->ports; i++) {
		struct fifo *queue = &sw->ports[i].crossbar.queue;

		if (queue->head && queue->head->egress == port->number &&
		    (!oldest || queue->head->due_ps < oldest->head->due_ps))
			oldest = queue;
	}
	if (!oldest) {
		timer_set(timer, NEVER);
		return;
	}
	egress_enqueue(port, fifo_pop(oldest));
	timer_set(timer, port->egress.wire.server.free_ps);
	wake_egress(sw, oldest->head);
}

void crossbar_enqueue(struct switch_port *port, struct frame *frame)
{
	struct model_switch *sw = port->sw;
	struct fifo *queue = &sw->ports[frame->ingress].crossbar.queue;

	frame->egress = port->number;
	if (sw->config->queues == QUEUES_AT_OUTPUTS)
		egress_enqueue(port, frame);
	else if (switch_buffer(sw, queue, frame) && queue->frames == 1)
		wake_egress(sw, frame);
}

void crossbar_init(struct switch_port *port)
{
	timer_init(&port->crossbar.timer, port->sw->events, serve);
}
