// SPDX-License-Identifier: GPL-2.0
#include <linux/if_link.h>
#include <stdlib.h>

#include "lab/builtin_features.h"
#include "lab/network.h"
#include "lab/rtnl.h"
#include "lab/rules.h"

#define LAST_MEMBER_COUNT 2
/* A new querier floods for as long as it allows hosts to answer. */
#define RESPONSE_CENTIS 20

/* An MLD querier needs an address. */
static const struct sysctl link_local_address[] = {
	{ "ipv6/conf/" LAB_BRIDGE "/accept_dad", "0" },
	{ "ipv6/conf/" LAB_BRIDGE "/router_solicitations", "0" },
	{ "ipv6/conf/" LAB_BRIDGE "/disable_ipv6", "0" },
	{}
};

static int commit(const struct builtin *builtin, const struct bridge_change *change)
{
	return rtnl_check(wiring_commit_change(builtin->device, change), "turn on snooping in",
			  "the built-in switch", NULL);
}

static int set_snooping(const struct builtin *builtin, unsigned int igmp_version)
{
	struct bridge_change change = wiring_begin_change();
	struct nl_msg *msg = change.msg;

	nla_put_u32(msg, IFLA_BR_MCAST_HASH_MAX, BUILTIN_GROUPS);
	nla_put_u32(msg, IFLA_BR_MCAST_LAST_MEMBER_CNT, LAST_MEMBER_COUNT);
	nla_put_u64(msg, IFLA_BR_MCAST_LAST_MEMBER_INTVL, BUILTIN_LEAVE_CENTIS / LAST_MEMBER_COUNT);
	nla_put_u64(msg, IFLA_BR_MCAST_QUERY_RESPONSE_INTVL, RESPONSE_CENTIS);
	nla_put_u8(msg, IFLA_BR_MCAST_IGMP_VERSION, igmp_version);
	nla_put_u8(msg, IFLA_BR_MCAST_MLD_VERSION, 2);
	return commit(builtin, &change);
}

static int start_querier(const struct builtin *builtin)
{
	struct bridge_change change = wiring_begin_change();

	nla_put_u8(change.msg, IFLA_BR_MCAST_QUERIER, 1);
	return commit(builtin, &change);
}

static int give_address(void *context)
{
	return netns_apply_sysctls(link_local_address);
}

int builtin_switch_snoop(const struct builtin *builtin, bool ipv6, unsigned int igmp_version)
{
	int err = set_snooping(builtin, igmp_version);

	if (!err && ipv6)
		err = netns_call(builtin->device->netns->fd, give_address, NULL);
	return err ?: start_querier(builtin);
}

int builtin_switch_filter(const struct builtin *builtin, unsigned int port, const char *hook,
			  const char *rules)
{
	const char *name = builtin->port_names[port];
	char *text = xasprintf(
		"table netdev dctest { chain %s_%s { type filter hook %s device %s priority 0;\n%s\n}; }",
		name, hook, hook, name, rules);
	int err = rules_run(builtin->device->netns, text, "give the built-in switch its rules",
			    "name ports of your own");

	free(text);
	return err;
}
