/* SPDX-License-Identifier: GPL-2.0 */
/* Ports as IP hosts. Without --address, all of this does nothing. */
#ifndef ENDPOINT_ROUTING_H
#define ENDPOINT_ROUTING_H

#include "endpoint/addresses.h"
#include "endpoint/dispatch.h"
#include "endpoint/neighbour.h"

struct routing {
	struct hosts hosts;

	struct rig *rig;
	struct station *stations;
	struct subscriber subscriber;

	/* Of the paths last opened. */
	const struct mesh *mesh;
	const struct stack_options *stack;
	/* Two for each path, IPv4 and IPv6: the source with which its probe arrived, once it has. */
	struct ip_address *arrivals;
};

/*
 * Reads the addresses, has @traffic use them, and from now on answers for them in every wait.
 * Resolves the gateways, unless the rig is dry. @mesh may have no paths.
 */
int routing_start(struct routing *routing, const struct invocation *call, struct rig *rig,
		  const struct mesh *mesh, struct traffic_options *traffic);

/* Before the rig is closed. It may be called without routing_start(). */
void routing_stop(struct routing *routing);

/*
 * Sends on every path until a packet gets through, since a router may drop the first while it
 * resolves the port. Lists any NAT as a departure. A path that stays dead is no failure here.
 */
int routing_open_paths(struct routing *routing, const struct mesh *mesh,
		       const struct stack_options *stack);

/* What probably keeps a path dead, with the remedy, or NULL. The caller frees it. */
char *routing_explain(const struct routing *routing, unsigned int tx_port, unsigned int rx_port);

#endif
