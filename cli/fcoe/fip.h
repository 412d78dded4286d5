/* SPDX-License-Identifier: GPL-2.0 */
/* The messages of the FCoE Initialization Protocol. */
#ifndef FCOE_FIP_H
#define FCOE_FIP_H

#include "fcoe/fc.h"
#include "util/macros.h"

#define FIP_ALL_ENODES 0x011018010001ULL
#define FIP_ALL_FCFS   0x011018010002ULL

#define FIP_HEADER_SIZE	   10
#define FIP_PERIOD_NS	   (8 * NSEC_PER_SEC)
#define FIP_PORT_PERIOD_NS (90 * NSEC_PER_SEC)

/* Whatever has been silent for this long is gone. */
static inline uint64_t fip_expiry_ns(uint64_t period_ns)
{
	return period_ns * 5 / 2;
}

/* An operation, and then its subcode. */
enum fip_kind {
	FIP_SOLICITATION = 0x101,
	FIP_ADVERTISEMENT = 0x102,
	FIP_REQUEST = 0x201,
	FIP_REPLY = 0x202,
	FIP_KEEP_ALIVE = 0x301,
	FIP_CLEAR_LINKS = 0x302,
	FIP_VLAN_REQUEST = 0x401,
	FIP_VLAN_NOTIFICATION = 0x402,
};

enum fip_flags {
	FIP_FROM_FCF = 0x0001,
	FIP_SOLICITED = 0x0002,
	FIP_AVAILABLE = 0x0004,
	FIP_FPMA = 0x8000,
};

enum fip_descriptor {
	FIP_PRIORITY = 1,
	FIP_MAC,
	FIP_MAP,
	FIP_NAME,
	FIP_FABRIC,
	FIP_SIZE,
	FIP_FLOGI,
	FIP_FDISC,
	FIP_LOGO,
	FIP_ELP,
	FIP_PORT,
	FIP_PERIOD,
	FIP_VENDOR,
	FIP_VLAN,
	FIP_DESCRIPTOR_END,
};

struct fip_port {
	uint64_t mac;
	uint32_t fcid;
	uint64_t name;
};

/* Of a descriptor that repeats, this has the first. */
struct fip_message {
	unsigned int kind; /* an enum fip_kind, or any other; 0 if there is no header */
	uint16_t flags;
	uint32_t present; /* bit n: descriptor n was read */

	uint8_t priority;
	uint64_t mac;
	uint64_t second_mac; /* in the accept of some switches: where data frames are to go */
	uint32_t map;
	uint64_t name;
	uint16_t virtual_fabric;
	uint64_t fabric;
	uint16_t size;
	enum fip_descriptor service; /* which one holds: */
	struct fc_frame fc;
	struct fip_port port;
	uint32_t period_ms;
	bool no_keep_alives;
	uint16_t vlan;

	const uint8_t *descriptors; /* those whose lengths add up */
	size_t length;
	char problem[96]; /* the first */
};

/* False if there is a problem, in which case @message has what could be read. */
bool fip_parse(struct fip_message *message, const uint8_t *pdu, size_t length);

/* Each steps through the descriptors of its type, from an @offset of 0. */
bool fip_next_port(const struct fip_message *message, size_t *offset, struct fip_port *port);
bool fip_next_vlan(const struct fip_message *message, size_t *offset, uint16_t *vlan);

/* "advertisement", "FLOGI reject" and so on. */
struct fc_text fip_name(const struct fip_message *message);

struct fip_builder {
	struct packet_builder packet;
	size_t start;
	size_t descriptor; /* where the one that is open begins, or 0 */
};

void fip_begin(struct fip_builder *builder, const struct fcoe_link *link, enum fip_kind kind,
	       uint16_t flags);
/* A descriptor whose last bytes are @value: any but those of a fabric, a service or a port. */
void fip_put(struct fip_builder *builder, enum fip_descriptor type, uint64_t value);
void fip_put_fabric(struct fip_builder *builder, uint32_t map, uint64_t name);
void fip_put_port(struct fip_builder *builder, const struct fip_port *port);
/* The payload is what is put in the packet before the next descriptor, or the end. */
void fip_put_service(struct fip_builder *builder, enum fip_descriptor type,
		     const struct fc_header *header);

/* Pads the PDU to @least bytes, and returns the frame. */
struct packet_builder *fip_end(struct fip_builder *builder, size_t least);

/* What was wrong with a peer's frames. */
struct complaints {
	uint64_t count;
	char first[256];
};

void complain(struct complaints *complaints, const char *fmt, ...) __printf(2, 3);
void complain_malformed(struct complaints *complaints, const struct fip_message *message,
			uint64_t source);

#endif
