// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "traffic/override.h"

void header_override(struct header *header, unsigned int offset, const void *bytes, size_t count)
{
	size_t kept = 0;

	memcpy(header->bytes + offset, bytes, count);
	for (size_t i = 0; i < header->field_count; i++) {
		unsigned int start = header->fields[i].bit_offset / 8;

		if (start < offset || start >= offset + count)
			header->fields[kept++] = header->fields[i];
	}
	header->field_count = kept;
}

void header_vary_before(struct header *header, unsigned int end, unsigned int bits,
			struct dctest_field field)
{
	header_vary(header, bits, field);
	header->fields[header->field_count - 1].bit_offset = 8 * end - bits;
}
