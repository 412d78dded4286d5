// SPDX-License-Identifier: GPL-2.0
/* IPv4 as in RFC 2544, and IPv6 with the extension headers of RFC 5180. */
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <string.h>

#include "traffic/header.h"

#define IPV4_HEADER_SIZE   20
#define IPV6_HEADER_SIZE   40
#define IPV4_DONT_FRAGMENT 0x4000

/* Of a /24: all but the network, the device at .1, and broadcast. */
#define HOST_FIRST 2
#define HOST_COUNT 253
/* A prime, so that with the source ports it gives every flow a tuple of its own. */
#define IPV6_HOST_COUNT 2147483647

#define SPI_FIRST 256

static unsigned int traffic_class(const struct stack_options *stack)
{
	return stack->dscp.value << 2 | stack->ecn;
}

static void put_protocol(struct header *header, const struct layer *next)
{
	header_put(header, 1, next ? next->ip_protocol : IPPROTO_NONE);
}

/* A tunnel's ends stay the same. */
static bool is_tunnel(const struct header *header, const struct header_config *config)
{
	return config->stack->vni.set && !header->in_tunnel;
}

/* The last @bytes of an address, @last, for flows that have used up the source ports. */
static void put_counted_host(struct header *header, const struct header_config *config,
			     unsigned int bytes, uint32_t last)
{
	uint32_t ports = stack_source_ports(config->stack);

	header_put_field(header, bytes,
			 (struct dctest_field){
				 .mode = DCTEST_FIELD_STEP,
				 .base = last,
				 .step = 1,
				 .count = (config->flows - 1) / ports + 1,
				 .repeat = ports,
			 });
}

static const struct host *given_host(const struct header *header,
				     const struct header_config *config, bool is_source)
{
	if (header->in_tunnel)
		return NULL;
	return hosts_get(config->stack->hosts, header->ip_version == 6,
			 is_source ? config->tx_port : config->rx_port);
}

static void put_ipv4_address(struct header *header, const struct header_config *config,
			     uint32_t address, bool is_source)
{
	const struct host *host = given_host(header, config, is_source);
	bool may_vary = !is_tunnel(header, config);

	if (host)
		address = ip_low(&host->address);
	if (may_vary && stack_randomises(config->stack, RANDOM_ADDRESSES)) {
		header_put(header, 3, address >> 8);
		header_put_field(header, 1, header_scatter(header, config, HOST_FIRST, HOST_COUNT));
	} else if (may_vary && is_source) {
		header_put(header, 2, address >> 16);
		put_counted_host(header, config, 2, address & 0xffff);
	} else {
		header_put(header, 4, address);
	}
}

static void begin_ip(struct header *header, unsigned int version)
{
	header->network_offset = header->network_offset ?: header->length;
	header->ip_start = header->length;
	header->ip_version = version;
}

static void append_ipv4(struct header *header, const struct header_config *config,
			const struct layer *next)
{
	unsigned int start = header->length;

	begin_ip(header, 4);
	header_put(header, 2, 0x4500 | traffic_class(config->stack));
	header_put_length(header, 2, start);
	header_put(header, 2, 0); /* identification */
	header_put(header, 2, config->stack->protocol == PROTOCOL_ROCEV2 ? IPV4_DONT_FRAGMENT : 0);
	header_put(header, 1, HEADER_TTL);
	put_protocol(header, next);
	header_put_checksum(header,
			    (struct dctest_checksum){ .start = start, .length = IPV4_HEADER_SIZE });

	header->addresses_start = header->length;
	header->addresses_length = 8;
	put_ipv4_address(header, config, address_ipv4(config->tx_port), true);
	put_ipv4_address(header, config, address_ipv4(config->rx_port), false);
}

const struct layer layer_ipv4 = {
	.name = "IPv4",
	.ethertype = ETH_P_IP,
	.ip_protocol = IPPROTO_IPIP,
	.append = append_ipv4,
};

static void put_ipv6_address(struct header *header, const struct header_config *config,
			     struct in6_addr address, bool is_source)
{
	const struct host *host = given_host(header, config, is_source);
	bool may_vary = !is_tunnel(header, config);
	uint32_t last;

	if (host)
		memcpy(address.s6_addr, host->address.bytes, sizeof(address));
	last = ntohl(address.s6_addr32[3]);
	header_put_bytes(header, address.s6_addr, 12);
	if (may_vary && stack_randomises(config->stack, RANDOM_ADDRESSES))
		header_put_field(header, 4,
				 header_scatter(header, config, HOST_FIRST, IPV6_HOST_COUNT));
	else if (may_vary && is_source)
		put_counted_host(header, config, 4, last);
	else
		header_put(header, 4, last);
}

static void append_ipv6(struct header *header, const struct header_config *config,
			const struct layer *next)
{
	unsigned int start = header->length;

	begin_ip(header, 6);
	header_put(header, 4, 6 << 28 | traffic_class(config->stack) << 20);
	header_put_length(header, 2, start + IPV6_HEADER_SIZE);
	put_protocol(header, next);
	header_put(header, 1, HEADER_TTL);

	header->addresses_start = header->length;
	header->addresses_length = 32;
	put_ipv6_address(header, config, address_ipv6(config->tx_port), true);
	put_ipv6_address(header, config, address_ipv6(config->rx_port), false);
}

const struct layer layer_ipv6 = {
	.name = "IPv6",
	.ethertype = ETH_P_IPV6,
	.ip_protocol = IPPROTO_IPV6,
	.append = append_ipv6,
};

static void append_options(struct header *header, const struct header_config *config,
			   const struct layer *next)
{
	put_protocol(header, next);
	header_put(header, 1, 0);      /* no more than 8 bytes */
	header_put(header, 2, 0x0104); /* PadN */
	header_put(header, 4, 0);
}

/* Segment routing with no segment left, so that the packet goes where it would have gone. */
static void append_routing(struct header *header, const struct header_config *config,
			   const struct layer *next)
{
	put_protocol(header, next);
	header_put(header, 1, 2); /* 16 more bytes */
	header_put(header, 1, 4); /* the type */
	header_put(header, 5, 0);
	header_put_bytes(header, header->bytes + header->addresses_start + 16, 16);
}

/* The first fragment and also the last (RFC 6946). */
static void append_fragment(struct header *header, const struct header_config *config,
			    const struct layer *next)
{
	put_protocol(header, next);
	header_put(header, 3, 0);
	header_put(header, 4, 1); /* identification */
}

static void append_ah(struct header *header, const struct header_config *config,
		      const struct layer *next)
{
	put_protocol(header, next);
	header_put(header, 1, 4); /* 24 bytes */
	header_put(header, 2, 0);
	header_put(header, 4, SPI_FIRST);
	header_put(header, 4, 1); /* sequence number */
	header_put(header, 6, 0); /* a check value of 96 bits */
	header_put(header, 6, 0);
}

/* With no ports to be seen, flows differ in their security association. */
static void append_esp(struct header *header, const struct header_config *config,
		       const struct layer *next)
{
	header_put_field(header, 4, header_scatter(header, config, SPI_FIRST, UDP_SOURCE_COUNT));
	header_put(header, 4, 1); /* sequence number */
}

#define EXTENSION(name_, protocol, append_)                                     \
	{                                                                       \
		.name = (name_), .ip_protocol = (protocol), .append = (append_) \
	}

const struct layer layer_extensions[] = {
	[EXTENSION_HOP_BY_HOP] = EXTENSION("hop-by-hop", IPPROTO_HOPOPTS, append_options),
	[EXTENSION_ROUTING] = EXTENSION("routing", IPPROTO_ROUTING, append_routing),
	[EXTENSION_DESTINATION] = EXTENSION("destination", IPPROTO_DSTOPTS, append_options),
	[EXTENSION_FRAGMENT] = EXTENSION("fragment", IPPROTO_FRAGMENT, append_fragment),
	[EXTENSION_AH] = EXTENSION("AH", IPPROTO_AH, append_ah),
	[EXTENSION_ESP] = EXTENSION("ESP", IPPROTO_ESP, append_esp),
};
