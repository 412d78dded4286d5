/* SPDX-License-Identifier: GPL-2.0 */
/* Links of a lab. Errors go through fail(). */
#ifndef LAB_LINK_H
#define LAB_LINK_H

#include <stdint.h>

#include "lab/netns.h"

/* Preamble, gap and FCS: what a frame takes on a wire beyond its bytes in memory. */
#define WIRE_OVERHEAD_BYTES 24

struct link_end {
	struct netns *netns;
	const char *name;
};

struct shaper {
	uint64_t wire_bps;
	unsigned int burst_bytes;
	unsigned int buffer_bytes;
};

/* Links are made down. A bridge runs no spanning tree. */
int link_add_bridge(const struct link_end *bridge);
int link_add_veth(const struct link_end *one, const struct link_end *other, unsigned int mtu);

/* As a port of @bridge, unless that is NULL. */
int link_set_up(const struct link_end *end, const char *bridge);
int link_set_down(const struct link_end *end);
int link_set_mtu(const struct link_end *end, unsigned int mtu);

/* Let frames leave @end no faster than they would on an Ethernet of that speed. @parent is tc's. */
int link_shape(const struct link_end *end, const struct shaper *shaper, uint32_t parent);

/* Wait until every veth of @netns has its carrier and every bridge port forwards. */
int links_wait_ready(struct netns *netns);

#endif
