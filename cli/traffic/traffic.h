/* SPDX-License-Identifier: GPL-2.0 */
/* From the traffic options and a mesh to the streams of a trial. */
#ifndef TRAFFIC_TRAFFIC_H
#define TRAFFIC_TRAFFIC_H

#include "traffic/header.h"
#include "traffic/mesh.h"
#include "traffic/sizes.h"

struct traffic_options {
	OPTION_LIST(struct frame_size) sizes;
	enum mesh_kind mesh;
	enum mesh_direction direction;
	unsigned int flows;
	unsigned int macs;
	uint64_t seed;
	bool verify;
};

extern const struct option_group traffic_group;

/* Stream i is path i of the mesh. */
struct traffic {
	struct dctest_stream *streams;
	struct header *headers;
	uint32_t *order; /* 0, 1, 2 and so on: each schedule takes a slice */
	size_t count;
};

/* @mesh and @size must outlive @traffic. */
void traffic_create(struct traffic *traffic, const struct traffic_options *options,
		    const struct mesh *mesh, const struct frame_size *size);
void traffic_destroy(struct traffic *traffic);

/* The header of @flows flows from one port to another. */
void traffic_build_header(struct header *header, const struct traffic_options *options,
			  const struct mesh_path *path, uint32_t flows);

/* The MTU that ports need for frames of @size. */
unsigned int traffic_mtu(const struct traffic_options *options, const struct frame_size *size);

#endif
