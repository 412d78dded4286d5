/* SPDX-License-Identifier: GPL-2.0 */
/* A flow's "packet": its headers as a stream's bytes, fields and checksums. */
#ifndef OTG_PACKET_H
#define OTG_PACKET_H

#include <dctest/trial.h>

#include "util/document.h"

struct otg_packet {
	uint8_t *bytes;
	size_t length;
	struct dctest_field fields[DCTEST_FIELDS_MAX];
	size_t field_count;
	struct dctest_checksum checksums[DCTEST_CHECKSUMS_MAX];
	size_t checksum_count;
	unsigned int network_offset;
	unsigned int transport_offset;

	/* Combinations of addresses and ports, each of which is tracked apart. */
	uint32_t flows;
	uint32_t flows_max;
	bool untracked; /* there are more than that */

	bool auto_destination; /* the outermost MAC address is left to the tester */
	bool is_pause;
	uint8_t priority; /* from "pfc_queue" */
};

enum pattern_format {
	FORMAT_NUMBER,
	FORMAT_MAC,
	FORMAT_IPV4,
	FORMAT_IPV6,
};

enum pattern_flags {
	PATTERN_HASHED = BIT(0), /* devices and NICs choose a path by it */
	PATTERN_AUTO = BIT(1),	 /* has the choice "auto" */
};

/* A field of a header, as the schema has it. */
struct pattern {
	unsigned int bits;
	uint64_t initial;
	unsigned int flags;
	enum pattern_format format;
};

/* @packet starts as zeros apart from flows_max, and must be released even after a failure. */
int otg_packet_read(struct otg_packet *packet, struct node *list);
void otg_packet_release(struct otg_packet *packet);

/* Puts @node's values at @bit_offset. Returns 1 if it leaves them to "auto" or to the default. */
int pattern_read(struct otg_packet *packet, unsigned int bit_offset, const struct pattern *pattern,
		 struct node *node);

void otg_packet_store(struct otg_packet *packet, unsigned int bit_offset, unsigned int bits,
		      __uint128_t value);
int otg_packet_add_field(struct otg_packet *packet, const struct node *node,
			 struct dctest_field field);

#endif
