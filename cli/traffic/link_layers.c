// SPDX-License-Identifier: GPL-2.0
/* Ethernet, its tags, and MPLS. */
#include <linux/if_ether.h>

#include "traffic/header.h"

/* RFC 4814, section 4.3. */
#define MPLS_LABEL_FIRST 16
#define MPLS_LABEL_COUNT ((1U << 20) - MPLS_LABEL_FIRST)

static void put_mac(struct header *header, const struct header_config *config, unsigned int port)
{
	struct mac_range range = address_macs(config->seed, port);

	header_put(header, 3, range.prefix);
	header_put_field(header, 3,
			 (struct dctest_field){
				 .mode = DCTEST_FIELD_STEP,
				 /* A flow keeps its addresses, unless some would then go unused. */
				 .per_frame = config->flows < config->macs,
				 .base = range.base,
				 .step = range.step,
				 .count = header->in_tunnel ? 1 : config->macs,
			 });
}

static void put_ethertype(struct header *header, const struct layer *next)
{
	header_put(header, 2, next ? next->ethertype : ETH_P_802_EX1);
}

static void append_ethernet(struct header *header, const struct header_config *config,
			    const struct layer *next)
{
	const uint8_t *gateway = hosts_next_hop(config->stack->hosts, config->stack->ipv6,
						config->tx_port, config->rx_port);

	if (gateway && !header->in_tunnel)
		header_put_bytes(header, gateway, ETH_ALEN);
	else
		put_mac(header, config, config->rx_port);
	put_mac(header, config, config->tx_port);
	put_ethertype(header, next);
}

const struct layer layer_ethernet = { .name = "Ethernet", .append = append_ethernet };

static void put_tag(struct header *header, const struct stack_options *stack, struct setting vlan,
		    const struct layer *next)
{
	header_put(header, 2, stack->priority.value << 13 | vlan.value);
	put_ethertype(header, next);
}

static void append_vlan(struct header *header, const struct header_config *config,
			const struct layer *next)
{
	put_tag(header, config->stack, stack_vlan(config->stack, config->tx_port), next);
}

const struct layer layer_vlan = { .name = "VLAN", .ethertype = ETH_P_8021Q, .append = append_vlan };

static void append_outer_vlan(struct header *header, const struct header_config *config,
			      const struct layer *next)
{
	put_tag(header, config->stack, stack_outer_vlan(config->stack, config->tx_port), next);
}

const struct layer layer_outer_vlan = {
	.name = "outer VLAN",
	.ethertype = ETH_P_8021AD,
	.append = append_outer_vlan,
};

static void append_mpls(struct header *header, const struct header_config *config,
			const struct layer *next)
{
	const struct stack_options *stack = config->stack;
	unsigned int class = stack->priority.set ? stack->priority.value : stack->dscp.value >> 3;

	header->network_offset = header->length;
	for (size_t i = 0; i < stack->labels.count; i++) {
		struct setting label = stack->labels.items[i];
		bool bottom = i + 1 == stack->labels.count;

		if (!label.set)
			header_vary(header, 20,
				    header_scatter(header, config, MPLS_LABEL_FIRST,
						   MPLS_LABEL_COUNT));
		header_put(header, 4, label.value << 12 | class << 9 | bottom << 8 | HEADER_TTL);
	}
}

const struct layer layer_mpls = {
	.name = "MPLS",
	.ethertype = ETH_P_MPLS_UC,
	.append = append_mpls,
};
