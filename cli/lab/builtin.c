// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdio.h>
#include <stdlib.h>

#include "lab/builtin.h"
#include "lab/network.h"
#include "util/error.h"

static int check_mtu(unsigned int mtu)
{
	if (mtu < ETH_MIN_MTU || mtu > ETH_MAX_MTU)
		return fail(EXIT_USAGE, "a built-in port's MTU cannot be %u; use %u to %u", mtu,
			    ETH_MIN_MTU, ETH_MAX_MTU);
	return 0;
}

static int check_config(const struct builtin_config *config)
{
	if (!config->port_count || config->port_count > LAB_SWITCH_PORTS_MAX)
		return fail(EXIT_USAGE, "the built-in switch cannot have %u ports; use 1 to %u",
			    config->port_count, LAB_SWITCH_PORTS_MAX);
	return check_mtu(config->mtu);
}

static struct lab_node *add_tester(struct builtin *builtin)
{
	*builtin = (struct builtin){ .lab = xcalloc(1, sizeof(*builtin->lab)) };
	return lab_add_node(builtin->lab, "tester", LAB_HOST);
}

static void number_ports(const struct lab_node *node)
{
	for (unsigned int i = 0; i < node->ports.count; i++)
		snprintf(node->ports.items[i]->name, LAB_PORT_NAME_SIZE, "p%u", i + 1);
}

static int build(struct builtin *builtin, const struct lab_node *tester, const char *name)
{
	int err;

	list_each(node, builtin->lab->nodes)
		number_ports(node);
	err = network_build(builtin->lab, NULL);
	if (err) {
		failure_add_context("%s", name);
		builtin_destroy(builtin);
		return err;
	}
	builtin->tester_netns_fd = tester->netns->fd;
	builtin->port_count = tester->ports.count;
	builtin->port_names = xcalloc(builtin->port_count, sizeof(char *));
	for (unsigned int i = 0; i < builtin->port_count; i++)
		builtin->port_names[i] = tester->ports.items[i]->name;
	return 0;
}

int builtin_switch_create(struct builtin *builtin, const struct builtin_config *config)
{
	const struct wire egress = {
		.shaper = { config->shaped_bps, config->burst_bytes, config->buffer_bytes },
		.mtu = config->mtu,
	};
	struct lab_node *tester;
	int err = check_config(config);

	if (err)
		return err;
	tester = add_tester(builtin);
	builtin->device = lab_add_node(builtin->lab, LAB_BRIDGE, LAB_SWITCH);
	for (unsigned int i = 0; i < config->port_count; i++) {
		struct lab_link *link = lab_add_link(builtin->lab, tester, builtin->device,
						     &egress);

		link->ends[0].wire = (struct wire){ .mtu = config->mtu + config->spare_mtu };
	}
	return build(builtin, tester, "built-in switch");
}

int builtin_switch_power(const struct builtin *builtin, bool on)
{
	return wiring_set_up(builtin->device, LAB_BRIDGE_INDEX, on);
}

int builtin_cable_create(struct builtin *builtin, unsigned int mtu)
{
	struct lab_node *tester;
	int err = check_mtu(mtu);

	if (err)
		return err;
	tester = add_tester(builtin);
	lab_add_link(builtin->lab, tester, tester, &(struct wire){ .mtu = mtu });
	return build(builtin, tester, "built-in cable");
}

void builtin_destroy(struct builtin *builtin)
{
	network_release(builtin->lab, NULL);
	lab_free(builtin->lab);
	free(builtin->port_names);
	*builtin = (struct builtin){};
}
