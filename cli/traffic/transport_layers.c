// SPDX-License-Identifier: GPL-2.0
/* UDP and TCP, in whose source port flows differ, and what travels over UDP. */
#include <netinet/in.h>
#include <string.h>

#include "traffic/header.h"

/* Echo. No device takes it for a tunnel, and decoders try the lower of the two ports first. */
#define DESTINATION_PORT 7
#define VXLAN_PORT	 4789
#define ROCEV2_PORT	 4791

#define TCP_ACK 0x10

#define BTH_SEND_ONLY	  0x04 /* of a reliable connection */
#define BTH_DEFAULT_PKEY  0xffff
#define BTH_QUEUE_PAIR	  0x11 /* 0 and 1 are for management */
#define ICRC_SIZE	  4
#define ICRC_LEADING_ONES 8

static void put_test_ports(struct header *header, const struct header_config *config)
{
	struct setting destination = config->stack->destination_port;

	header_put_field(header, 2,
			 header_scatter(header, config, UDP_SOURCE_FIRST, UDP_SOURCE_COUNT));
	if (stack_randomises(config->stack, RANDOM_PORTS))
		header_put_field(header, 2,
				 header_scatter(header, config, 1, DYNAMIC_PORT_FIRST - 1));
	else
		header_put(header, 2, destination.set ? destination.value : DESTINATION_PORT);
}

static void put_transport_checksum(struct header *header, unsigned int start, uint8_t protocol)
{
	header_put_checksum(header, (struct dctest_checksum){
					    .start = start,
					    .addresses_start = header->addresses_start,
					    .addresses_length = header->addresses_length,
					    .protocol = protocol,
					    .never_zero = protocol == IPPROTO_UDP,
				    });
}

static void append_udp(struct header *header, const struct header_config *config,
		       const struct layer *next)
{
	unsigned int start = header->length;

	header->transport_offset = header->transport_offset ?: start;
	if (next) {
		header_put_field(header, 2,
				 header_scatter(header, config, DYNAMIC_PORT_FIRST,
						DYNAMIC_PORT_COUNT));
		header_put(header, 2, next->udp_port);
	} else {
		put_test_ports(header, config);
	}
	header_put_length(header, 2, start);

	/* VXLAN and RoCEv2 go without a checksum, but IPv6 demands one. */
	if (next && header->ip_version == 4)
		header_put(header, 2, 0);
	else
		put_transport_checksum(header, start, IPPROTO_UDP);
}

const struct layer layer_udp = { .name = "UDP", .ip_protocol = IPPROTO_UDP, .append = append_udp };

/* A segment from the middle of a connection that was never opened. */
static void append_tcp(struct header *header, const struct header_config *config,
		       const struct layer *next)
{
	unsigned int start = header->length;

	header->transport_offset = header->transport_offset ?: start;
	put_test_ports(header, config);
	header_put(header, 4, 1); /* sequence number */
	header_put(header, 4, 1); /* acknowledgement */
	header_put(header, 2, 5 << 12 | TCP_ACK);
	header_put(header, 2, 0xffff); /* window */
	put_transport_checksum(header, start, IPPROTO_TCP);
	header_put(header, 2, 0); /* urgent pointer */
}

const struct layer layer_tcp = { .name = "TCP", .ip_protocol = IPPROTO_TCP, .append = append_tcp };

static void append_vxlan(struct header *header, const struct header_config *config,
			 const struct layer *next)
{
	header_put(header, 4, 0x08000000); /* the VNI is valid */
	header_put(header, 4, config->stack->vni.value << 8);
	header->in_tunnel = true;
}

const struct layer layer_vxlan = { .name = "VXLAN",
				   .udp_port = VXLAN_PORT,
				   .append = append_vxlan };

/* The ICRC takes all that a network may change as ones. */
static void mask_variant_bits(struct header *header, unsigned int bth_start)
{
	static const uint8_t ipv4[] = { [1] = 0xff, [8] = 0xff, [10] = 0xff, [11] = 0xff };
	static const uint8_t ipv6[] = { 0x0f, 0xff, 0xff, 0xff, [7] = 0xff };

	if (header->ip_version == 4)
		memcpy(header->crc_ones + header->ip_start, ipv4, sizeof(ipv4));
	else
		memcpy(header->crc_ones + header->ip_start, ipv6, sizeof(ipv6));
	memset(header->crc_ones + bth_start - 2, 0xff, 2); /* UDP's checksum */
	header->crc_ones[bth_start + 4] = 0xff;
}

static void append_rocev2(struct header *header, const struct header_config *config,
			  const struct layer *next)
{
	mask_variant_bits(header, header->length);
	header_put(header, 2, BTH_SEND_ONLY << 8);
	header_put(header, 2, BTH_DEFAULT_PKEY);
	header_put(header, 4, BTH_QUEUE_PAIR);
	header_put(header, 4, 0); /* sequence number */

	header->trailer_length = ICRC_SIZE;
	header->crc = (struct dctest_crc){
		.start = header->ip_start,
		.leading_ones = ICRC_LEADING_ONES,
		.ones = header->crc_ones,
	};
}

const struct layer layer_rocev2 = {
	.name = "RoCEv2",
	.udp_port = ROCEV2_PORT,
	.append = append_rocev2,
};
