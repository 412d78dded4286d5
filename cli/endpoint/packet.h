/* SPDX-License-Identifier: GPL-2.0 */
/* Taking apart frames that anybody may have sent, and building single frames of protocols. */
#ifndef ENDPOINT_PACKET_H
#define ENDPOINT_PACKET_H

#include <dctest/dctest.h>

#include "traffic/hosts.h"

#define PACKET_TAGS_MAX 2
#define PACKET_TTL	64

struct link_header {
	uint8_t destination[6];
	uint8_t source[6];
	uint32_t tags[PACKET_TAGS_MAX]; /* each a type, and then priority and ID */
	unsigned int tag_count;
	uint16_t type;
};

struct ip_header {
	struct ip_address source;
	struct ip_address destination;
	uint8_t protocol;
	uint8_t ttl;
	uint8_t class;
	bool router_alert; /* only for building, as IGMP and MLD need it */
};

struct packet {
	struct link_header link;
	struct ip_header ip;
	bool is_fragment;
	/* What follows the headers parsed so far. It lies wholly within the frame. */
	const uint8_t *payload;
	size_t length;
};

/* The IDs that put a frame in a VLAN. Priorities do not, nor does a tag with the ID 0. */
uint32_t link_vlan_ids(const struct link_header *link);

/* False if the frame is too short. */
bool packet_parse_link(struct packet *packet, const uint8_t *frame, size_t length);

/*
 * Goes on past an IP header and any hop-by-hop options, and drops the frame's padding. False, with
 * the payload as it was, for another type, a wrong header checksum or an impossible length.
 */
bool packet_parse_ip(struct packet *packet);

/* Of an IP packet's payload: ICMP, IGMP, UDP or TCP. */
bool packet_checksum_holds(const struct packet *packet);

/* @bytes, at most 8, in network order. */
uint64_t packet_number(const uint8_t *data, unsigned int bytes);

struct mac_text {
	char text[18];
};

struct mac_text mac_format(const uint8_t mac[6]);

/* The MAC address of an IPv4 or IPv6 group. */
void packet_group_mac(const struct ip_address *group, uint8_t mac[6]);

/* A frame being built. Whatever does not fit makes packet_send() refuse it. */
struct packet_builder {
	uint8_t bytes[DCTEST_SIZE_MAX];
	size_t length;
	bool overflowed;
	struct ip_header ip;
	size_t ip_start;
	size_t payload_start;
};

void packet_begin(struct packet_builder *builder, const struct link_header *link);
void packet_put(struct packet_builder *builder, unsigned int bytes, uint64_t value);
void packet_put_bytes(struct packet_builder *builder, const void *bytes, size_t count);

/* The same for an IP packet, whose version sets the type. */
void packet_begin_ip(struct packet_builder *builder, const struct link_header *link,
		     const struct ip_header *ip);

/* Fills in the lengths and checksums. The payload's own, so far 0, is at @checksum_offset in it. */
void packet_end_ip(struct packet_builder *builder, size_t checksum_offset);

/* Pads the frame to Ethernet's least size. Returns as dctest_port_send() does. */
int packet_send(struct packet_builder *builder, struct dctest *tester, unsigned int port);

#endif
