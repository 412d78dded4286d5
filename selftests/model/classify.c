// SPDX-License-Identifier: GPL-2.0
/* Which queue a frame takes. */
#include <linux/if_ether.h>

#include "model/dcb.h"

#define TYPE_AT	 12
#define TAG_SIZE 4

static unsigned int type_at(const struct frame *frame, unsigned int offset)
{
	return frame->bytes[offset] << 8 | frame->bytes[offset + 1];
}

static bool tag_at(const struct frame *frame, unsigned int offset)
{
	return type_at(frame, offset) == ETH_P_8021Q || type_at(frame, offset) == ETH_P_8021AD;
}

const uint8_t *frame_ip(const struct frame *frame)
{
	unsigned int offset = TYPE_AT, type;

	for (int i = 0; i < 2 && tag_at(frame, offset); i++)
		offset += TAG_SIZE;
	type = type_at(frame, offset);
	return type == ETH_P_IP || type == ETH_P_IPV6 ? frame->bytes + offset + 2 : NULL;
}

uint8_t ip_traffic_class(const uint8_t *ip)
{
	return ip[0] >> 4 == 4 ? ip[1] : ip[0] << 4 | ip[1] >> 4;
}

unsigned int classify(const struct model_config *config, const struct frame *frame)
{
	const uint8_t *ip;

	if (!config->dcb.pfc.count && !config->dcb.weights.count && !config->dcb.strict.count)
		return 0;
	if (config->dcb.trust == TRUST_PRIORITY)
		return tag_at(frame, TYPE_AT) ? frame->bytes[ETH_HLEN] >> 5 : 0;
	ip = frame_ip(frame);
	return ip ? ip_traffic_class(ip) >> 5 : 0;
}
