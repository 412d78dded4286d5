/* SPDX-License-Identifier: GPL-2.0 */
/* Who sends to whom: the traffic distributions of RFC 2285, in the order of RFC 2889. */
#ifndef TRAFFIC_MESH_H
#define TRAFFIC_MESH_H

#include <stddef.h>

enum mesh_kind {
	MESH_PAIRS,
	MESH_PARTIAL,
	MESH_FULL,
};

enum mesh_direction {
	DIRECTION_ONE,
	DIRECTION_BOTH,
};

struct mesh_config {
	enum mesh_kind kind;
	enum mesh_direction direction;
	unsigned int port_count;
	unsigned int first_to; /* of a partial mesh: the ports from here on are its far side */
};

struct mesh_path {
	unsigned int tx_port;
	unsigned int rx_port;
};

/* A port sends a frame on each of its paths in turn. */
struct mesh_sender {
	unsigned int port;
	size_t first_path;
	size_t path_count;
};

struct mesh {
	unsigned int port_count;
	struct mesh_sender *senders;
	size_t sender_count;
	struct mesh_path *paths;
	size_t path_count;
	double flooded; /* the share of each sender's frames that goes to all other ports */
	/* Optional: of each sender at each port, the share by which frames grow on the wire. */
	double (*growth)(const void *context, const struct mesh_path *path);
	const void *growth_context;
};

/* A single port sends to port 1, which does not exist. Fails with EXIT_USAGE. */
int mesh_create(struct mesh *mesh, const struct mesh_config *config);
void mesh_destroy(struct mesh *mesh);

/* For a pattern of one's own, on a zeroed mesh with a port_count. Keep a port's paths together. */
void mesh_add_path(struct mesh *mesh, unsigned int tx_port, unsigned int rx_port);

/*
 * The total rate at which equally fast senders fill the tightest port, given the frame rate that
 * each port carries in either direction. That may be INFINITY.
 */
double mesh_line_fps(const struct mesh *mesh, const double *port_fps);

#endif
