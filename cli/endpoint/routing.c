// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "endpoint/routing.h"
#include "util/alloc.h"
#include "util/error.h"

#define RETRY_NS	 (250 * NSEC_PER_MSEC)
#define RESOLVE_ATTEMPTS 12
#define PROBE_ATTEMPTS	 6
#define PROBE_GAP_NS	 (200 * NSEC_PER_USEC)

/* A probe has the ports of RFC 2544's test frame, a mark, and the number of its path. */
#define PROBE_PORTS	0xc0200007
#define PROBE_MARK	0x6463746573743f00
#define PROBE_SIZE	20
#define UDP_SIZE	8
#define UDP_CHECKSUM_AT 6

static void receive_probe(struct routing *routing, unsigned int port, const struct packet *packet)
{
	size_t path;

	if (!routing->arrivals || packet->ip.protocol != IPPROTO_UDP ||
	    packet->length != PROBE_SIZE ||
	    packet_number(packet->payload + UDP_SIZE, 8) != PROBE_MARK)
		return;
	path = packet_number(packet->payload + UDP_SIZE + 8, 4);
	if (path < routing->mesh->path_count && routing->mesh->paths[path].rx_port == port)
		routing->arrivals[2 * path + (packet->ip.source.length == 16)] = packet->ip.source;
}

static void receive(void *context, const struct dctest_frame *frame)
{
	struct routing *routing = context;
	struct packet_builder answer;
	struct packet packet;

	if (!packet_parse_link(&packet, frame->data, frame->length))
		return;
	if (packet_parse_ip(&packet))
		receive_probe(routing, frame->port, &packet);
	/* An answer that cannot be sent is asked for again. */
	if (neighbour_receive(&routing->stations[frame->port], &packet, &answer))
		packet_send(&answer, routing->rig->tester, frame->port);
}

static void add_tag(struct link_header *link, uint32_t type, struct setting vlan,
		    const struct stack_options *stack)
{
	if (vlan.set)
		link->tags[link->tag_count++] = type << 16 | stack->priority.value << 13 |
						vlan.value;
}

static void create_stations(struct routing *routing, const struct stack_options *stack,
			    uint64_t seed)
{
	routing->stations = xcalloc(routing->rig->port_count, sizeof(*routing->stations));
	for (unsigned int i = 0; i < routing->rig->port_count; i++) {
		struct station *station = &routing->stations[i];
		struct mac_range macs = address_macs(seed, i);

		address_mac(&macs, 0, station->link.source);
		add_tag(&station->link, ETH_P_8021AD, stack_outer_vlan(stack, i), stack);
		add_tag(&station->link, ETH_P_8021Q, stack_vlan(stack, i), stack);
		station->hosts[false] = hosts_get(&routing->hosts, false, i);
		station->hosts[true] = hosts_get(&routing->hosts, true, i);
	}
}

/* Things to be sent until each is answered, numbered from 0: two for each port or path. */
struct errand {
	size_t count;
	unsigned int attempts;
	bool (*is_done)(const struct routing *routing, size_t index);
	int (*send)(const struct routing *routing, size_t index);
};

static size_t first_undone(const struct routing *routing, const struct errand *errand, size_t from)
{
	while (from < errand->count && errand->is_done(routing, from))
		from++;
	return from;
}

static int run_errand(struct routing *routing, const struct errand *errand)
{
	struct rig *rig = routing->rig;
	size_t first = 0;
	int err = 0;

	for (unsigned int attempt = 0; err >= 0 && attempt < errand->attempts; attempt++) {
		uint64_t until_ns;

		for (size_t i = first;
		     err >= 0 && (i = first_undone(routing, errand, i)) < errand->count; i++)
			err = library_failure(rig->tester, errand->send(routing, i))
				      ?: rig_sleep(rig, PROBE_GAP_NS);

		until_ns = rig_now(rig) + RETRY_NS;
		while (err >= 0 && (first = first_undone(routing, errand, first)) < errand->count &&
		       rig_now(rig) < until_ns)
			err = rig_wait(rig, until_ns);
	}
	return err < 0 ? err : 0;
}

static bool is_resolved(const struct routing *routing, size_t index)
{
	const struct host *host = routing->stations[index / 2].hosts[index % 2];

	return !host || !host->gateway.length || host->resolved;
}

static int ask_gateway(const struct routing *routing, size_t index)
{
	const struct station *station = &routing->stations[index / 2];
	struct packet_builder question;

	neighbour_solicit(station, station->hosts[index % 2], &question);
	return packet_send(&question, routing->rig->tester, index / 2);
}

static int resolve_gateways(struct routing *routing)
{
	struct rig *rig = routing->rig;
	struct errand errand = { 2 * rig->port_count, RESOLVE_ATTEMPTS, is_resolved, ask_gateway };
	size_t silent;
	int err;

	rig_set_status(rig, "resolving the gateways");
	err = run_errand(routing, &errand);
	silent = first_undone(routing, &errand, 0);
	if (err || silent == errand.count)
		return err;
	return fail(EXIT_UNMEASURED,
		    "gateway %s did not answer %s on %s; check its address, the cabling and --vlan",
		    ip_format(&routing->stations[silent / 2].hosts[silent % 2]->gateway).text,
		    silent % 2 ? "neighbour discovery" : "ARP", rig->ports[silent / 2].info.name);
}

int routing_start(struct routing *routing, const struct invocation *call, struct rig *rig,
		  const struct mesh *mesh, struct traffic_options *traffic)
{
	int err = addresses_read(&routing->hosts, call);

	if (err || !routing->hosts.port_count)
		return err;
	traffic->stack.hosts = &routing->hosts;
	err = addresses_fit(rig, mesh, traffic);
	if (err)
		return err;
	if (rig->dry) {
		if (options_given(call->options, "gateway"))
			note("with no port open, no gateway is resolved, so no frame has a gateway's MAC address");
		return 0;
	}

	routing->rig = rig;
	routing->subscriber = (struct subscriber){ .frame = receive, .context = routing };
	create_stations(routing, &traffic->stack, traffic->seed);
	return rig_subscribe(rig, &routing->subscriber) ?: resolve_gateways(routing);
}

void routing_stop(struct routing *routing)
{
	if (routing->rig)
		rig_unsubscribe(routing->rig, &routing->subscriber);
	free(routing->stations);
	free(routing->arrivals);
	addresses_release(&routing->hosts);
	*routing = (struct routing){};
}

/* NULL unless test frames of that path and version go through a router to a port. */
static const uint8_t *probe_next_hop(const struct routing *routing, size_t index)
{
	const struct mesh_path *path = &routing->mesh->paths[index / 2];
	const struct stack_options *stack = routing->stack;

	if (path->rx_port >= routing->rig->port_count ||
	    (!stack->ipv6_percent && stack->ipv6 != index % 2))
		return NULL;
	return hosts_next_hop(&routing->hosts, index % 2, path->tx_port, path->rx_port);
}

static bool is_open(const struct routing *routing, size_t index)
{
	return routing->arrivals[index].length || !probe_next_hop(routing, index);
}

static int send_probe(const struct routing *routing, size_t index)
{
	const struct mesh_path *path = &routing->mesh->paths[index / 2];
	struct link_header link = routing->stations[path->tx_port].link;
	struct ip_header ip = {
		.source = routing->stations[path->tx_port].hosts[index % 2]->address,
		.destination = routing->stations[path->rx_port].hosts[index % 2]->address,
		.protocol = IPPROTO_UDP,
		.ttl = HEADER_TTL,
	};
	struct packet_builder probe;

	memcpy(link.destination, probe_next_hop(routing, index), ETH_ALEN);
	packet_begin_ip(&probe, &link, &ip);
	packet_put(&probe, 4, PROBE_PORTS);
	packet_put(&probe, 4, PROBE_SIZE << 16);
	packet_put(&probe, 8, PROBE_MARK);
	packet_put(&probe, 4, index / 2);
	packet_end_ip(&probe, UDP_CHECKSUM_AT);
	return packet_send(&probe, routing->rig->tester, path->tx_port);
}

static bool is_translated(const struct routing *routing, size_t index)
{
	const struct station *sender = &routing->stations[routing->mesh->paths[index / 2].tx_port];

	return routing->arrivals[index].length && sender->hosts[index % 2] &&
	       !ip_equal(&routing->arrivals[index], &sender->hosts[index % 2]->address);
}

static void list_translations(const struct routing *routing)
{
	for (size_t i = 0; i < 2 * routing->mesh->path_count; i++) {
		const char *name =
			routing->rig->ports[routing->mesh->paths[i / 2].tx_port].info.name;

		if (is_translated(routing, i))
			result_add_departure(
				routing->rig->result,
				"%s is behind NAT, as %s; any frames to it go to its own address, not through the NAT's mappings",
				name, ip_format(&routing->arrivals[i]).text);
	}
}

int routing_open_paths(struct routing *routing, const struct mesh *mesh,
		       const struct stack_options *stack)
{
	struct errand errand = { 2 * mesh->path_count, PROBE_ATTEMPTS, is_open, send_probe };
	int err;

	if (!routing->rig || routing->mesh == mesh)
		return 0;
	routing->mesh = mesh;
	routing->stack = stack;
	free(routing->arrivals);
	routing->arrivals = xcalloc(errand.count + 1, sizeof(*routing->arrivals));
	rig_set_status(routing->rig, "opening the routes");
	err = run_errand(routing, &errand);
	list_translations(routing);
	return err;
}

char *routing_explain(const struct routing *routing, unsigned int tx_port, unsigned int rx_port)
{
	const struct rig_port *ports;

	if (!routing->arrivals ||
	    !hosts_next_hop(&routing->hosts, routing->stack->ipv6, tx_port, rx_port))
		return NULL;
	ports = routing->rig->ports;

	for (size_t i = 0; i < 2 * routing->mesh->path_count; i++) {
		if (routing->mesh->paths[i / 2].tx_port == rx_port && is_translated(routing, i))
			return xasprintf(
				"%s is behind NAT, as %s, which lets no new flow in; give --direction one, with %s before %s in --ports",
				ports[rx_port].info.name, ip_format(&routing->arrivals[i]).text,
				ports[rx_port].info.name, ports[tx_port].info.name);
	}
	return xstrdup(
		"check the router's forwarding, routes, filters and MTU; through NAT, name the inside port first");
}
