// SPDX-License-Identifier: GPL-2.0
/* Strict priority first, then start-time fair queueing by weight, in bytes on the wire. */
#include <math.h>
#include <sys/param.h>

#include "model/switch.h"

/* A queue without a weight gets only what the others leave, near enough. */
#define NO_WEIGHT 1e-6
/* So that a capped queue does not lose the time that it waits for the wire. */
#define CAP_CREDIT_PS (10000 * PSEC_PER_NSEC)

static double weight_of(const struct dcb_config *config, unsigned int priority)
{
	if (priority < config->weights.count && config->weights.items[priority])
		return config->weights.items[priority];
	return NO_WEIGHT;
}

static void charge(struct egress *egress, struct queue *queue)
{
	const struct model_switch *sw = queue->port->sw;
	double bytes = frame_size(queue->fifo.head) + FRAME_PREAMBLE_AND_GAP;
	double cost = bytes / weight_of(&sw->config->dcb, queue->priority);

	egress->service = fmax(queue->service, egress->service);
	queue->service = egress->service + cost;
	if (sw->config->dcb.rigid)
		server_take(&queue->cap, sw->events->now_ps - CAP_CREDIT_PS,
			    (uint64_t)(100 * cost * (double)egress->wire.byte_length));
}

struct queue *ets_choose(struct switch_port *port, uint64_t *next_ps)
{
	struct egress *egress = &port->egress;
	struct queue *best = NULL;

	*next_ps = NEVER;
	for (unsigned int i = PRIORITIES; i--;) {
		struct queue *queue = &egress->queues[i];
		uint64_t ready_ps;

		if (!(egress->waiting & BIT(i)))
			continue;
		ready_ps = MAX(queue->paused_until_ps, queue->cap.free_ps);
		if (ready_ps > port->sw->events->now_ps)
			*next_ps = MIN(*next_ps, ready_ps);
		else if (priority_listed(&port->sw->config->dcb.strict, i))
			return queue;
		else if (!best || queue->service < best->service)
			best = queue;
	}
	if (best)
		charge(egress, best);
	return best;
}
