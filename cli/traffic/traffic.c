// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdlib.h>

#include "traffic/traffic.h"
#include "util/alloc.h"

#define VLAN_TAG_SIZE 4

void traffic_build_header(struct header *header, const struct traffic_options *options,
			  const struct mesh_path *path, uint32_t flows)
{
	const struct layer *stack[STACK_LAYERS_MAX];
	struct header_config config = {
		.stack = &options->stack,
		.seed = options->seed,
		.variant = options->variant,
		.tx_port = path->tx_port,
		.rx_port = path->rx_port,
		.flows = flows,
		.macs = options->macs,
	};

	stack_list_layers(&options->stack, path->tx_port, stack);
	header_build(header, stack, &config);
}

unsigned int traffic_distinct_ports(const struct traffic_options *options)
{
	size_t vlans = options->stack.vlans.count, outer_vlans = options->stack.outer_vlans.count;

	return (vlans > outer_vlans ? vlans : outer_vlans) ?: 1;
}

unsigned int traffic_mtu(const struct traffic_options *options, const struct frame_size *size)
{
	unsigned int mtu = frame_size_largest(size) - ETH_HLEN - DCTEST_FCS_SIZE;

	/* Linux lets a frame exceed the MTU by a tag, but on some ways out only by 802.1Q's. */
	for (unsigned int port = 0; port < traffic_distinct_ports(options); port++) {
		if (!stack_vlan(&options->stack, port).set ||
		    stack_outer_vlan(&options->stack, port).set)
			return mtu;
	}
	return mtu - VLAN_TAG_SIZE;
}

static uint32_t flows_of_path(uint32_t total, size_t path, size_t path_count)
{
	return total / path_count + (path < total % path_count) ?: 1;
}

/* The fewest frames of which @percent is a whole number. */
static unsigned int mix_period(unsigned int percent)
{
	unsigned int period = 1;

	while (period * percent % 100)
		period++;
	return period;
}

/* Each sender goes round its paths, and the IPv6 rounds are spread evenly among the others. */
static void order_streams(struct traffic *traffic, const struct mesh *mesh, unsigned int percent)
{
	uint32_t *next;

	traffic->rounds = mix_period(percent);
	traffic->order = xcalloc(traffic->rounds * mesh->path_count, sizeof(*traffic->order));
	next = traffic->order;

	for (size_t i = 0; i < mesh->sender_count; i++) {
		const struct mesh_sender *sender = &mesh->senders[i];

		for (unsigned int round = 0; round < traffic->rounds; round++) {
			bool ipv6 = (round + 1) * percent / 100 > round * percent / 100;

			for (size_t k = 0; k < sender->path_count; k++)
				*next++ = (ipv6 ? mesh->path_count : 0) + sender->first_path + k;
		}
	}
}

void traffic_create(struct traffic *traffic, const struct traffic_options *options,
		    const struct mesh *mesh, const struct frame_size *size)
{
	unsigned int percent = (unsigned int)options->stack.ipv6_percent;
	struct traffic_options own = *options;

	traffic->count = mesh->path_count * (percent ? 2 : 1);
	traffic->streams = xcalloc(traffic->count, sizeof(*traffic->streams));
	traffic->headers = xcalloc(traffic->count, sizeof(*traffic->headers));
	traffic->priority = options->stack.priority.value;
	order_streams(traffic, mesh, percent);

	for (size_t i = 0; i < traffic->count; i++) {
		bool mixed_in = i >= mesh->path_count;
		const struct mesh_path *path = &mesh->paths[mixed_in ? i - mesh->path_count : i];
		struct dctest_stream *stream = &traffic->streams[i];

		stream->tx_port = path->tx_port;
		stream->rx_ports = &path->rx_port;
		stream->rx_port_count = path->rx_port < mesh->port_count;
		stream->flows = flows_of_path(options->flows, i, traffic->count);
		stream->sizes = size->sizes;
		stream->size_count = size->count;
		own.stack.ipv6 |= mixed_in;
		traffic_build_header(&traffic->headers[i], &own, path, stream->flows);
		header_attach(&traffic->headers[i], stream);
	}
}

void traffic_assign(const struct traffic *traffic, const struct mesh_sender *sender,
		    struct dctest_schedule *schedule)
{
	schedule->streams = &traffic->order[sender->first_path * traffic->rounds];
	schedule->stream_count = sender->path_count * traffic->rounds;
	schedule->priority = traffic->priority;
}

void traffic_destroy(struct traffic *traffic)
{
	for (size_t i = 0; i < traffic->count; i++)
		header_release(&traffic->headers[i]);
	free(traffic->streams);
	free(traffic->headers);
	free(traffic->order);
}
