// SPDX-License-Identifier: GPL-2.0
/* A lab file's switches, routers, cables and fabric. */
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "util/error.h"

#define PORT_KEYS WIRE_KEYS, "address", "vlan"

static const char *const families[] = { "ipv4", "ipv6", NULL };
static const struct wire plain_wire = { .mtu = ETH_DATA_LEN };

/* What a visitor of patterns works on. */
struct scope {
	struct lab *lab;
	struct lab_node *node;
	enum lab_kind kind;
	struct wire wire;
	struct node_list found;
};

static int read_wire(struct node *map, struct wire *wire)
{
	double speed = (double)wire->shaper.wire_bps, buffer = wire->shaper.buffer_bytes;
	double delay = (double)wire->delay_ns;
	uint64_t mtu = wire->mtu;
	int err = node_whole(node_get(map, "mtu"), ETH_MIN_MTU, ETH_MAX_MTU, &mtu);

	err = err ?: file_quantity(node_get(map, "speed"), UNIT_BPS, 1e4, 1e13, &speed);
	err = err ?: file_quantity(node_get(map, "buffer"), UNIT_BYTES, 1e3, 1e9, &buffer);
	err = err ?: file_quantity(node_get(map, "delay"), UNIT_NS, 0, 60e9, &delay);
	err = err
		      ?: file_quantity(node_get(map, "loss"), UNIT_PERCENT, 0, 100,
				       &wire->loss_percent);
	if (err)
		return err;
	if (buffer && !speed)
		return node_fail(map, "only a link with a speed has a buffer; give 'speed' too");
	wire->mtu = mtu;
	wire->delay_ns = (uint64_t)delay;
	wire->shaper = (struct shaper){ .wire_bps = (uint64_t)speed,
					.buffer_bytes = (unsigned int)buffer };
	return 0;
}

static int read_subnet(struct segment *segment, struct node *item)
{
	const char *text = "";
	struct ip net = {};
	int err = node_text(item, &text);

	if (err || same_name(text, "none"))
		return err;
	if (file_is_key(text, families))
		net.family = same_name(text, "ipv6") ? IP_V6 : IP_V4;
	else if (!strchr(text, '/') || !ip_read(text, &net) || !net.length)
		return node_fail(
			item,
			"'%.60s' is no subnet; use ipv4, ipv6, none or one such as 10.1.0.0/24",
			text);
	if (net.set && net.value & ip_host_mask(&net)) {
		net.value &= ~ip_host_mask(&net);
		return node_fail(item, "'%s' is an address in a subnet; did you mean %s?", text,
				 ip_prefix_text(&net).text);
	}
	if (segment->wants[net.family])
		return node_fail(item, "a second %s subnet; keep one", families[net.family]);
	segment->wants[net.family] = true;
	segment->nets[net.family] = net;
	return 0;
}

static int read_net(struct segment *segment, struct node *net)
{
	int err = 0;

	segment->stated = file_count(net) ? net : NULL;
	for (size_t i = 0; !err && i < file_count(net); i++)
		err = read_subnet(segment, file_item(net, i));
	return err;
}

static struct segment *leader(struct segment *segment)
{
	while (segment->joined)
		segment = segment->joined;
	return segment;
}

static int join_switches(const struct node *place, struct lab_node *a, struct lab_node *b)
{
	struct segment *one = leader(a->segment), *other = leader(b->segment);

	if (one == other)
		return node_fail(
			place,
			"%s and %s are joined already, and a loop would flood for ever; use routers, or 'fabric'",
			a->name, b->name);
	if (one->stated && other->stated)
		return node_fail(place,
				 "%s and %s become one network; give 'net' to only one of them",
				 a->name, b->name);
	if (other->stated)
		one->joined = other;
	else
		other->joined = one;
	return 0;
}

static int read_addresses(struct lab_port *port, struct node *list)
{
	int err = 0;

	if (list && port->node->kind == LAB_SWITCH)
		return node_fail(list, "a switch has no address; remove it");
	for (size_t i = 0; !err && i < file_count(list); i++) {
		const char *text = "";
		struct ip ip = {};

		err = node_text(file_item(list, i), &text) ?: file_ip(list, text, &ip);
		if (!err && port->addresses[ip.family].set)
			err = node_fail(list, "a second %s address; keep one", families[ip.family]);
		port->addresses[ip.family] = ip;
	}
	return err;
}

static int check_room(const struct lab *lab, const struct node *place, const struct lab_node *node)
{
	if (lab->links.count == LAB_LINKS_MAX)
		return node_fail(place, "a lab has at most %d links; use fewer", LAB_LINKS_MAX);
	if (node->kind == LAB_SWITCH &&
	    node->ports.count + node->plugs.count >= LAB_SWITCH_PORTS_MAX)
		return node_fail(place,
				 "%s has more than %d ports; join several switches with cables",
				 node->name, LAB_SWITCH_PORTS_MAX);
	return 0;
}

/* Of @settings, an address is that of @a. @net serves a cable that touches no switch. */
static int add_link(struct lab *lab, const struct node *place, struct lab_node *a,
		    struct lab_node *b, struct wire wire, struct node *settings, struct node *net)
{
	struct segment *segment = a->segment ?: b->segment;
	struct lab_link *link;
	uint64_t vlan = 0;
	int err = check_room(lab, place, a) ?: check_room(lab, place, b);

	err = err ?: read_wire(settings, &wire);
	err = err ?: node_whole(node_get(settings, "vlan"), 1, LAB_VLAN_MAX, &vlan);
	if (err)
		return err;
	if (segment && net)
		return node_fail(net, "this cable is part of a switch's network; give 'net' there");
	if (vlan && !a->segment == !b->segment)
		return node_fail(
			place, "'vlan' is for the link of a host or router to a switch; remove it");
	if (!segment) {
		segment = lab_add_segment(lab, place);
		err = read_net(segment, net);
	} else if (a->segment && b->segment) {
		err = join_switches(place, a, b);
	}

	link = lab_add_link(lab, a, b, &wire);
	for (int i = 0; i < 2; i++) {
		link->ends[i].source = place;
		if (link->ends[i].node->kind == LAB_SWITCH)
			link->ends[i].vlan = vlan;
		else
			link->ends[i].segment = segment;
	}
	return err ?: read_addresses(&link->ends[0], node_get(settings, "address"));
}

static int attach_hosts(void *context, struct node *place, const char *pattern,
			struct node *settings)
{
	struct scope *scope = context;
	struct node_list hosts = {};
	int err = file_check_keys(settings, STRINGS(PORT_KEYS));

	err = err ?: file_select(scope->lab, place, pattern, &hosts);
	for (size_t i = 0; !err && i < hosts.count; i++)
		err = add_link(scope->lab, place, hosts.items[i], scope->node, scope->wire,
			       settings, NULL);
	free(hosts.items);
	return err;
}

static int read_exception(void *context, struct node *place, const char *pattern,
			  struct node *settings)
{
	struct scope *scope = context;
	struct node_list hosts = {};
	int err = file_select(scope->lab, place, pattern, &hosts);

	if (!err && !file_count(settings))
		err = node_fail(place, "say what it goes without, as in {vm1: ipv4}");
	for (size_t i = 0; !err && i < hosts.count * file_count(settings); i++) {
		struct lab_node *host = hosts.items[i % hosts.count];
		bool attached = false;
		int family = 0;

		err = node_word(file_item(settings, i / hosts.count), families, &family);
		list_each(port, host->ports) {
			if (port->peer->node == scope->node)
				attached = port->lacks[family] = true;
		}
		if (!err && !attached)
			err = node_fail(place, "%s is not on %s; add it to that switch's hosts",
					host->name, scope->node->name);
	}
	free(hosts.items);
	return err;
}

static int declare_switch(struct lab *lab, struct lab_node *node, struct node *map)
{
	struct node *plugs = node_get(map, "plug");
	int kind = 0, err;

	node->segment = lab_add_segment(lab, node->source);
	err = file_check_keys(map, STRINGS("net", "hosts", "except", "plug", "kind", "cores",
					   "start", WIRE_KEYS));
	err = err ?: node_word(node_get(map, "kind"), STRINGS("bridge", "openvswitch"), &kind);
	node->open_vswitch = kind;
	for (size_t i = 0; !err && i < file_count(plugs); i++) {
		err = node_expect(file_item(plugs, i), NODE_TEXT);
		list_push(node->plugs, file_item(plugs, i));
	}
	return err ?: read_net(node->segment, node_get(map, "net"));
}

static int declare_devices(void *context, struct node *place, const char *pattern,
			   struct node *settings)
{
	struct scope *scope = context;
	size_t i = scope->found.count;
	int err = node_expect(settings, NODE_MAP);

	err = err ?: file_declare(scope->lab, place, pattern, scope->kind, &scope->found);
	for (; !err && i < scope->found.count; i++) {
		if (scope->kind == LAB_SWITCH)
			err = declare_switch(scope->lab, scope->found.items[i], settings);
		err = err ?: file_read_settings(scope->lab, scope->found.items[i], settings);
	}
	return err;
}

static struct node *settings_of(const struct lab_node *node)
{
	return node->source->kind == NODE_MAP ? (struct node *)node->source : NULL;
}

static int wire_switch(struct lab *lab, struct lab_node *node)
{
	struct scope scope = { .lab = lab, .node = node, .wire = plain_wire };
	struct node *map = settings_of(node);

	return read_wire(map, &scope.wire)
		       ?: file_each_pattern(node_get(map, "hosts"), attach_hosts, &scope);
}

static int attach_router(void *context, struct node *place, const char *pattern, struct node *item)
{
	struct node *settings = item->kind == NODE_MAP ? item : NULL;
	struct node *mode = settings ? node_get(settings, "mode") : item;
	struct scope *scope = context;
	struct node_list peers = {};
	int nat = 0, err;

	if (file_is_key(pattern, STRINGS(NODE_KEYS, "cores")))
		return 0;
	err = file_select(scope->lab, place, pattern, &peers);
	err = err ?: file_check_keys(settings, STRINGS("mode", "net", PORT_KEYS));
	if (!err && file_count(mode))
		err = node_word(mode, STRINGS("routed", "nat"), &nat);
	for (size_t i = 0; !err && i < peers.count; i++) {
		struct lab_node *peer = peers.items[i];
		struct wire wire = plain_wire;

		if (peer->kind == LAB_SWITCH)
			err = read_wire(settings_of(peer), &wire);
		err = err
			      ?: add_link(scope->lab, place, scope->node, peer, wire, settings,
					  node_get(settings, "net"));
		if (!err)
			scope->lab->links.items[scope->lab->links.count - 1]->ends[0].nat = nat;
	}
	free(peers.items);
	return err;
}

static int collect(void *context, struct node *place, const char *pattern, struct node *settings)
{
	struct scope *scope = context;

	if (settings)
		return node_fail(place, "expected names alone; remove what follows the colon");
	return file_select(scope->lab, place, pattern, &scope->found);
}

static int read_cable(struct lab *lab, struct node *cable)
{
	struct node *map = cable->kind == NODE_MAP ? cable : NULL;
	struct scope scope = { .lab = lab };
	int err = file_check_keys(map, STRINGS("ends", "net", PORT_KEYS));

	err = err ?: file_each_pattern(map ? node_get(map, "ends") : cable, collect, &scope);
	if (!err && scope.found.count == 2)
		err = add_link(lab, cable, scope.found.items[0], scope.found.items[1], plain_wire,
			       map, node_get(map, "net"));
	else if (!err)
		err = node_fail(cable, "a cable has two ends; write it as in '- [vm0, vm1]'");
	free(scope.found.items);
	return err;
}

static int declare_tier(struct lab *lab, struct node *fabric, const char *key, const char *stem,
			struct node_list *tier)
{
	uint64_t count = 2;
	int err = node_whole(node_get(fabric, key), 1, 64, &count);
	char *pattern = xasprintf("%s[0-%u]", stem, (unsigned int)count - 1);

	err = err ?: file_declare(lab, fabric, pattern, LAB_ROUTER, tier);
	for (size_t i = 0; !err && i < tier->count; i++)
		err = file_read_settings(lab, tier->items[i], fabric);
	free(pattern);
	return err;
}

/* Routed down to the hosts, so that every spine carries traffic and nothing can loop. */
static int read_fabric(struct lab *lab, struct node *fabric)
{
	struct node *net = node_get(fabric, "net");
	struct node_list spines = {}, leaves = {};
	struct scope scope = { .lab = lab };
	int err = file_check_keys(fabric,
				  STRINGS("spines", "leaves", "hosts", "net", "cores", WIRE_KEYS));

	err = err ?: declare_tier(lab, fabric, "spines", "spine", &spines);
	err = err ?: declare_tier(lab, fabric, "leaves", "leaf", &leaves);
	err = err ?: file_each_pattern(node_get(fabric, "hosts"), collect, &scope);
	for (size_t i = 0; !err && i < file_count(net); i++)
		err = node_word(file_item(net, i), families, &(int){ 0 });
	for (size_t i = 0; !err && i < spines.count * leaves.count; i++)
		err = add_link(lab, fabric, leaves.items[i / spines.count],
			       spines.items[i % spines.count], plain_wire, fabric, net);
	for (size_t i = 0; !err && leaves.count && i < scope.found.count; i++)
		err = add_link(lab, fabric, scope.found.items[i],
			       leaves.items[i * leaves.count / scope.found.count], plain_wire,
			       fabric, net);
	free(scope.found.items);
	free(spines.items);
	free(leaves.items);
	return err;
}

static void gather_members(struct lab *lab)
{
	list_each(node, lab->nodes) {
		list_each(port, node->ports) {
			if (!port->segment)
				continue;
			port->segment = leader(port->segment);
			list_push(port->segment->members, port);
			if (node->kind == LAB_ROUTER)
				list_push(port->segment->gateways, port);
		}
	}
}

int file_read_networks(struct lab *lab)
{
	struct node *cables = node_get(lab->document, "cables");
	struct node *fabric = node_get(lab->document, "fabric");
	struct scope switches = { .lab = lab, .kind = LAB_SWITCH };
	struct scope routers = { .lab = lab, .kind = LAB_ROUTER };
	int err = node_expect(cables, NODE_LIST);

	err = err
		      ?: file_each_pattern(node_get(lab->document, "switches"), declare_devices,
					   &switches);
	err = err
		      ?: file_each_pattern(node_get(lab->document, "routers"), declare_devices,
					   &routers);
	if (!err && fabric)
		err = read_fabric(lab, fabric);
	list_each(node, switches.found)
		err = err ?: wire_switch(lab, node);
	list_each(node, routers.found) {
		routers.node = node;
		err = err ?: file_each_pattern(settings_of(node), attach_router, &routers);
	}
	for (size_t i = 0; !err && i < file_count(cables); i++)
		err = read_cable(lab, cables->items[i]);
	list_each(node, switches.found) {
		switches.node = node;
		err = err
			      ?: file_each_pattern(node_get(settings_of(node), "except"),
						   read_exception, &switches);
	}
	if (!err)
		gather_members(lab);
	free(switches.found.items);
	free(routers.found.items);
	return err;
}
