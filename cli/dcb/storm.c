// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "dcb/storm.h"
#include "util/error.h"

#define XON_AFTER_NS 1000
#define ATTEMPTS     5
/* Of its length, by which a storm may begin or end late. */
#define LATE_SHARE 0.005

void storm_add(struct storm *storm, struct class_bench *own, uint8_t priorities, size_t path)
{
	unsigned int number = own->bench.mesh.paths[path].rx_port;
	const struct rig_port *port = &own->bench.rig.ports[number];
	struct pause xoff = pause_of(priorities, PAUSE_QUANTA_MAX), xon = pause_of(priorities, 0);
	double span_ns = (double)(storm->length_ns - XON_AFTER_NS);
	struct dctest_schedule *schedule;

	storm->xoff = pause_frame_build(&xoff, port->info.mac);
	storm->xon = pause_frame_build(&xon, port->info.mac);
	storm->schedule = own->trial.schedule_count;

	schedule = class_trial_add_sender(own, pause_frame_stream(&storm->xoff, number));
	schedule->fps = ceil(span_ns / pause_refresh_ns(PAUSE_QUANTA_MAX, port->speed_bps)) *
			NSEC_PER_SEC / span_ns;
	schedule->lapse_ns = (uint64_t)pause_quanta_ns(PAUSE_QUANTA_MAX, port->speed_bps);
	schedule->delay_ns = storm->delay_ns;
	schedule->duration_ns = storm->length_ns;

	schedule = class_trial_add_sender(own, pause_frame_stream(&storm->xon, number));
	schedule->delay_ns = storm->delay_ns + storm->length_ns;
	schedule->count = 1;
}

static bool went_as_planned(const struct storm *storm, const struct stats *stats, size_t number)
{
	const struct dctest_result *raw = stats->raw;
	const struct dctest_schedule_result *frames = &raw->schedules[number];
	const struct dctest_schedule_result *xoffs = &raw->schedules[storm->schedule];
	const struct dctest_schedule_result *xon = xoffs + 1;
	uint64_t latest_ns = raw->start_ns + storm->delay_ns + STORM_LEAD_NS / 2;
	uint64_t slack_ns = (uint64_t)((double)storm->length_ns * LATE_SHARE);

	if (stats->total.tester_dropped || frames->last_ns + STORM_LEAD_NS / 2 > xon->first_ns)
		return false;
	return xoffs->sent && !xoffs->lapses && xoffs->first_ns <= latest_ns &&
	       xoffs->last_ns <= xon->first_ns &&
	       xon->first_ns <= latest_ns + storm->length_ns + slack_ns;
}

bool storm_held(const struct storm *storm, const struct dctest_result *raw, size_t path)
{
	const struct dctest_counters *counters = &raw->paths[path].counters;

	return !counters->received ||
	       counters->first_ns >= raw->schedules[storm->schedule + 1].first_ns;
}

int storm_run(struct class_bench *own, const struct storm *storms, size_t count, const char *label,
	      struct stats *stats)
{
	for (unsigned int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int err = class_trial_run(own, label, stats);
		size_t good = 0;

		if (err)
			return err;
		while (good < count && went_as_planned(&storms[good], stats, good))
			good++;
		if (good == count)
			return 0;
		stats_release(stats);
		err = rig_sleep(&own->bench.rig, storms->rest_ns);
		if (err)
			return err;
	}
	return fail(
		EXIT_UNMEASURED,
		"in %d attempts the tester was too late to keep the device paused; give it a quiet core with --cpus",
		ATTEMPTS);
}

void storm_doubt(const struct class_bench *own, unsigned int priority, size_t path)
{
	class_bench_check(
		own, VERDICT_INCONCLUSIVE, priority, path,
		"is not testable: the device does not hold its frames when paused; see 'dctest pfc response'");
}

void storm_doubt_watchdog(const struct class_bench *own, unsigned int priority, size_t path)
{
	class_bench_check(
		own, VERDICT_INCONCLUSIVE, priority, path,
		"is not testable: the frames held in the tester's storm never came, as when it trips the device's watchdog; lower --duration, and see 'dctest pfc watchdog'");
}
