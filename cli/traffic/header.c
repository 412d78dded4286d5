// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "traffic/header.h"
#include "util/alloc.h"
#include "util/error.h"

void header_put(struct header *header, unsigned int bytes, uint64_t value)
{
	if (header->length + bytes > HEADER_SIZE_MAX)
		bug("a header is longer than %d bytes", HEADER_SIZE_MAX);

	while (bytes--)
		header->bytes[header->length++] = value >> (8 * bytes);
}

void header_put_bytes(struct header *header, const uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		header_put(header, 1, bytes[i]);
}

void header_vary(struct header *header, unsigned int bits, struct dctest_field field)
{
	field.bit_offset = 8 * header->length;
	field.bits = bits;
	header->fields = xreallocarray(header->fields, header->field_count + 1,
				       sizeof(*header->fields));
	header->fields[header->field_count++] = field;
}

struct dctest_field header_scatter(struct header *header, const struct header_config *config,
				   uint32_t first, uint32_t count)
{
	uint64_t purpose = (uint64_t)config->variant << 48 | (uint64_t)header->scattered++ << 16;

	return (struct dctest_field){
		.mode = DCTEST_FIELD_SCATTER,
		.base = first,
		.step = address_step(config->seed, config->tx_port, config->rx_port, purpose,
				     count),
		.count = count,
	};
}

void header_put_field(struct header *header, unsigned int bytes, struct dctest_field field)
{
	/* A field costs time for every frame, so one with a single value is left out. */
	if (field.count != 1)
		header_vary(header, 8 * bytes, field);
	header_put(header, bytes, field.base);
}

void header_put_length(struct header *header, unsigned int bytes, unsigned int start)
{
	header_put_field(header, bytes,
			 (struct dctest_field){ .mode = DCTEST_FIELD_LENGTH, .base = start });
}

void header_put_checksum(struct header *header, struct dctest_checksum checksum)
{
	if (header->checksum_count == DCTEST_CHECKSUMS_MAX)
		bug("a header has more than %d checksums", DCTEST_CHECKSUMS_MAX);

	/* An outer checksum may cover an inner one, and so comes after it. */
	memmove(&header->checksums[1], &header->checksums[0],
		header->checksum_count++ * sizeof(checksum));
	checksum.offset = header->length;
	header->checksums[0] = checksum;
	header_put(header, 2, 0);
}

void header_build(struct header *header, const struct layer *const *stack,
		  const struct header_config *config)
{
	*header = (struct header){};
	for (; *stack; stack++)
		stack[0]->append(header, config, stack[1]);
}

void header_release(struct header *header)
{
	free(header->fields);
}

unsigned int header_least_size(const struct header *header)
{
	return header->length + header->trailer_length + DCTEST_FCS_SIZE;
}

void header_attach(const struct header *header, struct dctest_stream *stream)
{
	stream->trailer = header->trailer;
	stream->trailer_length = header->trailer_length;
	stream->crc = header->trailer_length ? &header->crc : NULL;
	stream->header = header->bytes;
	stream->header_length = header->length;
	stream->network_offset = header->network_offset;
	stream->transport_offset = header->transport_offset;
	stream->fields = header->fields;
	stream->field_count = header->field_count;
	stream->checksums = header->checksums;
	stream->checksum_count = header->checksum_count;
}

int stream_render(struct dctest *tester, struct dctest_stream stream, uint16_t size,
		  int (*handler)(const struct dctest_frame *frame, void *context), void *context)
{
	struct dctest_schedule schedule = {
		.streams = &(uint32_t){ 0 },
		.stream_count = 1,
		.fps = 1,
		.count = 1,
	};
	struct dctest_trial trial = {
		.streams = &stream,
		.stream_count = 1,
		.schedules = &schedule,
		.schedule_count = 1,
	};

	stream.sizes = &size;
	stream.size_count = 1;
	stream.flows = 0;
	stream.rx_port_count = 0;
	return dctest_trial_render(tester, &trial, handler, context);
}
