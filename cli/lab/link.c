// SPDX-License-Identifier: GPL-2.0
#include <netlink/msg.h>
#include <netlink/route/link.h>
#include <netlink/route/link/bridge.h>
#include <netlink/route/link/veth.h>
#include <linux/if.h>
#include <linux/if_bridge.h>
#include <linux/if_ether.h>
#include <linux/pkt_sched.h>
#include <stdbool.h>
#include <sys/param.h>
#include <unistd.h>

#include "lab/link.h"
#include "lab/rtnl.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"

#define READY_POLL_US	 1000
#define READY_TIMEOUT_NS (10 * NSEC_PER_SEC)

static int find_ifindex(struct netns *netns, const char *name)
{
	struct rtnl_link *link;
	int ret;

	ret = rtnl_check(rtnl_link_get_kernel(netns->rtnl, 0, name, &link), "find link", name,
			 NULL);
	if (ret)
		return ret;
	ret = rtnl_link_get_ifindex(link);
	rtnl_link_put(link);
	return ret;
}

int link_add_bridge(const struct link_end *bridge)
{
	return rtnl_check(rtnl_link_bridge_add(bridge->netns->rtnl, bridge->name), "make bridge",
			  bridge->name, "bridge");
}

int link_add_veth(const struct link_end *one, const struct link_end *other, unsigned int mtu)
{
	struct rtnl_link *link = must_alloc(rtnl_link_veth_alloc());
	struct rtnl_link *peer = rtnl_link_veth_get_peer(link);
	int err;

	rtnl_link_set_name(link, one->name);
	rtnl_link_set_mtu(link, mtu);
	rtnl_link_set_name(peer, other->name);
	rtnl_link_set_mtu(peer, mtu);
	rtnl_link_set_ns_fd(peer, other->netns->fd);
	err = rtnl_link_add(one->netns->rtnl, link, NLM_F_CREATE | NLM_F_EXCL);
	rtnl_link_put(peer);
	rtnl_link_veth_release(link);
	return rtnl_check(err, "make veth", one->name, "veth");
}

int link_set_up(const struct link_end *end, const char *bridge)
{
	int master = bridge ? find_ifindex(end->netns, bridge) : 0;
	struct rtnl_link *link;
	int err;

	if (master < 0)
		return master;
	link = must_alloc(rtnl_link_alloc());
	rtnl_link_set_name(link, end->name);
	rtnl_link_set_flags(link, IFF_UP);
	if (master)
		rtnl_link_set_master(link, master);
	err = rtnl_link_change(end->netns->rtnl, link, link, 0);
	rtnl_link_put(link);
	return rtnl_check(err, "bring up", end->name, NULL);
}

int link_set_down(const struct link_end *end)
{
	struct rtnl_link *link = must_alloc(rtnl_link_alloc());
	int err;

	rtnl_link_set_name(link, end->name);
	rtnl_link_unset_flags(link, IFF_UP);
	err = rtnl_link_change(end->netns->rtnl, link, link, 0);
	rtnl_link_put(link);
	return rtnl_check(err, "take down", end->name, NULL);
}

int link_set_mtu(const struct link_end *end, unsigned int mtu)
{
	struct rtnl_link *link = must_alloc(rtnl_link_alloc());
	int err;

	rtnl_link_set_name(link, end->name);
	rtnl_link_set_mtu(link, mtu);
	err = rtnl_link_change(end->netns->rtnl, link, link, 0);
	rtnl_link_put(link);
	return rtnl_check(err, "set the MTU of", end->name, NULL);
}

/*
 * libnl's own tbf calls stop at 17 Gbit/s and name no link layer, which leaves the kernel to guess
 * between Ethernet and ATM from a rate table.
 */
static int put_tbf(struct nl_msg *msg, const struct shaper *shaper)
{
	uint64_t bytes_per_s = shaper->wire_bps / 8;
	struct tc_tbf_qopt parameters = {
		.rate.rate = MIN(bytes_per_s, UINT32_MAX),
		.rate.linklayer = TC_LINKLAYER_ETHERNET,
		.rate.overhead = WIRE_OVERHEAD_BYTES,
		.rate.mpu = ETH_ZLEN + WIRE_OVERHEAD_BYTES,
		.limit = shaper->buffer_bytes,
	};
	struct nlattr *options;

	if (nla_put_string(msg, TCA_KIND, "tbf"))
		return -NLE_NOMEM;
	options = must_alloc(nla_nest_start(msg, TCA_OPTIONS));
	return nla_put(msg, TCA_TBF_PARMS, sizeof(parameters), &parameters) ?:
		       nla_put_u64(msg, TCA_TBF_RATE64, bytes_per_s)	    ?:
		       nla_put_u32(msg, TCA_TBF_BURST, shaper->burst_bytes) ?:
		       nla_nest_end(msg, options);
}

int link_shape(const struct link_end *end, const struct shaper *shaper, uint32_t parent)
{
	struct tcmsg header = {
		.tcm_ifindex = find_ifindex(end->netns, end->name),
		.tcm_parent = parent,
	};
	struct nl_msg *msg;
	int err;

	if (header.tcm_ifindex < 0)
		return header.tcm_ifindex;
	msg = must_alloc(nlmsg_alloc_simple(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_REPLACE));
	err = nlmsg_append(msg, &header, sizeof(header), NLMSG_ALIGNTO) ?: put_tbf(msg, shaper);
	if (err)
		nlmsg_free(msg);
	else
		err = nl_send_sync(end->netns->rtnl, msg);
	return rtnl_check(err, "add a shaper to", end->name, "sch_tbf");
}

static bool is_ready(struct rtnl_link *link)
{
	int master = rtnl_link_get_master(link);

	if (rtnl_link_get_family(link) != AF_BRIDGE)
		return !rtnl_link_is_veth(link) || rtnl_link_get_operstate(link) == IF_OPER_UP;
	/* libnl gives a bridge itself the family of its ports. */
	if (!master || master == rtnl_link_get_ifindex(link))
		return true;
	return rtnl_link_bridge_get_port_state(link) == BR_STATE_FORWARDING;
}

static void count_if_unready(struct nl_object *object, void *count)
{
	*(int *)count += !is_ready((struct rtnl_link *)object);
}

static int count_unready(struct netns *netns, int family)
{
	struct nl_cache *links;
	int count = 0, err;

	err = rtnl_check(rtnl_link_alloc_cache(netns->rtnl, family, &links), "list", "links", NULL);
	if (err)
		return err;
	nl_cache_foreach(links, count_if_unready, &count);
	nl_cache_free(links);
	return count;
}

/* The kernel starts a link's queue, and tells its bridge, from a work item that runs later. */
int links_wait_ready(struct netns *netns)
{
	uint64_t deadline_ns = monotonic_ns() + READY_TIMEOUT_NS;

	while (monotonic_ns() < deadline_ns) {
		int ret = count_unready(netns, AF_UNSPEC) ?: count_unready(netns, AF_BRIDGE);

		if (ret <= 0)
			return ret;
		usleep(READY_POLL_US);
	}
	return fail(EXIT_UNMEASURED, "virtual links did not come up; see the kernel's log");
}
