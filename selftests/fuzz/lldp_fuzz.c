// SPDX-License-Identifier: GPL-2.0
/* The TLVs of a peer's frame. They are judged, reported, adopted and sent back. */
#include <stdlib.h>
#include <string.h>

#include "dcb/dcbx_link.h"
#include "dcb/dcbx_report.h"
#include "dcb/dcbx_rules.h"
#include "dcb/dcbx_tables.h"
#include "dcb/dcbx_tlv.h"
#include "dcb/lldp.h"
#include "dcb/lldp_notes.h"
#include "endpoint/packet.h"
#include "fuzz.h"
#include "util/alloc.h"

static const uint8_t header[ETH_HLEN] = { 1, 0x80, 0xc2, 0, 0, 0x0e, 2, 0, 0, 0, 0, 1, 0x88, 0xcc };

/* Whatever a willing end takes from its peer, it must be able to say again. */
static void answer(struct dcbx_link *link, enum dcbx_dialect dialect)
{
	struct lldpdu own = { .chassis.length = 1, .port.length = 1, .ttl_s = 1 }, again;
	struct packet_builder builder;

	own.dcbx[dialect].present = true;
	for (unsigned int i = 0; i < DCBX_FEATURES; i++)
		own.dcbx[dialect].features[i] = (struct dcbx_flags){ .present = 1, .willing = 1 };
	dcbx_adopt(&own.dcbx[dialect], own.source, &link->peers->said, dialect);
	dcbx_link_sent(link, &own, 2);

	lldp_build(&builder, &own);
	if (builder.overflowed ||
	    lldp_parse(&again, builder.bytes, builder.length) != LLDP_USABLE ||
	    again.dcbx[dialect].pfc != own.dcbx[dialect].pfc)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *frame = xcalloc(1, sizeof(header) + size);
	struct dcbx_link link = {};

	memcpy(frame, header, sizeof(header));
	memcpy(frame + sizeof(header), data, size);
	dcbx_link_hear(&link, frame, sizeof(header) + size, 1);
	if (link.peer_count)
		answer(&link, link.peers->said.dcbx[DCBX_CEE].present ? DCBX_CEE : DCBX_IEEE);
	/* A row costs more than all the rest. */
	if (link.peer_count && size % 16 == 0) {
		struct result *result = result_create("dcbx", &dcbx_layout, (char *[]){ NULL });

		dcbx_report_rows(result, &link, NULL);
		result_destroy(result);
	}
	dcbx_link_release(&link);
	free(frame);
	return 0;
}
