/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses that test ports use: those of RFC 2544, and pseudorandom ones as in RFC 4814. */
#ifndef TRAFFIC_ADDRESS_H
#define TRAFFIC_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#define MACS_MAX	   (1U << 24)
#define UDP_SOURCE_FIRST   1024
#define UDP_SOURCE_COUNT   (65536 - UDP_SOURCE_FIRST)
#define DYNAMIC_PORT_FIRST 49152
#define DYNAMIC_PORT_COUNT (65536 - DYNAMIC_PORT_FIRST)

/* Address i is @prefix and then the low 24 bits of @base + @step * i. All of them differ. */
struct mac_range {
	uint32_t prefix;
	uint32_t base;
	uint32_t step;
};

struct mac_range address_macs(uint64_t seed, unsigned int port);
void address_mac(const struct mac_range *range, uint32_t index, uint8_t mac[6]);

/* The first of a port's addresses, in a /24 of its own. */
uint32_t address_ipv4(unsigned int port);

/* The same in a /64 of its own. */
struct in6_addr address_ipv6(unsigned int port);

bool coprime(uint32_t a, uint32_t b);

/* A step that visits each of @count values once. @purpose leaves bits 0-15 and 32-47 clear. */
uint32_t address_step(uint64_t seed, unsigned int tx_port, unsigned int rx_port, uint64_t purpose,
		      uint32_t count);

#endif
