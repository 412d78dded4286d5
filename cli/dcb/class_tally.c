// SPDX-License-Identifier: GPL-2.0
/* What one class did in a trial, over all its senders. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "dcb/class_bench.h"
#include "util/alloc.h"

/* Of a trial: the start, in which queues fill. */
#define SETTLING 0.125
/* The stretches of a trial whose last two show whether the delay still rises. */
#define STRETCHES 8

const struct column class_tally_columns[] = {
	COLUMN("intended_fps", "Intended", UNIT_FPS, COLUMN_SHOW),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN("forwarding_fps", "Output", UNIT_FPS, COLUMN_SHOW | COLUMN_NEEDS_LOAD),
	COLUMN_INCLUDE(delivery_columns),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

static void add_delivery(struct delivery *total, const struct delivery *part)
{
	dctest_counters_add(&total->counters, &part->counters);
	total->tx_frames += part->tx_frames;
	total->lost += part->lost;
	total->flows_with_loss += part->flows_with_loss;
	total->tester_dropped += part->tester_dropped;
	total->clock_error_ns = fmax(total->clock_error_ns, part->clock_error_ns);
	total->sync = total->sync ?: part->sync;
}

/* A NIC's count of PAUSE frames may include PFC frames, so it proves nothing beside those. */
static uint64_t counted_link_frames(const struct dctest_link_counters *link)
{
	return link_pauses_in(link) == link->rx_pause_frames ? link->rx_pause_frames : 0;
}

static void add_sender(struct class_tally *tally, const struct class_bench *own,
		       const struct stats *stats, size_t number)
{
	const struct dctest_schedule_result *done = &stats->raw->schedules[number];
	const struct dctest_port_result *port = &stats->raw->ports[done->port];
	const struct dctest_schedule *schedule = &own->schedules[number];
	uint64_t counted = port->link.rx_pfc_frames[schedule->priority];
	double duration_ns = (double)schedule->duration_ns;
	bool late = (double)done->stalled_ns >
		    (duration_ns - (double)done->paused_ns) * SHORTFALL_MAX;
	bool nic_obeyed = (counted || port->link.rx_pause_frames) && port->tx_blocked &&
			  !done->pause_frames;

	tally->intended_fps += stats_intended_fps(&own->trial, schedule);
	tally->offered_fps += (double)stats->paths[number].tx_frames * NSEC_PER_SEC / duration_ns;
	tally->obeyed_frames += done->pause_frames - done->link_pause_frames;
	tally->link_frames += done->link_pause_frames ?: counted_link_frames(&port->link);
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

static struct dctest_bucket sum_buckets(const struct dctest_group *arrivals, size_t first,
					size_t end)
{
	struct dctest_bucket sum = {};

	for (size_t i = first; i < end; i++) {
		sum.frames += arrivals->buckets[i].frames;
		sum.latency_sum_ns += arrivals->buckets[i].latency_sum_ns;
	}
	return sum;
}

static double mean_delay_ns(const struct dctest_group *arrivals, size_t first, size_t end)
{
	struct dctest_bucket sum = sum_buckets(arrivals, first, end);

	return (double)sum.latency_sum_ns / (double)sum.frames;
}

static void read_output(struct class_tally *tally, const struct dctest_group *arrivals,
			uint64_t bucket_ns, uint64_t duration_ns)
{
	size_t end = MIN(duration_ns / bucket_ns, DCTEST_BUCKETS - 1);
	size_t first = (size_t)ceil((double)end * SETTLING), stretch = end / STRETCHES;

	tally->output_fps = (double)sum_buckets(arrivals, first, end).frames * NSEC_PER_SEC /
			    (double)((end - first) * bucket_ns);
	tally->final_delay_ns = mean_delay_ns(arrivals, end - stretch, end);
	tally->delay_rise_ns = tally->final_delay_ns -
			       mean_delay_ns(arrivals, end - 2 * stretch, end - stretch);
}

struct class_tally class_trial_tally(const struct class_bench *own, const struct stats *stats,
				     unsigned int priority)
{
	const struct dctest_result *raw = stats->raw;
	bool *counted = xcalloc(raw->group_count, sizeof(*counted));
	struct class_tally tally = { .stats = stats, .pauses_visible = true };
	struct dctest_group arrivals = {};
	unsigned int senders = 0;

	for (size_t i = 0; i < raw->path_count; i++) {
		unsigned int group = raw->paths[i].group;

		if (own->schedules[i].priority != priority)
			continue;
		add_delivery(&tally.delivery, &stats->paths[i]);
		add_sender(&tally, own, stats, i);
		tally.flows += raw->paths[i].flows;
		senders++;
		if (!counted[group])
			dctest_group_add(&arrivals, &raw->groups[group]);
		counted[group] = true;
	}
	free(counted);

	stats_find_percentiles(&tally.delivery, &arrivals, 1);
	read_output(&tally, &arrivals, raw->bucket_ns, own->bench.duration_ns);
	tally.marked = arrivals.marked;
	tally.paused_ns /= senders ?: 1;
	return tally;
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
	row_set_double(row, "intended_fps", tally->intended_fps);
	row_set_double(row, "offered_fps", tally->offered_fps);
	row_set_double(row, "forwarding_fps", tally->output_fps);
	row_set_u64(row, "tx_frames", tally->delivery.tx_frames);
	row_set_u64(row, "tester_dropped", tally->delivery.tester_dropped);
	row_set_u64(row, "flows", tally->flows);
	row_set_text(row, "limited_by", limited_by_name(find_limit(tally)));
	delivery_report(row, tally->stats, &tally->delivery);
}
