// SPDX-License-Identifier: GPL-2.0
/* A queue that stays paused for too long ignores pauses until the storm has been over a while. */
#include "model/switch.h"

static void expire(struct timer *timer)
{
	struct queue *queue = container_of(timer, struct queue, watchdog);
	struct model_switch *sw = queue->port->sw;
	uint64_t now_ps = sw->events->now_ps;

	queue->stormed = !queue->stormed && queue->paused_until_ps > now_ps;
	timer_set(timer, NEVER);
	if (!queue->stormed)
		return;

	queue->paused_until_ps = 0;
	while (sw->config->dcb.watchdog_action == WATCHDOG_DROP && queue->fifo.head)
		frame_put(sw->pool, egress_dequeue(queue));
	egress_wake(queue->port);
	watchdog_feed(queue);
}

void watchdog_feed(struct queue *queue)
{
	const struct model_switch *sw = queue->port->sw;
	const struct dcb_config *config = &sw->config->dcb;

	if (queue->stormed)
		timer_set(&queue->watchdog,
			  sw->events->now_ps + config->restoration_ns * PSEC_PER_NSEC);
	else if (config->detection_ns)
		timer_set(&queue->watchdog,
			  queue->paused_since_ps + config->detection_ns * PSEC_PER_NSEC);
}

void watchdog_init(struct queue *queue)
{
	timer_init(&queue->watchdog, queue->port->sw->events, expire);
}
