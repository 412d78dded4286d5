// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <linux/if_ether.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "fcoe/fc.h"
#include "util/macros.h"

#define VLAN_ID_MASK	  0xfff
#define LOGIN_SIZE	  116
#define LOGOUT_SIZE	  16
#define REJECT_SIZE	  8
#define PAYLOAD_SIZE_MASK 0xfff
#define FC_PH_VERSIONS	  0x2020
#define BUFFER_CREDIT	  10 /* meaningless over Ethernet, but never 0 */
#define CLASS_SIZE	  16
#define CLASS_IN_ORDER	  0x8800 /* valid, and with sequential delivery */
#define SEQUENCES	  255
#define R_A_TOV_MS	  10000
#define E_D_TOV_MS	  2000

struct fcoe_link fcoe_link_of(const struct link_header *link)
{
	return (struct fcoe_link){
		.destination = packet_number(link->destination, ETH_ALEN),
		.source = packet_number(link->source, ETH_ALEN),
		.tag = link->tag_count ? (uint16_t)link->tags[link->tag_count - 1] : FCOE_UNTAGGED,
	};
}

void fcoe_link_begin(struct packet_builder *builder, const struct fcoe_link *link, uint16_t type)
{
	struct link_header header = {
		.tags = { (uint32_t)ETH_P_8021Q << 16 | (uint16_t)link->tag },
		.tag_count = link->tag != FCOE_UNTAGGED,
		.type = type,
	};

	for (unsigned int i = 0; i < ETH_ALEN; i++) {
		header.destination[i] = link->destination >> 8 * (ETH_ALEN - 1 - i);
		header.source[i] = link->source >> 8 * (ETH_ALEN - 1 - i);
	}
	packet_begin(builder, &header);
}

int fcoe_tag(unsigned int vlan, unsigned int priority)
{
	return vlan ? (int)(priority << 13 | vlan) : FCOE_UNTAGGED;
}

unsigned int fcoe_vlan(int tag)
{
	return tag == FCOE_UNTAGGED ? 0 : tag & VLAN_ID_MASK;
}

bool fc_parse(struct fc_frame *frame, const uint8_t *data, size_t length)
{
	if (length < FC_HEADER_SIZE)
		return false;
	frame->header = (struct fc_header){
		.route = data[0],
		.destination = packet_number(data + 1, 3),
		.source = packet_number(data + 5, 3),
		.type = data[8],
		.control = packet_number(data + 9, 3),
		.sequence = data[12],
		.sequence_count = packet_number(data + 14, 2),
		.originator = packet_number(data + 16, 2),
		.responder = packet_number(data + 18, 2),
	};
	frame->payload = data + FC_HEADER_SIZE;
	frame->length = length - FC_HEADER_SIZE;
	return true;
}

void fc_put_header(struct packet_builder *builder, const struct fc_header *header)
{
	packet_put(builder, 1, header->route);
	packet_put(builder, 3, header->destination);
	packet_put(builder, 4, header->source);
	packet_put(builder, 1, header->type);
	packet_put(builder, 3, header->control);
	packet_put(builder, 2, header->sequence << 8);
	packet_put(builder, 2, header->sequence_count);
	packet_put(builder, 2, header->originator);
	packet_put(builder, 2, header->responder);
	packet_put(builder, 4, 0);
}

struct fc_header fc_reply_header(const struct fc_header *request)
{
	return (struct fc_header){
		.route = request->route + 1,
		.destination = request->source,
		.source = request->destination,
		.type = request->type,
		.control = FC_CONTROL_REPLY,
		.originator = request->originator,
		.responder = request->originator,
	};
}

static uint32_t fc_crc(const uint8_t *data, size_t length)
{
	return bswap_32(crc32(0, data, length));
}

const char *fcoe_parse(struct fcoe_frame *frame, const uint8_t *pdu, size_t captured, size_t length)
{
	static const uint8_t starts[] = { 0x28, 0x29, 0x2d, 0x2e, 0x31, 0x35, 0x36, 0x39 };
	static const uint8_t ends[] = { 0x41, 0x42, 0x44, 0x46, 0x49, 0x4e, 0x4f, 0x50 };
	size_t end = length - FCOE_TRAILER_SIZE;

	*frame = (struct fcoe_frame){};
	if (length < FCOE_HEADER_SIZE + FC_HEADER_SIZE + FCOE_TRAILER_SIZE)
		return "it is too short for an FC header and a CRC";
	if (captured < FCOE_HEADER_SIZE + FC_HEADER_SIZE)
		return NULL;
	if (pdu[0] >> 4)
		return "its FCoE version is not 0";

	frame->sof = pdu[FCOE_HEADER_SIZE - 1];
	frame->has_header = fc_parse(&frame->fc, pdu + FCOE_HEADER_SIZE,
				     (captured < end ? captured : end) - FCOE_HEADER_SIZE);
	if (captured >= length) {
		frame->has_trailer = true;
		frame->crc = packet_number(pdu + end, 4);
		frame->eof = pdu[end + 4];
		frame->crc_holds = frame->crc ==
				   fc_crc(pdu + FCOE_HEADER_SIZE, end - FCOE_HEADER_SIZE);
	}

	if (length > FCOE_SIZE_MAX - FCOE_FRAMING)
		return "its payload is longer than 2,112 bytes";
	if ((end - FCOE_HEADER_SIZE) % FC_WORD)
		return "its payload is not a whole number of words";
	if (!memchr(starts, frame->sof, sizeof(starts)))
		return "its SOF is unknown";
	if (frame->has_trailer && !memchr(ends, frame->eof, sizeof(ends)))
		return "its EOF is unknown";
	return frame->has_trailer && !frame->crc_holds ? "its FC CRC is wrong" : NULL;
}

static void put_zeros(struct packet_builder *builder, unsigned int count)
{
	while (count--)
		packet_put(builder, 1, 0);
}

size_t fcoe_begin(struct packet_builder *builder, const struct fcoe_link *link,
		  const struct fc_header *header)
{
	fcoe_link_begin(builder, link, ETH_P_FCOE);
	put_zeros(builder, FCOE_HEADER_SIZE - 1);
	packet_put(builder, 1, FC_SOF_I3);
	fc_put_header(builder, header);
	return builder->length - FC_HEADER_SIZE;
}

void fcoe_end(struct packet_builder *builder, size_t start)
{
	packet_put(builder, 4, fc_crc(builder->bytes + start, builder->length - start));
	packet_put(builder, 4, FC_EOF_T << 24);
}

uint8_t els_command(const struct fc_frame *frame)
{
	uint8_t route = frame->header.route;

	if (frame->header.type != FC_TYPE_ELS || !frame->length ||
	    (route != FC_ROUTE_ELS_REQUEST && route != FC_ROUTE_ELS_REPLY))
		return 0;
	return frame->payload[0];
}

const char *els_name(uint8_t command)
{
	static const char *const names[UINT8_MAX + 1] = {
		[ELS_REJECT] = "LS_RJT", [ELS_ACCEPT] = "LS_ACC", [ELS_PLOGI] = "PLOGI",
		[ELS_FLOGI] = "FLOGI",	 [ELS_LOGO] = "LOGO",	  [ELS_FDISC] = "FDISC",
		[ELS_SCR] = "SCR",	 [0x0e] = "RTV",	  [0x10] = "ECHO",
		[0x12] = "RRQ",		 [0x13] = "REC",	  [0x20] = "PRLI",
		[0x21] = "PRLO",	 [0x52] = "ADISC",	  [0x61] = "RSCN",
	};

	return names[command];
}

bool els_parse_login(const struct fc_frame *frame, struct els_login *login)
{
	if (frame->length < LOGIN_SIZE)
		return false;
	*login = (struct els_login){
		.command = frame->payload[0],
		.features = packet_number(frame->payload + 8, 2),
		.payload_size = packet_number(frame->payload + 10, 2) & PAYLOAD_SIZE_MASK,
		.port_name = packet_number(frame->payload + 20, 8),
		.node_name = packet_number(frame->payload + 28, 8),
	};
	return true;
}

bool els_parse_logout(const struct fc_frame *frame, uint32_t *fcid, uint64_t *port_name)
{
	if (frame->length < LOGOUT_SIZE)
		return false;
	*fcid = packet_number(frame->payload + 5, 3);
	*port_name = packet_number(frame->payload + 8, 8);
	return true;
}

/* Only class 3 is offered. Between N_Ports, counts of sequences take the place of R_A_TOV. */
void els_put_login(struct packet_builder *builder, const struct els_login *login)
{
	bool accept = login->command == ELS_ACCEPT, fabric = login->features & ELS_FROM_FABRIC;
	unsigned int sequences = accept && !fabric ? SEQUENCES : 0;

	packet_put(builder, 4, (uint32_t)login->command << 24);
	packet_put(builder, 2, FC_PH_VERSIONS);
	packet_put(builder, 2, BUFFER_CREDIT);
	packet_put(builder, 2, login->features);
	packet_put(builder, 2, login->payload_size);
	packet_put(builder, 4, fabric ? R_A_TOV_MS : sequences << 16);
	packet_put(builder, 4, accept ? E_D_TOV_MS : 0);
	packet_put(builder, 8, login->port_name);
	packet_put(builder, 8, login->node_name);

	put_zeros(builder, 2 * CLASS_SIZE);
	packet_put(builder, 2, CLASS_IN_ORDER);
	packet_put(builder, 6, sequences ? login->payload_size : 0);
	packet_put(builder, 2, sequences);
	put_zeros(builder, 6 + 2 * CLASS_SIZE);
}

void els_put_logout(struct packet_builder *builder, uint32_t fcid, uint64_t port_name)
{
	packet_put(builder, 4, ELS_LOGO << 24);
	packet_put(builder, 4, fcid);
	packet_put(builder, 8, port_name);
}

void els_put_accept(struct packet_builder *builder)
{
	packet_put(builder, 4, ELS_ACCEPT << 24);
}

void els_put_reject(struct packet_builder *builder, enum els_refusal refusal)
{
	packet_put(builder, 4, ELS_REJECT << 24);
	packet_put(builder, 4, (uint32_t)refusal << 8);
}

struct fc_text els_describe_reject(const struct fc_frame *frame)
{
	static const char *const reasons[UINT8_MAX + 1] = {
		[0x01] = "invalid command", [0x03] = "logical error",	  [0x05] = "busy",
		[0x07] = "protocol error",  [0x09] = "unable to perform", [0x0b] = "not supported",
		[0x0e] = "in progress",	    [0x20] = "FIP error",
	};
	static const char *const explanations[UINT8_MAX + 1] = {
		[0x0d] = ": invalid port name",
		[0x0e] = ": invalid node name",
		[0x1e] = ": login required",
		[0x29] = ": insufficient resources",
	};
	struct fc_text text = { "no reason given" };
	const uint8_t *code;

	if (frame->length < REJECT_SIZE)
		return text;
	code = frame->payload + 5;
	snprintf(text.text, sizeof(text.text), "%s%s (0x%02x, 0x%02x)",
		 reasons[code[0]] ?: "unknown reason", explanations[code[1]] ?: "", code[0],
		 code[1]);
	return text;
}

static struct fc_text colon_text(uint64_t value, size_t bytes)
{
	struct fc_text text;

	for (size_t i = 0; i < bytes; i++)
		snprintf(text.text + 3 * i, 4, "%02x:", (uint8_t)(value >> 8 * (bytes - 1 - i)));
	text.text[3 * bytes - 1] = '\0';
	return text;
}

struct fc_text fc_mac_text(uint64_t mac)
{
	return colon_text(mac, ETH_ALEN);
}

struct fc_text fc_name_text(uint64_t name)
{
	return colon_text(name, sizeof(name));
}

struct fc_text fc_id_text(uint32_t id)
{
	struct fc_text text;

	snprintf(text.text, sizeof(text.text), "0x%06x", id);
	return text;
}
