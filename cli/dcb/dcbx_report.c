// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "dcb/classes.h"
#include "dcb/dcbx_report.h"
#include "util/alloc.h"
#include "util/error.h"

#define OWN "local_"

static const char *const outcome_names[] = {
	[DCBX_HEARD] = "heard",	      [DCBX_ABSENT] = "no-dcbx", [DCBX_UNDECIDED] = "undecided",
	[DCBX_MISMATCH] = "mismatch", [DCBX_AGREED] = "agreed",
};

static const char *const presence_names[] = { "present", "withdrawn", "expired" };

/* The keys of one end's tables start alike. */
struct cells {
	struct row *row;
	const char *prefix;
};

struct key {
	char text[64];
};

static struct key key_of(struct cells cells, const char *name)
{
	struct key key;

	snprintf(key.text, sizeof(key.text), "%s%s", cells.prefix, name);
	return key;
}

static void set_table(struct cells cells, const char *name, const uint8_t values[8])
{
	uint64_t list[ETS_CLASS_COUNT];

	for (unsigned int i = 0; i < ETS_CLASS_COUNT; i++)
		list[i] = values[i];
	row_set_u64_list(cells.row, key_of(cells, name).text, list, ETS_CLASS_COUNT);
}

static void report_ets(struct cells cells, const struct ets_tables *ets, enum dcbx_dialect dialect)
{
	struct dcbx_text algorithms[ETS_CLASS_COUNT];
	const char *list[ETS_CLASS_COUNT];

	set_table(cells, "ets_classes", ets->classes);
	set_table(cells, "ets_bandwidth_percent", ets->percent);
	if (dialect == DCBX_CEE)
		return;
	for (unsigned int i = 0; i < ETS_CLASS_COUNT; i++) {
		algorithms[i] = dcbx_algorithm_text(ets->algorithms[i]);
		list[i] = algorithms[i].text;
	}
	row_set_text_list(cells.row, key_of(cells, "ets_algorithms").text, list, ETS_CLASS_COUNT);
}

static void report_pfc(struct cells cells, uint8_t priorities)
{
	uint64_t list[PRIORITY_COUNT];
	size_t count = 0;

	for_each_priority(priority, priorities)
		list[count++] = priority;
	row_set_u64_list(cells.row, key_of(cells, "pfc_priorities").text, list, count);
}

static void report_apps(struct cells cells, const struct dcbx_apps *apps)
{
	char *list[DCBX_APPS_MAX * PRIORITY_COUNT];
	size_t count = 0;

	for (size_t i = 0; i < apps->count; i++) {
		for_each_priority(priority, apps->items[i].priorities)
			list[count++] = xasprintf("%s:%u", dcbx_protocol_text(&apps->items[i]).text,
						  priority);
	}
	row_set_text_list(cells.row, key_of(cells, "applications").text, (const char *const *)list,
			  count);
	while (count)
		free(list[--count]);
}

/* A feature that CEE has switched off stays null, so that no expectation can rest on it. */
static void report_tables(struct cells cells, const struct dcbx_tables *tables,
			  enum dcbx_dialect dialect)
{
	if (dcbx_uses(tables, DCBX_PFC)) {
		row_set_bool(cells.row, key_of(cells, "pfc_willing").text,
			     tables->features[DCBX_PFC].willing);
		report_pfc(cells, tables->pfc);
	}
	if (dcbx_uses(tables, DCBX_ETS)) {
		row_set_bool(cells.row, key_of(cells, "ets_willing").text,
			     tables->features[DCBX_ETS].willing);
		report_ets(cells, &tables->ets, dialect);
	}
	if (dcbx_uses(tables, DCBX_APP))
		report_apps(cells, &tables->apps);
}

static void report_cee(struct row *row, const struct lldpdu *pdu)
{
	const struct dcbx_flags *features = pdu->dcbx[DCBX_CEE].features;
	const char *errors[DCBX_FEATURES], *disabled[DCBX_FEATURES];
	size_t error_count = 0, disabled_count = 0;

	for (unsigned int i = 0; i < DCBX_FEATURES; i++) {
		if (features[i].error)
			errors[error_count++] = dcbx_feature_names[i];
		if (features[i].disabled)
			disabled[disabled_count++] = dcbx_feature_names[i];
	}
	row_set_text_list(row, "cee_errors", errors, error_count);
	row_set_text_list(row, "cee_disabled", disabled, disabled_count);
	row_set_u64(row, "cee_sequence", pdu->sequence);
	row_set_u64(row, "cee_acknowledged", pdu->acknowledged);
	if (features[DCBX_APP].present)
		row_set_bool(row, "application_willing", features[DCBX_APP].willing);
}

static void report_dcbx(struct row *row, const struct dcbx_peer *peer)
{
	const struct dcbx_tables *tables = dcbx_peer_tables(peer);
	enum dcbx_dialect dialect = dcbx_peer_dialect(peer);
	bool pfc = tables->features[DCBX_PFC].present, ets = tables->features[DCBX_ETS].present;

	row_set_text(row, "dialect", dialect == DCBX_CEE ? "cee" : "ieee");
	report_tables((struct cells){ row, "" }, tables, dialect);
	if (tables->recommends)
		report_ets((struct cells){ row, "recommended_" }, &tables->recommended, dialect);
	if (pfc)
		row_set_u64(row, "pfc_max_classes", tables->pfc_max_classes);
	if (ets)
		row_set_u64(row, "ets_max_classes", tables->ets_max_classes);
	if (pfc && dialect == DCBX_IEEE)
		row_set_bool(row, "pfc_macsec_bypass", tables->macsec_bypass);
	if (ets && dialect == DCBX_IEEE)
		row_set_bool(row, "ets_credit_shaper", tables->credit_shaper);
	if (dialect == DCBX_CEE)
		report_cee(row, &peer->said);
}

static void set_and_free(struct row *row, const char *key, char *text)
{
	row_set_text(row, key, text);
	free(text);
}

static void set_notes(struct row *row, const char *key, const struct notes *notes)
{
	const char *list[NOTES_MAX];

	for (size_t i = 0; i < notes->count; i++)
		list[i] = notes->texts[i];
	row_set_text_list(row, key, list, notes->count);
}

static void report_peer(struct row *row, const struct dcbx_peer *peer)
{
	const struct dcbx_verdict *verdict = &peer->verdict;
	bool speaks = dcbx_peer_tables(peer)->present;
	struct notes remarks = peer->said.remarks;

	row_set_text(row, "peer", mac_format(peer->said.source).text);
	set_and_free(row, "system_name", lldp_name_text(&peer->said));
	set_and_free(row, "chassis_id", lldp_chassis_text(&peer->said));
	set_and_free(row, "port_id", lldp_port_text(&peer->said));
	row_set_u64(row, "ttl_s", peer->said.ttl_s);
	row_set_text(row, "presence", presence_names[peer->presence]);
	row_set_u64(row, "rx_frames", peer->frames);
	row_set_u64(row, "changes", peer->changes);
	if (speaks)
		report_dcbx(row, peer);

	row_set_text(row, "outcome",
		     outcome_names[verdict->outcome == DCBX_HEARD && !speaks ? DCBX_ABSENT
									     : verdict->outcome]);
	if (verdict->outcome == DCBX_AGREED)
		row_set_u64(row, "agree_ns", peer->agree_ns);
	if (verdict->outcome >= DCBX_UNDECIDED)
		set_notes(row, "mismatches", &verdict->mismatches);
	notes_merge(&remarks, &verdict->remarks);
	set_notes(row, "remarks", &remarks);
}

void dcbx_report_rows(struct result *result, const struct dcbx_link *link, const char *port)
{
	for (size_t i = 0; i < link->peer_count; i++) {
		const struct dcbx_peer *peer = &link->peers[i];
		struct row *row = result_add_row(result);

		row_set_text(row, "port", port);
		report_peer(row, peer);
		if (!link->own.frames)
			continue;
		row_set_u64(row, "tx_frames", link->own.frames);
		report_tables((struct cells){ row, OWN }, &peer->local, peer->local_dialect);
	}
}

static void add_checks(struct result *result, enum verdict verdict, const char *name,
		       const char *kind, const struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		result_add_check(result, verdict, "%s: %s: %s", name, kind, notes->texts[i]);
}

void dcbx_report_checks(struct result *result, const struct dcbx_link *link, const char *name)
{
	struct notes mismatches = {}, doubts = {}, remarks = {};

	/* The two ends in a capture have the same notes, which merging keeps once. */
	for (size_t i = 0; i < link->peer_count; i++) {
		const struct dcbx_peer *peer = &link->peers[i];

		notes_merge(&mismatches, &peer->verdict.mismatches);
		notes_merge(&doubts, &peer->verdict.doubts);
		notes_merge(&remarks, &peer->verdict.remarks);
		notes_merge(&remarks, &peer->said.remarks);
		if (link->own.frames && peer->presence == DCBX_EXPIRED)
			notes_add(&mismatches, "%s fell silent for its TTL of %u s",
				  mac_format(peer->said.source).text, peer->said.ttl_s);
		if (link->own.frames && peer->verdict.outcome == DCBX_HEARD)
			notes_add(&doubts, "%s only withdrew", mac_format(peer->said.source).text);
	}
	if (link->crowded)
		notes_add(&doubts, "only the first %d peers are listed", DCBX_PEERS_MAX);

	add_checks(result, VERDICT_FAILED, name, "bad LLDP", &link->faults);
	add_checks(result, VERDICT_FAILED, name, "mismatch", &mismatches);
	add_checks(result, VERDICT_INCONCLUSIVE, name, "undecided", &doubts);
	for (size_t i = 0; i < remarks.count; i++)
		note("%s: %s", name, remarks.texts[i]);
}

char *dcbx_silence_text(const struct dcbx_link *link, const char *port, uint64_t waited_ns)
{
	if (!link->own.frames)
		return xasprintf(
			"%s: sent nothing, and awaited an LLDP frame for %s; the peer may speak only when spoken to (--role), or the NIC's firmware may keep LLDP to itself",
			port, human((double)waited_ns, UNIT_NS).text);
	return xasprintf(
		"%s: sent %llu LLDP frame%s with %s DCBX, and awaited the peer's for %s; turn LLDP on there, and off in the NIC's firmware",
		port, (unsigned long long)link->own.frames, link->own.frames == 1 ? "" : "s",
		dcbx_dialect_names[dcbx_peer_dialect(&link->own)],
		human((double)waited_ns, UNIT_NS).text);
}

#define IF_SET	   COLUMN_SHOW_IF_SET
#define IF_NONZERO COLUMN_SHOW_IF_NONZERO
#define LIST	   (COLUMN_SHOW_IF_SET | COLUMN_LIST)

static const struct column columns[] = {
	COLUMN("peer", "Peer", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("port", "Heard on", UNIT_TEXT, IF_SET),
	COLUMN("system_name", "System name", UNIT_TEXT, IF_SET),
	COLUMN("chassis_id", "Chassis ID", UNIT_TEXT, 0),
	COLUMN("port_id", "Port ID", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("ttl_s", "TTL", UNIT_SECONDS, 0),
	COLUMN("presence", "Presence", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("rx_frames", "Frames heard", UNIT_COUNT, 0),
	COLUMN("tx_frames", "Frames sent", UNIT_COUNT, 0),
	COLUMN("changes", "Changes", UNIT_COUNT, 0),
	COLUMN("dialect", "Dialect", UNIT_TEXT, IF_SET),

	COLUMN("pfc_willing", "PFC willing", UNIT_BOOL, IF_SET),
	COLUMN("pfc_priorities", "PFC priorities", UNIT_NONE, LIST),
	COLUMN("pfc_max_classes", "Most classes with PFC", UNIT_COUNT, 0),
	COLUMN("pfc_macsec_bypass", "MACsec bypass", UNIT_BOOL, 0),
	COLUMN("ets_willing", "ETS willing", UNIT_BOOL, IF_SET),
	COLUMN("ets_classes", "ETS class by priority", UNIT_NONE, LIST),
	COLUMN("ets_bandwidth_percent", "ETS bandwidth, %", UNIT_PERCENT, LIST),
	COLUMN("ets_algorithms", "ETS algorithms", UNIT_TEXT, LIST),
	COLUMN("ets_max_classes", "Most classes", UNIT_COUNT, 0),
	COLUMN("ets_credit_shaper", "Credit shaper", UNIT_BOOL, 0),
	COLUMN("recommended_ets_classes", "Recommended classes", UNIT_NONE, LIST),
	COLUMN("recommended_ets_bandwidth_percent", "Recommended bandwidth, %", UNIT_PERCENT, LIST),
	COLUMN("recommended_ets_algorithms", "Recommended algorithms", UNIT_TEXT, LIST),
	COLUMN("application_willing", "Applications willing", UNIT_BOOL, 0),
	COLUMN("applications", "Applications", UNIT_TEXT, LIST),
	COLUMN("cee_sequence", "CEE sequence", UNIT_NONE, 0),
	COLUMN("cee_acknowledged", "CEE acknowledgement", UNIT_NONE, 0),
	COLUMN("cee_disabled", "Disabled", UNIT_TEXT, IF_NONZERO | COLUMN_LIST),
	COLUMN("cee_errors", "Error flags", UNIT_TEXT, IF_NONZERO | COLUMN_LIST),

	COLUMN(OWN "pfc_willing", "dctest: PFC willing", UNIT_BOOL, IF_SET),
	COLUMN(OWN "pfc_priorities", "dctest: PFC priorities", UNIT_NONE, LIST),
	COLUMN(OWN "ets_willing", "dctest: ETS willing", UNIT_BOOL, 0),
	COLUMN(OWN "ets_classes", "dctest: ETS classes", UNIT_NONE, LIST),
	COLUMN(OWN "ets_bandwidth_percent", "dctest: ETS bandwidth, %", UNIT_PERCENT, LIST),
	COLUMN(OWN "ets_algorithms", "dctest: ETS algorithms", UNIT_TEXT, LIST),
	COLUMN(OWN "applications", "dctest: applications", UNIT_TEXT, LIST),

	COLUMN("outcome", "Outcome", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("agree_ns", "Time to agree", UNIT_NS, IF_SET | COLUMN_LOWER_IS_BETTER),
	COLUMN("mismatches", "Mismatches", UNIT_TEXT, COLUMN_LIST),
	COLUMN("remarks", "Remarks", UNIT_TEXT, COLUMN_LIST),
	{}
};

static const struct column summary_columns[] = {
	COLUMN("peers", "Peers", UNIT_COUNT, 0),
	COLUMN("faulty_frames", "Faulty frames", UNIT_COUNT, IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	{}
};

const struct layout dcbx_layout = {
	.title = "DCBX negotiation",
	.rows = columns,
	.summary = summary_columns,
	.sideways = true,
};
