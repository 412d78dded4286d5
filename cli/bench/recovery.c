// SPDX-License-Identifier: GPL-2.0
/* RFC 2544 section 26.5. */
#include "bench/continuity.h"
#include "bench/rfc2544.h"
#include "report/chart.h"
#include "util/series.h"

#define OVERLOAD 1.1
#define RELIEF	 0.5

#define RECOVERY (COLUMN_LOWER_IS_BETTER | COLUMN_NEEDS_LOAD | COLUMN_CLOCKED)

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("throughput_fps", "Throughput", UNIT_FPS, COLUMN_SHOW | COLUMN_LOWER_BOUND),
	COLUMN("overload_fps", "Overload", UNIT_FPS, COLUMN_SHOW),
	COLUMN("recovery_ns", "Recovery", UNIT_NS, COLUMN_SHOW | RECOVERY),
	COLUMN("recovery_min_ns", "Min", UNIT_NS, COLUMN_SHOW_IF_SET | RECOVERY),
	COLUMN("recovery_max_ns", "Max", UNIT_NS, COLUMN_SHOW_IF_SET | RECOVERY),
	COLUMN("recovery_stddev_ns", "Deviation", UNIT_NS, 0),
	COLUMN("clock_error_ns", "Resolution", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN("repeats", "Repeats", UNIT_COUNT, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

struct recoveries {
	double overload_fps;
	struct series times;
	double error_ns;
	enum limited_by limited_by;
};

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, subject_repeats(subject),
				 2 * subject->bench->duration_ns);
}

/* Returns 1 if the trial gives no time, having said why. */
static int judge(const struct subject *subject, const struct stats *stats, struct recoveries *all)
{
	double duration_ns = (double)subject->bench->duration_ns;
	double relief_ns = (double)stats->raw->start_ns + duration_ns;
	struct continuity flows;
	int err = continuity_read(&flows, &subject->workload, stats, RELIEF * all->overload_fps);

	if (err)
		return err;
	if (stats_shortfall(stats))
		all->limited_by = stats_shortfall(stats);

	if (!stats->total.lost) {
		subject_doubt(subject, "the overload lost no frame; raise --duration");
		all->limited_by = stats_shortfall(stats);
		return 1;
	}
	/* Only a quiet stretch as long as the recovery shows that a loss was the last. */
	if (flows.last_loss_ns > relief_ns + duration_ns / 2 ||
	    (double)flows.alive_until_ns < relief_ns + duration_ns * 0.75) {
		subject_doubt(subject,
			      "frames were still lost %s after the overload; raise --duration",
			      human(duration_ns / 2, UNIT_NS).text);
		return 1;
	}

	series_add(&all->times, fmax(flows.last_loss_ns - relief_ns, 0));
	all->error_ns = fmax(all->error_ns,
			     continuity_sender_gap_ns(stats, subject->bench->mesh.sender_count) +
				     stats_hosts_error_ns(stats));
	return 0;
}

static int overload_once(struct subject *subject, struct recoveries *all)
{
	struct workload *workload = &subject->workload;
	struct load load = {
		.software_clock = true,
		.rate = workload_share(workload, all->overload_fps),
		.duration_ns = subject->bench->duration_ns,
		.then_rate = workload_share(workload, RELIEF * all->overload_fps),
		.then_ns = subject->bench->duration_ns,
	};
	struct stats stats;
	int err = workload_run(workload, &load, &stats);

	if (err)
		return err;
	err = judge(subject, &stats, all);
	stats_release(&stats);
	return err;
}

static int overload_repeatedly(struct subject *subject, double throughput_fps, struct row *row)
{
	const struct frame_size *size = subject->workload.size;
	/* --rate is either the ceiling of the search, or what stands in for its answer. */
	double most_fps = subject->searched ? bench_max_fps(subject->bench, size)
					    : bench_full_fps(subject->bench, size);
	struct recoveries all = {
		.overload_fps = fmin(OVERLOAD * throughput_fps, most_fps),
		.limited_by = LIMITED_BY_DUT,
	};
	int err = 0;

	while (!err && all.times.count < subject_repeats(subject))
		err = overload_once(subject, &all);

	row_set_double(row, "overload_fps", all.overload_fps);
	row_set_u64(row, "repeats", all.times.count);
	row_set_text(row, "limited_by", limited_by_name(all.limited_by));
	if (err)
		return err < 0 ? err : 0;
	row_set_double(row, "recovery_ns", all.times.mean);
	row_set_double(row, "recovery_min_ns", all.times.min);
	row_set_double(row, "recovery_max_ns", all.times.max);
	row_set_double(row, "recovery_stddev_ns", series_stddev(&all.times));
	row_set_double(row, "clock_error_ns", all.error_ns);
	return 0;
}

static int measure(struct subject *subject)
{
	struct row *row = subject_add_row(subject);
	double fps = subject_overload_threshold(subject, 0, row);
	int err = fps ? overload_repeatedly(subject, fps, row) : 0;

	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

const struct layout recovery_layout = {
	.title = "Recovery from overload",
	.test = "recovery",
	.rows = columns,
	.summary = bench_summary_columns,
	.repeats = { .count = "repeats", .stddev = "recovery_stddev_ns", .of = "recovery_ns" },
	.charts = CHARTS(BAR_CHART("Time to recover", "recovery_ns")),
};

const struct procedure recovery_procedure = {
	.layout = &recovery_layout,
	.needs = NEEDS_THROUGHPUT_OR_RATE,
	.repeats = 1,
	.rfc_repeats = 5,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_recovery(const struct invocation *call)
{
	return procedures_run(call, PROCEDURES(&recovery_procedure));
}

static const struct command recovery_command = {
	.name = "recovery",
	.group = GROUP_RFC2544,
	.summary = "Time how long a device loses frames after an overload",
	.description =
		"Offers 110% of the throughput for --duration and then half of that for as long again. The answer is the time from the change to the last frame lost. --rate stands in for the throughput, which is then not searched for.",
	.examples = STRINGS(
		"dctest recovery --size 64",
		"dctest recovery --ports eth1,eth2 --repeats 5 --expect 'recovery_ns < 1ms'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group),
	.layout = &recovery_layout,
	.run = run_recovery,
};
COMMAND_REGISTER(recovery_command);
