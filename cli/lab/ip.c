// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "lab/ip.h"
#include "util/units.h"

bool ip_read(const char *text, struct ip *ip)
{
	const char *slash = strchrnul(text, '/');
	enum ip_family family = strchr(text, ':') ? IP_V6 : IP_V4;
	uint64_t length = ip_bits(family);
	char address[INET6_ADDRSTRLEN];
	unsigned char bytes[16];

	if (snprintf(address, sizeof(address), "%.*s", (int)(slash - text), text) >=
		    (int)sizeof(address) ||
	    inet_pton(ip_domain(family), address, bytes) != 1)
		return false;
	if (*slash && (parse_whole(slash + 1, UNIT_NONE, &length) || length > ip_bits(family)))
		return false;

	*ip = (struct ip){ .family = family, .length = length, .set = true };
	for (unsigned int i = 0; i < ip_bits(family) / 8; i++)
		ip->value = ip->value << 8 | bytes[i];
	return true;
}

void ip_bytes(const struct ip *ip, unsigned char bytes[16])
{
	__uint128_t value = ip->value;

	for (unsigned int i = ip_bits(ip->family) / 8; i--; value >>= 8)
		bytes[i] = (unsigned char)value;
}

struct ip_text ip_address_text(const struct ip *ip)
{
	struct ip_text out = {};
	unsigned char bytes[16];

	ip_bytes(ip, bytes);
	if (ip->set)
		inet_ntop(ip_domain(ip->family), bytes, out.text, sizeof(out.text));
	return out;
}

struct ip_text ip_prefix_text(const struct ip *ip)
{
	struct ip_text out = ip_address_text(ip);
	size_t used = strlen(out.text);

	if (ip->set)
		snprintf(out.text + used, sizeof(out.text) - used, "/%u", ip->length);
	return out;
}

__uint128_t ip_host_mask(const struct ip *prefix)
{
	unsigned int bits = ip_bits(prefix->family) - prefix->length;

	return bits ? ~(__uint128_t)0 >> (128 - bits) : 0;
}

bool ip_contains(const struct ip *prefix, const struct ip *address)
{
	return prefix->set && address->set && prefix->family == address->family &&
	       !((prefix->value ^ address->value) & ~ip_host_mask(prefix));
}

bool ip_same(const struct ip *a, const struct ip *b)
{
	return a->set == b->set && a->family == b->family && a->value == b->value &&
	       a->length == b->length;
}
