// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "dcb/classes.h"
#include "dcb/dcbx_tlv.h"

/* An OUI and a subtype. */
#define ID_SIZE		    4
#define ID_IEEE_ETS	    0x0080c209
#define ID_IEEE_RECOMMENDED 0x0080c20a
#define ID_IEEE_PFC	    0x0080c20b
#define ID_IEEE_APP	    0x0080c20c
#define ID_CIN		    0x001b2101
#define ID_CEE		    0x001b2102

#define IEEE_WILLING	   0x80
#define IEEE_CREDIT_SHAPER 0x40
#define IEEE_MACSEC_BYPASS 0x40
#define IEEE_ETS_SIZE	   25
#define IEEE_PFC_SIZE	   6
#define IEEE_APP_SIZE	   3

#define CEE_OUI		 0x001b21
#define CEE_ENABLED	 0x80
#define CEE_WILLING	 0x40
#define CEE_ERROR	 0x20
#define CEE_HEADER_SIZE	 4
#define CEE_CONTROL_SIZE 10
#define CEE_GROUPS_SIZE	 17
#define CEE_PFC_SIZE	 6
#define CEE_APP_SIZE	 6
#define CEE_APPS_MAX	 77 /* fit beside the other features */

enum {
	CEE_CONTROL = 1,
	CEE_GROUPS,
	CEE_PFC,
	CEE_APP,
};

/* What a TLV is: @size bytes and any number of entries. It may come only once. */
struct shape {
	const char *name;
	size_t size;
	size_t entry_size;
};

static bool accept_tlv(struct lldpdu *pdu, const struct tlv *tlv, struct shape shape, bool *seen)
{
	if (*seen) {
		notes_add(&pdu->faults, "the %s TLV is repeated", shape.name);
		return false;
	}
	if (tlv->length < shape.size) {
		notes_add(&pdu->faults, "the %s TLV has %zu bytes, and needs %zu", shape.name,
			  tlv->length, shape.size);
		return false;
	}
	if (shape.entry_size && (tlv->length - shape.size) % shape.entry_size)
		notes_add(&pdu->faults, "the %s TLV ends within an entry", shape.name);
	/* Later editions of a standard may add to a TLV. */
	if (!shape.entry_size && tlv->length > shape.size)
		notes_add(&pdu->remarks, "the %s TLV has %zu bytes, of which %zu are understood",
			  shape.name, tlv->length, shape.size);
	*seen = true;
	return true;
}

/* The algorithms follow in IEEE alone. */
static void parse_ets(struct ets_tables *ets, const uint8_t *data, enum dcbx_dialect dialect)
{
	for (unsigned int i = 0; i < PRIORITY_COUNT; i++)
		ets->classes[i] = data[i / 2] >> (i % 2 ? 0 : 4) & 0xf;
	data += PRIORITY_COUNT / 2;
	memcpy(ets->percent, data, ETS_CLASS_COUNT);
	if (dialect == DCBX_IEEE)
		memcpy(ets->algorithms, data + ETS_CLASS_COUNT, ETS_CLASS_COUNT);
	else
		memset(ets->algorithms, IEEE_8021QAZ_TSA_ETS, ETS_CLASS_COUNT);
}

static void check_ets(struct lldpdu *pdu, const struct ets_tables *ets, const char *name,
		      enum dcbx_dialect dialect)
{
	unsigned int total = 0;
	uint8_t classless = 0;

	for (unsigned int i = 0; i < PRIORITY_COUNT; i++) {
		total += ets->percent[i];
		if (ets->classes[i] >= ETS_CLASS_COUNT &&
		    (dialect == DCBX_IEEE || ets->classes[i] != CEE_STRICT_GROUP))
			classless |= BIT(i);
	}
	/* Devices that share nothing by weight send zeros. */
	if (total && total != 100)
		notes_add(&pdu->faults, "the bandwidths of the %s TLV total %u%%, not 100%%", name,
			  total);
	if (classless)
		notes_add(&pdu->remarks, "the %s TLV has a reserved class for priority %s", name,
			  dcbx_priorities_text(classless).text);
}

static void parse_ieee_ets(struct lldpdu *pdu, const struct tlv *tlv, bool recommended)
{
	struct shape shape = { recommended ? "ETS recommendation" : "ETS configuration",
			       IEEE_ETS_SIZE, 0 };
	struct dcbx_tables *tables = &pdu->dcbx[DCBX_IEEE];
	struct ets_tables *ets = recommended ? &tables->recommended : &tables->ets;
	struct dcbx_flags *flags = &tables->features[DCBX_ETS];
	const uint8_t *data = tlv->value + ID_SIZE;

	if (!accept_tlv(pdu, tlv, shape, recommended ? &tables->recommends : &flags->present))
		return;
	parse_ets(ets, data + 1, DCBX_IEEE);
	check_ets(pdu, ets, shape.name, DCBX_IEEE);
	if (recommended)
		return;
	flags->willing = data[0] & IEEE_WILLING;
	tables->credit_shaper = data[0] & IEEE_CREDIT_SHAPER;
	tables->ets_max_classes = data[0] % ETS_CLASS_COUNT ?: ETS_CLASS_COUNT;
}

static void parse_ieee_pfc(struct lldpdu *pdu, const struct tlv *tlv)
{
	struct dcbx_tables *tables = &pdu->dcbx[DCBX_IEEE];
	struct dcbx_flags *flags = &tables->features[DCBX_PFC];
	const uint8_t *data = tlv->value + ID_SIZE;

	if (!accept_tlv(pdu, tlv, (struct shape){ "PFC", IEEE_PFC_SIZE, 0 }, &flags->present))
		return;
	flags->willing = data[0] & IEEE_WILLING;
	tables->macsec_bypass = data[0] & IEEE_MACSEC_BYPASS;
	tables->pfc_max_classes = data[0] & 0xf;
	tables->pfc = data[1];
}

static void parse_ieee_apps(struct lldpdu *pdu, const struct tlv *tlv)
{
	const struct shape shape = { "application", ID_SIZE + 1, IEEE_APP_SIZE };
	struct dcbx_tables *tables = &pdu->dcbx[DCBX_IEEE];

	if (!accept_tlv(pdu, tlv, shape, &tables->features[DCBX_APP].present))
		return;
	for (size_t at = shape.size; at + IEEE_APP_SIZE <= tlv->length; at += IEEE_APP_SIZE) {
		const uint8_t *entry = tlv->value + at;

		dcbx_app_add(&tables->apps, (struct dcbx_app){ entry[0] & 7, BIT(entry[0] >> 5),
							       packet_number(entry + 1, 2) });
	}
}

static bool accept_cee_feature(struct lldpdu *pdu, const struct tlv *tlv, struct shape shape,
			       enum dcbx_feature feature)
{
	struct dcbx_flags *flags = &pdu->dcbx[DCBX_CEE].features[feature];

	if (!accept_tlv(pdu, tlv, shape, &flags->present))
		return false;
	flags->disabled = !(tlv->value[2] & CEE_ENABLED);
	flags->willing = tlv->value[2] & CEE_WILLING;
	flags->error = tlv->value[2] & CEE_ERROR;
	return true;
}

static void parse_cee_apps(struct dcbx_apps *apps, const struct tlv *tlv)
{
	static const uint8_t selectors[4] = { IEEE_8021QAZ_APP_SEL_ETHERTYPE,
					      IEEE_8021QAZ_APP_SEL_ANY };

	for (size_t at = CEE_HEADER_SIZE; at + CEE_APP_SIZE <= tlv->length; at += CEE_APP_SIZE) {
		const uint8_t *entry = tlv->value + at;

		dcbx_app_add(apps, (struct dcbx_app){ selectors[entry[2] & 3], entry[5],
						      packet_number(entry, 2) });
	}
}

static void parse_cee_part(struct lldpdu *pdu, const struct tlv *tlv)
{
	static const struct shape shapes[] = {
		[CEE_CONTROL] = { "CEE control", CEE_CONTROL_SIZE, 0 },
		[CEE_GROUPS] = { "CEE priority group", CEE_GROUPS_SIZE, 0 },
		[CEE_PFC] = { "CEE PFC", CEE_PFC_SIZE, 0 },
		[CEE_APP] = { "CEE application", CEE_HEADER_SIZE, CEE_APP_SIZE },
	};
	struct dcbx_tables *tables = &pdu->dcbx[DCBX_CEE];
	unsigned int type = tlv->type;

	if (type == CEE_CONTROL && accept_tlv(pdu, tlv, shapes[type], &tables->present)) {
		pdu->sequence = packet_number(tlv->value + 2, 4);
		pdu->acknowledged = packet_number(tlv->value + 6, 4);
	} else if (type == CEE_GROUPS && accept_cee_feature(pdu, tlv, shapes[type], DCBX_ETS)) {
		parse_ets(&tables->ets, tlv->value + CEE_HEADER_SIZE, DCBX_CEE);
		check_ets(pdu, &tables->ets, shapes[type].name, DCBX_CEE);
		tables->ets_max_classes = tlv->value[CEE_GROUPS_SIZE - 1];
	} else if (type == CEE_PFC && accept_cee_feature(pdu, tlv, shapes[type], DCBX_PFC)) {
		tables->pfc = tlv->value[CEE_HEADER_SIZE];
		tables->pfc_max_classes = tlv->value[CEE_HEADER_SIZE + 1];
	} else if (type == CEE_APP && accept_cee_feature(pdu, tlv, shapes[type], DCBX_APP)) {
		parse_cee_apps(&tables->apps, tlv);
	}
}

static void parse_cee(struct lldpdu *pdu, const struct tlv *whole)
{
	struct tlv list = { .value = whole->value + ID_SIZE, .length = whole->length - ID_SIZE };
	struct dcbx_tables *tables = &pdu->dcbx[DCBX_CEE];
	struct tlv tlv;

	while (list.length && tlv_take(&list, &tlv, "CEE TLV", &pdu->faults))
		parse_cee_part(pdu, &tlv);
	if (!tables->present) {
		notes_add(&pdu->faults, "the CEE control TLV is missing");
		memset(tables, 0, sizeof(*tables));
	}
}

void dcbx_tlv_parse(struct lldpdu *pdu, const struct tlv *tlv)
{
	uint32_t id;

	if (tlv->length < ID_SIZE) {
		notes_add(&pdu->faults, "an organization's TLV has %zu bytes, and needs %d",
			  tlv->length, ID_SIZE);
		return;
	}
	id = packet_number(tlv->value, ID_SIZE);
	if (id == ID_IEEE_ETS || id == ID_IEEE_RECOMMENDED)
		parse_ieee_ets(pdu, tlv, id == ID_IEEE_RECOMMENDED);
	else if (id == ID_IEEE_PFC)
		parse_ieee_pfc(pdu, tlv);
	else if (id == ID_IEEE_APP)
		parse_ieee_apps(pdu, tlv);
	else if (id == ID_CEE)
		parse_cee(pdu, tlv);
	else if (id == ID_CIN)
		notes_add(&pdu->remarks, "CIN, the DCBX before CEE 1.01, is not decoded");
	pdu->dcbx[DCBX_IEEE].present |= id >= ID_IEEE_ETS && id <= ID_IEEE_APP;
}

static size_t begin_organization(struct packet_builder *builder, uint32_t id)
{
	size_t start = tlv_begin(builder, LLDP_ORGANIZATION);

	packet_put(builder, ID_SIZE, id);
	return start;
}

static void put_shares(struct packet_builder *builder, const struct ets_tables *ets)
{
	for (unsigned int i = 0; i < PRIORITY_COUNT; i += 2)
		packet_put(builder, 1, ets->classes[i] << 4 | ets->classes[i + 1]);
	packet_put_bytes(builder, ets->percent, ETS_CLASS_COUNT);
}

static void put_ieee_ets(struct packet_builder *builder, uint32_t id, uint8_t flags,
			 const struct ets_tables *ets)
{
	size_t start = begin_organization(builder, id);

	packet_put(builder, 1, flags);
	put_shares(builder, ets);
	packet_put_bytes(builder, ets->algorithms, ETS_CLASS_COUNT);
	tlv_end(builder, start);
}

static void put_ieee_apps(struct packet_builder *builder, const struct dcbx_apps *apps)
{
	size_t start = begin_organization(builder, ID_IEEE_APP);

	packet_put(builder, 1, 0);
	for (size_t i = 0; i < apps->count; i++) {
		for_each_priority(priority, apps->items[i].priorities) {
			packet_put(builder, 1, priority << 5 | apps->items[i].selector);
			packet_put(builder, 2, apps->items[i].protocol);
		}
	}
	tlv_end(builder, start);
}

static void build_ieee(struct packet_builder *builder, const struct dcbx_tables *tables)
{
	const struct dcbx_flags *features = tables->features;

	if (features[DCBX_ETS].present)
		put_ieee_ets(builder, ID_IEEE_ETS,
			     features[DCBX_ETS].willing * IEEE_WILLING |
				     tables->credit_shaper * IEEE_CREDIT_SHAPER |
				     tables->ets_max_classes % ETS_CLASS_COUNT,
			     &tables->ets);
	if (tables->recommends)
		put_ieee_ets(builder, ID_IEEE_RECOMMENDED, 0, &tables->recommended);
	if (features[DCBX_PFC].present) {
		size_t start = begin_organization(builder, ID_IEEE_PFC);

		packet_put(builder, 1,
			   features[DCBX_PFC].willing * IEEE_WILLING |
				   tables->macsec_bypass * IEEE_MACSEC_BYPASS |
				   tables->pfc_max_classes);
		packet_put(builder, 1, tables->pfc);
		tlv_end(builder, start);
	}
	if (features[DCBX_APP].present)
		put_ieee_apps(builder, &tables->apps);
}

/* The versions before the flags, and the subtype after them, are 0. */
static size_t begin_cee_feature(struct packet_builder *builder, unsigned int type,
				const struct dcbx_flags *flags)
{
	size_t start = tlv_begin(builder, type);
	unsigned int bits = (flags->disabled ? 0 : CEE_ENABLED) | flags->willing * CEE_WILLING |
			    flags->error * CEE_ERROR;

	packet_put(builder, CEE_HEADER_SIZE, bits << 8);
	return start;
}

static void put_cee_apps(struct packet_builder *builder, const struct dcbx_tables *tables)
{
	size_t start = begin_cee_feature(builder, CEE_APP, &tables->features[DCBX_APP]);

	for (size_t i = 0; i < tables->apps.count && i < CEE_APPS_MAX; i++) {
		const struct dcbx_app *app = &tables->apps.items[i];

		if (!app->selector)
			continue;
		packet_put(builder, 2, app->protocol);
		packet_put(builder, 3, (app->selector == IEEE_8021QAZ_APP_SEL_ANY) << 16 | CEE_OUI);
		packet_put(builder, 1, app->priorities);
	}
	tlv_end(builder, start);
}

static void build_cee(struct packet_builder *builder, const struct lldpdu *pdu)
{
	const struct dcbx_tables *tables = &pdu->dcbx[DCBX_CEE];
	size_t whole = begin_organization(builder, ID_CEE);
	size_t start = tlv_begin(builder, CEE_CONTROL);

	packet_put(builder, 2, 0);
	packet_put(builder, 4, pdu->sequence);
	packet_put(builder, 4, pdu->acknowledged);
	tlv_end(builder, start);

	if (tables->features[DCBX_ETS].present) {
		start = begin_cee_feature(builder, CEE_GROUPS, &tables->features[DCBX_ETS]);
		put_shares(builder, &tables->ets);
		packet_put(builder, 1, tables->ets_max_classes);
		tlv_end(builder, start);
	}
	if (tables->features[DCBX_PFC].present) {
		start = begin_cee_feature(builder, CEE_PFC, &tables->features[DCBX_PFC]);
		packet_put(builder, 2, tables->pfc << 8 | tables->pfc_max_classes);
		tlv_end(builder, start);
	}
	if (tables->features[DCBX_APP].present)
		put_cee_apps(builder, tables);
	tlv_end(builder, whole);
}

void dcbx_tlv_build(struct packet_builder *builder, const struct lldpdu *pdu)
{
	if (pdu->dcbx[DCBX_IEEE].present)
		build_ieee(builder, &pdu->dcbx[DCBX_IEEE]);
	if (pdu->dcbx[DCBX_CEE].present)
		build_cee(builder, pdu);
}
