// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <netinet/in.h>

#include "capture/summary.h"
#include "endpoint/packet.h"
#include "util/macros.h"

struct name {
	unsigned int number;
	const char *text;
};

static const struct name types[] = {
	{ ETH_P_IP, "bad IPv4" },
	{ ETH_P_IPV6, "bad IPv6" },
	{ ETH_P_ARP, "ARP" },
	{ ETH_P_MPLS_UC, "MPLS" },
	{ ETH_P_PAUSE, "pause" },
	{ ETH_P_SLOW, "LACP" },
	{ ETH_P_LLDP, "LLDP" },
	{ ETH_P_1588, "PTP" },
	{ ETH_P_FCOE, "FCoE" },
	{ ETH_P_FIP, "FIP" },
	{},
};

static const struct name protocols[] = {
	{ IPPROTO_ICMP, "ICMP" }, { IPPROTO_IGMP, "IGMP" },	{ IPPROTO_TCP, "TCP" },
	{ IPPROTO_UDP, "UDP" },	  { IPPROTO_ICMPV6, "ICMPv6" }, {},
};

static const char *find_name(const struct name *names, unsigned int number)
{
	while (names->text && names->number != number)
		names++;
	return names->text;
}

static void print_ip(FILE *out, const struct packet *packet)
{
	const struct ip_header *ip = &packet->ip;
	const char *name = find_name(protocols, ip->protocol);

	fprintf(out, " %s > %s", ip_format(&ip->source).text, ip_format(&ip->destination).text);
	if (name)
		fprintf(out, " %s", name);
	else
		fprintf(out, " protocol %u", ip->protocol);

	if (packet->is_fragment)
		fputs(" fragment", out);
	else if (packet->length >= 4 &&
		 (ip->protocol == IPPROTO_UDP || ip->protocol == IPPROTO_TCP))
		fprintf(out, " %u > %u", (unsigned int)packet_number(packet->payload, 2),
			(unsigned int)packet_number(packet->payload + 2, 2));
	else if (packet->length && name)
		fprintf(out, " type %u", packet->payload[0]);
}

void summary_print(FILE *out, const uint8_t *frame, size_t length)
{
	struct packet packet;
	const struct link_header *link = &packet.link;

	if (!packet_parse_link(&packet, frame, length)) {
		fputs("runt", out);
		return;
	}
	fprintf(out, "%s > %s", mac_format(link->source).text, mac_format(link->destination).text);
	for (unsigned int i = 0; i < link->tag_count; i++)
		fprintf(out, " vlan %u priority %u", link->tags[i] & 0xfff,
			link->tags[i] >> 13 & 7);

	if (packet_parse_ip(&packet))
		print_ip(out, &packet);
	else if (find_name(types, link->type))
		fprintf(out, " %s", find_name(types, link->type));
	else
		fprintf(out, " type 0x%04x", link->type);
}
