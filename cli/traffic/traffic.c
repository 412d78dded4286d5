// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdlib.h>

#include "traffic/traffic.h"
#include "util/alloc.h"

#define FIELD(member) OPTION_FIELD(struct traffic_options, member)

static const struct option_spec specs[] = {
	{ .name = "size",
	  .type = &option_frame_size,
	  .flags = OPTION_COMMAS,
	  FIELD(sizes),
	  .initial = "64,128,256,512,1024,1280,1518",
	  .help = "Frame sizes, with the FCS" },
	{ .name = "mesh",
	  .type = &option_choice,
	  FIELD(mesh),
	  .initial = "pairs",
	  .choices = STRINGS("pairs", "partial", "full"),
	  .help = "Join ports 1-2, 3-4 and so on; --ports to --to; or each to all the others" },
	{ .name = "direction",
	  .type = &option_choice,
	  FIELD(direction),
	  .initial = "both",
	  .choices = STRINGS("one", "both"),
	  .help = "Whether the far side of pairs or of a partial mesh sends too" },
	{ .name = "flows",
	  .type = &option_uint,
	  FIELD(flows),
	  .initial = "64",
	  .min = 1,
	  .max = DCTEST_FLOWS_MAX,
	  .help = "Separately tracked flows in total; every path gets at least one" },
	{ .name = "macs",
	  .type = &option_uint,
	  FIELD(macs),
	  .initial = "1",
	  .min = 1,
	  .max = MACS_MAX,
	  .help = "MAC addresses of each port" },
	{ .name = "seed",
	  .type = &option_u64,
	  FIELD(seed),
	  .initial = "1",
	  .help = "Chooses the pseudorandom addresses, ports and payload" },
	{ .name = "verify",
	  .type = &option_flag,
	  FIELD(verify),
	  .help = "Check every byte of the payload, not only signature and length" },
	{}
};

const struct option_group traffic_group = OPTION_GROUP("Traffic", struct traffic_options, specs);

void traffic_build_header(struct header *header, const struct traffic_options *options,
			  const struct mesh_path *path, uint32_t flows)
{
	const struct layer *const stack[] = { &layer_ethernet, &layer_ipv4, &layer_udp, NULL };
	struct header_config config = {
		.seed = options->seed,
		.tx_port = path->tx_port,
		.rx_port = path->rx_port,
		.flows = flows,
		.macs = options->macs,
	};

	header_build(header, stack, &config);
}

unsigned int traffic_mtu(const struct traffic_options *options, const struct frame_size *size)
{
	return frame_size_largest(size) - ETH_HLEN - DCTEST_FCS_SIZE;
}

static uint32_t flows_of_path(uint32_t total, size_t path, size_t path_count)
{
	return total / path_count + (path < total % path_count) ?: 1;
}

void traffic_create(struct traffic *traffic, const struct traffic_options *options,
		    const struct mesh *mesh, const struct frame_size *size)
{
	traffic->count = mesh->path_count;
	traffic->streams = xcalloc(traffic->count, sizeof(*traffic->streams));
	traffic->headers = xcalloc(traffic->count, sizeof(*traffic->headers));
	traffic->order = xcalloc(traffic->count, sizeof(*traffic->order));

	for (size_t i = 0; i < traffic->count; i++) {
		const struct mesh_path *path = &mesh->paths[i];
		struct dctest_stream *stream = &traffic->streams[i];

		stream->tx_port = path->tx_port;
		stream->rx_ports = &path->rx_port;
		stream->rx_port_count = path->rx_port < mesh->port_count;
		stream->flows = flows_of_path(options->flows, i, traffic->count);
		stream->sizes = size->sizes;
		stream->size_count = size->count;
		traffic_build_header(&traffic->headers[i], options, path, stream->flows);
		header_attach(&traffic->headers[i], stream);
		traffic->order[i] = i;
	}
}

void traffic_destroy(struct traffic *traffic)
{
	for (size_t i = 0; i < traffic->count; i++)
		header_release(&traffic->headers[i]);
	free(traffic->streams);
	free(traffic->headers);
	free(traffic->order);
}
