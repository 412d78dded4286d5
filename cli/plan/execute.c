// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lab/keeper.h"
#include "plan/analysis.h"
#include "plan/execute.h"
#include "plan/trial.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/progress.h"

struct execution {
	struct plan *plan;
	struct journal *journal;
	char *lab_name;
	bool *finished;
	size_t resumed;
	uint64_t start_ns, expected_ns;
	char *status;
};

struct deployment {
	struct point point;
	struct setup setup;
	int lab; /* the connection that it ends with, or -1 */
	bool hooked;
	struct leftovers leftovers;
	struct json_object *account; /* has an "error" if it failed */
};

static bool *finished_at(const struct execution *run, const struct point *point)
{
	const struct design *design = &run->plan->design;

	return &run->finished[(point->combination * design->deployments + point->deployment) *
				      design->trials +
			      point->trial];
}

static bool mark_finished(void *context, struct json_object *record)
{
	struct execution *run = context;
	struct point point;

	if (!record_point(record, &run->plan->design, &point) || *finished_at(run, &point))
		return false;
	return *finished_at(run, &point) = true;
}

static void show_progress(void *context)
{
	const struct execution *run = context;

	progress_update(monotonic_ns() - run->start_ns, run->expected_ns, "%s", run->status);
}

/* The trials so far tell the time left better than the plan does. */
static void announce(struct execution *run, const struct point *point)
{
	size_t all = design_trial_count(&run->plan->design),
	       done = run->journal->count - run->resumed;
	char *values = design_describe(&run->plan->design, point->combination);
	uint64_t each_ns = done ? (monotonic_ns() - run->start_ns) / done
				: run->plan->expected_ns / all;

	run->expected_ns = each_ns * (all - run->resumed);
	free(run->status);
	run->status = xasprintf("trial %zu of %zu%s%s", run->journal->count + 1, all,
				*values ? ": " : "", values);
	free(values);
	show_progress(run);
}

static bool blame(struct json_object *record, const char *what, int err)
{
	if (err)
		record_add_error(record, "%s%s", what, failure_message());
	failure_clear();
	return !err;
}

static void deploy(struct execution *run, struct deployment *deployment)
{
	struct setup *setup = &deployment->setup;

	if (!blame(deployment->account, "",
		   setup_create(setup, run->plan, &deployment->point, run->lab_name)))
		return;
	if (setup->lab) {
		deployment->lab = keeper_start(setup->lab, run->lab_name);
		if (!blame(deployment->account, "the lab: ", deployment->lab < 0))
			return;
	}
	deployment->hooked = true;
	hooks_run(setup, STAGE_DEPLOY, &deployment->leftovers, deployment->account);
}

/* Its trials are on disk by now, so a failure here goes straight to the result. */
static void tear_down(struct deployment *deployment, struct result *result)
{
	struct json_object *account = field_map();

	if (deployment->hooked &&
	    !hooks_run(&deployment->setup, STAGE_TEARDOWN, &deployment->leftovers, account)) {
		note("%s", field_text(account, "error"));
		result_add_check(result, VERDICT_INCONCLUSIVE, "%s", field_text(account, "error"));
	}
	leftovers_release(&deployment->leftovers);
	if (deployment->lab >= 0)
		keeper_stop(deployment->lab);
	failure_clear();
	setup_release(&deployment->setup);
	json_object_put(deployment->account);
	json_object_put(account);
}

/* Returns false if it was cut short, and so does not count. */
static bool measure(struct execution *run, const struct point *point, struct json_object *record)
{
	struct leftovers leftovers = {};
	struct setup setup;
	bool whole = true;

	if (blame(record, "", setup_create(&setup, run->plan, point, run->lab_name))) {
		if (hooks_run(&setup, STAGE_BEFORE, &leftovers, record))
			setup_measure(&setup, record, show_progress, run);
		whole = !interrupted();
		hooks_run(&setup, STAGE_AFTER, &leftovers, record);
	}
	leftovers_release(&leftovers);
	setup_release(&setup);
	return whole;
}

static int run_trial(struct execution *run, const struct deployment *deployment)
{
	struct json_object *record = record_create(&deployment->point);
	const char *broken = field_text(deployment->account, "error");
	int err = -EINTR;

	announce(run, &deployment->point);
	object_put(record, "started", value_of_time_now());
	field_put_text(record, "error", broken);
	if (broken || measure(run, &deployment->point, record)) {
		if (field_text(record, "error"))
			note("%s failed: %s", run->status, field_text(record, "error"));
		err = journal_append(run->journal, record);
	}
	json_object_put(record);
	return err;
}

static int run_deployment(struct execution *run, struct point point, struct result *result)
{
	struct deployment deployment = { .point = point, .lab = -1 };
	char *failure = NULL;
	int err = 0;

	for (; !err && deployment.point.trial < run->plan->design.trials;
	     deployment.point.trial++) {
		if (*finished_at(run, &deployment.point))
			continue;
		if (!deployment.account && !interrupted()) {
			deployment.account = field_map();
			announce(run, &deployment.point);
			deploy(run, &deployment);
		}
		err = interrupted() ? -EINTR : run_trial(run, &deployment);
	}

	/* The teardown takes any recorded failure for its own. */
	if (failure_status())
		failure = xstrdup(failure_message());
	failure_clear();
	tear_down(&deployment, result);
	if (failure)
		fail(EXIT_UNMEASURED, "%s", failure);
	free(failure);
	return err;
}

static bool add_to_analysis(void *analysis, struct json_object *record)
{
	return analysis_add(analysis, record);
}

/* From the journal, so that a run that resumed reports just as one that did not. */
static int analyse(struct execution *run, struct result *result)
{
	struct analysis analysis = { .design = &run->plan->design, .result = result };
	int err = journal_each(run->journal, add_to_analysis, &analysis);

	if (!err && !analysis.cells.count && analysis.failed)
		err = fail(EXIT_UNMEASURED, "nothing was measured: %s", analysis.first_error);
	run->journal->worthless = !analysis.cells.count && analysis.trials == run->journal->count;
	analysis_finish(&analysis);
	row_set_u64(result_summary(result), "trials_resumed", run->resumed);
	return err;
}

int plan_execute(struct plan *plan, struct journal *journal, struct result *result)
{
	const struct design *design = &plan->design;
	size_t all = design_trial_count(design), combinations = design->combinations.count;
	struct execution run = { .plan = plan,
				 .journal = journal,
				 .lab_name = xasprintf("plan-%08x", arc4random()),
				 .finished = xcalloc(all, sizeof(bool)),
				 .resumed = journal->count,
				 .start_ns = monotonic_ns() };
	int err = journal_each(journal, mark_finished, &run);

	if (err)
		goto out;
	if (run.resumed)
		note("resuming: %zu of %zu trials are in '%s'; --restart would drop them",
		     run.resumed, all, journal->path);
	/* Each combination in turn, so that a slow drift is not taken for a variable's effect. */
	for (size_t i = 0; !err && i < combinations * design->deployments; i++)
		err = run_deployment(&run, (struct point){ i % combinations, i / combinations, 0 },
				     result);
	if (err && journal->count)
		note("%zu of %zu trials are kept in '%s'; the same command resumes", journal->count,
		     all, journal->path);
	err = analyse(&run, result) ?: err;
out:
	free(run.status);
	free(run.finished);
	free(run.lab_name);
	return err;
}
