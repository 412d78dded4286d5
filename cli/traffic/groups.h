/* SPDX-License-Identifier: GPL-2.0 */
/* Test frames for multicast groups, which are numbered from a first address. Port 0 sends them. */
#ifndef TRAFFIC_GROUPS_H
#define TRAFFIC_GROUPS_H

#include "traffic/traffic.h"

#define GROUPS_MAX (1U << 17)

struct group_range {
	uint32_t first;
	uint32_t count;
};

struct group_plan {
	struct ip_address first;
	struct ip_address vtep; /* optional: where a tunnel ends */
};

struct ip_address group_address(const struct group_plan *plan, uint32_t number);

/* GROUPS_MAX for an address that is none of the plan's. */
uint32_t group_number(const struct group_plan *plan, const struct ip_address *address);

/* The flows go to the groups of @range in turn. */
void groups_build_header(struct header *header, const struct traffic_options *options,
			 const struct group_plan *plan, struct group_range range, uint32_t flows);

/*
 * Turns @traffic, as traffic_create() made it for paths from port 0 to each receiver, into one
 * stream that all of them get, and then those paths. @multicast frames alternate with @unicast
 * frames, which go round the paths.
 */
void groups_adapt_traffic(struct traffic *traffic, const struct traffic_options *options,
			  const struct group_plan *plan, struct group_range range,
			  unsigned int multicast, unsigned int unicast);

#endif
