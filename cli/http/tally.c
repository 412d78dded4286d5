// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "http/tally.h"

#define SATURATED 0.9

#define LATENCY (COLUMN_LOWER_IS_BETTER | COLUMN_NEEDS_LOAD)
#define ERRORS	(COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)

static const struct {
	const char *key, *text;
} kinds[ERROR_KINDS] = {
	[ERROR_CONNECT] = { "connect_errors", "no connection" },
	[ERROR_TLS] = { "tls_errors", "TLS failed" },
	[ERROR_TIMEOUT] = { "timeouts", "timed out" },
	[ERROR_CLOSED] = { "closed_early", "closed early" },
	[ERROR_MALFORMED] = { "malformed", "bad reply" },
	[ERROR_STATUS] = { "bad_statuses", "bad status" },
	[ERROR_UNSENT] = { "unsent", "never sent" },
};

const struct column tally_columns[] = {
	COLUMN("connections", "Connections", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("duration_s", "Time", UNIT_SECONDS, 0),
	COLUMN("requests", "Requests", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("requests_per_s", "Requests/s", UNIT_PER_SECOND,
	       COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN("errors", "Errors", UNIT_COUNT, COLUMN_SHOW_IF_SET | ERRORS),
	COLUMN("connect_errors", "No connection", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | ERRORS),
	COLUMN("tls_errors", "TLS errors", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | ERRORS),
	COLUMN("timeouts", "Time-outs", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | ERRORS),
	COLUMN("closed_early", "Closed early", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | ERRORS),
	COLUMN("malformed", "Malformed", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | ERRORS),
	COLUMN("bad_statuses", "Bad status", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | ERRORS),
	COLUMN("unsent", "Unsent", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | ERRORS),
	COLUMN("first_error", "First error", UNIT_TEXT, 0),
	COLUMN("redirects", "Redirects", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("latency_min_ns", "Min", UNIT_NS, LATENCY),
	COLUMN("latency_mean_ns", "Mean", UNIT_NS, COLUMN_SHOW_IF_SET | LATENCY),
	COLUMN("latency_p50_ns", "p50", UNIT_NS, COLUMN_SHOW_IF_SET | LATENCY),
	COLUMN("latency_p90_ns", "p90", UNIT_NS, LATENCY),
	COLUMN("latency_p99_ns", "p99", UNIT_NS, COLUMN_SHOW_IF_SET | LATENCY),
	COLUMN("latency_max_ns", "Max", UNIT_NS, COLUMN_SHOW_IF_SET | LATENCY),
	COLUMN("connects", "Connects", UNIT_COUNT, 0),
	COLUMN("connect_mean_ns", "Connect", UNIT_NS, LATENCY),
	COLUMN("body_bytes", "Bodies", UNIT_BYTES, 0),
	COLUMN("generator_cpu_ns", "Generator CPU", UNIT_NS, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

void tally_add_errors(struct tally *tally, enum request_error kind, uint64_t count,
		      const char *detail)
{
	tally->errors[kind] += count;
	if (count && !*tally->first_error)
		snprintf(tally->first_error, sizeof(tally->first_error), "%s: %s", kinds[kind].text,
			 detail);
}

void tally_merge(struct tally *total, const struct tally *later, bool counts_only)
{
	timing_merge(&total->latency, &later->latency);
	timing_merge(&total->connect, &later->connect);
	for (unsigned int kind = 0; kind < ERROR_KINDS; kind++)
		total->errors[kind] += later->errors[kind];
	if (!*total->first_error)
		memcpy(total->first_error, later->first_error, sizeof(total->first_error));
	total->redirects += later->redirects;
	total->body_bytes += later->body_bytes;
	total->shortages += later->shortages;
	if (later->last_reply_ns > total->last_reply_ns)
		total->last_reply_ns = later->last_reply_ns;
	if (counts_only)
		return;
	total->cpu_ns += later->cpu_ns;
	total->busy_ns += later->busy_ns;
	total->duration_ns += later->duration_ns;
}

uint64_t tally_errors(const struct tally *tally)
{
	uint64_t errors = 0;

	for (unsigned int kind = 0; kind < ERROR_KINDS; kind++)
		errors += tally->errors[kind];
	return errors;
}

double tally_rate(const struct tally *tally)
{
	return 1e9 * (double)tally->latency.count / (double)tally->duration_ns;
}

bool tally_saturated(const struct tally *tally)
{
	return tally->shortages || (double)tally->busy_ns > SATURATED * (double)tally->duration_ns;
}

void tally_report(const struct tally *tally, struct row *row)
{
	const struct timing *latency = &tally->latency;

	row_set_double(row, "duration_s", (double)tally->duration_ns / 1e9);
	row_set_u64(row, "requests",
		    latency->count + tally_errors(tally) - tally->errors[ERROR_UNSENT]);
	row_set_u64(row, "errors", tally_errors(tally));
	for (unsigned int kind = 0; kind < ERROR_KINDS; kind++)
		row_set_u64(row, kinds[kind].key, tally->errors[kind]);
	row_set_text(row, "first_error", *tally->first_error ? tally->first_error : NULL);
	row_set_u64(row, "redirects", tally->redirects);
	row_set_double(row, "latency_min_ns", timing_min_ns(latency));
	row_set_double(row, "latency_mean_ns", timing_mean_ns(latency));
	row_set_double(row, "latency_p50_ns", timing_percentile_ns(latency, 50));
	row_set_double(row, "latency_p90_ns", timing_percentile_ns(latency, 90));
	row_set_double(row, "latency_p99_ns", timing_percentile_ns(latency, 99));
	row_set_double(row, "latency_max_ns", timing_max_ns(latency));
	row_set_u64(row, "connects", tally->connect.count);
	row_set_double(row, "connect_mean_ns", timing_mean_ns(&tally->connect));
	row_set_u64(row, "body_bytes", tally->body_bytes);
	row_set_u64(row, "generator_cpu_ns", tally->cpu_ns);
}
