// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "bench/arrivals.h"
#include "traffic/sizes.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/order.h"

/* A port that carries this much of its speed is full. */
#define LINE_FILLED 0.9995
/* A sender that is too slow gives up time in small pieces; a host takes it in larger ones. */
#define HOST_STALL_NS 1e6

static uint64_t at_most(uint64_t value, uint64_t limit)
{
	return value < limit ? value : limit;
}

double stats_percentile_ns(const struct dctest_group *groups, size_t group_count,
			   const struct dctest_counters *bounds, double percent)
{
	double rank = (double)percentile_rank(bounds->received, percent), seen = 0;
	double value = (double)bounds->latency_min_ns;

	if (!bounds->received)
		return NAN;

	for (size_t i = 0; i < group_count; i++)
		seen += (double)groups[i].negative;
	for (unsigned int bin = 0; seen < rank && bin < DCTEST_HISTOGRAM_BINS - 1; bin++) {
		for (size_t i = 0; i < group_count; i++)
			seen += (double)groups[i].histogram[bin];
		value = (double)(dctest_bin_start_ns(bin) + dctest_bin_start_ns(bin + 1) - 1) / 2;
	}
	if (seen < rank)
		return (double)bounds->latency_max_ns;
	return fmin(fmax(value, (double)bounds->latency_min_ns), (double)bounds->latency_max_ns);
}

void stats_find_percentiles(struct delivery *delivery, const struct dctest_group *groups,
			    size_t group_count)
{
	delivery->latency_p50_ns = stats_percentile_ns(groups, group_count, &delivery->counters,
						       50);
	delivery->latency_p99_ns = stats_percentile_ns(groups, group_count, &delivery->counters,
						       99);
	/* Of a latency that two clocks made negative, 0 is within their error; the least may not be. */
	if (delivery->sync && delivery->counters.received) {
		double floor_ns = fmin((double)delivery->counters.latency_max_ns, 0);

		delivery->latency_p50_ns = fmax(delivery->latency_p50_ns, floor_ns);
		delivery->latency_p99_ns = fmax(delivery->latency_p99_ns, floor_ns);
	}
}

double stats_mean_latency_ns(const struct delivery *delivery)
{
	const struct dctest_counters *counters = &delivery->counters;
	double max_ns = (double)counters->latency_max_ns, frames = (double)counters->received;
	/* The percentile is the middle of its bin, and all but a hundredth are below that bin's end. */
	double most_ns = fmin(max_ns, delivery->latency_p99_ns + max_ns / 50);

	return most_ns * frames < (double)INT64_MAX ? (double)counters->latency_sum_ns / frames
						    : NAN;
}

static void count_path(struct delivery *delivery, const struct dctest_result *raw,
		       const struct dctest_path *path)
{
	const struct dctest_counters *counters = &path->counters;
	uint64_t missing = counters->sent - counters->received;

	delivery->counters = *counters;
	delivery->sync = path->sync;
	delivery->tester_dropped = at_most(raw->streams[path->stream].refused, missing);
	delivery->tx_frames = counters->sent - delivery->tester_dropped;
	delivery->lost = missing - delivery->tester_dropped;
	delivery->clock_error_ns = (double)(raw->clock_resolution_ns + path->sync_error_ns +
					    raw->ports[path->tx_port].tx_clock_error_ns +
					    raw->ports[path->rx_port].rx_clock_error_ns);

	/* A histogram that several paths share says nothing about one of them. */
	delivery->latency_p50_ns = NAN;
	delivery->latency_p99_ns = NAN;
	if (raw->group_count == raw->path_count)
		stats_find_percentiles(delivery, &raw->groups[path->group], 1);
}

/* A port does not know whose frames it dropped, so its paths share them as they miss frames. */
static void excuse_port_drops(struct stats *stats, unsigned int port, bool sending,
			      uint64_t dropped)
{
	const struct dctest_result *raw = stats->raw;
	uint64_t missing = 0;

	for (size_t i = 0; dropped && i < raw->path_count; i++) {
		if ((sending ? raw->paths[i].tx_port : raw->paths[i].rx_port) == port)
			missing += stats->paths[i].lost;
	}
	dropped = at_most(dropped, missing);

	for (size_t i = 0; dropped && i < raw->path_count; i++) {
		struct delivery *path = &stats->paths[i];
		uint64_t part;

		if ((sending ? raw->paths[i].tx_port : raw->paths[i].rx_port) != port)
			continue;
		part = (__uint128_t)dropped * path->lost / missing;
		missing -= path->lost;
		dropped -= part;
		path->lost -= part;
		path->tester_dropped += part;
	}
}

/* Those that the driver dropped without telling the sender. */
static uint64_t silent_tx_drops(const struct dctest_result *raw, unsigned int port)
{
	uint64_t dropped = raw->ports[port].link.tx_dropped;

	for (size_t i = 0; dropped && i < raw->path_count; i++) {
		if (raw->paths[i].tx_port == port)
			dropped -= at_most(raw->streams[raw->paths[i].stream].refused, dropped);
	}
	return dropped;
}

static void count_paths(struct stats *stats)
{
	const struct dctest_result *raw = stats->raw;

	for (size_t i = 0; i < raw->path_count; i++)
		count_path(&stats->paths[i], raw, &raw->paths[i]);
	for (unsigned int port = 0; port < raw->port_count; port++) {
		excuse_port_drops(stats, port, true, silent_tx_drops(raw, port));
		excuse_port_drops(stats, port, false, raw->ports[port].rx_dropped);
	}
}

static void count_deliveries(struct stats *stats)
{
	const struct dctest_result *raw = stats->raw;
	struct delivery *total = &stats->total;

	for (unsigned int port = 0; port < raw->port_count; port++) {
		stats->misdelivered += raw->ports[port].misdelivered;
		stats->pause_frames += link_pauses_in(&raw->ports[port].link);
		stats->held_device_back |= link_pauses_out(&raw->ports[port].link) > 0;
	}

	total->clock_error_ns = NAN;
	for (size_t i = 0; i < raw->path_count; i++) {
		struct delivery *path = &stats->paths[i];

		path->flows_with_loss = at_most(raw->paths[i].flows_with_loss, path->lost);
		dctest_counters_add(&total->counters, &path->counters);
		total->tx_frames += path->tx_frames;
		total->lost += path->lost;
		total->tester_dropped += path->tester_dropped;
		total->flows_with_loss += path->flows_with_loss;
		total->clock_error_ns = fmax(total->clock_error_ns, path->clock_error_ns);
		total->sync = total->sync ?: path->sync;
	}
	for (size_t i = 0; i < raw->group_count; i++)
		stats->negative_latencies += raw->groups[i].negative;
	stats_find_percentiles(total, raw->groups, raw->group_count);
}

double stats_intended_fps(const struct dctest_trial *trial, const struct dctest_schedule *schedule)
{
	double gap_s = 0;

	for (size_t i = 0; i < schedule->stream_count; i++) {
		const struct dctest_stream *stream = &trial->streams[schedule->streams[i]];
		struct frame_size size = frame_size_of(stream);

		if (schedule->wire_bps)
			gap_s += 1 / frame_size_fps(&size, schedule->wire_bps);
		if (schedule->gaps_ns)
			gap_s += schedule->gaps_ns[i] / NSEC_PER_SEC;
	}
	gap_s /= (double)schedule->stream_count;
	if (schedule->fps)
		gap_s += 1 / schedule->fps;
	if (schedule->burst)
		gap_s += schedule->burst_gap_ns / NSEC_PER_SEC / (double)schedule->burst;
	return gap_s ? 1 / gap_s : NAN;
}

/* Beside long idle times, bursts far too slow hardly change the mean rate. */
static bool bursts_were_slow(const struct dctest_schedule *schedule,
			     const struct dctest_schedule_result *done, double intended)
{
	double gap_ns;

	if (!schedule->burst || (!schedule->fps && !schedule->wire_bps))
		return false;
	gap_ns = NSEC_PER_SEC / intended - schedule->burst_gap_ns / (double)schedule->burst;
	return (double)done->stalled_ns > (double)done->sent * gap_ns * SHORTFALL_MAX;
}

static void count_schedule(struct stats *stats, const struct dctest_trial *trial, size_t index)
{
	const struct dctest_schedule_result *done = &stats->raw->schedules[index];
	const struct dctest_schedule *schedule = &trial->schedules[index];
	double end_ns = (double)(int64_t)(done->end_ns - stats->raw->start_ns);
	double window_ns = end_ns - (double)schedule->delay_ns;
	double intended = stats_intended_fps(trial, schedule), offered = 0;

	if (window_ns > 0)
		offered = (double)done->sent * NSEC_PER_SEC / window_ns;
	stats->duration_ns = fmax(stats->duration_ns, end_ns);
	stats->broadcasts += done->sent;
	stats->intended_fps += intended;
	stats->offered_fps += offered;
	if (done->stalls && !isnan(intended))
		stats->stall_fps += intended *
				    (double)at_most(done->stalled_ns, done->longest_gap_ns) /
				    window_ns;
	stats->obeys |= schedule->pause_speed_bps > 0;
	if (done->paused_ns >= stats->paused_ns) {
		stats->paused_ns = done->paused_ns;
		stats->obeyed_frames = done->pause_frames;
	}
	if (done->stalled_ns > stats->stalled_ns) {
		stats->stalls = done->stalls;
		stats->stalled_ns = done->stalled_ns;
	}

	/* Poisson gaps miss their mean by chance, and only time given up counts against them. */
	if (schedule->poisson)
		stats->fell_short |= (double)(done->stalled_ns + done->paused_ns) >
				     window_ns * SHORTFALL_MAX;
	else
		stats->fell_short |= !(offered >= intended * (1 - SHORTFALL_MAX));
	stats->fell_short |= bursts_were_slow(schedule, done, intended);
}

/* Unsigned streams, such as pause frames, are no part of the load unless they are all of it. */
static void count_load(struct stats *stats, const struct dctest_trial *trial)
{
	bool sends[DCTEST_PORTS_MAX] = {};
	uint64_t sent = 0, refused = 0;
	bool any_signed = false;

	for (size_t i = 0; i < trial->stream_count; i++)
		any_signed |= trial->streams[i].flows > 0;
	for (size_t i = 0; i < trial->schedule_count; i++) {
		if (!any_signed || trial->streams[trial->schedules[i].streams[0]].flows)
			count_schedule(stats, trial, i);
	}
	for (size_t i = 0; i < trial->stream_count; i++) {
		if (any_signed && !trial->streams[i].flows)
			continue;
		sent += stats->raw->streams[i].sent;
		refused += stats->raw->streams[i].refused;
		stats->flows += trial->streams[i].flows;
		stats->senders += !sends[trial->streams[i].tx_port];
		sends[trial->streams[i].tx_port] = true;
	}

	stats->broadcasts -= at_most(sent, stats->broadcasts);
	stats->tx_frames = sent - refused;
	if (refused)
		stats->offered_fps *= (double)stats->tx_frames / (double)sent;
	if (!stats->raw->path_count)
		stats->total.tester_dropped = refused;
}

/* Whether software other than the tester ran on the senders' cores. */
static bool shares_cpu(const struct stats *stats, const struct rig *rig)
{
	for (size_t i = 0; i < stats->raw->path_count; i++) {
		const struct dctest_path *path = &stats->raw->paths[i];
		const struct dctest_port_info *sender = &rig->ports[path->tx_port].info;

		if (sender->is_virtual && sender->peer_port != (int)path->rx_port)
			return true;
	}
	return false;
}

static bool fills_a_line(const struct stats *stats, const struct rig *rig,
			 const struct dctest_trial *trial)
{
	double tx_bps[DCTEST_PORTS_MAX] = {}, rx_bps[DCTEST_PORTS_MAX] = {};
	double seconds = stats->duration_ns / NSEC_PER_SEC;

	/* Judged by the intended load, since a small shortfall is allowed. */
	if (stats->intended_fps > stats->offered_fps)
		seconds *= stats->offered_fps / stats->intended_fps;

	for (size_t i = 0; i < trial->stream_count; i++) {
		const struct dctest_stream *stream = &trial->streams[i];
		struct frame_size size = frame_size_of(stream);
		double bps = (double)stats->raw->streams[i].sent / seconds /
			     frame_size_fps(&size, 1);

		tx_bps[stream->tx_port] += bps;
		for (size_t k = 0; k < stream->rx_port_count; k++)
			rx_bps[stream->rx_ports[k]] += bps;
	}
	for (unsigned int i = 0; i < rig->port_count; i++) {
		if (fmax(tx_bps[i], rx_bps[i]) >= rig_full_load_bps(rig, i) * LINE_FILLED)
			return true;
	}
	return false;
}

/* Whether the senders were too slow, as opposed to being held up now and then. */
static bool ran_flat_out(const struct stats *stats)
{
	double reached = fmax(stats->offered_fps, stats->settled_fps) / stats->intended_fps;

	if (isnan(reached) || reached < 0.1)
		return true;
	return reached < 0.9 && (double)stats->stalled_ns < HOST_STALL_NS * (double)stats->stalls;
}

static enum limited_by blame_shortfall(const struct stats *stats, const struct rig *rig)
{
	if (stats->paused_ns ? stats->paused_ns >= stats->stalled_ns : stats->pause_frames > 0)
		return LIMITED_BY_PAUSE;
	if (!stats->total.lost && shares_cpu(stats, rig) && ran_flat_out(stats))
		return LIMITED_BY_SHARED_CPU;
	return LIMITED_BY_TESTER;
}

bool stats_device_failed(const struct stats *stats)
{
	return stats->total.lost || stats->total.counters.corrupted || stats->queue_grew;
}

static enum limited_by find_limit(const struct stats *stats, const struct rig *rig,
				  const struct dctest_trial *trial)
{
	bool failed = stats_device_failed(stats);

	if (stats->total.tester_dropped || (failed && stats->held_device_back))
		return LIMITED_BY_TESTER;
	/* With no load intended, any that defeats the device was enough. */
	if (stats->fell_short && !(failed && isnan(stats->intended_fps)))
		return blame_shortfall(stats, rig);
	if (failed)
		return LIMITED_BY_DUT;
	return fills_a_line(stats, rig, trial) ? LIMITED_BY_LINE : LIMITED_BY_NOTHING;
}

static int check_possible(const struct rig *rig, const struct dctest_result *raw)
{
	for (size_t i = 0; i < raw->path_count; i++) {
		const struct dctest_path *path = &raw->paths[i];

		if (path->flows_overcounted || path->counters.received > path->counters.sent)
			return fail(
				EXIT_UNMEASURED,
				"%s received frames that %s never sent, so the trial is void; look for a device that rewrites payloads",
				rig->ports[path->rx_port].info.name,
				rig->ports[path->tx_port].info.name);
	}
	return 0;
}

int stats_compute(struct stats *stats, const struct rig *rig, const struct dctest_trial *trial,
		  struct dctest_result *raw)
{
	int err = check_possible(rig, raw);

	if (err) {
		dctest_result_free(raw);
		return err;
	}

	*stats = (struct stats){ .raw = raw };
	stats->paths = xcalloc(raw->path_count, sizeof(*stats->paths));
	count_paths(stats);
	stats_sum_up(stats, rig, trial);
	return 0;
}

void stats_sum_up(struct stats *stats, const struct rig *rig, const struct dctest_trial *trial)
{
	count_deliveries(stats);
	count_load(stats, trial);
	arrivals_analyse(stats, rig);
	stats->limited_by = find_limit(stats, rig, trial);
}

void stats_release(struct stats *stats)
{
	samples_release(stats);
	dctest_result_free(stats->raw);
	free(stats->paths);
}

static double loss_ratio(const struct delivery *delivery)
{
	uint64_t spoilt = delivery->lost + delivery->counters.corrupted;

	return delivery->tx_frames ? (double)spoilt / (double)delivery->tx_frames : 0;
}

double stats_loss_ratio(const struct stats *stats)
{
	return loss_ratio(&stats->total);
}

double stats_worst_loss_ratio(const struct stats *stats)
{
	double worst = 0;

	for (size_t i = 0; i < stats->raw->path_count; i++)
		worst = fmax(worst, loss_ratio(&stats->paths[i]));
	return worst;
}

enum limited_by stats_shortfall(const struct stats *stats)
{
	if (stats->limited_by == LIMITED_BY_DUT || stats->limited_by == LIMITED_BY_LINE)
		return LIMITED_BY_NOTHING;
	return stats->limited_by;
}
