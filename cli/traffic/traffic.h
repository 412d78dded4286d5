/* SPDX-License-Identifier: GPL-2.0 */
/* From the traffic options and a mesh to the streams of a trial. */
#ifndef TRAFFIC_TRAFFIC_H
#define TRAFFIC_TRAFFIC_H

#include "report/result.h"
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
	struct stack_options stack;
	unsigned int variant; /* as in struct header_config */
};

extern const struct option_group traffic_group;

/*
 * Refuses impossible headers, and copies @asked with sizes that hold them. A size that is too small
 * is refused if it was chosen, and is otherwise raised and listed as a departure in @result.
 */
int traffic_options_fit(struct traffic_options *options, const struct traffic_options *asked,
			bool sizes_chosen, struct result *result);
void traffic_options_release(struct traffic_options *options);

/* Stream i is path i of the mesh. In a mix these are IPv4, and the same again for IPv6 follow. */
struct traffic {
	struct dctest_stream *streams;
	struct header *headers;
	size_t count;
	uint32_t *order;     /* each sender's schedule takes a slice */
	unsigned int rounds; /* of a sender's paths in that slice */
	uint8_t priority;
};

/* @mesh and @size must outlive @traffic. */
void traffic_create(struct traffic *traffic, const struct traffic_options *options,
		    const struct mesh *mesh, const struct frame_size *size);
void traffic_destroy(struct traffic *traffic);

/* Gives @schedule the streams of @sender, and their priority. */
void traffic_assign(const struct traffic *traffic, const struct mesh_sender *sender,
		    struct dctest_schedule *schedule);

/* Ports from this number on have no headers that an earlier one lacks. */
unsigned int traffic_distinct_ports(const struct traffic_options *options);

/* The header of @flows flows from one port to another. */
void traffic_build_header(struct header *header, const struct traffic_options *options,
			  const struct mesh_path *path, uint32_t flows);

/* The MTU that ports need for frames of @size. */
unsigned int traffic_mtu(const struct traffic_options *options, const struct frame_size *size);

#endif
