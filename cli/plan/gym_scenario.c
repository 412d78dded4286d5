// SPDX-License-Identifier: GPL-2.0
/* A descriptor's scenario as a lab. */
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "plan/gym_plan.h"

#define NODES_MAX 256
#define PORT_KEY  "dctest interface" /* added to a connection point once it is linked */

static bool has_role(struct node *node, const char *role)
{
	return !strcasecmp(tree_text(node, "role") ?: "", role);
}

/* dctest does the work of a manager, and of a monitor that stands outside. */
static bool is_in_lab(struct node *node)
{
	struct node *points = node_get(node, "connection_points");

	return (points && points->count) ||
	       !(has_role(node, "manager") || has_role(node, "monitor"));
}

static struct node *need_map(struct node *map, const char *key, const struct node *place)
{
	return node_get(map, key) ?: tree_add(map, key, NODE_MAP, place);
}

static struct node *find_point(struct node *node, const char *name)
{
	gym_each(point, node_get(node, "connection_points")) {
		if (point->kind == NODE_MAP && !strcmp(gym_point_name(gym_id(point, "id")), name))
			return point;
	}
	return NULL;
}

/* A lab numbers a node's interfaces in the order of its links. */
static int attach(struct translation *job, struct node *end, struct node *ends)
{
	const char *text = end->text ?: "";
	char *id = must_alloc(strndup(text, strcspn(text, ":")));
	struct node *node = gym_find(job->nodes, "id", id), *addresses;
	struct node *point = find_point(node, gym_point_name(text));

	free(id);
	if (!point)
		return node_fail(end, "no node has this connection point; write it as NODE:POINT");
	if (node_get(point, PORT_KEY))
		return node_fail(end, "'%.60s' is in another link too; give each its own", text);
	addresses = need_map(node_get(job->tree, GYM_ADDRESSES), gym_id(node, "id"), node);
	tree_add_text(point, PORT_KEY, NULL, "eth%zu", addresses->count);
	tree_add_text(addresses, tree_text(point, PORT_KEY), node_get(point, "address"), "%s",
		      tree_text(point, "address") ?: "");
	tree_add_text(ends, NULL, end, "%s", gym_id(node, "id"));
	return 0;
}

static int add_link(struct translation *job, struct node *link, bool is_cable)
{
	struct node *all = node_get(job->lab, is_cable ? "cables" : "switches"), *map, *ends;
	char *name = xasprintf("link%zu", all->count + 1);
	int err = 0;

	map = tree_add(all, is_cable ? NULL : name, NODE_MAP, link);
	free(name);
	tree_add_text(map, "net", NULL, "none");
	ends = tree_add(map, is_cable ? "ends" : "hosts", NODE_LIST, NULL);
	gym_each(end, node_get(link, "connection_points"))
		err = err ?: attach(job, end, ends);
	return err;
}

/* Switches first, as a lab has it. */
static int add_links(struct translation *job)
{
	int err = 0;

	tree_add(job->lab, "switches", NODE_MAP, NULL);
	tree_add(job->lab, "cables", NODE_LIST, NULL);
	for (int cables = 0; cables <= 1; cables++) {
		gym_each(link, node_get(node_get(job->descriptor, "scenario"), "links")) {
			struct node *ends = node_get(link, "connection_points");

			if (!err && (!ends || ends->count < 2))
				return node_fail(link,
						 "a link needs two connection points or more");
			if (!err && (ends->count == 2) == cables)
				err = add_link(job, link, cables);
		}
	}
	return err;
}

static int read_amount(struct node *map, const char *key, double most, double *value)
{
	return tree_text(map, key) ? node_real(node_get(map, key), 0, most, value) : 0;
}

static int add_limits(struct translation *job, struct node *resources, struct node *host)
{
	struct node *cpu = node_get(resources, "cpu"), *memory = node_get(resources, "memory");
	double cpus = 0, share = 0, size = 0;
	int unit = 2, err;

	err = read_amount(cpu, "vcpus", 4096, &cpus) ?: read_amount(cpu, "cpu_bw", 1, &share);
	err = err ?: read_amount(memory, "size", UINT32_MAX, &size);
	if (!err && tree_text(memory, "unit"))
		err = node_word(node_get(memory, "unit"), STRINGS("B", "KB", "MB", "GB", "TB"),
				&unit);
	if (err)
		return err;
	if (cpus || share)
		tree_add_text(host, "cpus", cpu, "%.6f", (cpus ?: 1) * (share ?: 1));
	/* In powers of two, as Docker has them. */
	if (size)
		tree_add_text(host, "memory", memory, "%.0f", size * (double)(1ULL << 10 * unit));
	if (tree_text(cpu, "pinning"))
		gym_depart(job, "%s is not pinned to cores", host->key);
	if (tree_text(node_get(resources, "storage"), "size"))
		gym_depart(job, "storage is not limited");
	if (tree_text(node_get(resources, "storage"), "volumes"))
		gym_depart(job, "the volumes of %s are not mounted", host->key);
	return 0;
}

/* Its command knows each connection point's interface by the point's name. */
static void add_start(struct translation *job, struct node *node, struct node *host)
{
	bool is_gym = has_role(node, "agent") || has_role(node, "monitor") ||
		      has_role(node, "manager");
	struct scope points = {};
	char *script;

	gym_each(point, node_get(node, "connection_points")) {
		if (tree_text(point, PORT_KEY))
			list_push(points,
				  (struct binding){ .name = gym_point_name(gym_id(point, "id")),
						    .value = tree_text(point, PORT_KEY) });
	}
	script = gym_stand_in(job, host->key, tree_text(node, "image"), &points, !is_gym);
	if (script) {
		tree_add_text(host, "start", NULL, "%s", script);
		gym_depart(job, "%s runs a command in place of its image and life cycle",
			   host->key);
	}
	free(script);
	free(points.items);
}

int gym_translate_scenario(struct translation *job)
{
	struct node *hosts = tree_add(job->lab, "hosts", NODE_MAP, job->nodes);
	struct node *policies = node_get(node_get(job->descriptor, "scenario"), "policies");
	int err;

	if (!job->nodes || !job->nodes->count || job->nodes->count > NODES_MAX)
		return node_fail(job->nodes ?: job->descriptor,
				 "the scenario needs 1 to %d nodes, from which the lab is built",
				 NODES_MAX);
	if (policies && policies->count)
		gym_depart(job, "the scenario's policies are not applied");
	tree_add(job->tree, GYM_ADDRESSES, NODE_MAP, NULL);
	err = add_links(job);
	gym_each(node, job->nodes) {
		struct node *host;

		if (err || !is_in_lab(node))
			continue;
		if (name_check(gym_id(node, "id")))
			return file_blame(node);
		if (node_get(hosts, gym_id(node, "id")))
			return node_fail(node, "another node has this id; rename one");
		host = tree_add(hosts, gym_id(node, "id"), NODE_MAP, node);
		err = add_limits(job, node_get(node, "resources"), host);
		add_start(job, node, host);
	}
	return err;
}

/* A node with one interface reaches other subnets through its neighbour. */
static void add_default_route(struct lab_node *node, enum ip_family family)
{
	const struct lab_port *port = node->ports.count == 1 ? node->ports.items[0] : NULL;
	struct lab_route *route;

	if (!port || !port->addresses[family].set || !port->peer->addresses[family].set ||
	    port->addresses[family].value == port->peer->addresses[family].value ||
	    !ip_contains(&port->addresses[family], &port->peer->addresses[family]))
		return;
	route = xcalloc(1, sizeof(*route));
	route->to = (struct ip){ .family = family, .set = true };
	list_push(route->via, port->peer->addresses[family]);
	list_push(node->routes, route);
}

/* A lab file would refuse these: the links on either side of a bridge share one subnet. */
int gym_address_lab(struct node *tree, struct lab *lab)
{
	gym_each(addresses, node_get(tree, GYM_ADDRESSES)) {
		struct lab_node *node = lab_find(lab, addresses->key);

		gym_each(address, addresses) {
			struct lab_port *port = node ? lab_find_port(node, address->key) : NULL;
			struct ip ip = {};

			if (!port || !*address->text)
				continue;
			if (file_ip(address, address->text, &ip))
				return -1;
			port->addresses[ip.family] = ip;
		}
	}
	list_each(node, lab->nodes) {
		for (enum ip_family family = 0; family < IP_FAMILIES; family++)
			add_default_route(node, family);
	}
	return 0;
}
