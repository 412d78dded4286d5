/* SPDX-License-Identifier: GPL-2.0 */
/* What became of some requests. A tally starts as zeros. */
#ifndef HTTP_TALLY_H
#define HTTP_TALLY_H

#include "http/timing.h"
#include "report/result.h"

enum request_error {
	ERROR_CONNECT,
	ERROR_TLS,
	ERROR_TIMEOUT,
	ERROR_CLOSED,
	ERROR_MALFORMED,
	ERROR_STATUS,
	ERROR_UNSENT,
	ERROR_KINDS,
};

struct tally {
	struct timing latency; /* of the good replies, which it also counts */
	struct timing connect;
	uint64_t errors[ERROR_KINDS];
	char first_error[120];
	uint64_t redirects;
	uint64_t body_bytes;	/* as they arrive, whether or not the reply ends well */
	uint64_t last_reply_ns; /* when the latest good one ended */
	uint64_t shortages;	/* connections for which the tester had no file or port */
	uint64_t cpu_ns;	/* of all threads */
	uint64_t busy_ns;	/* the most that one thread ran or waited for a CPU */
	uint64_t duration_ns;
};

void tally_add_errors(struct tally *tally, enum request_error kind, uint64_t count,
		      const char *detail);

/* @later follows @total in time. With @counts_only it adds to neither the time nor the CPU's. */
void tally_merge(struct tally *total, const struct tally *later, bool counts_only);

uint64_t tally_errors(const struct tally *tally);
double tally_rate(const struct tally *tally);

/* The generator had no time, files or ports to spare. */
bool tally_saturated(const struct tally *tally);

/* Sets all of these but "connections", "requests_per_s" and "limited_by". */
extern const struct column tally_columns[];
void tally_report(const struct tally *tally, struct row *row);

#endif
