// SPDX-License-Identifier: GPL-2.0
/* The forwarder's tables of ENodes and their logins. */
#include <search.h>
#include <stdlib.h>

#include "fcoe/fcf.h"
#include "util/alloc.h"

static int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_enodes(const void *left, const void *right)
{
	const struct fcf_enode *a = left, *b = right;

	return order(a->port, b->port) ?: order(a->mac, b->mac);
}

static int compare_logins(const void *left, const void *right)
{
	const struct fcf_login *a = left, *b = right;

	return order(a->id.name, b->id.name);
}

struct fcf_login *fcf_find_id(const struct fcf *fcf, uint32_t fcid)
{
	return fcid - FCF_FIRST_ID < fcf->slot_count ? fcf->slots[fcid - FCF_FIRST_ID] : NULL;
}

struct fcf_login *fcf_find_name(const struct fcf *fcf, uint64_t name)
{
	struct fcf_login key = { .id.name = name };
	struct fcf_login **found = tfind(&key, &fcf->logins_by_name, compare_logins);

	return found ? *found : NULL;
}

struct fcf_enode *fcf_find_enode(const struct fcf *fcf, unsigned int port, uint64_t mac)
{
	struct fcf_enode key = { .port = port, .mac = mac };
	struct fcf_enode **found = tfind(&key, &fcf->enodes_by_address, compare_enodes);

	return found ? *found : NULL;
}

static struct fcf_enode *get_enode(struct fcf *fcf, unsigned int port, uint64_t mac)
{
	struct fcf_enode *enode = fcf_find_enode(fcf, port, mac);

	if (enode)
		return enode;
	enode = xcalloc(1, sizeof(*enode));
	*enode = (struct fcf_enode){ .port = port, .mac = mac, .next = fcf->enodes };
	fcf->enodes = enode;
	must_alloc(tsearch(enode, &fcf->enodes_by_address, compare_enodes));
	return enode;
}

/* Going round keeps an FCID that was just given up from being granted again at once. */
static uint32_t free_id(struct fcf *fcf)
{
	uint32_t fcid;

	do {
		fcid = FCF_FIRST_ID + fcf->next_slot;
		fcf->next_slot = (fcf->next_slot + 1) % fcf->slot_count;
	} while (fcf_find_id(fcf, fcid));
	return fcid;
}

struct fcf_login *fcf_add_login(struct fcf *fcf, const struct dctest_frame *frame, uint64_t mac,
				uint64_t name, uint32_t fcid)
{
	struct fcf_enode *enode = get_enode(fcf, frame->port, mac);
	struct fcf_login *login = xcalloc(1, sizeof(*login));

	if (!enode->logins)
		enode->alive = (struct fcf_keep_alives){ .last_ns = frame->time_ns };
	fcid = fcid ?: free_id(fcf);
	*login = (struct fcf_login){
		.id = { fc_mapped_mac(fcf->config.map, fcid), fcid, name },
		.start_ns = frame->time_ns,
		.alive.last_ns = frame->time_ns,
		.enode = enode,
		.next = enode->logins,
	};
	enode->logins = login;
	fcf->slots[fcid - FCF_FIRST_ID] = login;
	must_alloc(tsearch(login, &fcf->logins_by_name, compare_logins));
	fcf->active++;
	return login;
}

void fcf_end_login(struct fcf *fcf, struct fcf_login *login, enum fcf_ending ending,
		   uint64_t now_ns)
{
	struct fcf_login **link = &login->enode->logins;

	if (fcf->config.ended)
		fcf->config.ended(fcf->config.wire.context, login, ending, now_ns);
	while (*link != login)
		link = &(*link)->next;
	*link = login->next;
	fcf->slots[login->id.fcid - FCF_FIRST_ID] = NULL;
	tdelete(login, &fcf->logins_by_name, compare_logins);
	fcf->active--;
	free(login);
}

void fcf_sweep(struct fcf *fcf)
{
	struct fcf_enode **link = &fcf->enodes;

	while (*link) {
		struct fcf_enode *enode = *link;

		if (enode->logins) {
			link = &enode->next;
			continue;
		}
		*link = enode->next;
		tdelete(enode, &fcf->enodes_by_address, compare_enodes);
		free(enode);
	}
}
