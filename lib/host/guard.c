// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <netlink/route/link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/guard.h"

#define SSH_PORT    22
#define STACKED_MAX 8 /* as in the kernel */

#define for_each_link(link, netns)                                                  \
	for ((link) = (struct rtnl_link *)nl_cache_get_first((netns)->links); link; \
	     (link) = (struct rtnl_link *)nl_cache_get_next((struct nl_object *)(link)))

static const char default_route[] = "the default route";
static const char ssh_connection[] = "an SSH connection";

static bool is_kind(struct rtnl_link *link, const char *kind)
{
	return !strcmp(rtnl_link_get_type(link) ?: "", kind);
}

static bool in_other_netns(struct rtnl_link *link)
{
	int32_t id;

	return !rtnl_link_get_link_netnsid(link, &id);
}

/* A veth's link is its peer, and a VRF's members share only a routing table. */
static bool directly_above(struct rtnl_link *upper, struct rtnl_link *lower)
{
	if (upper == lower || is_kind(upper, "veth") || is_kind(upper, "vrf"))
		return false;
	return rtnl_link_get_master(lower) == rtnl_link_get_ifindex(upper) ||
	       (rtnl_link_get_link(upper) == rtnl_link_get_ifindex(lower) &&
		!in_other_netns(upper));
}

static bool walk_down(struct netns *netns, struct rtnl_link *link, unsigned int depth,
		      bool (*visit)(struct netns *, struct rtnl_link *, void *), void *context)
{
	struct rtnl_link *lower;

	if (visit(netns, link, context))
		return true;
	for_each_link(lower, netns) {
		if (depth < STACKED_MAX && directly_above(link, lower) &&
		    walk_down(netns, lower, depth + 1, visit, context))
			return true;
	}
	return false;
}

bool dct_link_walk_down(struct netns *netns, struct rtnl_link *link,
			bool (*visit)(struct netns *, struct rtnl_link *, void *), void *context)
{
	return walk_down(netns, link, 0, visit, context);
}

bool dct_link_is_nic(struct rtnl_link *link)
{
	return !rtnl_link_get_type(link) || is_kind(link, "dsa");
}

/* Such as a macvlan in a container: nothing can be known of what is beneath it. */
static bool rests_elsewhere(struct rtnl_link *link)
{
	return in_other_netns(link) && !is_kind(link, "veth") && !is_kind(link, "netkit");
}

static bool is_wired(struct netns *netns, struct rtnl_link *link, void *context)
{
	return dct_link_is_nic(link) || rests_elsewhere(link);
}

bool dct_link_has_wire(struct netns *netns, struct rtnl_link *link)
{
	return walk_down(netns, link, 0, is_wired, NULL);
}

static bool find_use(struct netns *netns, struct rtnl_link *link, void *purpose)
{
	for (size_t i = 0; i < netns->use_count; i++) {
		if (netns->uses[i].ifindex == rtnl_link_get_ifindex(link)) {
			*(const char **)purpose = netns->uses[i].purpose;
			return true;
		}
	}
	return false;
}

static bool find_risk(struct netns *netns, struct rtnl_link *link, void *purpose)
{
	if (!rests_elsewhere(link))
		return find_use(netns, link, purpose);
	*(const char **)purpose = "a share of another namespace's device";
	return true;
}

const char *dct_link_carries(struct netns *netns, struct rtnl_link *link)
{
	const char *purpose = NULL;

	walk_down(netns, link, 0, find_risk, &purpose);
	return purpose;
}

/* One survey of a namespace. */
struct survey {
	struct netns *netns;
	const char *purpose; /* of the routes being read */
	uint16_t ssh_port;   /* of the user's own session, if it is not the usual one */
	int err;
};

static bool add_use(struct netns *netns, struct rtnl_link *link, void *context)
{
	struct survey *survey = context;
	struct link_use *uses;
	const char *known;

	if (find_use(netns, link, &known))
		return false;
	uses = reallocarray(netns->uses, netns->use_count + 1, sizeof(*uses));
	if (!uses) {
		survey->err = -ENOMEM;
		return true;
	}
	uses[netns->use_count++] = (struct link_use){ rtnl_link_get_ifindex(link),
						      survey->purpose };
	netns->uses = uses;
	return false;
}

static void mark_used(struct survey *survey, int ifindex)
{
	struct rtnl_link *link = rtnl_link_get(survey->netns->links, ifindex);

	if (link)
		walk_down(survey->netns, link, 0, add_use, survey);
	rtnl_link_put(link);
}

static void mark_route(const struct nlmsghdr *message, void *survey)
{
	const struct nlattr *one = dct_netlink_find(message, sizeof(struct rtmsg), RTA_OIF);
	const struct nlattr *many = dct_netlink_find(message, sizeof(struct rtmsg), RTA_MULTIPATH);
	const struct rtnexthop *hop = many ? mnl_attr_get_payload(many) : NULL;
	int left = many ? mnl_attr_get_payload_len(many) : 0;

	if (one)
		mark_used(survey, (int)mnl_attr_get_u32(one));
	for (; left >= (int)sizeof(*hop) && RTNH_OK(hop, left); hop = RTNH_NEXT(hop)) {
		mark_used(survey, hop->rtnh_ifindex);
		left -= RTNH_ALIGN(hop->rtnh_len);
	}
}

/* VPNs cover the default route with two halves. Dumped as it comes: a table can be huge. */
static void mark_default_route(const struct nlmsghdr *message, void *survey)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(message);

	if (route->rtm_dst_len <= 1 && route->rtm_type == RTN_UNICAST &&
	    (route->rtm_family == AF_INET || route->rtm_family == AF_INET6))
		mark_route(message, survey);
}

static void mark_route_to(struct survey *survey, int family, const void *address)
{
	struct netlink *netlink = survey->netns->raw_route;
	struct rtmsg header = { .rtm_family = family };
	size_t size;

	if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)address)) {
		header.rtm_family = AF_INET;
		address = (const char *)address + 12;
	}
	size = header.rtm_family == AF_INET ? 4 : 16;
	header.rtm_dst_len = 8 * size;
	mnl_attr_put(dct_netlink_begin(netlink, RTM_GETROUTE, &header, sizeof(header)), RTA_DST,
		     size, address);
	dct_netlink_talk(netlink, mark_route, survey);
}

static void mark_ssh_socket(const struct nlmsghdr *message, void *context)
{
	const struct inet_diag_msg *socket = mnl_nlmsg_get_payload(message);
	uint16_t port = ntohs(socket->id.idiag_sport);
	struct survey *survey = context;

	/* An outgoing connection may lead to an agent. */
	if (port != SSH_PORT && port != survey->ssh_port &&
	    ntohs(socket->id.idiag_dport) != SSH_PORT)
		return;
	if (socket->id.idiag_if)
		mark_used(survey, (int)socket->id.idiag_if);
	mark_route_to(survey, socket->idiag_family, socket->id.idiag_dst);
}

/* sudo drops SSH_CONNECTION, so the sockets are asked too. */
static void mark_ssh(struct survey *survey)
{
	char *session = survey->netns->is_own ? getenv("SSH_CONNECTION") : NULL;
	static const int families[] = { AF_INET, AF_INET6 };
	struct netlink *diag = survey->netns->diag;
	char client[INET6_ADDRSTRLEN] = "", port[8] = "";

	if (session && sscanf(session, "%45s %*s %*s %7s", client, port) == 2)
		survey->ssh_port = strtoul(port, NULL, 10);

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		const struct inet_diag_req_v2 request = {
			.sdiag_family = families[i],
			.sdiag_protocol = IPPROTO_TCP,
			.idiag_states = 1 << TCP_ESTABLISHED,
		};
		struct in6_addr address;

		if (inet_pton(families[i], client, &address) == 1)
			mark_route_to(survey, families[i], &address);
		if (!diag)
			continue;
		dct_netlink_begin(diag, SOCK_DIAG_BY_FAMILY, &request, sizeof(request))
			->nlmsg_flags |= NLM_F_DUMP;
		/* A kernel that lacks the module would look for it again for every port. */
		if (dct_netlink_talk(diag, mark_ssh_socket, survey) == -ENOENT && !i) {
			dct_netlink_close(diag);
			diag = NULL;
			survey->netns->diag = NULL;
		}
	}
}

int dct_guard_refresh(struct netns *netns)
{
	struct survey survey = { .netns = netns, .purpose = default_route };
	const struct rtmsg all_routes = {};
	int err;

	if (nl_cache_refill(netns->route, netns->links))
		return -EIO;
	netns->use_count = 0;

	dct_netlink_begin(netns->raw_route, RTM_GETROUTE, &all_routes, sizeof(all_routes))
		->nlmsg_flags |= NLM_F_DUMP;
	err = dct_netlink_talk(netns->raw_route, mark_default_route, &survey);
	if (err)
		return err;

	survey.purpose = ssh_connection;
	mark_ssh(&survey);
	return survey.err;
}
