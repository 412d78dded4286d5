// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "bench/evidence.h"

/* A load counts as offered when this much of it was. */
#define REACHED 0.99

bool evidence_fails(const struct goal *goal, const struct search_trial *trial)
{
	const struct search_outcome *outcome = &trial->outcome;

	if (outcome->tester_dropped || outcome->loss_ratio > goal->loss_ratio)
		return true;
	if (!outcome->queue_grew)
		return false;
	/* What a growing queue takes in would be lost once it is full. */
	return !goal->loss_ratio || outcome->settled < outcome->offered * (1 - goal->loss_ratio);
}

bool evidence_saturated(const struct search_trial *trial)
{
	const struct search_outcome *outcome = &trial->outcome;

	/* One stall, however long, says nothing of what the tester can reach. */
	return outcome->fell_short && outcome->offered + outcome->stall_loss < trial->load / 2;
}

double evidence_ceiling(const struct search_trial *failed)
{
	return evidence_saturated(failed) ? failed->outcome.offered : failed->load;
}

double evidence_estimate(const struct goal *goal, const struct search_trial *failed)
{
	const struct search_outcome *outcome = &failed->outcome;
	double estimate = outcome->settled / (1 - goal->loss_ratio);
	double margin = goal->search->config.resolution / 4;

	return estimate < evidence_ceiling(failed) * (1 - margin) ? estimate : 0;
}

static bool overturned(const struct goal *goal, const struct search_trial *failed)
{
	const struct search *search = goal->search;
	double offered = fmin(failed->outcome.offered, failed->load * REACHED);

	for (size_t i = failed->index + 1; i < search->trial_count; i++) {
		const struct search_trial *trial = search->trials[i];

		if (!trial->repeat)
			break;
		if (!evidence_fails(goal, trial) && trial->outcome.offered >= offered)
			return true;
	}
	return false;
}

/* Of two failures at one load, the longer and then the less disturbed says more. */
static bool fails_lower(const struct search_trial *a, const struct search_trial *b)
{
	if (evidence_ceiling(a) != evidence_ceiling(b))
		return evidence_ceiling(a) < evidence_ceiling(b);
	if (a->duration_ns != b->duration_ns)
		return a->duration_ns > b->duration_ns;
	return a->outcome.settled > b->outcome.settled;
}

const struct search_trial *evidence_lowest_failure(const struct goal *goal)
{
	const struct search_trial *lowest = NULL;

	for (size_t i = 0; i < goal->search->trial_count; i++) {
		const struct search_trial *trial = goal->search->trials[i];

		if (evidence_fails(goal, trial) && !overturned(goal, trial) &&
		    (!lowest || fails_lower(trial, lowest)))
			lowest = trial;
	}
	return lowest;
}

static bool higher_load(const struct search_trial *a, const struct search_trial *b)
{
	return a->load != b->load ? a->load > b->load : a->outcome.offered > b->outcome.offered;
}

static bool higher_offer(const struct search_trial *a, const struct search_trial *b)
{
	return a->outcome.offered > b->outcome.offered;
}

static const struct search_trial *best_pass(const struct goal *goal, uint64_t min_duration_ns,
					    bool (*better)(const struct search_trial *a,
							   const struct search_trial *b))
{
	const struct search_trial *failed = evidence_lowest_failure(goal), *best = NULL;

	for (size_t i = 0; i < goal->search->trial_count; i++) {
		const struct search_trial *trial = goal->search->trials[i];

		if (trial->duration_ns < min_duration_ns || evidence_fails(goal, trial) ||
		    (failed && trial->load >= evidence_ceiling(failed)))
			continue;
		if (!best || better(trial, best))
			best = trial;
	}
	return best;
}

const struct search_trial *evidence_highest_pass(const struct goal *goal, uint64_t min_duration_ns)
{
	return best_pass(goal, min_duration_ns, higher_load);
}

const struct search_trial *evidence_best_offer(const struct goal *goal)
{
	return best_pass(goal, goal->search->config.duration_ns, higher_offer);
}

/* The greatest overload spends a token bucket's savings soonest, and so measures them best. */
static const struct search_trial *greatest_overload(const struct goal *goal)
{
	const struct search_trial *best = NULL;

	for (size_t i = 0; i < goal->search->trial_count; i++) {
		const struct search_trial *trial = goal->search->trials[i];

		if (evidence_fails(goal, trial) &&
		    (!best || trial->load > best->load ||
		     (trial->load == best->load && trial->duration_ns > best->duration_ns)))
			best = trial;
	}
	return best;
}

double evidence_flattery(const struct goal *goal, uint64_t duration_ns)
{
	const struct search_trial *overload = greatest_overload(goal);
	double savings, rate;

	if (!overload || !duration_ns)
		return 0;
	savings = fmax(overload->outcome.forwarded - overload->outcome.settled, 0) *
		  (double)overload->duration_ns;
	rate = overload->outcome.settled + overload->outcome.settled_error;

	/* A device that collapses once its buffer is full looks the same, until it does better. */
	for (size_t i = 0; i < goal->search->trial_count; i++) {
		const struct search_trial *trial = goal->search->trials[i];

		if (trial->outcome.forwarded >
		    1.02 * rate + 1.5 * savings / (double)trial->duration_ns)
			return 0;
	}
	return savings / (double)duration_ns;
}

/* An overloaded tester records stalls too, but it would only fall short again. */
static bool within_reach(const struct search *search, const struct search_trial *trial)
{
	if (trial->duration_ns < search->config.duration_ns && !evidence_saturated(trial))
		return true;

	for (size_t i = 0; i < search->trial_count; i++) {
		const struct search_outcome *outcome = &search->trials[i]->outcome;

		if (fmax(outcome->offered, outcome->settled) >= trial->load * REACHED)
			return true;
	}
	return false;
}

bool evidence_disturbed(const struct goal *goal, const struct search_trial *trial)
{
	if (!trial->outcome.stalled)
		return false;
	if (trial->outcome.fell_short)
		return within_reach(goal->search, trial);
	return evidence_fails(goal, trial) && !evidence_estimate(goal, trial);
}
