// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "bench/rate_search.h"
#include "util/alloc.h"

/* At the least load, a deciding trial has this many frames on each path. */
#define MIN_FRAMES_PER_PATH 50
#define USUAL_TRIALS	    3

static const struct option_spec specs[] = {
	{ .name = "loss",
	  .type = &option_percent,
	  .flags = OPTION_COMMAS,
	  .initial = "0",
	  .max = 99,
	  OPTION_FIELD(struct search_options, loss_percent),
	  .help = "Loss that a load may cause and still pass; a row for each" },
	{ .name = "resolution",
	  .type = &option_percent,
	  .initial = "0.1%",
	  .max = 50,
	  OPTION_FIELD(struct search_options, resolution_percent),
	  .help = "How close the answer comes, relative to itself" },
	{}
};

const struct option_group search_group = OPTION_GROUP("Search", struct search_options, specs);

const struct column search_trial_columns[] = { COLUMN_INCLUDE(trial_columns),
					       COLUMN("repeat", "Repeat", UNIT_BOOL, 0),
					       COLUMN("accepted", "Accepted", UNIT_BOOL, 0),
					       {} };

static struct search_outcome outcome_of(const struct stats *stats)
{
	const struct delivery *total = &stats->total;
	/* A load counts a frame once, however many ports should get it. */
	double copies = fmax((double)total->tx_frames / (double)stats->tx_frames, 1);

	return (struct search_outcome){
		.offered = stats->offered_fps,
		.loss_ratio = copies > 1 ? stats_worst_loss_ratio(stats) : stats_loss_ratio(stats),
		.forwarded = stats->forwarding_fps / copies,
		.settled = stats->settled_fps / copies,
		.settled_error = stats->settled_error_fps / copies,
		.stall_loss = stats->stall_fps,
		.queue_grew = stats->queue_grew,
		.fell_short = stats->fell_short,
		.stalled = stats->stalls && stats->limited_by != LIMITED_BY_PAUSE,
		/* Or it had the device drop them in its place. */
		.tester_dropped = total->tester_dropped ||
				  (stats->held_device_back && stats_device_failed(stats)),
	};
}

static int measure(struct search_trial *trial, void *context)
{
	struct rate_search *search = context;
	struct bench *bench = search->workload->bench;
	struct load load = {
		.rate = workload_share(search->workload, trial->load),
		.duration_ns = trial->duration_ns,
	};
	uint64_t left_ns = trial->duration_ns + search->later_ns;
	int err;

	if (trial->duration_ns < bench->duration_ns)
		left_ns += bench->duration_ns;
	rig_set_time_left(&bench->rig, left_ns);

	search->stats = xreallocarray(search->stats, trial->index + 1, sizeof(*search->stats));
	err = workload_run(search->workload, &load, &search->stats[trial->index]);
	if (err)
		return err;
	search->stats_count++;
	trial->outcome = outcome_of(&search->stats[trial->index]);
	return 0;
}

void rate_search_create(struct rate_search *search, struct workload *workload,
			double resolution_percent)
{
	const struct bench *bench = workload->bench;
	double max_fps = bench_max_fps(bench, workload->size);
	double min_fps = MIN_FRAMES_PER_PATH * (double)bench->mesh.path_count * NSEC_PER_SEC /
			 (double)bench->duration_ns;

	*search = (struct rate_search){
		.workload = workload,
		.search.config = {
			.min_load = fmin(min_fps, max_fps / 100),
			.max_load = max_fps,
			.resolution = resolution_percent / 100,
			.duration_ns = bench->duration_ns,
			.measure = measure,
			.context = search,
		},
	};
}

void rate_search_destroy(struct rate_search *search)
{
	for (size_t i = 0; i < search->stats_count; i++)
		stats_release(&search->stats[i]);
	free(search->stats);
	search_release(&search->search);
}

static enum limited_by find_limit(const struct search_answer *answer, const struct stats *accepted,
				  bool at_line_rate)
{
	if (answer->limit == SEARCH_LIMIT_DEVICE)
		return LIMITED_BY_DUT;
	/* A ceiling set with --rate, or one not quite reached, leaves the device's own limit unknown. */
	if (answer->limit == SEARCH_LIMIT_MAX_LOAD)
		return at_line_rate ? LIMITED_BY_LINE : LIMITED_BY_TESTER;
	if (accepted && (accepted->limited_by == LIMITED_BY_SHARED_CPU ||
			 accepted->limited_by == LIMITED_BY_PAUSE))
		return accepted->limited_by;
	return LIMITED_BY_TESTER;
}

int rate_search_run(struct rate_search *search, double loss_percent, struct throughput *found)
{
	const struct workload *workload = search->workload;
	double full_fps = bench_full_fps(workload->bench, workload->size);
	const struct search_config *config = &search->search.config;
	struct search_answer answer;
	int err;

	err = search_run(&search->search, loss_percent / 100, &answer);
	if (err)
		return err;

	found->fps = answer.value;
	found->accepted = answer.accepted ? &search->stats[answer.accepted->index] : NULL;
	found->limited_by = find_limit(&answer, found->accepted,
				       config->max_load >= full_fps * (1 - 1e-9) &&
					       answer.value >= full_fps * (1 - config->resolution));
	return 0;
}

void rate_search_report(const struct rate_search *search, const struct throughput *found,
			struct row *row)
{
	for (size_t i = 0; i < search->stats_count; i++) {
		struct row *trial = row_add_sub_row(row, "trials");

		workload_report(search->workload, trial, &search->stats[i]);
		row_set_bool(trial, "repeat", search->search.trials[i]->repeat);
		row_set_bool(trial, "accepted", found->accepted == &search->stats[i]);
	}
}

uint64_t rate_search_usual_ns(const struct bench *bench)
{
	return bench->duration_ns * 3 / 2 + (bench->options->rfc ? USUAL_TRIALS * RFC_WAITS_NS : 0);
}
