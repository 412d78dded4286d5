// SPDX-License-Identifier: GPL-2.0
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <nftables/libnftables.h>
#include <stdlib.h>
#include <string.h>

#include "lab/builtin_features.h"
#include "lab/netns.h"
#include "util/alloc.h"
#include "util/error.h"

#define LAST_MEMBER_COUNT 2
/* A new querier floods for as long as it allows hosts to answer. */
#define RESPONSE_CENTIS 20

/* An MLD querier needs an address. */
static const struct sysctl link_local_address[] = {
	{ "ipv6/conf/" BUILTIN_BRIDGE "/accept_dad", "0" },
	{ "ipv6/conf/" BUILTIN_BRIDGE "/router_solicitations", "0" },
	{ "ipv6/conf/" BUILTIN_BRIDGE "/disable_ipv6", "0" },
	{}
};

static int put_settings(struct nl_msg *msg, unsigned int igmp_version)
{
	return nla_put_u32(msg, IFLA_BR_MCAST_HASH_MAX, BUILTIN_GROUPS) ||
	       nla_put_u32(msg, IFLA_BR_MCAST_LAST_MEMBER_CNT, LAST_MEMBER_COUNT) ||
	       nla_put_u64(msg, IFLA_BR_MCAST_LAST_MEMBER_INTVL,
			   BUILTIN_LEAVE_CENTIS / LAST_MEMBER_COUNT) ||
	       nla_put_u64(msg, IFLA_BR_MCAST_QUERY_RESPONSE_INTVL, RESPONSE_CENTIS) ||
	       nla_put_u8(msg, IFLA_BR_MCAST_IGMP_VERSION, igmp_version) ||
	       nla_put_u8(msg, IFLA_BR_MCAST_MLD_VERSION, 2);
}

static int put_querier(struct nl_msg *msg, unsigned int igmp_version)
{
	return nla_put_u8(msg, IFLA_BR_MCAST_QUERIER, 1);
}

static int change_bridge(const struct builtin *builtin, unsigned int igmp_version,
			 int (*put)(struct nl_msg *msg, unsigned int igmp_version))
{
	struct nl_msg *msg = must_alloc(nlmsg_alloc_simple(RTM_NEWLINK, 0));
	struct ifinfomsg header = {};
	struct nlattr *info, *data;
	int err;

	err = nlmsg_append(msg, &header, sizeof(header), NLMSG_ALIGNTO) ||
	      nla_put_string(msg, IFLA_IFNAME, BUILTIN_BRIDGE);
	info = must_alloc(nla_nest_start(msg, IFLA_LINKINFO));
	err = err || nla_put_string(msg, IFLA_INFO_KIND, "bridge");
	data = must_alloc(nla_nest_start(msg, IFLA_INFO_DATA));
	if (err || put(msg, igmp_version) || nla_nest_end(msg, data) || nla_nest_end(msg, info))
		bug("the bridge's settings do not fit a message");

	err = nl_send_sync(builtin->switch_rtnl, msg);
	if (err < 0)
		return fail(EXIT_UNMEASURED, "built-in switch: cannot turn snooping on: %s",
			    nl_geterror(err));
	return 0;
}

static int give_address(void *context)
{
	return netns_apply_sysctls(link_local_address);
}

int builtin_switch_snoop(const struct builtin *builtin, bool ipv6, unsigned int igmp_version)
{
	int err = change_bridge(builtin, igmp_version, put_settings);

	if (!err && ipv6)
		err = netns_call(builtin->switch_netns_fd, give_address, NULL);
	return err ?: change_bridge(builtin, igmp_version, put_querier);
}

static int load_rules(void *text)
{
	struct nft_ctx *nft = must_alloc(nft_ctx_new(NFT_CTX_DEFAULT));
	int err = 0;

	nft_ctx_buffer_error(nft);
	if (nft_run_cmd_from_buffer(nft, text)) {
		const char *reason = nft_ctx_get_error_buffer(nft);

		err = fail(
			EXIT_UNMEASURED,
			"built-in switch: nftables refuses its rules (%.*s); name ports of your own",
			(int)strcspn(reason, "\n"), reason);
	}
	nft_ctx_free(nft);
	return err;
}

int builtin_switch_filter(const struct builtin *builtin, unsigned int port, const char *hook,
			  const char *rules)
{
	const char *name = builtin->port_names[port];
	char *text = xasprintf(
		"table netdev dctest { chain %s_%s { type filter hook %s device %s priority 0;\n%s\n}; }",
		name, hook, hook, name, rules);
	int err = netns_call(builtin->switch_netns_fd, load_rules, text);

	free(text);
	return err;
}
