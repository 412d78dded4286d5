/* SPDX-License-Identifier: GPL-2.0 */
/* Teaching a switch addresses and asking for them back: RFC 2889 sections 5.7 and 5.8. */
#ifndef BENCH_RFC2889_TABLE_H
#define BENCH_RFC2889_TABLE_H

#include "bench/rfc2889/rfc2889.h"

#define TABLE_PORTS 3
#define TABLE_ROLES \
	"one that teaches addresses, one that sends to them and one that watches for floods"

struct table_options {
	uint64_t ageing_ns;
	const char *flush;
	unsigned int max_addresses;
};

struct table {
	struct subject *subject;
	const struct table_options *options;
	struct row *row;    /* lists each round under "trials" */
	double gentle_fps;  /* of test frames, and of learning frames unless their rate is sought */
	uint64_t quiet_ns;  /* after which a missing frame is lost */
	uint32_t remembers; /* so many addresses may be left from earlier rounds */
};

/* One round of learning frames and test frames. */
struct round {
	uint32_t missed; /* addresses whose test frame was flooded or lost */
	uint32_t flooded;
	bool tester_dropped;

	/* Of the learning frames. */
	double offered_fps;
	bool fell_short;
	bool stalled;
};

extern const struct column round_columns[];

/* Proves that the learning port and the monitors hear the test port. */
int table_open(struct table *table, struct subject *subject, struct row *row);

/* How long table_forget() takes. */
uint64_t table_forget_ns(const struct subject *subject);

/* Empties the table, and fails if the switch still knows the addresses. */
int table_forget(struct table *table);

/* Teaches the first @count addresses at @fps, and sends a test frame to each. */
int table_round(struct table *table, uint32_t count, double fps, struct round *round);

/* Whether @count frames to the first address, which the switch knows, lose any. */
int table_loses_frames(struct table *table, uint32_t count, bool *loses);

/* False, having said why, if the first of @count addresses may have aged before it was tested. */
bool table_outlives(const struct table *table, uint32_t count, double fps);

/* Sets "table_addresses" of the summary, unless it says why it cannot. */
int mac_capacity_find(struct table *table, enum limited_by *limited_by);
extern const struct column table_summary_columns[];

#endif
