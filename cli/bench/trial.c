// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "bench/sampling.h"
#include "bench/trial.h"

#define FIRST_POLL_NS	(200 * NSEC_PER_USEC)
#define POLLS_PER_QUIET 8
/* A forwarding loop yields copies for ever, so only new frames prolong a drain beyond this. */
#define COPIES_WAIT_NS (2 * NSEC_PER_SEC)
/* A driver may hand over a transmit stamp well after the frame has arrived. */
#define STAMP_WAIT_NS (10 * NSEC_PER_MSEC)

static int read_progress(struct rig *rig, const struct trial_config *config,
			 struct dctest_progress *progress)
{
	int err = dctest_trial_progress(rig->tester, progress);
	uint64_t now_ns = rig_now(rig);
	double fps = 0;

	if (err)
		return library_failure(rig->tester, err);
	if (!progress->sending)
		return 0;

	if (now_ns > progress->start_ns)
		fps = (double)progress->sent * NSEC_PER_SEC / (double)(now_ns - progress->start_ns);
	rig_set_status(rig, "%s: %s frames/s, sent %s, received %s", config->label,
		       human(fps, UNIT_FPS).text, human((double)progress->sent, UNIT_COUNT).text,
		       human((double)progress->received, UNIT_COUNT).text);
	return 0;
}

static int await_senders(struct rig *rig, const struct trial_config *config)
{
	struct dctest_progress progress;
	uint64_t tick_ns = UINT64_MAX;
	int err;

	for (;;) {
		err = read_progress(rig, config, &progress);
		if (err || !progress.sending)
			return err;
		if (config->tick) {
			err = config->tick(config->context, &tick_ns);
			if (err)
				return err;
		}
		err = rig_wait(rig, tick_ns);
		if (err < 0)
			return err;
	}
}

static int drain(struct rig *rig, const struct trial_config *config)
{
	uint64_t start_ns = rig_now(rig), active_ns = start_ns, poll_ns = FIRST_POLL_NS;
	struct dctest_progress before, now;
	int err;

	rig_set_status(rig, "%s: waiting for the last frames", config->label);
	err = read_progress(rig, config, &before);
	if (!err)
		err = rig_sleep(rig, config->min_drain_ns + (config->stamps ? STAMP_WAIT_NS : 0));

	for (; !err; before = now) {
		uint64_t polled_ns;

		err = rig_sleep(rig, poll_ns);
		if (err)
			break;
		/* Taken first, so that a stall of this thread cannot pass for silence. */
		polled_ns = rig_now(rig);
		err = read_progress(rig, config, &now);
		if (err)
			break;

		if (now.received != before.received ||
		    (now.arrived != before.arrived && polled_ns - start_ns < COPIES_WAIT_NS))
			active_ns = rig_now(rig);
		else if (now.received >= now.expected || polled_ns - active_ns >= config->quiet_ns)
			break;

		if (now.received >= now.expected)
			poll_ns = FIRST_POLL_NS;
		else if (poll_ns < config->quiet_ns / POLLS_PER_QUIET)
			poll_ns *= 2;
	}
	return err;
}

static int see_through(struct rig *rig, const struct trial_config *config)
{
	int err = await_senders(rig, config) ?: drain(rig, config);

	if (err != -EINTR || !config->keep_interrupted)
		return err;

	rig->winding_down = true;
	err = library_failure(rig->tester, dctest_trial_stop(rig->tester)) ?: drain(rig, config);
	rig->winding_down = false;
	return err;
}

static int run_raw(struct rig *rig, const struct dctest_trial *trial,
		   const struct trial_config *config, struct dctest_result **result)
{
	struct dctest_result *raw;
	int err, finish_err;

	err = dctest_trial_start(rig->tester, trial);
	if (err)
		return library_failure(rig->tester, err);

	err = see_through(rig, config);
	finish_err = dctest_trial_finish(rig->tester, &raw);
	if (finish_err)
		return err ?: library_failure(rig->tester, finish_err);

	rig_count_links(rig, raw);
	if (err) {
		dctest_result_free(raw);
		return err;
	}
	*result = raw;
	return 0;
}

int trial_run(struct rig *rig, const struct dctest_trial *trial, const struct trial_config *config,
	      struct stats *stats)
{
	struct dctest_result *raw = NULL;
	struct sampling sampling;
	int err;

	sampling_create(&sampling, rig, trial, config->stamps);
	err = run_raw(rig, &sampling.trial, config, &raw);
	if (!err) {
		sampling_fold(&sampling, raw);
		err = stats_compute(stats, rig, trial, raw);
	}
	if (!err && config->stamps)
		samples_analyse(stats, rig);
	sampling_destroy(&sampling);
	return err;
}
