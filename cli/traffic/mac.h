/* SPDX-License-Identifier: GPL-2.0 */
/* Replacing a MAC address of a header that has been built. */
#ifndef TRAFFIC_MAC_H
#define TRAFFIC_MAC_H

#include "traffic/header.h"

/* Offsets. */
enum header_mac {
	HEADER_DESTINATION = 0,
	HEADER_SOURCE = 6,
};

extern const uint8_t header_broadcast[6];

/* It then no longer varies. Attach the header afterwards. */
void header_set_mac(struct header *header, enum header_mac which, const uint8_t mac[6]);

#endif
