// SPDX-License-Identifier: GPL-2.0
/* RFC 8239 section 6. */
#include <math.h>

#include "bench/rfc2544.h"
#include "bench/rfc8239/rfc8239.h"
#include "http/port_hosts.h"
#include "report/percentiles.h"

/* The mean load of the egress, so that its queue empties between bursts. */
#define EGRESS_LOAD 0.5
/* Bursts that collide queue this share of their frames for a quarter of the longest wait. */
#define QUEUED_PERCENT 25
/* Of the egress. TCP that leaves more than the rest unused has not congested it. */
#define FILLED		0.7
#define GOODPUT_SAMPLES 100

#define LATENCY (COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD | COLUMN_CLOCKED)

struct incast_options {
	unsigned int burst;
	unsigned int tcp; /* 0 or 1 */
};

/* What TCP delivers while the bursts are being sent, and not between the trials. */
struct stateful {
	struct port_hosts *hosts;
	const struct bench *bench;
	uint64_t sampled_ns, sampled_bytes;
	double bytes, time_ns;
};

static const struct option_spec specs[] = { { .name = "burst",
					      .type = &option_uint,
					      .initial = "256",
					      .min = 8,
					      .max = 1000000,
					      OPTION_FIELD(struct incast_options, burst),
					      .help = "Frames in each sender's microburst" },
					    { .name = "tcp",
					      .type = &option_choice,
					      .choices = STRINGS("off", "on"),
					      .initial = "on",
					      OPTION_FIELD(struct incast_options, tcp),
					      .help = "Also run TCP streams beside the bursts" },
					    {} };

const struct option_group incast_group = OPTION_GROUP("Incast", struct incast_options, specs);

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("stateless_ports", "UDP ports", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("stateful_ports", "TCP ports", UNIT_COUNT, COLUMN_SHOW),
	COLUMN_INCLUDE(scene_columns),
	COLUMN("burst_port_frames", "Burst", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("goodput_bps", "Goodput", UNIT_BPS,
	       COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN_INCLUDE(trial_columns),
	COLUMN("pdv_mean_ns", "PDV mean", UNIT_NS, LATENCY),
	COLUMN("pdv_p99_ns", "PDV p99", UNIT_NS, LATENCY),
	COLUMN("pdv_max_ns", "PDV max", UNIT_NS, LATENCY),
	COLUMN_INCLUDE(variation_columns),
	COLUMN_INCLUDE(percentile_columns),
	COLUMN_SUB_ROWS("trials", trial_columns),
	{}
};

static unsigned int burst_of(const struct subject *subject)
{
	const struct incast_options *options = options_get(subject->call->options, &incast_group);

	return options->burst;
}

static int wants_tcp(const struct subject *subject, bool *wanted)
{
	const struct options *given = subject->call->options;
	const struct incast_options *options = options_get(given, &incast_group);
	const char *obstacle = NULL;
	int err = 0;

	if (!options->tcp)
		obstacle = "--tcp is off";
	else if (options_given(given, "vlan") || options_given(given, "address"))
		obstacle = "it cannot be tagged or routed";
	else
		err = port_hosts_possible(&subject->bench->rig, wanted);
	if (!obstacle && !*wanted)
		obstacle = "time is simulated";
	if (obstacle)
		result_add_departure(subject->call->result,
				     "incast sends no TCP, and so has no goodput: %s", obstacle);
	else
		result_add_departure(
			subject->call->result,
			"incast's TCP is one stream a port, which the tester relays in software");
	return err;
}

static uint64_t usual_ns(const struct subject *subject)
{
	const struct incast_options *options = options_get(subject->call->options, &incast_group);
	unsigned int steps = subject->bench->rig.port_count - 2;

	if (options->tcp)
		steps += 2 * steps - 1;
	return subject_trials_ns(subject, steps * variation_repeats(subject),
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

/* What QUEUED_PERCENT of the frames waited at least. */
static double wait_ns(const struct stats *stats)
{
	const struct dctest_counters *total = &stats->total.counters;

	return stats_percentile_ns(stats->raw->groups, stats->raw->group_count, total,
				   100 - QUEUED_PERCENT) -
	       (double)total->latency_min_ns;
}

static bool overflowed(const struct subject *subject, const struct stats *stats)
{
	const struct bench *bench = subject->bench;
	unsigned int egress = bench->mesh.paths[0].rx_port;
	double line_fps = frame_size_fps(subject->workload.size,
					 (double)bench->rig.ports[egress].speed_bps);
	/* A stall lowers the mean load, but a queue shows that bursts still met. */
	bool collided = !stats->fell_short || wait_ns(stats) > QUEUE_FRAMES_MIN * 1e9 / line_fps;
	double peak_fps = 0;

	for (size_t i = 0; collided && i < bench->mesh.sender_count; i++)
		peak_fps += 1e9 * burst_of(subject) / burst_ns(subject, i);
	return scene_overflowed(subject, egress, peak_fps,
				(double)stats->total.lost / (double)stats->tx_frames,
				&stats->total.counters);
}

/* Such loss is not the device's to answer for. */
static void withhold_loss(struct row *row)
{
	row_set_double(row, "lost", NAN);
	row_set_double(row, "loss_percent", NAN);
	row_set_text(row, "limited_by", limited_by_name(LIMITED_BY_PAUSE));
}

static bool congested(const struct subject *subject, const struct stats *stats)
{
	double longest_wait_ns = 0;

	for (size_t i = 0; i < subject->bench->mesh.sender_count; i++)
		longest_wait_ns = fmax(longest_wait_ns, drain_ns(subject) - burst_ns(subject, i));
	if (overflowed(subject, stats) || stats->pause_frames)
		return true;
	/* A tester that is far behind makes delays of its own. */
	return longest_wait_ns > 0 && wait_ns(stats) > longest_wait_ns / 4 &&
	       stats->offered_fps > stats->intended_fps / 2;
}

static int sample_goodput(void *context, uint64_t *next_ns)
{
	struct stateful *tcp = context;
	uint64_t now_ns = rig_now(&tcp->bench->rig), bytes;

	if (now_ns < tcp->sampled_ns + tcp->bench->duration_ns / GOODPUT_SAMPLES)
		return 0;
	bytes = port_hosts_received_bytes(tcp->hosts);
	if (tcp->sampled_ns) {
		tcp->bytes += (double)(bytes - tcp->sampled_bytes);
		tcp->time_ns += (double)(now_ns - tcp->sampled_ns);
	}
	tcp->sampled_ns = now_ns;
	tcp->sampled_bytes = bytes;
	return 0;
}

static void report_goodput(const struct subject *subject, const struct stateful *tcp,
			   const struct stats *stats, struct row *row)
{
	const struct rig *rig = &subject->bench->rig;
	double egress_bps = (double)(rig->shaped_bps ?: rig->ports[rig->port_count - 1].speed_bps);
	double goodput_bps = 8e9 * tcp->bytes / tcp->time_ns;

	row_set_double(row, "goodput_bps", goodput_bps);
	if (overflowed(subject, stats) || stats->pause_frames ||
	    goodput_bps / egress_bps + EGRESS_LOAD >= FILLED)
		return;
	row_set_text(row, "limited_by", limited_by_name(LIMITED_BY_TESTER));
	subject_doubt(subject, "the tester's TCP did not congest the device");
}

static int repeat(struct subject *subject, struct workload *workload, struct stateful *tcp,
		  struct row *row)
{
	struct load load = {
		.rate = scene_full_rate(subject->bench),
		.duration_ns = subject->bench->duration_ns,
		.clock_per_frame = true,
		.tick = tcp->hosts ? sample_goodput : NULL,
		.context = tcp,
	};
	struct variation latency = {};
	struct stats all = {}, one;
	int err = 0;

	workload->shape = align;
	workload->shape_context = subject;
	for (unsigned int i = 0; i < variation_repeats(subject); i++) {
		struct row *trial;

		do {
			tcp->sampled_ns = 0;
			err = workload_run(workload, &load, &one);
		} while (!err && load_heed_pauses(&load, &one));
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
		stats_report_percentiles(row, &all);
		variation_report(&latency, row);
		if (subject_doubt_pauses(subject, &all))
			withhold_loss(row);
		if (tcp->hosts)
			report_goodput(subject, tcp, &all, row);
		else if (!congested(subject, &all))
			subject_doubt(
				subject,
				"nothing proves that the bursts of %u senders congested the device%s",
				all.senders,
				all.fell_short
					? "; the tester fell behind, so give it quiet cores with --cpus"
					: "");
	}
	stats_release(&all);
	return err;
}

static int converge(struct subject *subject, unsigned int senders, unsigned int streams)
{
	struct bench *bench = subject->bench;
	struct stateful tcp = { .bench = bench };
	struct mesh mesh = { .port_count = bench->rig.port_count };
	struct row *row = subject_add_row(subject);
	struct scene scene;
	int err;

	for (unsigned int i = 0; i < senders; i++)
		mesh_add_path(&mesh, i, mesh.port_count - 1);
	err = scene_open(&scene, bench, &mesh, subject->workload.size);
	if (!err && streams)
		err = port_hosts_start(&tcp.hosts, &bench->rig, senders, streams,
				       mesh.port_count - 1);
	err = err ?: repeat(subject, &scene.workload, &tcp, row);
	if (tcp.hosts)
		port_hosts_stop(tcp.hosts);
	scene_report(bench, row);
	row_set_u64(row, "stateless_ports", senders);
	row_set_u64(row, "stateful_ports", streams);
	row_set_u64(row, "burst_port_frames", burst_of(subject));
	scene_close(&scene);
	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

static int measure(struct subject *subject)
{
	unsigned int ingresses = subject->bench->rig.port_count - 1;
	bool with_tcp = false;
	int err = wants_tcp(subject, &with_tcp);

	for (unsigned int senders = 2; !err && senders <= ingresses; senders++)
		err = converge(subject, senders, 0);
	for (unsigned int streams = 1; !err && with_tcp && streams < ingresses; streams++)
		err = converge(subject, 1, streams);
	for (unsigned int senders = 2; !err && with_tcp && senders < ingresses; senders++)
		err = converge(subject, senders, 1);
	return err;
}

const struct layout incast_layout = {
	.title = "Incast",
	.test = "incast",
	.rows = columns,
	.summary = bench_summary_columns,
	.table = STRINGS("frame_size", "stateless_ports", "stateful_ports", "burst_port_frames",
			 "goodput_bps", "latency_min_ns", "latency_mean_ns", "latency_max_ns",
			 "lost", "loss_percent", "variation_mean_percent", "limited_by"),
	.identity = STRINGS("frame_size", "stateless_ports", "stateful_ports"),
	.repeats = { .sub_rows = "trials" },
	.charts = CHARTS(BAR_CHART("Latency", "latency_mean_ns", "latency_max_ns"),
			 &percentile_chart, BAR_CHART("Loss", "loss_percent")),
};

const struct procedure incast_procedure = {
	.layout = &incast_layout,
	.smallest_size_in_suite = true,
	.own_paths = true,
	.repeats = RFC8239_REPEATS,
	.rfc_repeats = RFC8239_REPEATS,
	.prepare = scene_check_speeds,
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
	.summary = "Time microbursts and TCP from more and more ports into one",
	.description =
		"Two ports, then three and so on, send simultaneous UDP bursts with the minimum gap to the last port, which they load to 50% on average. Then more and more ports send TCP beside one that sends bursts, and the reverse; those rows have TCP goodput beside UDP latency.",
	.examples = STRINGS("dctest incast",
			    "dctest incast --ports eth1,eth2,eth3,eth4 --burst 1000"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &incast_group),
	.defaults = STRINGS("size=64"),
	.layout = &incast_layout,
	.run = run_incast,
};
COMMAND_REGISTER(incast_command);
