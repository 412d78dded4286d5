// SPDX-License-Identifier: GPL-2.0
/* No host holds back its report on hearing another's, since a switch must hear every port. */
#include <stdlib.h>
#include <sys/param.h>

#include "bench/rig.h"
#include "endpoint/membership.h"
#include "endpoint/neighbour.h"
#include "util/alloc.h"

/* Messages that a late wake-up may send at once. */
#define CATCH_UP 64

#define JOINED BIT(0)
#define ASKED  BIT(1)

struct member_host {
	struct igmp_host igmp;
	uint8_t *flags; /* of each group */
	uint32_t asked; /* so many have that flag */
	uint32_t next;	/* the group from which answering goes on */
	uint64_t due_ns;
	uint64_t gap_ns;
};

bool membership_has(const struct membership *membership, unsigned int port, uint32_t group)
{
	return membership->hosts[port].flags[group] & JOINED;
}

static int send_news(struct membership *membership, unsigned int port, enum igmp_news news,
		     const struct ip_address *groups, unsigned int count)
{
	struct dctest *tester = membership->rig->tester;
	struct packet_builder builder;
	int err;

	if (!count)
		return 0;
	igmp_build(&builder, &membership->hosts[port].igmp, news, groups, count);
	err = packet_send(&builder, tester, port);
	membership->message_size = builder.length + DCTEST_FCS_SIZE;
	return library_failure(tester, err);
}

static int answer_some(struct membership *membership, unsigned int port)
{
	struct member_host *host = &membership->hosts[port];
	struct ip_address groups[IGMP_RECORDS_MAX];
	unsigned int count = 0;

	while (host->asked && count < igmp_groups_max(membership->version)) {
		uint32_t group = host->next++ % membership->groups;

		if (host->flags[group] == (JOINED | ASKED))
			groups[count++] = group_address(membership->plan, group);
		host->asked -= !!(host->flags[group] & ASKED);
		host->flags[group] &= ~ASKED;
	}
	return send_news(membership, port, IGMP_STILL_MEMBER, groups, count);
}

static int answer_queries(void *context, uint64_t now_ns)
{
	struct membership *membership = context;
	uint64_t *due_ns = &membership->subscriber.due_ns;
	int err = 0;

	for (unsigned int port = 0; !err && port < membership->rig->port_count; port++) {
		struct member_host *host = &membership->hosts[port];

		for (int i = 0; !err && i < CATCH_UP && host->asked && host->due_ns <= now_ns;
		     i++) {
			err = answer_some(membership, port);
			host->due_ns += host->gap_ns;
		}
		if (host->asked)
			*due_ns = MIN(*due_ns ?: UINT64_MAX, host->due_ns);
	}
	return err;
}

static void hear_query(struct membership *membership, struct member_host *host,
		       const struct igmp_query *query)
{
	struct group_range range = { 0, membership->groups };
	uint64_t messages;

	if (query->group.length)
		range = (struct group_range){ group_number(membership->plan, &query->group), 1 };
	if (range.first >= membership->groups)
		return;

	if (!host->asked) {
		host->due_ns = rig_now(membership->rig);
		host->gap_ns = membership->gap_ns;
	}
	if (query->group.length)
		host->next = range.first;
	for (uint32_t i = range.first; i < range.first + range.count; i++) {
		if (host->flags[i] == JOINED) {
			host->flags[i] |= ASKED;
			host->asked++;
		}
	}
	/* At the usual pace, unless that would take more than half of the time allowed. */
	messages = host->asked / igmp_groups_max(membership->version) + 1;
	host->gap_ns = MIN(host->gap_ns, query->response_ns / 2 / messages);
	membership->subscriber.due_ns = host->due_ns;
}

static void receive(void *context, const struct dctest_frame *frame)
{
	struct membership *membership = context;
	struct member_host *host = &membership->hosts[frame->port];
	struct igmp_query query;
	struct packet packet;

	if (!packet_parse_link(&packet, frame->data, frame->length) || !packet_parse_ip(&packet) ||
	    packet.ip.source.length != host->igmp.address.length ||
	    link_vlan_ids(&packet.link) != link_vlan_ids(&host->igmp.link) ||
	    !igmp_parse_query(&packet, &query))
		return;
	membership->queries++;
	hear_query(membership, host, &query);
}

static struct igmp_host describe_host(const struct traffic_options *traffic, unsigned int port,
				      enum igmp_version version)
{
	const struct host *given = hosts_get(traffic->stack.hosts, false, port);
	uint32_t usual = htonl(address_ipv4(port));
	struct igmp_host host = { .version = version };
	struct header header;
	struct packet packet;

	traffic_build_header(&header, traffic, &(struct mesh_path){ port, !port }, 1);
	packet_parse_link(&packet, header.bytes, header.length);
	header_release(&header);

	host.link = packet.link;
	if (version == MLD_V2)
		host.address = station_link_local(&(struct station){ .link = host.link });
	else
		host.address = given ? given->address : ip_from_bytes((uint8_t *)&usual, 4);
	return host;
}

int membership_start(struct membership *membership, struct rig *rig,
		     const struct traffic_options *traffic, const struct group_plan *plan,
		     enum igmp_version version, unsigned int fps)
{
	*membership = (struct membership){
		.rig = rig,
		.plan = plan,
		.version = version,
		.gap_ns = NSEC_PER_SEC / fps,
		.hosts = xcalloc(rig->port_count, sizeof(*membership->hosts)),
		.subscriber = { .frame = receive, .timer = answer_queries, .context = membership },
	};
	for (unsigned int i = 0; i < rig->port_count; i++) {
		membership->hosts[i].igmp = describe_host(traffic, i, version);
		membership->hosts[i].flags = xcalloc(GROUPS_MAX, 1);
	}
	return rig_subscribe(rig, &membership->subscriber);
}

/* For as many groups as one message takes. Only a member has anything to leave. */
static int change_some(struct membership *membership, enum igmp_news news, unsigned int port,
		       struct group_range range, bool *sent)
{
	uint8_t *flags = membership->hosts[port].flags;
	struct ip_address groups[IGMP_RECORDS_MAX];
	unsigned int count = 0;

	for (uint32_t i = range.first; i < range.first + range.count; i++) {
		if (news == IGMP_JOIN || flags[i] & JOINED)
			groups[count++] = group_address(membership->plan, i);
		flags[i] = (flags[i] & ASKED) | (news == IGMP_JOIN ? JOINED : 0);
	}
	*sent |= count > 0;
	return send_news(membership, port, news, groups, count);
}

int membership_change(struct membership *membership, enum igmp_news news, struct port_range ports,
		      struct group_range groups)
{
	uint32_t most = igmp_groups_max(membership->version), end = groups.first + groups.count;
	int err = 0;

	membership->groups = MAX(membership->groups, end);
	for (uint32_t first = groups.first; !err && first < end; first += most) {
		struct group_range some = { first, MIN(most, end - first) };
		bool sent = false;

		for (unsigned int i = 0; !err && i < ports.count; i++)
			err = change_some(membership, news, ports.first + i, some, &sent);
		if (!err && sent && first + most < end)
			err = rig_sleep(membership->rig, membership->gap_ns);
	}
	return err;
}

void membership_stop(struct membership *membership)
{
	struct rig *rig = membership->rig;

	rig_set_status(rig, "leaving the groups");
	rig->winding_down = true;
	membership_change(membership, IGMP_LEAVE, (struct port_range){ 0, rig->port_count },
			  (struct group_range){ 0, membership->groups });
	/* The last leaves may still be in a NIC's queue. */
	rig_sleep(rig, membership->gap_ns);
	rig->winding_down = false;

	rig_unsubscribe(rig, &membership->subscriber);
	for (unsigned int i = 0; i < rig->port_count; i++)
		free(membership->hosts[i].flags);
	free(membership->hosts);
}
