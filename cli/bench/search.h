/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the highest load that a device takes, in the manner of MLRsearch (RFC 9971). It knows
 * trials only through a callback, so a load may be a rate, a burst length or a number of addresses.
 */
#ifndef BENCH_SEARCH_H
#define BENCH_SEARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of one trial. Amounts are in the unit of the load. */
struct search_outcome {
	double offered;
	double loss_ratio; /* lost or damaged by the device, 0 to 1 */

	/* For a load that is a rate; otherwise 0. */
	double forwarded;     /* over the whole trial, without what a buffer gave back afterwards */
	double settled;	      /* in its second half */
	double stall_loss;    /* what one stall took from offered and forwarded */
	double settled_error; /* from counting whole frames */

	bool queue_grew; /* to the trial's end */
	bool fell_short; /* of the intended load */
	bool stalled;
	bool tester_dropped;
};

struct search_trial {
	size_t index; /* in the order run */
	double load;
	uint64_t duration_ns;
	bool repeat; /* of the one before, which a stall disturbed */
	struct search_outcome outcome;
};

struct search_config {
	double min_load;      /* above 0 */
	double max_load;      /* INFINITY: whatever the tester can offer */
	double resolution;    /* as a ratio */
	bool whole;	      /* loads are whole numbers */
	uint64_t duration_ns; /* of a deciding trial; with 0, every trial decides */

	/* Runs @trial and fills in its outcome. Returns 0 or a negative errno. */
	int (*measure)(struct search_trial *trial, void *context);
	void *context;
};

/* Start with all but the config zeroed. */
struct search {
	struct search_config config;
	struct search_trial **trials;
	size_t trial_count;
};

enum search_limit {
	SEARCH_LIMIT_DEVICE,
	SEARCH_LIMIT_TESTER, /* the answer is a lower bound */
	SEARCH_LIMIT_MAX_LOAD,
};

struct search_answer {
	const struct search_trial *accepted; /* NULL if even the least load failed */
	double value; /* what that trial offered, less anything left standing in a queue */
	enum search_limit limit;
};

/* Run it once for each goal: later goals use the trials of earlier ones. */
int search_run(struct search *search, double loss_goal_ratio, struct search_answer *answer);
void search_release(struct search *search);

#endif
