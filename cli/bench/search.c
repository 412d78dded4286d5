// SPDX-License-Identifier: GPL-2.0
/*
 * A search opens at full load, narrows with short trials that together last about as long as one
 * deciding trial, and accepts a load only on a deciding trial.
 *
 * Most devices forward at their limit however much they are offered. A probe just above the rate
 * that was forwarded then fails with the same rate, which settles the matter. Where the probe
 * passes, the device forwards less under overload, and the search bisects.
 */
#include <math.h>
#include <stdlib.h>

#include "bench/evidence.h"
#include "util/alloc.h"

/* Lengths, as shares of the deciding trial's. */
#define OPENING		 0.05
#define LONG_OPENING	 0.2
#define PROBE_MIN	 0.08
#define PROBE_MAX	 0.5
#define STEP_MIN	 0.02
#define STEP_MAX	 0.1
#define NARROWING	 0.95 /* all of the above together */
#define SHORT_REPEATS	 0.6

#define PROBES_MAX	 3
#define REPEATS_MAX	 2
/* Two forwarding rates this close are taken for the same limit. */
#define AGREEMENT	 0.01
/* The tester's own limit is only a lower bound, and not worth finding exactly. */
#define TESTER_RESOLUTION 0.05

static uint64_t share(const struct search *search, double part)
{
	return (uint64_t)(part * (double)search->config.duration_ns);
}

/* The share that short trials have taken: either repeats, or the others. */
static double spent(const struct search *search, bool repeats)
{
	double sum = 0;

	for (size_t i = 0; i < search->trial_count; i++) {
		const struct search_trial *trial = search->trials[i];

		if (trial->repeat == repeats && trial->duration_ns < search->config.duration_ns)
			sum += (double)trial->duration_ns / (double)search->config.duration_ns;
	}
	return sum;
}

static const struct search_trial *latest(const struct search *search)
{
	return search->trials[search->trial_count - 1];
}

static int measure(struct search *search, double load, uint64_t duration_ns, bool repeat)
{
	struct search_trial *trial = xcalloc(1, sizeof(*trial));

	trial->index = search->trial_count;
	trial->load = load;
	trial->duration_ns = duration_ns;
	trial->repeat = repeat;
	search->trials =
		xreallocarray(search->trials, trial->index + 1, sizeof(struct search_trial *));
	search->trials[search->trial_count++] = trial;
	return search->config.measure(trial, search->config.context);
}

static int try_load(const struct goal *goal, double load, uint64_t duration_ns)
{
	struct search *search = goal->search;
	bool deciding = duration_ns == search->config.duration_ns;
	int err;

	load = fmax(search->config.whole ? floor(load) : load, search->config.min_load);
	err = measure(search, load, duration_ns, false);
	for (int i = 0; !err && i < REPEATS_MAX; i++) {
		if (!evidence_disturbed(goal, latest(search)) ||
		    (!deciding && spent(search, true) >= SHORT_REPEATS))
			break;
		err = measure(search, load, duration_ns, true);
	}
	return err;
}

static double resolution(const struct goal *goal, const struct search_trial *failed)
{
	double wanted = goal->search->config.resolution;

	return failed->outcome.tester_dropped ? fmax(wanted, TESTER_RESOLUTION) : wanted;
}

static bool resolved(const struct goal *goal, double low, const struct search_trial *failed)
{
	double high = evidence_ceiling(failed);

	return high <= low * (1 + resolution(goal, failed)) ||
	       (goal->search->config.whole && high - low < 2);
}

static double midway(const struct goal *goal, double low, const struct search_trial *failed)
{
	double middle = sqrt(low * evidence_ceiling(failed));

	return goal->search->config.whole ? fmax(middle, low + 1) : middle;
}

static bool at_bottom(const struct goal *goal, const struct search_trial *failed)
{
	return evidence_ceiling(failed) <= goal->search->config.min_load;
}

/* A token bucket may cover the whole of a short trial, or so much that no rate settles. */
static int open_search(const struct goal *goal)
{
	struct search *search = goal->search;
	const struct search_trial *failed;
	int err;

	err = try_load(goal, search->config.max_load, share(search, OPENING));
	if (err || !search->config.duration_ns)
		return err;

	failed = evidence_lowest_failure(goal);
	if (failed && evidence_flattery(goal, failed->duration_ns) <
			      0.4 * (failed->outcome.offered - failed->outcome.settled))
		return 0;
	if (!failed && evidence_saturated(latest(search)))
		return 0;
	return try_load(goal, search->config.max_load, share(search, LONG_OPENING));
}

/* The highest load that the estimate from @failed is sure to allow. */
static double just_below(const struct goal *goal, const struct search_trial *failed)
{
	return evidence_estimate(goal, failed) * (1 - resolution(goal, failed) / 2) -
	       failed->outcome.settled_error / 4;
}

/* Long enough that whole frames give the rate to within the resolution, if time allows. */
static uint64_t probe_duration(const struct goal *goal, const struct search_trial *failed)
{
	const struct search *search = goal->search;
	double error = failed->outcome.settled_error / failed->outcome.settled;
	double needed = error / resolution(goal, failed) * (double)failed->duration_ns /
			(double)search->config.duration_ns;
	double allowed = fmin(PROBE_MAX, 0.6 * (NARROWING - spent(search, false)));

	return share(search, fmax(fmin(needed, allowed), PROBE_MIN));
}

/* Sets @candidate if the device, offered a little more than @failed forwarded, did the same. */
static int probe(const struct goal *goal, const struct search_trial *failed, double *candidate)
{
	double estimate = evidence_estimate(goal, failed), error = failed->outcome.settled_error;
	uint64_t duration_ns = probe_duration(goal, failed);
	const struct search_trial *lowest;
	double load;
	int err;

	/* With twice the flattery, a token bucket is empty by the second half. */
	load = (estimate + error) * (1 + resolution(goal, failed)) +
	       2 * evidence_flattery(goal, duration_ns);
	err = try_load(goal, fmin(load, evidence_ceiling(failed)), duration_ns);
	if (err)
		return err;

	lowest = evidence_lowest_failure(goal);
	if (lowest != failed &&
	    evidence_estimate(goal, lowest) >= estimate * (1 - AGREEMENT) - error)
		*candidate = just_below(goal, lowest);
	return 0;
}

static int bisect(const struct goal *goal, const struct search_trial *passed,
		  const struct search_trial *failed)
{
	const struct search *search = goal->search;
	double high = evidence_ceiling(failed), low = passed ? passed->load : high / 16;
	double steps = fmax(log2(log(high / low) / resolution(goal, failed)), 0) + 1;
	double part = (NARROWING - spent(search, false)) / steps;

	return try_load(goal, passed ? midway(goal, low, failed) : high / 4,
			share(search, fmin(fmax(part, STEP_MIN), STEP_MAX)));
}

static double unflattered(const struct goal *goal, const struct search_trial *passed)
{
	return passed->outcome.offered - evidence_flattery(goal, passed->duration_ns);
}

static bool worth_probing(const struct goal *goal, const struct search_trial *passed,
			  const struct search_trial *failed)
{
	double estimate = evidence_estimate(goal, failed);

	if (estimate < goal->search->config.min_load)
		return false;
	return !passed || estimate > passed->outcome.offered -
					     2 * evidence_flattery(goal, passed->duration_ns);
}

/* Finds the load to put to a deciding trial. */
static int narrow(const struct goal *goal, double *candidate)
{
	const struct search_config *config = &goal->search->config;
	int err = 0, probes = 0;

	*candidate = 0;
	while (!err && !*candidate) {
		const struct search_trial *failed = evidence_lowest_failure(goal);
		const struct search_trial *passed = evidence_highest_pass(goal, 0);

		if (!failed)
			*candidate = config->max_load;
		else if (at_bottom(goal, failed))
			*candidate = config->min_load;
		else if (probes < PROBES_MAX && worth_probing(goal, passed, failed) && ++probes)
			err = probe(goal, failed, candidate);
		else if (passed && resolved(goal, passed->load, failed))
			*candidate = fmax(unflattered(goal, passed), config->min_load);
		else
			err = bisect(goal, passed, failed);
	}
	return err;
}

/* Where the candidate fails, the search goes on with deciding trials alone. */
static int decide(const struct goal *goal, double load)
{
	uint64_t duration_ns = goal->search->config.duration_ns;
	const struct search_trial *passed = evidence_highest_pass(goal, duration_ns), *failed;
	double retreat = 0, high;
	bool convincing = true;
	int err;

	if (passed && passed->load >= load * (1 - goal->search->config.resolution / 2))
		return 0;

	for (;;) {
		err = try_load(goal, load, duration_ns);
		if (err)
			return err;

		passed = evidence_highest_pass(goal, duration_ns);
		failed = evidence_lowest_failure(goal);
		if (!failed || at_bottom(goal, failed))
			return 0;
		if (passed) {
			if ((convincing && passed->load >= load) || passed->outcome.fell_short ||
			    resolved(goal, passed->load, failed))
				return 0;
			load = midway(goal, passed->load, failed);
			convincing = false;
			continue;
		}

		/* Ever longer steps bring a device that loses at any load to an end. */
		high = evidence_ceiling(failed);
		retreat = retreat ? 8 * retreat : 0.99 * resolution(goal, failed);
		load = high / (1 + retreat);
		convincing = false;
		if (evidence_estimate(goal, failed) && just_below(goal, failed) < load) {
			load = just_below(goal, failed);
			convincing = load >= high * (1 - AGREEMENT - resolution(goal, failed));
		}
	}
}

static void conclude(const struct goal *goal, struct search_answer *answer)
{
	const struct search_trial *failed = evidence_lowest_failure(goal);
	const struct search_trial *passed =
		evidence_highest_pass(goal, goal->search->config.duration_ns);

	*answer = (struct search_answer){ .accepted = passed };
	if (passed) {
		answer->value = passed->outcome.offered;
		if (passed->outcome.forwarded)
			answer->value = fmin(answer->value,
					     passed->outcome.forwarded / (1 - goal->loss_ratio));
	}

	if ((passed && passed->outcome.fell_short) || (failed && failed->outcome.tester_dropped))
		answer->limit = SEARCH_LIMIT_TESTER;
	else if (!failed)
		answer->limit = SEARCH_LIMIT_MAX_LOAD;
	else
		answer->limit = SEARCH_LIMIT_DEVICE;
}

int search_run(struct search *search, double loss_goal_ratio, struct search_answer *answer)
{
	const struct goal goal = { .search = search, .loss_ratio = loss_goal_ratio };
	double candidate;
	int err;

	if (!search->trial_count) {
		err = open_search(&goal);
		if (err)
			return err;
	}
	err = narrow(&goal, &candidate);
	if (err)
		return err;
	err = decide(&goal, candidate);
	if (err)
		return err;

	conclude(&goal, answer);
	return 0;
}

void search_release(struct search *search)
{
	for (size_t i = 0; i < search->trial_count; i++)
		free(search->trials[i]);
	free(search->trials);
}
