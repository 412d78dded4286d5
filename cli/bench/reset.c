// SPDX-License-Identifier: GPL-2.0
/* RFC 2544 section 26.6, as updated by RFC 6201. */
#include "bench/continuity.h"
#include "bench/outage.h"
#include "bench/rfc2544.h"
#include "report/chart.h"
#include "util/series.h"

#define RFC_STEADY_NS	   (15 * NSEC_PER_SEC)
#define BUILTIN_TIMEOUT_NS (5 * NSEC_PER_SEC)
/* How far the two methods may differ, beyond their resolution. */
#define AGREEMENT 0.1

#define OUTAGE (COLUMN_LOWER_IS_BETTER | COLUMN_NEEDS_LOAD | COLUMN_CLOCKED)

struct reset_options {
	const char *trigger;
	uint64_t timeout_ns;
};

static const struct option_spec specs[] = {
	{ .name = "trigger",
	  .type = &option_string,
	  .placeholder = "COMMAND",
	  OPTION_FIELD(struct reset_options, trigger),
	  .help = "Shell command that resets the device, run while the traffic flows" },
	{ .name = "timeout",
	  .type = &option_duration,
	  .initial = "600s",
	  .min = NSEC_PER_USEC,
	  .max = 86400 * NSEC_PER_SEC,
	  OPTION_FIELD(struct reset_options, timeout_ns),
	  .help = "How long to wait for the outage to begin and end" },
	{}
};

const struct option_group reset_group = OPTION_GROUP("Reset", struct reset_options, specs);

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN("outage_ns", "Outage", UNIT_NS, COLUMN_SHOW | OUTAGE),
	COLUMN("outage_min_ns", "Min", UNIT_NS, OUTAGE),
	COLUMN("outage_max_ns", "Max", UNIT_NS, OUTAGE),
	COLUMN("outage_stddev_ns", "Deviation", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN("outage_by_loss_ns", "By frames lost", UNIT_NS, COLUMN_SHOW | OUTAGE),
	COLUMN("lost", "Lost", UNIT_COUNT,
	       COLUMN_SHOW | COLUMN_LOWER_IS_BETTER | COLUMN_NEEDS_LOAD),
	COLUMN("clock_error_ns", "Resolution", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN("repeats", "Repeats", UNIT_COUNT, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

struct outages {
	struct outage_config config;
	struct series by_gap;
	struct series by_loss;
	struct series lost;
	struct series fps;
	double error_ns;
	enum limited_by limited_by;
};

static struct outage_config config_of(const struct subject *subject)
{
	const struct options *given = subject->call->options;
	const struct reset_options *options = options_get(given, &reset_group);
	const struct bench *bench = subject->bench;
	struct outage_config config = {
		.command = options->trigger,
		.steady_ns = bench->duration_ns,
		.timeout_ns = options->timeout_ns,
	};

	if (bench->options->rfc && !options_given(given, "duration"))
		config.steady_ns = RFC_STEADY_NS;
	if (bench->rig.shaped_bps && !options_given(given, "timeout"))
		config.timeout_ns = BUILTIN_TIMEOUT_NS;
	return config;
}

static int prepare(const struct subject *subject)
{
	struct outage_config config = config_of(subject);

	if (config.steady_ns < RFC_STEADY_NS)
		result_add_departure(subject->call->result,
				     "Traffic flows for %s before a reset; RFC 6201 asks for 15 s",
				     human((double)config.steady_ns, UNIT_NS).text);
	if (subject->bench->rig.shaped_bps && !config.command)
		result_add_departure(
			subject->call->result,
			"The reset is that dctest turns the built-in switch off for %s",
			human(BUILTIN_OUTAGE_NS, UNIT_NS).text);
	return 0;
}

/* Without the outage itself, which nobody knows. */
static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, subject_repeats(subject),
				 5 * config_of(subject).steady_ns / 2);
}

/* Of the worst path. */
static double outage_by_loss_ns(const struct stats *stats)
{
	double worst = 0;

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		const struct dctest_counters *counters = &stats->paths[i].counters;

		worst = fmax(worst, 1 - (double)counters->received / (double)counters->sent);
	}
	return worst * stats->duration_ns;
}

/* A port whose link goes down with the device cannot send, which is not the tester's fault. */
static bool lost_a_link(const struct stats *stats)
{
	for (size_t i = 0; i < stats->raw->port_count; i++) {
		if (stats->raw->ports[i].link.link_flaps)
			return true;
	}
	return false;
}

static double pause_ns(const struct stats *stats)
{
	return lost_a_link(stats) ? 0 : continuity_sender_gap_ns(stats, 0);
}

/* Why a trial gives no time, or NULL. */
static const char *objection(const struct outage_config *config, const struct stats *stats,
			     const struct continuity *flows)
{
	double end_ns = (double)stats->raw->start_ns + stats->duration_ns;
	double settled_ns = end_ns - (double)config->steady_ns / 2;
	double slack_ns = 2 * flows->period_ns + (double)stats->stalled_ns;
	bool lossy = stats->total.lost || stats->total.tester_dropped;

	if (flows->period_ns > (double)config->steady_ns / 4)
		return "each flow sends too seldom; lower --flows, or raise --rate or --duration";
	if ((double)flows->alive_until_ns < settled_ns)
		return "the device did not forward every flow again; raise --timeout";
	if (!lossy)
		return config->command ? NULL : "no frame was lost, so no reset was seen";
	if (pause_ns(stats) > fmax(0.9 * flows->gap_ns, 2 * flows->period_ns))
		return "the tester paused for as long as the longest silence";
	if (outage_by_loss_ns(stats) > flows->gap_ns * (1 + AGREEMENT) + slack_ns)
		return "frames were lost outside the longest silence, so there was no single outage";
	return NULL;
}

/* Returns 1 if the trial gives no time, having said why. */
static int judge(const struct subject *subject, const struct stats *stats, struct outages *all)
{
	struct continuity flows;
	const char *reason;
	int err = continuity_read(&flows, &subject->workload, stats, subject->throughput_fps);

	if (err)
		return err;
	series_add(&all->fps, stats->offered_fps);
	series_add(&all->by_loss, outage_by_loss_ns(stats));
	series_add(&all->lost,
		   (double)(stats->total.counters.sent - stats->total.counters.received));
	if (stats_shortfall(stats) && !lost_a_link(stats))
		all->limited_by = stats_shortfall(stats);

	reason = objection(&all->config, stats, &flows);
	if (reason) {
		subject_doubt(subject, "%s", reason);
		return 1;
	}
	series_add(&all->by_gap, flows.gap_ns);
	/* A pause of the sender at either end of the outage would count as part of it. */
	all->error_ns = fmax(all->error_ns, flows.period_ns + stats->total.clock_error_ns +
						    2 * pause_ns(stats) +
						    stats_hosts_error_ns(stats));
	return 0;
}

static void report(const struct subject *subject, const struct outages *all, bool timed)
{
	struct row *row = subject_add_row(subject);

	row_set_double(row, "offered_fps", all->fps.mean);
	row_set_double(row, "outage_by_loss_ns", all->by_loss.mean);
	row_set_double(row, "lost", all->lost.mean);
	row_set_u64(row, "repeats", all->lost.count);
	row_set_text(row, "limited_by", limited_by_name(all->limited_by));
	if (!timed)
		return;
	row_set_double(row, "outage_ns", all->by_gap.mean);
	row_set_double(row, "outage_min_ns", all->by_gap.min);
	row_set_double(row, "outage_max_ns", all->by_gap.max);
	row_set_double(row, "outage_stddev_ns", series_stddev(&all->by_gap));
	row_set_double(row, "clock_error_ns", all->error_ns);
	if (!all->lost.max)
		row_set_text(row, "remark", "no loss");
}

static int measure(struct subject *subject)
{
	struct outages all = { .config = config_of(subject) };
	struct stats stats;
	int err = 0;

	if (subject->limited_by == LIMITED_BY_TESTER)
		result_add_departure(
			subject->call->result,
			"The load during a reset is the tester's limit, below the throughput");
	while (!err && all.by_gap.count < subject_repeats(subject)) {
		err = outage_run(&subject->workload, &all.config, subject->throughput_fps, &stats);
		if (err)
			return err;
		err = judge(subject, &stats, &all);
		stats_release(&stats);
	}
	if (err < 0)
		return err;
	report(subject, &all, !err);
	return 0;
}

const struct layout reset_layout = {
	.title = "Reset",
	.test = "reset",
	.rows = columns,
	.summary = bench_summary_columns,
	.repeats = { .count = "repeats", .stddev = "outage_stddev_ns", .of = "outage_ns" },
	.charts = CHARTS(BAR_CHART("Outage", "outage_ns")),
};

const struct procedure reset_procedure = {
	.layout = &reset_layout,
	.needs = NEEDS_THROUGHPUT_OR_RATE,
	.smallest_size_in_suite = true,
	.repeats = 1,
	.rfc_repeats = 1,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_reset(const struct invocation *call)
{
	return procedures_run(call, PROCEDURES(&reset_procedure));
}

static const struct command reset_command = {
	.name = "reset",
	.group = GROUP_RFC2544,
	.summary = "Time how long a device stops forwarding when it is reset",
	.description =
		"Sends at the throughput, or at --rate, for --duration. Then it runs --trigger or asks you to reset the device, and goes on until that has forwarded for --duration again. The outage is given by the gap in arrivals and by the frames lost (RFC 6201).",
	.examples = STRINGS(
		"dctest reset",
		"dctest reset --ports eth1,eth2 --rate 10% --trigger 'ssh switch reload'",
		"dctest reset --ports eth1,eth2 --trigger ./failover --expect 'outage_ns < 50ms'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group, &reset_group),
	.defaults = STRINGS("size=64"),
	.layout = &reset_layout,
	.run = run_reset,
};
COMMAND_REGISTER(reset_command);
