// SPDX-License-Identifier: GPL-2.0
/* A device's own counters, from rtnetlink, ethtool and dcbnl. */
#include <linux/dcbnl.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <netlink/route/link.h>
#include <netlink/route/qdisc.h>
#include <string.h>

#include "host/guard.h"
#include "host/link.h"

static uint64_t pause_counter(const struct nlattr *counters, uint16_t type)
{
	const struct nlattr *counter = dct_netlink_find_nested(counters, type);

	return counter ? mnl_attr_get_u64(counter) : 0;
}

static void read_pause_counters(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *nest = dct_netlink_find(message, GENL_HDRLEN, ETHTOOL_A_PAUSE_STATS);
	struct dctest_link_counters *counters = context;

	if (!dct_netlink_find_nested(nest, ETHTOOL_A_PAUSE_STAT_RX_FRAMES))
		return;
	counters->counts_pause = true;
	counters->rx_pause_frames = pause_counter(nest, ETHTOOL_A_PAUSE_STAT_RX_FRAMES);
	counters->tx_pause_frames = pause_counter(nest, ETHTOOL_A_PAUSE_STAT_TX_FRAMES);
}

static void get_pause_counters(struct netns *netns, int ifindex,
			       struct dctest_link_counters *counters)
{
	struct nlmsghdr *request;
	struct nlattr *header;

	if (netns->ethtool_family < 0)
		return;
	request = dct_genl_begin(netns->generic, netns->ethtool_family, ETHTOOL_MSG_PAUSE_GET);
	header = mnl_attr_nest_start(request, ETHTOOL_A_PAUSE_HEADER);
	mnl_attr_put_u32(request, ETHTOOL_A_HEADER_DEV_INDEX, ifindex);
	mnl_attr_put_u32(request, ETHTOOL_A_HEADER_FLAGS, ETHTOOL_FLAG_STATS);
	mnl_attr_nest_end(request, header);
	dct_netlink_talk(netns->generic, read_pause_counters, counters);
}

static void read_pfc_counters(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *nest = dct_netlink_find(message, sizeof(struct dcbmsg), DCB_ATTR_IEEE);
	const struct nlattr *attr = dct_netlink_find_nested(nest, DCB_ATTR_IEEE_PFC);
	struct dctest_link_counters *counters = context;
	const char *pfc = attr ? mnl_attr_get_payload(attr) : NULL;

	if (!attr || mnl_attr_get_payload_len(attr) < sizeof(struct ieee_pfc))
		return;
	counters->counts_pfc = true;
	memcpy(counters->rx_pfc_frames, pfc + offsetof(struct ieee_pfc, indications),
	       sizeof(counters->rx_pfc_frames));
	memcpy(counters->tx_pfc_frames, pfc + offsetof(struct ieee_pfc, requests),
	       sizeof(counters->tx_pfc_frames));
}

static void get_pfc_counters(struct netns *netns, struct rtnl_link *link, const char *driver,
			     struct dctest_link_counters *counters)
{
	const struct dcbmsg header = { .cmd = DCB_CMD_IEEE_GET };

	mnl_attr_put_strz(dct_netlink_begin(netns->raw_route, RTM_GETDCB, &header, sizeof(header)),
			  DCB_ATTR_IFNAME, rtnl_link_get_name(link));
	dct_netlink_talk(netns->raw_route, read_pfc_counters, counters);

	/* This driver has the two the other way round. */
	for (size_t i = 0; !strcmp(driver, "ixgbe") && i < IEEE_8021QAZ_MAX_TCS; i++) {
		uint64_t received = counters->tx_pfc_frames[i];

		counters->tx_pfc_frames[i] = counters->rx_pfc_frames[i];
		counters->rx_pfc_frames[i] = received;
	}
}

/* Frames for a bond or VLAN go through the qdiscs of the NICs beneath, whose overruns are its own. */
static bool add_lower(struct netns *netns, struct rtnl_link *lower, void *context)
{
	struct dctest_link_counters *counters = context, own = {};
	int ifindex = rtnl_link_get_ifindex(lower);
	struct rtnl_qdisc *qdisc;
	struct nl_cache *qdiscs;

	if (!dct_link_is_nic(lower))
		return false;
	dct_link_counters(netns, &(struct dctest_port_info){ .ifindex = ifindex }, &own);
	counters->rx_overruns += own.rx_overruns;
	counters->tx_dropped += own.tx_dropped;

	if (rtnl_qdisc_alloc_cache(netns->route, &qdiscs))
		return false;
	qdisc = rtnl_qdisc_get_by_parent(qdiscs, ifindex, TC_H_ROOT);
	if (qdisc)
		counters->tx_dropped += rtnl_tc_get_stat(TC_CAST(qdisc), RTNL_TC_DROPS);
	rtnl_qdisc_put(qdisc);
	nl_cache_free(qdiscs);
	return false;
}

int dct_link_counters(struct netns *netns, const struct dctest_port_info *info,
		      struct dctest_link_counters *counters)
{
	struct rtnl_link *link;
	uint32_t changes = 0;

	/* First, since many drivers otherwise update their counters only every second or two. */
	*counters = (struct dctest_link_counters){};
	if (!info->is_virtual)
		dct_driver_stats(netns, info->ifindex, counters);
	if (rtnl_link_get_kernel(netns->route, info->ifindex, NULL, &link))
		return -ENETDOWN;
	rtnl_link_get_carrier_changes(link, &changes);
	counters->link_flaps = (changes + !rtnl_link_get_carrier(link)) / 2;
	counters->rx_dropped = rtnl_link_get_stat(link, RTNL_LINK_RX_DROPPED);
	counters->fcs_errors = rtnl_link_get_stat(link, RTNL_LINK_RX_CRC_ERR);

	if (!info->is_virtual && dct_link_is_nic(link)) {
		/* Some drivers count one drop both as missed and as a FIFO error. */
		counters->rx_overruns += rtnl_link_get_stat(link, RTNL_LINK_RX_MISSED_ERR)
						 ?: rtnl_link_get_stat(link, RTNL_LINK_RX_FIFO_ERR);
		counters->tx_dropped = rtnl_link_get_stat(link, RTNL_LINK_TX_DROPPED);
		get_pause_counters(netns, info->ifindex, counters);
		get_pfc_counters(netns, link, info->driver, counters);
	} else if (!info->is_virtual) {
		dct_link_walk_down(netns, link, add_lower, counters);
	}
	rtnl_link_put(link);
	return 0;
}
