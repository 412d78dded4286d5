// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "bench/flow_stats.h"
#include "report/csv.h"

struct path_writer {
	struct csv csv;
	double frame_size;
	const char *tx_port;
	const char *rx_port;
};

void flow_stats_write_heading(FILE *stream)
{
	const char *const *key = STRINGS("frame_size", "tx_port", "rx_port", "flow", "tx_frames",
					 "rx_frames", "lost", "duplicated", "reordered",
					 "corrupted", "latency_min_ns", "latency_mean_ns",
					 "latency_max_ns");
	struct csv csv = { .stream = stream };

	for (; *key; key++)
		csv_text(&csv, *key);
	csv_end_record(&csv);
}

static void write_latency(struct csv *csv, const struct dctest_counters *counters, double ns)
{
	if (!counters->received)
		csv_text(csv, NULL);
	else if (ns >= 0)
		csv_u64(csv, (uint64_t)llround(ns));
	else
		csv_double(csv, round(ns));
}

static int write_flow(uint32_t flow, const struct dctest_counters *counters, void *context)
{
	struct path_writer *writer = context;
	struct csv *csv = &writer->csv;

	csv_u64(csv, (uint64_t)llround(writer->frame_size));
	csv_text(csv, writer->tx_port);
	csv_text(csv, writer->rx_port);
	csv_u64(csv, flow);
	csv_u64(csv, counters->sent);
	csv_u64(csv, counters->received);
	csv_u64(csv, counters->sent - counters->received);
	csv_u64(csv, counters->duplicated);
	csv_u64(csv, counters->reordered);
	csv_u64(csv, counters->corrupted);
	write_latency(csv, counters, (double)counters->latency_min_ns);
	write_latency(csv, counters, (double)counters->latency_sum_ns / (double)counters->received);
	write_latency(csv, counters, (double)counters->latency_max_ns);
	csv_end_record(csv);
	return 0;
}

int flow_stats_write(FILE *stream, const struct rig *rig, const struct dctest_stream *streams,
		     const struct stats *stats)
{
	int err = 0;

	if (stats->total.hardware.taken)
		result_add_departure(rig->result, "Single flows are timed by the software clock");
	for (size_t i = 0; !err && i < stats->raw->path_count; i++) {
		struct frame_size size = frame_size_of(&streams[stats->raw->paths[i].stream]);
		struct path_writer writer = {
			.csv.stream = stream,
			.frame_size = frame_size_mean(&size),
			.tx_port = rig->ports[stats->raw->paths[i].tx_port].info.name,
			.rx_port = rig->ports[stats->raw->paths[i].rx_port].info.name,
		};

		err = dctest_trial_flows(rig->tester, i, write_flow, &writer);
	}
	return library_failure(rig->tester, err);
}
