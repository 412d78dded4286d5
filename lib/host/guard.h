/* SPDX-License-Identifier: GPL-2.0 */
/* What lies beneath a device, and whether the host's own traffic depends on it (RFC 6815). */
#ifndef LIB_HOST_GUARD_H
#define LIB_HOST_GUARD_H

#include "host/netns.h"

struct rtnl_link;

/* Reads the namespace's links and the uses that they have now. Returns 0 or -errno. */
int dct_guard_refresh(struct netns *netns);

/* Calls @visit for @link and each device beneath it, until it returns true, which is returned. */
bool dct_link_walk_down(struct netns *netns, struct rtnl_link *link,
			bool (*visit)(struct netns *, struct rtnl_link *, void *), void *context);

bool dct_link_is_nic(struct rtnl_link *link);

/* Such as "the default route" or "an SSH connection"; or NULL. */
const char *dct_link_carries(struct netns *netns, struct rtnl_link *link);

/* True for a physical device, and for a bond, VLAN or the like that has one beneath it. */
bool dct_link_has_wire(struct netns *netns, struct rtnl_link *link);

#endif
