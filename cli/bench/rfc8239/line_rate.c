// SPDX-License-Identifier: GPL-2.0
/* RFC 8239 section 2. */
#include <limits.h>
#include <math.h>
#include <sys/param.h>

#include "bench/charts.h"
#include "bench/rfc2544.h"
#include "bench/rfc8239/rfc8239.h"
#include "util/alloc.h"
#include "util/error.h"

#define HISTOGRAM_BUCKETS 16

#define SHARE	(COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_NEEDS_LOAD)
#define FAULT	(COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)
#define LATENCY (COLUMN_SHOW_IF_SET | FAULT | COLUMN_CLOCKED)

struct line_rate_options {
	unsigned int snake;
};

static const struct option_spec specs[] = {
	{ .name = "snake",
	  .type = &option_uint,
	  .min = 2,
	  .max = 4096,
	  OPTION_FIELD(struct line_rate_options, snake),
	  .help = "The two ports are the ends of a snake through this many ports of the device" },
	{}
};

static const struct option_group line_rate_group = OPTION_GROUP("Line rate",
								struct line_rate_options, specs);

static const struct column bucket_columns[] = { COLUMN("from_ns", "From", UNIT_NS, COLUMN_SHOW),
						COLUMN("to_ns", "To", UNIT_NS, COLUMN_SHOW),
						COLUMN("frames", "Frames", UNIT_COUNT, COLUMN_SHOW),
						{} };

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("pattern", "Pattern", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("device_ports", "Ports", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("line_fps", "Line rate", UNIT_FPS, 0),
	COLUMN("offered_percent", "Offered", UNIT_PERCENT, COLUMN_SHOW),
	COLUMN("throughput_percent", "Of line", UNIT_PERCENT,
	       COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN("received_percent", "Of sent", UNIT_PERCENT, SHARE),
	COLUMN("lost_line_percent", "Lost of line", UNIT_PERCENT, FAULT),
	COLUMN("device_fps", "Through the device", UNIT_FPS,
	       COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN("latency_min_ns", "Latency min", UNIT_NS, LATENCY),
	COLUMN("latency_max_ns", "Latency max", UNIT_NS, LATENCY),
	COLUMN_INCLUDE(trial_columns),
	COLUMN("pdv_min_ns", "PDV min", UNIT_NS, LATENCY),
	COLUMN("pdv_mean_ns", "PDV mean", UNIT_NS, LATENCY),
	COLUMN("pdv_p99_ns", "PDV p99", UNIT_NS, LATENCY),
	COLUMN("pdv_max_ns", "PDV max", UNIT_NS, LATENCY),
	COLUMN_INCLUDE(percentile_columns),
	COLUMN_SUB_ROWS("histogram", bucket_columns),
	{}
};

int line_rate_add_sizes(struct bench *bench, const struct invocation *call)
{
	static const uint16_t jumbos[] = { 4096, 8000, 9216 };
	struct traffic_options *traffic = &bench->fitted;
	unsigned int mtu = UINT_MAX;

	for (unsigned int i = 0; i < bench->rig.port_count; i++)
		mtu = MIN(mtu, bench->rig.ports[i].info.mtu);

	for (size_t i = 0; !options_given(call->options, "size") && i < ARRAY_SIZE(jumbos); i++) {
		struct frame_size size = { .sizes = &(uint16_t){ jumbos[i] }, .count = 1 };

		if (traffic_mtu(traffic, &size) > mtu) {
			result_add_departure(call->result,
					     "Frames of %u bytes and more exceed the MTU of %u",
					     jumbos[i], mtu);
			break;
		}
		size.sizes = xcalloc(1, sizeof(*size.sizes));
		size.sizes[0] = jumbos[i];
		traffic->sizes.items = xreallocarray(traffic->sizes.items, traffic->sizes.count + 1,
						     sizeof(size));
		traffic->sizes.items[traffic->sizes.count++] = size;
	}
	return 0;
}

/* The device's ports that the snake passes, or 0. */
static unsigned int snake_of(const struct subject *subject)
{
	const struct line_rate_options *options = options_get(subject->call->options,
							      &line_rate_group);

	return options ? options->snake : 0;
}

static int prepare(const struct subject *subject)
{
	const struct rig *rig = &subject->bench->rig;

	if (snake_of(subject) % 2)
		return fail(EXIT_USAGE,
			    "a snake enters and leaves each VLAN; give an even number for --snake");
	if (snake_of(subject) && rig->port_count != 2)
		return fail(EXIT_USAGE,
			    "a snake has two ends; name only its first and last port in --ports");
	if (snake_of(subject) && rig->shaped_bps)
		result_add_departure(rig->result,
				     "The built-in switch is no snake: frames cross it once");
	if (rig->port_count % 2)
		result_add_departure(rig->result, "The last port is in no pair");
	result_add_departure(
		rig->result,
		"Optics, cables and their delay (RFC 8238) are recorded only as --label gives them");
	return scene_check_speeds(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, subject->bench->rig.port_count > 2 ? 2 : 1,
				 subject->bench->duration_ns);
}

static int bucket_of(double ns, double from_ns, double width_ns)
{
	return (int)fmin(fmax((ns - from_ns) / width_ns, 0), HISTOGRAM_BUCKETS - 1);
}

static void report_histogram(struct row *row, const struct stats *stats)
{
	double from_ns = row_get_number(row, "latency_min_ns");
	double width_ns =
		fmax((row_get_number(row, "latency_max_ns") - from_ns) / HISTOGRAM_BUCKETS, 1);
	const struct samples *samples = &stats->total.hardware;
	uint64_t frames[HISTOGRAM_BUCKETS] = {};

	for (size_t i = 0; i < samples->count; i++)
		frames[bucket_of(samples->latencies_ns[i], from_ns, width_ns)]++;
	for (size_t i = 0; !samples->taken && i < stats->raw->group_count; i++) {
		frames[0] += stats->raw->groups[i].negative;
		for (unsigned int bin = 0; bin < DCTEST_HISTOGRAM_BINS; bin++)
			frames[bucket_of((double)dctest_bin_start_ns(bin), from_ns, width_ns)] +=
				stats->raw->groups[i].histogram[bin];
	}

	for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		struct row *bucket;

		if (!frames[i])
			continue;
		bucket = row_add_sub_row(row, "histogram");
		row_set_double(bucket, "from_ns", from_ns + i * width_ns);
		row_set_double(bucket, "to_ns", from_ns + (i + 1) * width_ns);
		row_set_u64(bucket, "frames", frames[i]);
	}
}

/* In pairs a sender shares no port's direction with another, so each has a line rate of its own. */
static double pair_line_fps(const struct workload *workload, size_t sender)
{
	const struct bench *bench = workload->bench;
	const struct mesh_path *path = &bench->mesh.paths[sender];
	const struct rig_port *ports = bench->rig.ports;

	return frame_size_fps(workload->size,
			      fmin((double)ports[path->tx_port].speed_bps,
				   (double)ports[path->rx_port].speed_bps /
					   (1 + bench_growth(bench, path, workload->size))));
}

static void pace_pair(const struct workload *workload, size_t sender,
		      struct dctest_schedule *schedule)
{
	const struct bench *bench = workload->bench;

	schedule->wire_bps = 0;
	schedule->fps =
		fmin(pair_line_fps(workload, sender) * PHYSICAL_FULL_LOAD,
		     scene_full_fps(bench, bench->mesh.paths[sender].tx_port, workload->size));
}

static double pattern_line_fps(const struct workload *workload, enum mesh_kind kind)
{
	double fps = 0;

	if (kind != MESH_PAIRS)
		return bench_line_fps(workload->bench, workload->size);
	for (size_t i = 0; i < workload->bench->mesh.sender_count; i++)
		fps += pair_line_fps(workload, i);
	return fps;
}

static void report(const struct subject *subject, const struct workload *workload,
		   const char *pattern, double line_fps, struct stats *stats)
{
	double offered = 100 * stats->offered_fps / line_fps, sent = (double)stats->tx_frames;
	unsigned int ports = subject->bench->mesh.sender_count;
	struct row *row = subject_add_row(subject);

	stats->untimed = snake_of(subject);
	if (snake_of(subject) && !subject->bench->rig.shaped_bps)
		ports = snake_of(subject);
	workload_report(workload, row, stats);
	stats_report_percentiles(row, stats);
	row_set_text(row, "pattern", pattern);
	row_set_u64(row, "device_ports", ports);
	row_set_double(row, "line_fps", line_fps);
	row_set_double(row, "offered_percent", offered);
	row_set_double(row, "throughput_percent", 100 * stats->forwarding_fps / line_fps);
	row_set_double(row, "received_percent",
		       100 * (double)stats->total.counters.received / sent);
	row_set_double(row, "lost_line_percent", offered * (double)stats->total.lost / sent);

	if (snake_of(subject)) {
		row_set_double(row, "device_fps", stats->forwarding_fps * ports / 2);
	} else if (!isnan(row_get_number(row, "latency_min_ns"))) {
		row_set_double(row, "pdv_min_ns", 0);
		pdv_report(row, stats);
		report_histogram(row, stats);
	}
}

static int offer(struct subject *subject, enum mesh_kind kind, const char *pattern)
{
	struct bench *bench = subject->bench;
	const struct frame_size *size = subject->workload.size;
	struct mesh_config config = { kind, DIRECTION_BOTH, bench->rig.port_count, 0 };
	struct load load = {
		.duration_ns = bench->duration_ns,
		.clock_per_frame = !snake_of(subject),
		.software_clock = snake_of(subject),
	};
	struct scene scene;
	struct stats stats;
	struct mesh mesh;
	int err;

	if (kind == MESH_PAIRS)
		config.port_count -= config.port_count % 2;
	err = mesh_create(&mesh, &config);
	if (err)
		return err;

	err = scene_open(&scene, bench, &mesh, size);
	load.rate = workload_share(&scene.workload,
				   fmin(bench_max_fps(bench, size),
					bench_line_fps(bench, size) * PHYSICAL_FULL_LOAD));
	if (kind == MESH_PAIRS)
		scene.workload.shape = pace_pair;
	else
		bench_note_unequal_senders(bench);
	err = err ?: workload_run(&scene.workload, &load, &stats);
	if (!err) {
		report(subject, &scene.workload, pattern, pattern_line_fps(&scene.workload, kind),
		       &stats);
		stats_release(&stats);
	}
	scene_close(&scene);
	return err;
}

static int measure(struct subject *subject)
{
	int err = offer(subject, MESH_PAIRS, snake_of(subject) ? "snake" : "pairs");

	if (err || subject->bench->rig.port_count == 2)
		return err;
	return offer(subject, MESH_FULL, "full mesh");
}

const struct layout line_rate_layout = {
	.title = "Line rate",
	.test = "line-rate",
	.rows = columns,
	.summary = bench_summary_columns,
	.table = STRINGS("frame_size", "pattern", "device_ports", "offered_percent",
			 "throughput_percent", "device_fps", "lost", "tester_dropped",
			 "latency_min_ns", "latency_mean_ns", "latency_max_ns", "pdv_mean_ns",
			 "pdv_max_ns", "limited_by"),
	.identity = STRINGS("frame_size", "pattern"),
	.charts = CHARTS(&line_share_chart,
			 LINE_CHART("Mean latency by frame size", "frame_size", "latency_mean_ns"),
			 &percentile_chart, &loss_map),
};

const struct procedure line_rate_procedure = {
	.layout = &line_rate_layout,
	.own_paths = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_line_rate(const struct invocation *call)
{
	const struct cast cast = {
		.ports = 2,
		.roles = "pairs that send to each other, or the two ends of a --snake",
		.builtin_ports = options_given(call->options, "snake") ? 2 : BUILTIN_PORTS,
		.prepare = line_rate_add_sizes,
	};

	return cast_run(call, &cast, PROCEDURES(&line_rate_procedure));
}

static const struct command line_rate_command = {
	.name = "line-rate",
	.group = GROUP_RFC8239,
	.summary = "Measure loss, latency and jitter at 99.98% of the line rate",
	.description =
		"Loads all ports, in pairs and then as a full mesh. Latency is FILO and jitter is PDV, both from the same trial. Without --size it adds 4096, 8000 and 9216 bytes where the MTU allows. A snake is not timed.",
	.examples = STRINGS("dctest line-rate --size 64",
			    "dctest line-rate --ports eth1,eth2,eth3,eth4 --expect 'lost == 0'",
			    "dctest line-rate --ports eth1,eth2 --snake 32"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &line_rate_group),
	.defaults = STRINGS(RFC8239_SIZES),
	.layout = &line_rate_layout,
	.run = run_line_rate,
};
COMMAND_REGISTER(line_rate_command);
