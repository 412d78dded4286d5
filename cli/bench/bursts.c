// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "bench/bursts.h"
#include "util/alloc.h"

#define LIMIT_DEFAULT_NS (2 * NSEC_PER_SEC)
/* For a shaper's token bucket to fill again. */
#define IDLE_NS	     (50 * NSEC_PER_MSEC)
#define ATTEMPTS     4
#define USUAL_TRIALS 15

struct bursts_options {
	uint64_t limit_ns;
};

static const struct option_spec specs[] = {
	{ .name = "max-burst",
	  .type = &option_duration,
	  .min = NSEC_PER_USEC,
	  .max = 3600 * NSEC_PER_SEC,
	  OPTION_FIELD(struct bursts_options, limit_ns),
	  .help = "The longest burst to try; by default a fifth of --duration, and at most 2s" },
	{}
};

const struct option_group bursts_group = OPTION_GROUP("Bursts", struct bursts_options, specs);

/* How one burst was sent. */
struct burst {
	double fps;
	enum limited_by shortfall;
};

static uint64_t limit_ns(const struct subject *subject)
{
	const struct bursts_options *options = options_get(subject->call->options, &bursts_group);

	return options->limit_ns ?: MIN(subject->bench->duration_ns / 5, LIMIT_DEFAULT_NS);
}

uint64_t bursts_usual_ns(const struct subject *subject)
{
	return subject_repeats(subject) *
	       (2 * limit_ns(subject) + subject_trials_ns(subject, USUAL_TRIALS, 2 * IDLE_NS));
}

static int send_burst(struct bursting *bursting, struct load *load, struct stats *stats)
{
	int err;

	do {
		err = rig_sleep(&bursting->subject->bench->rig, IDLE_NS)
			      ?: workload_run(bursting->workload, load, stats);
	} while (!err && load->count && load_heed_pauses(load, stats));
	return err;
}

/* A gap in a burst lets the buffer drain, so one that passed with a gap is sent again. */
static bool passed_unfairly(const struct stats *stats)
{
	return !stats->total.lost && !stats->pause_frames && stats->fell_short &&
	       !isnan(stats->intended_fps);
}

static int try_burst(struct search_trial *trial, void *context)
{
	struct bursting *bursting = context;
	struct load load = { .rate = bursting->load.rate, .count = (uint64_t)trial->load };
	struct stats stats;
	int err;

	for (int attempt = 1;; attempt++) {
		err = send_burst(bursting, &load, &stats);
		if (err)
			return err;
		if (attempt == ATTEMPTS || !passed_unfairly(&stats))
			break;
		stats_release(&stats);
	}

	bursting->paused |= stats.pause_frames > 0;
	bursting->unheeded |= subject_doubt_pauses(bursting->subject, &stats);
	trial->outcome = (struct search_outcome){
		.offered = trial->load,
		.loss_ratio = stats_loss_ratio(&stats),
		.tester_dropped = stats.total.tester_dropped,
	};
	bursting->bursts = xreallocarray(bursting->bursts, trial->index + 1, sizeof(struct burst));
	bursting->bursts[trial->index] = (struct burst){
		.fps = stats.offered_fps,
		.shortfall = stats_shortfall(&stats),
	};
	stats_release(&stats);
	return 0;
}

/* The tester may be slower than the line, so only a trial tells how many frames fit the limit. */
static int find_limit(struct bursting *bursting)
{
	struct stats stats;
	int err = send_burst(bursting, &bursting->load, &stats);

	if (err)
		return err;
	bursting->config.max_load = fmax(floor((double)stats.tx_frames / stats.senders), 1);
	stats_release(&stats);
	return 0;
}

int bursts_begin(struct bursting *bursting, struct subject *subject, struct workload *workload,
		 struct rate rate)
{
	const struct search_options *options = options_get(subject->call->options, &search_group);

	*bursting = (struct bursting){
		.subject = subject,
		.workload = workload,
		.load.rate = rate,
		.load.duration_ns = limit_ns(subject),
		.config = {
			.min_load = 1,
			.resolution = options->resolution_percent / 100,
			.whole = true,
			.measure = try_burst,
			.context = bursting,
		},
		.limited_by = LIMITED_BY_DUT,
	};
	return find_limit(bursting);
}

int bursts_search(struct bursting *bursting)
{
	struct search search = { .config = bursting->config };
	const struct subject *subject = bursting->subject;
	struct search_answer answer;
	int err = search_run(&search, 0, &answer);

	if (!err && bursting->unheeded) {
		bursting->limited_by = LIMITED_BY_PAUSE;
		err = 1;
	} else if (!err && answer.limit == SEARCH_LIMIT_MAX_LOAD && bursting->paused) {
		subject_doubt(
			subject,
			"the device sends pause frames and loses nothing; turn off its flow control to find the longest burst");
		bursting->limited_by = LIMITED_BY_PAUSE;
		err = 1;
	} else if (!err && answer.limit == SEARCH_LIMIT_MAX_LOAD) {
		subject_doubt(subject, "a burst of %s lost nothing; raise --max-burst",
			      human((double)limit_ns(subject), UNIT_NS).text);
		bursting->limited_by = LIMITED_BY_TESTER;
		err = 1;
	} else if (!err && !answer.accepted) {
		subject_doubt(subject, "even single frames were lost");
		err = 1;
	} else if (!err) {
		const struct burst *burst = &bursting->bursts[answer.accepted->index];

		bursting->latest_frames = answer.accepted->load *
					  (double)subject->bench->mesh.sender_count;
		series_add(&bursting->frames, bursting->latest_frames);
		series_add(&bursting->fps, burst->fps);
		if (burst->shortfall || answer.limit == SEARCH_LIMIT_TESTER)
			bursting->limited_by = burst->shortfall ?: LIMITED_BY_TESTER;
	}
	search_release(&search);
	free(bursting->bursts);
	bursting->bursts = NULL;
	return err;
}
