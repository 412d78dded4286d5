// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "http/sweep_file_header.h"
#include "util/error.h"

static bool has_any(const char *text, const char *const *parts)
{
	while (*parts && !strcasestr(text, *parts))
		parts++;
	return *parts;
}

/* Whether one of @words is in @text with no letter or digit beside it. */
static bool has_word(const char *text, const char *const *words)
{
	for (; *words; words++) {
		for (const char *at = text; (at = strcasestr(at, *words)); at++)
			if ((at == text || !isalnum((unsigned char)at[-1])) &&
			    !isalnum((unsigned char)at[strlen(*words)]))
				return true;
	}
	return false;
}

/* The percentile in "p99", "p(99)", "99%" or "99th", or 0. */
static double percentile_named(const char *name)
{
	for (char *at = (char *)name; *(at += strcspn(at, "0123456789"));) {
		const char *before = at - (at > name && at[-1] == '(');
		bool follows_p = before > name && tolower((unsigned char)before[-1]) == 'p';
		double number = strtod(at, &at);

		if (follows_p || *at == '%' || !strncasecmp(at, "th", 2))
			return number;
	}
	return strcasestr(name, "median") ? 50 : 0;
}

static enum field field_named(const char *name)
{
	bool is_rate = has_any(name, STRINGS("rps", "qps", "tps", "/s", "per_s", "per s", "/min",
					     "per_min", "per min", "throughput")) ||
		       has_word(name, STRINGS("rate", "rpm"));

	if (has_any(name, STRINGS("errors", "fail", "timeouts")) || !strcasecmp(name, "error") ||
	    (strcasestr(name, "error") &&
	     (is_rate || has_any(name, STRINGS("%", "percent", "count")))))
		return ERRORS;
	if (is_rate)
		return has_any(name, STRINGS("byte", "kb", "mb", "gb", "bit", "transfer")) ? FIELDS
											   : RATE;
	if (has_any(name, STRINGS("concurren", "connections", "user", "clients", "threads")) ||
	    has_word(name, STRINGS("vus")))
		return CONCURRENCY;
	if (has_any(name, STRINGS("latenc", "response", "ms", "milli", "time", "mean", "avg",
				  "average")) ||
	    percentile_named(name))
		return has_any(name, STRINGS("timestamp", "std", "size", "byte")) ? FIELDS
										  : LATENCY;
	return FIELDS;
}

static double latency_scale(const char *name)
{
	if (has_word(name, STRINGS("ns", "nsec", "nsecs")) || strcasestr(name, "nano"))
		return 1;
	if (has_word(name, STRINGS("us", "usec", "usecs")) ||
	    has_any(name, STRINGS("\xc2\xb5s", "\xce\xbcs", "micro")))
		return NSEC_PER_USEC;
	if (has_word(name, STRINGS("s", "sec", "secs", "second", "seconds")))
		return NSEC_PER_SEC;
	return NSEC_PER_MSEC;
}

static double rate_scale(const char *name)
{
	double scale = has_word(name, STRINGS("k", "krps", "kqps", "ktps", "kreq", "thousands"))
			       ? 1000
			       : 1;

	return has_word(name, STRINGS("rpm", "min", "minute")) ? scale / 60 : scale;
}

/* The statistic asked for is better than none, and another is no use. */
static int statistic_rank(const char *name, const char *statistic)
{
	bool wants_mean = !strcmp(statistic, "mean");

	if (percentile_named(name))
		return percentile_named(name) == percentile_named(statistic) ? 2 : 0;
	if (has_any(name, STRINGS("mean", "avg", "average")))
		return wants_mean ? 2 : 0;
	return !has_any(name, STRINGS("min", "max", "percentile", "%"));
}

/* Among the columns that could hold @field, the highest wins. */
static int rank(enum field field, const char *name, const char *statistic)
{
	if (field == CONCURRENCY)
		return !strcasestr(name, "threads");
	if (field == RATE)
		return !has_any(name, STRINGS("target", "offered", "intended"));
	return 2 * statistic_rank(name, statistic) + has_any(name, STRINGS("latenc", "response"));
}

/* Returns the best column, or -1. Any other that is as good is left in @rival. */
static int find_column(enum field field, char *const *names, int count, const char *statistic,
		       int *rival)
{
	int best = -1, best_rank = -1;

	for (int i = 0; i < count; i++) {
		int own = field_named(names[i]) == field ? rank(field, names[i], statistic) : -1;

		if (own > best_rank) {
			best = i;
			best_rank = own;
			*rival = -1;
		} else if (own == best_rank) {
			*rival = own < 0 ? -1 : i;
		}
	}
	return best;
}

/* As in "Users Requests per minute Response time (s)", where a unit may be in any word. */
static void read_split_names(struct sweep_header *header, char *const *words, int count)
{
	bool in_latency = false;

	header->split_scale[RATE] = 1;
	header->split_scale[LATENCY] = NSEC_PER_MSEC;
	for (int i = 0; i < count; i++) {
		in_latency |= field_named(words[i]) == LATENCY;
		if (!in_latency)
			header->split_scale[RATE] *= rate_scale(words[i]);
		else if (latency_scale(words[i]) != NSEC_PER_MSEC)
			header->split_scale[LATENCY] = latency_scale(words[i]);
	}
}

int sweep_header_read(struct sweep_header *header, char *const *names, int count,
		      const char *statistic)
{
	int column[ERRORS], rival[ERRORS] = { -1, -1, -1 }, named = 0, spare = 0 + 1 + 2;

	for (enum field field = 0; field < ERRORS; field++) {
		column[field] = find_column(field, names, count, statistic, &rival[field]);
		named += column[field] >= 0;
		spare -= column[field] >= 0 ? column[field] : 0;
	}
	if (column[CONCURRENCY] >= 0 && column[LATENCY] > column[CONCURRENCY])
		read_split_names(header, names, count);
	/* Of three columns, one may go by any name. */
	if (named < ERRORS - (count == ERRORS))
		return 0;

	header->width = count;
	for (enum field field = 0; field < ERRORS; field++) {
		header->column[field] = column[field] >= 0 ? column[field] : spare;
		header->rival[field] = rival[field];
	}
	for (int i = 0; i < count; i++)
		header->counts_errors[i] = field_named(names[i]) == ERRORS;
	header->scale[CONCURRENCY] = 1;
	header->scale[RATE] = rate_scale(names[header->column[RATE]]);
	header->scale[LATENCY] = latency_scale(names[header->column[LATENCY]]);

	if (!statistic_rank(names[header->column[LATENCY]], statistic))
		return fail(EXIT_USAGE,
			    "no column has the %s latency; choose one with --percentile",
			    statistic);
	return 0;
}
