// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "dcb/pause_track.h"
#include "dcb/timeline.h"
#include "util/alloc.h"
#include "util/order.h"

/* Of a pause: by this much the tester may miss its length, or stall during it. */
#define DISTURBANCE 0.1
#define BLOCK_MIN   8
/* A gap in the arrivals of this many times the usual is shown as a pause. */
#define SHOWN_GAP      3
#define SHOWN_GAPS_MAX (4 * TIMELINE_PAUSES_MAX)

static struct times times_create(size_t room)
{
	return (struct times){ .ns = xcalloc(room + 1, sizeof(double)) };
}

static void times_add(struct times *times, double ns)
{
	times->ns[times->count++] = ns;
}

/* Frees @times. */
static double take_median(struct times *times)
{
	double median;

	sort_doubles(times->ns, times->count);
	median = sorted_percentile(times->ns, times->count, 50);
	free(times->ns);
	return median;
}

/* How many are no later than @ns. */
static size_t count_until(const struct times *times, double ns)
{
	size_t low = 0, high = times->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (times->ns[middle] <= ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Where the longest gap that touches a stretch ends; 0 unless there are times on both sides. */
static size_t longest_gap(const struct times *times, double from_ns, double to_ns)
{
	size_t best = count_until(times, from_ns), last = count_until(times, to_ns);

	if (!best || last == times->count)
		return 0;
	for (size_t i = best + 1; i <= last; i++) {
		if (times->ns[i] - times->ns[i - 1] > times->ns[best] - times->ns[best - 1])
			best = i;
	}
	return best;
}

/* A new time replaces the running one. */
static void note_pause(struct track *track, double ns, bool xoff)
{
	size_t count = track->xons.count;

	ns += track->signal_ns;
	if (count && ns < track->xons.ns[count - 1]) {
		track->xons.ns[count - 1] = ns + (xoff ? track->quanta_ns : 0);
	} else if (xoff) {
		times_add(&track->xoffs, ns);
		times_add(&track->xons, ns + track->quanta_ns);
	}
}

/* Stalls and pauses lengthen few blocks of frames, and a sender that is too slow all of them. */
static void find_spacing(struct track *track)
{
	size_t block = (BLOCK_MIN + track->size_count - 1) / track->size_count * track->size_count;
	struct times spacings = times_create(track->sent.count / block);

	for (size_t i = block; i < track->sent.count; i += block)
		times_add(&spacings,
			  (track->sent.ns[i] - track->sent.ns[i - block]) / (double)block);
	track->spacing_ns = fmax(track->spacing_ns, take_median(&spacings));
}

void tracks_read(struct track *tracks, size_t count, const struct dctest_result *raw)
{
	size_t *owners = xcalloc(raw->stream_count, sizeof(*owners));

	for (size_t i = 0; i < count; i++) {
		struct track *track = &tracks[i];

		track->sent = times_create(raw->streams[i].sent);
		track->arrived = times_create(raw->streams[i].sent);
		owners[i] = i;
		if (!track->asked_ns)
			continue;
		track->xoffs = times_create(raw->streams[track->xoff_stream].sent);
		track->xons = times_create(raw->streams[track->xoff_stream].sent);
		owners[track->xoff_stream] = i;
		owners[track->xoff_stream + 1] = i;
	}
	for (size_t i = 0; i < raw->event_count; i++) {
		const struct dctest_event *event = &raw->events[i];
		double ns = (double)(int64_t)(event->time_ns - raw->start_ns);
		struct track *track = &tracks[owners[event->stream]];

		if (event->stream >= count)
			note_pause(track, ns, event->stream == track->xoff_stream);
		else if (event->kind == DCTEST_EVENT_SENT)
			times_add(&track->sent, ns);
		else if (track->arrived.count < raw->streams[event->stream].sent)
			times_add(&track->arrived, ns - track->frame_ns);
	}
	for (size_t i = 0; i < count; i++)
		find_spacing(&tracks[i]);
	free(owners);
}

void track_release(struct track *track)
{
	free(track->sent.ns);
	free(track->arrived.ns);
	free(track->xoffs.ns);
	free(track->xons.ns);
}

static double kept_percent(const struct times *times, const struct track *track, double from_ns,
			   double to_ns)
{
	size_t frames = count_until(times, to_ns) - count_until(times, from_ns);

	return 100 * (double)frames * track->spacing_ns / (to_ns - from_ns);
}

/* Whether the sender never stood still for more than @slack_ns in a stretch. */
static bool ran_steadily(const struct track *witness, double from_ns, double to_ns, double slack_ns)
{
	size_t gap = longest_gap(&witness->sent, from_ns, to_ns);

	return gap && witness->sent.ns[gap] - witness->sent.ns[gap - 1] <=
			      slack_ns + 2 * witness->spacing_ns * witness->unevenness;
}

static bool undisturbed(const struct track *track, size_t pause, const struct track *witness)
{
	double from_ns = track->xoffs.ns[pause], to_ns = track->xons.ns[pause];
	double slack_ns = DISTURBANCE * track->asked_ns, rounding;

	if (fabs(to_ns - from_ns - track->asked_ns) > slack_ns)
		return false;
	if (!witness)
		return true;
	rounding = witness->spacing_ns * witness->unevenness / track->asked_ns;
	return ran_steadily(witness, from_ns - slack_ns, to_ns + slack_ns, slack_ns) &&
	       kept_percent(&witness->sent, witness, from_ns, to_ns) >=
		       100 * (1 - DISTURBANCE / 2 - rounding);
}

/* A stall of the sender would pass for a late resumption. Once it has ended it cannot stall. */
static bool stall_explains(const struct track *witness, double due_ns, double resumed_ns)
{
	return witness && resumed_ns > due_ns &&
	       count_until(&witness->sent, resumed_ns) < witness->sent.count &&
	       !ran_steadily(witness, due_ns, resumed_ns, DISTURBANCE * (resumed_ns - due_ns));
}

struct pause_timing track_time(const struct track *track, const struct track *witness)
{
	size_t count = track->xoffs.count;
	struct times lengths = times_create(count), stops = times_create(count);
	struct times resumptions = times_create(count), strays = times_create(count);
	struct pause_timing timing = { .xoff_max_ns = NAN };
	const struct times *arrived = &track->arrived;

	for (size_t i = 0; i < count; i++) {
		double from_ns = track->xoffs.ns[i], to_ns = track->xons.ns[i], stop_ns;
		size_t gap = longest_gap(arrived, from_ns, to_ns);

		if (!gap || !undisturbed(track, i, witness) ||
		    stall_explains(witness, to_ns, arrived->ns[gap]))
			continue;
		/* It stopped at some time before the next frame would have come. */
		stop_ns = fmin(arrived->ns[gap - 1] + track->spacing_ns / 2, arrived->ns[gap]);
		times_add(&lengths, arrived->ns[gap] - stop_ns);
		if (arrived->ns[gap] - stop_ns < track->asked_ns / 2) {
			timing.missed++;
			gap = count_until(arrived, to_ns);
		} else {
			times_add(&stops, stop_ns - from_ns);
			times_add(&resumptions, arrived->ns[gap] - to_ns);
			timing.xoff_max_ns = fmax(timing.xoff_max_ns, stop_ns - from_ns);
		}
		times_add(&strays, (double)(gap - count_until(arrived, from_ns)));
	}
	timing.pauses = lengths.count;
	timing.pause_ns = take_median(&lengths);
	timing.xoff_ns = take_median(&stops);
	timing.xon_ns = take_median(&resumptions);
	timing.frames_after = take_median(&strays);
	return timing;
}

static bool paused_between(const struct track *track, double from_ns, double to_ns)
{
	return count_until(&track->xoffs, to_ns) >
	       count_until(&track->xons, from_ns - track->late_ns);
}

double track_kept_percent(const struct track *other, const struct track *paused,
			  const struct track *witness)
{
	struct times shares = times_create(paused->xoffs.count);

	for (size_t i = 0; i < paused->xoffs.count; i++) {
		double from_ns = paused->xoffs.ns[i], to_ns = paused->xons.ns[i];

		if (undisturbed(paused, i, witness) && !paused_between(other, from_ns, to_ns))
			times_add(&shares, kept_percent(&other->arrived, other, from_ns, to_ns));
	}
	if (shares.count < PAUSES_MIN)
		shares.count = 0;
	return take_median(&shares);
}

void track_report_timeline(const struct track *track, struct row *row)
{
	struct lane asked = { .row = row, .name = "as asked" },
		    seen = { .row = row, .name = "frames seen" };
	const struct times *arrived = &track->arrived;
	size_t next = 1, gaps = 0;

	for (size_t i = 0; i < track->xoffs.count && i < TIMELINE_PAUSES_MAX; i++)
		lane_add(&asked, track->xoffs.ns[i], track->xons.ns[i]);
	if (!arrived->count)
		return;

	for (;
	     next < arrived->count && arrived->ns[next - 1] < asked.end_ns && gaps < SHOWN_GAPS_MAX;
	     next++) {
		if (arrived->ns[next] - arrived->ns[next - 1] <=
		    SHOWN_GAP * track->spacing_ns * track->unevenness)
			continue;
		lane_add(&seen, arrived->ns[next - 1], arrived->ns[next]);
		gaps++;
	}
	lane_add(&seen, arrived->ns[next - 1], 0);
}
