/* SPDX-License-Identifier: GPL-2.0 */
/* Quantities, to and from the text that people use. */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include <stdint.h>

enum unit {
	UNIT_NONE,  /* a plain number, such as an identifier or a ratio */
	UNIT_COUNT, /* frames, flows, addresses */
	UNIT_BYTES,
	UNIT_PERCENT,
	UNIT_NS,
	UNIT_SECONDS,
	UNIT_FPS,
	UNIT_BPS,
	UNIT_PER_SECOND,
	UNIT_TEXT,
	UNIT_BOOL,
};

/*
 * Read a decimal number with a suffix that suits @unit ("10k", "2.5Gbps", "10us", "99%"); with
 * no suffix it is in @unit already. Whole numbers are exact and may be hexadecimal. These return
 * -EINVAL for bad syntax, -ERANGE for overflow and -EDOM for a fraction where none can be kept.
 */
int parse_whole(const char *text, enum unit unit, uint64_t *value);
int parse_real(const char *text, enum unit unit, double *value);

/* Examples of what the parsers accept, for messages: "a time such as 10s, 1.5ms or 200us". */
const char *unit_describe(enum unit unit);

struct quantity_text {
	char text[32];
};

/* "14.88M", "12.3 us", "10 Gbit/s". Usable in place: printf("%s", human(ns, UNIT_NS).text). */
struct quantity_text human(double value, enum unit unit);

/* For programs: whole numbers exactly, others to 12 digits, which hides rounding noise. */
struct quantity_text plain_number(double value);

#endif
