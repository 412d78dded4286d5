// SPDX-License-Identifier: GPL-2.0
/* What the switch does wrong on request. */
#include <unistd.h>

#include "model/switch.h"

/* A prime, so that senders and flows that take turns all suffer. */
#define RECOVERING_LOSES_ONE_IN 7

static bool strikes(const struct faults *faults, uint64_t every)
{
	return every && faults->frames % every == 0;
}

void faults_ingress(struct model_switch *sw, struct frame *frame)
{
	const struct model_config *config = sw->config;
	struct faults *faults = &sw->faults;
	uint64_t now_ps = sw->events->now_ps;

	faults->frames++;
	if (now_ps < faults->down_until_ps || strikes(faults, config->drop_every)) {
		frame_put(sw->pool, frame);
		return;
	}
	if (strikes(faults, config->corrupt_every) && config->corrupt_offset < frame->length)
		frame->bytes[config->corrupt_offset] ^= 0xff;
	if (strikes(faults, config->duplicate_every))
		forward_frame(sw, frame_copy(sw->pool, frame));

	if (strikes(faults, config->reorder_every))
		delay_line_add(&faults->detour, frame, now_ps + config->reorder_ns * PSEC_PER_NSEC);
	else
		forward_frame(sw, frame);
}

bool faults_block_egress(struct switch_port *port, const struct frame *frame)
{
	const struct model_config *config = port->sw->config;
	struct faults *faults = &port->sw->faults;

	if (config->dead_path.count && config->dead_path.items[0] == frame->ingress + 1 &&
	    config->dead_path.items[1] == port->number + 1)
		return true;
	return port->sw->events->now_ps < faults->recovered_ps &&
	       ++faults->frames_recovering % RECOVERING_LOSES_ONE_IN == 0;
}

void faults_note_overflow(struct model_switch *sw)
{
	sw->faults.recovered_ps = sw->events->now_ps + sw->config->recovery_ns * PSEC_PER_NSEC;
}

void faults_poll(struct model_switch *sw)
{
	const struct model_config *config = sw->config;

	if (config->outage_file && !unlink(config->outage_file))
		sw->faults.down_until_ps = sw->events->now_ps + config->outage_ns * PSEC_PER_NSEC;
}

static void rejoin(void *context, struct frame *frame)
{
	forward_frame(context, frame);
}

void faults_init(struct model_switch *sw)
{
	delay_line_init(&sw->faults.detour, sw->events, rejoin, sw);
}
