// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <string.h>

#include "traffic/hosts.h"

struct host *hosts_get(const struct hosts *hosts, bool ipv6, unsigned int port)
{
	return hosts && hosts->of[ipv6] && port < hosts->port_count ? &hosts->of[ipv6][port] : NULL;
}

const uint8_t *hosts_next_hop(const struct hosts *hosts, bool ipv6, unsigned int tx_port,
			      unsigned int rx_port)
{
	const struct host *from = hosts_get(hosts, ipv6, tx_port);
	const struct host *to = hosts_get(hosts, ipv6, rx_port);

	if (!from || !from->resolved || (to && to != from && host_on_link(from, &to->address)))
		return NULL;
	return from->gateway_mac;
}

static bool share_prefix(const struct ip_address *a, const struct ip_address *b, unsigned int bits)
{
	unsigned int whole = bits / 8;

	return a->length == b->length && !memcmp(a->bytes, b->bytes, whole) &&
	       !(bits % 8 && (a->bytes[whole] ^ b->bytes[whole]) >> (8 - bits % 8));
}

bool host_on_link(const struct host *host, const struct ip_address *address)
{
	return share_prefix(&host->address, address, host->prefix);
}

bool host_owns(const struct host *host, const struct ip_address *address)
{
	return share_prefix(&host->address, address, 8 * host->address.length - 32) &&
	       ip_low(address) - ip_low(&host->address) < host->count;
}

bool ip_equal(const struct ip_address *a, const struct ip_address *b)
{
	return share_prefix(a, b, 8 * a->length);
}

struct ip_address ip_from_bytes(const uint8_t *bytes, unsigned int length)
{
	struct ip_address address = { .length = length };

	memcpy(address.bytes, bytes, length);
	return address;
}

uint32_t ip_low(const struct ip_address *address)
{
	uint32_t low;

	memcpy(&low, address->bytes + address->length - sizeof(low), sizeof(low));
	return ntohl(low);
}

struct ip_text ip_format(const struct ip_address *address)
{
	struct ip_text text = {};

	inet_ntop(address->length == 4 ? AF_INET : AF_INET6, address->bytes, text.text,
		  sizeof(text.text));
	return text;
}

bool ip_parse(const char *text, struct ip_address *address)
{
	bool ipv6 = strchr(text, ':');

	*address = (struct ip_address){ .length = ipv6 ? 16 : 4 };
	return inet_pton(ipv6 ? AF_INET6 : AF_INET, text, address->bytes) == 1;
}
