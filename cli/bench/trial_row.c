// SPDX-License-Identifier: GPL-2.0
/* A trial's statistics as a row of the result. */
#include <math.h>

#include "bench/stats.h"
#include "report/percentiles.h"

#define FAULT	(COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)
#define LATENCY (FAULT | COLUMN_CLOCKED)
#define RATE	(COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

const struct column delivery_columns[] = {
	COLUMN("tx_frames", "Sent", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("rx_frames", "Received", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("lost", "Lost", UNIT_COUNT, COLUMN_SHOW | FAULT),
	COLUMN("loss_percent", "Loss", UNIT_PERCENT, COLUMN_SHOW_IF_NONZERO | FAULT),
	COLUMN("duplicated", "Duplicated", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | FAULT),
	COLUMN("reordered", "Reordered", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | FAULT),
	COLUMN("corrupted", "Corrupted", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | FAULT),
	COLUMN("too_late", "Too late", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | FAULT),
	COLUMN("tester_dropped", "Tester dropped", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("flows", "Flows", UNIT_COUNT, 0),
	COLUMN("flows_with_loss", "Flows with loss", UNIT_COUNT, FAULT),
	COLUMN("latency_min_ns", "Latency min", UNIT_NS, LATENCY),
	COLUMN("latency_mean_ns", "Latency mean", UNIT_NS, COLUMN_SHOW_IF_SET | LATENCY),
	COLUMN("latency_p50_ns", "Latency p50", UNIT_NS, LATENCY),
	COLUMN("latency_p99_ns", "Latency p99", UNIT_NS, COLUMN_SHOW_IF_SET | LATENCY),
	COLUMN("latency_max_ns", "Latency max", UNIT_NS, LATENCY),
	COLUMN("jitter_ns", "Jitter", UNIT_NS, LATENCY),
	COLUMN("latency_definition", "Definition", UNIT_TEXT, 0),
	COLUMN("clock", "Clock", UNIT_TEXT, 0),
	COLUMN("clock_error_ns", "Clock error", UNIT_NS, 0),
	COLUMN_INCLUDE(sample_columns),
	{}
};

static const struct column path_columns[] = { COLUMN("tx_port", "From", UNIT_TEXT, COLUMN_SHOW),
					      COLUMN("rx_port", "To", UNIT_TEXT, COLUMN_SHOW),
					      COLUMN_INCLUDE(delivery_columns),
					      {} };

const struct column trial_columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("duration_s", "Duration", UNIT_SECONDS, 0),
	COLUMN("intended_fps", "Intended", UNIT_FPS, 0),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN("offered_port_fps", "Per port", UNIT_FPS, COLUMN_SHOW),
	COLUMN("forwarding_fps", "Forwarded", UNIT_FPS, COLUMN_SHOW | RATE),
	COLUMN_INCLUDE(delivery_columns),
	COLUMN("broadcast_frames", "Broadcasts", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("misdelivered", "Misdelivered", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | FAULT),
	COLUMN("negative_latencies", "Negative latencies", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("sustained", "Sustained", UNIT_BOOL, COLUMN_HIGHER_IS_BETTER | COLUMN_NEEDS_LOAD),
	COLUMN("rx_pause_frames", "Pause frames", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("obeyed_pause_frames", "Pauses obeyed", UNIT_COUNT, 0),
	COLUMN("paused_ns", "Paused", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN("stalls", "Stalls", UNIT_COUNT, 0),
	COLUMN("stalled_ns", "Stalled", UNIT_NS, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN_SUB_ROWS("paths", path_columns),
	{}
};

const char *limited_by_name(enum limited_by limit)
{
	static const char *const names[] = {
		[LIMITED_BY_DUT] = "dut",	[LIMITED_BY_LINE] = "line",
		[LIMITED_BY_TESTER] = "tester", [LIMITED_BY_SHARED_CPU] = "shared-cpu",
		[LIMITED_BY_PAUSE] = "pause",
	};

	return names[limit];
}

const char *software_clock_name(enum dctest_sync sync)
{
	static const char *const names[] = {
		[DCTEST_SYNC_NONE] = "software",
		[DCTEST_SYNC_ESTIMATED] = "software-estimated",
		[DCTEST_SYNC_PTP] = "software-ptp",
	};

	return names[sync];
}

double stats_hosts_error_ns(const struct stats *stats)
{
	double port_ns = 0, path_ns = 0;

	for (size_t i = 0; i < stats->raw->port_count; i++)
		port_ns = fmax(port_ns, (double)stats->raw->ports[i].host_error_ns);
	for (size_t i = 0; i < stats->raw->path_count; i++)
		path_ns = fmax(path_ns, (double)stats->raw->paths[i].sync_error_ns);
	return 2 * port_ns + path_ns;
}

static void report_latency(struct row *row, const struct stats *stats,
			   const struct delivery *delivery)
{
	const struct dctest_counters *counters = &delivery->counters;
	double excess_ns = stats->latency_excess_ns;

	if (stats->untimed)
		return;
	/* The clock is read before a frame's first bit leaves and after its last has arrived. */
	row_set_text(row, "latency_definition", stats->latency_definition ?: "FILO");
	if (delivery->hardware.taken) {
		samples_report(row, &delivery->hardware, excess_ns);
		return;
	}
	row_set_text(row, "clock", software_clock_name(delivery->sync));
	if (!counters->received)
		return;

	row_set_double(row, "clock_error_ns", delivery->clock_error_ns);
	row_set_double(row, "latency_min_ns", (double)counters->latency_min_ns - excess_ns);
	row_set_double(row, "latency_mean_ns", stats_mean_latency_ns(delivery) - excess_ns);
	row_set_double(row, "latency_p50_ns", delivery->latency_p50_ns - excess_ns);
	row_set_double(row, "latency_p99_ns", delivery->latency_p99_ns - excess_ns);
	row_set_double(row, "latency_max_ns", (double)counters->latency_max_ns - excess_ns);
	row_set_double(row, "jitter_ns",
		       (double)counters->jitter_sum_ns / (double)counters->jitter_samples);
}

void delivery_report(struct row *row, const struct stats *stats, const struct delivery *delivery)
{
	const struct dctest_counters *counters = &delivery->counters;

	row_set_u64(row, "rx_frames", counters->received);
	row_set_u64(row, "lost", delivery->lost);
	row_set_double(row, "loss_percent",
		       100 * (double)delivery->lost / (double)delivery->tx_frames);
	row_set_u64(row, "duplicated", counters->duplicated);
	row_set_u64(row, "reordered", counters->reordered);
	row_set_u64(row, "corrupted", counters->corrupted);
	row_set_u64(row, "too_late", counters->too_late);
	row_set_u64(row, "flows_with_loss", delivery->flows_with_loss);
	report_latency(row, stats, delivery);
}

static void report_paths(struct row *row, const struct rig *rig, const struct stats *stats)
{
	for (size_t i = 0; i < stats->raw->path_count; i++) {
		const struct dctest_path *path = &stats->raw->paths[i];
		struct row *sub_row = row_add_sub_row(row, "paths");

		row_set_text(sub_row, "tx_port", rig->ports[path->tx_port].info.name);
		row_set_text(sub_row, "rx_port", rig->ports[path->rx_port].info.name);
		row_set_u64(sub_row, "tx_frames", stats->paths[i].tx_frames);
		row_set_u64(sub_row, "tester_dropped", stats->paths[i].tester_dropped);
		row_set_u64(sub_row, "flows", path->flows);
		delivery_report(sub_row, stats, &stats->paths[i]);
	}
}

static bool pauses_hidden(const struct rig *rig)
{
	for (unsigned int i = 0; i < rig->port_count; i++) {
		if (rig_port_hides_pauses(&rig->ports[i]))
			return true;
	}
	return false;
}

void stats_report(struct row *row, const struct rig *rig, const struct stats *stats)
{
	row_set_double(row, "duration_s", stats->duration_ns / NSEC_PER_SEC);
	row_set_double(row, "intended_fps", stats->intended_fps);
	row_set_double(row, "offered_fps", stats->offered_fps);
	row_set_double(row, "offered_port_fps", stats->offered_fps / stats->senders);
	row_set_u64(row, "tx_frames", stats->tx_frames);
	row_set_u64(row, "tester_dropped", stats->total.tester_dropped);
	row_set_u64(row, "broadcast_frames", stats->broadcasts);
	row_set_u64(row, "flows", stats->flows);
	if (stats->pause_frames || !pauses_hidden(rig))
		row_set_u64(row, "rx_pause_frames", stats->pause_frames);
	if (stats->obeys && (stats->obeyed_frames || !stats->pause_frames)) {
		row_set_u64(row, "obeyed_pause_frames", stats->obeyed_frames);
		row_set_u64(row, "paused_ns", stats->paused_ns);
	}
	row_set_u64(row, "stalls", stats->stalls);
	row_set_u64(row, "stalled_ns", stats->stalled_ns);
	row_set_text(row, "limited_by", limited_by_name(stats->limited_by));

	/* With no port to receive them, nothing is known of the frames' fate. */
	if (!stats->raw->path_count)
		return;

	row_set_double(row, "forwarding_fps", stats->forwarding_fps);
	row_set_u64(row, "misdelivered", stats->misdelivered);
	row_set_u64(row, "negative_latencies", stats->negative_latencies);
	row_set_bool(row, "sustained", !stats_device_failed(stats));
	delivery_report(row, stats, &stats->total);
	clock_check(rig, stats);
	report_paths(row, rig, stats);
}

double stats_latency_ns(const struct stats *stats, double percent)
{
	const struct dctest_counters *counters = &stats->total.counters;
	double filo_ns;

	if (stats->total.hardware.taken)
		filo_ns = samples_percentile_ns(&stats->total.hardware, percent);
	else if (counters->received && (percent == 0 || percent == 100))
		filo_ns = (double)(percent ? counters->latency_max_ns : counters->latency_min_ns);
	else
		filo_ns = stats_percentile_ns(stats->raw->groups, stats->raw->group_count, counters,
					      percent);
	return filo_ns - stats->latency_excess_ns;
}

static double latency_at(const void *stats, double percent)
{
	return stats_latency_ns(stats, percent);
}

void stats_report_percentiles(struct row *row, const struct stats *stats)
{
	const struct delivery *total = &stats->total;

	/* Whatever withheld the median withholds the rest. */
	if (!isnan(row_get_number(row, "latency_p50_ns")))
		percentiles_report(row,
				   total->hardware.taken ? total->hardware.count
							 : total->counters.received,
				   latency_at, stats);
}
