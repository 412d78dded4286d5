// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <string.h>

#include "traffic/mac.h"

const uint8_t header_broadcast[] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };

void header_set_mac(struct header *header, enum header_mac which, const uint8_t mac[6])
{
	size_t kept = 0;

	memcpy(header->bytes + which, mac, ETH_ALEN);
	for (size_t i = 0; i < header->field_count; i++) {
		unsigned int offset = header->fields[i].bit_offset / 8;

		if (offset < which || offset >= which + ETH_ALEN)
			header->fields[kept++] = header->fields[i];
	}
	header->field_count = kept;
}
