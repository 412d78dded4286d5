// SPDX-License-Identifier: GPL-2.0
/* Running a trial on all of a tester's engines at once. */
#include <stdlib.h>

#include "compile/compile.h"
#include "engines/engine.h"
#include "result.h"
#include "stamps.h"

/* Time for every sender to be awake at the start. */
#define START_MARGIN_NS	     (2 * NSEC_PER_MSEC)
#define START_MARGIN_LANE_NS (50 * NSEC_PER_USEC)

bool dct_trial_sending(const struct dctest *tester)
{
	struct engine *engine;

	for_each_engine(engine, tester) {
		if (engine->sending)
			return true;
	}
	return false;
}

void dct_trial_discard(struct dctest *tester)
{
	struct engine *engine;

	for_each_engine(engine, tester) {
		if (engine->loaded)
			engine->ops->unload(engine);
		engine->loaded = false;
		engine->sending = false;
	}
	dct_forget_clocks(tester);
	dct_compiled_free(tester->trial);
	tester->trial = NULL;
	tester->state = TRIAL_NONE;
}

static int check_ports(struct dctest *tester)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < tester->port_count; i++)
		err = tester->host->check(tester->ports[i]);
	return err;
}

static int trial_launch(struct dctest *tester)
{
	const struct dp_program *program = &tester->trial->program;
	struct engine *engine;
	int err;

	for_each_engine(engine, tester) {
		engine->loaded = true;
		err = engine->ops->load(engine, program);
		if (err)
			return err;
	}
	for (unsigned int i = 0; i < tester->port_count; i++) {
		err = tester->host->link_counters(tester->ports[i],
						  &tester->ports[i]->link_at_start);
		if (err)
			return err;
	}
	err = dct_follow_clocks(tester, true);
	if (err)
		return err;

	tester->start_ns = dctest_now(tester) + START_MARGIN_NS +
			   program->lengths[DCT_TABLE_LANES] * START_MARGIN_LANE_NS;
	for_each_engine(engine, tester) {
		engine->sending = true;
		err = engine->ops->start(engine, tester->start_ns);
		if (err)
			return err;
	}
	tester->state = TRIAL_SENDING;
	return 0;
}

int dctest_trial_start(struct dctest *tester, const struct dctest_trial *trial)
{
	int err;

	dct_trial_discard(tester);
	err = check_ports(tester);
	if (!err)
		err = dct_compile(tester, trial, true, &tester->trial);
	if (!err)
		err = trial_launch(tester);
	if (err)
		dct_trial_discard(tester);
	return err;
}

static int require_running(struct dctest *tester)
{
	if (tester->state != TRIAL_SENDING && tester->state != TRIAL_SENT)
		return dct_fail(tester, -EINVAL, "no trial is running");
	return 0;
}

int dctest_trial_progress(struct dctest *tester, struct dctest_progress *progress)
{
	/* Read first: if the senders had ended before, the counts of frames sent are final. */
	*progress = (struct dctest_progress){
		.start_ns = tester->start_ns,
		.sending = dct_trial_sending(tester),
	};
	return require_running(tester) ?: dct_read_progress(tester, progress);
}

int dctest_trial_stop(struct dctest *tester)
{
	struct engine *engine;
	int err = require_running(tester);

	if (err)
		return err;
	for_each_engine(engine, tester) {
		int own = engine->ops->stop(engine);

		engine->sending = false;
		err = err ?: own;
	}
	return err;
}

int dctest_trial_finish(struct dctest *tester, struct dctest_result **result)
{
	struct engine *engine;
	int err = dctest_trial_stop(tester);

	for_each_engine(engine, tester)
		err = err ?: engine->ops->finish(engine);
	if (!err)
		err = check_ports(tester);
	if (!err)
		err = dct_read_result(tester, result);

	if (err)
		dct_trial_discard(tester);
	else
		tester->state = TRIAL_FINISHED;
	return err;
}
