// SPDX-License-Identifier: GPL-2.0
/* What a key says of itself, for one that comes without a column. */
#include <ctype.h>
#include <string.h>

#include "report/column.h"
#include "util/text.h"

static const struct ending {
	const char *text;
	enum unit unit;
	bool shown_in_value; /* so that a heading can do without it */
} endings[] = {
	{ "_ns", UNIT_NS, true },	    { "_per_s", UNIT_PER_SECOND, false },
	{ "_s", UNIT_SECONDS, true },	    { "_fps", UNIT_FPS, false },
	{ "_bps", UNIT_BPS, true },	    { "bits_per_second", UNIT_BPS, false },
	{ "_percent", UNIT_PERCENT, true }, { "_bytes", UNIT_BYTES, false },
	{ "", UNIT_NONE, false },
};

static const char *const unit_names[UNIT_BOOL + 1] = {
	[UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes",	     [UNIT_PERCENT] = "percent",
	[UNIT_NS] = "ns",	[UNIT_SECONDS] = "s",	     [UNIT_FPS] = "fps",
	[UNIT_BPS] = "bps",	[UNIT_PER_SECOND] = "per_s",
};

const char *unit_name(enum unit unit)
{
	return unit_names[unit];
}

enum unit unit_named(const char *name)
{
	for (size_t unit = 0; name && unit < ARRAY_SIZE(unit_names); unit++)
		if (unit_names[unit] && !strcmp(unit_names[unit], name))
			return unit;
	return UNIT_NONE;
}

static const struct ending *ending_of(const char *key)
{
	const struct ending *ending = endings;

	while (!text_ends_with(key, ending->text))
		ending++;
	return ending;
}

enum unit key_unit(const char *key)
{
	return ending_of(key)->unit;
}

char *key_heading(const char *key)
{
	const struct ending *ending = ending_of(key);
	int length = (int)(strlen(key) - (ending->shown_in_value ? strlen(ending->text) : 0));
	char *heading = text_printable("%.*s", length, key);

	for (char *gap = heading; (gap = strchr(gap, '_'));)
		*gap = ' ';
	*heading = (char)toupper((unsigned char)*heading);
	return heading;
}
