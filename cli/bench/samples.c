// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/stats.h"
#include "util/alloc.h"
#include "util/order.h"

const struct column sample_columns[] = {
	COLUMN("hardware_samples", "Hardware samples", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("tx_stamps_asked", "TX stamps asked", UNIT_COUNT, 0),
	COLUMN("tx_stamps_obtained", "TX stamps obtained", UNIT_COUNT, 0),
	COLUMN("rx_stamps_asked", "RX stamps asked", UNIT_COUNT, 0),
	COLUMN("rx_stamps_obtained", "RX stamps obtained", UNIT_COUNT, 0),
	{}
};

static void add_stamps(struct samples *samples, const struct dctest_stamp_counts *stamps)
{
	samples->stamps.tx_asked += stamps->tx_asked;
	samples->stamps.tx_obtained += stamps->tx_obtained;
	samples->stamps.rx_asked += stamps->rx_asked;
	samples->stamps.rx_obtained += stamps->rx_obtained;
}

static void make_room(struct samples *samples)
{
	samples->taken = true;
	samples->latencies_ns = xcalloc(samples->stamps.rx_obtained, sizeof(double));
}

/* @previous_ns is NaN for a path's first. */
static void add(struct samples *samples, double latency_ns, double previous_ns, uint64_t error_ns)
{
	samples->latencies_ns[samples->count++] = latency_ns;
	samples->sum_ns += latency_ns;
	samples->error_ns = fmax(samples->error_ns, (double)error_ns);
	if (!isnan(previous_ns)) {
		samples->jitter_sum_ns += fabs(latency_ns - previous_ns);
		samples->jitter_count++;
	}
}

static void add_sample(struct stats *stats, const struct rig *rig,
		       const struct dctest_sample *sample)
{
	struct samples *path = &stats->paths[sample->path].hardware;
	double wire_bps = (double)rig_wire_bps(rig, stats->raw->paths[sample->path].rx_port);
	double previous_ns = path->count ? path->latencies_ns[path->count - 1] : NAN;
	/* Both stamps are of the first bit, and FILO ends with the last. */
	double latency_ns = (double)sample->latency_ns + 8e9 * sample->size / wire_bps;

	add(path, latency_ns, previous_ns, sample->error_ns);
	add(&stats->total.hardware, latency_ns, previous_ns, sample->error_ns);
	/* It arrived before it left, whether or not the frame's length hides that. */
	stats->negative_latencies += sample->latency_ns < 0;
}

static void sort(struct samples *samples)
{
	sort_doubles(samples->latencies_ns, samples->count);
}

void samples_analyse(struct stats *stats, const struct rig *rig)
{
	const struct dctest_result *raw = stats->raw;

	for (size_t i = 0; i < raw->path_count; i++) {
		add_stamps(&stats->total.hardware, &raw->paths[i].stamps);
		add_stamps(&stats->paths[i].hardware, &raw->paths[i].stamps);
		make_room(&stats->paths[i].hardware);
	}
	make_room(&stats->total.hardware);

	stats->negative_latencies = 0;
	for (size_t i = 0; i < raw->sample_count; i++)
		add_sample(stats, rig, &raw->samples[i]);

	for (size_t i = 0; i < raw->path_count; i++)
		sort(&stats->paths[i].hardware);
	sort(&stats->total.hardware);
}

void samples_absorb(struct samples *all, const struct samples *repeat)
{
	if (!repeat->taken)
		return;
	add_stamps(all, &repeat->stamps);
	all->latencies_ns = xreallocarray(all->latencies_ns, all->count + repeat->count,
					  sizeof(double));
	memcpy(all->latencies_ns + all->count, repeat->latencies_ns,
	       repeat->count * sizeof(double));
	all->count += repeat->count;
	all->sum_ns += repeat->sum_ns;
	all->jitter_sum_ns += repeat->jitter_sum_ns;
	all->jitter_count += repeat->jitter_count;
	all->error_ns = fmax(all->error_ns, repeat->error_ns);
	sort(all);
}

void samples_release(struct stats *stats)
{
	for (size_t i = 0; stats->total.hardware.taken && i < stats->raw->path_count; i++)
		free(stats->paths[i].hardware.latencies_ns);
	free(stats->total.hardware.latencies_ns);
}

double samples_mean_ns(const struct samples *samples)
{
	return samples->sum_ns / (double)samples->count;
}

double samples_percentile_ns(const struct samples *samples, double percent)
{
	return sorted_percentile(samples->latencies_ns, samples->count, percent);
}

void samples_report(struct row *row, const struct samples *samples, double excess_ns)
{
	row_set_text(row, "clock", "hardware");
	row_set_u64(row, "hardware_samples", samples->count);
	row_set_u64(row, "tx_stamps_asked", samples->stamps.tx_asked);
	row_set_u64(row, "tx_stamps_obtained", samples->stamps.tx_obtained);
	row_set_u64(row, "rx_stamps_asked", samples->stamps.rx_asked);
	row_set_u64(row, "rx_stamps_obtained", samples->stamps.rx_obtained);
	if (!samples->count)
		return;

	row_set_double(row, "clock_error_ns", samples->error_ns);
	row_set_double(row, "latency_min_ns", samples_percentile_ns(samples, 0) - excess_ns);
	row_set_double(row, "latency_mean_ns", samples_mean_ns(samples) - excess_ns);
	row_set_double(row, "latency_p50_ns", samples_percentile_ns(samples, 50) - excess_ns);
	row_set_double(row, "latency_p99_ns", samples_percentile_ns(samples, 99) - excess_ns);
	row_set_double(row, "latency_max_ns", samples_percentile_ns(samples, 100) - excess_ns);
	row_set_double(row, "jitter_ns", samples->jitter_sum_ns / (double)samples->jitter_count);
}
