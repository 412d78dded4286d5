// SPDX-License-Identifier: GPL-2.0
/* The syntaxes of option values. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "options/option.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"
#include "util/units.h"

/* A bare "--speed 10000" is far likelier to be ethtool's megabits than ten kilobits. */
#define LOWEST_BARE_SPEED_BPS 1000000

static bool lacks_suffix(const char *text)
{
	return *text && isdigit((unsigned char)text[strlen(text) - 1]);
}

static int refuse_number(int err, const char *text, enum unit unit)
{
	if (err == -ERANGE)
		return fail(EXIT_USAGE, "'%s' is out of range; give %s", text, unit_describe(unit));
	if (err == -EDOM)
		return fail(EXIT_USAGE, "'%s' is not a whole number%s", text,
			    unit == UNIT_NS ? " of nanoseconds" : "");
	return fail(EXIT_USAGE, "'%s' is not %s", text, unit_describe(unit));
}

static int check_range(const char *text, enum unit unit, double value, double min, double max)
{
	if (value < min)
		return fail(EXIT_USAGE, "'%s' is too small; the least is %s", text,
			    human(min, unit).text);
	if (value > max)
		return fail(EXIT_USAGE, "'%s' is too large; the most is %s", text,
			    human(max, unit).text);
	return 0;
}

static int parse_in_range(const struct option_spec *spec, const char *text, enum unit unit,
			  uint64_t type_max, uint64_t *value)
{
	int err = parse_whole(text, unit, value);

	if (!err && *value > type_max && !spec->max)
		err = -ERANGE;
	if (err)
		return refuse_number(err, text, unit);
	return check_range(text, unit, *value, spec->min, spec->max ?: type_max);
}

static int parse_flag(const struct option_spec *spec, const char *text, void *value)
{
	if (strcasecmp(text, "true") && strcasecmp(text, "false"))
		return fail(EXIT_USAGE, "'%s' is not true or false", text);
	*(bool *)value = !strcasecmp(text, "true");
	return 0;
}

static int parse_uint(const struct option_spec *spec, const char *text, void *value)
{
	uint64_t wide = 0;
	int err = parse_in_range(spec, text, UNIT_COUNT, UINT_MAX, &wide);

	*(unsigned int *)value = wide;
	return err;
}

static int parse_u64(const struct option_spec *spec, const char *text, void *value)
{
	return parse_in_range(spec, text, UNIT_COUNT, UINT64_MAX, value);
}

static int parse_choice(const struct option_spec *spec, const char *text, void *value)
{
	struct suggestion near = { .typed = text };
	char *all = NULL;
	int err;

	for (unsigned int i = 0; spec->choices[i]; i++) {
		if (!strcasecmp(text, spec->choices[i])) {
			*(unsigned int *)value = i;
			return 0;
		}
		suggestion_offer(&near, spec->choices[i]);
	}
	if (near.best)
		return fail(EXIT_USAGE, "unknown choice '%s'; did you mean '%s'?", text, near.best);

	for (const char *const *choice = spec->choices; *choice; choice++)
		text_append(&all, choice[1] ? ", " : " or ", "%s", *choice);
	err = fail(EXIT_USAGE, "unknown choice '%s'; use %s", text, all);
	free(all);
	return err;
}

static int parse_string(const struct option_spec *spec, const char *text, void *value)
{
	*(const char **)value = text;
	return 0;
}

static int parse_duration(const struct option_spec *spec, const char *text, void *value)
{
	double number;

	if (lacks_suffix(text) && !parse_real(text, UNIT_NS, &number) && number)
		return fail(EXIT_USAGE, "'%s' needs a unit, as in %ss or %sms", text, text, text);
	/* Signed, so that adding a duration to a clock reading cannot wrap. */
	return parse_in_range(spec, text, UNIT_NS, INT64_MAX, value);
}

static int parse_percent(const struct option_spec *spec, const char *text, void *value)
{
	int err = parse_real(text, UNIT_PERCENT, value);

	if (err)
		return refuse_number(err, text, UNIT_PERCENT);
	return check_range(text, UNIT_PERCENT, *(double *)value, spec->min, spec->max ?: 100);
}

static int parse_speed(const struct option_spec *spec, const char *text, void *value)
{
	uint64_t *speed_bps = value;
	int err = parse_in_range(spec, text, UNIT_BPS, INT64_MAX, speed_bps);

	if (err)
		return err;
	if (!*speed_bps)
		return fail(EXIT_USAGE, "a speed must be above zero");
	if (lacks_suffix(text) && *speed_bps < LOWEST_BARE_SPEED_BPS)
		return fail(EXIT_USAGE, "'%s' needs a unit, as in %sM or %sG", text, text, text);
	return 0;
}

static enum rate_kind read_rate(const char *text, double *value)
{
	/* "10G" could be bits or frames. */
	if (!parse_real(text, UNIT_NONE, value))
		return RATE_UNSET;
	if (!parse_real(text, UNIT_PERCENT, value))
		return RATE_PERCENT;
	if (!parse_real(text, UNIT_FPS, value))
		return RATE_FPS;
	if (!parse_real(text, UNIT_BPS, value))
		return RATE_BPS;
	return RATE_UNSET;
}

static int parse_rate(const struct option_spec *spec, const char *text, void *value)
{
	struct rate *rate = value;

	if (!strcasecmp(text, "max")) {
		rate->kind = RATE_MAX;
		return 0;
	}
	rate->kind = read_rate(text, &rate->value);
	if (rate->kind == RATE_UNSET)
		return fail(EXIT_USAGE, "'%s' is not a rate such as 50%%, 2Mpps, 10Gbps or max",
			    text);
	if (!rate->value)
		return fail(EXIT_USAGE, "a rate must be above zero");
	if (rate->kind == RATE_PERCENT)
		return check_range(text, UNIT_PERCENT, rate->value, 0, 100);
	return rate->value > (double)INT64_MAX ? refuse_number(-ERANGE, text, UNIT_FPS) : 0;
}

#define TYPE(value_type, placeholder_, parse_)                                               \
	{                                                                                    \
		.size = sizeof(value_type), .placeholder = (placeholder_), .parse = (parse_) \
	}

const struct option_type option_flag = TYPE(bool, NULL, parse_flag);
const struct option_type option_uint = TYPE(unsigned int, "N", parse_uint);
const struct option_type option_u64 = TYPE(uint64_t, "N", parse_u64);
const struct option_type option_choice = TYPE(unsigned int, "CHOICE", parse_choice);
const struct option_type option_string = TYPE(const char *, "TEXT", parse_string);
const struct option_type option_duration = TYPE(uint64_t, "TIME", parse_duration);
const struct option_type option_percent = TYPE(double, "PERCENT", parse_percent);
const struct option_type option_speed = TYPE(uint64_t, "SPEED", parse_speed);
const struct option_type option_rate = TYPE(struct rate, "RATE", parse_rate);
