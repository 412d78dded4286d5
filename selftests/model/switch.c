// SPDX-License-Identifier: GPL-2.0
/* The switch's ports and buffers. */
#include <linux/if_ether.h>
#include <stdlib.h>

#include "model/switch.h"
#include "util/alloc.h"

#define TAG_SIZE 4

void switch_init(struct model_switch *sw, const struct model_config *config, struct events *events,
		 struct pool *pool)
{
	*sw = (struct model_switch){
		.config = config,
		.events = events,
		.pool = pool,
		.ports = xcalloc(config->ports, sizeof(*sw->ports)),
	};
	table_init(&sw->table, config);
	forward_init(sw);
	faults_init(sw);
}

void switch_release(struct model_switch *sw)
{
	snooping_release(sw);
	fabric_release(sw);
	table_release(&sw->table);
	free(sw->ports);
}

static bool too_long(const struct frame *frame, unsigned int mtu)
{
	unsigned int type = frame->bytes[2 * ETH_ALEN] << 8 | frame->bytes[2 * ETH_ALEN + 1];
	bool tagged = type == ETH_P_8021Q || type == ETH_P_8021AD;

	return frame->length - ETH_HLEN - (tagged ? TAG_SIZE : 0) > mtu;
}

static void ingress(void *context, struct frame *frame)
{
	struct switch_port *port = context;

	frame->ingress = port->number;
	if (pause_receive(port, frame))
		return;
	if (too_long(frame, port->sw->config->mtu) ||
	    (frame_is_errored(frame) && !port->sw->config->forwards_errors))
		frame_put(port->sw->pool, frame);
	else
		faults_ingress(port->sw, frame);
}

void switch_plug(struct model_switch *sw, unsigned int number, struct wire *in,
		 void (*receive)(void *context, struct frame *frame), void *context)
{
	double bytes_per_second = (double)config_speed_bps(sw->config, number) / 8;
	struct switch_port *port = &sw->ports[number];

	*port = (struct switch_port){ .sw = sw, .number = number, .in = in };
	delay_line_init(&in->line, sw->events, ingress, port);
	in->byte_length = server_length(bytes_per_second, 0);
	in->delivers_at_first_bit = sw->config->switching == CUT_THROUGH;

	delay_line_init(&port->egress.wire.line, sw->events, receive, context);
	port->egress.wire.byte_length = server_length(bytes_per_second, sw->config->skew_ppm);
	egress_init(port);
	crossbar_init(port);
}

static bool has_room(const struct model_config *config, const struct fifo *queue,
		     const struct frame *frame)
{
	if (config->buffer_frames)
		return queue->frames < config->buffer_frames;
	return queue->bytes + frame_size(frame) <= config->buffer_bytes;
}

bool switch_buffer(struct model_switch *sw, struct fifo *queue, struct frame *frame)
{
	if (has_room(sw->config, queue, frame)) {
		fifo_push(queue, frame);
		return true;
	}
	faults_note_overflow(sw);
	frame_put(sw->pool, frame);
	return false;
}
