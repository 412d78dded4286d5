// SPDX-License-Identifier: GPL-2.0
/* Classes oversubscribe one egress, and their output is set against RFC 4689's expected vector. */
#include <math.h>
#include <stdio.h>

#include "bench/obey.h"
#include "dcb/class_bench.h"
#include "dcb/shares.h"
#include "report/chart.h"
#include "util/error.h"

/* All in units of the egress. */
#define OVERLOAD     2.0
#define OVERLOAD_MIN 1.1
#define STRICT_LOAD  0.2 /* of the strict classes together */
#define GREEDY_LOAD  0.9

#define HOST_STALL_NS 1e6
/* Of the egress, for a class that is due nothing: half of the least weight that ETS has. */
#define NOTHING_PERCENT 0.5
/* By which the edges of the time counted can change a class's count. */
#define EDGE_FRAMES 2

struct qos_options {
	double margin_percent;
};

static const struct option_spec specs[] = {
	{ .name = "margin",
	  .type = &option_percent,
	  OPTION_FIELD(struct qos_options, margin_percent),
	  .initial = "2%",
	  .help = "Points of the egress by which a class may miss its expected share" },
	{}
};

static const struct option_group qos_group = OPTION_GROUP("Classes", struct qos_options, specs);

/* Rates are frames a second, by priority. */
struct scenario {
	struct class_bench *own;
	char name[32];
	uint8_t idle;
	uint8_t filling; /* strict classes that are to leave nothing for the others */
	double intended[PRIORITY_COUNT];
	double demand[PRIORITY_COUNT]; /* offered; if paused, intended */
	double expected[PRIORITY_COUNT];
	double output[PRIORITY_COUNT];
	struct class_tally tallies[PRIORITY_COUNT];
	double capacity; /* the most that the egress has carried so far */
};

static double margin_percent(const struct class_bench *own)
{
	return ((const struct qos_options *)options_get(own->call->options, &qos_group))
		->margin_percent;
}

/* Of all senders, in units of the egress. */
static double total_load(const struct class_bench *own)
{
	bool obey = obey_options_of(own->call).on;
	double load = class_bench_senders_bps(own, obey) / class_bench_filling_bps(own, obey);

	return class_bench_given_bps(own, 0) ? load : fmin(load, OVERLOAD);
}

static int offer(struct scenario *scenario, const double *loads, struct stats *stats)
{
	struct class_bench *own = scenario->own;
	double filling_bps = class_bench_filling_bps(own, obey_options_of(own->call).on);

	class_trial_begin(own);
	for_each_priority(priority, own->classes.tested & ~scenario->idle)
		class_trial_add_fan_in(own, priority, loads[priority] * filling_bps);
	return class_trial_run(own, scenario->name, stats);
}

static void read_vectors(struct scenario *scenario, const struct stats *stats)
{
	const struct class_bench *own = scenario->own;

	for (unsigned int i = 0; i < PRIORITY_COUNT; i++) {
		struct class_tally *tally = &scenario->tallies[i];

		*tally = class_trial_tally(own, stats, i);
		scenario->intended[i] = tally->intended_fps;
		scenario->demand[i] = tally->held_back ? tally->intended_fps : tally->offered_fps;
		scenario->output[i] = tally->output_fps;
	}
	scenario->capacity = fmax(scenario->capacity, shares_sum(scenario->output, UINT8_MAX));
	shares_expect(&own->classes, scenario->demand, scenario->capacity, scenario->expected);
}

static double percent_of(const double *rates, unsigned int priority)
{
	return 100 * rates[priority] / shares_sum(rates, UINT8_MAX);
}

static void report(const struct scenario *scenario, unsigned int priority)
{
	const struct dcb_classes *classes = &scenario->own->classes;
	const struct class_tally *tally = &scenario->tallies[priority];
	struct row *row = class_bench_add_row(scenario->own, priority);
	double share = percent_of(scenario->output, priority);
	double expected = percent_of(scenario->expected, priority);

	row_set_text(row, "scenario", scenario->name);
	row_set_bool(row, "strict", classes->strict & BIT(priority));
	if (classes->weights[priority])
		row_set_double(row, "weight_percent", percent_of(classes->weights, priority));
	class_tally_report(row, tally);
	row_set_double(row, "expected_fps", scenario->expected[priority]);
	row_set_double(row, "expected_loss_percent",
		       fmax(100 - 100 * scenario->expected[priority] / tally->offered_fps, 0));
	row_set_double(row, "expected_percent", expected);
	row_set_double(row, "share_percent", share);
	row_set_double(row, "share_error_percent", fabs(share - expected));
}

/* Why the scenario says nothing about the scheduler, or NULL. */
static const char *find_doubt(const struct scenario *scenario, const struct stats *stats)
{
	const struct class_bench *own = scenario->own;
	bool congested = false;
	double planned[PRIORITY_COUNT];

	if (stats->total.tester_dropped)
		return "the tester dropped frames itself; lower --rate or raise --size";
	for_each_priority(priority, own->classes.tested) {
		const struct class_tally *tally = &scenario->tallies[priority];

		if (tally->link_frames && tally->held_back)
			return "the device's PAUSE frames held all classes back alike, so they did not compete; turn its link-level flow control off";
		congested |= tally->delivery.lost || tally->held_back;
	}
	if (!congested || !(shares_sum(scenario->output, UINT8_MAX) > 0) ||
	    shares_sum(scenario->demand, UINT8_MAX) < scenario->capacity * (1 + SHORTFALL_MAX))
		return "no loss or pause proves that the egress was congested; raise --rate or --duration";

	if (scenario->filling &&
	    shares_sum(scenario->demand, scenario->filling) < scenario->capacity)
		return "the tester did not fill the egress with strict classes; lower --rate or raise --size";

	shares_expect(&own->classes, scenario->intended, scenario->capacity, planned);
	for_each_priority(priority, own->classes.tested & ~own->classes.strict) {
		if (planned[priority] < scenario->intended[priority] &&
		    scenario->expected[priority] >= scenario->demand[priority])
			return "the tester did not offer every class more than its share; lower --rate or raise --size";
	}
	return NULL;
}

/* A software device stands still with its host, also for lateness that the senders make up. */
static bool host_stalled(const struct class_bench *own, const struct dctest_result *raw)
{
	for (size_t i = 0; i < raw->schedule_count; i++) {
		const struct dctest_schedule_result *done = &raw->schedules[i];
		double gap_ns = NSEC_PER_SEC / stats_intended_fps(&own->trial, &own->schedules[i]);

		if (own->bench.rig.ports[done->port].info.is_virtual &&
		    (double)done->longest_gap_ns > gap_ns + HOST_STALL_NS)
			return true;
	}
	return false;
}

static bool tester_stalled(const struct scenario *scenario, const struct stats *stats)
{
	bool stalled = host_stalled(scenario->own, stats->raw);

	for_each_priority(priority, scenario->own->classes.tested)
		stalled |= scenario->tallies[priority].fell_short;
	return stalled;
}

static bool judge_share(const struct scenario *scenario, unsigned int priority, bool stalled)
{
	const struct class_bench *own = scenario->own;
	double share = percent_of(scenario->output, priority);
	double expected = percent_of(scenario->expected, priority);
	double frames = shares_sum(scenario->output, UINT8_MAX) * (double)own->bench.duration_ns /
			NSEC_PER_SEC;
	double error = fabs(share - expected), grain = 100 * EDGE_FRAMES / frames;
	/* The margin alone would let a light class starve. */
	double light = expected > 0 ? expected / 2 : NOTHING_PERCENT;

	if (light < grain && error <= fmin(margin_percent(own), light + grain)) {
		class_bench_check(own, VERDICT_INCONCLUSIVE, priority, 0,
				  "has too few frames to tell its share (%s); raise --duration",
				  scenario->name);
		return false;
	}
	if (error <= fmin(margin_percent(own), light))
		return true;

	/* In a stall the queues drain, also those that would otherwise have had to wait. */
	stalled &= scenario->filling || (share > expected && error <= margin_percent(own));
	class_bench_check(own, stalled ? VERDICT_INCONCLUSIVE : VERDICT_FAILED, priority, 0,
			  "gets %.1f%% of the egress where %s gives it %.1f%% (%s)%s", share,
			  (scenario->filling || own->classes.strict & BIT(priority))
				  ? "strict priority"
				  : "its weight",
			  expected, scenario->name, stalled ? ", but the tester stalled" : "");
	return false;
}

static bool judge_shares(const struct scenario *scenario, const struct stats *stats)
{
	bool stalled = tester_stalled(scenario, stats), right = true;

	for_each_priority(priority, scenario->own->classes.tested & ~scenario->idle)
		right &= judge_share(scenario, priority, stalled);
	return right;
}

static bool judge_reuse(const struct scenario *scenario, const struct stats *stats)
{
	const struct class_bench *own = scenario->own;
	double used = 100 * shares_sum(scenario->output, UINT8_MAX) / scenario->capacity;
	bool stalled = tester_stalled(scenario, stats);

	if (!scenario->idle || used >= 100 - margin_percent(own))
		return true;
	class_bench_check(
		own, stalled ? VERDICT_INCONCLUSIVE : VERDICT_FAILED, __builtin_ctz(scenario->idle),
		0,
		"is idle and its share is not reused%s: the egress carries %.1f%% of what it can",
		stalled ? ", or the tester stalled" : "", used);
	return false;
}

static int run_scenario(struct scenario *scenario, const double *loads)
{
	struct result *result = scenario->own->call->result;
	struct stats stats;
	const char *doubt;
	int err = offer(scenario, loads, &stats);

	if (err)
		return err;
	read_vectors(scenario, &stats);
	for_each_priority(priority, scenario->own->classes.tested & ~scenario->idle)
		report(scenario, priority);

	doubt = find_doubt(scenario, &stats);
	if (doubt)
		result_add_check(result, VERDICT_INCONCLUSIVE, "%s: %s", scenario->name, doubt);
	else if (judge_reuse(scenario, &stats) && judge_shares(scenario, &stats))
		result_add_check(result, VERDICT_PASSED, "%s: every class gets its share",
				 scenario->name);
	stats_release(&stats);
	return 0;
}

/* Strict classes send a little, and all weighted ones that are not idle more than their share. */
static int test_weights(struct scenario *scenario)
{
	const struct dcb_classes *classes = &scenario->own->classes;
	double loads[PRIORITY_COUNT] = {}, strict = classes->strict ? STRICT_LOAD : 0;

	for_each_priority(priority, classes->strict)
		loads[priority] = strict / __builtin_popcount(classes->strict);
	shares_oversubscribe(classes, classes->tested & ~classes->strict & ~scenario->idle,
			     1 - strict, total_load(scenario->own) - strict, loads);
	return run_scenario(scenario, loads);
}

/*
 * One strict class takes most of the egress from those below it; those above it send a little.
 * Only if it @saturates the egress does a heavy weight not pass for strict priority.
 */
static int test_strict(struct scenario *scenario, unsigned int greedy, bool saturates)
{
	const struct dcb_classes *classes = &scenario->own->classes;
	uint8_t above = classes->strict & ~(2 * BIT(greedy) - 1);
	uint8_t below = classes->tested & ~above & ~BIT(greedy);
	double total = total_load(scenario->own);
	double taken = saturates ? (1 + total) / 2 : GREEDY_LOAD;
	double loads[PRIORITY_COUNT] = {};

	if (!below)
		return 0;
	for_each_priority(priority, above)
		loads[priority] = STRICT_LOAD / __builtin_popcount(above);
	loads[greedy] = taken - shares_sum(loads, above);
	for_each_priority(priority, below)
		loads[priority] = (total - taken) / __builtin_popcount(below);
	scenario->filling = saturates ? above | BIT(greedy) : 0;
	snprintf(scenario->name, sizeof(scenario->name), "priority %u %s", greedy,
		 saturates ? "saturating" : "greedy");
	return run_scenario(scenario, loads);
}

static int measure(struct class_bench *own)
{
	uint8_t weighted = own->classes.tested & ~own->classes.strict;
	struct scenario scenario = { .own = own, .name = "all busy" };
	int err = weighted ? test_weights(&scenario) : 0;

	for_each_priority(priority, own->classes.strict) {
		err = err ?: test_strict(&scenario, priority, false);
		err = err ?: test_strict(&scenario, priority, true);
	}
	scenario.filling = 0;
	for_each_priority(priority, weighted & (weighted - 1) ? weighted : 0) {
		scenario.idle = BIT(priority);
		snprintf(scenario.name, sizeof(scenario.name), "priority %u idle", priority);
		err = err ?: test_weights(&scenario);
	}
	return err;
}

static int prepare(struct class_bench *own)
{
	int err = class_bench_check_ports(own, false);

	for (size_t i = 0; !err && i < own->bench.traffic->sizes.count; i++) {
		own->size = &own->bench.traffic->sizes.items[i];
		if (total_load(own) < OVERLOAD_MIN)
			return fail(
				EXIT_USAGE,
				"the senders offer %.0f%% of the last port's speed, which does not oversubscribe it; add a sender, raise --rate, or give a shaped port's rate in --speed",
				100 * total_load(own));
	}
	return err;
}

static int run(const struct invocation *call)
{
	static const struct class_test test = {
		.fan_in = true,
		.prepare = prepare,
		.measure = measure,
	};
	struct dcb_classes classes;
	int err = classes_from_options(&classes, call->options, 0);

	if (!err && !classes_dcbx_timeout_ns(call->options) &&
	    __builtin_popcount(classes.tested) < 2)
		return fail(
			EXIT_USAGE,
			"two or more classes have to compete; name them, as in --ets 0:30,3:70 --strict 6");
	return err ?: class_bench_run(call, &classes, &test);
}

static const struct column columns[] = {
	COLUMN("scenario", "Scenario", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_INCLUDE(class_columns),
	COLUMN("strict", "Strict", UNIT_BOOL, 0),
	COLUMN("weight_percent", "Weight", UNIT_PERCENT, COLUMN_SHOW),
	COLUMN_INCLUDE(class_tally_columns),
	COLUMN("expected_fps", "Expected", UNIT_FPS, COLUMN_SHOW),
	COLUMN("expected_loss_percent", "Expected loss", UNIT_PERCENT, 0),
	COLUMN("expected_percent", "Expected share", UNIT_PERCENT, COLUMN_SHOW),
	COLUMN("share_percent", "Share", UNIT_PERCENT, COLUMN_SHOW | COLUMN_NEEDS_LOAD),
	COLUMN("share_error_percent", "Off by", UNIT_PERCENT,
	       COLUMN_LOWER_IS_BETTER | COLUMN_NEEDS_LOAD),
	{}
};

static const struct layout layout = {
	.title = "Quality of service",
	.rows = columns,
	.summary = bench_summary_columns,
	.table = STRINGS("scenario", "frame_size", "priority", "dscp", "intended_fps",
			 "offered_fps", "expected_fps", "forwarding_fps", "expected_percent",
			 "share_percent", "latency_mean_ns"),
	.identity = STRINGS("scenario", "frame_size", "priority"),
	.charts = CHARTS(CHART(CHART_BARS, "Share of the link", .y = STRINGS("share_percent"),
			       .reference = "expected_percent", .split = STRINGS("scenario"))),
};

static const struct command qos_command = {
	.name = "qos",
	.group = GROUP_DCB,
	.summary = "Measure each class's share of a congested port against its weight",
	.description =
		"All ports send to the last: with every class busy, with each strict class greedy and then saturating the port, and with each weighted class idle. Reports the intended, offered, expected and output vectors of RFC 4689.",
	.examples =
		STRINGS("dctest qos --ports eth1,eth2,eth3 --ets 0:10,3:60,4:30 --strict 6",
			"dctest qos --ports eth1,eth2,eth3 --ets 1:30,2:70 --dscp-map 1:10,2:18"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&ets_group, &negotiate_group, &dscp_group, &qos_group, &obey_group,
				 BENCH_GROUPS),
	.defaults = STRINGS("size=1024", "flows=1", "duration=2s"),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(qos_command);
