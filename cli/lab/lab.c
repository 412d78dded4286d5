// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lab/lab.h"
#include "util/error.h"
#include "util/suggest.h"

void *list_grow(void *items, size_t count, size_t size)
{
	return count & (count - 1) ? items : xreallocarray(items, 2 * count ?: 1, size);
}

struct lab_node *lab_add_node(struct lab *lab, const char *name, enum lab_kind kind)
{
	struct lab_node *node = xcalloc(1, sizeof(*node));

	node->name = xstrdup(name);
	node->kind = kind;
	return list_push(lab->nodes, node);
}

struct segment *lab_add_segment(struct lab *lab, const struct node *source)
{
	struct segment *segment = xcalloc(1, sizeof(*segment));

	segment->source = source;
	return list_push(lab->segments, segment);
}

static bool port_name_is_free(const struct lab_node *node, const char *name)
{
	list_each(plug, node->plugs) {
		if (!strcmp(plug->text, name))
			return false;
	}
	return strlen(name) < LAB_PORT_NAME_SIZE && strcmp(name, "lo") && strcmp(name, "all") &&
	       strcmp(name, "default") && strcmp(name, LAB_BRIDGE) && !lab_find_port(node, name);
}

/* A switch's port is named after what it leads to, and so keeps its name when others go. */
static void name_port(struct lab_port *port)
{
	const struct lab_node *node = port->node;
	const char *peer = port->peer->node->name;

	if (node->kind != LAB_SWITCH)
		snprintf(port->name, sizeof(port->name), "eth%zu", node->ports.count);
	else if (port_name_is_free(node, peer))
		snprintf(port->name, sizeof(port->name), "%s", peer);
	else
		snprintf(port->name, sizeof(port->name), "port.%zu", node->ports.count);
}

struct lab_link *lab_add_link(struct lab *lab, struct lab_node *a, struct lab_node *b,
			      const struct wire *wire)
{
	struct lab_link *link = xcalloc(1, sizeof(*link));

	link->ends[0] = (struct lab_port){ .node = a, .peer = &link->ends[1], .wire = *wire };
	link->ends[1] = (struct lab_port){ .node = b, .peer = &link->ends[0], .wire = *wire };
	for (int i = 0; i < 2; i++) {
		name_port(&link->ends[i]);
		list_push(link->ends[i].node->ports, &link->ends[i]);
	}
	return list_push(lab->links, link);
}

struct lab_node *lab_find(const struct lab *lab, const char *name)
{
	list_each(node, lab->nodes) {
		if (!strcasecmp(node->name, name))
			return node;
	}
	return NULL;
}

struct lab_node *lab_need(const struct lab *lab, const char *name)
{
	struct lab_node *found = lab_find(lab, name);
	struct suggestion near = { .typed = name };

	if (found)
		return found;
	list_each(node, lab->nodes)
		suggestion_offer(&near, node->name);
	if (near.best)
		fail(EXIT_USAGE, "the lab has no '%.60s'; did you mean '%s'?", name, near.best);
	else
		fail(EXIT_USAGE, "the lab has no '%.60s'; add it to hosts, switches or routers",
		     name);
	return NULL;
}

struct lab_port *lab_find_port(const struct lab_node *node, const char *name)
{
	list_each(port, node->ports) {
		if (!strcmp(port->name, name))
			return port;
	}
	return NULL;
}

size_t lab_count(const struct lab *lab, enum lab_kind kind)
{
	size_t count = 0;

	list_each(node, lab->nodes)
		count += node->kind == kind;
	return count;
}

const char *lab_kind_name(enum lab_kind kind)
{
	return STRINGS("host", "switch", "router")[kind];
}

const struct ip *lab_gateway(const struct lab_port *port, enum ip_family family)
{
	if (!port->segment || !port->addresses[family].set)
		return NULL;
	list_each(gateway, port->segment->gateways) {
		if (gateway->node != port->node && gateway->addresses[family].set)
			return &gateway->addresses[family];
	}
	return NULL;
}

static void free_node(struct lab_node *node)
{
	list_each(route, node->routes) {
		free(route->via.items);
		free(route);
	}
	list_each(mount, node->mounts) {
		free(mount->inside);
		free(mount->outside);
		free(mount);
	}
	free(node->routes.items);
	free(node->mounts.items);
	free(node->ports.items);
	free(node->start.items);
	free(node->plugs.items);
	free(node->name);
	free(node);
}

void lab_free(struct lab *lab)
{
	if (!lab)
		return;
	list_each(node, lab->nodes)
		free_node(node);
	list_each(link, lab->links)
		free(link);
	list_each(segment, lab->segments) {
		free(segment->members.items);
		free(segment->gateways.items);
		free(segment);
	}
	free(lab->nodes.items);
	free(lab->links.items);
	free(lab->segments.items);
	node_free(lab->document);
	free(lab->name);
	free(lab->path);
	free(lab);
}
