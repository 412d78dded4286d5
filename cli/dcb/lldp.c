// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "dcb/dcbx_tlv.h"
#include "dcb/lldp.h"
#include "util/alloc.h"
#include "util/text.h"

#define TLV_HEADER_SIZE 2
#define TLV_LENGTH_BITS 9

#define CHASSIS_ADDRESS 5
#define PORT_ADDRESS	4
#define FAMILY_IPV4	1
#define FAMILY_IPV6	2

enum {
	TLV_END,
	TLV_CHASSIS,
	TLV_PORT,
	TLV_TTL,
	TLV_SYSTEM_NAME = 5,
};

static const uint8_t nearest_bridge[ETH_ALEN] = { 0x01, 0x80, 0xc2, 0x00, 0x00, 0x0e };

/* Every frame starts with these, in this order. */
static const struct {
	const char *name;
	size_t least, most;
} mandatory[] = {
	[TLV_CHASSIS] = { "chassis ID", 2, 1 + LLDP_TEXT_MAX },
	[TLV_PORT] = { "port ID", 2, 1 + LLDP_TEXT_MAX },
	[TLV_TTL] = { "TTL", 2, 2 },
};

bool tlv_take(struct tlv *list, struct tlv *tlv, const char *kind, struct notes *faults)
{
	unsigned int header;

	if (list->length < TLV_HEADER_SIZE) {
		notes_add(faults, "a %s is truncated in its header", kind);
		return false;
	}
	header = packet_number(list->value, TLV_HEADER_SIZE);
	*tlv = (struct tlv){
		.type = header >> TLV_LENGTH_BITS,
		.value = list->value + TLV_HEADER_SIZE,
		.length = header % BIT(TLV_LENGTH_BITS),
	};
	if (tlv->length > list->length - TLV_HEADER_SIZE) {
		notes_add(faults, "a %s of type %u is truncated to %zu of its %zu bytes", kind,
			  tlv->type, list->length - TLV_HEADER_SIZE, tlv->length);
		return false;
	}
	list->value += TLV_HEADER_SIZE + tlv->length;
	list->length -= TLV_HEADER_SIZE + tlv->length;
	return true;
}

static void copy_text(struct lldp_text *text, const uint8_t *bytes, size_t length)
{
	text->length = length < LLDP_TEXT_MAX ? length : LLDP_TEXT_MAX;
	memcpy(text->bytes, bytes, text->length);
}

static bool parse_mandatory(struct lldpdu *pdu, struct tlv *list, unsigned int type)
{
	struct lldp_text *id = type == TLV_CHASSIS ? &pdu->chassis : &pdu->port;
	struct tlv tlv;

	if (!tlv_take(list, &tlv, "TLV", &pdu->faults))
		return false;
	if (tlv.type != type) {
		notes_add(&pdu->faults, "a TLV of type %u is where the %s belongs", tlv.type,
			  mandatory[type].name);
		return false;
	}
	if (tlv.length < mandatory[type].least || tlv.length > mandatory[type].most) {
		notes_add(&pdu->faults, "the %s TLV cannot have %zu bytes", mandatory[type].name,
			  tlv.length);
		return false;
	}
	if (type == TLV_TTL) {
		pdu->ttl_s = packet_number(tlv.value, 2);
	} else {
		id->subtype = tlv.value[0];
		copy_text(id, tlv.value + 1, tlv.length - 1);
	}
	return true;
}

static bool has_dcbx(const struct lldpdu *pdu)
{
	return pdu->dcbx[DCBX_IEEE].present || pdu->dcbx[DCBX_CEE].present;
}

/* The end TLV is optional, and whatever follows it is padding. */
static bool parse_optional(struct lldpdu *pdu, struct tlv *list)
{
	const char *repeated = NULL;
	struct tlv tlv;

	while (list->length && list->value[0] >> 1 != TLV_END) {
		if (!tlv_take(list, &tlv, "TLV", &pdu->faults))
			return false;
		if (tlv.type <= TLV_TTL)
			repeated = mandatory[tlv.type].name;
		else if (tlv.type == TLV_SYSTEM_NAME)
			copy_text(&pdu->system_name, tlv.value, tlv.length);
		else if (tlv.type == LLDP_ORGANIZATION)
			dcbx_tlv_parse(pdu, &tlv);
	}
	/* The first is shown. A strict peer discards the frame, and any DCBX with it. */
	if (repeated)
		notes_add(has_dcbx(pdu) ? &pdu->faults : &pdu->remarks, "the %s TLV is repeated",
			  repeated);
	return true;
}

static bool parse_link(struct packet *packet, const uint8_t *frame, size_t length)
{
	return packet_parse_link(packet, frame, length) && packet->link.type == ETH_P_LLDP;
}

bool lldp_is_frame(const uint8_t *frame, size_t length)
{
	struct packet packet;

	return parse_link(&packet, frame, length);
}

enum lldp_kind lldp_parse(struct lldpdu *pdu, const uint8_t *frame, size_t length)
{
	struct packet packet;
	struct tlv list;

	if (!parse_link(&packet, frame, length))
		return LLDP_OTHER;
	memset(pdu, 0, sizeof(*pdu));
	memcpy(pdu->source, packet.link.source, ETH_ALEN);
	list = (struct tlv){ .value = packet.payload, .length = packet.length };

	for (unsigned int type = TLV_CHASSIS; type <= TLV_TTL; type++) {
		if (!parse_mandatory(pdu, &list, type))
			return LLDP_BROKEN;
	}
	if (!parse_optional(pdu, &list))
		return LLDP_BROKEN;
	if (!memcmp(packet.link.destination, nearest_bridge, ETH_ALEN))
		return LLDP_USABLE;
	if (!has_dcbx(pdu))
		return LLDP_OTHER;
	notes_add(&pdu->remarks, "DCBX is sent to %s, not to the nearest bridge",
		  mac_format(packet.link.destination).text);
	return LLDP_USABLE;
}

size_t tlv_begin(struct packet_builder *builder, unsigned int type)
{
	packet_put(builder, TLV_HEADER_SIZE, type << TLV_LENGTH_BITS);
	return builder->length;
}

void tlv_end(struct packet_builder *builder, size_t start)
{
	size_t length = builder->length - start;

	builder->overflowed |= length >= BIT(TLV_LENGTH_BITS);
	builder->bytes[start - 2] |= length >> 8;
	builder->bytes[start - 1] = length;
}

static void put_text(struct packet_builder *builder, unsigned int type,
		     const struct lldp_text *text)
{
	size_t start = tlv_begin(builder, type);

	if (type != TLV_SYSTEM_NAME)
		packet_put(builder, 1, text->subtype);
	packet_put_bytes(builder, text->bytes, text->length);
	tlv_end(builder, start);
}

void lldp_build(struct packet_builder *builder, const struct lldpdu *pdu)
{
	struct link_header link = { .type = ETH_P_LLDP };
	size_t start;

	memcpy(link.destination, nearest_bridge, ETH_ALEN);
	memcpy(link.source, pdu->source, ETH_ALEN);
	packet_begin(builder, &link);
	put_text(builder, TLV_CHASSIS, &pdu->chassis);
	put_text(builder, TLV_PORT, &pdu->port);
	start = tlv_begin(builder, TLV_TTL);
	packet_put(builder, 2, pdu->ttl_s);
	tlv_end(builder, start);

	if (pdu->ttl_s) {
		put_text(builder, TLV_SYSTEM_NAME, &pdu->system_name);
		dcbx_tlv_build(builder, pdu);
	}
	tlv_begin(builder, TLV_END);
}

static char *printable(const struct lldp_text *text)
{
	size_t end = text->length;
	char *whole = NULL;

	/* Some devices send a string's terminator too. */
	if (end > 1 && !text->bytes[end - 1])
		end--;
	for (size_t at = 0; at < end;) {
		const char *run = (const char *)text->bytes + at;
		size_t length = strnlen(run, end - at);
		char *piece = length ? text_printable("%.*s", (int)length, run) : xstrdup("\\x00");

		text_append(&whole, "", "%s", piece);
		free(piece);
		at += length ?: 1;
	}
	return whole;
}

static char *id_text(const struct lldp_text *id, uint8_t mac_subtype, uint8_t address_subtype)
{
	bool ipv4 = id->bytes[0] == FAMILY_IPV4 && id->length == 1 + sizeof(struct in_addr);
	bool ipv6 = id->bytes[0] == FAMILY_IPV6 && id->length == 1 + sizeof(struct in6_addr);
	char address[INET6_ADDRSTRLEN];

	if (id->subtype == mac_subtype && id->length == ETH_ALEN)
		return xstrdup(mac_format(id->bytes).text);
	if (id->subtype == address_subtype && (ipv4 || ipv6))
		return xstrdup(inet_ntop(ipv4 ? AF_INET : AF_INET6, id->bytes + 1, address,
					 sizeof(address)));
	return printable(id);
}

char *lldp_chassis_text(const struct lldpdu *pdu)
{
	return id_text(&pdu->chassis, LLDP_CHASSIS_MAC, CHASSIS_ADDRESS);
}

char *lldp_port_text(const struct lldpdu *pdu)
{
	return id_text(&pdu->port, LLDP_PORT_MAC, PORT_ADDRESS);
}

char *lldp_name_text(const struct lldpdu *pdu)
{
	return printable(&pdu->system_name);
}
