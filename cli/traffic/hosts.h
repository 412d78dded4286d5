/* SPDX-License-Identifier: GPL-2.0 */
/* The IP addresses that the user gives ports, in place of the usual ones. */
#ifndef TRAFFIC_HOSTS_H
#define TRAFFIC_HOSTS_H

#include <stdbool.h>
#include <stdint.h>

struct ip_address {
	uint8_t length; /* 4 or 16; 0 for no address */
	uint8_t bytes[16];
};

/* One port in one version of IP. */
struct host {
	struct ip_address address;
	unsigned int prefix;
	uint32_t count; /* of the addresses, from that one upwards, that its flows use */
	struct ip_address gateway;
	uint8_t gateway_mac[6];
	bool resolved;
};

/* Indexed by whether it is IPv6, and then by port. */
struct hosts {
	struct host *of[2]; /* NULL for a version that has no addresses */
	unsigned int port_count;
};

/* NULL if there is none. @hosts may be NULL. */
struct host *hosts_get(const struct hosts *hosts, bool ipv6, unsigned int port);

/* The gateway's MAC address if frames between these ports go by it, or else NULL. */
const uint8_t *hosts_next_hop(const struct hosts *hosts, bool ipv6, unsigned int tx_port,
			      unsigned int rx_port);

bool host_on_link(const struct host *host, const struct ip_address *address);
bool host_owns(const struct host *host, const struct ip_address *address);

/* False unless @text is an address of either version. */
bool ip_parse(const char *text, struct ip_address *address);
bool ip_equal(const struct ip_address *a, const struct ip_address *b);
struct ip_address ip_from_bytes(const uint8_t *bytes, unsigned int length);
/* The last 32 bits, which are all of an IPv4 address. */
uint32_t ip_low(const struct ip_address *address);

struct ip_text {
	char text[46];
};

struct ip_text ip_format(const struct ip_address *address);

#endif
