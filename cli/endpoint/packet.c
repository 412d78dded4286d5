// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#include "endpoint/packet.h"

#define TAG_SIZE	   4
#define IPV4_SIZE	   20
#define IPV6_SIZE	   40
#define IPV4_FRAGMENT_BITS 0x3fff
#define IPV4_DONT_FRAGMENT 0x4000
#define IPV4_ALERT_OPTION  0x94040000
#define IPV6_ALERT_OPTION  0x00050200000100 /* length 0, the option for MLD, and padding */

uint64_t packet_number(const uint8_t *data, unsigned int bytes)
{
	uint64_t value = 0;

	while (bytes--)
		value = value << 8 | *data++;
	return value;
}

struct mac_text mac_format(const uint8_t mac[6])
{
	struct mac_text text;

	snprintf(text.text, sizeof(text.text), "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1],
		 mac[2], mac[3], mac[4], mac[5]);
	return text;
}

static void store(uint8_t *data, unsigned int bytes, uint64_t value)
{
	for (; bytes--; value >>= 8)
		data[bytes] = value;
}

void packet_group_mac(const struct ip_address *group, uint8_t mac[6])
{
	if (group->length == 4)
		store(mac, ETH_ALEN, 0x01005e000000 | (ip_low(group) & 0x7fffff));
	else
		store(mac, ETH_ALEN, 0x333300000000 | ip_low(group));
}

static uint64_t sum_words(const uint8_t *bytes, size_t length)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < length; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	return sum;
}

/* RFC 1071: 0 over bytes that hold their right checksum. */
static uint16_t checksum(uint64_t sum, const uint8_t *bytes, size_t length)
{
	sum += sum_words(bytes, length);
	while (sum >> 16)
		sum = (sum >> 16) + (uint16_t)sum;
	return ~sum;
}

static uint16_t payload_checksum(const struct ip_header *ip, const uint8_t *bytes, size_t length)
{
	uint64_t pseudo = 0;

	if (ip->protocol != IPPROTO_ICMP && ip->protocol != IPPROTO_IGMP)
		pseudo = sum_words(ip->source.bytes, ip->source.length) +
			 sum_words(ip->destination.bytes, ip->destination.length) + ip->protocol +
			 length;
	return checksum(pseudo, bytes, length);
}

bool packet_checksum_holds(const struct packet *packet)
{
	return !payload_checksum(&packet->ip, packet->payload, packet->length);
}

uint32_t link_vlan_ids(const struct link_header *link)
{
	uint32_t ids = 0;

	for (unsigned int i = 0; i < link->tag_count; i++) {
		if (link->tags[i] & 0xfff)
			ids = ids << 12 | (link->tags[i] & 0xfff);
	}
	return ids;
}

bool packet_parse_link(struct packet *packet, const uint8_t *frame, size_t length)
{
	struct link_header *link = &packet->link;
	size_t end = ETH_HLEN;

	*packet = (struct packet){};
	if (length < end)
		return false;
	memcpy(link->destination, frame, ETH_ALEN);
	memcpy(link->source, frame + ETH_ALEN, ETH_ALEN);

	for (;; end += TAG_SIZE) {
		link->type = packet_number(frame + end - 2, 2);
		if ((link->type != ETH_P_8021Q && link->type != ETH_P_8021AD) ||
		    link->tag_count == PACKET_TAGS_MAX || length < end + TAG_SIZE)
			break;
		link->tags[link->tag_count++] = packet_number(frame + end - 2, TAG_SIZE);
	}
	packet->payload = frame + end;
	packet->length = length - end;
	return true;
}

static bool parse_ipv4(struct packet *packet)
{
	const uint8_t *header = packet->payload;
	size_t size, total;

	if (packet->length < IPV4_SIZE || header[0] >> 4 != 4)
		return false;
	size = 4 * (header[0] & 0xf);
	total = packet_number(header + 2, 2);
	if (size < IPV4_SIZE || size > total || total > packet->length || checksum(0, header, size))
		return false;

	packet->ip = (struct ip_header){
		.source = ip_from_bytes(header + 12, 4),
		.destination = ip_from_bytes(header + 16, 4),
		.protocol = header[9],
		.ttl = header[8],
		.class = header[1],
	};
	packet->is_fragment = packet_number(header + 6, 2) & IPV4_FRAGMENT_BITS;
	packet->payload += size;
	packet->length = total - size;
	return true;
}

static bool parse_ipv6(struct packet *packet)
{
	const uint8_t *header = packet->payload;
	size_t size = IPV6_SIZE, total;
	bool has_options;

	if (packet->length < IPV6_SIZE || header[0] >> 4 != 6)
		return false;
	total = IPV6_SIZE + packet_number(header + 4, 2);
	has_options = header[6] == IPPROTO_HOPOPTS;
	if (total > packet->length || (has_options && total < IPV6_SIZE + 8))
		return false;
	if (has_options)
		size += 8 * (header[IPV6_SIZE + 1] + 1);
	if (size > total)
		return false;

	packet->ip = (struct ip_header){
		.source = ip_from_bytes(header + 8, 16),
		.destination = ip_from_bytes(header + 24, 16),
		.protocol = header[has_options ? IPV6_SIZE : 6],
		.ttl = header[7],
		.class = packet_number(header, 2) >> 4,
	};
	packet->is_fragment = packet->ip.protocol == IPPROTO_FRAGMENT;
	packet->payload += size;
	packet->length = total - size;
	return true;
}

bool packet_parse_ip(struct packet *packet)
{
	if (packet->link.type == ETH_P_IP)
		return parse_ipv4(packet);
	return packet->link.type == ETH_P_IPV6 && parse_ipv6(packet);
}

void packet_put_bytes(struct packet_builder *builder, const void *bytes, size_t count)
{
	builder->overflowed |= count > sizeof(builder->bytes) - builder->length;
	if (builder->overflowed)
		return;
	memcpy(builder->bytes + builder->length, bytes, count);
	builder->length += count;
}

void packet_put(struct packet_builder *builder, unsigned int bytes, uint64_t value)
{
	uint8_t data[sizeof(value)];

	store(data, bytes, value);
	packet_put_bytes(builder, data, bytes);
}

void packet_begin(struct packet_builder *builder, const struct link_header *link)
{
	builder->length = 0;
	builder->overflowed = false;
	packet_put_bytes(builder, link->destination, ETH_ALEN);
	packet_put_bytes(builder, link->source, ETH_ALEN);
	for (unsigned int i = 0; i < link->tag_count; i++)
		packet_put(builder, TAG_SIZE, link->tags[i]);
	packet_put(builder, 2, link->type);
}

void packet_begin_ip(struct packet_builder *builder, const struct link_header *link,
		     const struct ip_header *ip)
{
	bool ipv4 = ip->source.length == 4;
	struct link_header typed = *link;

	typed.type = ipv4 ? ETH_P_IP : ETH_P_IPV6;
	packet_begin(builder, &typed);
	builder->ip = *ip;
	builder->ip_start = builder->length;

	if (ipv4) {
		packet_put(builder, 2, (0x45 + ip->router_alert) << 8 | ip->class);
		packet_put(builder, 6, IPV4_DONT_FRAGMENT);
		packet_put(builder, 4, (uint32_t)ip->ttl << 24 | ip->protocol << 16);
	} else {
		packet_put(builder, 4, 6 << 28 | ip->class << 20);
		packet_put(builder, 4, (ip->router_alert ? 0 : ip->protocol) << 8 | ip->ttl);
	}
	packet_put_bytes(builder, ip->source.bytes, ip->source.length);
	packet_put_bytes(builder, ip->destination.bytes, ip->destination.length);
	if (ip->router_alert && ipv4)
		packet_put(builder, 4, IPV4_ALERT_OPTION);
	else if (ip->router_alert)
		packet_put(builder, 8, (uint64_t)ip->protocol << 56 | IPV6_ALERT_OPTION);
	builder->payload_start = builder->length;
}

void packet_end_ip(struct packet_builder *builder, size_t checksum_offset)
{
	uint8_t *header = builder->bytes + builder->ip_start;
	uint8_t *payload = builder->bytes + builder->payload_start;
	size_t total = builder->length - builder->ip_start;
	uint16_t sum = payload_checksum(&builder->ip, payload, total - (payload - header));

	store(payload + checksum_offset, 2,
	      !sum && builder->ip.protocol == IPPROTO_UDP ? 0xffff : sum);
	if (builder->ip.source.length == 4) {
		store(header + 2, 2, total);
		store(header + 10, 2, checksum(0, header, payload - header));
	} else {
		store(header + 4, 2, total - IPV6_SIZE);
	}
}

int packet_send(struct packet_builder *builder, struct dctest *tester, unsigned int port)
{
	if (builder->overflowed)
		return -EMSGSIZE;
	while (builder->length < ETH_ZLEN)
		packet_put(builder, 1, 0);
	return dctest_port_send(tester, port, builder->bytes, builder->length);
}
