// SPDX-License-Identifier: GPL-2.0
#include <netlink/netlink.h>

#include "lab/rtnl.h"
#include "util/alloc.h"
#include "util/error.h"

struct nl_msg *rtnl_request(int type, int flags, const void *header, size_t size)
{
	struct nl_msg *msg = must_alloc(nlmsg_alloc_simple(type, flags));

	nlmsg_append(msg, (void *)header, size, NLMSG_ALIGNTO);
	return msg;
}

struct nl_msg *rtnl_link_request(int type, int flags, int index)
{
	struct ifinfomsg header = { .ifi_index = index };

	return rtnl_request(type, flags, &header, sizeof(header));
}

void rtnl_put_ip(struct nl_msg *msg, int type, const struct ip *ip)
{
	unsigned char bytes[16];

	ip_bytes(ip, bytes);
	nla_put(msg, type, (int)ip_bits(ip->family) / 8, bytes);
}

int rtnl_check(int err, const char *action, const char *name, const char *feature)
{
	if (err >= 0)
		return 0;
	if (err == -NLE_PERM)
		return fail(EXIT_UNMEASURED, "cannot %s %s: not permitted; grant CAP_NET_ADMIN",
			    action, name);
	if (feature && (err == -NLE_OPNOTSUPP || err == -NLE_OBJ_NOTFOUND))
		return fail(EXIT_UNMEASURED, "cannot %s %s: the kernel lacks it; run 'modprobe %s'",
			    action, name, feature);
	return fail(EXIT_UNMEASURED, "cannot %s %s: %s", action, name, nl_geterror(err));
}

int rtnl_commit(struct netns *netns, struct nl_msg *msg, const char *action, const char *name,
		const char *feature)
{
	return rtnl_check(nl_send_sync(netns->rtnl, msg), action, name, feature);
}
