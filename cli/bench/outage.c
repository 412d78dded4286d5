// SPDX-License-Identifier: GPL-2.0
/*
 * Running counters cannot tell a lost frame from one in flight. But frames in flight come and go,
 * so the least number missing in a window of time rises only with loss. That decides only when to
 * stop; what is reported comes from the final counters.
 */
#include <sys/param.h>

#include "bench/outage.h"
#include "util/error.h"

#define WINDOW_MAX_NS	 NSEC_PER_SEC
#define POLLS_PER_WINDOW 16
/* A rise is no loss up to this share of a window's frames, plus so many for each sender. */
#define NOISE_SHARE  0.005
#define NOISE_FRAMES 4

struct watch {
	const struct outage_config *config;
	struct rig *rig;
	uint64_t window_ns;
	int64_t noise_frames;
	double test_share; /* of the frames sent; the others are broadcasts */

	struct trigger trigger;
	bool caused;
	uint64_t restore_ns; /* of the built-in switch, while it is off */

	uint64_t window_end_ns;
	int64_t least_missing;	/* in this window */
	int64_t missing_before; /* in the one before */
	uint64_t lossy_ns;	/* the end of the latest window with loss since the cause, or 0 */
};

static int cause(struct watch *watch, uint64_t now_ns)
{
	watch->caused = true;
	if (watch->config->command)
		return trigger_start(&watch->trigger, watch->config->command);
	if (watch->rig->shaped_bps) {
		watch->restore_ns = now_ns + BUILTIN_OUTAGE_NS;
		return builtin_switch_power(&watch->rig->builtin, false);
	}
	note("reset the device now; traffic goes on until it forwards again, for at most %s",
	     human((double)watch->config->timeout_ns, UNIT_NS).text);
	return 0;
}

static int follow_cause(struct watch *watch, uint64_t due_ns, uint64_t now_ns)
{
	if (!watch->caused)
		return now_ns >= due_ns ? cause(watch, now_ns) : 0;
	if (watch->restore_ns && now_ns >= watch->restore_ns) {
		watch->restore_ns = 0;
		return builtin_switch_power(&watch->rig->builtin, true);
	}
	return trigger_poll(&watch->trigger);
}

static void follow_loss(struct watch *watch, const struct dctest_progress *progress,
			uint64_t now_ns)
{
	/* Not those expected: what a port without a link refuses is missing too. */
	int64_t missing = (int64_t)((double)progress->sent * watch->test_share) -
			  (int64_t)progress->received;

	watch->least_missing = MIN(watch->least_missing, missing);
	if (now_ns < watch->window_end_ns)
		return;
	if (watch->caused && watch->least_missing > watch->missing_before + watch->noise_frames)
		watch->lossy_ns = now_ns;
	watch->missing_before = watch->least_missing;
	watch->least_missing = INT64_MAX;
	watch->window_end_ns = now_ns + watch->window_ns;
}

static int tick(void *context, uint64_t *next_ns)
{
	struct watch *watch = context;
	struct dctest *tester = watch->rig->tester;
	uint64_t now_ns = rig_now(watch->rig), steady_ns = watch->config->steady_ns;
	struct dctest_progress progress;
	int err;

	err = library_failure(tester, dctest_trial_progress(tester, &progress))
		      ?: follow_cause(watch, progress.start_ns + steady_ns, now_ns);
	if (err)
		return err;
	follow_loss(watch, &progress, now_ns);

	*next_ns = MIN(now_ns + watch->window_ns / POLLS_PER_WINDOW,
		       watch->restore_ns ?: UINT64_MAX);
	if (watch->lossy_ns && now_ns - watch->lossy_ns >= steady_ns && !watch->trigger.pid)
		return library_failure(tester, dctest_trial_stop(tester));
	return 0;
}

int outage_run(struct workload *workload, const struct outage_config *config, double fps,
	       struct stats *stats)
{
	struct bench *bench = workload->bench;
	uint64_t window_ns = MIN(config->steady_ns / 4, WINDOW_MAX_NS);
	struct watch watch = {
		.config = config,
		.rig = &bench->rig,
		.window_ns = window_ns,
		.test_share = 1 - bench->mesh.flooded,
		.noise_frames = (int64_t)(NOISE_SHARE * fps * (double)window_ns / NSEC_PER_SEC) +
				NOISE_FRAMES * bench->mesh.sender_count,
	};
	struct load load = {
		.software_clock = true,
		.rate = workload_share(workload, fps),
		.duration_ns = 2 * config->steady_ns + config->timeout_ns,
		.tick = tick,
		.context = &watch,
	};
	int err = workload_run(workload, &load, stats);

	if (!err) {
		err = trigger_poll(&watch.trigger);
		if (watch.trigger.pid)
			err = fail(EXIT_UNMEASURED,
				   "the --trigger command did not end in time; raise --timeout");
		if (err)
			stats_release(stats);
	}
	trigger_cancel(&watch.trigger);
	/* The device may have forgotten its addresses. */
	bench->learner.taught_ns = 0;
	return err;
}
