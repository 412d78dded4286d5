// SPDX-License-Identifier: GPL-2.0
#include "dcb/pause.h"
#include "dcb/timeline.h"
#include "report/chart.h"
#include "util/error.h"

#define FIELD(member) OPTION_FIELD(struct pause_options, member)

static const struct option_spec specs[] = {
	{ .name = "priority",
	  .type = &option_uint,
	  .flags = OPTION_COMMAS,
	  FIELD(priorities),
	  .max = PRIORITY_COUNT - 1,
	  .help = "Send PFC frames for these; without it, PAUSE frames for the whole link" },
	{ .name = "quanta",
	  .type = &option_uint,
	  FIELD(quanta),
	  .initial = "65535",
	  .max = PAUSE_QUANTA_MAX,
	  .help = "Length of the pause, in units of 512 bit times" },
	{ .name = "time",
	  .type = &option_duration,
	  FIELD(time_ns),
	  .min = 1,
	  .help = "Length of the pause, in place of --quanta" },
	{ .name = "xon", .type = &option_flag, FIELD(xon), .help = "End a pause: 0 quanta" },
	{ .name = "count",
	  .type = &option_u64,
	  FIELD(count),
	  .min = 1,
	  .help = "Frames that each port sends; by default one" },
	{ .name = "interval",
	  .type = &option_duration,
	  FIELD(interval_ns),
	  .min = 1,
	  .max = 100 * NSEC_PER_SEC,
	  .help = "From one frame to the next; in a storm, a quarter of the pause by default" },
	{ .name = "storm",
	  .type = &option_flag,
	  FIELD(storm),
	  .help = "Hold every port's peer paused, and then send XON" },
	{ .name = "schedule",
	  .type = &option_pause_cycle,
	  .flags = OPTION_COMMAS,
	  FIELD(cycles),
	  .help = "Pause and release each priority in a cycle of its own" },
	{ .name = "watch",
	  .type = &option_flag,
	  FIELD(watch),
	  .help = "Send nothing; decode arriving pause frames and read the NIC's counters" },
	{ .name = "duration",
	  .type = &option_duration,
	  FIELD(duration_ns),
	  .initial = "5s",
	  .min = 1,
	  .help = "Length of a storm, a schedule, a watch, or frames at an interval" },
	{}
};

static const struct option_group pause_group = OPTION_GROUP("Pausing", struct pause_options, specs);

static const struct conflict {
	const char *option;
	const char *const *others;
} conflicts[] = {
	{ "watch",
	  STRINGS("priority", "quanta", "time", "xon", "count", "interval", "storm", "schedule") },
	{ "schedule", STRINGS("priority", "xon", "count", "interval", "storm") },
	{ "storm", STRINGS("xon", "count") },
	{ "xon", STRINGS("quanta", "time") },
	{ "time", STRINGS("quanta") },
	{ "count", STRINGS("duration") },
};

static int check_options(const struct options *given, const struct pause_options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
		for (const char *const *other = conflicts[i].others; *other; other++) {
			if (options_given(given, conflicts[i].option) &&
			    options_given(given, *other))
				return fail(EXIT_USAGE, "--%s does not go with --%s; leave one out",
					    conflicts[i].option, *other);
		}
	}
	if (options_given(given, "duration") && !options->storm && !options->watch &&
	    !options->cycles.count && !options->interval_ns)
		return fail(
			EXIT_USAGE,
			"one frame has no --duration; add --storm, or set its length with --time");
	return pause_cycles_check(options->cycles.items, options->cycles.count);
}

static int run_pause(const struct invocation *call)
{
	const struct pause_options *options = options_get(call->options, &pause_group);
	const struct rig_config config = {
		.role = options->watch ? DCTEST_PORT_LISTEN : DCTEST_PORT_SEND,
		.only_ethertype = ETHERTYPE_MAC_CONTROL,
	};
	bool timed = options->storm || options->cycles.count ||
		     (options->interval_ns && !options->count);
	struct rig rig;
	int err;

	err = check_options(call->options, options) ?: rig_open(&rig, call, &config);
	if (err)
		return err;
	if (options->watch || timed)
		rig_set_time_left(&rig, options->duration_ns);
	err = options->watch ? pause_watch(&rig, options->duration_ns)
			     : pause_send(&rig, options, timed);
	rig_close(&rig);
	return err;
}

#define IF_SET COLUMN_SHOW_IF_SET

static const struct column columns[] = {
	COLUMN("port", "Port", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("frame", "Frame", UNIT_TEXT, IF_SET),
	COLUMN("priorities", "Priorities", UNIT_NONE, IF_SET | COLUMN_LIST),
	COLUMN("priority", "Priority", UNIT_NONE, IF_SET),
	COLUMN("quanta", "Quanta", UNIT_NONE, IF_SET),
	COLUMN("pause_ns", "Lasts", UNIT_NS, IF_SET),
	COLUMN("tx_frames", "Sent", UNIT_COUNT, IF_SET),
	COLUMN("longest_gap_ns", "Longest gap", UNIT_NS, IF_SET | COLUMN_LOWER_IS_BETTER),
	COLUMN("lapses", "Lapses", UNIT_COUNT, IF_SET | COLUMN_LOWER_IS_BETTER),
	COLUMN("lapsed_ns", "Lapsed", UNIT_NS, COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN("stalled_ns", "Stalled", UNIT_NS, COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN("rx_pause_fps", "In/s", UNIT_FPS, IF_SET),
	COLUMN("tx_pause_fps", "Out/s", UNIT_FPS, IF_SET),
	COLUMN("rx_xoff_frames", "XOFF", UNIT_COUNT, IF_SET),
	COLUMN("rx_xon_frames", "XON", UNIT_COUNT, IF_SET),
	COLUMN("paused_ns", "Paused", UNIT_NS, IF_SET),
	COLUMN("sender", "From", UNIT_TEXT, IF_SET),
	COLUMN("source", "Source", UNIT_TEXT, IF_SET),
	COLUMN_INCLUDE(timeline_columns),
	{}
};

static const struct layout layout = {
	.title = "Pause frames",
	.rows = columns,
	.identity = STRINGS("port", "priority"),
	.charts = CHARTS(CHART(CHART_TIMELINE, "Pause timeline", .sub_rows = "timeline")),
};

static const struct command pause_command = {
	.name = "pause",
	.group = GROUP_DCB,
	.summary = "Send or watch PAUSE and PFC frames",
	.description =
		"Sends one pause frame from each port, or several, or a storm, or a cycle for each priority. It shares its ports with any test that is running on them.",
	.examples = STRINGS(
		"dctest pause --ports eth1 --priority 3 --quanta 65535",
		"dctest pause --ports eth1 --priority 3,4 --storm --duration 5s",
		"dctest pause --ports eth1 --schedule 1:200us:500us,2:150us:450us --duration 1s",
		"dctest pause --ports eth1,eth2 --watch"),
	.flags = COMMAND_USES_PORTS | COMMAND_NEEDS_PORTS,
	.options = OPTION_GROUPS(&pause_group),
	.layout = &layout,
	.run = run_pause,
};
COMMAND_REGISTER(pause_command);
