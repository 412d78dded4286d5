// SPDX-License-Identifier: GPL-2.0
#include <netinet/in.h>
#include <string.h>

#include "endpoint/igmp.h"
#include "util/macros.h"

#define IGMP_QUERY     0x11
#define IGMP_V2_REPORT 0x16
#define IGMP_V2_LEAVE  0x17
#define IGMP_V3_REPORT 0x22
#define MLD_QUERY      130
#define MLD_V2_REPORT  143

#define IGMP_QUERY_SIZE	   8
#define IGMP_V3_QUERY_SIZE 12
#define MLD_QUERY_SIZE	   24
#define MLD_V2_QUERY_SIZE  28

#define CHECKSUM_OFFSET	     2
#define INTERNETWORK_CONTROL 0xc0
#define IGMP_TICK_NS	     (100 * NSEC_PER_MSEC)
#define IGMP_V1_TICKS	     100

const char *const igmp_version_names[] = { "IGMPv2", "IGMPv3", "MLDv2" };

unsigned int igmp_groups_max(enum igmp_version version)
{
	return version == IGMP_V2 ? 1 : IGMP_RECORDS_MAX;
}

static struct ip_address local_group(enum igmp_version version, uint8_t last)
{
	if (version == MLD_V2)
		return (struct ip_address){ 16, { 0xff, 0x02, [15] = last } };
	return (struct ip_address){ 4, { 224, 0, 0, last } };
}

struct ip_address igmp_all_hosts(enum igmp_version version)
{
	return local_group(version, 1);
}

static void begin(struct packet_builder *builder, const struct igmp_host *host,
		  struct ip_address destination)
{
	struct link_header link = host->link;
	struct ip_header ip = {
		.source = host->address,
		.destination = destination,
		.protocol = host->version == MLD_V2 ? IPPROTO_ICMPV6 : IPPROTO_IGMP,
		.ttl = 1,
		.class = host->version == MLD_V2 ? 0 : INTERNETWORK_CONTROL,
		.router_alert = true,
	};

	packet_group_mac(&destination, link.destination);
	packet_begin_ip(builder, &link, &ip);
}

static void put_v2(struct packet_builder *builder, const struct igmp_host *host,
		   enum igmp_news news, const struct ip_address *group)
{
	begin(builder, host, news == IGMP_LEAVE ? local_group(IGMP_V2, 2) : *group);
	packet_put(builder, 1, news == IGMP_LEAVE ? IGMP_V2_LEAVE : IGMP_V2_REPORT);
	packet_put(builder, 3, 0);
	packet_put_bytes(builder, group->bytes, group->length);
}

static void put_records(struct packet_builder *builder, const struct igmp_host *host,
			enum igmp_news news, const struct ip_address *groups, unsigned int count)
{
	begin(builder, host, local_group(host->version, 22));
	packet_put(builder, 1, host->version == MLD_V2 ? MLD_V2_REPORT : IGMP_V3_REPORT);
	packet_put(builder, 7, count);
	for (unsigned int i = 0; i < count; i++) {
		packet_put(builder, 1, news);
		packet_put(builder, 3, 0); /* no sources */
		packet_put_bytes(builder, groups[i].bytes, groups[i].length);
	}
}

void igmp_build(struct packet_builder *builder, const struct igmp_host *host, enum igmp_news news,
		const struct ip_address *groups, unsigned int count)
{
	if (host->version == IGMP_V2)
		put_v2(builder, host, news, groups);
	else
		put_records(builder, host, news, groups, count);
	packet_end_ip(builder, CHECKSUM_OFFSET);
}

/* With its top bit set, a code is a floating-point number with an exponent of three bits. */
static uint64_t decode_time(unsigned int code, unsigned int mantissa_bits)
{
	if (code < BIT(mantissa_bits + 3))
		return code;
	return (uint64_t)(code % BIT(mantissa_bits) | BIT(mantissa_bits))
	       << ((code >> mantissa_bits & 7) + 3);
}

static bool parse_igmp(const uint8_t *message, size_t length, struct igmp_query *query)
{
	if (length < IGMP_QUERY_SIZE || message[0] != IGMP_QUERY)
		return false;
	query->group = ip_from_bytes(message + 4, 4);
	query->response_ns = IGMP_TICK_NS * (length >= IGMP_V3_QUERY_SIZE
						     ? decode_time(message[1], 4)
						     : message[1] ?: IGMP_V1_TICKS);
	return true;
}

static bool parse_mld(const uint8_t *message, size_t length, struct igmp_query *query)
{
	unsigned int code;

	if (length < MLD_QUERY_SIZE || message[0] != MLD_QUERY)
		return false;
	code = packet_number(message + 4, 2);
	query->group = ip_from_bytes(message + 8, 16);
	query->response_ns = NSEC_PER_MSEC *
			     (length >= MLD_V2_QUERY_SIZE ? decode_time(code, 12) : code);
	return true;
}

bool igmp_parse_query(const struct packet *packet, struct igmp_query *query)
{
	bool ipv6 = packet->ip.source.length == 16;

	if (packet->is_fragment || packet->ip.protocol != (ipv6 ? IPPROTO_ICMPV6 : IPPROTO_IGMP) ||
	    !(ipv6 ? parse_mld : parse_igmp)(packet->payload, packet->length, query) ||
	    !packet_checksum_holds(packet))
		return false;
	if (!memcmp(query->group.bytes, &in6addr_any, query->group.length))
		query->group.length = 0;
	return true;
}
