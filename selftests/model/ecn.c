// SPDX-License-Identifier: GPL-2.0
/* RED's marking, by the bytes that a frame finds waiting, and evenly spread rather than random. */
#include "model/switch.h"

#define ECN_CE 3

static void set_ce(uint8_t *ip)
{
	uint32_t sum = 0;

	if (ip[0] >> 4 != 4) {
		ip[1] |= ECN_CE << 4;
		return;
	}
	ip[1] |= ECN_CE;
	for (unsigned int i = 0; i < 20; i += 2)
		sum += i == 10 ? 0 : ip[i] << 8 | ip[i + 1];
	sum = (sum & 0xffff) + (sum >> 16);
	sum = ~(sum + (sum >> 16));
	ip[10] = sum >> 8;
	ip[11] = sum;
}

void ecn_mark(struct queue *queue, struct frame *frame)
{
	const struct dcb_config *config = &queue->port->sw->config->dcb;
	uint64_t depth = queue->fifo.bytes;
	uint8_t *ip;

	if (!config->marks_all && (!config->ecn_min_bytes || depth < config->ecn_min_bytes))
		return;
	ip = (uint8_t *)frame_ip(frame);
	if (!ip || !(ip_traffic_class(ip) & ECN_CE))
		return;

	if (!config->marks_all && depth < config->ecn_max_bytes) {
		queue->marks_owed += (double)(depth - config->ecn_min_bytes) /
				     (double)(config->ecn_max_bytes - config->ecn_min_bytes);
		if (queue->marks_owed < 1)
			return;
		queue->marks_owed--;
	}
	set_ce(ip);
}
