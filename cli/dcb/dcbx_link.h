/* SPDX-License-Identifier: GPL-2.0 */
/* The story of one link, told by its LLDP frames: live, or from a capture. */
#ifndef DCB_DCBX_LINK_H
#define DCB_DCBX_LINK_H

#include "dcb/dcbx_rules.h"

#define DCBX_PEERS_MAX 256

enum dcbx_presence {
	DCBX_PRESENT,
	DCBX_WITHDRAWN,
	DCBX_EXPIRED,
};

struct dcbx_peer {
	struct lldpdu said; /* last, other than to withdraw */
	enum dcbx_presence presence;
	uint64_t frames;
	uint64_t changes; /* of its tables */
	uint64_t first_ns;
	uint64_t expiry_ns;

	/* These stay as they were when either end left. */
	struct dcbx_verdict verdict;
	uint64_t agree_ns;
	struct dcbx_tables local; /* what dctest advertised to it */
	enum dcbx_dialect local_dialect;
};

/* It starts as zeroes. */
struct dcbx_link {
	struct dcbx_peer *peers;
	size_t peer_count;
	bool crowded; /* there were more peers than that */

	struct dcbx_peer own; /* has no frames unless dctest is an end */
	uint64_t changed_ns;  /* when a peer last came, or changed its tables or its verdict */

	uint64_t faulty_frames;
	struct notes faults;
};

void dcbx_link_release(struct dcbx_link *link);

/* Takes any frame. Returns whether it is from a peer that was not present. */
bool dcbx_link_hear(struct dcbx_link *link, const uint8_t *frame, size_t length, uint64_t now_ns);
void dcbx_link_sent(struct dcbx_link *link, const struct lldpdu *pdu, uint64_t now_ns);

/* Lets peers time out. Returns when the next will, or UINT64_MAX. */
uint64_t dcbx_link_age(struct dcbx_link *link, uint64_t now_ns);

/* The one peer that is present. NULL if there are none or several. */
const struct dcbx_peer *dcbx_link_partner(const struct dcbx_link *link);

/* In the dialect that it was judged in, or else in the one that it speaks. */
enum dcbx_dialect dcbx_peer_dialect(const struct dcbx_peer *peer);

static inline const struct dcbx_tables *dcbx_peer_tables(const struct dcbx_peer *peer)
{
	return &peer->said.dcbx[dcbx_peer_dialect(peer)];
}

#endif
