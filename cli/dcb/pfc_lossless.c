// SPDX-License-Identifier: GPL-2.0
/* Under congestion a class with PFC loses nothing, because the device pauses its senders. */
#include <inttypes.h>
#include <math.h>

#include "bench/obey.h"
#include "dcb/pfc_lossless.h"
#include "dcb/storm.h"
#include "report/chart.h"

#define LOSSY_SHARE 0.1
/* Senders that cannot offer this much of the egress are helped by pausing it. */
#define OVERLOAD_MIN 1.05
/* Shorter than any watchdog's patience. */
#define STORM_MAX_NS (20 * NSEC_PER_MSEC)

struct lossless_options {
	uint64_t delay_ns;
};

static const struct option_spec specs[] = {
	{ .name = "pause-delay",
	  .type = &option_duration,
	  OPTION_FIELD(struct lossless_options, delay_ns),
	  .max = NSEC_PER_SEC,
	  .help = "How long after a pause frame the senders stop, as over a longer cable" },
	{}
};

const struct option_group lossless_group = OPTION_GROUP("Flow control", struct lossless_options,
							specs);

static bool was_paused(const struct class_tally *tally)
{
	return tally->obeyed_frames || tally->counted_frames;
}

static const char *find_fault(const struct class_tally *tally)
{
	if (tally->link_frames)
		return "gets PAUSE frames: the device pauses the whole link, not the priority";
	if (!tally->delivery.lost)
		return NULL;
	if (tally->obeyed_frames || (tally->counted_frames && tally->held_back))
		return "loses frames although its senders obey the device's pauses; one possible cause is that the headroom is too small for their delay";
	if (!tally->counted_frames && tally->pauses_visible)
		return "loses frames, and the device never pauses its senders";
	return NULL;
}

static const char *find_doubt(const struct class_tally *tally)
{
	if (tally->delivery.lost && tally->counted_frames)
		return "is not testable: the senders' NICs keep the device's pause frames and do not obey them; turn PFC on in the NICs";
	if (tally->delivery.lost)
		return "is not testable: it loses frames, but the senders' NICs neither pass on nor count pause frames";
	if (tally->delivery.tester_dropped)
		return "had frames dropped by the tester itself; lower --rate";
	if (!was_paused(tally))
		return "lost nothing, but no pause frame proves that it was congested; raise --rate or --duration";
	return NULL;
}

bool lossless_holds(const struct class_bench *own, const struct class_tally *tally,
		    unsigned int priority, size_t path)
{
	const char *fault = find_fault(tally), *doubt = find_doubt(tally);

	if (fault || doubt)
		class_bench_check(own, fault ? VERDICT_FAILED : VERDICT_INCONCLUSIVE, priority,
				  path, "%s", fault ?: doubt);
	return !fault && !doubt;
}

/* Returns the load of the @lossless priorities together. */
static double add_classes(struct class_bench *own, uint8_t lossless)
{
	const struct lossless_options *options = options_get(own->call->options, &lossless_group);
	uint8_t lossy = own->classes.tested & ~own->classes.pfc;
	const struct bench *bench = &own->bench;
	double share = lossy ? 1 - LOSSY_SHARE : 1, total_bps = 0;

	for (size_t path = 0; path < bench->mesh.path_count; path++) {
		double bps = class_bench_most_bps(own, path, true);

		for_each_priority(priority, lossless)
			obey_pauses(class_trial_add(own, priority, path,
						    bps * share / __builtin_popcount(lossless),
						    bench->duration_ns),
				    &bench->rig, bench->mesh.paths[path].tx_port,
				    options->delay_ns);
		for_each_priority(priority, lossy)
			class_trial_add(own, priority, path,
					bps * LOSSY_SHARE / __builtin_popcount(lossy),
					bench->duration_ns);
		total_bps += bps * share;
	}
	return total_bps;
}

static void report(const struct class_bench *own, const struct class_tally *tally,
		   unsigned int priority, uint8_t lossless, bool stormed)
{
	struct row *row = class_bench_add_row(own, priority);

	row_set_text(row, "scenario", lossless & (lossless - 1) ? "together" : "alone");
	row_set_text(row, "congestion", stormed ? "paused egress" : "oversubscribed");
	row_set_bool(row, "pfc", lossless & BIT(priority));
	class_tally_report(row, tally);
	if (lossless & BIT(priority) && (was_paused(tally) || tally->pauses_visible))
		row_set_u64(row, "rx_pause_frames", tally->obeyed_frames ?: tally->counted_frames);
	if (tally->link_frames)
		row_set_u64(row, "rx_link_pause_frames", tally->link_frames);
	if (!tally->obeyed_frames && !tally->paused_ns)
		return;
	row_set_double(row, "paused_ns", tally->paused_ns);
	row_set_double(row, "in_flight_ns", tally->in_flight_ns);
}

/* Whatever its class, no frame may be changed or copied. */
static bool arrived_intact(const struct class_bench *own, const struct class_tally *tally,
			   unsigned int priority)
{
	const struct dctest_counters *counters = &tally->delivery.counters;

	if (!counters->corrupted && !counters->duplicated)
		return true;
	class_bench_check(own, VERDICT_FAILED, priority, 0,
			  "has %" PRIu64 " frames corrupted and %" PRIu64 " duplicated",
			  counters->corrupted, counters->duplicated);
	return false;
}

static bool waited_out(const struct class_tally *tally, const struct storm *storm)
{
	return tally->delivery.counters.latency_max_ns >= (int64_t)storm->length_ns / 2;
}

/* Too little headroom loses the frames that come last. A watchdog drops those that waited. */
static bool tripped_watchdog(const struct class_tally *tally, const struct storm *storm)
{
	uint64_t xon_ns = tally->stats->raw->schedules[storm->schedule + 1].first_ns;

	return tally->delivery.lost && (tally->delivery.counters.last_ns < xon_ns ||
					(was_paused(tally) && !waited_out(tally, storm)));
}

/* Whether @storm, if any, congested the class and did no more; a check says why not. */
static bool storm_served(const struct class_bench *own, const struct class_tally *tally,
			 unsigned int priority, const struct storm *storm)
{
	if (!storm || tally->link_frames)
		return true;
	if (tripped_watchdog(tally, storm)) {
		storm_doubt_watchdog(own, priority, 0);
		return false;
	}
	if (tally->delivery.lost || waited_out(tally, storm))
		return true;
	/* A cable, or a device that passes the storm on to the senders, holds nothing. */
	storm_doubt(own, priority, 0);
	return false;
}

/* Of several classes together, one that the others leave room for need not be paused. */
static void judge(const struct class_bench *own, const struct stats *stats, uint8_t lossless,
		  const struct storm *storm)
{
	bool together = lossless & (lossless - 1), congested = false;
	struct class_tally tallies[PRIORITY_COUNT];
	uint8_t intact = 0;

	for_each_priority(priority, lossless | (own->classes.tested & ~own->classes.pfc)) {
		tallies[priority] = class_trial_tally(own, stats, priority);
		congested |= was_paused(&tallies[priority]);
		report(own, &tallies[priority], priority, lossless, storm);
		intact |= arrived_intact(own, &tallies[priority], priority) ? BIT(priority) : 0;
	}
	for_each_priority(priority, lossless) {
		const struct class_tally *tally = &tallies[priority];
		bool spared = together && congested && !tally->delivery.lost &&
			      !tally->delivery.tester_dropped && !tally->link_frames;

		if (storm_served(own, tally, priority, storm) &&
		    (spared || lossless_holds(own, tally, priority, 0)) && intact & BIT(priority))
			class_bench_check(own, VERDICT_PASSED, priority, 0,
					  "loses nothing when congested %s",
					  together ? "with the others" : "alone");
		if (own->test->judge)
			own->test->judge(own, tally, priority);
	}
}

static int congest(struct class_bench *own, uint8_t lossless)
{
	struct storm storm = {
		.length_ns = (uint64_t)fmax(fmin((double)own->bench.duration_ns / 2, STORM_MAX_NS),
					    STORM_LEAD_NS),
	};
	const struct rig_port *egress = &own->bench.rig.ports[own->bench.mesh.paths[0].rx_port];
	struct stats stats;
	bool stormed;
	int err = 0;

	class_trial_begin(own);
	stormed = add_classes(own, lossless) < OVERLOAD_MIN * class_bench_egress_bps(own, 0);
	if (stormed) {
		err = pause_check_sender(&egress->info);
		storm_add(&storm, own, lossless, 0);
	}
	err = err ?: class_trial_run(own, "congesting", &stats);
	if (err)
		return err;
	judge(own, &stats, lossless, stormed ? &storm : NULL);
	stats_release(&stats);
	return 0;
}

int lossless_measure(struct class_bench *own)
{
	uint8_t pfc = own->classes.pfc;
	int err = 0;

	for_each_priority(priority, pfc)
		err = err ?: congest(own, BIT(priority));
	return err ?: pfc & (pfc - 1) ? congest(own, pfc) : 0;
}

static int prepare(struct class_bench *own)
{
	return class_bench_check_ports(own, false);
}

static int run(const struct invocation *call)
{
	static const struct class_test test = {
		.fan_in = true,
		.mixed_sizes = true,
		.prepare = prepare,
		.measure = lossless_measure,
	};
	struct dcb_classes classes;

	return classes_from_options(&classes, call->options, 0)
		       ?: class_bench_run(call, &classes, &test);
}

const struct column lossless_columns[] = {
	COLUMN("scenario", "Scenario", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("congestion", "Congestion", UNIT_TEXT, 0),
	COLUMN_INCLUDE(class_columns),
	COLUMN("pfc", "PFC", UNIT_BOOL, COLUMN_SHOW),
	COLUMN_INCLUDE(class_tally_columns),
	COLUMN("rx_pause_frames", "Pause frames", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("rx_link_pause_frames", "Link pauses", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("paused_ns", "Paused", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN("in_flight_ns", "In flight", UNIT_NS, COLUMN_SHOW_IF_SET),
	{}
};

static const struct layout layout = {
	.title = "Lossless Ethernet",
	.rows = lossless_columns,
	.summary = bench_summary_columns,
	.table = STRINGS("scenario", "frame_size", "priority", "dscp", "pfc", "intended_fps",
			 "offered_fps", "rx_frames", "lost", "duplicated", "corrupted",
			 "tester_dropped", "rx_pause_frames", "rx_link_pause_frames", "paused_ns",
			 "in_flight_ns", "limited_by"),
	.identity = STRINGS("scenario", "frame_size", "priority"),
	.charts = CHARTS(BAR_CHART("Intended, offered and forwarded", "intended_fps", "offered_fps",
				   "forwarding_fps")),
};

static const struct command lossless_command = {
	.name = "pfc lossless",
	.group = GROUP_DCB,
	.summary = "Check that classes with PFC lose nothing under congestion",
	.description =
		"All ports send to the last and obey the device's pauses: each class with PFC alone, and then all together. If they cannot oversubscribe that port, it pauses the device for a while. A class passes only if pause frames prove that it was congested.",
	.examples = STRINGS("dctest pfc lossless --ports eth1,eth2,eth3 --pfc 3,4",
			    "dctest pfc lossless --ports eth1,eth2 --priority 3 --dscp 26"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&pfc_group, &lossy_group, &negotiate_group, &dscp_group,
				 &lossless_group, BENCH_GROUPS),
	.defaults = STRINGS("size=1024", "flows=1", "priority=3", "duration=2s"),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(lossless_command);
