// SPDX-License-Identifier: GPL-2.0
/* FCoE data frames: each is a whole exchange of a vendor's type, which no target would act on. */
#include <linux/if_ether.h>

#include "fcoe/fc.h"
#include "traffic/header.h"

#define FC_ID_MASK 0xffffff

/* Ports that are logged in send everything to their forwarder. */
static void append_fabric_ethernet(struct header *header, const struct header_config *config,
				   const struct layer *next)
{
	const struct fabric_port *port = &config->stack->fabric_ports[config->tx_port];

	header_put(header, ETH_ALEN, port->forwarder_mac);
	header_put(header, ETH_ALEN, port->mac);
	header_put(header, 2, next->ethertype);
}

const struct layer layer_fabric_ethernet = { .name = "Ethernet", .append = append_fabric_ethernet };

/* Without a login it is the end of the MAC address, as if a fabric had granted that. */
static uint32_t fcid_of(const struct header_config *config, unsigned int port)
{
	if (config->stack->fabric_ports)
		return config->stack->fabric_ports[port].fcid;
	return address_macs(config->seed, port).base & FC_ID_MASK;
}

static void append_fcoe(struct header *header, const struct header_config *config,
			const struct layer *next)
{
	static const uint8_t version[FCOE_HEADER_SIZE - 1];

	header->network_offset = header->length;
	header_put_bytes(header, version, sizeof(version));
	header_put(header, 1, FC_SOF_I3);

	header->transport_offset = header->length;
	header->crc = (struct dctest_crc){ .start = header->length };
	header_put(header, 1, FC_ROUTE_DATA);
	header_put(header, 3, fcid_of(config, config->rx_port));
	header_put(header, 4, fcid_of(config, config->tx_port));
	header_put(header, 1, FC_TYPE_VENDOR);
	header_put(header, 3, FC_CONTROL_ALONE);
	header_put(header, 4, 0);
	/* Switches spread exchanges over their links, so each flow has its own. */
	header_put_field(header, 2,
			 (struct dctest_field){
				 .mode = DCTEST_FIELD_STEP,
				 .step = 1,
				 .count = config->flows < FC_EXCHANGE_NONE ? config->flows
									   : FC_EXCHANGE_NONE,
			 });
	header_put(header, 2, FC_EXCHANGE_NONE);
	header_put(header, 4, 0);

	header->trailer_length = FCOE_TRAILER_SIZE;
	header->trailer[4] = FC_EOF_T;
}

const struct layer layer_fcoe = { .name = "FCoE", .ethertype = ETH_P_FCOE, .append = append_fcoe };
