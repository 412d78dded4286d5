// SPDX-License-Identifier: GPL-2.0
/* A default route for each host, and for each router all shortest paths to every subnet. */
#include <limits.h>
#include <stdlib.h>

#include "lab/file.h"
#include "util/error.h"

/* NULL if the file states a route to @to. Those come first. */
static struct lab_route *add_route(struct lab_node *node, const struct ip *to)
{
	struct lab_route *route;

	for (size_t i = 0; i < node->routes.count && node->routes.items[i]->source; i++) {
		if (ip_same(&node->routes.items[i]->to, to))
			return NULL;
	}
	route = xcalloc(1, sizeof(*route));
	route->to = *to;
	return list_push(node->routes, route);
}

static void route_host(struct lab_node *host, enum ip_family family)
{
	list_each(port, host->ports) {
		const struct ip *gateway = lab_gateway(port, family);
		struct lab_route *route;

		if (!gateway)
			continue;
		route = add_route(host, &(struct ip){ .family = family, .set = true });
		if (route)
			list_push(route->via, *gateway);
		return;
	}
}

/* Queues the neighbours of @router that are new, and routes it through those that are nearer. */
static void visit_router(struct lab_node *router, const struct ip *net, struct node_list *queue)
{
	struct lab_route *route = router->distance ? add_route(router, net) : NULL;

	list_each(port, router->ports) {
		list_each(next, port->segment->gateways) {
			if (!port->addresses[net->family].set || !next->addresses[net->family].set)
				continue;
			if (next->node->distance == UINT_MAX) {
				next->node->distance = router->distance + 1;
				list_push(*queue, next->node);
			} else if (route && next->node->distance < router->distance) {
				list_push(route->via, next->addresses[net->family]);
			}
		}
	}
}

static void route_towards(struct lab *lab, const struct segment *segment, const struct ip *net)
{
	struct node_list queue = {};

	list_each(node, lab->nodes)
		node->distance = UINT_MAX;
	list_each(port, segment->gateways) {
		if (port->addresses[net->family].set && port->node->distance) {
			port->node->distance = 0;
			list_push(queue, port->node);
		}
	}
	for (size_t i = 0; i < queue.count; i++)
		visit_router(queue.items[i], net, &queue);
	free(queue.items);
}

static int check_gateway(const struct lab_node *node, const struct lab_route *route,
			 const struct ip *via)
{
	list_each(port, node->ports) {
		if (ip_contains(&port->addresses[via->family], via))
			return 0;
	}
	return node_fail(route->source, "%s is in no subnet of %s; choose a gateway that is",
			 ip_address_text(via).text, node->name);
}

int lab_plan_routes(struct lab *lab)
{
	int err = 0;

	list_each(node, lab->nodes) {
		list_each(route, node->routes) {
			for (size_t i = 0; !err && i < route->via.count; i++)
				err = check_gateway(node, route, &route->via.items[i]);
		}
	}
	for (enum ip_family family = 0; !err && family < IP_FAMILIES; family++) {
		list_each(node, lab->nodes) {
			if (node->kind == LAB_HOST)
				route_host(node, family);
		}
		list_each(segment, lab->segments) {
			if (segment->nets[family].set)
				route_towards(lab, segment, &segment->nets[family]);
		}
	}
	return err;
}
