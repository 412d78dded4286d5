// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "otg/config.h"
#include "util/alloc.h"
#include "util/text.h"

/* Combinations of addresses that are tracked, over all flows and receiving ports. */
#define TRACKED_MAX (1U << 20)

static int require_list(struct node *map, const char *key, size_t max, struct node **list)
{
	int err;

	*list = node_get(map, key);
	err = node_expect(*list, NODE_LIST);
	if (err)
		return err;
	if (!*list || !(*list)->count)
		return node_fail(*list ?: map, "there are no '%s'; list at least one", key);
	if ((*list)->count > max)
		return node_fail(*list, "there are more than %zu; split the file", max);
	return 0;
}

static int require_text(struct node *map, const char *key, const char **text)
{
	int err;

	*text = "";
	err = node_expect(map, NODE_MAP) ?: node_text(node_get(map, key), text);
	if (err || **text)
		return err;
	return node_fail(map, "'%s' is missing; add it", key);
}

static int port_named(const struct otg_config *config, const char *name)
{
	for (unsigned int i = 0; i < config->port_count; i++) {
		if (!strcmp(config->port_names[i], name))
			return i;
	}
	return -1;
}

static int find_port(const struct otg_config *config, struct node *node, unsigned int *port)
{
	const char *name = "";
	int err = node_text(node, &name), found = port_named(config, name);

	if (!err && found < 0)
		return node_fail(node, "no port is named '%.60s'; add it to 'ports'", name);
	*port = found;
	return err;
}

static int read_ports(struct otg_config *config)
{
	struct node *list;
	int err = require_list(config->root, "ports", DCTEST_PORTS_MAX, &list);

	for (size_t i = 0; !err && i < list->count; i++) {
		struct node *port = list->items[i];

		config->locations[i] = "";
		err = require_text(port, "name", &config->port_names[i])
			      ?: node_text(node_get_nullable(port, "location"),
					   &config->locations[i]);
		if (!err && port_named(config, config->port_names[i]) >= 0)
			err = node_fail(port, "another port has this name; rename one");
		config->port_count++;
	}
	return err;
}

/* For settings that cannot change what is sent. */
static void ignore(struct node *map, const char *const *keys, const char *why)
{
	for (; *keys; keys++) {
		struct node *node = node_get(map, *keys);

		if (node && (node->text || node->count))
			node_note(node, "ignored: %s", why);
		node_skip(node);
	}
}

static int read_layer1(struct otg_config *config, struct node *map)
{
	static const unsigned int mbps[] = { 10,    10,	   100,	   100,	   1000,   10000, 25000,
					     40000, 50000, 100000, 200000, 400000, 800000 };
	const char *const *speeds = STRINGS("speed_10_fd_mbps", "speed_10_hd_mbps",
					    "speed_100_fd_mbps", "speed_100_hd_mbps",
					    "speed_1_gbps", "speed_10_gbps", "speed_25_gbps",
					    "speed_40_gbps", "speed_50_gbps", "speed_100_gbps",
					    "speed_200_gbps", "speed_400_gbps", "speed_800_gbps");
	struct node *names;
	int speed = -1, err;
	uint64_t mtu;

	/* The ports' own MTU is checked against the frames. */
	err = require_list(map, "port_names", DCTEST_PORTS_MAX, &names)
		      ?: node_word(node_get_nullable(map, "speed"), speeds, &speed)
		      ?: node_whole(node_get(map, "mtu"), FRAME_SIZE_MIN, DCTEST_SIZE_MAX, &mtu);
	for (size_t i = 0; !err && i < names->count; i++) {
		unsigned int port = 0;

		err = find_port(config, names->items[i], &port);
		if (!err && speed >= 0)
			config->speeds_bps[port] = mbps[speed] * 1000000ULL;
	}
	node_get(map, "name");
	node_get(map, "promiscuous");
	ignore(map, STRINGS("media", "auto_negotiate", "auto_negotiation", "ieee_media_defaults"),
	       "links are used as they are set up");
	return err;
}

static int add_receiver(const struct otg_config *config, struct otg_flow *flow, struct node *name)
{
	unsigned int port = 0;
	int err = find_port(config, name, &port);

	for (size_t i = 0; i < flow->rx_port_count; i++) {
		if (flow->rx_ports[i] == port)
			return err;
	}
	flow->rx_ports[flow->rx_port_count++] = port;
	return err;
}

static int read_ends(const struct otg_config *config, struct otg_flow *flow)
{
	struct node *ends = node_get(flow->node, "tx_rx"), *map, *names, *name;
	int device = false, err;
	const char *text;

	err = node_choose(ends, STRINGS("port", "device"), &device, &map);
	if (err)
		return err;
	if (device || !map)
		return node_fail(ends ?: flow->node, "%sname the flow's ports in 'tx_rx.port'",
				 device ? "flows between devices are not supported; " : "");

	names = node_get(map, "rx_names");
	name = node_get_nullable(map, "rx_name");
	flow->rx_ports = xcalloc(config->port_count + 1, sizeof(*flow->rx_ports));
	err = require_text(map, "tx_name", &text)
		      ?: find_port(config, node_get(map, "tx_name"), &flow->tx_port)
		      ?: node_expect(names, NODE_LIST);
	for (size_t i = 0; !err && names && i < names->count; i++)
		err = add_receiver(config, flow, names->items[i]);
	return err || !name ? err : add_receiver(config, flow, name);
}

/* Everything is always measured. */
static int read_metrics(struct node *map)
{
	struct node *latency = node_get(map, "latency");

	node_get(map, "enable");
	node_get(map, "loss");
	node_get(map, "timestamps");
	node_get(latency, "enable");
	ignore(latency, STRINGS("mode"), "latency is from first bit in to last bit out");
	return node_expect(map, NODE_MAP) ?: node_expect(latency, NODE_MAP);
}

static int read_flow(struct otg_config *config, struct otg_flow *flow, uint64_t seed)
{
	int err = require_text(flow->node, "name", &flow->name) ?: read_ends(config, flow);

	for (const struct otg_flow *other = config->flows; !err && other < flow; other++) {
		if (!strcmp(other->name, flow->name))
			err = node_fail(flow->node, "another flow has this name; rename one");
	}
	flow->packet.flows_max = TRACKED_MAX / config->flow_count / (flow->rx_port_count ?: 1);
	err = err ?: otg_packet_read(&flow->packet, node_get(flow->node, "packet"));
	/* The next device consumes them. */
	if (flow->packet.is_pause)
		flow->rx_port_count = 0;
	return err
		       ?: otg_size_read(flow, seed)
		       ?: otg_timing_read(flow)
		       ?: read_metrics(node_get(flow->node, "metrics"));
}

static int read_flows(struct otg_config *config, uint64_t seed)
{
	struct node *list;
	int err = require_list(config->root, "flows", OTG_FLOWS_MAX, &list);

	if (err)
		return err;
	config->flow_count = list->count;
	config->flows = xcalloc(list->count, sizeof(*config->flows));
	for (size_t i = 0; !err && i < list->count; i++) {
		config->flows[i].node = list->items[i];
		err = read_flow(config, &config->flows[i], seed + i);
	}
	return err;
}

/* Said before all else, since the flows of such a file go wrong only as a consequence. */
static int refuse_devices(struct node *list)
{
	const struct node *first = list && list->count ? list->items[0] : NULL;
	char *parts = NULL;
	int err;

	if (!first)
		return node_expect(list, NODE_LIST);
	for (size_t i = 0; first->kind == NODE_MAP && i < first->count; i++) {
		const struct node *part = first->items[i];

		if (part->count)
			text_append(&parts, ", ", "%.60s on line %zu", part->key, part->line);
	}
	err = node_fail(
		list,
		"emulated devices and their protocols are not supported (%s); send between ports, with --address and --gateway for a router",
		parts ?: "none is named");
	free(parts);
	return err;
}

int otg_config_read(struct otg_config *config, const char *path, uint64_t seed)
{
	struct node *layer1;
	int err = document_load(path, &config->root);

	if (err)
		return err;
	if (config->root->kind != NODE_MAP)
		return node_fail(
			config->root,
			"not an Open Traffic Generator file, which has 'ports' and 'flows'");

	layer1 = node_get(config->root, "layer1");
	err = refuse_devices(node_get(config->root, "devices"))
		      ?: read_ports(config)
		      ?: node_expect(layer1, NODE_LIST);
	for (size_t i = 0; !err && layer1 && i < layer1->count; i++)
		err = read_layer1(config, layer1->items[i]);
	ignore(node_get(node_get(config->root, "options"), "port_options"),
	       STRINGS("location_preemption"), "a port is never taken from another user");
	return err ?: read_flows(config, seed) ?: node_check_read(config->root);
}

void otg_config_release(struct otg_config *config)
{
	for (size_t i = 0; i < config->flow_count; i++) {
		otg_packet_release(&config->flows[i].packet);
		free(config->flows[i].size.sizes);
		free(config->flows[i].rx_ports);
	}
	free(config->flows);
	node_free(config->root);
}
