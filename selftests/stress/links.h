/* SPDX-License-Identifier: GPL-2.0 */
/* Changing links and namespaces without starting a program, which is too slow in a guest. */
#ifndef SELFTESTS_STRESS_LINKS_H
#define SELFTESTS_STRESS_LINKS_H

#include "kmod/client.h"

#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <sys/ioctl.h>

#define CABLE_QUEUES 4

/* Returns the descriptor that alone keeps a new network namespace alive. */
static inline int make_namespace(void)
{
	int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), made = -1;

	if (!unshare(CLONE_NEWNET)) {
		set_sysctl("/proc/sys/net/ipv6/conf/default/disable_ipv6", 1);
		made = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
		if (setns(home, CLONE_NEWNET))
			abort();
	}
	close(home);
	return made;
}

static inline struct nlmsghdr *begin_link(struct netlink *route, int type, int ifindex)
{
	const struct ifinfomsg link = { .ifi_index = ifindex };

	return dct_netlink_begin(route, type, &link, sizeof(link));
}

static inline int link_set_up(struct netlink *route, int ifindex, bool up)
{
	struct ifinfomsg *link = mnl_nlmsg_get_payload(begin_link(route, RTM_SETLINK, ifindex));

	link->ifi_change = IFF_UP;
	link->ifi_flags = up ? IFF_UP : 0;
	return dct_netlink_talk(route, NULL, NULL);
}

static inline int link_set(struct netlink *route, int ifindex, int attribute, uint32_t value)
{
	mnl_attr_put_u32(begin_link(route, RTM_SETLINK, ifindex), attribute, value);
	return dct_netlink_talk(route, NULL, NULL);
}

static inline int link_delete(struct netlink *route, int ifindex)
{
	begin_link(route, RTM_DELLINK, ifindex);
	return dct_netlink_talk(route, NULL, NULL);
}

static inline int link_set_queues(struct netlink *route, int ifindex, uint32_t count)
{
	struct ethtool_channels channels = { ETHTOOL_SCHANNELS, .rx_count = count,
					     .tx_count = count };
	struct ifreq request = { .ifr_data = (void *)&channels };

	if_indextoname(ifindex, request.ifr_name);
	return ioctl(mnl_socket_get_fd(route->socket), SIOCETHTOOL, &request) ? -errno : 0;
}

static inline void put_queues(struct nlmsghdr *request)
{
	mnl_attr_put_u32(request, IFLA_NUM_TX_QUEUES, CABLE_QUEUES);
	mnl_attr_put_u32(request, IFLA_NUM_RX_QUEUES, CABLE_QUEUES);
}

/* A veth pair, up, with the indices @ifindex and @ifindex + 1. */
static inline int cable_add(struct netlink *route, int ifindex)
{
	struct nlmsghdr *request = begin_link(route, RTM_NEWLINK, ifindex);
	struct nlattr *info, *data, *peer;
	struct ifinfomsg *link;

	request->nlmsg_flags |= NLM_F_CREATE | NLM_F_EXCL;
	put_queues(request);
	info = mnl_attr_nest_start(request, IFLA_LINKINFO);
	mnl_attr_put_strz(request, IFLA_INFO_KIND, "veth");
	data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	peer = mnl_attr_nest_start(request, VETH_INFO_PEER);
	link = mnl_nlmsg_put_extra_header(request, sizeof(*link));
	link->ifi_index = ifindex + 1;
	put_queues(request);
	mnl_attr_nest_end(request, peer);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);
	return dct_netlink_talk(route, NULL, NULL) ?: link_set_up(route, ifindex, true) ?:
		link_set_up(route, ifindex + 1, true);
}

#endif
