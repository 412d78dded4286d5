/* SPDX-License-Identifier: GPL-2.0 */
/* A stream's header, built from layers: its bytes, the fields that vary, and its checksums. */
#ifndef TRAFFIC_HEADER_H
#define TRAFFIC_HEADER_H

#include <dctest/trial.h>

#include "traffic/address.h"
#include "traffic/stack.h"

#define HEADER_SIZE_MAX 320
#define HEADER_TTL	10 /* RFC 2544, appendix C */

/* The frames of one path. */
struct header_config {
	const struct stack_options *stack;
	uint64_t seed;
	unsigned int variant; /* gives other flows between the same addresses */
	unsigned int tx_port;
	unsigned int rx_port;
	uint32_t flows;
	uint32_t macs; /* of each port */
};

struct header {
	uint8_t bytes[HEADER_SIZE_MAX];
	unsigned int length;
	struct dctest_field *fields;
	size_t field_count;
	struct dctest_checksum checksums[DCTEST_CHECKSUMS_MAX];
	size_t checksum_count;
	unsigned int network_offset; /* of the outermost such layers */
	unsigned int transport_offset;

	/* A trailer holds a CRC. */
	uint8_t trailer[DCTEST_TRAILER_MAX];
	unsigned int trailer_length;
	struct dctest_crc crc;
	uint8_t crc_ones[HEADER_SIZE_MAX];

	bool in_tunnel;		/* the layers from here on are an inner frame */
	unsigned int scattered; /* fields so far */

	/* Of the latest network layer. */
	unsigned int ip_version;
	unsigned int ip_start;
	unsigned int addresses_start;
	unsigned int addresses_length;
};

struct layer {
	const char *name;

	/* How the layer before announces this one. */
	uint16_t ethertype;
	uint8_t ip_protocol;
	uint16_t udp_port;

	/* @next is NULL for the last layer. */
	void (*append)(struct header *header, const struct header_config *config,
		       const struct layer *next);
};

extern const struct layer layer_ethernet;
extern const struct layer layer_outer_vlan;
extern const struct layer layer_vlan;
extern const struct layer layer_mpls;
extern const struct layer layer_ipv4;
extern const struct layer layer_ipv6;
extern const struct layer layer_extensions[]; /* by enum extension */
extern const struct layer layer_udp;
extern const struct layer layer_tcp;
extern const struct layer layer_vxlan;
extern const struct layer layer_rocev2;
extern const struct layer layer_fabric_ethernet;
extern const struct layer layer_fcoe;

/* @stack lists the layers from the outside in, and ends with NULL. */
void header_build(struct header *header, const struct layer *const *stack,
		  const struct header_config *config);
void header_release(struct header *header);

/* Of a frame with no payload and no signature, FCS included. */
unsigned int header_least_size(const struct header *header);

/* Points @stream at @header, which must then stay where it is. */
void header_attach(const struct header *header, struct dctest_stream *stream);

/* Passes @handler the first frame of @stream, unsigned. Returns as dctest_trial_render() does. */
int stream_render(struct dctest *tester, struct dctest_stream stream, uint16_t size,
		  int (*handler)(const struct dctest_frame *frame, void *context), void *context);

/* For layers. Each appends @bytes in network order. */
void header_put(struct header *header, unsigned int bytes, uint64_t value);
void header_put_bytes(struct header *header, const uint8_t *bytes, size_t count);
/* The first @bits of what is put next are @field. */
void header_vary(struct header *header, unsigned int bits, struct dctest_field field);
/* A field that takes flows through @count values from @first, each once, in a seeded order. */
struct dctest_field header_scatter(struct header *header, const struct header_config *config,
				   uint32_t first, uint32_t count);
/* The place of @field is filled in. Its base is what the header itself holds. */
void header_put_field(struct header *header, unsigned int bytes, struct dctest_field field);
/* The number of bytes from @start to the end of the frame. */
void header_put_length(struct header *header, unsigned int bytes, unsigned int start);
/* The place of @checksum is filled in. */
void header_put_checksum(struct header *header, struct dctest_checksum checksum);

#endif
