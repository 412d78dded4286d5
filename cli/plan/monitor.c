// SPDX-License-Identifier: GPL-2.0
/* Time series of a machine, a process, a control group or an interface. */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lab/keeper.h"
#include "plan/monitor.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"

#define SAMPLES_MAX 100000

#define FIELD(member) OPTION_FIELD(struct monitor_options, member)

#define TIME_SPECS                                                                          \
	{ .name = "every",                                                                  \
	  .type = &option_duration,                                                         \
	  .initial = "1s",                                                                  \
	  FIELD(every_ns),                                                                  \
	  .min = 10 * NSEC_PER_MSEC,                                                        \
	  .help = "Time between samples" },                                                 \
	{                                                                                   \
		.name = "duration", .type = &option_duration, FIELD(duration_ns), .min = 1, \
		.help = "Stop after this long, in place of waiting for Ctrl-C"              \
	}

#define NODE_SPECS                                                                       \
	{ .name = "node",                                                                \
	  .type = &option_string,                                                        \
	  FIELD(node),                                                                   \
	  .placeholder = "NODE",                                                         \
	  .help = "A node of a lab that is up, in place of this machine" },              \
	{                                                                                \
		.name = "lab", .type = &option_string, FIELD(lab), .placeholder = "LAB", \
		.help = "The node's lab; needed when several are up"                     \
	}

static const struct option_spec host_specs[] = { TIME_SPECS, {} };

static const struct option_spec process_specs[] = {
	{ .name = "name",
	  .type = &option_string,
	  FIELD(name),
	  .placeholder = "NAME",
	  .help = "Every process of this name, as ps shows it" },
	{ .name = "pid",
	  .type = &option_uint,
	  FIELD(pid),
	  .min = 1,
	  .help = "The process's number" },
	NODE_SPECS,
	TIME_SPECS,
	{}
};

static const struct option_spec cgroup_specs[] = {
	{ .name = "path",
	  .type = &option_string,
	  FIELD(name),
	  .placeholder = "PATH",
	  .help = "The group, as /proc/PID/cgroup shows it" },
	NODE_SPECS,
	TIME_SPECS,
	{}
};

static const struct option_spec interface_specs[] = { { .name = "name",
							.type = &option_string,
							FIELD(name),
							.placeholder = "IFACE",
							.help = "The interface" },
						      NODE_SPECS,
						      TIME_SPECS,
						      {} };

#define TIME_COLUMNS                                         \
	COLUMN("time_s", "Time", UNIT_SECONDS, COLUMN_SHOW), \
		COLUMN("interval_s", "Interval", UNIT_SECONDS, 0)
#define FIRST_GAUGE 2
#define SHOWN	    COLUMN_SHOW_IF_SET

/* A column of bytes or of a count is a level. The others are rates, worked out from totals. */
static const struct column host_columns[] = {
	TIME_COLUMNS,
	COLUMN("cpu_percent", "CPU", UNIT_PERCENT, SHOWN),
	COLUMN("softirq_percent", "Soft IRQs", UNIT_PERCENT, SHOWN),
	COLUMN("steal_percent", "Stolen", UNIT_PERCENT, SHOWN),
	COLUMN("memory_bytes", "Memory", UNIT_BYTES, SHOWN),
	{}
};

static const struct column process_columns[] = { TIME_COLUMNS,
						 COLUMN("cpu_percent", "CPU", UNIT_PERCENT, SHOWN),
						 COLUMN("resident_bytes", "Resident", UNIT_BYTES,
							SHOWN),
						 COLUMN("threads", "Threads", UNIT_COUNT, SHOWN),
						 {} };

static const struct column cgroup_columns[] = { TIME_COLUMNS,
						COLUMN("cpu_percent", "CPU", UNIT_PERCENT, SHOWN),
						COLUMN("throttled_percent", "Throttled",
						       UNIT_PERCENT, SHOWN),
						COLUMN("memory_bytes", "Memory", UNIT_BYTES, SHOWN),
						{} };

static const struct column interface_columns[] = {
	TIME_COLUMNS,
	COLUMN("rx_fps", "Frames/s in", UNIT_FPS, SHOWN),
	COLUMN("rx_bps", "In", UNIT_BPS, SHOWN),
	COLUMN("rx_dropped_fps", "Dropped/s in", UNIT_FPS, SHOWN),
	COLUMN("tx_fps", "Frames/s out", UNIT_FPS, SHOWN),
	COLUMN("tx_bps", "Out", UNIT_BPS, SHOWN),
	COLUMN("tx_dropped_fps", "Dropped/s out", UNIT_FPS, SHOWN),
	{}
};

static const struct monitor {
	const struct column *columns;
	int (*read)(struct watch *watch, double *values);
	const char *needs; /* what to say without a name, a number or a node */
} monitors[] = {
	{ host_columns, watch_host, NULL },
	{ process_columns, watch_process, "choose a process with either --name or --pid" },
	{ cgroup_columns, watch_cgroup, "choose a control group with either --path or --node" },
	{ interface_columns, watch_interface, "choose an interface with --name" },
};

struct snapshot {
	uint64_t time_ns;
	double counted_s;
	double values[GAUGES_MAX];
};

struct snapshots {
	struct snapshot *items;
	size_t count;
};

static const struct monitor *monitor_of(const struct command *command)
{
	const struct monitor *monitor = monitors;

	while (monitor->columns != command->layout->rows)
		monitor++;
	return monitor;
}

int monitor_check_options(const struct command *command, const struct options *given)
{
	const struct monitor_options *options = options_get(given, command->options[0]);
	const struct monitor *monitor = monitor_of(command);
	int chosen = !!options->name + !!options->pid;

	if (monitor->read == watch_cgroup)
		chosen += !!options->node;
	if (options->pid && options->node)
		return fail(EXIT_USAGE, "a node numbers its processes itself; choose with --name");
	return monitor->needs && chosen != 1 ? fail(EXIT_USAGE, "%s", monitor->needs) : 0;
}

static int open_node(struct watch *watch)
{
	int connection = keeper_connect(watch->options->lab), err;
	struct message answer = {};

	if (connection < 0)
		return connection;
	err = message_ask(connection, STRINGS("port", watch->options->node, "lo"), &answer);
	if (!err)
		watch->netns = dup(answer.fds[PORT_NETNS]);
	message_free(&answer);
	close(connection);
	return err;
}

static int take_snapshot(const struct monitor *monitor, struct watch *watch, struct snapshots *all)
{
	struct snapshot snapshot = { .time_ns = monotonic_ns() };
	int err = monitor->read(watch, snapshot.values);

	snapshot.counted_s = watch->counted_s;
	if (!err)
		list_push(*all, snapshot);
	return err;
}

/* A signal that came between the check and the wait would be noticed a whole interval late. */
static void sleep_until(uint64_t until_ns)
{
	sigset_t endings, before;
	uint64_t now_ns;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, &before);
	while (!interrupted() && (now_ns = monotonic_ns()) < until_ns) {
		struct timespec wait = timespec_of(until_ns - now_ns);

		ppoll(NULL, 0, &wait, &before);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Every other sample goes, so that a long run keeps its whole length in bounded memory. */
static void thin_out(struct snapshots *all, uint64_t *every_ns)
{
	for (size_t i = 0; i < all->count; i += 2)
		all->items[i / 2] = all->items[i];
	all->count = (all->count + 1) / 2;
	*every_ns *= 2;
}

static int sample(const struct monitor *monitor, struct watch *watch, struct snapshots *all)
{
	const struct monitor_options *options = watch->options;
	uint64_t every_ns = options->every_ns, start_ns, end_ns;
	int err = take_snapshot(monitor, watch, all);

	if (err)
		return err;
	start_ns = all->items[0].time_ns;
	end_ns = options->duration_ns ? start_ns + options->duration_ns : UINT64_MAX;
	note(MONITOR_READY " %s", options->duration_ns ? "the time is up" : "Ctrl-C");
	for (bool last = false; !err && !last;) {
		uint64_t next_ns = start_ns +
				   ((monotonic_ns() - start_ns) / every_ns + 1) * every_ns;

		sleep_until(MIN(next_ns, end_ns));
		last = interrupted() || next_ns >= end_ns;
		/* The kernel's ticks would make a short last interval look wild. */
		if (last && all->count > 1 &&
		    monotonic_ns() - all->items[all->count - 1].time_ns < every_ns / 2)
			all->count--;
		if (all->count > SAMPLES_MAX)
			thin_out(all, &every_ns);
		err = take_snapshot(monitor, watch, all);
	}
	return err;
}

static void add_row(struct result *result, const struct column *gauges, uint64_t start_ns,
		    const struct snapshot *before, const struct snapshot *after)
{
	double interval_s = (double)(after->time_ns - before->time_ns) / NSEC_PER_SEC;
	double counted_s = after->counted_s ? after->counted_s - before->counted_s : interval_s;
	struct row *row = result_add_row(result);

	row_set_double(row, "time_s", (double)(after->time_ns - start_ns) / NSEC_PER_SEC);
	row_set_double(row, "interval_s", interval_s);
	for (size_t i = 0; gauges[i].key; i++) {
		double rate = (after->values[i] - before->values[i]) / counted_s;
		bool is_level = gauges[i].unit == UNIT_BYTES || gauges[i].unit == UNIT_COUNT;

		/* The kernel's idle and waiting times can step back. */
		if (after->counted_s)
			rate = MIN(100, rate);
		/* A total that fell was reset. */
		if (is_level || (rate >= 0 && counted_s > 0))
			row_set_double(row, gauges[i].key, is_level ? after->values[i] : rate);
	}
}

static int run_monitor(const struct invocation *call)
{
	struct watch watch = { .options = options_get(call->options, call->command->options[0]),
			       .netns = -1 };
	struct snapshots all = {};
	int err = monitor_check_options(call->command, call->options);

	if (!err && watch.options->node)
		err = open_node(&watch);
	err = err ?: sample(monitor_of(call->command), &watch, &all);
	for (size_t i = 1; i < all.count; i++)
		add_row(call->result, call->command->layout->rows + FIRST_GAUGE,
			all.items[0].time_ns, &all.items[i - 1], &all.items[i]);
	/* Ctrl-C would hide it. */
	if (err && interrupted())
		result_add_check(call->result, VERDICT_INCONCLUSIVE, "%s", failure_message());
	if (watch.netns >= 0)
		close(watch.netns);
	free(watch.processes.items);
	free(watch.cpu_group);
	free(watch.memory_group);
	free(all.items);
	return err;
}

#define MONITOR(kind, summary_, description_, example)                         \
	static const struct option_group kind##_group =                        \
		OPTION_GROUP("Monitor", struct monitor_options, kind##_specs); \
	static const struct layout kind##_layout = { .rows = kind##_columns,   \
						     .rows_are_steps = true }; \
	static const struct command kind##_command = {                         \
		.name = MONITOR_STEM #kind,                                    \
		.group = GROUP_AUTOMATION,                                     \
		.summary = (summary_),                                         \
		.description = (description_),                                 \
		.examples = STRINGS("dctest monitor " #kind " " example),      \
		.options = OPTION_GROUPS(&kind##_group),                       \
		.layout = &kind##_layout,                                      \
		.run = run_monitor,                                            \
	};                                                                     \
	COMMAND_REGISTER(kind##_command)

MONITOR(host, "Record a machine's CPU and memory use over time",
	"CPU time is a share of all cores together. Memory is what is not available to new programs.",
	"--duration 10s -o load.csv");
MONITOR(process, "Record a process's CPU and memory use over time",
	"Its descendants count too. CPU time is a share of one core, as top shows it.",
	"--name nginx --every 200ms --duration 10s");
MONITOR(cgroup, "Record what a control group or a lab's node uses over time",
	"CPU time is a share of one core. Throttling and memory are known where the group accounts for them, which on a node is where they are limited.",
	"--path /system.slice/nginx.service --duration 10s");
MONITOR(interface, "Record an interface's counters over time",
	"Bit rates are as the kernel counts them, without the FCS, preamble and gap.",
	"--name eth1 --duration 10s");
