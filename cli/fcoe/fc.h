/* SPDX-License-Identifier: GPL-2.0 */
/* Fibre Channel frames, their link services, and their encapsulation in Ethernet (FC-BB-5). */
#ifndef FCOE_FC_H
#define FCOE_FC_H

#include "endpoint/packet.h"

#define FC_HEADER_SIZE	  24
#define FC_PAYLOAD_MAX	  2112
#define FC_WORD		  4
#define FCOE_HEADER_SIZE  14
#define FCOE_TRAILER_SIZE 8
/* What a frame with a tag and an FCS has beside its FCoE or FIP PDU. */
#define FCOE_FRAMING   22
#define FCOE_SIZE_MIN  324 /* that a port may ask for: a payload of 256 bytes */
#define FCOE_SIZE_MAX  2180
#define FCOE_PRIORITY  3
#define FC_MAP_DEFAULT 0x0efc00

#define FC_SOF_I3 0x2e
#define FC_EOF_T  0x42

#define FC_ID_WELL_KNOWN 0xfffff0 /* and above */
#define FC_ID_DIRECTORY	 0xfffffc
#define FC_ID_CONTROLLER 0xfffffd
#define FC_ID_LOGIN	 0xfffffe
#define FC_EXCHANGE_NONE 0xffff

#define FC_ROUTE_DATA	     0x04 /* unsolicited */
#define FC_ROUTE_CT_REQUEST  0x02
#define FC_ROUTE_ELS_REQUEST 0x22
#define FC_ROUTE_ELS_REPLY   0x23
#define FC_TYPE_ELS	     0x01
#define FC_TYPE_CT	     0x20
#define FC_TYPE_VENDOR	     0xff

#define FC_CONTROL_REQUEST 0x290000 /* first sequence, its end, and the initiative passes */
#define FC_CONTROL_REPLY   0x980000 /* from the responder, last sequence, and its end */
#define FC_CONTROL_ALONE   0x380000 /* first sequence, last sequence, and its end */

enum els_command {
	ELS_REJECT = 0x01,
	ELS_ACCEPT = 0x02,
	ELS_PLOGI = 0x03,
	ELS_FLOGI = 0x04,
	ELS_LOGO = 0x05,
	ELS_FDISC = 0x51,
	ELS_SCR = 0x62,
};

/* A reason, and then its explanation. */
enum els_refusal {
	ELS_NAME_IN_USE = 0x090d,
	ELS_LOGIN_REQUIRED = 0x091e,
	ELS_NO_RESOURCES = 0x0929,
	ELS_UNSUPPORTED = 0x0b00,
	ELS_FIP_ERROR = 0x2000,
};

/* Common features of a login. */
#define ELS_ASKS_NPIV	0x8000
#define ELS_GRANTS_NPIV 0x2000
#define ELS_FROM_FABRIC 0x1000

struct fc_header {
	uint8_t route; /* R_CTL */
	uint32_t destination;
	uint32_t source;
	uint8_t type;
	uint32_t control;
	uint8_t sequence;
	uint16_t sequence_count;
	uint16_t originator; /* OX_ID */
	uint16_t responder;  /* RX_ID */
};

struct fc_frame {
	struct fc_header header;
	const uint8_t *payload;
	size_t length;
};

/* Of FLOGI, FDISC, PLOGI, or the accept of one. */
struct els_login {
	uint8_t command;
	uint16_t features;
	uint16_t payload_size;
	uint64_t port_name;
	uint64_t node_name;
};

struct fcoe_frame {
	bool has_header;
	bool has_trailer;
	uint8_t sof;
	uint8_t eof;
	uint32_t crc; /* its four bytes in the order sent */
	bool crc_holds;
	struct fc_frame fc;
};

struct fc_text {
	char text[80];
};

/* Where a state machine's frames go. @send returns 0 or a negative errno. */
struct fcoe_wire {
	int (*send)(void *context, unsigned int port, struct packet_builder *frame);
	void *context;
};

/* Here a MAC address is a number. */
static inline uint64_t fc_mapped_mac(uint32_t map, uint32_t fcid)
{
	return (uint64_t)map << 24 | fcid;
}

/* A @tag is a priority and an ID, or FCOE_UNTAGGED. */
#define FCOE_UNTAGGED (-1)

struct fcoe_link {
	uint64_t destination;
	uint64_t source;
	int tag;
};

struct fcoe_link fcoe_link_of(const struct link_header *link);
void fcoe_link_begin(struct packet_builder *builder, const struct fcoe_link *link, uint16_t type);
int fcoe_tag(unsigned int vlan, unsigned int priority);
/* 0 for none. */
unsigned int fcoe_vlan(int tag);

/* False if @length cannot hold a header. */
bool fc_parse(struct fc_frame *frame, const uint8_t *data, size_t length);
void fc_put_header(struct packet_builder *builder, const struct fc_header *header);
struct fc_header fc_reply_header(const struct fc_header *request);

/* Takes the first @captured of a PDU's @length bytes. Returns what is wrong with it, or NULL. */
const char *fcoe_parse(struct fcoe_frame *frame, const uint8_t *pdu, size_t captured,
		       size_t length);

/* Returns what fcoe_end() needs, once the payload has been put. */
size_t fcoe_begin(struct packet_builder *builder, const struct fcoe_link *link,
		  const struct fc_header *header);
void fcoe_end(struct packet_builder *builder, size_t start);

/* 0 for a frame that is no link service. */
uint8_t els_command(const struct fc_frame *frame);
/* NULL for a command that has no name here. */
const char *els_name(uint8_t command);

/* Each is false for a payload that is too short. */
bool els_parse_login(const struct fc_frame *frame, struct els_login *login);
bool els_parse_logout(const struct fc_frame *frame, uint32_t *fcid, uint64_t *port_name);

void els_put_login(struct packet_builder *builder, const struct els_login *login);
void els_put_logout(struct packet_builder *builder, uint32_t fcid, uint64_t port_name);
void els_put_accept(struct packet_builder *builder);
void els_put_reject(struct packet_builder *builder, enum els_refusal refusal);

struct fc_text els_describe_reject(const struct fc_frame *frame);

/* "0e:fc:00:01:00:01", "20:00:00:1b:21:00:00:01" and "0x010001". */
struct fc_text fc_mac_text(uint64_t mac);
struct fc_text fc_name_text(uint64_t name);
struct fc_text fc_id_text(uint32_t id);

#endif
