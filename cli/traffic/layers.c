// SPDX-License-Identifier: GPL-2.0
/* The test frame of RFC 2544. Flows differ in the UDP source port, then in the source address. */
#include <linux/if_ether.h>
#include <netinet/in.h>

#include "traffic/header.h"

#define IPV4_HEADER_SIZE 20
#define IPV4_TTL	 10
/* Echo. No device takes it for a tunnel, and decoders try the lower of the two ports first. */
#define UDP_DESTINATION 7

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
				 .count = config->macs,
			 });
}

static void append_ethernet(struct header *header, const struct header_config *config,
			    const struct layer *next)
{
	put_mac(header, config, config->rx_port);
	put_mac(header, config, config->tx_port);
	header_put(header, 2, next ? next->ethertype : ETH_P_802_EX1);
}

const struct layer layer_ethernet = { .append = append_ethernet };

static void append_ipv4(struct header *header, const struct header_config *config,
			const struct layer *next)
{
	unsigned int start = header->length;
	uint32_t source = address_ipv4(config->tx_port);

	header->network_offset = header->network_offset ?: start;
	header_put(header, 2, 0x4500); /* version, header length and class */
	header_put_length(header, 2, start);
	header_put(header, 4, 0); /* identification and fragment */
	header_put(header, 1, IPV4_TTL);
	header_put(header, 1, next ? next->ip_protocol : IPPROTO_NONE);
	header_put_checksum(header,
			    (struct dctest_checksum){ .start = start, .length = IPV4_HEADER_SIZE });

	header->addresses_start = header->length;
	header->addresses_length = 8;
	header_put(header, 2, source >> 16);
	header_put_field(header, 2,
			 (struct dctest_field){
				 .mode = DCTEST_FIELD_STEP,
				 .base = source & 0xffff,
				 .step = 1,
				 .count = (config->flows - 1) / UDP_SOURCE_COUNT + 1,
				 .repeat = UDP_SOURCE_COUNT,
			 });
	header_put(header, 4, address_ipv4(config->rx_port));
}

const struct layer layer_ipv4 = {
	.ethertype = ETH_P_IP,
	.ip_protocol = IPPROTO_IPIP,
	.append = append_ipv4,
};

static void put_source_port(struct header *header, const struct header_config *config)
{
	uint32_t step = address_udp_step(config->seed, config->tx_port, config->rx_port);

	if (config->flows == 1) {
		header_put(header, 2, UDP_SOURCE_FIRST + step);
		return;
	}
	header_put_field(header, 2,
			 (struct dctest_field){
				 .mode = DCTEST_FIELD_SCATTER,
				 .base = UDP_SOURCE_FIRST,
				 .step = step,
				 .count = UDP_SOURCE_COUNT,
			 });
}

static void append_udp(struct header *header, const struct header_config *config,
		       const struct layer *next)
{
	unsigned int start = header->length;

	header->transport_offset = header->transport_offset ?: start;
	put_source_port(header, config);
	header_put(header, 2, UDP_DESTINATION);
	header_put_length(header, 2, start);
	header_put_checksum(header, (struct dctest_checksum){
					    .start = start,
					    .addresses_start = header->addresses_start,
					    .addresses_length = header->addresses_length,
					    .protocol = IPPROTO_UDP,
					    .never_zero = true,
				    });
}

const struct layer layer_udp = { .ip_protocol = IPPROTO_UDP, .append = append_udp };
