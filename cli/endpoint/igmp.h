/* SPDX-License-Identifier: GPL-2.0 */
/* A host's side of IGMPv2 (RFC 2236), IGMPv3 (RFC 3376) and MLDv2 (RFC 3810), for any source. */
#ifndef ENDPOINT_IGMP_H
#define ENDPOINT_IGMP_H

#include "endpoint/packet.h"

#define IGMP_RECORDS_MAX 60 /* fit the least MTU of IPv6 */

enum igmp_version {
	IGMP_V2,
	IGMP_V3,
	MLD_V2,
};

extern const char *const igmp_version_names[];

/* The values are the types of records. */
enum igmp_news {
	IGMP_STILL_MEMBER = 2,
	IGMP_LEAVE = 3,
	IGMP_JOIN = 4,
};

struct igmp_host {
	enum igmp_version version;
	struct link_header link; /* its MAC address as the source, and its tags */
	struct ip_address address;
};

/* How many groups one message can name. */
unsigned int igmp_groups_max(enum igmp_version version);

void igmp_build(struct packet_builder *builder, const struct igmp_host *host, enum igmp_news news,
		const struct ip_address *groups, unsigned int count);

struct igmp_query {
	struct ip_address group; /* of length 0 in a general query */
	uint64_t response_ns;	 /* the time allowed for the answer */
};

/* True if the IP @packet is a sound query of any version of IGMP or MLD. */
bool igmp_parse_query(const struct packet *packet, struct igmp_query *query);

/* The group of all hosts on a link, which no switch may hold back (RFC 4541). */
struct ip_address igmp_all_hosts(enum igmp_version version);

#endif
