// SPDX-License-Identifier: GPL-2.0
/* Addresses, routes, NAT and neighbours. */
#include <linux/if_ether.h>
#include <linux/neighbour.h>
#include <netlink/netlink.h>
#include <stdlib.h>
#include <string.h>

#include "lab/network.h"
#include "lab/rtnl.h"
#include "lab/rules.h"
#include "util/error.h"
#include "util/text.h"

#define NEXT_HOPS_MAX 64

static int enable_ipv6(void *context)
{
	const struct lab_port *port = context;
	char *path = xasprintf("ipv6/conf/%s/disable_ipv6", port->name);
	int err = netns_apply_sysctls((struct sysctl[]){ { path, "0" }, {} });

	free(path);
	return err;
}

static int add_address(const struct lab_port *port, const struct ip *address)
{
	struct ifaddrmsg header = { .ifa_family = ip_domain(address->family),
				    .ifa_prefixlen = address->length,
				    .ifa_flags = address->family == IP_V6 ? IFA_F_NODAD : 0,
				    .ifa_index = port->index };
	struct nl_msg *msg = rtnl_request(RTM_NEWADDR, NLM_F_CREATE, &header, sizeof(header));
	struct ip broadcast = *address;

	rtnl_put_ip(msg, IFA_LOCAL, address);
	broadcast.value |= ip_host_mask(address);
	if (address->family == IP_V4 && ip_host_mask(address) > 1)
		rtnl_put_ip(msg, IFA_BROADCAST, &broadcast);
	return rtnl_commit(port->node->netns, msg, "add address", ip_prefix_text(address).text,
			   "ipv6");
}

int forwarding_add_addresses(struct lab_port *port)
{
	int err = 0;

	if (port->addresses[IP_V6].set)
		err = netns_call(port->node->netns->fd, enable_ipv6, port);
	for (int family = 0; !err && family < IP_FAMILIES; family++) {
		if (port->addresses[family].set)
			err = add_address(port, &port->addresses[family]);
	}
	return err;
}

static struct nl_msg *route_request(int type, int flags, const struct lab_route *route)
{
	struct rtmsg header = { .rtm_family = ip_domain(route->to.family),
				.rtm_dst_len = route->to.length,
				.rtm_table = RT_TABLE_MAIN,
				.rtm_protocol = RTPROT_STATIC,
				.rtm_type = RTN_UNICAST };
	struct nl_msg *msg = rtnl_request(type, flags, &header, sizeof(header));

	rtnl_put_ip(msg, RTA_DST, &route->to);
	return msg;
}

static void put_next_hops(struct nl_msg *msg, const struct lab_route *route)
{
	struct nlattr *hops = nla_nest_start(msg, RTA_MULTIPATH);

	for (size_t i = 0; i < route->via.count && i < NEXT_HOPS_MAX; i++) {
		struct rtnexthop *hop = nlmsg_reserve(msg, sizeof(*hop), NLMSG_ALIGNTO);

		rtnl_put_ip(msg, RTA_GATEWAY, &route->via.items[i]);
		*hop = (struct rtnexthop){
			.rtnh_len = (char *)nlmsg_tail(nlmsg_hdr(msg)) - (char *)hop,
		};
	}
	nla_nest_end(msg, hops);
}

static bool has_route(const struct lab_node *node, const struct ip *to)
{
	list_each(route, node->routes) {
		if (ip_same(&route->to, to))
			return true;
	}
	return false;
}

int forwarding_set_routes(struct lab_node *node, const struct lab_node *old)
{
	/* Some have gone with their links. */
	for (size_t i = 0; old && i < old->routes.count; i++) {
		if (!has_route(node, &old->routes.items[i]->to))
			nl_send_sync(node->netns->rtnl,
				     route_request(RTM_DELROUTE, 0, old->routes.items[i]));
	}
	list_each(route, node->routes) {
		struct nl_msg *msg = route_request(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE,
						   route);
		int err;

		if (route->via.count == 1)
			rtnl_put_ip(msg, RTA_GATEWAY, route->via.items);
		else
			put_next_hops(msg, route);
		err = rtnl_commit(node->netns, msg, "add a route to",
				  ip_prefix_text(&route->to).text, NULL);
		if (err)
			return err;
	}
	return 0;
}

static bool has_nat(const struct lab_node *node)
{
	for (size_t i = 0; node && i < node->ports.count; i++) {
		if (node->ports.items[i]->nat)
			return true;
	}
	return false;
}

/* The rules hold only names that dctest chose: a router's ports are eth0, eth1 and so on. */
int forwarding_set_nat(struct lab_node *node, const struct lab_node *old)
{
	char *rules;
	int err;

	if (!has_nat(node) && !has_nat(old))
		return 0;
	rules = xstrdup("add table inet lab; delete table inet lab");
	if (has_nat(node))
		text_append(&rules, "\n", "add table inet lab\n%s\n%s",
			    "add chain inet lab hide { type nat hook postrouting priority 100; }",
			    "add chain inet lab guard { type filter hook forward priority 0; }");
	list_each(port, node->ports) {
		if (!port->nat)
			continue;
		text_append(&rules, "\n",
			    "add rule inet lab hide iifname %s oifname != %s masquerade",
			    port->name, port->name);
		text_append(
			&rules, "\n",
			"add rule inet lab guard oifname %s iifname != %s ct state != { established, related } drop",
			port->name, port->name);
	}
	err = rules_run(node->netns, rules, "set up NAT", "the kernel needs nft_masq and nft_ct");
	free(rules);
	return err;
}

static int change_neighbour(int type, const struct lab_port *port, const struct lab_port *other,
			    enum ip_family family)
{
	struct ndmsg header = { .ndm_family = ip_domain(family),
				.ndm_ifindex = port->index,
				.ndm_state = NUD_PERMANENT };
	unsigned char mac[ETH_ALEN];
	struct nl_msg *msg;

	if (port == other || !port->addresses[family].set || !other->addresses[family].set)
		return 0;
	msg = rtnl_request(type, type == RTM_NEWNEIGH ? NLM_F_CREATE | NLM_F_REPLACE : 0, &header,
			   sizeof(header));
	wiring_mac(other, mac);
	rtnl_put_ip(msg, NDA_DST, &other->addresses[family]);
	nla_put(msg, NDA_LLADDR, sizeof(mac), mac);
	return nl_send_sync(port->node->netns->rtnl, msg);
}

static void forget_neighbours(const struct lab_port *port, const struct lab *old)
{
	const struct lab_node *node = lab_find(old, port->node->name);
	const struct lab_port *was = node ? lab_find_port(node, port->name) : NULL;

	if (!was || !was->segment)
		return;
	list_each(other, was->segment->members) {
		for (int family = 0; family < IP_FAMILIES; family++)
			change_neighbour(RTM_DELNEIGH, port, other, family);
	}
}

/* Permanent entries do not count towards the kernel's limit. */
int forwarding_set_neighbours(const struct lab *lab, const struct lab *old)
{
	int err = 0;

	list_each(segment, lab->segments) {
		list_each(port, segment->members) {
			if (old && old->static_neighbours)
				forget_neighbours(port, old);
			for (size_t i = 0; lab->static_neighbours && !err &&
					   i < IP_FAMILIES * segment->members.count;
			     i++)
				err = change_neighbour(RTM_NEWNEIGH, port,
						       segment->members.items[i / IP_FAMILIES],
						       i % IP_FAMILIES);
		}
	}
	return rtnl_check(err, "add", "a neighbour", NULL);
}

static int take_limit(struct nl_msg *msg, void *limit)
{
	struct nlattr *found = nlmsg_find_attr(nlmsg_hdr(msg), sizeof(struct ndtmsg), NDTA_THRESH3);

	if (found)
		*(size_t *)limit = nla_get_u32(found);
	return NL_OK;
}

/* All namespaces share it, and only the first shows it in /proc/sys. */
static size_t neighbour_limit(enum ip_family family)
{
	struct ndtmsg header = { .ndtm_family = ip_domain(family) };
	struct nl_sock *rtnl = must_alloc(nl_socket_alloc());
	size_t limit = SIZE_MAX;

	nl_socket_modify_cb(rtnl, NL_CB_VALID, NL_CB_CUSTOM, take_limit, &limit);
	if (!nl_connect(rtnl, NETLINK_ROUTE) &&
	    nl_send_simple(rtnl, RTM_GETNEIGHTBL, NLM_F_DUMP, &header, sizeof(header)) >= 0)
		nl_recvmsgs_default(rtnl);
	nl_socket_free(rtnl);
	return limit;
}

void network_note_limits(const struct lab *lab)
{
	for (int family = 0; !lab->static_neighbours && family < IP_FAMILIES; family++) {
		size_t needed = 0, limit = neighbour_limit(family);

		/* IPv6 also keeps an entry for each group that it asks. */
		list_each(segment, lab->segments) {
			if (segment->nets[family].set)
				needed += (family == IP_V6 ? 3 : 1) * segment->members.count *
					  (segment->members.count - 1);
		}
		if (needed > limit)
			note("all hosts talking at once need %zu neighbour entries, and the kernel allows %zu; add 'neighbours: static' to the file, or run 'sysctl net.ipv%d.neigh.default.gc_thresh3=%zu'",
			     needed, limit, family == IP_V4 ? 4 : 6, needed + limit);
	}
}
