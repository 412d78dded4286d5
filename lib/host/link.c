// SPDX-License-Identifier: GPL-2.0
#include <net/if.h>

#include <linux/ethtool.h>
#include <linux/net_namespace.h>
#include <linux/net_tstamp.h>
#include <linux/sockios.h>
#include <netlink/route/link.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "host/guard.h"
#include "host/link.h"

int dct_link_ioctl(const struct netns *netns, int ifindex, unsigned long request,
		   struct ifreq *data)
{
	int fd = nl_socket_get_fd(netns->route);
	struct ifreq name = { .ifr_ifindex = ifindex };

	if (ioctl(fd, SIOCGIFNAME, &name))
		return -errno;
	memcpy(data->ifr_name, name.ifr_name, sizeof(name.ifr_name));
	return ioctl(fd, request, data) ? -errno : 0;
}

/* Netlink has no request for the driver's name, and these three are far shorter as ioctls. */
bool dct_link_ethtool(const struct netns *netns, int ifindex, void *command)
{
	struct ifreq request = { .ifr_data = command };

	return !dct_link_ioctl(netns, ifindex, SIOCETHTOOL, &request);
}

static int numa_node_of(const char *bus_address)
{
	char path[128], text[16];
	int node = -1;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%.32s/numa_node", bus_address);
	file = fopen(path, "re");
	if (file) {
		if (fgets(text, sizeof(text), file))
			node = (int)strtol(text, NULL, 10);
		fclose(file);
	}
	return node;
}

static void describe_driver(const struct netns *netns, struct dctest_port_info *info)
{
	struct ethtool_channels channels = { .cmd = ETHTOOL_GCHANNELS };
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_cmd settings = { .cmd = ETHTOOL_GSET };

	if (dct_link_ethtool(netns, info->ifindex, &driver)) {
		snprintf(info->driver, sizeof(info->driver), "%.31s", driver.driver);
		info->numa_node = numa_node_of(driver.bus_info);
	}
	if (dct_link_ethtool(netns, info->ifindex, &settings)) {
		/* ethtool_cmd_speed() shifts an unknown speed into the sign of an int. */
		uint32_t mbps = (uint32_t)settings.speed_hi << 16 | settings.speed;

		if (mbps != (uint32_t)SPEED_UNKNOWN)
			info->speed_bps = mbps * 1000000ULL;
	}

	/* The link's own numbers are the queues allocated, and not those in use. */
	if (dct_link_ethtool(netns, info->ifindex, &channels)) {
		info->tx_queues = channels.combined_count + channels.tx_count ?: 1;
		info->rx_queues = channels.combined_count + channels.rx_count ?: 1;
	}
}

static void describe_clock(const struct netns *netns, struct dctest_port_info *info)
{
	const __u32 ptp = 1 << HWTSTAMP_FILTER_PTP_V2_EVENT | 1 << HWTSTAMP_FILTER_PTP_V2_L2_EVENT |
			  1 << HWTSTAMP_FILTER_PTP_V2_L2_SYNC | 1 << HWTSTAMP_FILTER_ALL;
	struct ethtool_ts_info stamps = { .cmd = ETHTOOL_GET_TS_INFO };

	if (!dct_link_ethtool(netns, info->ifindex, &stamps))
		return;
	info->ptp_clock = stamps.phc_index;
	info->stamps_tx = stamps.so_timestamping & SOF_TIMESTAMPING_TX_HARDWARE;
	if (stamps.so_timestamping & SOF_TIMESTAMPING_RX_HARDWARE) {
		info->stamps_rx_all = stamps.rx_filters & 1 << HWTSTAMP_FILTER_ALL;
		info->stamps_rx_ptp = stamps.rx_filters & ptp;
	}
}

void dct_link_describe(struct netns *netns, struct rtnl_link *link, struct dctest_port_info *info)
{
	struct nl_addr *address = rtnl_link_get_addr(link);

	*info = (struct dctest_port_info){
		.ifindex = rtnl_link_get_ifindex(link),
		.mtu = rtnl_link_get_mtu(link),
		.tx_queues = rtnl_link_get_num_tx_queues(link),
		.rx_queues = rtnl_link_get_num_rx_queues(link),
		.numa_node = -1,
		.ptp_clock = -1,
		.peer_port = -1,
		.is_virtual = !dct_link_has_wire(netns, link),
		.up = rtnl_link_get_flags(link) & IFF_UP,
		.carrier = rtnl_link_get_flags(link) & IFF_UP && rtnl_link_get_carrier(link),
		.carries = dct_link_carries(netns, link),
	};
	if (address && nl_addr_get_len(address) == sizeof(info->mac))
		memcpy(info->mac, nl_addr_get_binary_addr(address), sizeof(info->mac));
	describe_driver(netns, info);
	describe_clock(netns, info);
}

static void read_netns_id(const struct nlmsghdr *message, void *id)
{
	const struct nlattr *attr = dct_netlink_find(message, sizeof(struct rtgenmsg), NETNSA_NSID);

	if (attr)
		*(int32_t *)id = (int32_t)mnl_attr_get_u32(attr);
}

/* The number by which @netns knows @other, or -1. */
static int32_t netns_id(struct netns *netns, const struct netns *other)
{
	const struct rtgenmsg header = {};
	int32_t id = -1;

	mnl_attr_put_u32(dct_netlink_begin(netns->raw_route, RTM_GETNSID, &header, sizeof(header)),
			 NETNSA_FD, other->fd);
	dct_netlink_talk(netns->raw_route, read_netns_id, &id);
	return id;
}

bool dct_links_paired(struct netns *netns, int ifindex, struct netns *other_netns,
		      int other_ifindex)
{
	struct rtnl_link *link = rtnl_link_get(netns->links, ifindex);
	bool paired = false;
	int32_t peer_netns;

	if (link && !strcmp(rtnl_link_get_type(link) ?: "", "veth") &&
	    rtnl_link_get_link(link) == other_ifindex) {
		if (rtnl_link_get_link_netnsid(link, &peer_netns))
			paired = netns == other_netns;
		else
			paired = peer_netns == netns_id(netns, other_netns);
	}
	rtnl_link_put(link);
	return paired;
}
