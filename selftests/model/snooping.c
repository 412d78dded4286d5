// SPDX-License-Identifier: GPL-2.0
/* Groups are kept by IP address, in all VLANs alike. The first report starts the querier. */
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "model/switch.h"
#include "util/alloc.h"

#define ADDRESS_SIZE 16
/* A query allows a second, and a member may miss one (RFC 3376, section 8.4). */
#define RESPONSE_PS PSEC_PER_SEC
#define ROBUSTNESS  2

/* Frames go to a port from one time until the other. */
struct member {
	uint64_t from_ps;
	uint64_t until_ps;
};

struct group {
	uint8_t address[ADDRESS_SIZE]; /* IPv4 takes the first four bytes */
	struct member members[];
};

struct snooping {
	struct model_switch *sw;
	struct timer querier;
	void *tree;
	struct group **groups; /* oldest first */
	unsigned int count;
	bool ipv6;
	bool given_up;
};

struct packet {
	bool ipv6;
	uint8_t destination[ADDRESS_SIZE];
	const uint8_t *message; /* of IGMP or ICMPv6, or NULL */
	const uint8_t *end;
};

static const uint8_t igmp_query[] = {
	0x01, 0x00, 0x5e, 0x00, 0x00, 0x01, 0x02, 0x00, 0x00, 0x00, 0xff, 0xff,
	0x08, 0x00, 0x46, 0xc0, 0x00, 0x20, 0x00, 0x00, 0x40, 0x00, 0x01, 0x02,
	0x04, 0x17, 0x00, 0x00, 0x00, 0x00, 0xe0, 0x00, 0x00, 0x01, 0x94, 0x04,
	0x00, 0x00, 0x11, 0x0a, 0xee, 0xf5, 0x00, 0x00, 0x00, 0x00,
};

static const uint8_t mld_query[] = {
	0x33, 0x33, 0x00, 0x00, 0x00, 0x01, 0x02, 0x00, 0x00, 0x00, 0xff, 0xff, 0x86, 0xdd, 0x60,
	0x00, 0x00, 0x00, 0x00, 0x24, 0x00, 0x01, 0xfe, 0x80, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
	0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0xff, 0x02, 0x00, 0x00, 0x00, 0x00, 0x00,
	0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0x3a, 0x00, 0x05, 0x02, 0x00, 0x00,
	0x01, 0x00, 0x82, 0x00, 0x79, 0xbe, 0x03, 0xe8, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
	0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x02, 0x7d, 0x00, 0x00,
};

static unsigned int word_at(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static bool read_packet(const struct frame *frame, struct packet *packet)
{
	const uint8_t *ip = frame->bytes + ETH_HLEN;
	unsigned int type = word_at(ip - 2);

	for (int i = 0; i < 2 && (type == ETH_P_8021Q || type == ETH_P_8021AD); i++) {
		ip += 4;
		type = word_at(ip - 2);
	}
	*packet = (struct packet){ .ipv6 = type == ETH_P_IPV6,
				   .end = frame->bytes + frame->length };
	if (type == ETH_P_IP && ip[16] >> 4 == 0xe) {
		memcpy(packet->destination, ip + 16, 4);
		if (ip[9] == IPPROTO_IGMP)
			packet->message = ip + 4L * (ip[0] & 0xf);
		return true;
	}
	if (!packet->ipv6 || ip + 48 > packet->end || ip[24] != 0xff)
		return false;
	memcpy(packet->destination, ip + 24, ADDRESS_SIZE);
	if (ip[6] == IPPROTO_HOPOPTS && ip[40] == IPPROTO_ICMPV6)
		packet->message = ip + 48;
	return true;
}

static bool is_link_local(const struct packet *packet)
{
	const uint8_t *address = packet->destination;

	return packet->ipv6 ? (address[1] & 0xf) <= 2 : !memcmp(address, "\xe0\0\0", 3);
}

static void send_queries(struct timer *timer)
{
	struct snooping *snooping = container_of(timer, struct snooping, querier);
	size_t length = snooping->ipv6 ? sizeof(mld_query) : sizeof(igmp_query);
	struct model_switch *sw = snooping->sw;

	for (unsigned int i = 0; i < sw->config->ports; i++) {
		struct frame *frame;

		if (!sw->ports[i].in)
			continue;
		frame = frame_get(sw->pool, MAX(length, FRAME_LENGTH_MIN));
		memset(frame->bytes, 0, frame->length);
		memcpy(frame->bytes, snooping->ipv6 ? mld_query : igmp_query, length);
		frame->ingress = i;
		egress_enqueue(&sw->ports[i], frame);
	}
	timer_set(timer, sw->events->now_ps + sw->config->snooping.query_ns * PSEC_PER_NSEC);
}

static void start(struct model_switch *sw, bool ipv6)
{
	struct snooping *snooping = xcalloc(1, sizeof(*snooping));

	sw->snooping = snooping;
	snooping->sw = sw;
	snooping->ipv6 = ipv6;
	snooping->groups = xcalloc(sw->config->snooping.groups, sizeof(struct group *));
	timer_init(&snooping->querier, sw->events, send_queries);
	timer_set(&snooping->querier,
		  sw->events->now_ps + sw->config->snooping.query_ns * PSEC_PER_NSEC);
}

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, ADDRESS_SIZE);
}

static struct group *find(const struct snooping *snooping, const uint8_t *address)
{
	struct group **found = snooping ? tfind(address, &snooping->tree, compare) : NULL;

	return found ? *found : NULL;
}

static bool has_members(const struct model_switch *sw, const struct group *group)
{
	for (unsigned int i = 0; i < sw->config->ports; i++) {
		if (group->members[i].until_ps > sw->events->now_ps)
			return true;
	}
	return false;
}

static void forget(struct snooping *snooping, unsigned int index)
{
	tdelete(snooping->groups[index], &snooping->tree, compare);
	free(snooping->groups[index]);
	memmove(&snooping->groups[index], &snooping->groups[index + 1],
		(--snooping->count - index) * sizeof(struct group *));
}

static bool make_room(struct snooping *snooping)
{
	const struct snooping_config *config = &snooping->sw->config->snooping;

	if (snooping->count < config->groups)
		return true;
	for (unsigned int i = 0; i < snooping->count; i++) {
		if (!has_members(snooping->sw, snooping->groups[i])) {
			forget(snooping, i);
			return true;
		}
	}
	if (config->when_full == GROUPS_EVICT)
		forget(snooping, 0);
	snooping->given_up |= config->when_full == GROUPS_FLOOD;
	return config->when_full == GROUPS_EVICT;
}

static struct group *add(struct snooping *snooping, const uint8_t *address)
{
	struct group *group;

	if (!make_room(snooping))
		return NULL;
	group = xcalloc(1, sizeof(*group) + snooping->sw->config->ports * sizeof(struct member));
	memcpy(group->address, address, ADDRESS_SIZE);
	must_alloc(tsearch(group, &snooping->tree, compare));
	snooping->groups[snooping->count++] = group;
	return group;
}

static void hear(struct model_switch *sw, unsigned int port, const uint8_t *bytes, size_t size,
		 bool joins)
{
	const struct snooping_config *config = &sw->config->snooping;
	uint64_t now_ps = sw->events->now_ps;
	uint8_t address[ADDRESS_SIZE] = {};
	struct member *member;
	struct group *group;

	memcpy(address, bytes, size);
	if (!sw->snooping)
		start(sw, size == ADDRESS_SIZE);
	group = find(sw->snooping, address);
	if (!group && joins)
		group = add(sw->snooping, address);
	if (!group)
		return;

	member = &group->members[port];
	if (joins && member->until_ps <= now_ps)
		member->from_ps = now_ps + config->join_ns * PSEC_PER_NSEC;
	if (joins)
		member->until_ps = now_ps + ROBUSTNESS * config->query_ns * PSEC_PER_NSEC +
				   RESPONSE_PS;
	else
		member->until_ps = MIN(member->until_ps, now_ps + config->leave_ns * PSEC_PER_NSEC);
}

/* Of IGMPv3 and MLDv2. To exclude no source is to join, and to include none is to leave. */
static void hear_records(struct model_switch *sw, unsigned int port, const struct packet *packet)
{
	size_t size = packet->ipv6 ? ADDRESS_SIZE : 4;
	const uint8_t *record = packet->message + 8;

	for (unsigned int n = word_at(packet->message + 6); n && record + 4 + size <= packet->end;
	     n--) {
		if (record[0] >= 1 && record[0] <= 4 && !word_at(record + 2))
			hear(sw, port, record + 4, size, record[0] % 2 == 0);
		record += 4 + size * (1 + word_at(record + 2)) + 4UL * record[1];
	}
}

static bool hear_message(struct model_switch *sw, unsigned int port, const struct packet *packet)
{
	unsigned int type = packet->message + 8 <= packet->end ? packet->message[0] : 0;

	if (type == (packet->ipv6 ? 143 : 0x22))
		hear_records(sw, port, packet);
	else if (!packet->ipv6 && (type == 0x16 || type == 0x17))
		hear(sw, port, packet->message + 4, 4, type == 0x16);
	else
		return false;
	return true;
}

bool snooping_forward(struct model_switch *sw, const struct frame *frame)
{
	uint64_t now_ps = sw->events->now_ps;
	const struct group *group;
	struct packet packet;

	if (!(frame->bytes[0] & 1) || !sw->config->snooping.on || !read_packet(frame, &packet))
		return false;
	if (packet.message)
		return hear_message(sw, frame->ingress, &packet);
	if (is_link_local(&packet) || (sw->snooping && sw->snooping->given_up))
		return false;

	group = find(sw->snooping, packet.destination);
	if (!group || !has_members(sw, group))
		return !sw->config->snooping.floods_unknown;
	for (unsigned int i = 0; i < sw->config->ports; i++) {
		const struct member *member = &group->members[i];

		if (i != frame->ingress && member->from_ps <= now_ps && now_ps < member->until_ps)
			egress_enqueue(&sw->ports[i], frame_copy(sw->pool, frame));
	}
	return true;
}

void snooping_release(struct model_switch *sw)
{
	if (!sw->snooping)
		return;
	tdestroy(sw->snooping->tree, free);
	free(sw->snooping->groups);
	free(sw->snooping);
}
