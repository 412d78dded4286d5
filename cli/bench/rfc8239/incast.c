// SPDX-License-Identifier: GPL-2.0
/* RFC 8239 section 6: its stateless traffic. */
#include <math.h>

#include "bench/rfc2544.h"
#include "bench/rfc8239/rfc8239.h"

/* The mean load of the egress, so that its queue empties between bursts. */
#define EGRESS_LOAD 0.5
/* Bursts that collide queue this share of their frames for a quarter of the longest wait. */
#define QUEUED_PERCENT 25

#define LATENCY (COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD | COLUMN_CLOCKED)

struct incast_options {
	unsigned int burst;
};

static const struct option_spec specs[] = { { .name = "burst",
					      .type = &option_uint,
					      .initial = "256",
					      .min = 8,
					      .max = 1000000,
					      OPTION_FIELD(struct incast_options, burst),
					      .help = "Frames in each sender's microburst" },
					    {} };

const struct option_group incast_group = OPTION_GROUP("Incast", struct incast_options, specs);

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("stateless_ports", "UDP ports", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("stateful_ports", "TCP ports", UNIT_COUNT, COLUMN_SHOW),
	COLUMN_INCLUDE(scene_columns),
	COLUMN("burst_port_frames", "Burst", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("goodput_bps", "Goodput", UNIT_BPS, COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER),
	COLUMN_INCLUDE(trial_columns),
	COLUMN("pdv_mean_ns", "PDV mean", UNIT_NS, LATENCY),
	COLUMN("pdv_p99_ns", "PDV p99", UNIT_NS, LATENCY),
	COLUMN("pdv_max_ns", "PDV max", UNIT_NS, LATENCY),
	COLUMN_INCLUDE(variation_columns),
	COLUMN_SUB_ROWS("trials", trial_columns),
	{}
};

static unsigned int burst_of(const struct subject *subject)
{
	const struct incast_options *options = options_get(subject->call->options, &incast_group);

	return options->burst;
}

static int prepare(const struct subject *subject)
{
	result_add_departure(
		subject->call->result,
		"incast sends only its UDP microbursts: there is no TCP beside them, and so no goodput");
	return scene_check_speeds(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject,
				 (subject->bench->rig.port_count - 2) * variation_repeats(subject),
				 subject->bench->duration_ns);
}

/* How long the egress takes to send one burst of every sender. */
static double drain_ns(const struct subject *subject)
{
	const struct bench *bench = subject->bench;

	return 1e9 * burst_of(subject) * (double)bench->mesh.sender_count /
	       scene_full_fps(bench, bench->mesh.paths[0].rx_port, subject->workload.size);
}

static double burst_ns(const struct subject *subject, size_t sender)
{
	const struct bench *bench = subject->bench;

	return 1e9 * burst_of(subject) /
	       scene_full_fps(bench, bench->mesh.senders[sender].port, subject->workload.size);
}

/* Senders of any speed begin their bursts together, and end the trial with a whole one. */
static void align(const struct workload *workload, size_t sender, struct dctest_schedule *schedule)
{
	const struct subject *subject = workload->shape_context;
	double period_ns = drain_ns(subject) / EGRESS_LOAD;

	schedule->burst = burst_of(subject);
	schedule->burst_gap_ns = fmax(period_ns - burst_ns(subject, sender), 0);
	schedule->count = schedule->burst *
			  (uint64_t)ceil((double)schedule->duration_ns / period_ns);
	schedule->duration_ns = 0;
}

static bool congested(const struct subject *subject, const struct stats *stats)
{
	const struct dctest_counters *total = &stats->total.counters;
	double longest_wait_ns = drain_ns(subject) - burst_ns(subject, 0);
	double wait_ns = stats_percentile_ns(stats->raw->groups, stats->raw->group_count, total,
					     100 - QUEUED_PERCENT) -
			 (double)total->latency_min_ns;

	if (stats->total.lost || stats->pause_frames)
		return true;
	/* A tester that is far behind makes delays of its own. */
	return longest_wait_ns > 0 && wait_ns > longest_wait_ns / 4 &&
	       stats->offered_fps > stats->intended_fps / 2;
}

static int repeat(struct subject *subject, struct workload *workload, struct row *row)
{
	struct load load = {
		.rate = scene_full_rate(subject->bench),
		.duration_ns = subject->bench->duration_ns,
		.clock_per_frame = true,
	};
	struct variation latency = {};
	struct stats all = {}, one;
	int err = 0;

	workload->shape = align;
	workload->shape_context = subject;
	for (unsigned int i = 0; i < variation_repeats(subject); i++) {
		struct row *trial;

		err = workload_run(workload, &load, &one);
		if (err)
			break;
		trial = row_add_sub_row(row, "trials");
		workload_report(workload, trial, &one);
		variation_add(&latency, row_get_number(trial, "latency_mean_ns"));
		stats_absorb(&all, &one);
	}
	if (!err) {
		workload_report(workload, row, &all);
		pdv_report(row, &all);
		variation_report(&latency, row);
		if (!congested(subject, &all))
			subject_doubt(subject,
				      "the bursts of %u senders did not congest the device",
				      all.senders);
	}
	stats_release(&all);
	return err;
}

static int converge(struct subject *subject, unsigned int senders)
{
	struct bench *bench = subject->bench;
	struct mesh mesh = { .port_count = bench->rig.port_count };
	struct row *row = subject_add_row(subject);
	struct scene scene;
	int err;

	for (unsigned int i = 0; i < senders; i++)
		mesh_add_path(&mesh, i, mesh.port_count - 1);
	err = scene_open(&scene, bench, &mesh, subject->workload.size)
		      ?: repeat(subject, &scene.workload, row);
	scene_report(bench, row);
	row_set_u64(row, "stateless_ports", senders);
	row_set_u64(row, "stateful_ports", 0);
	row_set_u64(row, "burst_port_frames", burst_of(subject));
	scene_close(&scene);
	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

static int measure(struct subject *subject)
{
	int err = 0;

	for (unsigned int senders = 2; !err && senders < subject->bench->rig.port_count; senders++)
		err = converge(subject, senders);
	return err;
}

const struct layout incast_layout = {
	.test = "incast",
	.rows = columns,
	.summary = bench_summary_columns,
	.table = STRINGS("frame_size", "stateless_ports", "stateful_ports", "burst_port_frames",
			 "goodput_bps", "latency_min_ns", "latency_mean_ns", "latency_max_ns",
			 "lost", "loss_percent", "variation_mean_percent", "limited_by"),
};

const struct procedure incast_procedure = {
	.layout = &incast_layout,
	.smallest_size_in_suite = true,
	.own_paths = true,
	.repeats = RFC8239_REPEATS,
	.rfc_repeats = RFC8239_REPEATS,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_incast(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = FAN_IN_PORTS,
		.roles = FAN_IN_ROLES,
		.builtin_ports = BUILTIN_PORTS,
	};

	return cast_run(call, &cast, PROCEDURES(&incast_procedure));
}

static const struct command incast_command = {
	.name = "incast",
	.group = GROUP_RFC8239,
	.summary = "Time microbursts from more and more ports into one",
	.description =
		"Two ports, then three and so on, send simultaneous UDP bursts with the minimum gap to the last port, which they load to 50% on average. The TCP traffic of RFC 8239 is not sent.",
	.examples = STRINGS("dctest incast",
			    "dctest incast --ports eth1,eth2,eth3,eth4 --burst 1000"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &incast_group),
	.defaults = STRINGS("size=64"),
	.layout = &incast_layout,
	.run = run_incast,
};
COMMAND_REGISTER(incast_command);
