// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "dcb/dcbx_rules.h"

struct side {
	const char *name;
	const struct dcbx_tables *tables;
};

static bool willing(const struct dcbx_tables *tables, enum dcbx_feature feature)
{
	return tables->features[feature].willing;
}

static bool conflicts(const struct dcbx_app *app, const struct dcbx_app *theirs)
{
	return theirs && theirs->priorities != app->priorities;
}

/* In CEE each end schedules as it likes, so priority groups always go together. */
static bool compatible(const struct dcbx_tables *own, const struct dcbx_tables *peer,
		       enum dcbx_feature feature)
{
	for (size_t i = 0; feature == DCBX_APP && i < own->apps.count; i++) {
		if (conflicts(&own->apps.items[i], dcbx_app_find(&peer->apps, &own->apps.items[i])))
			return false;
	}
	return feature != DCBX_PFC || own->pfc == peer->pfc;
}

static void take_feature(struct dcbx_tables *own, const struct dcbx_tables *peer,
			 enum dcbx_feature feature)
{
	own->features[feature].present = true;
	if (feature == DCBX_PFC)
		own->pfc = peer->pfc;
	else if (feature == DCBX_ETS)
		own->ets = peer->ets;
	else
		own->apps = peer->apps;
}

static void adopt_cee(struct dcbx_tables *own, const struct dcbx_tables *peer)
{
	for (enum dcbx_feature feature = 0; feature < DCBX_FEATURES; feature++) {
		if (!dcbx_uses(peer, feature))
			continue;
		if (willing(own, feature) == willing(peer, feature))
			own->features[feature].error = !compatible(own, peer, feature);
		else if (willing(own, feature))
			take_feature(own, peer, feature);
	}
}

void dcbx_adopt(struct dcbx_tables *own, const uint8_t mac[ETH_ALEN], const struct lldpdu *pdu,
		enum dcbx_dialect dialect)
{
	const struct dcbx_tables *peer = &pdu->dcbx[dialect];

	if (dialect == DCBX_CEE) {
		adopt_cee(own, peer);
		return;
	}
	if (willing(own, DCBX_PFC) && dcbx_uses(peer, DCBX_PFC) &&
	    (!willing(peer, DCBX_PFC) || memcmp(pdu->source, mac, ETH_ALEN) < 0))
		take_feature(own, peer, DCBX_PFC);
	if (willing(own, DCBX_ETS) && peer->recommends)
		own->ets = peer->recommended;
	if (willing(own, DCBX_APP) && dcbx_uses(peer, DCBX_APP))
		take_feature(own, peer, DCBX_APP);
}

/* A willing end of CEE may go on advertising its own wishes while it runs its peer's. */
static bool yields_unseen(const struct dcbx_verdict *verdict, const struct side *sides,
			  enum dcbx_feature feature)
{
	return verdict->dialect == DCBX_CEE &&
	       willing(sides[0].tables, feature) != willing(sides[1].tables, feature);
}

static void judge_pfc(struct dcbx_verdict *verdict, const struct side *sides)
{
	const struct dcbx_tables *one = sides[0].tables, *other = sides[1].tables;
	unsigned int yielding = willing(one, DCBX_PFC) + willing(other, DCBX_PFC);
	struct notes *notes = &verdict->mismatches;
	const char *reason = "the willing end has not followed";

	if (one->pfc == other->pfc)
		return;
	if (yields_unseen(verdict, sides, DCBX_PFC)) {
		notes = &verdict->remarks;
		reason = "CEE's willing end need not show what it runs";
	} else if (yielding == 2) {
		/* Implementations disagree on whether the lower address wins. */
		notes = verdict->dialect == DCBX_IEEE ? &verdict->doubts : notes;
		reason = "both are willing; make one unwilling";
	} else if (!yielding) {
		reason = "neither is willing";
		verdict->deadlocked = true;
	}
	notes_add(notes, "PFC priorities: %s has %s and %s has %s, and %s", sides[0].name,
		  dcbx_priorities_text(one->pfc).text, sides[1].name,
		  dcbx_priorities_text(other->pfc).text, reason);
}

static void compare_ets(struct notes *notes, const struct side *one, const struct side *other,
			bool recommended)
{
	const struct ets_tables *own = &one->tables->ets;
	const struct ets_tables *theirs = recommended ? &other->tables->recommended
						      : &other->tables->ets;
	const struct {
		const char *name;
		const uint8_t *own, *theirs;
	} tables[] = {
		{ "classes", own->classes, theirs->classes },
		{ "bandwidths", own->percent, theirs->percent },
		{ "algorithms", own->algorithms, theirs->algorithms },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (memcmp(tables[i].own, tables[i].theirs, ETS_CLASS_COUNT))
			notes_add(notes, "ETS %s: %s %s %s and %s %s %s", tables[i].name, one->name,
				  recommended ? "is willing, but has" : "has",
				  dcbx_table_text(tables[i].own).text, other->name,
				  recommended ? "recommends" : "has",
				  dcbx_table_text(tables[i].theirs).text);
	}
}

static void judge_apps(struct dcbx_verdict *verdict, const struct side *sides)
{
	const struct dcbx_apps *apps = &sides[0].tables->apps;
	bool allowed = yields_unseen(verdict, sides, DCBX_APP);

	for (size_t i = 0; i < apps->count; i++) {
		const struct dcbx_app *app = &apps->items[i];
		const struct dcbx_app *theirs = dcbx_app_find(&sides[1].tables->apps, app);

		if (conflicts(app, theirs))
			notes_add(allowed ? &verdict->remarks : &verdict->mismatches,
				  "application %s: %s has priority %s and %s has %s",
				  dcbx_protocol_text(app).text, sides[0].name,
				  dcbx_priorities_text(app->priorities).text, sides[1].name,
				  dcbx_priorities_text(theirs->priorities).text);
	}
}

/* What @one does or lacks, in view of @other. */
static void judge_side(struct dcbx_verdict *verdict, const struct side *one,
		       const struct side *other)
{
	for (enum dcbx_feature feature = 0; feature < DCBX_FEATURES; feature++) {
		const char *name = dcbx_feature_names[feature];

		if (!dcbx_uses(one->tables, feature))
			continue;
		if (dcbx_uses(other->tables, feature)) {
			if (one->tables->features[feature].error)
				notes_add(&verdict->mismatches, "%s: %s sets the error flag", name,
					  one->name);
		} else if (feature == DCBX_PFC && one->tables->pfc) {
			notes_add(&verdict->mismatches,
				  "PFC priorities: %s has %s and %s advertises no PFC", one->name,
				  dcbx_priorities_text(one->tables->pfc).text, other->name);
		} else {
			notes_add(&verdict->remarks, "%s advertises no %s table", other->name,
				  name);
		}
	}
	if (willing(one->tables, DCBX_ETS) && other->tables->recommends)
		compare_ets(&verdict->mismatches, one, other, true);
}

static void judge_features(struct dcbx_verdict *verdict, const struct side *sides)
{
	bool shared[DCBX_FEATURES], recommended = false;

	for (enum dcbx_feature feature = 0; feature < DCBX_FEATURES; feature++)
		shared[feature] = dcbx_uses(sides[0].tables, feature) &&
				  dcbx_uses(sides[1].tables, feature);
	if (shared[DCBX_PFC])
		judge_pfc(verdict, sides);
	if (shared[DCBX_APP])
		judge_apps(verdict, sides);
	for (unsigned int i = 0; i < 2; i++) {
		judge_side(verdict, &sides[i], &sides[!i]);
		recommended |= willing(sides[i].tables, DCBX_ETS) && sides[!i].tables->recommends;
	}
	/* ETS is asymmetric: an end that is not willing may schedule as it likes. */
	if (shared[DCBX_ETS] && !recommended)
		compare_ets(&verdict->remarks, &sides[0], &sides[1], false);
	if (!shared[DCBX_PFC] && !shared[DCBX_ETS] && !shared[DCBX_APP] && !recommended)
		notes_add(&verdict->doubts, "%s and %s advertise no feature in common",
			  sides[0].name, sides[1].name);
}

static void await_acknowledgement(struct dcbx_verdict *verdict, struct dcbx_end from,
				  struct dcbx_end to)
{
	if (from.pdu->acknowledged != to.pdu->sequence)
		notes_add(&verdict->doubts, "%s has sent CEE sequence %u, and %s acknowledges %u",
			  to.name, to.pdu->sequence, from.name, from.pdu->acknowledged);
}

static const char *spoken(const struct lldpdu *pdu)
{
	if (pdu->dcbx[DCBX_IEEE].present)
		return "IEEE";
	return pdu->dcbx[DCBX_CEE].present ? "CEE" : NULL;
}

void dcbx_judge(struct dcbx_verdict *verdict, struct dcbx_end one, struct dcbx_end other)
{
	enum dcbx_dialect dialect = DCBX_IEEE;

	memset(verdict, 0, sizeof(*verdict));
	if (!spoken(one.pdu) && !spoken(other.pdu)) {
		verdict->outcome = DCBX_ABSENT;
		return;
	}
	while (dialect < DCBX_DIALECTS &&
	       !(one.pdu->dcbx[dialect].present && other.pdu->dcbx[dialect].present))
		dialect++;

	if (dialect == DCBX_DIALECTS) {
		notes_add(&verdict->mismatches, "dialect: %s speaks %s and %s speaks %s", one.name,
			  spoken(one.pdu) ?: "no DCBX", other.name, spoken(other.pdu) ?: "no DCBX");
	} else {
		verdict->dialect = dialect;
		judge_features(verdict,
			       (struct side[]){ { one.name, &one.pdu->dcbx[dialect] },
						{ other.name, &other.pdu->dcbx[dialect] } });
	}
	if (dialect == DCBX_CEE) {
		await_acknowledgement(verdict, one, other);
		await_acknowledgement(verdict, other, one);
	}

	if (verdict->mismatches.count)
		verdict->outcome = DCBX_MISMATCH;
	else
		verdict->outcome = verdict->doubts.count ? DCBX_UNDECIDED : DCBX_AGREED;
}
