// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/param.h>

#include "bench/multicast/delay.h"

/* Traffic flows for so long, and so many frames more, before the message. */
#define LEAD_NS	    (2 * NSEC_PER_MSEC)
#define LEAD_FRAMES 4
#define POLLS	    4 /* in one silence */

const struct column delay_columns[] = {
	COLUMN_INCLUDE(multicast_columns),
	COLUMN("rx_port", "Port", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN("delay_ns", "Delay", UNIT_NS,
	       COLUMN_SHOW | COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD | COLUMN_CLOCKED),
	COLUMN("clock", "Clock", UNIT_TEXT, 0),
	COLUMN("clock_error_ns", "Within", UNIT_NS, COLUMN_SHOW),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

static int send_messages(struct delay_trial *trial)
{
	struct membership *membership = &multicast_of(trial->subject)->membership;
	struct rig *rig = &trial->subject->bench->rig;
	int err = 0;

	for (unsigned int i = 0; !err && i < trial->ports.count; i++) {
		struct port_range port = { trial->ports.first + i, 1 };
		uint64_t before_ns = rig_now(rig);

		err = membership_change(membership, trial->news, port, trial->group);
		trial->sending_ns = MAX(trial->sending_ns, rig_now(rig) - before_ns);
		trial->sent_ns[port.first] =
			before_ns +
			(uint64_t)rig_frame_ns(rig, port.first, (double)membership->message_size);
	}
	return err;
}

/* Silence is counted in frames sent, so that a sender that stalls cannot pass for one. */
static bool fell_silent(struct delay_trial *trial, const struct dctest_progress *progress)
{
	double frames = trial->subject->throughput_fps * (double)trial->silence_ns / NSEC_PER_SEC;

	if (progress->received != trial->latest.received || !trial->latest.sent)
		trial->latest = *progress;
	return (double)(progress->sent - trial->latest.sent) > frames + LEAD_FRAMES;
}

static int tick(void *context, uint64_t *next_ns)
{
	struct delay_trial *trial = context;
	struct rig *rig = &trial->subject->bench->rig;
	bool sent = trial->sent_ns[trial->ports.first];
	struct dctest_progress progress;
	int err;

	*next_ns = trial->due_ns;
	if (rig_now(rig) < trial->due_ns)
		return 0;
	err = library_failure(rig->tester, dctest_trial_progress(rig->tester, &progress));
	if (err)
		return err;

	if (sent && fell_silent(trial, &progress))
		err = library_failure(rig->tester, dctest_trial_stop(rig->tester));
	if (!sent && trial->due_ns && progress.sent >= LEAD_FRAMES) {
		err = send_messages(trial);
		sent = true;
	}
	if (sent && !trial->silence_ns)
		trial->due_ns = UINT64_MAX;
	else
		trial->due_ns = rig_now(rig) + (sent ? trial->silence_ns / POLLS : LEAD_NS);
	*next_ns = trial->due_ns;
	return err;
}

int delay_trial_run(struct delay_trial *trial)
{
	struct subject *subject = trial->subject;
	struct workload *workload = &subject->workload;
	struct load load = {
		.rate = workload_share(workload, subject->throughput_fps),
		.duration_ns = 2 * LEAD_NS + trial->window_ns +
			       (uint64_t)(2e9 * LEAD_FRAMES / subject->throughput_fps),
		.clock_per_frame = true,
		.software_clock = true,
		.tick = tick,
		.context = trial,
	};
	int err;

	multicast_aim(workload, trial->group, 1, 0);
	err = workload_run(workload, &load, &trial->stats);
	multicast_aim(workload, multicast_of(subject)->groups, 1, 0);
	return err;
}

const struct dctest_counters *delay_counters(const struct delay_trial *trial, unsigned int port)
{
	return &trial->stats.paths[port - 1].counters;
}

double delay_error_ns(const struct delay_trial *trial, unsigned int port)
{
	return (double)(trial->stats.raw->schedules[0].longest_gap_ns + trial->sending_ns) +
	       trial->stats.paths[port - 1].clock_error_ns + stats_hosts_error_ns(&trial->stats);
}

struct row *delay_add_row(const struct delay_trial *trial, unsigned int port, double delay_ns)
{
	const struct subject *subject = trial->subject;
	const char *name = subject->bench->rig.ports[port].info.name;
	struct row *row = subject_add_row(subject);

	if (trial->stats.paths[port - 1].tester_dropped) {
		subject_doubt(subject, "the tester dropped frames for %s; lower --rate", name);
		delay_ns = NAN;
	}
	multicast_report(multicast_of(subject), row, trial->group.count);
	row_set_text(row, "rx_port", name);
	row_set_double(row, "offered_fps", trial->stats.offered_fps);
	row_set_double(row, "delay_ns", delay_ns);
	row_set_text(row, "clock", software_clock_name(trial->stats.total.sync));
	row_set_double(row, "clock_error_ns", isnan(delay_ns) ? NAN : delay_error_ns(trial, port));
	row_set_text(row, "limited_by", limited_by_name(stats_shortfall(&trial->stats)));
	return row;
}
