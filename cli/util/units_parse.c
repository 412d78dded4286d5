// SPDX-License-Identifier: GPL-2.0
/* Not strtod(), which takes signs, spaces and "nan", follows the locale and rounds integers. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"
#include "util/units.h"

#define MAX_EXPONENT 999

/* digits * factor * 10^exponent */
struct decimal {
	uint64_t digits;
	uint64_t factor;
	long exponent;
};

struct scale {
	const char *name;
	uint64_t factor;
	int exponent;
};

static const struct scale no_scales[] = { {} };

static const struct scale si_scales[] = {
	{ "k", 1, 3 }, { "M", 1, 6 }, { "G", 1, 9 }, { "T", 1, 12 }, {},
};

static const struct scale byte_scales[] = {
	{ "k", 1, 3 },
	{ "M", 1, 6 },
	{ "G", 1, 9 },
	{ "Ki", 1 << 10, 0 },
	{ "Mi", 1 << 20, 0 },
	{ "Gi", 1 << 30, 0 },
	{},
};

static const struct scale time_scales[] = {
	{ "ns", 1, -9 },	{ "us", 1, -6 },
	{ "\xc2\xb5s", 1, -6 }, { "\xce\xbcs", 1, -6 },
	{ "ms", 1, -3 },	{ "s", 1, 0 },
	{ "m", 6, 1 },		{ "min", 6, 1 },
	{ "h", 36, 2 },		{},
};

/* A suffix is a scale, a symbol, both or neither. */
static const struct syntax {
	const char *description;
	const struct scale *scales;
	const char *symbols[5];
} syntaxes[] = {
	[UNIT_NONE] = { "a number", si_scales, {} },
	[UNIT_COUNT] = { "a number such as 64, 10k or 1M", si_scales, {} },
	[UNIT_BYTES] = { "a size such as 1518, 9kB or 4KiB", byte_scales, { "B" } },
	[UNIT_PERCENT] = { "a percentage such as 99.5%", no_scales, { "%" } },
	[UNIT_NS] = { "a time such as 10s, 1.5ms or 200us", time_scales, {} },
	[UNIT_SECONDS] = { "a time such as 10s, 1.5ms or 200us", time_scales, {} },
	[UNIT_FPS] = { "a frame rate such as 2Mpps", si_scales, { "pps", "fps" } },
	[UNIT_BPS] = { "a bit rate such as 100G or 2.5Gbps",
		       si_scales,
		       { "bps", "bit", "bit/s", "b/s" } },
	[UNIT_PER_SECOND] = { "a rate such as 500 or 10k/s", si_scales, { "/s" } },
	[UNIT_TEXT] = { "text", no_scales, {} },
	[UNIT_BOOL] = { "true or false", no_scales, {} },
};

const char *unit_describe(enum unit unit)
{
	return syntaxes[unit].description;
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static int read_digits(const char **text, struct decimal *number)
{
	bool seen_point = false, seen_digit = false;
	/* Held back until a digit follows, so that trailing zeros cannot overflow. */
	long zeros = 0;

	for (; is_digit(**text) || (**text == '.' && !seen_point); (*text)++) {
		if (**text == '.') {
			seen_point = true;
			seen_digit = false;
			continue;
		}
		seen_digit = true;
		number->exponent -= seen_point;
		zeros++;
		if (**text == '0')
			continue;
		for (; zeros; zeros--)
			if (__builtin_mul_overflow(number->digits, 10, &number->digits))
				return -ERANGE;
		if (__builtin_add_overflow(number->digits, **text - '0', &number->digits))
			return -ERANGE;
	}
	number->exponent += zeros;
	return seen_digit ? 0 : -EINVAL;
}

static int read_exponent(const char **text, struct decimal *number)
{
	const char *sign = *text + 1;
	long exponent;
	char *end;

	if (**text != 'e' && **text != 'E')
		return 0;
	if (!is_digit(sign[*sign == '-' || *sign == '+']))
		return -EINVAL;
	exponent = strtol(sign, &end, 10);
	if (exponent > MAX_EXPONENT || exponent < -MAX_EXPONENT)
		return -ERANGE;
	number->exponent += exponent;
	*text = end;
	return 0;
}

static bool is_symbol_or_empty(const char *text, enum unit unit)
{
	/* The one place where case matters: these are bytes a second. */
	if (!strcmp(text, "Bps") || !strcmp(text, "B/s"))
		return false;
	for (const char *const *symbol = syntaxes[unit].symbols; *symbol; symbol++)
		if (!strcasecmp(text, *symbol))
			return true;
	return !*text;
}

static int read_suffix(const char *text, enum unit unit, struct decimal *number)
{
	if (text[0] == ' ' && text[1])
		text++;
	if (is_symbol_or_empty(text, unit))
		return 0;

	for (const struct scale *scale = syntaxes[unit].scales; scale->name; scale++) {
		size_t length = strlen(scale->name);

		if (strncasecmp(text, scale->name, length) ||
		    !is_symbol_or_empty(text + length, unit))
			continue;
		number->factor = scale->factor;
		number->exponent += scale->exponent + (unit == UNIT_NS ? 9 : 0);
		return 0;
	}
	return -EINVAL;
}

static int read_hexadecimal(const char *text, struct decimal *number)
{
	if (!*text || text[strspn(text, "0123456789abcdefABCDEF")])
		return -EINVAL;
	errno = 0;
	number->digits = strtoull(text, NULL, 16);
	return -errno;
}

static int read_quantity(const char *text, enum unit unit, struct decimal *number)
{
	bool may_be_hex = unit == UNIT_NONE || unit == UNIT_COUNT || unit == UNIT_BYTES;

	*number = (struct decimal){ .factor = 1 };
	if (may_be_hex && !strncasecmp(text, "0x", 2))
		return read_hexadecimal(text + 2, number);
	return read_digits(&text, number)	    ?:
		       read_exponent(&text, number) ?:
						      read_suffix(text, unit, number);
}

int parse_whole(const char *text, enum unit unit, uint64_t *value)
{
	struct decimal number;
	uint64_t whole;
	int err;

	err = read_quantity(text, unit, &number);
	if (err)
		return err;
	if (__builtin_mul_overflow(number.digits, number.factor, &whole))
		return -ERANGE;
	for (; number.exponent > 0; number.exponent--)
		if (__builtin_mul_overflow(whole, 10, &whole))
			return -ERANGE;
	for (; number.exponent < 0; number.exponent++) {
		if (whole % 10)
			return -EDOM;
		whole /= 10;
	}
	*value = whole;
	return 0;
}

int parse_real(const char *text, enum unit unit, double *value)
{
	struct decimal number;
	char scientific[48];
	double real;
	int err;

	err = read_quantity(text, unit, &number);
	if (err)
		return err;
	/* With no decimal point the locale has no say, and "0.1" is rounded only once. */
	snprintf(scientific, sizeof(scientific), "%" PRIu64 "e%ld", number.digits, number.exponent);
	real = strtod(scientific, NULL) * number.factor;
	if (number.digits && !isnormal(real))
		return -ERANGE;
	*value = real;
	return 0;
}
