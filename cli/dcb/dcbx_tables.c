// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "dcb/classes.h"
#include "dcb/dcbx_tables.h"

const char *const dcbx_dialect_names[] = { "IEEE", "CEE" };
const char *const dcbx_feature_names[] = { "PFC", "ETS", "application" };

const struct dcbx_app *dcbx_app_find(const struct dcbx_apps *apps, const struct dcbx_app *app)
{
	for (size_t i = 0; i < apps->count; i++) {
		if (apps->items[i].selector == app->selector &&
		    apps->items[i].protocol == app->protocol)
			return &apps->items[i];
	}
	return NULL;
}

void dcbx_app_add(struct dcbx_apps *apps, struct dcbx_app app)
{
	const struct dcbx_app *known = dcbx_app_find(apps, &app);

	if (known)
		apps->items[known - apps->items].priorities |= app.priorities;
	else if (apps->count < DCBX_APPS_MAX)
		apps->items[apps->count++] = app;
}

struct dcbx_tables dcbx_tables_to_cee(const struct dcbx_tables *ieee)
{
	struct dcbx_tables cee = *ieee;

	cee.recommends = false;
	for (unsigned int i = 0; i < PRIORITY_COUNT; i++) {
		if (ieee->ets.algorithms[ieee->ets.classes[i]] == IEEE_8021QAZ_TSA_STRICT)
			cee.ets.classes[i] = CEE_STRICT_GROUP;
	}
	memset(cee.ets.algorithms, IEEE_8021QAZ_TSA_ETS, sizeof(cee.ets.algorithms));

	cee.apps = (struct dcbx_apps){};
	for (size_t i = 0; i < ieee->apps.count; i++) {
		struct dcbx_app app = ieee->apps.items[i];

		if (app.selector == IEEE_8021QAZ_APP_SEL_DSCP)
			continue;
		if (app.selector != IEEE_8021QAZ_APP_SEL_ETHERTYPE)
			app.selector = IEEE_8021QAZ_APP_SEL_ANY;
		dcbx_app_add(&cee.apps, app);
	}
	cee.features[DCBX_APP].present = cee.apps.count;
	return cee;
}

static struct dcbx_text __printf(1, 2) text_of(const char *fmt, ...)
{
	struct dcbx_text text;
	va_list args;

	va_start(args, fmt);
	vsnprintf(text.text, sizeof(text.text), fmt, args);
	va_end(args);
	return text;
}

static void append_number(struct dcbx_text *list, unsigned int number)
{
	*list = text_of("%s%s%u", list->text, *list->text ? "," : "", number);
}

struct dcbx_text dcbx_priorities_text(uint8_t priorities)
{
	struct dcbx_text list = {};

	for_each_priority(priority, priorities)
		append_number(&list, priority);
	return priorities ? list : text_of("none");
}

struct dcbx_text dcbx_table_text(const uint8_t values[8])
{
	struct dcbx_text list = {};

	for (unsigned int i = 0; i < ETS_CLASS_COUNT; i++)
		append_number(&list, values[i]);
	return list;
}

struct dcbx_text dcbx_algorithm_text(uint8_t algorithm)
{
	static const char *const names[] = { "strict", "cbs", "ets" };

	if (algorithm < ARRAY_SIZE(names))
		return text_of("%s", names[algorithm]);
	return algorithm == IEEE_8021QAZ_TSA_VENDOR ? text_of("vendor") : text_of("%u", algorithm);
}

const char *dcbx_selector_name(unsigned int selector)
{
	static const char *const names[] = { NULL, "ethertype", "tcp", "udp", "port", "dscp" };

	return selector < ARRAY_SIZE(names) ? names[selector] : NULL;
}

struct dcbx_text dcbx_protocol_text(const struct dcbx_app *app)
{
	return text_of(app->selector == IEEE_8021QAZ_APP_SEL_ETHERTYPE ? "%s/0x%04x" : "%s/%u",
		       dcbx_selector_name(app->selector) ?: "reserved", app->protocol);
}
