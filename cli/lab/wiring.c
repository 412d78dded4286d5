// SPDX-License-Identifier: GPL-2.0
/* Bridges, cables and VLANs. */
#include <errno.h>
#include <fcntl.h>
#include <netlink/route/link.h>
#include <linux/if.h>
#include <linux/if_bridge.h>
#include <linux/if_ether.h>
#include <linux/veth.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lab/network.h"
#include "lab/rtnl.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

#define READY_POLL_US	 200
#define READY_TIMEOUT_NS (10 * NSEC_PER_SEC)

/*
 * No index is used twice. The kernel takes a veth whose ends have one index for a physical link,
 * whose carrier it may leave unseen for a second.
 */
int wiring_new_index(void)
{
	static int last = LAB_BRIDGE_INDEX;

	return ++last;
}

/* Stays when the port is rewired, as neighbours remember it, and differs between labs. */
void wiring_mac(const struct lab_port *port, unsigned char mac[6])
{
	char *name = xasprintf("%s/%s/", port->node->name, port->name);
	static uint64_t salt;
	uint64_t hash;

	if (!salt)
		arc4random_buf(&salt, sizeof(salt));
	hash = salt;
	for (const char *at = name; *at; at++) {
		hash = (hash ^ (unsigned char)*at) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	memcpy(mac, &hash, ETH_ALEN);
	mac[0] = (mac[0] & 0xfc) | 0x02;
	free(name);
}

static struct nl_msg *state_request(int flags, int index, bool up)
{
	struct ifinfomsg header = { .ifi_index = index,
				    .ifi_flags = up ? IFF_UP : 0,
				    .ifi_change = IFF_UP };

	return rtnl_request(RTM_NEWLINK, flags, &header, sizeof(header));
}

int wiring_set_up(const struct lab_node *node, int index, bool up)
{
	return rtnl_commit(node->netns, state_request(0, index, up),
			   up ? "bring up a link of" : "take down a link of", node->name, NULL);
}

static struct nlattr *begin_kind(struct nl_msg *msg, const char *kind)
{
	struct nlattr *info = nla_nest_start(msg, IFLA_LINKINFO);

	nla_put_string(msg, IFLA_INFO_KIND, kind);
	return info;
}

/* It runs no spanning tree. With an address of its own, it does not change as ports come. */
int wiring_add_bridge(struct lab_node *node)
{
	struct nl_msg *msg = state_request(NLM_F_CREATE | NLM_F_EXCL, LAB_BRIDGE_INDEX, true);
	unsigned char mac[ETH_ALEN];

	wiring_mac(&(struct lab_port){ .node = node }, mac);
	nla_put(msg, IFLA_ADDRESS, sizeof(mac), mac);
	nla_put_string(msg, IFLA_IFNAME, LAB_BRIDGE);
	nla_nest_end(msg, begin_kind(msg, "bridge"));
	return rtnl_commit(node->netns, msg, "make bridge", node->name, "bridge");
}

static void put_end(struct nl_msg *msg, const struct lab_port *port)
{
	unsigned char mac[ETH_ALEN];

	wiring_mac(port, mac);
	nla_put(msg, IFLA_ADDRESS, sizeof(mac), mac);
	nla_put_string(msg, IFLA_IFNAME, port->name);
	nla_put_u32(msg, IFLA_MTU, port->wire.mtu);
}

static int add_veth(struct lab_port *one, struct lab_port *other)
{
	int index = wiring_new_index(), err;
	struct nl_msg *msg = rtnl_link_request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, index);
	struct ifinfomsg header = { .ifi_index = wiring_new_index() };
	struct nlattr *info, *data, *peer;

	put_end(msg, one);
	info = begin_kind(msg, "veth");
	data = nla_nest_start(msg, IFLA_INFO_DATA);
	peer = nla_nest_start(msg, VETH_INFO_PEER);
	nlmsg_append(msg, &header, sizeof(header), NLMSG_ALIGNTO);
	put_end(msg, other);
	nla_put_u32(msg, IFLA_NET_NS_FD, other->node->netns->fd);
	nla_nest_end(msg, peer);
	nla_nest_end(msg, data);
	nla_nest_end(msg, info);
	err = rtnl_commit(one->node->netns, msg, "make veth", one->name, "veth");
	if (err)
		return err;
	one->index = index;
	other->index = header.ifi_index;
	one->fresh = true;
	other->fresh = true;
	return 0;
}

static int raise_end(struct lab_port *port)
{
	int err = shaping_apply(port);
	struct nl_msg *msg;

	err = err ?: forwarding_add_addresses(port);
	if (err)
		return err;
	msg = state_request(0, port->index, true);
	if (port->node->kind == LAB_SWITCH && !port->node->open_vswitch)
		nla_put_u32(msg, IFLA_MASTER, LAB_BRIDGE_INDEX);
	return rtnl_commit(port->node->netns, msg, "bring up", port->name, NULL);
}

int wiring_add_link(struct lab_link *link)
{
	struct lab_port *ends = link->ends;

	return add_veth(&ends[0], &ends[1]) ?: raise_end(&ends[0]) ?: raise_end(&ends[1]);
}

/* A host may have deleted it already. */
void wiring_remove_link(struct lab_link *link)
{
	struct lab_port *port = &link->ends[0];

	if (port->index)
		nl_send_sync(port->node->netns->rtnl,
			     rtnl_link_request(RTM_DELLINK, 0, port->index));
	link->ends[0].index = 0;
	link->ends[1].index = 0;
}

/* The kernel starts a link's queue, and tells its bridge, from a work item that runs later. */
int wiring_wait(struct lab_port *port)
{
	uint64_t deadline_ns = monotonic_ns() + READY_TIMEOUT_NS;

	while (port->fresh) {
		struct rtnl_link *link;
		int err = rtnl_link_get_kernel(port->node->netns->rtnl, port->index, NULL, &link);

		if (err)
			return rtnl_check(err, "find link", port->name, NULL);
		port->fresh = rtnl_link_get_operstate(link) != IF_OPER_UP;
		rtnl_link_put(link);
		if (port->fresh && monotonic_ns() > deadline_ns)
			return fail(EXIT_UNMEASURED,
				    "virtual links did not come up; see the kernel's log");
		if (port->fresh)
			usleep(READY_POLL_US);
	}
	return 0;
}

struct bridge_change wiring_begin_change(void)
{
	struct bridge_change change = {};

	change.msg = rtnl_link_request(RTM_NEWLINK, 0, LAB_BRIDGE_INDEX);
	change.info = begin_kind(change.msg, "bridge");
	change.data = nla_nest_start(change.msg, IFLA_INFO_DATA);
	return change;
}

int wiring_commit_change(const struct lab_node *node, const struct bridge_change *change)
{
	nla_nest_end(change->msg, change->data);
	nla_nest_end(change->msg, change->info);
	return nl_send_sync(node->netns->rtnl, change->msg);
}

static int filter_vlans(const struct lab_node *node, bool on)
{
	struct bridge_change change = wiring_begin_change();
	int err;

	nla_put_u8(change.msg, IFLA_BR_VLAN_FILTERING, on);
	err = wiring_commit_change(node, &change);
	if (!on)
		return 0;
	if (err == -NLE_OPNOTSUPP)
		return fail(
			EXIT_UNMEASURED,
			"cannot give %s VLANs: the kernel lacks CONFIG_BRIDGE_VLAN_FILTERING; use a switch for each",
			node->name);
	return rtnl_check(err, "set the VLANs of", node->name, NULL);
}

static int change_vlan(const struct lab_port *port, int type, unsigned int id, unsigned int flags)
{
	struct ifinfomsg header = { .ifi_family = AF_BRIDGE, .ifi_index = port->index };
	struct nl_msg *msg = rtnl_request(type, 0, &header, sizeof(header));
	struct bridge_vlan_info vlan = { .flags = flags, .vid = id };
	struct nlattr *spec = nla_nest_start(msg, IFLA_AF_SPEC);

	nla_put(msg, IFLA_BRIDGE_VLAN_INFO, sizeof(vlan), &vlan);
	nla_nest_end(msg, spec);
	return nl_send_sync(port->node->netns->rtnl, msg);
}

static int join_vlans(const struct lab_port *port, const bool *used)
{
	int err = 0;

	if (port->vlan) {
		change_vlan(port, RTM_DELLINK, 1, 0);
		err = change_vlan(port, RTM_SETLINK, port->vlan,
				  BRIDGE_VLAN_INFO_PVID | BRIDGE_VLAN_INFO_UNTAGGED);
	}
	for (int id = 2; !err && port->peer->node->kind == LAB_SWITCH && id <= LAB_VLAN_MAX; id++)
		err = used[id] ? change_vlan(port, RTM_SETLINK, id, 0) : 0;
	return rtnl_check(err, "set the VLANs of", port->name, NULL);
}

bool wiring_has_vlans(const struct lab *lab)
{
	list_each(link, lab->links) {
		if (link->ends[0].vlan || link->ends[1].vlan)
			return true;
	}
	return false;
}

int wiring_set_vlans(const struct lab *lab, bool had_vlans)
{
	bool used[LAB_VLAN_MAX + 1] = {}, on = wiring_has_vlans(lab);
	int err = 0;

	list_each(link, lab->links)
		used[link->ends[0].vlan | link->ends[1].vlan] = true;
	list_each(node, lab->nodes) {
		if (node->kind != LAB_SWITCH || node->open_vswitch || (!on && !had_vlans))
			continue;
		err = err ?: filter_vlans(node, on);
		list_each(port, node->ports)
			err = err ?: join_vlans(port, used);
	}
	return err;
}

static int open_sysfs(void *context)
{
	return netns_mount_sysfs(0);
}

static char *core_mask(const cpu_set_t *cores)
{
	char *text = NULL;

	for (int word = CPU_SETSIZE / 32; word--;) {
		unsigned int bits = 0;

		for (int bit = 0; bit < 32; bit++)
			bits |= CPU_ISSET(32 * word + bit, cores) ? BIT(bit) : 0;
		if (bits || text || !word)
			text_append(&text, ",", "%x", bits);
	}
	return text;
}

/* With receive packet steering, frames wait for the node's cores in a queue that can overflow. */
int wiring_steer(struct lab_node *node, const char *port)
{
	int sysfs = netns_call(node->netns->fd, open_sysfs, NULL), err;
	char *path, *mask;

	if (sysfs < 0)
		return sysfs;
	path = xasprintf("/proc/self/fd/%d/class/net/%s/queues/rx-0/rps_cpus", sysfs, port);
	mask = core_mask(&node->cores);
	err = write_file(path, "%s", mask);
	if (err)
		err = fail(EXIT_UNMEASURED, "cannot give %s its cores: %s; %s", node->name,
			   strerror(-err),
			   err == -ENOENT		     ? "the kernel lacks CONFIG_RPS"
			   : err == -EPERM || err == -EACCES ? "run as root"
							     : "name cores that this machine has");
	free(mask);
	free(path);
	close(sysfs);
	return err;
}
