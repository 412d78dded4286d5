// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <linux/pkt_sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "lab/builtin.h"
#include "lab/link.h"
#include "util/alloc.h"
#include "util/error.h"

#define TAGS_BYTES 8

/* Set before any link exists, so that none ever says anything of its own. */
static const struct sysctl silence[] = {
	{ "ipv6/conf/default/disable_ipv6", "1" },
	/* A snooping bridge joins 224.0.0.106 and would report it. */
	{ "ipv4/igmp_link_local_mcast_reports", "0" },
	/* With these on, a bridge drops and trims frames by their IP headers. */
	{ "bridge/bridge-nf-call-iptables", "0" },
	{ "bridge/bridge-nf-call-ip6tables", "0" },
	{ "bridge/bridge-nf-call-arptables", "0" },
	{}
};

static void name_ports(struct builtin *builtin, unsigned int count)
{
	*builtin = (struct builtin){
		.tester_netns_fd = -1,
		.switch_netns_fd = -1,
		.port_count = count,
		.port_names = xcalloc(count, sizeof(char *)),
	};
	for (unsigned int i = 0; i < count; i++)
		builtin->port_names[i] = xasprintf("p%u", i + 1);
}

static int check_mtu(unsigned int mtu)
{
	if (mtu < ETH_MIN_MTU || mtu > ETH_MAX_MTU)
		return fail(EXIT_USAGE, "a built-in port's MTU cannot be %u; use %u to %u", mtu,
			    ETH_MIN_MTU, ETH_MAX_MTU);
	return 0;
}

static int check_config(const struct builtin_config *config)
{
	if (!config->port_count || config->port_count > BUILTIN_MAX_PORTS)
		return fail(EXIT_USAGE, "the built-in switch cannot have %u ports; use 1 to %u",
			    config->port_count, BUILTIN_MAX_PORTS);
	return check_mtu(config->mtu);
}

static int shape_egress(const struct link_end *port, const struct builtin_config *config)
{
	/* tbf drops any frame that is larger than its burst. */
	unsigned int largest = config->mtu + ETH_HLEN + TAGS_BYTES + WIRE_OVERHEAD_BYTES;
	struct shaper shaper = {
		.wire_bps = config->shaped_bps,
		.burst_bytes = MAX(config->burst_bytes, 2 * largest),
		.buffer_bytes = MAX(config->buffer_bytes, 4 * largest),
	};

	return config->shaped_bps ? link_shape(port, &shaper, TC_H_ROOT) : 0;
}

static int build_switch(const struct builtin *builtin, struct netns *tester, struct netns *device,
			const struct builtin_config *config)
{
	/*
	 * The bridge comes first so that the ends of a veth differ in their index. The kernel takes
	 * ends with one index for a physical link, whose carrier it may leave unseen for a second.
	 */
	struct link_end bridge = { device, BUILTIN_BRIDGE };
	int err = link_add_bridge(&bridge) ?: link_set_up(&bridge, NULL);

	for (unsigned int i = 0; i < builtin->port_count && !err; i++) {
		struct link_end near = { tester, builtin->port_names[i] };
		struct link_end far = { device, builtin->port_names[i] };

		err = link_add_veth(&near, &far, config->mtu) ?:
			      shape_egress(&far, config)      ?:
			      link_set_up(&near, NULL)	      ?:
								link_set_up(&far, BUILTIN_BRIDGE);
		if (!err && config->spare_mtu)
			err = link_set_mtu(&near, config->mtu + config->spare_mtu);
	}
	return err ?: links_wait_ready(tester) ?: links_wait_ready(device);
}

int builtin_switch_create(struct builtin *builtin, const struct builtin_config *config)
{
	struct netns tester = { .fd = -1 }, device = { .fd = -1 };
	int err = check_config(config);

	if (err)
		return err;
	name_ports(builtin, config->port_count);
	err = netns_create(&tester, silence)	     ?:
		      netns_create(&device, silence) ?:
		      build_switch(builtin, &tester, &device, config);
	builtin->tester_netns_fd = netns_release(&tester);
	builtin->switch_netns_fd = device.fd;
	builtin->switch_rtnl = device.rtnl;
	if (err) {
		failure_add_context("built-in switch");
		builtin_destroy(builtin);
	}
	return err;
}

static struct netns switch_netns(const struct builtin *builtin)
{
	return (struct netns){ .fd = builtin->switch_netns_fd, .rtnl = builtin->switch_rtnl };
}

int builtin_switch_power(const struct builtin *builtin, bool on)
{
	struct netns device = switch_netns(builtin);
	struct link_end bridge = { &device, BUILTIN_BRIDGE };

	return on ? link_set_up(&bridge, NULL) : link_set_down(&bridge);
}

static int build_cable(const struct builtin *builtin, struct netns *tester, unsigned int mtu)
{
	struct link_end one = { tester, builtin->port_names[0] };
	struct link_end other = { tester, builtin->port_names[1] };

	return link_add_veth(&one, &other, mtu)	 ?:
		       link_set_up(&one, NULL)	 ?:
		       link_set_up(&other, NULL) ?:
						   links_wait_ready(tester);
}

int builtin_cable_create(struct builtin *builtin, unsigned int mtu)
{
	struct netns tester;
	int err = check_mtu(mtu);

	if (err)
		return err;
	name_ports(builtin, 2);
	err = netns_create(&tester, silence) ?: build_cable(builtin, &tester, mtu);
	builtin->tester_netns_fd = netns_release(&tester);
	if (err) {
		failure_add_context("built-in cable");
		builtin_destroy(builtin);
	}
	return err;
}

void builtin_destroy(struct builtin *builtin)
{
	struct netns device = switch_netns(builtin);

	if (builtin->tester_netns_fd >= 0)
		close(builtin->tester_netns_fd);
	netns_destroy(&device);
	for (unsigned int i = 0; i < builtin->port_count; i++)
		free(builtin->port_names[i]);
	free(builtin->port_names);
	*builtin = (struct builtin){ .tester_netns_fd = -1, .switch_netns_fd = -1 };
}
