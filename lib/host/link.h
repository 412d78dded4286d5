/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel and the driver say about a network device. */
#ifndef LIB_HOST_LINK_H
#define LIB_HOST_LINK_H

#include "host/netns.h"

struct rtnl_link;

/* All but the name and the engine. @link is one of netns->links. */
void dct_link_describe(struct netns *netns, struct rtnl_link *link, struct dctest_port_info *info);

int dct_link_counters(struct netns *netns, const struct dctest_port_info *info,
		      struct dctest_link_counters *counters);

/* True if the two devices are the ends of one veth pair. */
bool dct_links_paired(struct netns *netns, int ifindex, struct netns *other_netns,
		      int other_ifindex);

/* An ioctl on the device of that index, whose name it fills in. Returns 0 or -errno. */
struct ifreq;
int dct_link_ioctl(const struct netns *netns, int ifindex, unsigned long request,
		   struct ifreq *data);

/* True if the SIOCETHTOOL @command succeeds. */
bool dct_link_ethtool(const struct netns *netns, int ifindex, void *command);

/* Sets those of @counters that the driver has. It also makes the driver update all others. */
void dct_driver_stats(struct netns *netns, int ifindex, struct dctest_link_counters *counters);

#endif
