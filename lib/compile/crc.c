// SPDX-License-Identifier: GPL-2.0
/* Tables by which an engine corrects a frame's CRC-32 for the bytes that vary, and reads no other. */
#include <string.h>
#include <zlib.h>

#include "compile/compile.h"

/* The table for a byte that has @distance more between it and the CRC. */
static uint16_t table_for(struct compiled *compiled, size_t distance)
{
	struct dct_crc_table table = {};

	if (compiled->crc_tables[distance])
		return compiled->crc_tables[distance] - 1;

	for (unsigned int bit = 1; bit < 256; bit *= 2) {
		uLong change = crc32(0, &(Bytef){ bit }, 1) ^ crc32(0, &(Bytef){ 0 }, 1);

		change = crc32_combine(change, 0, (z_off_t)distance);
		for (unsigned int low = 0; low < bit; low++)
			table.entries[bit | low] = table.entries[low] ^ change;
	}
	compiled->crc_tables[distance] =
		dct_append(compiled, DCT_TABLE_CRC_TABLES, &table, 1).first + 1;
	return compiled->crc_tables[distance] - 1;
}

void dct_compile_crc(struct compiled *compiled, const struct dctest_stream *stream,
		     const uint8_t *frame, const uint8_t *varying, struct dct_size *size)
{
	size_t end = size->length - stream->trailer_length;
	const struct dctest_crc *spec = stream->crc;
	uLong crc = 0;

	for (size_t i = DCT_SIGNATURE_SIZE; i--;)
		table_for(compiled, i);
	for (unsigned int i = 0; i < spec->leading_ones; i++)
		crc = crc32(crc, &(Bytef){ 0xff }, 1);

	size->crc_terms.first = compiled->program.lengths[DCT_TABLE_CRC_TERMS];
	for (size_t offset = spec->start; offset < stream->header_length; offset++) {
		uint8_t ones = spec->ones ? spec->ones[offset] : 0;
		struct dct_crc_term term = { .offset = offset, .mask = varying[offset] & ~ones };

		crc = crc32(crc, &(Bytef){ frame[offset] | ones }, 1);
		if (term.mask) {
			term.table = table_for(compiled, end - offset - 1);
			size->crc_terms.count +=
				dct_append(compiled, DCT_TABLE_CRC_TERMS, &term, 1).count;
		}
	}
	size->crc = crc32(crc, frame + stream->header_length, end - stream->header_length);
}
