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
#define OPENING	      0.05
#define LONG_OPENING  0.2
#define PROBE_MIN     0.06
#define PROBE_MAX     0.5
#define STEP_MIN      0.02
#define STEP_MAX      0.1
#define NARROWING     0.9 /* all of the above together */
#define SHORT_REPEATS 0.6

#define PROBES_MAX  3
#define REPEATS_MAX 2
#define RETREAT_MIN 1e-4
#define ADVANCE	    0.03
/* Two forwarding rates this close are taken for the same limit. */
#define AGREEMENT 0.01
/* The tester's own limit is only a lower bound, and not worth finding exactly. */
#define TESTER_RESOLUTION 0.05

/* The load for the next deciding trial. */
struct candidate {
	double load;
	bool conclusive; /* other trials show that little more would pass */
};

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
	search->trials = xreallocarray(search->trials, trial->index + 1,
				       sizeof(struct search_trial *));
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

/* Whether @trial was steady enough, and had frames enough, to stand in for a deciding one. */
static bool precise(const struct search_trial *trial)
{
	return !trial->outcome.fell_short &&
	       trial->outcome.settled_error <= trial->outcome.settled * AGREEMENT / 2;
}

static struct candidate from_estimate(const struct goal *goal, const struct search_trial *failed)
{
	/* The tester's own limit needs no proof from above. */
	return (struct candidate){ just_below(goal, failed),
				   precise(failed) || failed->outcome.tester_dropped };
}

/*
 * If time allows, long enough that whole frames give the rate to within the resolution, and that
 * the probe's load, flattery included, stays well beneath the one that failed.
 */
static uint64_t probe_duration(const struct goal *goal, const struct search_trial *failed)
{
	const struct search *search = goal->search;
	double error = failed->outcome.settled_error / failed->outcome.settled;
	double room = evidence_ceiling(failed) - evidence_estimate(goal, failed);
	double times = fmax(error / resolution(goal, failed),
			    4 * evidence_flattery(goal, failed->duration_ns) / room);
	double needed = times * (double)failed->duration_ns / (double)search->config.duration_ns;
	double allowed = fmin(PROBE_MAX, 0.6 * (NARROWING - spent(search, false)));

	return share(search, fmax(fmin(fmax(needed, PROBE_MIN), allowed), STEP_MIN));
}

/* Sets @candidate if the device, offered a little more than @failed forwarded, did the same. */
static int probe(const struct goal *goal, const struct search_trial *failed,
		 struct candidate *candidate)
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
	if (lowest == failed ||
	    evidence_estimate(goal, lowest) < estimate * (1 - AGREEMENT) - error)
		return 0;

	/* So slight an overload looks the same in a device that loses a little at any load. */
	if (estimate > evidence_ceiling(failed) * (1 - 2 * AGREEMENT))
		err = try_load(goal, just_below(goal, lowest), share(goal->search, STEP_MIN));
	if (!err && evidence_lowest_failure(goal) == lowest)
		*candidate = from_estimate(goal, lowest);
	return err;
}

static int bisect(const struct goal *goal, const struct search_trial *passed,
		  const struct search_trial *failed)
{
	const struct search *search = goal->search;
	double high = evidence_ceiling(failed), low = passed ? passed->load : high / 16;
	double steps = fmax(log2(log(high / low) / resolution(goal, failed)), 0) + 2;
	double part = (NARROWING - spent(search, false)) / steps;

	return try_load(goal, passed ? midway(goal, low, failed) : high / 4,
			share(search, fmin(fmax(part, STEP_MIN), STEP_MAX)));
}

/* A short trial passes a little above the limit, and a deciding one that fails is dear. */
static double with_margin(const struct goal *goal, double load)
{
	const struct search_config *config = &goal->search->config;

	return config->duration_ns ? load * (1 - config->resolution / 2) : load;
}

/* A few frames too many hide in any queue, and more in a token bucket. */
static double unflattered(const struct goal *goal, const struct search_trial *passed)
{
	return with_margin(goal, passed->load) - 2 * passed->outcome.settled_error -
	       evidence_flattery(goal, passed->duration_ns);
}

/* Whether @failed gives an estimate that no passed trial has beaten. */
static bool estimate_stands(const struct goal *goal, const struct search_trial *failed)
{
	const struct search_trial *passed = evidence_highest_pass(goal, 0);
	double estimate = evidence_estimate(goal, failed);

	if (estimate < goal->search->config.min_load)
		return false;
	return !passed || estimate > passed->outcome.offered -
					     2 * evidence_flattery(goal, passed->duration_ns);
}

/* Sets @candidate if short trials have nothing more to tell, and otherwise runs one. */
static int narrow(const struct goal *goal, int *probes, struct candidate *candidate)
{
	const struct search_trial *failed = evidence_lowest_failure(goal);
	const struct search_trial *passed = evidence_highest_pass(goal, 0);
	const struct search_config *config = &goal->search->config;

	if (!failed)
		candidate->load = config->max_load;
	else if (at_bottom(goal, failed))
		candidate->load = config->min_load;
	else if (passed && passed->outcome.fell_short)
		candidate->load = estimate_stands(goal, failed) ? just_below(goal, failed)
								: passed->load;
	else if (estimate_stands(goal, failed) && (*probes)++ < PROBES_MAX)
		return probe(goal, failed, candidate);
	else if (passed && resolved(goal, with_margin(goal, passed->load), failed))
		*candidate = (struct candidate){ unflattered(goal, passed), precise(passed) };
	else
		return bisect(goal, passed, failed);
	return 0;
}

/* Whether the device forwarded nearly all of a load that it failed, as one at its limit does. */
static bool barely_failed(const struct goal *goal, const struct search_trial *failed)
{
	return failed->duration_ns == goal->search->config.duration_ns &&
	       evidence_estimate(goal, failed) >=
		       evidence_ceiling(failed) / (1 + ADVANCE + resolution(goal, failed));
}

/* Ever longer steps bring a device that loses at any load to an end. */
static struct candidate retreat(const struct goal *goal, const struct search_trial *failed,
				int steps)
{
	double step = 0.99 * fmax(resolution(goal, failed), RETREAT_MIN) * pow(8, steps);
	struct candidate next = { .load = evidence_ceiling(failed) / (1 + step) };

	if (barely_failed(goal, failed) || estimate_stands(goal, failed))
		next.load = fmin(next.load, just_below(goal, failed));
	next.conclusive = !steps && barely_failed(goal, failed) && precise(failed);
	return next;
}

/* The limit is probably near, where a failure gives a good estimate. */
static struct candidate advance(const struct goal *goal, const struct search_trial *passed,
				const struct search_trial *failed, int steps)
{
	double near = passed->load * (1 + ADVANCE * pow(4, steps));

	/* Estimates that keep failing would creep down a device that loses a little at any load. */
	if (steps < PROBES_MAX && barely_failed(goal, failed) && precise(failed) &&
	    estimate_stands(goal, failed))
		return from_estimate(goal, failed);
	return (struct candidate){ .load = fmin(midway(goal, passed->load, failed), near) };
}

/* Where the candidate fails, or proves too little, the search goes on with deciding trials. */
static int decide(const struct goal *goal, struct candidate next)
{
	uint64_t duration_ns = goal->search->config.duration_ns;
	const struct search_trial *passed = evidence_highest_pass(goal, duration_ns), *failed;
	int err, retreats = 0, advances = 0;

	for (;;) {
		bool covered = passed && passed->load >= with_margin(goal, next.load);

		if (covered && next.conclusive)
			return 0;
		if (!passed || passed->load < next.load) {
			err = try_load(goal, next.load, duration_ns);
			if (err)
				return err;
		}

		passed = evidence_highest_pass(goal, duration_ns);
		failed = evidence_lowest_failure(goal);
		if (!failed || at_bottom(goal, failed))
			return 0;
		if (!passed)
			next = retreat(goal, failed, retreats++);
		else if (passed->outcome.fell_short || resolved(goal, passed->load, failed))
			return 0;
		else if (!next.conclusive || passed->load < with_margin(goal, next.load))
			next = advance(goal, passed, failed, advances++);
	}
}

/* A saturated tester sends in fits, which may defeat a device that would take their mean. */
static bool tester_to_blame(const struct search_trial *passed, const struct search_trial *failed)
{
	return failed->outcome.tester_dropped || (passed && evidence_saturated(failed));
}

static void conclude(const struct goal *goal, struct search_answer *answer)
{
	const struct search_trial *failed = evidence_lowest_failure(goal);
	const struct search_trial *passed = evidence_highest_pass(goal,
								  goal->search->config.duration_ns);

	*answer = (struct search_answer){ .accepted = evidence_best_offer(goal) };
	if (answer->accepted) {
		const struct search_outcome *outcome = &answer->accepted->outcome;

		answer->value = fmin(outcome->offered,
				     outcome->forwarded / (1 - goal->loss_ratio) ?: INFINITY);
		/* Before and after a short stall the device took the whole load. */
		if (!outcome->fell_short)
			answer->value += outcome->stall_loss;
	}

	if (passed && passed->outcome.fell_short)
		answer->limit = SEARCH_LIMIT_TESTER;
	else if (failed)
		answer->limit = tester_to_blame(passed, failed) ? SEARCH_LIMIT_TESTER
								: SEARCH_LIMIT_DEVICE;
	else
		answer->limit = SEARCH_LIMIT_MAX_LOAD;
}

int search_run(struct search *search, double loss_goal_ratio, struct search_answer *answer)
{
	const struct goal goal = { .search = search, .loss_ratio = loss_goal_ratio };
	struct candidate candidate = { .load = NAN };
	int err = 0, probes = 0;

	if (!search->trial_count)
		err = open_search(&goal);
	while (!err && isnan(candidate.load))
		err = narrow(&goal, &probes, &candidate);
	if (err)
		return err;

	candidate.load = fmax(candidate.load, search->config.min_load);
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
