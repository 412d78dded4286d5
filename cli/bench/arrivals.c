// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "bench/arrivals.h"
#include "util/alloc.h"
#include "util/order.h"

#define CLOCK_SKEW 200e-6
/* How far the least delay through software wanders with caches and scheduling. */
#define SOFTWARE_NOISE_NS  200e3
#define CLOCK_NOISE_MAX_NS 1e6
#define RATE_NOISE	   0.002
#define SLICES		   8
#define EIGHTH		   0.125

/* The arrivals of one group. Times count from the trial's start. */
struct timeline {
	const struct dctest_bucket *buckets;
	double bucket_ns;
	double duration_ns; /* of sending */
	double delay_ns;    /* the least */
	double last_ns;
	double noise_ns; /* a change in delay that means nothing */
	uint64_t frames;
	unsigned int rx_port;
};

static double median(double *values, size_t count)
{
	sort_doubles(values, count);
	return count ? values[count / 2] : 0;
}

/* When frames sent at @part of the trial arrive, if they meet no queue. */
static double arrival_ns(const struct timeline *line, double part)
{
	return line->delay_ns + part * line->duration_ns;
}

static int bucket_at(const struct timeline *line, double time_ns)
{
	return (int)fmin(time_ns / line->bucket_ns, DCTEST_BUCKETS - 1);
}

static double frames_after(const struct timeline *line, double time_ns)
{
	int first = bucket_at(line, time_ns);
	double start_ns = first * line->bucket_ns, end_ns = start_ns + line->bucket_ns;
	double frames;

	if (line->last_ns <= time_ns)
		return 0;
	if (first == DCTEST_BUCKETS - 1 || line->last_ns < end_ns)
		end_ns = line->last_ns;
	start_ns = fmax(start_ns, line->delay_ns);

	frames = (double)line->buckets[first].frames * (end_ns - time_ns) / (end_ns - start_ns);
	for (int i = first + 1; i < DCTEST_BUCKETS; i++)
		frames += (double)line->buckets[i].frames;
	return frames;
}

/* The least delay in a stretch of the trial, which no stall can raise. NaN with no frames. */
static double least_delay_ns(const struct timeline *line, double from, double length)
{
	int last = bucket_at(line, arrival_ns(line, from + length));
	double least = NAN;

	for (int i = bucket_at(line, arrival_ns(line, from)); i <= last; i++) {
		if (line->buckets[i].frames)
			least = fmin(least, (double)line->buckets[i].latency_min_ns);
	}
	return least;
}

/* The usual change in the least delay from one bucket to the next. */
static double wander_ns(const struct timeline *line)
{
	double changes[DCTEST_BUCKETS];
	size_t count = 0;

	for (int i = 1; i < DCTEST_BUCKETS; i++) {
		const struct dctest_bucket *now = &line->buckets[i], *before = now - 1;

		if (now->frames && before->frames)
			changes[count++] =
				fabs((double)(now->latency_min_ns - before->latency_min_ns));
	}
	return median(changes, count);
}

/* The growth in delay from @from to the last eighth, or 0 if skew and noise explain it. */
static double growth_ns(const struct timeline *line, double from)
{
	double growth = least_delay_ns(line, 1 - EIGHTH, EIGHTH) -
			least_delay_ns(line, from, EIGHTH);

	return growth > CLOCK_SKEW * line->duration_ns * (1 - from) + line->noise_ns ? growth : 0;
}

/* Not so if the trial took far longer than planned, or is brief beside the path's delay. */
static bool buckets_show_course(const struct timeline *line)
{
	return arrival_ns(line, 1 - EIGHTH / 2) < line->bucket_ns * (DCTEST_BUCKETS - 1) &&
	       line->bucket_ns < line->duration_ns * EIGHTH / 4;
}

/* The queue that a late stall leaves behind has grown too, but is shrinking at the end. */
static bool grew_to_the_end(const struct timeline *line)
{
	double half = EIGHTH / 2;

	if (!buckets_show_course(line))
		return line->last_ns > arrival_ns(line, 1 + EIGHTH) + line->noise_ns;
	if (least_delay_ns(line, 1 - half, half) <= least_delay_ns(line, 1 - EIGHTH, half))
		return false;
	return growth_ns(line, 3 * EIGHTH) && growth_ns(line, 5 * EIGHTH);
}

/* A large clock error is one stall, which raises the least delay only of a stretch that it fills. */
static double clock_noise_ns(double error_ns, double duration_ns)
{
	return error_ns > duration_ns * EIGHTH / 2 ? error_ns : fmin(error_ns, CLOCK_NOISE_MAX_NS);
}

/*
 * Frames that make up for lateness wait in the sender's own ring, and on a line that is nearly full
 * they leave a queue there for good. The software clock sees that as the device's delay.
 */
static double own_queue_ns(const struct stats *stats, const struct rig *rig, unsigned int port)
{
	const struct dctest_result *raw = stats->raw;
	double bytes = 0, frames = 0, catch_up_ns = 0, idle;

	for (size_t i = 0; i < raw->schedule_count; i++) {
		if (raw->schedules[i].port != port)
			continue;
		bytes += (double)raw->schedules[i].bytes;
		frames += (double)raw->schedules[i].sent;
		catch_up_ns = fmax(catch_up_ns, (double)raw->schedules[i].catch_up_ns);
	}
	if (rig->ports[port].info.is_virtual)
		return 0;

	/* A stall idles the line too, but only once. Other idle time drains the queue. */
	idle = 1 - 8e9 * (bytes + DCTEST_WIRE_OVERHEAD * frames) / (double)rig_wire_bps(rig, port) /
			   (stats->duration_ns - (double)stats->stalled_ns);
	return idle * stats->duration_ns * EIGHTH / 2 < catch_up_ns ? catch_up_ns : 0;
}

static void allow_for_own_queues(struct stats *stats, const struct rig *rig)
{
	double queue_ns[DCTEST_PORTS_MAX];

	for (unsigned int i = 0; i < rig->port_count; i++)
		queue_ns[i] = own_queue_ns(stats, rig, i);
	for (size_t i = 0; i < stats->raw->path_count; i++) {
		struct delivery *path = &stats->paths[i];

		path->clock_error_ns += queue_ns[stats->raw->paths[i].tx_port];
		stats->total.clock_error_ns = fmax(stats->total.clock_error_ns,
						   path->clock_error_ns);
	}
}

static struct timeline *draw_timelines(const struct stats *stats, const struct rig *rig)
{
	const struct dctest_result *raw = stats->raw;
	struct timeline *lines = xcalloc(raw->group_count, sizeof(*lines));
	double *port_frames = xcalloc(raw->port_count, sizeof(*port_frames));

	for (size_t i = 0; i < raw->path_count; i++) {
		const struct dctest_path *path = &raw->paths[i];
		struct timeline *line = &lines[path->group];
		double delay_ns = fmax((double)path->counters.latency_min_ns, 0);
		/* Two hosts' clocks may move from one end of their bound to the other. */
		double swing_ns = 2 * (double)path->sync_error_ns;

		if (!path->counters.received)
			continue;
		line->delay_ns = line->frames ? fmin(line->delay_ns, delay_ns) : delay_ns;
		line->last_ns = fmax(line->last_ns,
				     (double)(path->counters.last_ns - raw->start_ns));
		line->noise_ns =
			fmax(line->noise_ns,
			     clock_noise_ns(stats->paths[i].clock_error_ns, stats->duration_ns) +
				     own_queue_ns(stats, rig, path->tx_port) + swing_ns);
		line->frames += path->counters.received;
		line->rx_port = path->rx_port;
		port_frames[path->rx_port] += (double)path->counters.received;
	}

	for (size_t i = 0; i < raw->group_count; i++) {
		struct timeline *line = &lines[i];

		line->buckets = raw->groups[i].buckets;
		line->bucket_ns = (double)raw->bucket_ns;
		line->duration_ns = stats->duration_ns;
		if (!line->frames)
			continue;
		/* A queue that has not grown by a whole frame has not grown. */
		line->noise_ns += line->duration_ns / port_frames[line->rx_port] +
				  4 * wander_ns(line);
		if (rig->ports[line->rx_port].info.is_virtual)
			line->noise_ns += SOFTWARE_NOISE_NS;
	}
	free(port_frames);
	return lines;
}

/* The frames that the device forwarded while the senders ran. */
static double forwarded_frames(const struct timeline *line, bool overloaded)
{
	if (overloaded || !buckets_show_course(line))
		return (double)line->frames - frames_after(line, arrival_ns(line, 1));
	/* A stall delays the last frames too; only a standing queue raises the least delay. */
	return (double)line->frames / (1 + growth_ns(line, 0) / line->duration_ns);
}

/* A token bucket is spent in the first half, and a stall spoils only a few slices. */
static void settle(struct stats *stats, const struct timeline *lines, size_t line_count)
{
	double frames[SLICES] = {}, half_s = stats->duration_ns / 2 / NSEC_PER_SEC;
	double usual, sum = 0, ports = 0;
	bool counted[DCTEST_PORTS_MAX] = {};
	int kept = 0;

	for (const struct timeline *line = lines; line < lines + line_count; line++) {
		if (!line->frames)
			continue;
		for (int i = 0; i < SLICES; i++)
			frames[i] += frames_after(line, arrival_ns(line, 0.5 + 0.5 * i / SLICES)) -
				     frames_after(line,
						  arrival_ns(line, 0.5 + 0.5 * (i + 1) / SLICES));
		ports += !counted[line->rx_port];
		counted[line->rx_port] = true;
	}

	usual = median(frames, SLICES);
	for (int i = 0; i < SLICES; i++) {
		if (fabs(frames[i] - usual) <= 2 * ports + 0.005 * usual) {
			sum += frames[i];
			kept++;
		}
	}
	stats->settled_fps = sum / kept * SLICES / half_s;
	stats->settled_error_fps = ports / half_s;
}

/* A sender's stall lets the queue shrink and so hides its growth, but not the rate it leaves at. */
static bool fell_behind(const struct stats *stats)
{
	double copies = (double)stats->total.tx_frames / (double)stats->tx_frames;

	return !stats->total.lost && stats->settled_fps + 2 * stats->settled_error_fps <
					     stats->offered_fps * copies * (1 - RATE_NOISE);
}

void arrivals_analyse(struct stats *stats, const struct rig *rig)
{
	size_t line_count = stats->raw->group_count;
	struct timeline *lines;
	bool standing = false;
	double frames = 0;

	stats->forwarding_fps = stats->raw->path_count ? 0 : NAN;
	if (!stats->total.counters.received || !(stats->duration_ns > 0))
		return;

	lines = draw_timelines(stats, rig);
	allow_for_own_queues(stats, rig);
	for (const struct timeline *line = lines; line < lines + line_count; line++) {
		bool grew;

		if (!line->frames)
			continue;
		grew = grew_to_the_end(line);
		stats->queue_grew |= grew;
		standing |= buckets_show_course(line) && growth_ns(line, 0);
		frames += forwarded_frames(line, grew || stats->total.lost);
	}
	stats->forwarding_fps = stats->offered_fps * (frames / (double)stats->tx_frames);
	settle(stats, lines, line_count);
	stats->queue_grew |= standing && fell_behind(stats);
	stats->settled_fps *= 1 + (double)stats->broadcasts / (double)stats->tx_frames;
	free(lines);
}
