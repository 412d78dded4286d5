// SPDX-License-Identifier: GPL-2.0
/* A lab file's top level, and the settings that hosts, switches and routers share. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "util/error.h"

#define READ_ONLY ":ro"

/* Over all nodes. A line of a file can ask for thousands. */
#define ENTRIES_MAX	  500000
#define ALL_NEXT_HOPS_MAX 4000000

static bool is_plain_path(const char *path)
{
	return *path == '/' && path[strspn(path, "/.")] && !strstr(path, "/..");
}

static int read_mount(const struct lab *lab, struct lab_node *node, struct node *item)
{
	int folder = (int)(strrchr(lab->path, '/') - lab->path);
	struct lab_mount *mount;
	const char *text = "";
	int err = node_text(item, &text);
	char *path, *suffix;

	if (err)
		return err;
	if (!is_plain_path(item->key))
		return node_fail(item, "cannot mount there; use a full path such as /opt/mpi");

	mount = xcalloc(1, sizeof(*mount));
	list_push(node->mounts, mount);
	mount->inside = xstrdup(item->key);
	path = *text == '/' ? xstrdup(text) : xasprintf("%.*s/%s", folder, lab->path, text);
	suffix = strrchr(path, ':');
	mount->read_only = suffix && !strcmp(suffix, READ_ONLY);
	if (mount->read_only)
		*suffix = '\0';
	mount->outside = realpath(path, NULL);
	if (!mount->outside)
		err = node_fail(item,
				"cannot mount '%s': %s; paths start from the lab file's folder",
				path, strerror(errno));
	free(path);
	return err;
}

static int read_route(struct lab_node *node, struct node *item)
{
	struct lab_route *route = xcalloc(1, sizeof(*route));
	bool is_default = same_name(item->key, "default");
	int err = is_default ? 0 : file_ip(item, item->key, &route->to);

	route->source = item;
	list_push(node->routes, route);
	if (!err && !file_count(item))
		return node_fail(item, "a route needs a gateway; give its address");
	for (size_t i = 0; !err && i < file_count(item); i++) {
		const char *text = "";
		struct ip via = {};

		err = node_text(file_item(item, i), &text) ?: file_ip(item, text, &via);
		if (is_default && !i)
			route->to = (struct ip){ .family = via.family, .set = true };
		if (!err && via.family != route->to.family)
			err = node_fail(item, "IPv4 and IPv6 are mixed; give each its own route");
		list_push(route->via, via);
	}
	route->to.value &= ~ip_host_mask(&route->to);
	return err;
}

static int read_cores(struct lab_node *node, struct node *list)
{
	int err = 0;

	for (size_t i = 0; !err && i < file_count(list); i++) {
		uint64_t core = 0;

		err = node_whole(file_item(list, i), 0, CPU_SETSIZE - 1, &core);
		if (!err)
			CPU_SET(core, &node->cores);
	}
	return err;
}

static size_t count_values(const struct node *node)
{
	size_t count = node && node->text;

	for (size_t i = 0; node && i < node->count; i++)
		count += count_values(node->items[i]);
	return count;
}

int file_read_settings(struct lab *lab, struct lab_node *node, struct node *map)
{
	struct node *mounts = node_get(map, "mount"), *routes = node_get(map, "routes");
	struct node *start = node_get(map, "start");
	double memory = (double)node->memory_bytes;
	int err = node_expect(mounts, NODE_MAP) ?: node_expect(routes, NODE_MAP);

	lab->entries_read += count_values(mounts) + count_values(routes) + count_values(start) +
			     count_values(node_get(map, "cores")) +
			     count_values(node_get(map, "plug"));
	if (lab->entries_read > ENTRIES_MAX)
		return node_fail(
			map,
			"the nodes have more than %d mounts, routes, commands and cores in all; use fewer",
			ENTRIES_MAX);
	err = err ?: file_quantity(node_get(map, "cpus"), UNIT_NONE, 0.01, 4096, &node->cpus);
	err = err ?: file_quantity(node_get(map, "memory"), UNIT_BYTES, 4e6, 1e15, &memory);
	err = err ?: read_cores(node, node_get(map, "cores"));
	if (!err)
		node->memory_bytes = (uint64_t)memory;
	for (size_t i = 0; !err && mounts && i < mounts->count; i++)
		err = read_mount(lab, node, mounts->items[i]);
	for (size_t i = 0; !err && routes && i < routes->count; i++)
		err = read_route(node, routes->items[i]);
	for (size_t i = 0; !err && i < file_count(start); i++) {
		err = node_expect(file_item(start, i), NODE_TEXT);
		list_push(node->start, file_item(start, i));
	}
	return err;
}

static int read_hosts(void *lab, struct node *place, const char *pattern, struct node *settings)
{
	struct node_list hosts = {};
	int err = file_check_keys(settings, STRINGS(NODE_KEYS));

	err = err ?: file_declare(lab, place, pattern, LAB_HOST, &hosts);
	for (size_t i = 0; !err && i < hosts.count; i++)
		err = file_read_settings(lab, hosts.items[i], settings);
	free(hosts.items);
	return err;
}

/* Any file name will do, so what a name cannot hold is replaced. */
static char *name_from_path(const char *path)
{
	const char *base = strrchr(path, '/') + 1;
	char *name = xasprintf("%s%.*s", isalpha((unsigned char)*base) ? "" : "lab-",
			       (int)strcspn(base, "."), base);

	name[strnlen(name, LAB_NAME_MAX)] = '\0';
	for (char *at = name; *at; at++) {
		if (!isalnum((unsigned char)*at) && *at != '_')
			*at = '-';
	}
	return name;
}

/* Towards each subnet, about every other port between routers is a next hop. */
static int check_route_count(const struct lab *lab)
{
	size_t hops = 0;

	for (enum ip_family family = 0; family < IP_FAMILIES; family++) {
		size_t subnets = 0, ports = 0;

		list_each(segment, lab->segments) {
			subnets += segment->nets[family].set;
			if (segment->nets[family].set && segment->gateways.count > 1)
				ports += segment->gateways.count;
		}
		hops += subnets * ports / 2;
	}
	if (hops <= ALL_NEXT_HOPS_MAX)
		return 0;
	return node_fail(
		lab->document,
		"the routers would need about %zu next hops, and a lab has at most %d; use fewer routers or subnets",
		hops, ALL_NEXT_HOPS_MAX);
}

static int read_lab(struct lab *lab)
{
	struct node *root = lab->document, *named = node_get(root, "name");
	const char *name = NULL;
	int neighbours = 0, err;

	err = file_check_keys(root, STRINGS("name", "hosts", "switches", "routers", "cables",
					    "fabric", "neighbours"));
	err = err ?: node_text(named, &name);
	if (!err && name && name_check(name))
		return file_blame(named);
	lab->name = name ? xstrdup(name) : name_from_path(lab->path);
	err = err
		      ?: node_word(node_get(root, "neighbours"), STRINGS("learnt", "static"),
				   &neighbours);
	lab->static_neighbours = neighbours;
	err = err ?: file_each_pattern(node_get(root, "hosts"), read_hosts, lab);
	err = err ?: file_read_networks(lab);
	if (!err && !lab->nodes.count)
		return node_fail(root,
				 "the lab is empty; begin with a line such as 'hosts: vm[0-1]'");
	return err ?: lab_assign_addresses(lab) ?: check_route_count(lab) ?: lab_plan_routes(lab);
}

int lab_from_document(struct node *document, const char *path, struct lab **loaded)
{
	struct lab *lab = xcalloc(1, sizeof(*lab));
	int err;

	lab->document = document;
	/* A pipe has no real path. */
	lab->path = realpath(path, NULL) ?: xasprintf("%s%s", *path == '/' ? "" : "./", path);
	err = read_lab(lab);
	if (err)
		lab_free(lab);
	*loaded = err ? NULL : lab;
	return err;
}

int lab_load(const char *path, struct lab **loaded)
{
	struct node *document;

	*loaded = NULL;
	return document_load(path, &document) ?: lab_from_document(document, path, loaded);
}
