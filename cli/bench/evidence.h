/* SPDX-License-Identifier: GPL-2.0 */
/* What a search's trials say about one loss goal. Private to the search. */
#ifndef BENCH_EVIDENCE_H
#define BENCH_EVIDENCE_H

#include "bench/search.h"

struct goal {
	struct search *search;
	double loss_ratio;
};

bool evidence_fails(const struct goal *goal, const struct search_trial *trial);

/* The load was so far beyond the tester that only what was offered has a meaning. */
bool evidence_saturated(const struct search_trial *trial);

/* The load that a failed trial rules out. */
double evidence_ceiling(const struct search_trial *failed);

/*
 * The answer, if the device would forward at lower loads what it did in @failed. 0 if it kept up
 * once settled, so that the failure was a passing one.
 */
double evidence_estimate(const struct goal *goal, const struct search_trial *failed);

/* The bounds so far, or NULL. A pass counts only beneath the lowest failure. */
const struct search_trial *evidence_lowest_failure(const struct goal *goal);
const struct search_trial *evidence_highest_pass(const struct goal *goal, uint64_t min_duration_ns);

/* Of the deciding trials that passed, the one that really offered most; or NULL. */
const struct search_trial *evidence_best_offer(const struct goal *goal);

/* How far above the device's rate a trial of @duration_ns passes on a token bucket's savings. */
double evidence_flattery(const struct goal *goal, uint64_t duration_ns);

/* Whether a stall, rather than the device or the tester's speed, may have decided @trial. */
bool evidence_disturbed(const struct goal *goal, const struct search_trial *trial);

#endif
