// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "traffic/mesh.h"
#include "util/alloc.h"
#include "util/error.h"

void mesh_add_path(struct mesh *mesh, unsigned int tx_port, unsigned int rx_port)
{
	if (!mesh->sender_count || mesh->senders[mesh->sender_count - 1].port != tx_port) {
		mesh->senders = xreallocarray(mesh->senders, mesh->sender_count + 1,
					      sizeof(*mesh->senders));
		mesh->senders[mesh->sender_count++] = (struct mesh_sender){
			.port = tx_port,
			.first_path = mesh->path_count,
		};
	}
	mesh->senders[mesh->sender_count - 1].path_count++;

	mesh->paths = xreallocarray(mesh->paths, mesh->path_count + 1, sizeof(*mesh->paths));
	mesh->paths[mesh->path_count++] = (struct mesh_path){ tx_port, rx_port };
}

static int join_pairs(struct mesh *mesh, const struct mesh_config *config)
{
	unsigned int step = config->direction == DIRECTION_BOTH ? 1 : 2;

	if (config->port_count % 2 && config->port_count > 1)
		return fail(EXIT_USAGE,
			    "%u ports do not form pairs; name an even number, or use --mesh full",
			    config->port_count);

	for (unsigned int port = 0; port < config->port_count; port += step)
		mesh_add_path(mesh, port, port ^ 1);
	return 0;
}

/* Each sender starts at another receiver, so that they do not all converge on one. */
static void join_sides(struct mesh *mesh, unsigned int first_sender, unsigned int senders,
		       unsigned int first_receiver, unsigned int receivers)
{
	for (unsigned int i = 0; i < senders; i++) {
		for (unsigned int k = 0; k < receivers; k++)
			mesh_add_path(mesh, first_sender + i, first_receiver + (i + k) % receivers);
	}
}

static int join_partially(struct mesh *mesh, const struct mesh_config *config)
{
	unsigned int near = config->first_to, far = config->port_count - near;

	if (!near || !far)
		return fail(EXIT_USAGE, "a partial mesh joins --ports to --to; name both");

	join_sides(mesh, 0, near, near, far);
	if (config->direction == DIRECTION_BOTH)
		join_sides(mesh, near, far, 0, near);
	return 0;
}

static int join_fully(struct mesh *mesh, unsigned int ports)
{
	if (ports < 2)
		return fail(EXIT_USAGE,
			    "a full mesh needs two ports or more; name them in --ports");

	for (unsigned int port = 0; port < ports; port++) {
		for (unsigned int k = 1; k < ports; k++)
			mesh_add_path(mesh, port, (port + k) % ports);
	}
	return 0;
}

int mesh_create(struct mesh *mesh, const struct mesh_config *config)
{
	*mesh = (struct mesh){ .port_count = config->port_count };

	if (config->kind == MESH_PAIRS)
		return join_pairs(mesh, config);
	if (config->kind == MESH_PARTIAL)
		return join_partially(mesh, config);
	return join_fully(mesh, config->port_count);
}

void mesh_destroy(struct mesh *mesh)
{
	free(mesh->senders);
	free(mesh->paths);
}

/* What a frame takes of the port by which it leaves the device, in frames as they are sent. */
static double weight(const struct mesh *mesh, unsigned int tx_port, unsigned int rx_port)
{
	struct mesh_path path = { tx_port, rx_port };

	return 1 + (mesh->growth ? mesh->growth(mesh->growth_context, &path) : 0);
}

double mesh_line_fps(const struct mesh *mesh, const double *port_fps)
{
	double *senders_heard = xcalloc(mesh->port_count + 1, sizeof(*senders_heard));
	double sender_fps = INFINITY;

	for (size_t i = 0; i < mesh->sender_count; i++) {
		const struct mesh_sender *sender = &mesh->senders[i];
		const struct mesh_path *paths = &mesh->paths[sender->first_path];

		sender_fps = fmin(sender_fps, port_fps[sender->port]);
		for (size_t k = 0; k < sender->path_count; k++)
			senders_heard[paths[k].rx_port] +=
				weight(mesh, sender->port, paths[k].rx_port) * (1 - mesh->flooded) /
				(double)sender->path_count;
		for (unsigned int port = 0; port < mesh->port_count; port++)
			senders_heard[port] += port == sender->port
						       ? 0
						       : weight(mesh, sender->port, port) *
								 mesh->flooded;
	}
	for (unsigned int port = 0; port < mesh->port_count; port++) {
		if (senders_heard[port] > 0)
			sender_fps = fmin(sender_fps, port_fps[port] / senders_heard[port]);
	}

	free(senders_heard);
	return sender_fps * (double)mesh->sender_count;
}
