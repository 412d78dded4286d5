// SPDX-License-Identifier: GPL-2.0
/* RFC 826, RFC 4861, and the echoes of RFC 792 and RFC 4443. */
#include <linux/if_ether.h>
#include <net/if_arp.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <string.h>

#include "endpoint/neighbour.h"

#define ARP_SIZE     28
#define ARP_FOR_IPV4 0x000108000604 /* the types and lengths of both kinds of address */

#define ICMP_SIZE	 8
#define ICMP_CHECKSUM_AT 2
#define ND_SIZE		 24
#define ND_OPTION_UNIT	 8
#define ND_HOP_LIMIT	 255
#define ND_SOLICITED	 0x40000000
#define ND_OVERRIDE	 0x20000000

static const struct ip_address all_nodes = { 16, { 0xff, 0x02, [15] = 1 } };
static const struct ip_address unspecified = { .length = 16 };

struct ip_address station_link_local(const struct station *station)
{
	const uint8_t *mac = station->link.source;

	return (struct ip_address){
		16,
		{ 0xfe, 0x80, [8] = mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4],
		  mac[5] },
	};
}

static bool station_owns(const struct station *station, const struct ip_address *address)
{
	const struct host *host = station->hosts[address->length == 16];
	struct ip_address link_local = station_link_local(station);

	return host && (host_owns(host, address) || ip_equal(address, &link_local));
}

static bool is_unicast(const uint8_t *mac)
{
	return !(mac[0] & 1) && packet_number(mac, ETH_ALEN);
}

/* Test frames are built with the first answer, so later ones change nothing. */
static void learn(const struct station *station, const struct packet *packet,
		  const struct ip_address *address, const uint8_t *mac)
{
	struct host *host = station->hosts[address->length == 16];

	if (!host || host->resolved || !ip_equal(&host->gateway, address) || !is_unicast(mac) ||
	    link_vlan_ids(&packet->link) != link_vlan_ids(&station->link))
		return;
	memcpy(host->gateway_mac, mac, ETH_ALEN);
	host->resolved = true;
}

static struct link_header link_back(const struct station *station, const struct packet *packet,
				    const uint8_t *mac)
{
	struct link_header link = packet->link;

	memcpy(link.destination, mac, ETH_ALEN);
	memcpy(link.source, station->link.source, ETH_ALEN);
	return link;
}

static void build_arp(struct packet_builder *builder, struct link_header link, unsigned int opcode,
		      const struct ip_address *sender, const struct ip_address *target)
{
	link.type = ETH_P_ARP;
	packet_begin(builder, &link);
	packet_put(builder, 6, ARP_FOR_IPV4);
	packet_put(builder, 2, opcode);
	packet_put_bytes(builder, link.source, ETH_ALEN);
	packet_put_bytes(builder, sender->bytes, 4);
	packet_put(builder, ETH_ALEN,
		   opcode == ARPOP_REPLY ? packet_number(link.destination, ETH_ALEN) : 0);
	packet_put_bytes(builder, target->bytes, 4);
}

static bool receive_arp(const struct station *station, const struct packet *packet,
			struct packet_builder *answer)
{
	const uint8_t *arp = packet->payload;
	struct ip_address sender, target;

	if (packet->length < ARP_SIZE || packet_number(arp, 6) != ARP_FOR_IPV4)
		return false;
	sender = ip_from_bytes(arp + 14, 4);
	target = ip_from_bytes(arp + 24, 4);
	if (!station_owns(station, &target) || !is_unicast(arp + 8))
		return false;

	/* A request may come from a router's own address, where a reply gives its virtual one. */
	if (packet_number(arp + 6, 2) == ARPOP_REPLY)
		learn(station, packet, &sender, arp + 8);
	if (packet_number(arp + 6, 2) != ARPOP_REQUEST)
		return false;
	build_arp(answer, link_back(station, packet, arp + 8), ARPOP_REPLY, &target, &sender);
	return true;
}

/* A solicitation if @flags is 0, or else an advertisement. A group decides the MAC address. */
static void build_nd(struct packet_builder *builder, struct link_header link, struct ip_header ip,
		     uint32_t flags, const struct ip_address *target)
{
	ip.protocol = IPPROTO_ICMPV6;
	ip.ttl = ND_HOP_LIMIT;
	if (ip.destination.bytes[0] == 0xff)
		packet_group_mac(&ip.destination, link.destination);
	packet_begin_ip(builder, &link, &ip);
	packet_put(builder, 1, flags ? ND_NEIGHBOR_ADVERT : ND_NEIGHBOR_SOLICIT);
	packet_put(builder, 7, flags);
	packet_put_bytes(builder, target->bytes, 16);
	packet_put(builder, 1, flags ? ND_OPT_TARGET_LINKADDR : ND_OPT_SOURCE_LINKADDR);
	packet_put(builder, 1, 1);
	packet_put_bytes(builder, link.source, ETH_ALEN);
	packet_end_ip(builder, ICMP_CHECKSUM_AT);
}

/* Leaves @mac alone if there is no such option. False if the options are malformed. */
static bool find_mac_option(const struct packet *packet, unsigned int type, const uint8_t **mac)
{
	size_t size;

	for (size_t at = ND_SIZE; at < packet->length; at += size) {
		const uint8_t *option = packet->payload + at;

		size = packet->length - at < 2 ? 0 : ND_OPTION_UNIT * option[1];
		if (!size || size > packet->length - at)
			return false;
		if (option[0] == type)
			*mac = option + 2;
	}
	return true;
}

static bool receive_nd(const struct station *station, const struct packet *packet,
		       struct packet_builder *answer)
{
	bool asks = packet->payload[0] == ND_NEIGHBOR_SOLICIT;
	bool probes = ip_equal(&packet->ip.source, &unspecified);
	const uint8_t *mac = packet->link.source;
	struct ip_address target;

	if (packet->length < ND_SIZE || packet->ip.ttl != ND_HOP_LIMIT ||
	    !find_mac_option(packet, asks ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR, &mac))
		return false;
	target = ip_from_bytes(packet->payload + ICMP_SIZE, 16);
	if (!asks)
		learn(station, packet, &target, mac);
	if (!asks || !station_owns(station, &target) || !is_unicast(mac))
		return false;

	build_nd(answer, link_back(station, packet, mac),
		 (struct ip_header){ .source = target,
				     .destination = probes ? all_nodes : packet->ip.source },
		 ND_OVERRIDE | (probes ? 0 : ND_SOLICITED), &target);
	return true;
}

static bool receive_echo(const struct station *station, const struct packet *packet,
			 unsigned int reply_type, struct packet_builder *answer)
{
	struct link_header link = link_back(station, packet, packet->link.source);
	struct ip_header ip = packet->ip;

	if (!station_owns(station, &ip.destination))
		return false;
	ip.source = packet->ip.destination;
	ip.destination = packet->ip.source;
	ip.ttl = PACKET_TTL;
	packet_begin_ip(answer, &link, &ip);
	packet_put(answer, 4, reply_type << 24);
	packet_put_bytes(answer, packet->payload + 4, packet->length - 4);
	packet_end_ip(answer, ICMP_CHECKSUM_AT);
	return true;
}

static bool is_from_group(const struct packet *packet)
{
	return packet->ip.source.bytes[0] >= (packet->ip.source.length == 4 ? 224 : 0xff);
}

bool neighbour_receive(const struct station *station, const struct packet *packet,
		       struct packet_builder *answer)
{
	bool ipv6 = packet->ip.source.length == 16;

	if (!is_unicast(packet->link.source) ||
	    !memcmp(packet->link.source, station->link.source, ETH_ALEN))
		return false;
	if (packet->link.type == ETH_P_ARP)
		return receive_arp(station, packet, answer);

	if (packet->ip.protocol != (ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP) || packet->is_fragment ||
	    packet->length < ICMP_SIZE || packet->payload[1] || is_from_group(packet) ||
	    !packet_checksum_holds(packet))
		return false;
	if (packet->payload[0] == (ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO))
		return receive_echo(station, packet, ipv6 ? ICMP6_ECHO_REPLY : ICMP_ECHOREPLY,
				    answer);
	return ipv6 &&
	       (packet->payload[0] == ND_NEIGHBOR_SOLICIT ||
		packet->payload[0] == ND_NEIGHBOR_ADVERT) &&
	       receive_nd(station, packet, answer);
}

void neighbour_solicit(const struct station *station, const struct host *host,
		       struct packet_builder *question)
{
	struct ip_address group = { 16, { 0xff, 0x02, [11] = 1, 0xff } };
	struct link_header link = station->link;

	if (host->address.length == 4) {
		memset(link.destination, 0xff, ETH_ALEN);
		build_arp(question, link, ARPOP_REQUEST, &host->address, &host->gateway);
		return;
	}
	memcpy(group.bytes + 13, host->gateway.bytes + 13, 3);
	build_nd(question, link,
		 (struct ip_header){ .source = host->address, .destination = group }, 0,
		 &host->gateway);
}
