// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "remote/wire.h"

/* A byte says which of so many words differ, and each difference follows in 7 bits a byte. */
#define GROUP_WORDS 8
#define MORE	    0x80

typedef __u64 __attribute__((__may_alias__)) counter_t;

void dct_wire_version(char version[WIRE_GREETING_SIZE])
{
	uint64_t layout = __BYTE_ORDER__;

	for (unsigned int table = 0; table < DCT_TABLE_COUNT; table++)
		layout = dp_random(layout, dp_entry_size(table));
	for (unsigned int counters = 0; counters < DCT_COUNTERS_COUNT; counters++)
		layout = dp_random(layout, dp_counters_size(counters));
	layout = dp_random(layout, sizeof(struct dctest_link_counters));
	snprintf(version, WIRE_GREETING_SIZE, "%s (protocol %d, layout %08x)", DCTEST_VERSION,
		 WIRE_PROTOCOL, (uint32_t)layout);
}

void dct_wire_from_info(struct wire_port *port, const struct dctest_port_info *info)
{
	*port = (struct wire_port){
		.speed_bps = info->speed_bps,
		.ifindex = info->ifindex,
		.mtu = info->mtu,
		.tx_queues = info->tx_queues,
		.rx_queues = info->rx_queues,
		.numa_node = info->numa_node,
		.ptp_clock = info->ptp_clock,
		.peer_port = -1,
		.flags = (info->is_virtual ? WIRE_VIRTUAL : 0) | (info->up ? WIRE_UP : 0) |
			 (info->carrier ? WIRE_CARRIER : 0) |
			 (info->stamps_tx ? WIRE_STAMPS_TX : 0) |
			 (info->stamps_rx_all ? WIRE_STAMPS_RX_ALL : 0) |
			 (info->stamps_rx_ptp ? WIRE_STAMPS_RX_PTP : 0),
	};
	memcpy(port->mac, info->mac, sizeof(info->mac));
	snprintf(port->name, sizeof(port->name), "%s", info->name);
	snprintf(port->driver, sizeof(port->driver), "%s", info->driver);
	snprintf(port->engine, sizeof(port->engine), "%s", info->engine ?: "");
	snprintf(port->carries, sizeof(port->carries), "%s", info->carries ?: "");
}

void dct_wire_to_info(struct dctest_port_info *info, const struct wire_port *port)
{
	*info = (struct dctest_port_info){
		.speed_bps = port->speed_bps,
		.ifindex = port->ifindex,
		.mtu = port->mtu,
		.tx_queues = port->tx_queues,
		.rx_queues = port->rx_queues,
		.numa_node = port->numa_node,
		.ptp_clock = port->ptp_clock,
		.peer_port = -1,
		.is_virtual = port->flags & WIRE_VIRTUAL,
		.up = port->flags & WIRE_UP,
		.carrier = port->flags & WIRE_CARRIER,
		.stamps_tx = port->flags & WIRE_STAMPS_TX,
		.stamps_rx_all = port->flags & WIRE_STAMPS_RX_ALL,
		.stamps_rx_ptp = port->flags & WIRE_STAMPS_RX_PTP,
	};
	memcpy(info->mac, port->mac, sizeof(info->mac));
	memcpy(info->driver, port->driver, sizeof(info->driver) - 1);
}

uint32_t dct_wire_counters_length(const struct dp_program *program, enum dct_counters counters,
				  uint32_t owner)
{
	switch (counters) {
	case DCT_COUNTERS_SCHEDULES:
		return program->lanes[owner].schedules.count;
	case DCT_COUNTERS_STREAMS:
		return program->lanes[owner].streams.count;
	case DCT_COUNTERS_FLOWS:
		return program->receivers[owner].slots;
	case DCT_COUNTERS_GROUPS:
		return program->receivers[owner].groups;
	case DCT_COUNTERS_EVENTS:
		return program->params->log_size;
	default:
		return 1;
	}
}

size_t dct_wire_pack(uint8_t *to, const void *from, enum dct_counters counters, uint32_t count)
{
	size_t stride = dp_counters_size(counters) / sizeof(counter_t);
	const counter_t *words = from;
	uint8_t *next = to, *mask = to;

	for (size_t i = 0; i < count * stride; i++) {
		__u64 change = words[i] - (i < stride ? 0 : words[i - stride]);

		if (!(i % GROUP_WORDS)) {
			mask = next++;
			*mask = 0;
		}
		if (!change)
			continue;
		*mask |= 1 << i % GROUP_WORDS;
		/* The sign goes lowest, so that a small step back is short too. */
		for (change = change << 1 ^ -(change >> 63); change >= MORE; change >>= 7)
			*next++ = change | MORE;
		*next++ = change;
	}
	return next - to;
}

bool dct_wire_unpack(void *to, const uint8_t *from, size_t size, enum dct_counters counters,
		     uint32_t count)
{
	size_t stride = dp_counters_size(counters) / sizeof(counter_t);
	const uint8_t *end = from + size;
	counter_t *words = to;
	unsigned int mask = 0;

	for (size_t i = 0; i < count * stride; i++, mask >>= 1) {
		__u64 change = 0;

		if (!(i % GROUP_WORDS)) {
			if (from == end)
				return false;
			mask = *from++;
		}
		for (unsigned int shift = 0, byte = mask & 1 ? MORE : 0; byte & MORE; shift += 7) {
			if (from == end || shift >= 64)
				return false;
			byte = *from++;
			change |= (__u64)(byte % MORE) << shift;
		}
		words[i] = (i < stride ? 0 : words[i - stride]) + (change >> 1 ^ -(change & 1));
	}
	return from == end;
}
