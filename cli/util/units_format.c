// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/macros.h"
#include "util/units.h"

#define LARGEST_EXACT_INTEGER 9007199254740992.0
#define PLAIN_DIGITS	      12

static struct quantity_text with_digits(double value, int digits, const char *suffix)
{
	struct quantity_text out;

	snprintf(out.text, sizeof(out.text), "%.*g%s", digits, value, suffix);
	return out;
}

static double round_to_digits(double value, int digits)
{
	return strtod(with_digits(value, digits, "").text, NULL);
}

static bool is_whole(double value)
{
	return fabs(value) <= LARGEST_EXACT_INTEGER && value == (int64_t)value;
}

struct quantity_text plain_number(double value)
{
	/* Adding zero turns -0 into 0. */
	return with_digits(value + 0.0, is_whole(value) ? 16 : PLAIN_DIGITS, "");
}

/* Each of @suffixes is a thousand times the one before. */
static struct quantity_text scaled(double value, int digits, const char *const *suffixes)
{
	/* Rounded first, so that 999.96k becomes 1M. */
	value = round_to_digits(value, digits);
	for (; fabs(value) >= 1000 && suffixes[1]; suffixes++)
		value /= 1000;
	return with_digits(value, PLAIN_DIGITS, *suffixes);
}

static struct quantity_text percentage(double value)
{
	int digits = 4;

	/* Nearly everything must not read as everything. */
	while (value < 100 && round_to_digits(value, digits) == 100 && digits < PLAIN_DIGITS)
		digits++;
	return scaled(value, digits, STRINGS("%"));
}

struct quantity_text human(double value, enum unit unit)
{
	switch (unit) {
	case UNIT_PERCENT:
		return percentage(value);
	case UNIT_SECONDS:
	case UNIT_NS:
		if (!value)
			return plain_number(0);
		return scaled(unit == UNIT_NS ? value : value * NSEC_PER_SEC, 3,
			      STRINGS(" ns", " us", " ms", " s"));
	case UNIT_FPS:
	case UNIT_PER_SECOND:
		return scaled(value, 4, STRINGS("", "k", "M", "G", "T"));
	case UNIT_BPS:
		return scaled(value, 4,
			      STRINGS(" bit/s", " kbit/s", " Mbit/s", " Gbit/s", " Tbit/s"));
	default:
		/* Counts stay exact: one lost frame matters. */
		return plain_number(is_whole(value) ? value : round_to_digits(value, 6));
	}
}
