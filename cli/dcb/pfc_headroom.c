// SPDX-License-Identifier: GPL-2.0
/* With the egress paused nothing drains, so all that a slow sender still sends needs room. */
#include "bench/obey.h"
#include "dcb/edge.h"
#include "dcb/pfc_lossless.h"
#include "dcb/storm.h"
#include "report/chart.h"

#define ATTEMPTS 3

struct filling {
	struct class_bench *own;
	unsigned int priority;
	size_t path;
	struct class_tally tally; /* of the latest trial */
	bool held;
	uint64_t most_frames; /* that were sent with none lost */
	bool fell_short;
};

static int fill_once(struct filling *filling, uint64_t delay_ns)
{
	struct class_bench *own = filling->own;
	const struct delivery *delivery = &filling->tally.delivery;
	uint64_t duration_ns = own->bench.options->duration_ns;
	struct storm storm = { .length_ns = duration_ns + 2 * STORM_LEAD_NS };
	struct dctest_schedule *schedule;
	struct stats stats;
	int err;

	class_trial_begin(own);
	schedule = class_trial_add(own, filling->priority, filling->path,
				   class_bench_most_bps(own, filling->path, true), duration_ns);
	schedule->delay_ns = STORM_LEAD_NS;
	obey_pauses(schedule, &own->bench.rig, own->bench.mesh.paths[filling->path].tx_port,
		    delay_ns);
	storm_add(&storm, own, BIT(filling->priority), filling->path);

	err = storm_run(own, &storm, 1, "filling the buffer", &stats);
	if (err)
		return err;
	filling->tally = class_trial_tally(own, &stats, filling->priority);
	filling->held = delivery->counters.received && storm_held(&storm, stats.raw, 0);
	stats_release(&stats);
	return 0;
}

/* A stall during the delay leaves room that a steady sender would have used. */
static int fill(void *context, uint64_t delay_ns, bool *lost)
{
	struct filling *filling = context;
	const struct class_tally *tally = &filling->tally;
	bool doubtful = true;

	for (unsigned int i = 0; doubtful && i < ATTEMPTS; i++) {
		int err = fill_once(filling, delay_ns);

		if (err)
			return err;
		*lost = tally->delivery.lost;
		doubtful = !*lost && tally->fell_short;
	}
	filling->fell_short |= doubtful;
	if (!*lost && tally->delivery.tx_frames > filling->most_frames)
		filling->most_frames = tally->delivery.tx_frames;
	return 0;
}

/* Whether a sender that stops at once is paused and loses nothing; a check says why not. */
static bool can_search(const struct filling *filling)
{
	const struct class_bench *own = filling->own;

	if (!filling->tally.delivery.counters.received)
		storm_doubt_watchdog(own, filling->priority, filling->path);
	else if (!filling->held)
		storm_doubt(own, filling->priority, filling->path);
	else if (!filling->tally.obeyed_frames && filling->tally.counted_frames)
		class_bench_check(
			own, VERDICT_INCONCLUSIVE, filling->priority, filling->path,
			"is not testable: the sender's NIC keeps pause frames to itself, so they cannot be delayed");
	else
		return lossless_holds(own, &filling->tally, filling->priority, filling->path);
	return false;
}

static void report(const struct filling *filling, const struct class_tally *prompt,
		   const struct edge *edge)
{
	const struct class_bench *own = filling->own;
	struct row *row = class_bench_add_row(own, filling->priority);
	double size = frame_size_mean(own->size);

	class_bench_report_path(own, row, filling->path);
	row_set_double(row, "intended_fps", prompt->intended_fps);
	row_set_double(row, "in_flight_ns", prompt->in_flight_ns);
	row_set_double(row, "buffered_bytes", (double)prompt->delivery.tx_frames * size);
	if (!edge->above_ns) {
		class_bench_check(own, VERDICT_INCONCLUSIVE, filling->priority, filling->path,
				  "loses nothing with a delay of %s; raise --duration",
				  human((double)edge->below_ns, UNIT_NS).text);
		return;
	}
	row_set_double(row, "headroom_bytes",
		       (double)(filling->most_frames - prompt->delivery.tx_frames) * size);
	row_set_u64(row, "max_delay_ns", edge->below_ns);
	row_set_double(row, "clock_error_ns",
		       (double)(edge->above_ns - edge->below_ns) +
			       NSEC_PER_SEC / prompt->intended_fps);
	row_set_text(row, "limited_by",
		     limited_by_name(filling->fell_short ? LIMITED_BY_TESTER : LIMITED_BY_DUT));
	if (filling->fell_short)
		class_bench_check(
			own, VERDICT_INCONCLUSIVE, filling->priority, filling->path,
			"was offered less than intended, which flatters the delay; lower --rate or raise --size");
}

static int measure_class(struct class_bench *own, unsigned int priority, size_t path)
{
	struct filling filling = { .own = own, .priority = priority, .path = path };
	struct edge edge = { .try = fill, .context = &filling };
	struct class_tally prompt;
	uint64_t frame_ns;
	bool lost;
	int err = fill(&filling, 0, &lost);

	if (err || !can_search(&filling))
		return err;
	prompt = filling.tally;
	frame_ns = (uint64_t)(NSEC_PER_SEC / prompt.intended_fps) + 1;

	/* A longer delay than the time left after the first XOFF would change nothing. */
	err = edge_bracket(&edge, 8 * frame_ns, (uint64_t)prompt.paused_ns)
		      ?: edge_narrow(&edge, frame_ns / 4);
	if (!err)
		report(&filling, &prompt, &edge);
	return err;
}

static int measure(struct class_bench *own)
{
	return class_bench_each(own, measure_class);
}

static int prepare(struct class_bench *own)
{
	return class_bench_check_ports(own, true);
}

static int run(const struct invocation *call)
{
	static const struct class_test test = {
		.needs_pfc = true,
		.prepare = prepare,
		.measure = measure,
	};
	struct dcb_classes classes;

	return classes_from_options(&classes, call->options, 0)
		       ?: class_bench_run(call, &classes, &test);
}

static const struct column columns[] = {
	COLUMN_INCLUDE(class_path_columns),
	COLUMN("intended_fps", "Load", UNIT_FPS, COLUMN_SHOW),
	COLUMN("max_delay_ns", "Longest delay", UNIT_NS,
	       COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_CLOCKED | COLUMN_NEEDS_LOAD),
	COLUMN("clock_error_ns", "Error", UNIT_NS, COLUMN_SHOW),
	COLUMN("in_flight_ns", "In flight", UNIT_NS, COLUMN_SHOW),
	COLUMN("buffered_bytes", "Until paused", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("headroom_bytes", "Headroom", UNIT_BYTES, COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

static const struct layout layout = {
	.title = "PFC headroom",
	.rows = columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("frame_size", "priority", "tx_port", "rx_port"),
	.charts = CHARTS(BAR_CHART("Headroom", "headroom_bytes")),
};

static const struct command headroom_command = {
	.name = "pfc headroom",
	.group = GROUP_DCB,
	.summary = "Find the longest delay with which a sender may obey and lose nothing",
	.description =
		"The second port of each pair holds the device paused while the first fills its buffer, and obeys the device's pauses later and later. The first port's NIC has to pass pause frames on. Keep --duration below the watchdog's time.",
	.examples = STRINGS("dctest pfc headroom --ports eth1,eth2 --pfc 3 --size 128,1518"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&pfc_group, &negotiate_group, &dscp_group, BENCH_GROUPS),
	.defaults = STRINGS("size=1024", "flows=1", "priority=3", "duration=20ms"),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(headroom_command);
