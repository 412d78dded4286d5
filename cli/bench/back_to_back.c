// SPDX-License-Identifier: GPL-2.0
/* RFC 2544 section 26.4, as updated by RFC 9004. */
#include <stdlib.h>
#include <sys/param.h>

#include "bench/rfc2544.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/series.h"

#define LIMIT_DEFAULT_NS (2 * NSEC_PER_SEC)
/* For a shaper's token bucket to fill again. */
#define IDLE_NS	     (50 * NSEC_PER_MSEC)
#define ATTEMPTS     4
#define USUAL_TRIALS 15

#define BURST (COLUMN_HIGHER_IS_BETTER | COLUMN_NEEDS_LOAD)
/* However unevenly a burst was sent, the device held at least what it had no time to forward. */
#define BUFFER (COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

struct back_to_back_options {
	uint64_t limit_ns;
};

static const struct option_spec specs[] = {
	{ .name = "max-burst",
	  .type = &option_duration,
	  .min = NSEC_PER_USEC,
	  .max = 3600 * NSEC_PER_SEC,
	  OPTION_FIELD(struct back_to_back_options, limit_ns),
	  .help = "The longest burst to try; by default a fifth of --duration, and at most 2s" },
	{}
};

const struct option_group back_to_back_group = OPTION_GROUP("Back-to-back",
							    struct back_to_back_options, specs);

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("throughput_fps", "Throughput", UNIT_FPS, COLUMN_SHOW | COLUMN_LOWER_BOUND),
	COLUMN("line_fps", "Line rate", UNIT_FPS, 0),
	COLUMN("offered_fps", "Rate of bursts", UNIT_FPS, 0),
	COLUMN("burst_frames", "Burst", UNIT_COUNT, COLUMN_SHOW | BURST),
	COLUMN("burst_port_frames", "Per port", UNIT_COUNT, BURST),
	COLUMN("burst_min_frames", "Min", UNIT_COUNT, COLUMN_SHOW_IF_SET | BURST),
	COLUMN("burst_max_frames", "Max", UNIT_COUNT, COLUMN_SHOW_IF_SET | BURST),
	COLUMN("burst_stddev_frames", "Deviation", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("implied_buffer_time_ns", "Implied time", UNIT_NS, COLUMN_SHOW_IF_SET | BURST),
	COLUMN("buffer_time_ns", "Buffer time", UNIT_NS, COLUMN_SHOW | BUFFER),
	COLUMN("buffer_frames", "Buffered", UNIT_COUNT, COLUMN_SHOW_IF_SET | BUFFER),
	COLUMN("repeats", "Repeats", UNIT_COUNT, 0),
	COLUMN("step_frames", "Step", UNIT_COUNT, 0),
	COLUMN("limit_frames", "Longest burst tried", UNIT_COUNT, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

/* How one burst was sent. */
struct burst {
	double fps;
	enum limited_by shortfall;
};

/* The searches of one size. Their loads are frames of one sending port. */
struct bursting {
	struct subject *subject;
	struct load load;
	struct search_config config;
	struct burst *bursts; /* of the latest search */

	struct series frames;
	struct series fps;
	enum limited_by limited_by;
};

struct buffering buffering_of(double frames, double burst_fps, double throughput_fps,
			      double line_fps)
{
	/* What was forwarded while the burst came in was not in the buffer. */
	double held = frames * (1 - throughput_fps / burst_fps);

	return (struct buffering){
		.implied_ns = frames / line_fps * NSEC_PER_SEC,
		.corrected_ns = held / line_fps * NSEC_PER_SEC,
		.frames = held,
	};
}

static uint64_t limit_ns(const struct subject *subject)
{
	const struct back_to_back_options *options = options_get(subject->call->options,
								 &back_to_back_group);

	return options->limit_ns ?: MIN(subject->bench->duration_ns / 5, LIMIT_DEFAULT_NS);
}

static int prepare(const struct subject *subject)
{
	const struct frame_size *size = subject->workload.size;

	if (bench_max_fps(subject->bench, size) < bench_full_fps(subject->bench, size))
		result_add_departure(subject->call->result,
				     "Bursts are sent at --rate, not with the minimum gap");
	if (size->count > 1)
		result_add_departure(subject->call->result, "RFC 9004 asks for frames of one size");
	return 0;
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_repeats(subject) *
	       (2 * limit_ns(subject) + subject_trials_ns(subject, USUAL_TRIALS, 2 * IDLE_NS));
}

static int send_burst(struct bursting *bursting, const struct load *load, struct stats *stats)
{
	return rig_sleep(&bursting->subject->bench->rig, IDLE_NS)
		       ?: workload_run(&bursting->subject->workload, load, stats);
}

/* A gap in a burst lets the buffer drain, so one that passed with a gap is sent again. */
static bool passed_unfairly(const struct stats *stats)
{
	return !stats->total.lost && stats->fell_short && !isnan(stats->intended_fps);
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

/* Returns 1 if there is no answer, having said why. */
static int search_once(struct bursting *bursting)
{
	struct search search = { .config = bursting->config };
	const struct subject *subject = bursting->subject;
	struct search_answer answer;
	int err = search_run(&search, 0, &answer);

	if (!err && answer.limit == SEARCH_LIMIT_MAX_LOAD) {
		subject_doubt(subject, "a burst of %s lost nothing; raise --max-burst",
			      human((double)limit_ns(subject), UNIT_NS).text);
		bursting->limited_by = LIMITED_BY_TESTER;
		err = 1;
	} else if (!err && !answer.accepted) {
		subject_doubt(subject, "even single frames were lost");
		err = 1;
	} else if (!err) {
		const struct burst *burst = &bursting->bursts[answer.accepted->index];

		series_add(&bursting->frames,
			   answer.accepted->load * (double)subject->bench->mesh.sender_count);
		series_add(&bursting->fps, burst->fps);
		if (burst->shortfall || answer.limit == SEARCH_LIMIT_TESTER)
			bursting->limited_by = burst->shortfall ?: LIMITED_BY_TESTER;
	}
	search_release(&search);
	return err;
}

static void report(const struct bursting *bursting, struct row *row)
{
	const struct subject *subject = bursting->subject;
	const struct series *frames = &bursting->frames;
	double senders = (double)subject->bench->mesh.sender_count;
	double step = fmax(floor(frames->mean / senders * bursting->config.resolution), 1);
	struct buffering buffering = buffering_of(frames->mean, bursting->fps.mean,
						  row_get_number(row, "throughput_fps"),
						  row_get_number(row, "line_fps"));

	row_set_double(row, "offered_fps", bursting->fps.mean);
	row_set_double(row, "burst_frames", frames->mean);
	row_set_double(row, "burst_port_frames", frames->mean / senders);
	row_set_double(row, "burst_min_frames", frames->min);
	row_set_double(row, "burst_max_frames", frames->max);
	row_set_double(row, "burst_stddev_frames", series_stddev(frames));
	row_set_double(row, "implied_buffer_time_ns", buffering.implied_ns);
	row_set_double(row, "step_frames", step * senders);
	if (buffering.frames <= 0) {
		subject_doubt(subject, "the bursts were no faster than the throughput");
		return;
	}
	row_set_double(row, "buffer_time_ns", buffering.corrected_ns);
	row_set_double(row, "buffer_frames", buffering.frames);
}

static int search_repeatedly(struct subject *subject, struct row *row)
{
	const struct search_options *options = options_get(subject->call->options, &search_group);
	double max_fps = bench_max_fps(subject->bench, subject->workload.size);
	struct bursting bursting = {
		.subject = subject,
		.load.rate = workload_share(&subject->workload, max_fps),
		.load.duration_ns = limit_ns(subject),
		.config = {
			.min_load = 1,
			.resolution = options->resolution_percent / 100,
			.whole = true,
			.measure = try_burst,
			.context = &bursting,
		},
		.limited_by = LIMITED_BY_DUT,
	};
	int err = find_limit(&bursting);

	while (!err && bursting.frames.count < subject_repeats(subject))
		err = search_once(&bursting);
	if (!err)
		report(&bursting, row);
	row_set_u64(row, "repeats", bursting.frames.count);
	row_set_double(row, "limit_frames",
		       bursting.config.max_load * (double)subject->bench->mesh.sender_count);
	row_set_text(row, "limited_by", limited_by_name(bursting.limited_by));
	free(bursting.bursts);
	return MIN(err, 0);
}

static int measure(struct subject *subject)
{
	struct row *row = subject_add_row(subject);
	int err = 0;

	row_set_double(row, "line_fps", bench_line_fps(subject->bench, subject->workload.size));
	if (subject_overload_threshold(subject, row))
		err = search_repeatedly(subject, row);
	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

const struct layout back_to_back_layout = {
	.test = "back-to-back",
	.rows = columns,
	.summary = bench_summary_columns,
};

const struct procedure back_to_back_procedure = {
	.layout = &back_to_back_layout,
	.needs = NEEDS_THROUGHPUT,
	.repeats = 3,
	.rfc_repeats = 50,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_back_to_back(const struct invocation *call)
{
	return procedures_run(call, PROCEDURES(&back_to_back_procedure));
}

static const struct command back_to_back_command = {
	.name = "back-to-back",
	.group = GROUP_RFC2544,
	.summary = "Find the longest burst at line rate that loses nothing",
	.description =
		"Finds the throughput of each size and, where that is below the line rate, searches for the longest lossless burst. The buffer time leaves out the frames that were forwarded during the burst (RFC 9004). Counts are totals over all sending ports.",
	.examples = STRINGS("dctest back-to-back --size 64",
			    "dctest back-to-back --ports eth1,eth2 --repeats 10 --max-burst 30s",
			    "dctest back-to-back --ports eth1,eth2 --to eth3 --direction one"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group, &back_to_back_group),
	.layout = &back_to_back_layout,
	.run = run_back_to_back,
};
COMMAND_REGISTER(back_to_back_command);
