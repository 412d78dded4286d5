/* SPDX-License-Identifier: GPL-2.0 */
/* LLDP frames (IEEE 802.1AB), with the DCBX that they carry. */
#ifndef DCB_LLDP_H
#define DCB_LLDP_H

#include <linux/if_ether.h>

#include "dcb/dcbx_tables.h"
#include "dcb/lldp_notes.h"
#include "endpoint/packet.h"

#define LLDP_TEXT_MAX	  255
#define LLDP_ORGANIZATION 127
#define LLDP_CHASSIS_MAC  4
#define LLDP_PORT_MAC	  3

struct lldp_text {
	uint8_t subtype; /* of an ID */
	uint8_t length;
	uint8_t bytes[LLDP_TEXT_MAX];
};

struct lldpdu {
	uint8_t source[ETH_ALEN];
	struct lldp_text chassis;
	struct lldp_text port;
	struct lldp_text system_name;
	uint16_t ttl_s; /* 0 withdraws */

	struct dcbx_tables dcbx[DCBX_DIALECTS];
	uint32_t sequence; /* these two belong to CEE */
	uint32_t acknowledged;

	struct notes faults;  /* what a frame must not have */
	struct notes remarks; /* what is unusual */
};

enum lldp_kind {
	LLDP_OTHER,  /* no LLDP, or that of an agent which has no part in DCBX */
	LLDP_BROKEN, /* only the source and the faults are known */
	LLDP_USABLE, /* apart from any TLVs that the faults name */
};

bool lldp_is_frame(const uint8_t *frame, size_t length);
enum lldp_kind lldp_parse(struct lldpdu *pdu, const uint8_t *frame, size_t length);
void lldp_build(struct packet_builder *builder, const struct lldpdu *pdu);

/* Safe for a terminal. The caller frees it. NULL if there is none. */
char *lldp_chassis_text(const struct lldpdu *pdu);
char *lldp_port_text(const struct lldpdu *pdu);
char *lldp_name_text(const struct lldpdu *pdu);

/* For the dialects, as CEE nests TLVs of the same form. */
struct tlv {
	unsigned int type;
	const uint8_t *value;
	size_t length;
};

/* Takes the first TLV off the value of @list. False, with a fault, if it is truncated. */
bool tlv_take(struct tlv *list, struct tlv *tlv, const char *kind, struct notes *faults);

/* Pass what tlv_begin() returns to tlv_end(), which fills in the length. */
size_t tlv_begin(struct packet_builder *builder, unsigned int type);
void tlv_end(struct packet_builder *builder, size_t start);

#endif
