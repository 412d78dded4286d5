// SPDX-License-Identifier: GPL-2.0
/* How much one server can take within a limit on latency, and so how many are needed. */
#include <math.h>
#include <stdlib.h>

#include "agent/agents.h"
#include "http/plot.h"
#include "http/request.h"
#include "http/sweep.h"
#include "http/sweep_file.h"
#include "report/chart.h"
#include "report/document.h"
#include "util/alloc.h"
#include "util/error.h"

struct capacity_options {
	uint64_t limit_ns;
	double percentile;
	double target;
	const char *from;
};

#define FIELD(member) OPTION_FIELD(struct capacity_options, member)

static const struct option_spec specs[] = {
	{ .name = "latency",
	  .type = &option_duration,
	  .initial = "200ms",
	  .min = 1,
	  FIELD(limit_ns),
	  .help = "The most that users may wait" },
	{ .name = "percentile",
	  .type = &option_percent,
	  .min = 1,
	  FIELD(percentile),
	  .help = "Hold this percentile to the limit, and not the mean" },
	{ .name = "target",
	  .type = &option_per_second,
	  FIELD(target),
	  .help = "Count the servers that this many requests a second need" },
	{ .name = "from",
	  .type = &option_string,
	  .placeholder = "FILE",
	  FIELD(from),
	  .help = "Analyse this table of concurrency, requests/s and milliseconds" },
	{}
};

#define SWEEP(member) OPTION_FIELD(struct sweep_options, member)

static const struct option_spec sweep_specs[] = {
	{ .name = "steps",
	  .type = &option_uint,
	  .flags = OPTION_COMMAS,
	  .initial = "1,2,10,50,100,200",
	  .min = 1,
	  .max = MAX_CONNECTIONS,
	  SWEEP(steps),
	  .help = "Concurrencies to start with" },
	{ .name = "max-connections",
	  .type = &option_uint,
	  .initial = "10000",
	  .min = 1,
	  .max = MAX_CONNECTIONS,
	  SWEEP(max_connections),
	  .help = "Never go beyond this concurrency" },
	{ .name = "warm-up",
	  .type = &option_duration,
	  .initial = "2s",
	  SWEEP(warm_up_ns),
	  .help = "Load that comes first and is discarded" },
	{ .name = "window",
	  .type = &option_duration,
	  .initial = "1s",
	  .min = 10 * NSEC_PER_MSEC,
	  SWEEP(window_ns),
	  .help = "A step ends when two of these in a row agree within 5%" },
	{ .name = "monitor",
	  .type = &option_monitored,
	  SWEEP(monitored),
	  .help = "Say what this process and its descendants run out of" },
	{}
};

static const struct option_group group = OPTION_GROUP("Goal", struct capacity_options, specs);
static const struct option_group sweep_group = OPTION_GROUP("Sweep", struct sweep_options,
							    sweep_specs);

static const struct column columns[] = {
	COLUMN_INCLUDE(tally_columns),
	COLUMN("latency_ns", "Latency", UNIT_NS, COLUMN_LOWER_IS_BETTER | COLUMN_NEEDS_LOAD),
	COLUMN("within_limit", "Passes", UNIT_BOOL, 0),
	COLUMN("windows", "Windows", UNIT_COUNT, 0),
	COLUMN("repeated", "Repeated", UNIT_BOOL, COLUMN_SHOW_IF_SET),
	COLUMN_INCLUDE(usage_columns),
	{}
};

#define CAPACITY (COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

static const struct column summary_columns[] = {
	COLUMN_INCLUDE(request_columns),
	COLUMN("latency_statistic", "Latency judged", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("latency_limit_ns", "Latency limit", UNIT_NS, COLUMN_SHOW),
	COLUMN("limit_reached", "Limit reached", UNIT_BOOL, COLUMN_SHOW_IF_SET),
	COLUMN("max_concurrency", "Highest concurrency", UNIT_COUNT, CAPACITY),
	COLUMN("max_requests_per_s", "Requests/s a server", UNIT_PER_SECOND, CAPACITY),
	COLUMN("target_requests_per_s", "Requests/s wanted", UNIT_PER_SECOND, COLUMN_SHOW_IF_SET),
	COLUMN("servers", "Servers", UNIT_COUNT, COLUMN_SHOW_IF_SET | COLUMN_LOWER_IS_BETTER),
	COLUMN("exhausted_resource", "Exhausted resource", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, 0),
	{}
};

static void draw(const struct result *result, FILE *stream)
{
	double concurrency = row_get_number(result->summary, "max_concurrency");
	const struct plot plots[] = {
		{ "Latency, with the limit (-) and the highest concurrency (:)", "connections",
		  "latency_ns", UNIT_NS, concurrency,
		  row_get_number(result->summary, "latency_limit_ns") },
		{ "Requests/s", "connections", "requests_per_s", UNIT_PER_SECOND, concurrency,
		  NAN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(plots); i++)
		plot_draw(&plots[i], result, stream);
}

static const struct layout layout = {
	.title = "Server capacity",
	.test = "capacity",
	.rows = columns,
	.summary = summary_columns,
	.table = STRINGS("connections", "requests", "requests_per_s", "latency_ns",
			 "latency_p99_ns", "errors", "within_limit", "repeated",
			 "server_cpu_percent", "exhausted", "limited_by"),
	.draw = draw,
	.rows_are_steps = true,
	.charts = CHARTS(CHART(CHART_LINES, "Latency against concurrency", .x = "connections",
			       .y = STRINGS("latency_ns"), .x_mark = "max_concurrency",
			       .y_mark = "latency_limit_ns"),
			 CHART(CHART_LINES, "Requests a second against concurrency",
			       .x = "connections", .y = STRINGS("requests_per_s"),
			       .x_mark = "max_concurrency")),
};

static void report_step(struct row *row, const struct curve *curve, const struct step *step,
			const struct capacity_options *options)
{
	const struct measurement *measured = step->detail;

	row_set_u64(row, "connections", step->concurrency);
	row_set_double(row, "requests_per_s", step->rate);
	row_set_double(row, "latency_ns", step->latency_ns);
	row_set_bool(row, "within_limit", curve_passes(curve, step));
	if (!measured) {
		if (!options->percentile || options->percentile == 99)
			row_set_double(row,
				       options->percentile ? "latency_p99_ns" : "latency_mean_ns",
				       step->latency_ns);
		if (step->errors)
			row_set_u64(row, "errors", step->errors);
		return;
	}
	tally_report(&measured->tally, row);
	row_set_u64(row, "windows", measured->windows);
	row_set_bool(row, "repeated", !step->unsteady);
	row_set_text(row, "limited_by", step->saturated ? "tester" : NULL);
	if (measured->usage.resident_bytes)
		usage_report(&measured->usage, row);
}

static bool check_assumptions(struct result *result, const struct curve *curve)
{
	char *(*const checks[])(const struct curve *curve) = { curve_saturated, curve_ragged,
							       curve_flat, curve_collapsed };
	bool hold = true;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		char *reason = checks[i](curve);

		if (!reason)
			continue;
		result_add_check(result, VERDICT_INCONCLUSIVE, "%s", reason);
		free(reason);
		hold = false;
		/* The shape of a saturated generator's curves is its own. */
		if (checks[i] == curve_saturated) {
			row_set_text(result_summary(result), "limited_by", "tester");
			break;
		}
	}
	return hold;
}

static void refuse_first_step(struct result *result, const struct step *step)
{
	const struct measurement *measured = step->detail;

	if (step->errors)
		result_add_check(result, VERDICT_FAILED,
				 "requests fail even at concurrency %u (%s)", step->concurrency,
				 measured ? measured->tally.first_error : "as recorded");
	else
		result_add_check(result, step->saturated ? VERDICT_INCONCLUSIVE : VERDICT_FAILED,
				 "latency is %s even at concurrency %u, which is over the limit",
				 human(step->latency_ns, UNIT_NS).text, step->concurrency);
}

static void conclude(struct result *result, const struct curve *curve,
		     const struct capacity_options *options)
{
	const struct step *last = &curve->steps[curve->count - 1];
	struct crossing crossing = curve_cross(curve);
	const struct measurement *hardest = (crossing.above ?: last)->detail;
	struct row *summary = result_summary(result);

	row_set_bool(summary, "limit_reached", crossing.above);
	if (hardest && hardest->usage.resident_bytes)
		row_set_text(summary, "exhausted_resource", usage_exhausted(&hardest->usage));
	if (!crossing.below) {
		refuse_first_step(result, curve->steps);
		return;
	}
	/* What was measured is worth more than a line between two measurements. */
	if (crossing.below->detail) {
		crossing.concurrency = crossing.below->concurrency;
		crossing.rate = crossing.below->rate;
	}
	row_set_u64(summary, "max_concurrency", crossing.concurrency);
	row_set_double(summary, "max_requests_per_s", crossing.rate);
	row_set_text(summary, "limited_by", crossing.above || !curve_climbs(curve) ? "dut" : NULL);
	if (!check_assumptions(result, curve))
		return;
	if (!crossing.above && curve_climbs(curve))
		note("the rate was still climbing at concurrency %u, so one server can take more",
		     last->concurrency);
	/* Rounding noise must not buy a server. */
	if (options->target)
		row_set_double(summary, "servers",
			       ceil(options->target / crossing.rate * (1 - 1e-12)));
}

static int measure_curve(struct curve *curve, const struct invocation *call, double percentile)
{
	const struct sweep_options *options = options_get(call->options, &sweep_group);
	struct generator_config config;
	struct monitor monitor = {};
	struct target target;
	int err = agent_log_in(call->options, options->monitored.name ?: "");

	if (err)
		return err;
	err = request_open(&target, &config, call);
	if (!err)
		err = monitor_open(&monitor, &options->monitored, call->options);
	if (monitor.process && !monitor.tester)
		row_set_bool(result_summary(call->result), "shared_machine", true);
	if (!err)
		err = sweep_run(curve, &config, options, &monitor, percentile);
	monitor_close(&monitor);
	request_close(&target);
	return err;
}

static int refuse_live_options(const struct invocation *call)
{
	const struct option_spec *const lists[] = { sweep_specs, request_group.specs };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (const struct option_spec *spec = lists[i]; spec->name; spec++)
			if (options_given(call->options, spec->name))
				return fail(EXIT_USAGE, "--from makes no requests; leave out --%s",
					    spec->name);
	return 0;
}

static int run_capacity(const struct invocation *call)
{
	const struct capacity_options *options = options_get(call->options, &group);
	struct curve curve = { .limit_ns = (double)options->limit_ns };
	struct row *summary = result_summary(call->result);
	char *statistic;
	int err;

	if (!options->from == !call->argument_count)
		return fail(EXIT_USAGE, "give either a URL to measure or --from FILE");
	statistic = options->percentile ? xasprintf("p%g", options->percentile) : xstrdup("mean");
	row_set_text(summary, "latency_statistic", statistic);
	row_set_u64(summary, "latency_limit_ns", options->limit_ns);
	row_set_double(summary, "target_requests_per_s", options->target ?: NAN);

	if (options->from)
		err = refuse_live_options(call)
			      ?: sweep_file_read(&curve, options->from, statistic);
	else
		err = measure_curve(&curve, call, options->percentile);
	for (size_t i = 0; i < curve.count && !(err && options->from); i++)
		report_step(result_add_row(call->result), &curve, &curve.steps[i], options);
	if (!err && curve.count)
		conclude(call->result, &curve, options);

	for (size_t i = 0; i < curve.count; i++)
		free(curve.steps[i].detail);
	free(curve.steps);
	free(statistic);
	return err;
}

static const struct command capacity_command = {
	.name = "capacity",
	.group = GROUP_APPLICATION,
	.summary = "Find what one HTTP server can take, and how many are needed",
	.description =
		"Warms up, raises the concurrency until latency passes the limit, and measures the point at which it does. A step with errors fails. No server count is given if the curves are ragged or flat, the rate collapses, or the generator is saturated.",
	.examples = STRINGS("dctest capacity http://127.0.0.1:8080/ --latency 200ms --target 5000",
			    "dctest capacity --from sweep.csv --latency 200ms --target 5000"),
	.options = OPTION_GROUPS(&group, &sweep_group, &request_group, &agent_group),
	.arguments = "[URL]",
	.max_arguments = 1,
	.layout = &layout,
	.run = run_capacity,
};
COMMAND_REGISTER(capacity_command);
