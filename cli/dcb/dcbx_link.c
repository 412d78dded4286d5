// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "dcb/dcbx_link.h"
#include "util/alloc.h"

void dcbx_link_release(struct dcbx_link *link)
{
	free(link->peers);
}

static size_t list_present(const struct dcbx_link *link, struct dcbx_peer **present)
{
	size_t count = 0;

	for (size_t i = 0; i < link->peer_count; i++) {
		if (link->peers[i].presence == DCBX_PRESENT)
			present[count++] = &link->peers[i];
	}
	return count;
}

const struct dcbx_peer *dcbx_link_partner(const struct dcbx_link *link)
{
	struct dcbx_peer *present[DCBX_PEERS_MAX];

	return list_present(link, present) == 1 ? present[0] : NULL;
}

enum dcbx_dialect dcbx_peer_dialect(const struct dcbx_peer *peer)
{
	if (peer->said.dcbx[peer->verdict.dialect].present)
		return peer->verdict.dialect;
	return peer->said.dcbx[DCBX_CEE].present ? DCBX_CEE : DCBX_IEEE;
}

static void record(struct dcbx_link *link, struct dcbx_peer *peer,
		   const struct dcbx_verdict *verdict, uint64_t start_ns, uint64_t now_ns)
{
	if (verdict->outcome != peer->verdict.outcome) {
		link->changed_ns = now_ns;
		peer->agree_ns = now_ns > start_ns ? now_ns - start_ns : 0;
	}
	peer->verdict = *verdict;
}

static void judge_own(struct dcbx_link *link, struct dcbx_peer *peer, size_t peers, uint64_t now_ns)
{
	const struct lldpdu *own = &link->own.said;
	struct mac_text name = mac_format(peer->said.source);
	struct dcbx_verdict verdict;

	dcbx_judge(&verdict, (struct dcbx_end){ name.text, &peer->said },
		   (struct dcbx_end){ "dctest", own });
	if (peers > 1) {
		verdict.outcome = DCBX_MISMATCH;
		notes_add(&verdict.mismatches,
			  "peers: there are %zu, and DCBX needs a link with one", peers);
	}
	record(link, peer, &verdict, link->own.first_ns, now_ns);
	peer->local = *dcbx_peer_tables(&link->own);
	peer->local_dialect = dcbx_peer_dialect(&link->own);
}

static void judge_pair(struct dcbx_link *link, struct dcbx_peer *one, struct dcbx_peer *other,
		       uint64_t now_ns)
{
	struct mac_text names[] = { mac_format(one->said.source), mac_format(other->said.source) };
	uint64_t start_ns = one->first_ns > other->first_ns ? one->first_ns : other->first_ns;
	struct dcbx_verdict verdict;

	dcbx_judge(&verdict, (struct dcbx_end){ names[0].text, &one->said },
		   (struct dcbx_end){ names[1].text, &other->said });
	record(link, one, &verdict, start_ns, now_ns);
	record(link, other, &verdict, start_ns, now_ns);
}

static void judge(struct dcbx_link *link, uint64_t now_ns)
{
	struct dcbx_peer *present[DCBX_PEERS_MAX];
	size_t count = list_present(link, present);

	if (link->own.frames) {
		for (size_t i = 0; i < count; i++)
			judge_own(link, present[i], count, now_ns);
	} else if (count == 2) {
		judge_pair(link, present[0], present[1], now_ns);
	} else if (count > 2) {
		/* Nothing tells which of them share a cable. */
		for (size_t i = 0; i < count; i++) {
			if (present[i]->verdict.outcome != DCBX_HEARD)
				memset(&present[i]->verdict, 0, sizeof(present[i]->verdict));
		}
	}
}

uint64_t dcbx_link_age(struct dcbx_link *link, uint64_t now_ns)
{
	uint64_t next_ns = UINT64_MAX;

	for (size_t i = 0; i < link->peer_count; i++) {
		struct dcbx_peer *peer = &link->peers[i];

		if (peer->presence != DCBX_PRESENT)
			continue;
		if (peer->expiry_ns <= now_ns)
			peer->presence = DCBX_EXPIRED;
		else if (peer->expiry_ns < next_ns)
			next_ns = peer->expiry_ns;
	}
	return next_ns;
}

/* LLDP knows a peer by its two IDs, whatever address it sends from. */
static struct dcbx_peer *find_peer(struct dcbx_link *link, const struct lldpdu *pdu)
{
	struct dcbx_peer *peer;

	for (size_t i = 0; i < link->peer_count; i++) {
		peer = &link->peers[i];
		if (!memcmp(&peer->said.chassis, &pdu->chassis, sizeof(pdu->chassis)) &&
		    !memcmp(&peer->said.port, &pdu->port, sizeof(pdu->port)))
			return peer;
	}
	if (link->peer_count == DCBX_PEERS_MAX) {
		link->crowded = true;
		return NULL;
	}
	link->peers = xreallocarray(link->peers, link->peer_count + 1, sizeof(*link->peers));
	peer = &link->peers[link->peer_count++];
	*peer = (struct dcbx_peer){ .said = *pdu, .presence = DCBX_WITHDRAWN };
	return peer;
}

static bool update_peer(struct dcbx_link *link, struct dcbx_peer *peer, const struct lldpdu *pdu,
			uint64_t now_ns)
{
	bool changed = memcmp(peer->said.dcbx, pdu->dcbx, sizeof(pdu->dcbx));
	bool came = peer->presence != DCBX_PRESENT;

	peer->frames++;
	if (!pdu->ttl_s) {
		peer->presence = DCBX_WITHDRAWN;
		return false;
	}
	if (came)
		peer->first_ns = now_ns;
	if (came || changed)
		link->changed_ns = now_ns;
	peer->changes += changed;
	peer->said = *pdu;
	peer->presence = DCBX_PRESENT;
	peer->expiry_ns = now_ns + pdu->ttl_s * NSEC_PER_SEC;
	return came;
}

bool dcbx_link_hear(struct dcbx_link *link, const uint8_t *frame, size_t length, uint64_t now_ns)
{
	struct dcbx_peer *peer;
	enum lldp_kind kind;
	struct lldpdu pdu;
	bool came;

	kind = lldp_parse(&pdu, frame, length);
	if (kind == LLDP_OTHER)
		return false;
	if (link->own.frames && !memcmp(pdu.source, link->own.said.source, ETH_ALEN)) {
		notes_add(&link->faults, "dctest's own frames come back, so the link has a loop");
		return false;
	}
	link->faulty_frames += !!pdu.faults.count;
	for (size_t i = 0; i < pdu.faults.count; i++)
		notes_add(&link->faults, "from %s: %s", mac_format(pdu.source).text,
			  pdu.faults.texts[i]);

	peer = kind == LLDP_USABLE ? find_peer(link, &pdu) : NULL;
	if (!peer)
		return false;
	dcbx_link_age(link, now_ns);
	came = update_peer(link, peer, &pdu, now_ns);
	judge(link, now_ns);
	return came;
}

void dcbx_link_sent(struct dcbx_link *link, const struct lldpdu *pdu, uint64_t now_ns)
{
	if (!link->own.frames++)
		link->own.first_ns = now_ns;
	link->own.said = *pdu;
	judge(link, now_ns);
}
