// SPDX-License-Identifier: GPL-2.0
/* Transaction rate and latency, as in RFC 3511 sections 5.7 and 5.10. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "http/request.h"
#include "report/percentiles.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/progress.h"

#define PROGRESS_NS (200 * NSEC_PER_MSEC)
/* Of --rate. */
#define RATE_REACHED 0.99

struct http_options {
	unsigned int connections;
	double rate;
	uint64_t duration_ns;
	uint64_t count;
};

#define FIELD(member) OPTION_FIELD(struct http_options, member)

static const struct option_spec specs[] = {
	{ .name = "connections",
	  .letter = 'c',
	  .type = &option_uint,
	  .initial = "10",
	  .min = 1,
	  .max = MAX_CONNECTIONS,
	  FIELD(connections),
	  .help = "Requests under way at once; with --rate, the most, and 1000 if not given" },
	{ .name = "rate",
	  .type = &option_per_second,
	  FIELD(rate),
	  .help = "Make requests on a schedule, however slow the replies" },
	{ .name = "duration",
	  .type = &option_duration,
	  .initial = "10s",
	  .min = NSEC_PER_MSEC,
	  FIELD(duration_ns),
	  .help = "How long to make requests" },
	{ .name = "count",
	  .type = &option_u64,
	  .min = 1,
	  .max = 1000000000000,
	  FIELD(count),
	  .help = "Stop after this many requests" },
	{}
};

static const struct option_group group = OPTION_GROUP("Load", struct http_options, specs);

static const struct column columns[] = { COLUMN("intended_requests_per_s", "Intended/s",
						UNIT_PER_SECOND, COLUMN_SHOW_IF_SET),
					 COLUMN_INCLUDE(tally_columns),
					 COLUMN("threads", "Threads", UNIT_COUNT, 0),
					 COLUMN("io", "I/O", UNIT_TEXT, 0),
					 COLUMN_INCLUDE(percentile_columns),
					 {} };

static const struct layout layout = {
	.title = "HTTP load",
	.test = "http",
	.rows = columns,
	.summary = request_columns,
	.identity = STRINGS("connections", "intended_requests_per_s"),
	.charts = CHARTS(&percentile_chart),
};

static void choose_load(struct generator_config *config, const struct invocation *call)
{
	const struct http_options *options = options_get(call->options, &group);

	config->connections = options->connections;
	if (options->rate && !options_given(call->options, "connections"))
		config->connections = fmax(fmin(1000, (double)sockets_allowed()), 1);
	config->rate = options->rate;
	config->count = options->count;
	if (!options->count || options_given(call->options, "duration"))
		config->duration_ns = options->duration_ns;
}

/* Until the duration is over or the count is reached. */
static int watch(struct generator *load, const struct generator_config *config, struct tally *tally)
{
	uint64_t end_ns = config->duration_ns ?: UINT64_MAX;
	int ret = 0;

	while (!ret && tally->duration_ns < end_ns) {
		ret = generator_wait(load,
				     fmin(PROGRESS_NS, (double)(end_ns - tally->duration_ns)));
		generator_take(load, tally);
		progress_update(tally->duration_ns, config->duration_ns, "%s requests/s, %s errors",
				human(tally_rate(tally), UNIT_PER_SECOND).text,
				human((double)tally_errors(tally), UNIT_COUNT).text);
	}
	return ret < 0 ? ret : 0;
}

/* A schedule's last request leaves one interval before its end. */
static void span_schedule(const struct generator_config *config, struct tally *tally)
{
	double planned_ns = config->count ? 1e9 * (double)config->count / config->rate : INFINITY;

	if (config->duration_ns)
		planned_ns = fmin(planned_ns, (double)config->duration_ns);
	tally->duration_ns = fmax((double)tally->duration_ns, planned_ns);
}

static const char *limit_of(const struct generator_config *config, const struct tally *tally,
			    double rate)
{
	/* The replies that are on their way when the time is up are no shortfall. */
	double in_flight = timing_min_ns(&tally->latency) / (double)tally->duration_ns;

	if (config->rate && rate >= (RATE_REACHED - in_flight) * config->rate)
		return NULL;
	if (tally_saturated(tally))
		return "tester";
	return config->rate ? "dut" : NULL;
}

static void judge(struct result *result, const struct tally *tally)
{
	if (!tally->latency.count)
		result_add_check(result, VERDICT_INCONCLUSIVE, "no request got a good reply (%s)",
				 *tally->first_error ? tally->first_error : "none was made");
	else if (tally_errors(tally))
		note("%s requests failed, and are in neither the rate nor the latency (first: %s)",
		     human((double)tally_errors(tally), UNIT_COUNT).text, tally->first_error);
}

static double latency_at(const void *timing, double percent)
{
	if (!percent)
		return timing_min_ns(timing);
	return percent == 100 ? timing_max_ns(timing) : timing_percentile_ns(timing, percent);
}

static int measure(struct result *result, const struct generator_config *config)
{
	struct tally tally = {}, late = {};
	struct generator *load;
	struct row *row;
	double rate;
	int err;

	err = generator_start(&load, config);
	if (err)
		return err;
	err = watch(load, config, &tally);
	if (!err && config->rate)
		span_schedule(config, &tally);
	rate = tally_rate(&tally);

	/* The stragglers count, but must not stretch the time that the rate is taken over. */
	while (!err)
		err = generator_wait(load, NSEC_PER_SEC);
	generator_take(load, &late);
	tally_merge(&tally, &late, true);
	tally.cpu_ns += late.cpu_ns;

	row = result_add_row(result);
	tally_report(&tally, row);
	percentiles_report(row, tally.latency.count, latency_at, &tally.latency);
	row_set_u64(row, "connections", config->connections);
	row_set_double(row, "requests_per_s", rate);
	row_set_double(row, "intended_requests_per_s", config->rate ?: NAN);
	row_set_text(row, "limited_by", limit_of(config, &tally, rate));
	row_set_u64(row, "threads", generator_threads(load));
	row_set_text(row, "io", io_names[generator_io(load)]);
	generator_destroy(load);
	if (err < 0)
		return err;
	judge(result, &tally);
	return 0;
}

static int run_http(const struct invocation *call)
{
	struct generator_config config;
	struct target target;
	int err = request_open(&target, &config, call);

	choose_load(&config, call);
	if (!err)
		err = measure(call->result, &config);
	request_close(&target);
	return err;
}

static const struct command http_command = {
	.name = "http",
	.group = GROUP_APPLICATION,
	.summary = "Load an HTTP or HTTPS server, and time its replies",
	.description =
		"Each connection makes its next request when its reply has come. With --rate, requests follow a schedule instead, and latency counts from when each was due. Failed requests are counted, and are in neither the rate nor the latency.",
	.examples =
		STRINGS("dctest http http://127.0.0.1:8080/ --connections 64 --duration 5s",
			"dctest http http://127.0.0.1:8080/ --rate 2000 --expect 'errors == 0'"),
	.options = OPTION_GROUPS(&group, &request_group),
	.arguments = "URL",
	.min_arguments = 1,
	.max_arguments = 1,
	.layout = &layout,
	.run = run_http,
};
COMMAND_REGISTER(http_command);
