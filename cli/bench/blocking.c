// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "bench/blocking.h"
#include "util/error.h"

#define LOSS (COLUMN_SHOW | COLUMN_GROWS_WITH_LOAD)
#define RATE (COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

enum role {
	SHARED_SENDER,
	CONGESTING_SENDER,
	UNCONGESTED,
	CONGESTED,
};

static const struct column receiver_columns[] = {
	COLUMN("uncongested_offered_fps", "Offered", UNIT_FPS, 0),
	COLUMN("uncongested_forwarding_fps", "Uncongested FR", UNIT_FPS, COLUMN_SHOW | RATE),
	COLUMN("uncongested_loss_percent", "Uncongested loss", UNIT_PERCENT,
	       LOSS | COLUMN_LOWER_IS_BETTER),
	COLUMN("congested_offered_fps", "Offered", UNIT_FPS, 0),
	COLUMN("congested_forwarding_fps", "Congested FR", UNIT_FPS, COLUMN_SHOW | RATE),
	COLUMN("congested_loss_percent", "Congested loss", UNIT_PERCENT, LOSS),
	{}
};

static const struct column group_columns[] = {
	COLUMN("uncongested_port", "Uncongested", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("congested_port", "Congested", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_INCLUDE(receiver_columns),
	{}
};

const struct column blocking_columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN_INCLUDE(scene_columns),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN_INCLUDE(receiver_columns),
	COLUMN("head_of_line_blocking", "Blocking", UNIT_BOOL,
	       COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
	COLUMN("back_pressure", "Back pressure", UNIT_BOOL, COLUMN_SHOW),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN_SUB_ROWS("groups", group_columns),
	COLUMN_SUB_ROWS("trials", trial_columns),
	{}
};

struct test {
	struct subject *subject;
	const struct blocking *pattern;
	struct row *row;
};

/* Of the paths to some ports. */
struct arrivals {
	double sent;
	struct dctest_counters counters;
	double lost;
	double tester_dropped;
};

static unsigned int port_of(const struct test *test, unsigned int group, enum role role)
{
	return (test->pattern->shift + group % test->pattern->groups * BLOCKING_GROUP_PORTS +
		role) %
	       test->subject->bench->rig.port_count;
}

/* In the control the second sender spreads its frames too, so that no port is oversubscribed. */
static struct mesh draw_mesh(const struct test *test, bool control)
{
	struct mesh mesh = { .port_count = test->subject->bench->rig.port_count };
	unsigned int ways = test->pattern->four_ways ? 4 : 2;

	for (unsigned int group = 0; group < test->pattern->groups; group++) {
		for (unsigned int i = 0; i < ways; i++)
			mesh_add_path(&mesh, port_of(test, group, SHARED_SENDER),
				      port_of(test, group + i / 2,
					      i % 2 ? CONGESTED : UNCONGESTED));
		for (unsigned int i = 0; i < (control ? ways : 1); i++)
			mesh_add_path(&mesh, port_of(test, group, CONGESTING_SENDER),
				      port_of(test, group + i / 2,
					      i % 2 ? UNCONGESTED : CONGESTED));
	}
	return mesh;
}

static struct arrivals arrivals_of(const struct test *test, const struct stats *stats,
				   enum role role, unsigned int first_group, unsigned int groups)
{
	struct arrivals sum = {};

	for (unsigned int group = first_group; group < first_group + groups; group++) {
		for (size_t i = 0; i < stats->raw->path_count; i++) {
			const struct delivery *path = &stats->paths[i];

			if (stats->raw->paths[i].rx_port != port_of(test, group, role))
				continue;
			sum.sent += (double)path->tx_frames;
			dctest_counters_add(&sum.counters, &path->counters);
			sum.lost += (double)path->lost;
			sum.tester_dropped += (double)path->tester_dropped;
		}
	}
	return sum;
}

static void report_receivers(const struct test *test, struct row *row, const struct stats *stats,
			     unsigned int first_group, unsigned int groups)
{
	struct arrivals calm = arrivals_of(test, stats, UNCONGESTED, first_group, groups);
	struct arrivals busy = arrivals_of(test, stats, CONGESTED, first_group, groups);
	double fps_per_frame = stats->offered_fps / (double)stats->tx_frames;

	row_set_double(row, "uncongested_offered_fps", calm.sent * fps_per_frame);
	row_set_double(row, "uncongested_forwarding_fps",
		       scene_forwarding_fps(stats, &calm.counters));
	row_set_double(row, "uncongested_loss_percent", 100 * calm.lost / calm.sent);
	row_set_double(row, "congested_offered_fps", busy.sent * fps_per_frame);
	row_set_double(row, "congested_forwarding_fps",
		       scene_forwarding_fps(stats, &busy.counters));
	row_set_double(row, "congested_loss_percent", 100 * busy.lost / busy.sent);
}

static void report(const struct test *test, const struct stats *stats)
{
	const struct rig_port *ports = test->subject->bench->rig.ports;

	row_set_double(test->row, "offered_fps", stats->offered_fps);
	row_set_text(test->row, "limited_by", limited_by_name(stats->limited_by));
	report_receivers(test, test->row, stats, 0, test->pattern->groups);

	for (unsigned int group = 0; group < test->pattern->groups; group++) {
		struct row *row = row_add_sub_row(test->row, "groups");

		row_set_text(row, "uncongested_port",
			     ports[port_of(test, group, UNCONGESTED)].info.name);
		row_set_text(row, "congested_port",
			     ports[port_of(test, group, CONGESTED)].info.name);
		report_receivers(test, row, stats, group, 1);
	}
}

static int offer(const struct test *test, struct workload *workload, struct stats *stats)
{
	const struct bench *bench = workload->bench;
	struct load load = { .rate = scene_full_rate(bench), .duration_ns = bench->duration_ns };
	int err;

	do {
		err = workload_run(workload, &load, stats);
		if (!err)
			workload_report(workload, row_add_sub_row(test->row, "trials"), stats);
	} while (!err && load_heed_pauses(&load, stats));
	return err;
}

static int play(const struct test *test, bool control, struct stats *stats)
{
	struct bench *bench = test->subject->bench;
	struct mesh mesh = draw_mesh(test, control);
	struct scene scene;
	int err = scene_open(&scene, bench, &mesh, test->subject->workload.size);

	if (!err) {
		scene_report(bench, test->row);
		err = offer(test, &scene.workload, stats);
	}
	scene_close(&scene);
	return err;
}

/* A device that cannot take the load at all loses frames at the uncongested port too. */
static int blame_congestion(const struct test *test, const struct stats *congested)
{
	struct stats control;
	int err = play(test, true, &control);

	if (err)
		return err;
	if (control.total.lost || control.queue_grew)
		subject_doubt(
			test->subject,
			"the device loses frames even with no port oversubscribed; lower --rate or --speed");
	else if (control.total.tester_dropped ||
		 control.offered_fps < congested->offered_fps * (1 - SHORTFALL_MAX))
		subject_doubt(test->subject,
			      "the tester could not repeat the load with no port oversubscribed");
	else
		row_set_bool(test->row, "head_of_line_blocking", true);
	stats_release(&control);
	return 0;
}

/* A device shows that it is congested by overflowing, or by holding the senders back. */
static bool congested_everywhere(const struct test *test, const struct stats *stats)
{
	if (stats->limited_by == LIMITED_BY_PAUSE)
		return true;
	for (unsigned int group = 0; group < test->pattern->groups; group++) {
		struct arrivals busy = arrivals_of(test, stats, CONGESTED, group, 1);

		if (!scene_overflowed(test->subject, port_of(test, group, CONGESTED),
				      busy.sent / (double)stats->tx_frames * stats->offered_fps,
				      busy.lost / busy.sent, &busy.counters))
			return false;
	}
	return true;
}

static int judge(const struct test *test, const struct stats *stats)
{
	struct arrivals calm = arrivals_of(test, stats, UNCONGESTED, 0, test->pattern->groups);
	struct arrivals busy = arrivals_of(test, stats, CONGESTED, 0, test->pattern->groups);

	if (subject_doubt_pauses(test->subject, stats))
		return 0;
	if (!congested_everywhere(test, stats)) {
		subject_doubt(test->subject, "the senders could not congest the device; %s",
			      stats->queue_grew
				      ? "its buffer was still filling, so raise --duration"
				      : "slow its ports down, or use faster senders");
		return 0;
	}
	if (busy.lost || !busy.tester_dropped)
		row_set_bool(test->row, "back_pressure", !busy.lost);
	if (calm.lost)
		return blame_congestion(test, stats);
	if (calm.tester_dropped) {
		subject_doubt(test->subject, "the tester dropped frames at the uncongested port");
		return 0;
	}

	row_set_bool(test->row, "head_of_line_blocking", false);
	if (stats->limited_by == LIMITED_BY_PAUSE &&
	    calm.sent / (double)stats->tx_frames * stats->offered_fps <
		    stats->intended_fps / 4 * (1 - SHORTFALL_MAX))
		row_set_text(test->row, "remark", "back pressure slows the uncongested port too");
	return 0;
}

int blocking_measure(struct subject *subject, const struct blocking *pattern, struct row *row)
{
	const struct test test = { subject, pattern, row };
	struct stats stats;
	int err = play(&test, false, &stats);

	if (err)
		return err;
	report(&test, &stats);
	err = judge(&test, &stats);
	stats_release(&stats);
	return err;
}

int blocking_prepare(const struct subject *subject)
{
	const struct rig *rig = &subject->bench->rig;
	int err = scene_check_speeds(subject);

	for (unsigned int i = 1; !err && i < rig->port_count; i++) {
		if (rig->ports[i].speed_bps != rig->ports[0].speed_bps)
			err = fail(
				EXIT_USAGE,
				"%s needs ports of one speed, and %s differs from %s; choose others, or give one --speed",
				subject->procedure->layout->test, rig->ports[i].info.name,
				rig->ports[0].info.name);
	}
	return err;
}
