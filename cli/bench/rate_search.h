/* SPDX-License-Identifier: GPL-2.0 */
/* The search for the highest frame rate, on a workload whose paths have been proved. */
#ifndef BENCH_RATE_SEARCH_H
#define BENCH_RATE_SEARCH_H

#include "bench/search.h"
#include "bench/workload.h"

struct search_options {
	OPTION_LIST(double) loss_percent;
	double resolution_percent;
};

extern const struct option_group search_group;

struct rate_search {
	struct search search;
	struct workload *workload;
	struct stats *stats; /* of each of the search's trials */
	size_t stats_count;
	uint64_t later_ns; /* what the command expects to need after this search */
};

struct throughput {
	double fps;
	enum limited_by limited_by;
	const struct stats *accepted; /* NULL if no load passed; valid until the next search */
};

/* Rows of "trials". */
extern const struct column search_trial_columns[];

void rate_search_create(struct rate_search *search, struct workload *workload,
			double resolution_percent);
void rate_search_destroy(struct rate_search *search);

/* Each goal uses the trials of those before it. */
int rate_search_run(struct rate_search *search, double loss_percent, struct throughput *found);

/* Lists every trial so far under the "trials" of @row, and marks the one behind @found. */
void rate_search_report(const struct rate_search *search, const struct throughput *found,
			struct row *row);

/* How long the search for one goal usually takes. */
uint64_t rate_search_usual_ns(const struct bench *bench);

#endif
