/* SPDX-License-Identifier: GPL-2.0 */
/* A multicast host on every port. They answer queries in every wait, and so also under load. */
#ifndef ENDPOINT_MEMBERSHIP_H
#define ENDPOINT_MEMBERSHIP_H

#include "endpoint/dispatch.h"
#include "endpoint/igmp.h"
#include "traffic/groups.h"

struct port_range {
	unsigned int first;
	unsigned int count;
};

struct membership {
	struct rig *rig;
	const struct group_plan *plan;
	enum igmp_version version;
	uint64_t gap_ns; /* between a port's messages */
	struct member_host *hosts;
	uint32_t groups; /* none from this number on was ever joined */
	struct subscriber subscriber;

	uint64_t queries;    /* heard by hosts */
	size_t message_size; /* of the latest, with the FCS */
};

/* The hosts have the addresses and tags of @traffic. Call membership_stop() even after a failure. */
int membership_start(struct membership *membership, struct rig *rig,
		     const struct traffic_options *traffic, const struct group_plan *plan,
		     enum igmp_version version, unsigned int fps);

/* Leaves all groups, also after Ctrl-C. */
void membership_stop(struct membership *membership);

/* Each port sends one report, or one leave, for each group. It waits only between messages. */
int membership_change(struct membership *membership, enum igmp_news news, struct port_range ports,
		      struct group_range groups);

bool membership_has(const struct membership *membership, unsigned int port, uint32_t group);

#endif
