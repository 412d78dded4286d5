/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the kernel's routing netlink. */
#ifndef LAB_RTNL_H
#define LAB_RTNL_H

#include <netlink/attr.h>
#include <netlink/msg.h>

#include "lab/ip.h"
#include "lab/netns.h"

/* Has room for any request of a lab, so that adding to it cannot fail. */
struct nl_msg *rtnl_request(int type, int flags, const void *header, size_t size);
struct nl_msg *rtnl_link_request(int type, int flags, int index);
void rtnl_put_ip(struct nl_msg *msg, int type, const struct ip *ip);

/* Turn a libnl result into a failure. @feature is what a kernel that refuses would lack. */
int rtnl_check(int err, const char *action, const char *name, const char *feature);

/* Sends and frees @msg, and checks the answer. */
int rtnl_commit(struct netns *netns, struct nl_msg *msg, const char *action, const char *name,
		const char *feature);

#endif
