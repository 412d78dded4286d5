// SPDX-License-Identifier: GPL-2.0
/* Repeats of one trial as if they were one long one. Counters in time buckets are the first's. */
#include <math.h>

#include "bench/stats.h"

static void add_delivery(struct delivery *all, const struct delivery *repeat)
{
	dctest_counters_add(&all->counters, &repeat->counters);
	samples_absorb(&all->hardware, &repeat->hardware);
	all->tx_frames += repeat->tx_frames;
	all->lost += repeat->lost;
	all->tester_dropped += repeat->tester_dropped;
	if (repeat->flows_with_loss > all->flows_with_loss)
		all->flows_with_loss = repeat->flows_with_loss;
	all->clock_error_ns = fmax(all->clock_error_ns, repeat->clock_error_ns);
}

static void add_deliveries(struct stats *all, const struct stats *repeat)
{
	struct dctest_result *raw = all->raw;

	for (size_t i = 0; i < raw->group_count; i++) {
		raw->groups[i].negative += repeat->raw->groups[i].negative;
		for (size_t bin = 0; bin < DCTEST_HISTOGRAM_BINS; bin++)
			raw->groups[i].histogram[bin] += repeat->raw->groups[i].histogram[bin];
	}
	for (size_t i = 0; i < raw->path_count; i++) {
		add_delivery(&all->paths[i], &repeat->paths[i]);
		if (raw->group_count == raw->path_count)
			stats_find_percentiles(&all->paths[i], &raw->groups[raw->paths[i].group],
					       1);
	}
	add_delivery(&all->total, &repeat->total);
	stats_find_percentiles(&all->total, raw->groups, raw->group_count);
}

static void add_load(struct stats *all, const struct stats *repeat)
{
	double weight = repeat->duration_ns / (all->duration_ns + repeat->duration_ns);

	all->duration_ns += repeat->duration_ns;
	all->offered_fps += weight * (repeat->offered_fps - all->offered_fps);
	all->forwarding_fps += weight * (repeat->forwarding_fps - all->forwarding_fps);
	all->tx_frames += repeat->tx_frames;
	all->broadcasts += repeat->broadcasts;
	all->stalls += repeat->stalls;
	all->stalled_ns += repeat->stalled_ns;
	all->paused_ns += repeat->paused_ns;
	all->obeyed_frames += repeat->obeyed_frames;
	all->obeys |= repeat->obeys;
	all->fell_short |= repeat->fell_short;
}

void stats_absorb(struct stats *all, struct stats *repeat)
{
	if (!all->raw) {
		*all = *repeat;
		return;
	}
	add_deliveries(all, repeat);
	add_load(all, repeat);
	all->misdelivered += repeat->misdelivered;
	all->negative_latencies += repeat->negative_latencies;
	all->pause_frames += repeat->pause_frames;
	all->queue_grew |= repeat->queue_grew;

	/* The tester's failing outranks the device's, and that outranks none. */
	if (!stats_shortfall(all) &&
	    (stats_shortfall(repeat) || repeat->limited_by == LIMITED_BY_DUT))
		all->limited_by = repeat->limited_by;
	stats_release(repeat);
}
