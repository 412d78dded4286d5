// SPDX-License-Identifier: GPL-2.0
/* Running a trial on all of a tester's engines at once. */
#include <stdlib.h>

#include "compile/compile.h"
#include "engines/engine.h"
#include "remote/hosts.h"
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

	dct_hosts_announce(tester, STEP_CHECK);
	for (unsigned int i = 0; !err && i < tester->port_count; i++)
		err = tester->ports[i]->host->check(tester->ports[i]);
	return err;
}

int dct_engines_load(struct dctest *tester, const struct dp_program *program)
{
	struct engine *engine;
	int err;

	dct_hosts_announce(tester, STEP_LOAD);
	for_each_engine(engine, tester) {
		engine->loaded = true;
		err = engine->ops->load(engine, program);
		if (err)
			return err;
	}
	return 0;
}

int dct_engines_start(struct dctest *tester)
{
	struct engine *engine;
	int err;

	dct_hosts_announce(tester, STEP_START);
	for_each_engine(engine, tester) {
		engine->sending = true;
		err = engine->ops->start(engine, tester->start_ns);
		if (err)
			return err;
	}
	tester->state = TRIAL_SENDING;
	return 0;
}

int dct_engines_finish(struct dctest *tester)
{
	struct engine *engine;
	int err = 0;

	dct_hosts_announce(tester, STEP_FINISH);
	for_each_engine(engine, tester)
		err = err ?: engine->ops->finish(engine);
	return err;
}

static int check_cpus(struct dctest *tester, const struct dp_program *program)
{
	int err = 0;

	for (uint32_t i = 0; !err && i < program->lengths[DCT_TABLE_LANES]; i++) {
		if (tester->cpu_count &&
		    tester->ports[program->lanes[i].port]->host == tester->host)
			err = dct_check_cpu(tester, program->lanes[i].cpu);
	}
	return err;
}

static int trial_launch(struct dctest *tester)
{
	const struct dp_program *program = &tester->trial->program;
	int err;

	err = check_cpus(tester, program) ?: dct_hosts_synchronise(tester);
	if (!err)
		err = dct_engines_load(tester, program);
	for (unsigned int i = 0; !err && i < tester->port_count; i++) {
		struct port *port = tester->ports[i];

		err = port->host->link_counters(port, &port->link_at_start);
	}
	if (!err)
		err = dct_follow_clocks(tester, true);
	if (err)
		return err;

	tester->start_ns = dctest_now(tester) + START_MARGIN_NS + dct_hosts_notice_ns(tester) +
			   program->lengths[DCT_TABLE_LANES] * START_MARGIN_LANE_NS;
	return dct_engines_start(tester);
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
	dct_hosts_announce(tester, STEP_STOP);
	for_each_engine(engine, tester) {
		int own = engine->ops->stop(engine);

		engine->sending = false;
		err = err ?: own;
	}
	return err;
}

int dctest_trial_finish(struct dctest *tester, struct dctest_result **result)
{
	int err = dctest_trial_stop(tester) ?: dct_engines_finish(tester);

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
