/* SPDX-License-Identifier: GPL-2.0 */
/* What one end of a link advertises, in a form that serves both dialects of DCBX. */
#ifndef DCB_DCBX_TABLES_H
#define DCB_DCBX_TABLES_H

#include <linux/dcbnl.h>

#include "dcb/pause_frame.h"

#define ETS_CLASS_COUNT	 8
#define CEE_STRICT_GROUP 15
#define DCBX_APPS_MAX	 168 /* fill an IEEE TLV */

enum dcbx_dialect {
	DCBX_IEEE,
	DCBX_CEE,
	DCBX_DIALECTS,
};

enum dcbx_feature {
	DCBX_PFC,
	DCBX_ETS, /* CEE's priority groups */
	DCBX_APP,
	DCBX_FEATURES,
};

/* None of these has padding, so memcmp() compares them. */
struct ets_tables {
	uint8_t classes[PRIORITY_COUNT];
	uint8_t percent[ETS_CLASS_COUNT];
	uint8_t algorithms[ETS_CLASS_COUNT]; /* IEEE_8021QAZ_TSA_*; always ETS in CEE */
};

struct dcbx_app {
	uint8_t selector;   /* IEEE_8021QAZ_APP_SEL_*; 0 for one that CEE reserves */
	uint8_t priorities; /* bit n is priority n */
	uint16_t protocol;
} __attribute__((__packed__));

struct dcbx_apps {
	struct dcbx_app items[DCBX_APPS_MAX];
	uint8_t count;
};

struct dcbx_flags {
	bool present;
	bool willing;
	bool disabled; /* these two only in CEE */
	bool error;
};

struct dcbx_tables {
	bool present;
	struct dcbx_flags features[DCBX_FEATURES];

	uint8_t pfc; /* bit n is priority n */
	uint8_t pfc_max_classes;
	bool macsec_bypass;

	struct ets_tables ets;
	uint8_t ets_max_classes;
	bool credit_shaper;
	bool recommends;
	struct ets_tables recommended;

	struct dcbx_apps apps;
};

extern const char *const dcbx_dialect_names[];
extern const char *const dcbx_feature_names[];

static inline bool dcbx_uses(const struct dcbx_tables *tables, enum dcbx_feature feature)
{
	return tables->features[feature].present && !tables->features[feature].disabled;
}

/* The entry for the protocol of @app, or NULL. */
const struct dcbx_app *dcbx_app_find(const struct dcbx_apps *apps, const struct dcbx_app *app);

/* Adds the priorities of @app to that entry, or else makes one. */
void dcbx_app_add(struct dcbx_apps *apps, struct dcbx_app app);

/* IEEE's tables as CEE can say them. */
struct dcbx_tables dcbx_tables_to_cee(const struct dcbx_tables *ieee);

struct dcbx_text {
	char text[40];
};

struct dcbx_text dcbx_priorities_text(uint8_t priorities); /* "3,4" or "none" */
struct dcbx_text dcbx_table_text(const uint8_t values[8]);
struct dcbx_text dcbx_algorithm_text(uint8_t algorithm);
struct dcbx_text dcbx_protocol_text(const struct dcbx_app *app); /* "tcp/3260" */

/* "ethertype" and so on, by selector. NULL for a reserved one. */
const char *dcbx_selector_name(unsigned int selector);

#endif
