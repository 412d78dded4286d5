// SPDX-License-Identifier: GPL-2.0
/* What the times of "pfc response" say about the device. */
#include <math.h>
#include <stdlib.h>

#include "dcb/pfc_response.h"
#include "dcb/timeline.h"
#include "util/alloc.h"

#define CLOCK_SKEW 200e-6
/* A pause has to be this many times the error for its absence to be told from its presence. */
#define ERRORS_IN_PAUSE 4
#define KEPT_PERCENT	90

#define TIME (COLUMN_SHOW | COLUMN_CLOCKED)

const struct column response_columns[] = {
	COLUMN_INCLUDE(class_path_columns),
	COLUMN("ended_by", "Ended by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("pauses", "Pauses", UNIT_COUNT, 0),
	COLUMN("missed_pauses", "Missed", UNIT_COUNT,
	       COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN("asked_ns", "Asked", UNIT_NS, COLUMN_SHOW),
	COLUMN("pause_ns", "Paused", UNIT_NS, TIME),
	COLUMN("xoff_response_ns", "XOFF response", UNIT_NS, TIME | COLUMN_LOWER_IS_BETTER),
	COLUMN("xoff_response_max_ns", "Slowest", UNIT_NS, COLUMN_CLOCKED | COLUMN_LOWER_IS_BETTER),
	COLUMN("xon_response_ns", "XON response", UNIT_NS, TIME | COLUMN_LOWER_IS_BETTER),
	COLUMN("clock_error_ns", "Error", UNIT_NS, COLUMN_SHOW),
	COLUMN("frames_after_pause", "Frames after", UNIT_COUNT,
	       COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
	COLUMN("others_percent", "Others' rate", UNIT_PERCENT,
	       COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER),
	COLUMN("clock", "Clock", UNIT_TEXT, 0),
	COLUMN_INCLUDE(timeline_columns),
	{}
};

/* The classes of one path. */
struct pair {
	const struct response *response;
	const struct stats *stats;
	size_t path;
	struct track *tracks[PRIORITY_COUNT];
	const struct track *witness;
};

/* One paused class among them. */
struct finding {
	unsigned int priority;
	struct pause_timing timing;
	double error_ns;
	double others_percent; /* of the class that kept least */
	unsigned int other;
	bool others_suffer;
};

/*
 * The time between frames, a frame of another class in the way, and what the software clock cannot
 * tell from the device: the tester's own way out and in, which the path's least delay contains.
 */
static double error_ns(const struct pair *pair, const struct track *track)
{
	const struct delivery *delivery = &pair->stats->paths[track - pair->response->tracks];
	unsigned int classes = __builtin_popcount(pair->response->own->classes.tested);

	return track->spacing_ns * (track->unevenness - 0.5) +
	       track->frame_ns * track->unevenness * classes + track->asked_ns * CLOCK_SKEW +
	       fmax((double)delivery->counters.latency_min_ns, 0) +
	       (double)pair->stats->raw->clock_resolution_ns +
	       2 * stats_hosts_error_ns(pair->stats);
}

static void look_at_others(const struct pair *pair, struct finding *finding)
{
	const struct track *paused = pair->tracks[finding->priority];

	finding->others_percent = NAN;
	for_each_priority(priority, pair->response->own->classes.tested & ~BIT(finding->priority)) {
		const struct track *other = pair->tracks[priority];
		double percent = track_kept_percent(other, paused, pair->witness);

		if (isnan(percent) || percent >= finding->others_percent)
			continue;
		finding->others_percent = percent;
		finding->other = priority;
		/* A pause holds a whole number of frames. */
		finding->others_suffer = percent + 100 * other->spacing_ns * other->unevenness /
							   paused->asked_ns <
					 KEPT_PERCENT;
	}
}

/* NULL if the pause was as asked. The caller frees it. */
static char *timing_fault(const struct pair *pair, const struct finding *finding)
{
	const struct pause_timing *timing = &finding->timing;
	double limit_ns = pair->response->limit_ns + finding->error_ns;
	const char *end = pair->response->by_xon ? "the XON" : "its quanta have run out";

	if (2 * timing->missed > timing->pauses)
		return xasprintf("ignores pause frames: it stops for %s of %s",
				 human(timing->pause_ns, UNIT_NS).text,
				 human(pair->tracks[finding->priority]->asked_ns, UNIT_NS).text);
	if (timing->xon_ns > limit_ns)
		return xasprintf("resumes late: %s after %s", human(timing->xon_ns, UNIT_NS).text,
				 end);
	if (timing->xon_ns < -finding->error_ns)
		return xasprintf("resumes early: %s before %s",
				 human(-timing->xon_ns, UNIT_NS).text, end);
	if (timing->xoff_ns > limit_ns)
		return xasprintf("stops late: %s after the XOFF",
				 human(timing->xoff_ns, UNIT_NS).text);
	return NULL;
}

/* Why the times mean nothing, or NULL. */
static const char *blindness(const struct pair *pair, const struct finding *finding)
{
	const struct track *track = pair->tracks[finding->priority];

	if (pair->stats->raw->events_missed || pair->stats->total.tester_dropped)
		return "had frames that the tester failed to record; lower --rate";
	if (track->asked_ns < ERRORS_IN_PAUSE * finding->error_ns)
		return "has pauses too short to be seen between its frames; raise --rate or the pause, or lower --size";
	if (finding->timing.pauses < PAUSES_MIN)
		return "has too few pauses that the tester sent undisturbed and that frames followed; give more --pauses or a quiet core with --cpus";
	return NULL;
}

static void judge(const struct pair *pair, const struct finding *finding)
{
	const struct class_bench *own = pair->response->own;
	const struct pause_timing *timing = &finding->timing;
	unsigned int priority = finding->priority;
	const char *until = pair->response->by_xon ? "until the XON" : "for its quanta";
	double slowest_ns = fmax(timing->xoff_ns, timing->xon_ns);
	bool in_time = !(slowest_ns > pair->response->limit_ns);
	char *fault = timing_fault(pair, finding);

	if (fault)
		class_bench_check(own, VERDICT_FAILED, priority, pair->path, "%s", fault);
	else if (timing->missed)
		class_bench_check(own, VERDICT_INCONCLUSIVE, priority, pair->path,
				  "missed %zu of %zu pauses, or the tester sent them late",
				  timing->missed, timing->pauses);
	else if (!in_time)
		class_bench_check(
			own, VERDICT_INCONCLUSIVE, priority, pair->path,
			"takes %s to respond, which is over the limit of %s by less than the error; raise --rate or lower --size",
			human(slowest_ns, UNIT_NS).text,
			human(pair->response->limit_ns, UNIT_NS).text);

	if (finding->others_suffer)
		class_bench_check(
			own, VERDICT_FAILED, priority, pair->path,
			"pauses other priorities too: %s, priority %u keeps %.0f%% of its rate",
			until, finding->other, finding->others_percent);
	else if (isnan(finding->others_percent))
		class_bench_check(
			own, VERDICT_INCONCLUSIVE, priority, pair->path,
			"is never paused while another priority runs; leave one out of --schedule");
	else if (!fault && !timing->missed && in_time)
		class_bench_check(own, VERDICT_PASSED, priority, pair->path, "pauses %s, and alone",
				  until);
	free(fault);
}

static void report_class(const struct pair *pair, struct finding *finding)
{
	const struct class_bench *own = pair->response->own;
	struct row *row = class_bench_add_row(own, finding->priority);
	const struct pause_timing *timing = &finding->timing;
	const char *doubt = blindness(pair, finding);

	class_bench_report_path(own, row, pair->path);
	row_set_text(row, "ended_by", pair->response->by_xon ? "xon" : "quanta");
	row_set_u64(row, "pauses", timing->pauses);
	row_set_double(row, "asked_ns", pair->tracks[finding->priority]->asked_ns);
	row_set_text(row, "clock", software_clock_name(pair->stats->total.sync));
	row_set_double(row, "clock_error_ns", finding->error_ns);
	if (doubt) {
		class_bench_check(own, VERDICT_INCONCLUSIVE, finding->priority, pair->path, "%s",
				  doubt);
		return;
	}

	look_at_others(pair, finding);
	track_report_timeline(pair->tracks[finding->priority], row);
	row_set_u64(row, "missed_pauses", timing->missed);
	row_set_double(row, "pause_ns", timing->pause_ns);
	row_set_double(row, "xoff_response_ns", timing->xoff_ns);
	row_set_double(row, "xoff_response_max_ns", timing->xoff_max_ns);
	row_set_double(row, "xon_response_ns", timing->xon_ns);
	row_set_double(row, "frames_after_pause", timing->frames_after);
	row_set_double(row, "others_percent", finding->others_percent);
	judge(pair, finding);
}

static void report_pair(const struct pair *pair)
{
	struct finding findings[PRIORITY_COUNT];
	uint8_t pfc = pair->response->own->classes.pfc;

	/* First all of them, so that a class that resumes late is not taken for another's victim. */
	for_each_priority(priority, pfc) {
		struct track *track = pair->tracks[priority];

		findings[priority] = (struct finding){
			.priority = priority,
			.timing = track_time(track, pair->witness),
			.error_ns = error_ns(pair, track),
		};
		track->late_ns = fmax(findings[priority].timing.xon_ns, 0);
	}
	for_each_priority(priority, pfc)
		report_class(pair, &findings[priority]);
}

void response_report(const struct response *response, const struct stats *stats)
{
	const struct class_bench *own = response->own;
	struct pair pair = { .response = response, .stats = stats };
	struct track *next = response->tracks;

	for (; pair.path < own->bench.mesh.path_count; pair.path++) {
		for_each_priority(priority, own->classes.tested) {
			if (!(own->classes.pfc & BIT(priority)))
				pair.witness = next;
			pair.tracks[priority] = next++;
		}
		report_pair(&pair);
	}
}
