// SPDX-License-Identifier: GPL-2.0
/* RFC 2889 section 5.10. */
#include <math.h>

#include "bench/charts.h"
#include "bench/rfc2889/rfc2889.h"
#include "traffic/mac.h"

#define RATE	(COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)
#define LOSS	(COLUMN_SHOW | COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)
#define LATENCY (COLUMN_SHOW | COLUMN_LOWER_IS_BETTER | COLUMN_CLOCKED)

static const struct column receiver_columns[] = {
	COLUMN("rx_port", "To", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("forwarding_fps", "Forwarded", UNIT_FPS, RATE),
	COLUMN("loss_percent", "Loss", UNIT_PERCENT, LOSS),
	COLUMN("latency_ns", "Latency", UNIT_NS, LATENCY),
	{}
};

static const struct column columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
					 COLUMN("tx_port", "From", UNIT_TEXT, 0),
					 COLUMN("line_fps", "Line rate", UNIT_FPS, COLUMN_SHOW),
					 COLUMN("throughput_fps", "Throughput", UNIT_FPS, RATE),
					 COLUMN("throughput_percent", "Of line", UNIT_PERCENT,
						RATE),
					 COLUMN("offered_fps", "Full load", UNIT_FPS, COLUMN_SHOW),
					 COLUMN("forwarding_fps", "Forwarded", UNIT_FPS, RATE),
					 COLUMN("loss_percent", "Loss", UNIT_PERCENT, LOSS),
					 COLUMN("latency_min_ns", "Latency min", UNIT_NS, LATENCY),
					 COLUMN("latency_max_ns", "Latency max", UNIT_NS, LATENCY),
					 COLUMN("latency_definition", "Definition", UNIT_TEXT, 0),
					 COLUMN("clock", "Clock", UNIT_TEXT, 0),
					 COLUMN("clock_error_ns", "Clock error", UNIT_NS, 0),
					 COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN_SUB_ROWS("receivers", receiver_columns),
					 COLUMN_SUB_ROWS("trials", search_trial_columns),
					 {} };

static uint64_t usual_ns(const struct subject *subject)
{
	return rate_search_usual_ns(subject->bench) +
	       subject_trials_ns(subject, 1, subject->bench->duration_ns);
}

static void address_to_all(struct workload *workload, unsigned int *rx_ports)
{
	unsigned int receivers = workload->bench->rig.port_count - 1;
	struct traffic *traffic = &workload->traffic;

	for (unsigned int i = 0; i < receivers; i++)
		rx_ports[i] = i + 1;
	for (size_t i = 0; i < traffic->count; i++) {
		header_set_mac(&traffic->headers[i], HEADER_DESTINATION, header_broadcast);
		header_attach(&traffic->headers[i], &traffic->streams[i]);
		traffic->streams[i].rx_ports = rx_ports;
		traffic->streams[i].rx_port_count = receivers;
	}
}

/* NaN if the frame did not arrive, or was not timed. */
static double latency_ns(const struct delivery *path)
{
	if (path->hardware.taken)
		return samples_mean_ns(&path->hardware);
	return path->counters.received ? (double)path->counters.latency_min_ns : NAN;
}

/* A mix of IPv4 and IPv6 has two paths to each port. */
static struct delivery sum_receiver(const struct stats *stats, unsigned int port)
{
	struct delivery sum = {};

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		if (stats->raw->paths[i].rx_port != port)
			continue;
		dctest_counters_add(&sum.counters, &stats->paths[i].counters);
		sum.tx_frames += stats->paths[i].tx_frames;
		sum.lost += stats->paths[i].lost;
	}
	return sum;
}

/* The row's own rate and loss are those of the worst receiver. */
static void report_receivers(const struct subject *subject, struct row *row,
			     const struct stats *full, const struct stats *single)
{
	double least_fps = NAN, most_loss = NAN, least_ns = NAN, most_ns = NAN;
	const struct rig *rig = &subject->bench->rig;

	for (unsigned int i = 0; i < rig->port_count - 1; i++) {
		struct row *receiver = row_add_sub_row(row, "receivers");
		struct delivery sum = sum_receiver(full, i + 1);
		double loss = 100 * (double)sum.lost / (double)sum.tx_frames;
		double fps = scene_forwarding_fps(full, &sum.counters);
		double ns = latency_ns(&single->paths[i]);

		row_set_text(receiver, "rx_port", rig->ports[i + 1].info.name);
		row_set_double(receiver, "forwarding_fps", fps);
		row_set_double(receiver, "loss_percent", loss);
		row_set_double(receiver, "latency_ns", ns);
		if (isnan(ns))
			subject_doubt(subject, "the single frame was not timed at %s",
				      rig->ports[i + 1].info.name);
		least_fps = fmin(least_fps, fps);
		most_loss = fmax(most_loss, loss);
		least_ns = fmin(least_ns, ns);
		most_ns = fmax(most_ns, ns);
	}
	row_set_double(row, "forwarding_fps", least_fps);
	row_set_double(row, "loss_percent", most_loss);
	row_set_double(row, "latency_min_ns", least_ns);
	row_set_double(row, "latency_max_ns", most_ns);
}

static void report(const struct subject *subject, const struct rate_search *search,
		   const struct throughput *found, const struct stats *full,
		   const struct stats *single)
{
	double line_fps = bench_line_fps(subject->bench, subject->workload.size);
	const struct samples *hardware = &single->total.hardware;
	struct row *row = subject_add_row(subject);

	row_set_text(row, "tx_port", subject->bench->rig.ports[0].info.name);
	row_set_double(row, "line_fps", line_fps);
	row_set_double(row, "throughput_fps", found->fps);
	row_set_double(row, "throughput_percent", 100 * found->fps / line_fps);
	row_set_double(row, "offered_fps", full->offered_fps);
	row_set_text(row, "latency_definition", "FILO");
	row_set_text(row, "clock",
		     hardware->taken ? "hardware" : software_clock_name(single->total.sync));
	row_set_double(row, "clock_error_ns",
		       hardware->taken ? hardware->error_ns : single->total.clock_error_ns);
	row_set_text(row, "limited_by", limited_by_name(found->limited_by));
	report_receivers(subject, row, full, single);
	rate_search_report(search, found, row);
}

static int offer(const struct subject *subject, struct rate_search *search,
		 const struct throughput *found)
{
	struct workload *workload = search->workload;
	struct load load = {
		.rate = workload_share(workload, bench_max_fps(subject->bench, workload->size)),
		.duration_ns = subject->bench->duration_ns,
	};
	struct load one = { .rate = load.rate, .count = 1, .clock_per_frame = true };
	struct stats full, single;
	int err = workload_run(workload, &one, &single);

	if (err)
		return err;
	err = workload_run(workload, &load, &full);
	if (!err) {
		report(subject, search, found, &full, &single);
		stats_release(&full);
	}
	stats_release(&single);
	return err;
}

static int search_and_offer(const struct subject *subject, struct workload *workload)
{
	const struct search_options *options = options_get(subject->call->options, &search_group);
	struct rate_search search;
	struct throughput found;
	int err;

	rate_search_create(&search, workload, options->resolution_percent);
	search.later_ns = subject->search.later_ns;
	err = rate_search_run(&search, options->loss_percent.items[0], &found)
		      ?: offer(subject, &search, &found);
	rate_search_destroy(&search);
	return err;
}

static int measure(struct subject *subject)
{
	struct mesh mesh = { .port_count = subject->bench->rig.port_count, .flooded = 1 };
	unsigned int rx_ports[DCTEST_PORTS_MAX];
	struct scene scene;
	int err;

	mesh_add_path(&mesh, 0, 1);
	err = scene_create(&scene, subject->bench, &mesh, subject->workload.size);
	address_to_all(&scene.workload, rx_ports);
	if (!err)
		err = workload_prove(&scene.workload) ?: search_and_offer(subject, &scene.workload);
	scene_close(&scene);
	return err;
}

const struct layout broadcast_layout = {
	.title = "Broadcast forwarding",
	.test = "broadcast",
	.rows = columns,
	.summary = bench_summary_columns,
	.charts = CHARTS(&throughput_chart, LINE_CHART("Broadcast latency", "frame_size",
						       "latency_min_ns", "latency_max_ns")),
};

const struct procedure broadcast_procedure = {
	.layout = &broadcast_layout,
	.own_paths = true,
	.prepare = rfc2889_check_loss,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_broadcast(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = 2,
		.roles = "one that broadcasts, and one or more that receive",
		.builtin_ports = BUILTIN_PORTS,
		.builtin_ns = RFC2889_BUILTIN_NS,
		.bridged = true,
		.prepare = rfc2889_list_departures,
	};

	return cast_run(call, &cast, PROCEDURES(&broadcast_procedure));
}

static const struct command broadcast_command = {
	.name = "broadcast",
	.group = GROUP_RFC2889,
	.summary = "Measure the throughput and latency of broadcast frames",
	.description =
		"The first port broadcasts to all the others. Finds the highest rate at which each gets every frame, measures forwarding rate and loss at full load, and times a single frame. Rates count a frame once, and are the worst receiver's.",
	.examples = STRINGS("dctest broadcast --size 64",
			    "dctest broadcast --ports eth1,eth2,eth3"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &search_group),
	.layout = &broadcast_layout,
	.run = run_broadcast,
};
COMMAND_REGISTER(broadcast_command);
