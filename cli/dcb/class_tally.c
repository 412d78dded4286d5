// SPDX-License-Identifier: GPL-2.0
/* What one class did in a trial, over all its senders. */
#include <math.h>
#include <stdlib.h>

#include "dcb/class_bench.h"
#include "util/alloc.h"

/* Of a trial: the start, in which queues fill. */
#define SETTLING 0.125

#define FAULT	(COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)
#define LATENCY (FAULT | COLUMN_CLOCKED)

const struct column class_tally_columns[] = {
	COLUMN("intended_fps", "Intended", UNIT_FPS, COLUMN_SHOW),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN("tx_frames", "Sent", UNIT_COUNT, 0),
	COLUMN("rx_frames", "Received", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("lost", "Lost", UNIT_COUNT, COLUMN_SHOW | FAULT),
	COLUMN("loss_percent", "Loss", UNIT_PERCENT, FAULT),
	COLUMN("reordered", "Reordered", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | FAULT),
	COLUMN("tester_dropped", "Tester dropped", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("latency_min_ns", "Latency min", UNIT_NS, LATENCY),
	COLUMN("latency_mean_ns", "Latency mean", UNIT_NS, COLUMN_SHOW | LATENCY),
	COLUMN("latency_max_ns", "Latency max", UNIT_NS, LATENCY),
	COLUMN("jitter_ns", "Jitter", UNIT_NS, LATENCY),
	COLUMN("latency_definition", "Definition", UNIT_TEXT, 0),
	COLUMN("clock", "Clock", UNIT_TEXT, 0),
	COLUMN("clock_error_ns", "Clock error", UNIT_NS, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

static void add_delivery(struct delivery *total, const struct delivery *part)
{
	dctest_counters_add(&total->counters, &part->counters);
	total->tx_frames += part->tx_frames;
	total->lost += part->lost;
	total->tester_dropped += part->tester_dropped;
	total->clock_error_ns = fmax(total->clock_error_ns, part->clock_error_ns);
}

static void add_sender(struct class_tally *tally, const struct class_bench *own,
		       const struct stats *stats, size_t number)
{
	const struct dctest_schedule_result *done = &stats->raw->schedules[number];
	const struct dctest_port_result *port = &stats->raw->ports[done->port];
	const struct dctest_schedule *schedule = &own->schedules[number];
	uint64_t counted = port->link.rx_pfc_frames[schedule->priority] +
			   port->link.rx_pause_frames;
	double duration_ns = (double)schedule->duration_ns;
	bool late = (double)done->stalled_ns >
		    (duration_ns - (double)done->paused_ns) * SHORTFALL_MAX;
	bool nic_obeyed = counted && port->tx_blocked && !done->pause_frames;

	tally->intended_fps += stats_intended_fps(&own->trial, schedule);
	tally->offered_fps += (double)stats->paths[number].tx_frames * NSEC_PER_SEC / duration_ns;
	tally->obeyed_frames += done->pause_frames;
	tally->counted_frames += counted;
	tally->pauses_visible &= port->link.counts_pfc ||
				 own->bench.rig.ports[done->port].info.is_virtual;
	tally->held_back |= done->paused_ns || nic_obeyed;
	tally->paused_ns += (double)done->paused_ns;
	/* The idle path contains the tester's own way out and way in. */
	tally->in_flight_ns = fmax(tally->in_flight_ns,
				   (double)(done->catch_up_ns +
					    own->workloads[schedule->priority].idle_delay_ns));
	tally->fell_short |= late && !nic_obeyed;
}

struct class_tally class_trial_tally(const struct class_bench *own, const struct stats *stats,
				     unsigned int priority)
{
	struct class_tally tally = { .pauses_visible = true };
	unsigned int senders = 0;

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		if (own->schedules[i].priority != priority)
			continue;
		add_delivery(&tally.delivery, &stats->paths[i]);
		add_sender(&tally, own, stats, i);
		senders++;
	}
	tally.paused_ns /= senders ?: 1;
	return tally;
}

double class_trial_output_fps(const struct class_bench *own, const struct stats *stats,
			      unsigned int priority)
{
	const struct dctest_result *raw = stats->raw;
	size_t end = own->bench.duration_ns / raw->bucket_ns;
	size_t first = (size_t)ceil((double)end * SETTLING);
	bool *counted = xcalloc(raw->group_count, sizeof(*counted));
	double frames = 0;

	if (end >= DCTEST_BUCKETS)
		end = DCTEST_BUCKETS - 1;
	for (size_t i = 0; i < raw->path_count; i++) {
		unsigned int group = raw->paths[i].group;

		if (own->schedules[i].priority != priority || counted[group])
			continue;
		counted[group] = true;
		for (size_t bucket = first; bucket < end; bucket++)
			frames += (double)raw->groups[group].buckets[bucket].frames;
	}
	free(counted);
	return frames * NSEC_PER_SEC / (double)((end - first) * raw->bucket_ns);
}

static enum limited_by find_limit(const struct class_tally *tally)
{
	if (tally->fell_short || tally->delivery.tester_dropped)
		return LIMITED_BY_TESTER;
	if (tally->held_back)
		return LIMITED_BY_PAUSE;
	return tally->delivery.lost ? LIMITED_BY_DUT : LIMITED_BY_NOTHING;
}

void class_tally_report(struct row *row, const struct class_tally *tally)
{
	const struct delivery *delivery = &tally->delivery;
	const struct dctest_counters *counters = &delivery->counters;

	row_set_double(row, "intended_fps", tally->intended_fps);
	row_set_double(row, "offered_fps", tally->offered_fps);
	row_set_u64(row, "tx_frames", delivery->tx_frames);
	row_set_u64(row, "rx_frames", counters->received);
	row_set_u64(row, "lost", delivery->lost);
	row_set_double(row, "loss_percent",
		       100 * (double)delivery->lost / (double)delivery->tx_frames);
	row_set_u64(row, "reordered", counters->reordered);
	row_set_u64(row, "tester_dropped", delivery->tester_dropped);
	row_set_text(row, "limited_by", limited_by_name(find_limit(tally)));
	row_set_text(row, "latency_definition", "FILO");
	row_set_text(row, "clock", "software");
	if (!counters->received)
		return;

	row_set_double(row, "clock_error_ns", delivery->clock_error_ns);
	row_set_s64(row, "latency_min_ns", counters->latency_min_ns);
	row_set_double(row, "latency_mean_ns",
		       (double)counters->latency_sum_ns / (double)counters->received);
	row_set_s64(row, "latency_max_ns", counters->latency_max_ns);
	row_set_double(row, "jitter_ns",
		       (double)counters->jitter_sum_ns / (double)counters->jitter_samples);
}
