/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses and prefixes of either family, as numbers. */
#ifndef LAB_IP_H
#define LAB_IP_H

#include <arpa/inet.h>
#include <stdbool.h>

enum ip_family {
	IP_V4,
	IP_V6,
	IP_FAMILIES,
};

struct ip {
	__uint128_t value;
	enum ip_family family;
	unsigned int length;
	bool set;
};

struct ip_text {
	char text[INET6_ADDRSTRLEN + 4];
};

static inline unsigned int ip_bits(enum ip_family family)
{
	return family == IP_V4 ? 32 : 128;
}

static inline int ip_domain(enum ip_family family)
{
	return family == IP_V4 ? AF_INET : AF_INET6;
}

/* ADDRESS or ADDRESS/LENGTH. */
bool ip_read(const char *text, struct ip *ip);
void ip_bytes(const struct ip *ip, unsigned char bytes[16]);

/* Both are empty for an address that is not set. */
struct ip_text ip_address_text(const struct ip *ip);
struct ip_text ip_prefix_text(const struct ip *ip);

/* The bits that the prefix leaves free. */
__uint128_t ip_host_mask(const struct ip *prefix);
bool ip_contains(const struct ip *prefix, const struct ip *address);
bool ip_same(const struct ip *a, const struct ip *b);

#endif
