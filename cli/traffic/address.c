// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>

#include "traffic/address.h"

#define BENCHMARK_NETWORK	 0xc6120000 /* 198.18.0.0/15 */
#define MAC_GROUP_AND_LOCAL_BITS 0x03

/* Output number @index of SplitMix64. */
static uint64_t random_at(uint64_t seed, uint64_t index)
{
	uint64_t x = seed + (index + 1) * 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

struct mac_range address_macs(uint64_t seed, unsigned int port)
{
	uint64_t random = random_at(seed, port);

	return (struct mac_range){
		.prefix = (random >> 48 & 0xff & ~MAC_GROUP_AND_LOCAL_BITS) << 16 | (port + 1),
		.base = random % MACS_MAX,
		.step = (random >> 24) % MACS_MAX | 1,
	};
}

void address_mac(const struct mac_range *range, uint32_t index, uint8_t mac[6])
{
	uint32_t suffix = range->base + range->step * index;

	for (int i = 0; i < 3; i++) {
		mac[i] = range->prefix >> (16 - 8 * i);
		mac[i + 3] = suffix >> (16 - 8 * i);
	}
}

/* Of a pair, one port is on an input network, 198.18.N.0, and the other on 198.19.N.0. */
uint32_t address_ipv4(unsigned int port)
{
	return BENCHMARK_NETWORK | (port % 2) << 16 | (port / 2 + 1) << 8 | 2;
}

/* Inputs are in one half of 2001:2::/48 and outputs in the other: 2001:2:0:N::, 2001:2:0:800N::. */
struct in6_addr address_ipv6(unsigned int port)
{
	return (struct in6_addr){
		.s6_addr = { 0x20, 0x01, 0, 2, 0, 0, port % 2 << 7, port / 2 + 1, [15] = 2 },
	};
}

bool coprime(uint32_t a, uint32_t b)
{
	while (b) {
		uint32_t rest = a % b;

		a = b;
		b = rest;
	}
	return a == 1;
}

uint32_t address_step(uint64_t seed, unsigned int tx_port, unsigned int rx_port, uint64_t purpose,
		      uint32_t count)
{
	uint64_t path = (uint64_t)(tx_port + 1) << 32 | rx_port;
	uint32_t step = random_at(seed, purpose | path) % count;

	while (!coprime(step, count))
		step++;
	return step;
}
