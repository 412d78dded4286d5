// SPDX-License-Identifier: GPL-2.0
/* RFC 3918 section 6.2. */
#include <math.h>

#include "bench/multicast/delay.h"
#include "report/chart.h"

#define SILENCE_NS (100 * NSEC_PER_MSEC)

static double delay_ns(const struct delay_trial *trial, unsigned int port)
{
	const struct dctest_counters *counters = delay_counters(trial, port);
	const char *name = trial->subject->bench->rig.ports[port].info.name;
	double delay = (double)(int64_t)(counters->last_ns - trial->sent_ns[port]);

	if (!trial->sent_ns[port] || !counters->received || delay < -delay_error_ns(trial, port))
		subject_doubt(trial->subject, "%s was not getting the group when it left", name);
	else if (counters->last_ns + trial->silence_ns / 2 > trial->stats.raw->schedules[0].last_ns)
		subject_doubt(
			trial->subject,
			"%s still gets the group %s after leaving; check that the device snoops and has a querier, or raise --wait",
			name, human(delay, UNIT_NS).text);
	else /* With no delay at all, the last frame comes just before the leave. */
		return fmax(delay, 0);
	return NAN;
}

static int time_leaves(struct subject *subject, struct group_range group)
{
	const struct multicast *multicast = multicast_of(subject);
	uint64_t silence_ns = subject->bench->options->drain_ns
				      ?: SILENCE_NS + 2 * subject->workload.delay_ns;
	struct delay_trial trial = {
		.subject = subject,
		.news = IGMP_LEAVE,
		.ports = multicast->receivers,
		.group = group,
		.window_ns = multicast->options->wait_ns + silence_ns,
		.silence_ns = silence_ns,
	};
	int err = delay_trial_run(&trial);

	if (err)
		return err;
	for (unsigned int port = 1; port <= multicast->receivers.count; port++)
		delay_add_row(&trial, port, delay_ns(&trial, port));
	stats_release(&trial.stats);
	return 0;
}

static int measure(struct subject *subject)
{
	struct multicast *multicast = multicast_of(subject);
	struct group_range group = multicast_spare_group(multicast);
	struct port_range members = multicast->receivers;
	struct reach reach;
	int err = multicast_reach(multicast, group, PROBE_SIZE, &reach);

	if (!err && reach.flooded && multicast->observers.count && !multicast->floods) {
		members.count++;
		result_add_departure(
			subject->call->result,
			"An observer stays in the group that is left, since the device floods groups with no member");
	}
	err = err ?: multicast_join(multicast, members, group, multicast->options->wait_ns, &reach);
	if (err)
		return err;

	if (reach.missing || reach.leaked) {
		subject_add_row(subject);
		subject_doubt(subject, "%s",
			      reach.missing
				      ? "the device takes no further group; lower --groups"
				      : "the device floods the group, so a leave changes nothing");
	} else {
		err = time_leaves(subject, group);
	}
	return err ?: multicast_leave_all(multicast, group);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, 1, 2 * NSEC_PER_SEC);
}

const struct layout leave_layout = {
	.title = "Group leave delay",
	.test = "leave",
	.rows = delay_columns,
	.summary = multicast_summary_columns,
	.identity = STRINGS("frame_size", "groups", "rx_port"),
	.charts = CHARTS(BAR_CHART("Delay", "delay_ns")),
};

const struct procedure leave_procedure = {
	.layout = &leave_layout,
	.needs = NEEDS_THROUGHPUT_OR_RATE,
	.smallest_size_in_suite = true,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_leave(const struct invocation *call)
{
	return multicast_run(call, 0, PROCEDURES(&leave_procedure));
}

static const struct command leave_command = {
	.name = "multicast leave",
	.group = GROUP_RFC3918,
	.summary = "Time how long a group's frames go on after a leave",
	.description =
		"Frames flow at the multicast throughput, or at --rate, while every receiver sends one leave. The delay is from that message's last bit to the last bit of the last frame.",
	.examples = STRINGS("dctest multicast leave",
			    "dctest multicast leave --ports eth1,eth2,eth3 --rate 10kpps --ipv6"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(MULTICAST_GROUPS, &search_group),
	.defaults = STRINGS("size=64", "groups=1"),
	.layout = &leave_layout,
	.run = run_leave,
};
COMMAND_REGISTER(leave_command);
