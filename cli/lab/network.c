// SPDX-License-Identifier: GPL-2.0
/* From one description to the next, changing only what differs. */
#include <stdlib.h>
#include <string.h>

#include "lab/network.h"
#include "util/error.h"

#define LOOPBACK_INDEX 1

/* Set before any link exists, so that none ever says anything of its own. */
#define QUIET                                         \
	{                                             \
		"ipv6/conf/default/disable_ipv6", "1" \
	}
/* An address works at once, and new namespaces do not take after the machine's. */
#define STATION                                                                                 \
	QUIET, { "ipv6/conf/default/accept_dad", "0" }, { "ipv6/conf/default/accept_ra", "0" }, \
		{ "ipv4/conf/all/rp_filter", "0" },                                             \
	{                                                                                       \
		"ipv4/conf/default/rp_filter", "0"                                              \
	}

static const struct sysctl *const sysctls[] = {
	[LAB_HOST] = (const struct sysctl[]){ STATION, { "ipv4/ip_forward", "0" }, {} },
	[LAB_ROUTER] =
		(const struct sysctl[]){
			STATION,
			{ "ipv4/ip_forward", "1" },
			{ "ipv6/conf/all/forwarding", "1" },
			/* Flows that differ in their ports take different paths. */
			{ "ipv4/fib_multipath_hash_policy", "1" },
			{ "ipv6/fib_multipath_hash_policy", "1" },
			{} },
	[LAB_SWITCH] =
		(const struct sysctl[]){
			QUIET,
			/* A snooping bridge joins 224.0.0.106 and would report it. */
			{ "ipv4/igmp_link_local_mcast_reports", "0" },
			/* With these on, a bridge drops and trims frames by their IP headers. */
			{ "bridge/bridge-nf-call-iptables", "0" },
			{ "bridge/bridge-nf-call-ip6tables", "0" },
			{ "bridge/bridge-nf-call-arptables", "0" },
			{} },
};

static struct lab_node *counterpart(const struct lab *lab, const struct lab_node *node)
{
	struct lab_node *found = lab ? lab_find(lab, node->name) : NULL;

	return found && found->netns && (!node->netns || node->netns == found->netns) ? found
										      : NULL;
}

static int build_node(struct lab_node *node, const struct lab_node *old)
{
	int err;

	if (old)
		node->netns = old->netns;
	if (node->netns)
		return 0;
	node->netns = xcalloc(1, sizeof(*node->netns));
	err = netns_create(node->netns, sysctls[node->kind])
		      ?: wiring_set_up(node, LOOPBACK_INDEX, true);
	return err || node->kind != LAB_SWITCH || node->open_vswitch ? err
								     : wiring_add_bridge(node);
}

static bool same_end(const struct lab_port *a, const struct lab_port *b)
{
	return a->node->netns == b->node->netns && !strcmp(a->name, b->name) &&
	       a->vlan == b->vlan && ip_same(&a->addresses[IP_V4], &b->addresses[IP_V4]) &&
	       ip_same(&a->addresses[IP_V6], &b->addresses[IP_V6]) && a->wire.mtu == b->wire.mtu &&
	       a->wire.delay_ns == b->wire.delay_ns &&
	       a->wire.loss_percent == b->wire.loss_percent &&
	       a->wire.shaper.wire_bps == b->wire.shaper.wire_bps &&
	       a->wire.shaper.buffer_bytes == b->wire.shaper.buffer_bytes;
}

static void inherit_link(struct lab_port *port, const struct lab *old)
{
	const struct lab_node *node = counterpart(old, port->node);
	struct lab_port *was = node ? lab_find_port(node, port->name) : NULL;

	if (!was || !was->index || !same_end(port, was) || !same_end(port->peer, was->peer))
		return;
	port->index = was->index;
	port->peer->index = was->peer->index;
	was->index = 0;
	was->peer->index = 0;
}

static int finish_node(struct lab_node *node, const struct lab_node *old)
{
	bool steers = CPU_COUNT(&node->cores) || (old && CPU_COUNT(&old->cores));
	int err = 0;

	list_each(port, node->ports) {
		err = err ?: wiring_wait(port);
		if (!err && steers)
			err = wiring_steer(node, port->name);
	}
	return err ?: forwarding_set_routes(node, old) ?: forwarding_set_nat(node, old);
}

int network_add_nodes(struct lab *lab, const struct lab *old)
{
	int err = 0;

	list_each(node, lab->nodes)
		err = err ?: build_node(node, counterpart(old, node));
	return err;
}

int network_build(struct lab *lab, struct lab *old)
{
	int err = network_add_nodes(lab, old);

	if (err)
		return err;
	if (old) {
		list_each(link, lab->links)
			inherit_link(&link->ends[0], old);
		list_each(link, old->links)
			wiring_remove_link(link);
	}
	list_each(link, lab->links) {
		if (!err && !link->ends[0].index)
			err = wiring_add_link(link);
	}
	err = err ?: wiring_set_vlans(lab, old && wiring_has_vlans(old));
	list_each(node, lab->nodes)
		err = err ?: finish_node(node, counterpart(old, node));
	return err ?: forwarding_set_neighbours(lab, old);
}

void network_release(struct lab *lab, const struct lab *heir)
{
	list_each(node, lab->nodes) {
		if (node->netns && !counterpart(heir, node)) {
			netns_destroy(node->netns);
			free(node->netns);
		}
		node->netns = NULL;
	}
}
