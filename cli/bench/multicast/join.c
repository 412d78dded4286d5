// SPDX-License-Identifier: GPL-2.0
/* RFC 3918 sections 6.1 and 8.2. Receivers join one at a time, each a group of its own. */
#include <math.h>
#include <sys/param.h>

#include "bench/multicast/delay.h"
#include "report/chart.h"
#include "util/error.h"

/* Frames flow for this long after a report, and in each further try for so many times longer. */
#define FIRST_WINDOW_NS (20 * NSEC_PER_MSEC)
#define WINDOW_GROWTH	4

enum method {
	METHOD_AUTO,
	METHOD_A,
	METHOD_B,
};

struct join_options {
	enum method method;
};

static const struct option_spec specs[] = {
	{ .name = "method",
	  .type = &option_choice,
	  OPTION_FIELD(struct join_options, method),
	  .initial = "auto",
	  .choices = STRINGS("auto", "a", "b"),
	  .help = "Join a group that is new to the device (a), or that the observer is in (b)" },
	{}
};

const struct option_group join_group = OPTION_GROUP("Multicast", struct join_options, specs);

static const struct column columns[] = { COLUMN_INCLUDE(delay_columns),
					 COLUMN("method", "Method", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN_INCLUDE(burden_columns),
					 {} };

static enum method asked_method(const struct subject *subject)
{
	const struct join_options *options = options_get(subject->call->options, &join_group);

	return options->method;
}

/* Brings a new group into the state that the method starts from. @ready if it then stays away. */
static int set_up_group(struct delay_trial *trial, enum method *method, bool *ready)
{
	struct multicast *multicast = multicast_of(trial->subject);
	struct reach reach;
	int err;

	trial->group = multicast_spare_group(multicast);
	/* An earlier command may have left it a moment ago. */
	err = multicast_leave_all(multicast, trial->group);
	err = err ?: multicast_reach(multicast, trial->group, PROBE_SIZE, &reach);
	if (err)
		return err;
	if (*method == METHOD_AUTO)
		*method = reach.leaked && multicast->observers.count ? METHOD_B : METHOD_A;
	if (*method == METHOD_B)
		err = multicast_join(multicast,
				     (struct port_range){ multicast->observers.first, 1 },
				     trial->group, multicast->options->wait_ns, &reach);
	*ready = reach.sound;
	return err;
}

static double delay_ns(const struct delay_trial *trial, unsigned int port)
{
	const struct dctest_counters *counters = delay_counters(trial, port);
	const struct subject *subject = trial->subject;
	double size = frame_size_mean(subject->workload.size) + subject->bench->added_bytes;

	if (!trial->sent_ns[port] || counters->first_ns < trial->sent_ns[port])
		return NAN;
	return (double)(counters->first_ns - trial->sent_ns[port]) -
	       rig_frame_ns(&subject->bench->rig, port, size);
}

static void report(const struct delay_trial *trial, enum method method, const struct burden *burden)
{
	unsigned int port = trial->ports.first;
	struct row *row = delay_add_row(trial, port, delay_ns(trial, port));

	row_set_text(row, "method", method == METHOD_A ? "A" : "B");
	burden_report(trial->subject, burden, row);
	if (isnan(delay_ns(trial, port)))
		subject_doubt(
			trial->subject, "%s %s", row_get_text(row, "rx_port"),
			delay_counters(trial, port)->received
				? "got the group before it joined"
				: "got no frame after joining; raise --wait, or lower --groups or --rate");
}

static int measure_port(struct subject *subject, unsigned int port, const struct burden *burden,
			uint64_t *window_ns)
{
	struct multicast *multicast = multicast_of(subject);
	enum method method = asked_method(subject);
	bool done = false, ready;
	int err = 0;

	while (!err && !done) {
		struct delay_trial trial = {
			.subject = subject,
			.news = IGMP_JOIN,
			.ports = { port, 1 },
			.window_ns = MIN(*window_ns, multicast->options->wait_ns),
		};

		err = set_up_group(&trial, &method, &ready);
		if (!err && !ready) {
			row_set_text(subject_add_row(subject), "rx_port",
				     subject->bench->rig.ports[port].info.name);
			subject_doubt(
				subject, "%s",
				method == METHOD_A
					? "the device floods new groups; use --method b, with an observer"
					: "a new group does not go to just the observer that joined it");
			return multicast_leave_all(multicast, trial.group);
		}
		err = err ?: delay_trial_run(&trial);
		if (err)
			break;

		done = delay_counters(&trial, port)->received ||
		       *window_ns >= multicast->options->wait_ns;
		if (done)
			report(&trial, method, burden);
		else
			*window_ns *= WINDOW_GROWTH;
		stats_release(&trial.stats);
		err = multicast_leave_all(multicast, trial.group);
	}
	return err;
}

static int measure_ports(struct subject *subject, const struct burden *burden)
{
	uint64_t window_ns = FIRST_WINDOW_NS;
	int err = 0;

	for (unsigned int port = 1; !err && port <= multicast_of(subject)->receivers.count; port++)
		err = measure_port(subject, port, burden, &window_ns);
	return err;
}

static int measure(struct subject *subject)
{
	return burden_compare(subject, measure_ports);
}

static int prepare(const struct subject *subject)
{
	if (asked_method(subject) == METHOD_B && !multicast_of(subject)->observers.count)
		return fail(
			EXIT_USAGE,
			"--method b needs 3 ports: 1 that sends, 1 or more that join, and an observer that has joined already");
	return 0;
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, multicast_of(subject)->receivers.count, NSEC_PER_SEC);
}

const struct layout join_layout = {
	.title = "Group join delay",
	.test = "join",
	.rows = columns,
	.summary = multicast_summary_columns,
	.identity = STRINGS("frame_size", "groups", "rx_port", "method"),
	.charts = CHARTS(BAR_CHART("Delay", "delay_ns")),
};

const struct procedure join_procedure = {
	.layout = &join_layout,
	.needs = NEEDS_THROUGHPUT_OR_RATE,
	.smallest_size_in_suite = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_join(const struct invocation *call)
{
	return multicast_run(call, 0, PROCEDURES(&join_procedure));
}

static const struct command join_command = {
	.name = "multicast join",
	.group = GROUP_RFC3918,
	.summary = "Time how soon a group's frames follow a join",
	.description =
		"Frames flow at the multicast throughput, or at --rate, while a receiver sends one report. The delay is from that report's last bit to the first bit of the first frame. 'auto' takes method a, unless the device floods groups that it does not know.",
	.examples = STRINGS("dctest multicast join --burden 50%",
			    "dctest multicast join --ports eth1,eth2,eth3 --rate 1Mpps --method b"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&join_group, &burden_group, MULTICAST_GROUPS, &search_group),
	.defaults = STRINGS("size=64", "groups=1"),
	.layout = &join_layout,
	.run = run_join,
};
COMMAND_REGISTER(join_command);
