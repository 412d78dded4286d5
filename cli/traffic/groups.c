// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "endpoint/packet.h"
#include "traffic/groups.h"
#include "traffic/override.h"
#include "util/alloc.h"

#define IPV4_MAC_BITS		23
#define IPV4_DESTINATION_OFFSET 16
#define IPV6_DESTINATION_OFFSET 24

struct ip_address group_address(const struct group_plan *plan, uint32_t number)
{
	struct ip_address address = plan->first;
	uint32_t low = htonl(ip_low(&address) + number);

	memcpy(address.bytes + address.length - sizeof(low), &low, sizeof(low));
	return address;
}

uint32_t group_number(const struct group_plan *plan, const struct ip_address *address)
{
	uint32_t number = ip_low(address) - ip_low(&plan->first);
	struct ip_address own = group_address(plan, number);

	return number < GROUPS_MAX && ip_equal(&own, address) ? number : GROUPS_MAX;
}

/* Returns where the address ends. */
static unsigned int set_destination(struct header *header, unsigned int mac_start,
				    unsigned int ip_start, const struct ip_address *address)
{
	bool ipv4 = address->length == 4;
	unsigned int offset = ip_start + (ipv4 ? IPV4_DESTINATION_OFFSET : IPV6_DESTINATION_OFFSET);
	uint8_t mac[ETH_ALEN];

	header_override(header, offset, address->bytes, address->length);
	if (ipv4 ? IN_MULTICAST(ip_low(address)) : address->bytes[0] == 0xff) {
		packet_group_mac(address, mac);
		header_override(header, mac_start, mac, sizeof(mac));
	}
	return offset + address->length;
}

void groups_build_header(struct header *header, const struct traffic_options *options,
			 const struct group_plan *plan, struct group_range range, uint32_t flows)
{
	struct ip_address first = group_address(plan, range.first);
	struct dctest_field field = {
		.mode = DCTEST_FIELD_STEP,
		.base = ip_low(&first),
		.step = 1,
		.count = range.count,
	};
	unsigned int mac_start, end;

	traffic_build_header(header, options, &(struct mesh_path){ 0, 1 }, flows);
	mac_start = header->in_tunnel ? header->ip_start - ETH_HLEN : 0;
	end = set_destination(header, mac_start, header->ip_start, &first);
	if (plan->vtep.length)
		set_destination(header, 0, header->network_offset, &plan->vtep);
	if (range.count == 1)
		return;
	header_vary_before(header, end, 32, field);
	header_vary_before(header, mac_start + ETH_ALEN, first.length == 4 ? IPV4_MAC_BITS : 32,
			   field);
}

static const unsigned int *receivers_from_port_1(void)
{
	static unsigned int ports[DCTEST_PORTS_MAX];

	for (unsigned int i = 0; i < ARRAY_SIZE(ports); i++)
		ports[i] = i + 1;
	return ports;
}

static void order_classes(struct traffic *traffic, size_t paths, unsigned int multicast,
			  unsigned int unicast)
{
	size_t unicast_sent = 0;

	traffic->rounds = multicast + unicast;
	traffic->order = xreallocarray(traffic->order, traffic->rounds * paths, sizeof(uint32_t));
	for (size_t i = 0; i < traffic->rounds * paths; i++) {
		bool is_unicast = (i + 1) * unicast / traffic->rounds > unicast_sent;

		traffic->order[i] = is_unicast ? 1 + unicast_sent++ % paths : 0;
	}
}

void groups_adapt_traffic(struct traffic *traffic, const struct traffic_options *options,
			  const struct group_plan *plan, struct group_range range,
			  unsigned int multicast, unsigned int unicast)
{
	size_t paths = traffic->count, kept = unicast ? paths : 0;
	struct dctest_stream *streams = xcalloc(1 + kept, sizeof(*streams));
	struct header *headers = xcalloc(1 + kept, sizeof(*headers));

	streams[0] = traffic->streams[0];
	streams[0].rx_ports = receivers_from_port_1();
	streams[0].rx_port_count = paths;
	/* Every group gets as many flows, and so as many frames. */
	streams[0].flows = ((options->flows - 1) / range.count + 1) * range.count;
	groups_build_header(&headers[0], options, plan, range, streams[0].flows);

	memcpy(streams + 1, traffic->streams, kept * sizeof(*streams));
	memcpy(headers + 1, traffic->headers, kept * sizeof(*headers));
	for (size_t i = kept; i < paths; i++)
		header_release(&traffic->headers[i]);
	for (size_t i = 0; i <= kept; i++) {
		header_attach(&headers[i], &streams[i]);
		streams[i].class_id = i > 0;
	}

	free(traffic->streams);
	free(traffic->headers);
	traffic->streams = streams;
	traffic->headers = headers;
	traffic->count = 1 + kept;
	order_classes(traffic, paths, multicast, unicast);
}
