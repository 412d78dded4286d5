/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether congestion at one port costs another its frames: RFC 2889 section 5.5, and RFC 8239
 * section 5. In each group of four ports, all at full load:
 *
 *	1 --+--> 3	uncongested
 *	    |
 *	2 --+--> 4	congested
 */
#ifndef BENCH_BLOCKING_H
#define BENCH_BLOCKING_H

#include "bench/scene.h"

#define BLOCKING_GROUP_PORTS 4
#define BLOCKING_ROLES                                                                        \
	"a port that sends to both receivers, one that sends to the second, the uncongested " \
	"receiver and the congested one"

struct blocking {
	unsigned int groups;
	unsigned int shift; /* the first port of the first group; the numbers wrap round */
	bool four_ways;	    /* port 1 also sends to the receivers of the next group */
};

extern const struct column blocking_columns[];

/* Refuses ports that differ in speed. Suits a procedure's prepare(). */
int blocking_prepare(const struct subject *subject);

/* Fills in blocking_columns. */
int blocking_measure(struct subject *subject, const struct blocking *pattern, struct row *row);

#endif
