/* SPDX-License-Identifier: GPL-2.0 */
/* "Did you mean": start with { .typed = word } and offer it every valid name. */
#ifndef UTIL_SUGGEST_H
#define UTIL_SUGGEST_H

#include <stddef.h>

struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

#endif
