// SPDX-License-Identifier: GPL-2.0
/* Interfaces of the machine that are lent to a lab's switch. */
#include <dctest/dctest.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <linux/if.h>
#include <stdlib.h>
#include <string.h>

#include "lab/network.h"
#include "lab/rtnl.h"
#include "util/error.h"

struct loan {
	char name[IFNAMSIZ];
	struct netns *netns; /* NULL once it is handed back */
	int index;
	unsigned int flags;
};

static DECLARE_LIST(struct loan) loans;
static struct netns home = { .fd = -1 };

static bool has_address(int index)
{
	struct nl_cache *addresses;
	bool found = false;

	if (rtnl_addr_alloc_cache(home.rtnl, &addresses))
		return true;
	for (struct nl_object *at = nl_cache_get_first(addresses); at; at = nl_cache_get_next(at)) {
		struct rtnl_addr *address = (struct rtnl_addr *)at;

		found |= rtnl_addr_get_ifindex(address) == index &&
			 (rtnl_addr_get_family(address) != AF_INET6 ||
			  rtnl_addr_get_scope(address) != RT_SCOPE_LINK);
	}
	nl_cache_free(addresses);
	return found;
}

/* A move would lose addresses and routes, and cut off whatever is built on the interface. */
static int check_idle(const struct node *plug, struct rtnl_link *link)
{
	struct dctest_port_config config = { .name = plug->text, .engine = "packet" };
	struct dctest *tester = must_alloc(dctest_create());
	struct dctest_port_info info;
	int err = 0;

	if (dctest_port_describe(tester, &config, &info))
		err = node_fail(plug, "%s", dctest_error(tester));
	else if (info.carries)
		err = node_fail(plug, "%s carries %s; use another interface", plug->text,
				info.carries);
	else if (rtnl_link_get_master(link) || has_address(info.ifindex))
		err = node_fail(
			plug,
			"%s has an address or a master, which it would lose; remove that first",
			plug->text);
	dctest_destroy(tester);
	return err;
}

static struct nl_msg *move_request(int index, unsigned int flags, const struct netns *to)
{
	struct ifinfomsg header = { .ifi_index = index, .ifi_flags = flags, .ifi_change = IFF_UP };
	struct nl_msg *msg = rtnl_request(RTM_SETLINK, 0, &header, sizeof(header));

	nla_put_u32(msg, IFLA_NET_NS_FD, to->fd);
	return msg;
}

static int borrow(struct lab_node *node, const struct node *plug)
{
	struct loan loan = { .netns = node->netns, .index = wiring_new_index() };
	struct rtnl_link *link;
	struct nl_msg *msg;
	int err = home.rtnl ? 0 : netns_adopt_current(&home), index;

	if (err)
		return err;
	if (strlen(plug->text) >= IFNAMSIZ || rtnl_link_get_kernel(home.rtnl, 0, plug->text, &link))
		return node_fail(
			plug,
			"there is no free interface '%.60s'; \"dctest ports\" lists them, and plugging needs root",
			plug->text);
	err = check_idle(plug, link);
	index = rtnl_link_get_ifindex(link);
	loan.flags = rtnl_link_get_flags(link) & IFF_UP;
	snprintf(loan.name, sizeof(loan.name), "%s", rtnl_link_get_name(link));
	rtnl_link_put(link);
	if (err)
		return err;

	list_push(loans, loan);
	msg = move_request(index, IFF_UP, node->netns);
	nla_put_u32(msg, IFLA_NEW_IFINDEX, loan.index);
	if (!node->open_vswitch)
		nla_put_u32(msg, IFLA_MASTER, LAB_BRIDGE_INDEX);
	err = rtnl_commit(&home, msg, "plug in", plug->text, NULL);
	return err || !CPU_COUNT(&node->cores) ? err : wiring_steer(node, loan.name);
}

/* It may be gone: unplugged, or a veth whose other end was deleted. */
static void hand_back(struct loan *loan)
{
	struct nl_msg *msg = move_request(loan->index, loan->flags, &home);

	nla_put_string(msg, IFLA_IFNAME, loan->name);
	nl_send_sync(loan->netns->rtnl, msg);
	loan->netns = NULL;
}

static bool is_for(const struct loan *loan, const struct lab_node *node, const struct node *plug)
{
	return loan->netns == node->netns && !strcmp(loan->name, plug->text);
}

static bool is_wanted(const struct loan *loan, const struct lab *lab)
{
	list_each(node, lab->nodes) {
		list_each(plug, node->plugs) {
			if (is_for(loan, node, plug))
				return true;
		}
	}
	return false;
}

static bool is_lent(const struct lab_node *node, const struct node *plug)
{
	for (size_t i = 0; i < loans.count; i++) {
		if (is_for(&loans.items[i], node, plug))
			return true;
	}
	return false;
}

int plugs_update(const struct lab *lab)
{
	int err = 0;

	for (size_t i = 0; i < loans.count; i++) {
		if (loans.items[i].netns && !(lab && is_wanted(&loans.items[i], lab)))
			hand_back(&loans.items[i]);
	}
	if (!lab)
		return 0;
	list_each(node, lab->nodes) {
		list_each(plug, node->plugs) {
			if (!err && !is_lent(node, plug))
				err = borrow(node, plug);
		}
	}
	return err;
}
