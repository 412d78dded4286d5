// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "dcb/dcbx_options.h"
#include "util/alloc.h"
#include "util/error.h"

#define APPS_MAX 64
#define DSCP_MAX 63

enum dialect_choice {
	DIALECT_AUTO,
	DIALECT_IEEE,
	DIALECT_CEE,
};

struct share {
	unsigned int percent;
	bool strict;
};

struct tables_options {
	OPTION_LIST(uint8_t) pfc; /* each a set */
	OPTION_LIST(unsigned int) classes;
	OPTION_LIST(struct share) shares;
	OPTION_LIST(struct dcbx_app) apps;
	enum dialect_choice dialect;
};

static int parse_up_to(const char *text, unsigned int max, unsigned int *value)
{
	return option_uint.parse(&(struct option_spec){ .max = max }, text, value);
}

static int parse_priority_bit(const char *text, uint8_t *set)
{
	unsigned int priority = 0;
	int err = parse_up_to(text, PRIORITY_COUNT - 1, &priority);

	*set = err ? 0 : BIT(priority);
	return err;
}

static int parse_pfc(const struct option_spec *spec, const char *text, void *value)
{
	return strcasecmp(text, "none") ? parse_priority_bit(text, value) : 0;
}

static int parse_share(const struct option_spec *spec, const char *text, void *value)
{
	struct share *share = value;
	double percent = 0;
	int err;

	share->strict = !strcasecmp(text, "strict");
	err = share->strict ? 0 : option_percent.parse(spec, text, &percent);
	if (err)
		return err;
	share->percent = (unsigned int)percent;
	if (share->percent != percent)
		return fail(EXIT_USAGE, "'%s' is not a whole percentage", text);
	return 0;
}

static int parse_protocol(char *text, struct dcbx_app *app)
{
	static const struct {
		const char *name;
		struct dcbx_app app;
	} known[] = {
		{ "fcoe", { IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0, ETH_P_FCOE } },
		{ "fip", { IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0, ETH_P_FIP } },
		{ "iscsi", { IEEE_8021QAZ_APP_SEL_ANY, 0, 3260 } },
		{ "rocev2", { IEEE_8021QAZ_APP_SEL_DGRAM, 0, 4791 } },
	};
	const char *name = strsep(&text, "/");
	unsigned int protocol = 0;

	for (size_t i = 0; !text && i < ARRAY_SIZE(known); i++) {
		if (!strcasecmp(name, known[i].name)) {
			*app = known[i].app;
			return 0;
		}
	}
	for (unsigned int i = 1; text && dcbx_selector_name(i); i++) {
		if (!strcasecmp(name, dcbx_selector_name(i))) {
			int err = parse_up_to(text,
					      i == IEEE_8021QAZ_APP_SEL_DSCP ? DSCP_MAX
									     : UINT16_MAX,
					      &protocol);

			*app = (struct dcbx_app){ .selector = i, .protocol = protocol };
			return err;
		}
	}
	return fail(
		EXIT_USAGE,
		"'%s' is no protocol; give fcoe, fip, iscsi, rocev2, ethertype/N, tcp/N, udp/N, port/N or dscp/N",
		name);
}

static int parse_app(const struct option_spec *spec, const char *text, void *value)
{
	char *copy = xstrdup(text), *priority = copy, *protocol = strsep(&priority, ":");
	struct dcbx_app *app = value;
	int err;

	if (priority)
		err = parse_protocol(protocol, app)
			      ?: parse_priority_bit(priority, &app->priorities);
	else
		err = fail(EXIT_USAGE,
			   "'%s' is not PROTOCOL:PRIORITY, such as fcoe:3 or tcp/3260:4", text);
	free(copy);
	return err;
}

static const struct option_type option_pfc = {
	.size = sizeof(uint8_t),
	.placeholder = "PRIORITY",
	.parse = parse_pfc,
};

static const struct option_type option_share = {
	.size = sizeof(struct share),
	.placeholder = "PERCENT|strict",
	.parse = parse_share,
};

static const struct option_type option_app = {
	.size = sizeof(struct dcbx_app),
	.placeholder = "PROTOCOL:PRIORITY",
	.parse = parse_app,
};

#define FIELD(member) OPTION_FIELD(struct tables_options, member)

static const struct option_spec specs[] = {
	{ .name = "dialect",
	  .type = &option_choice,
	  FIELD(dialect),
	  .choices = STRINGS("auto", "ieee", "cee"),
	  .initial = "auto",
	  .help = "IEEE 802.1Qaz or CEE 1.01; auto starts with IEEE and follows the peer" },
	{ .name = "pfc",
	  .type = &option_pfc,
	  .flags = OPTION_COMMAS,
	  FIELD(pfc),
	  .help = "Priorities with PFC, or none; by default 3 if unwilling, and none if willing" },
	{ .name = "classes",
	  .type = &option_uint,
	  .flags = OPTION_COMMAS,
	  FIELD(classes),
	  .max = ETS_CLASS_COUNT - 1,
	  .help = "The traffic class of each of the eight priorities" },
	{ .name = "bandwidth",
	  .type = &option_share,
	  .flags = OPTION_COMMAS,
	  FIELD(shares),
	  .help = "Share of each of those classes, from class 0; by default the PFC priorities get half" },
	{ .name = "app",
	  .type = &option_app,
	  .flags = OPTION_COMMAS,
	  FIELD(apps),
	  .help = "The application table, such as fcoe:3,tcp/3260:4,dscp/26:3" },
	{}
};

const struct option_group dcbx_tables_group = OPTION_GROUP("What dctest advertises",
							   struct tables_options, specs);

void dcbx_config_offer(struct dcbx_config *config, uint8_t pfc)
{
	struct ets_tables *ets = &config->wanted.ets;

	config->wanted.pfc = pfc;
	if (!pfc || pfc == UINT8_MAX)
		return;
	for (unsigned int i = 0; i < PRIORITY_COUNT; i++)
		ets->classes[i] = !!(pfc & BIT(i));
	ets->percent[0] = 50;
	ets->percent[1] = 50;
	ets->algorithms[1] = IEEE_8021QAZ_TSA_ETS;
}

static int read_ets(struct ets_tables *ets, const struct tables_options *given)
{
	unsigned int total = 0;
	bool weighted = false;

	if (given->classes.count != PRIORITY_COUNT || !given->shares.count ||
	    given->shares.count > ETS_CLASS_COUNT)
		return fail(
			EXIT_USAGE,
			"ETS needs eight --classes and a --bandwidth for each class, as in --classes 0,0,0,1,0,0,0,2 --bandwidth 40,60,strict");
	*ets = (struct ets_tables){};
	for (unsigned int i = 0; i < PRIORITY_COUNT; i++) {
		if (given->classes.items[i] >= given->shares.count)
			return fail(EXIT_USAGE, "class %u has no --bandwidth; add one",
				    given->classes.items[i]);
		ets->classes[i] = given->classes.items[i];
	}
	for (size_t i = 0; i < given->shares.count; i++) {
		const struct share *share = &given->shares.items[i];

		ets->percent[i] = share->percent;
		ets->algorithms[i] = share->strict ? IEEE_8021QAZ_TSA_STRICT : IEEE_8021QAZ_TSA_ETS;
		total += share->percent;
		weighted |= !share->strict;
	}
	if (weighted && total != 100)
		return fail(EXIT_USAGE, "--bandwidth totals %u%%; make it 100%%", total);
	return 0;
}

static int read_apps(struct dcbx_tables *tables, const struct tables_options *given)
{
	if (given->apps.count > APPS_MAX)
		return fail(EXIT_USAGE, "--app has %zu entries; give at most %d", given->apps.count,
			    APPS_MAX);
	for (size_t i = 0; i < given->apps.count; i++) {
		if (given->dialect == DIALECT_CEE &&
		    given->apps.items[i].selector == IEEE_8021QAZ_APP_SEL_DSCP)
			return fail(
				EXIT_USAGE,
				"CEE has no entries for DSCP; leave them out of --app, or use --dialect ieee");
		dcbx_app_add(&tables->apps, given->apps.items[i]);
	}
	tables->features[DCBX_APP].present = tables->apps.count;
	return 0;
}

int dcbx_config_from_options(struct dcbx_config *config, const struct options *options,
			     bool willing)
{
	const struct tables_options *given = options_get(options, &dcbx_tables_group);
	struct dcbx_tables *tables = &config->wanted;
	uint8_t pfc = willing || given->pfc.count ? 0 : DCBX_USUAL_PFC;
	int err = 0;

	*config = dcbx_config_plain(willing);
	config->dialect = given->dialect == DIALECT_CEE ? DCBX_CEE : DCBX_IEEE;
	config->follows = given->dialect == DIALECT_AUTO;

	for (size_t i = 0; i < given->pfc.count; i++)
		pfc |= given->pfc.items[i];
	dcbx_config_offer(config, pfc);
	if (given->classes.count || given->shares.count)
		err = read_ets(&tables->ets, given);
	return err ?: read_apps(tables, given);
}
