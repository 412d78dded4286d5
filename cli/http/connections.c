// SPDX-License-Identifier: GPL-2.0
/* RFC 3511 sections 5.2 to 5.4. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "bench/search.h"
#include "http/crowd.h"
#include "http/far_end.h"
#include "http/request.h"
#include "report/chart.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/progress.h"

/* Attempts under way at once, where the pace is not what is measured. */
#define WINDOW	   32
#define MIN_RATE   10
#define MIN_TRIAL  2
#define RESOLUTION 0.05
/* Of the intended rate, below which the tester has fallen short. */
#define REACHED 0.9

enum measure {
	CAPACITY,
	SET_UP,
	TEAR_DOWN
};

static const char *const measure_names[] = { "capacity", "set-up", "tear-down", NULL };

struct connections_options {
	OPTION_LIST(enum measure) measures;
	unsigned int max_connections, count;
	double attempt_rate;
	uint64_t object_bytes, duration_ns, ageing_ns;
};

#define FIELD(member) OPTION_FIELD(struct connections_options, member)

static const struct option_spec specs[] = {
	{ .name = "measure",
	  .type = &option_choice,
	  .choices = measure_names,
	  .flags = OPTION_COMMAS,
	  .initial = "capacity,set-up,tear-down",
	  FIELD(measures),
	  .help = "What to find" },
	{ .name = "max-connections",
	  .type = &option_uint,
	  .initial = "20000",
	  .min = 1,
	  .max = MAX_CONNECTIONS,
	  FIELD(max_connections),
	  .help = "Never hold more than this many" },
	{ .name = "attempt-rate",
	  .type = &option_per_second,
	  .initial = "2000",
	  FIELD(attempt_rate),
	  .help = "The pace of opening, except where that is measured" },
	{ .name = "count",
	  .type = &option_uint,
	  .initial = "2000",
	  .min = MIN_TRIAL,
	  .max = MAX_CONNECTIONS,
	  FIELD(count),
	  .help = "The most connections in a trial of a rate" },
	{ .name = "duration",
	  .type = &option_duration,
	  .initial = "2s",
	  .min = NSEC_PER_MSEC,
	  FIELD(duration_ns),
	  .help = "The longest that such a trial lasts" },
	{ .name = "ageing",
	  .type = &option_duration,
	  .initial = "500ms",
	  FIELD(ageing_ns),
	  .help = "Wait this long after a trial, for the device to forget it" },
	{ .name = "object-size",
	  .type = &option_bytes,
	  .initial = "64",
	  FIELD(object_bytes),
	  .help = "Size of the object that proves each connection" },
	{}
};

static const struct option_group group = OPTION_GROUP("Connections", struct connections_options,
						      specs);

#define FOUND (COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

static const struct column wave_columns[] = {
	COLUMN("intended_per_s", "Intended/s", UNIT_PER_SECOND, 0),
	COLUMN("offered_per_s", "Offered/s", UNIT_PER_SECOND, 0),
	COLUMN("attempts", "Attempts", UNIT_COUNT, 0),
	COLUMN("failures", "Failures", UNIT_COUNT, 0),
	{}
};

static const struct column columns[] = {
	COLUMN("measure", "Measure", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("connections", "Connections", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("connections_per_s", "A second", UNIT_PER_SECOND, FOUND),
	COLUMN("time_min_ns", "Min", UNIT_NS, COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
	COLUMN("time_mean_ns", "Mean", UNIT_NS, COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
	COLUMN("time_max_ns", "Max", UNIT_NS, COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
	COLUMN("time_total_ns", "Total", UNIT_NS, 0),
	COLUMN("max_connections", "Capacity", UNIT_COUNT, FOUND),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_SUB_ROWS("trials", wave_columns),
	{}
};

static const struct layout layout = {
	.title = "TCP connections",
	.test = "connections",
	.rows = columns,
	.summary = far_end_columns,
	.table = STRINGS("measure", "max_connections", "connections_per_s", "time_min_ns",
			 "time_mean_ns", "time_max_ns", "limited_by"),
	.charts = CHARTS(BAR_CHART("Times", "time_mean_ns", "time_max_ns")),
};

struct test {
	const struct connections_options *options;
	struct result *result;
	struct far_end far;
	uint64_t start_ns;
	unsigned int room; /* for connections at once, in the tester and in the device */
	bool used;	   /* the device has something to forget */

	/* Of the search under way. */
	enum measure measure;
	struct row *row;
	struct wave *waves; /* by trial */
};

static int age(struct test *test)
{
	struct timespec wait = timespec_of(test->options->ageing_ns);

	if (test->used)
		nanosleep(&wait, NULL);
	test->used = true;
	return interrupted() ? -EINTR : 0;
}

static int run_wave(struct test *test, struct crowd *crowd, struct wave *wave)
{
	struct row *trial;
	int err;

	wave->timeout_ns = test->far.target.timeout_ns;
	progress_update(monotonic_ns() - test->start_ns, 0, "%s: %u open",
			measure_names[test->measure], crowd->open);
	err = crowd_run(crowd, wave);
	if (err || (test->measure != CAPACITY && !wave->strict))
		return err;
	trial = row_add_sub_row(test->row, "trials");
	row_set_double(trial, "intended_per_s", wave->rate);
	row_set_double(trial, "offered_per_s", wave->offered_rate);
	row_set_u64(trial, "attempts", wave->started);
	row_set_u64(trial, "failures", wave->failed);
	return 0;
}

/* Goes on while there is any progress, so that a limit on the rate is not taken for a full table. */
static int fill(struct test *test, struct crowd *crowd, struct timing *timing, bool *shortage)
{
	unsigned int before;
	int err;

	do {
		struct wave wave = { .kind = WAVE_OPEN,
				     .rate = test->options->attempt_rate,
				     .window = WINDOW };

		before = crowd->open;
		err = run_wave(test, crowd, &wave);
		timing_merge(timing, &wave.timing);
		*shortage = wave.shortage;
	} while (!err && !*shortage && crowd->open > before && crowd->open < crowd->size);
	return err;
}

static void report_times(struct row *row, uint64_t connections, const struct timing *timing)
{
	row_set_u64(row, "connections", connections);
	row_set_double(row, "time_min_ns", timing_min_ns(timing));
	row_set_double(row, "time_mean_ns", timing_mean_ns(timing));
	row_set_double(row, "time_max_ns", timing_max_ns(timing));
	row_set_double(row, "time_total_ns", timing->sum_ns);
}

static int find_capacity(struct test *test)
{
	struct wave proof = { .kind = WAVE_ASK, .rate = test->options->attempt_rate };
	struct timing timing = {};
	bool shortage = false, full;
	struct crowd crowd;
	int err;

	err = age(test) ?: crowd_create(&crowd, &test->far.target, test->room);
	if (err)
		return err;
	err = fill(test, &crowd, &timing, &shortage);
	/* A device may make room for new connections by forgetting old ones. */
	err = err ?: run_wave(test, &crowd, &proof);
	full = crowd.open < crowd.size && (!shortage || proof.failed);
	report_times(test->row, crowd.open, &timing);
	row_set_u64(test->row, "max_connections", crowd.open);
	row_set_text(test->row, "limited_by", full ? "dut" : "tester");
	if (!err && !crowd.open)
		err = fail(EXIT_UNMEASURED,
			   "no connection fetched its object; run 'dctest serve' there");
	/* The trials of rates must not run into this limit. */
	if (full)
		test->room = fmax(crowd.open / 2.0, 1);
	crowd_destroy(&crowd);
	result_add_departure(
		test->result,
		"capacity comes from one ramp, proved on every connection, and not from a search");
	return err;
}

static int run_trial(struct search_trial *trial, void *context)
{
	struct test *test = context;
	double fitting = fmax(trial->load * (double)test->options->duration_ns / 1e9, MIN_TRIAL);
	struct timing ignored = {};
	bool shortage = false;
	struct crowd crowd;
	struct wave *wave;
	int err;

	test->waves = xreallocarray(test->waves, trial->index + 1, sizeof(*wave));
	wave = &test->waves[trial->index];
	*wave = (struct wave){ .kind = test->measure == SET_UP ? WAVE_OPEN : WAVE_CLOSE,
			       .rate = trial->load,
			       .strict = true };
	err = age(test)
		      ?: crowd_create(&crowd, &test->far.target,
				      fmin(fitting, fmin(test->options->count, test->room)));
	if (err)
		return err;
	if (test->measure == TEAR_DOWN)
		err = fill(test, &crowd, &ignored, &shortage);
	err = err ?: run_wave(test, &crowd, wave);
	crowd_destroy(&crowd);
	if (err)
		return err;
	if (wave->shortage || !wave->started || !isfinite(wave->offered_rate))
		return fail(
			EXIT_UNMEASURED,
			"too few connections opened to time a rate; lower --count or raise --ageing");
	trial->outcome = (struct search_outcome){
		.offered = wave->offered_rate,
		.loss_ratio = (double)wave->failed / wave->started,
		.fell_short = wave->offered_rate < REACHED * trial->load,
	};
	return 0;
}

static int find_rate(struct test *test)
{
	struct search search = { .config = { .min_load = MIN_RATE,
					     .max_load = INFINITY,
					     .resolution = RESOLUTION,
					     .measure = run_trial,
					     .context = test } };
	struct search_answer answer;
	int err = search_run(&search, 0, &answer);

	if (!err && answer.accepted) {
		const struct wave *wave = &test->waves[answer.accepted->index];

		report_times(test->row, wave->started, &wave->timing);
		row_set_double(test->row, "connections_per_s", wave->offered_rate);
		row_set_text(test->row, "limited_by",
			     answer.limit == SEARCH_LIMIT_DEVICE ? "dut" : "tester");
	} else if (!err) {
		result_add_check(test->result, VERDICT_FAILED, "%s fails even at %d a second",
				 measure_names[test->measure], MIN_RATE);
	}
	result_add_departure(test->result,
			     "a connection that needs a retransmission fails its trial");
	search_release(&search);
	return err;
}

static int run_connections(const struct invocation *call)
{
	struct test test = { .options = options_get(call->options, &group),
			     .result = call->result,
			     .start_ns = monotonic_ns() };
	int err = far_end_open(&test.far, call);

	/* A far end in this program takes a file for each connection too. */
	test.room = fmin(test.options->max_connections,
			 (double)sockets_allowed() / (test.far.server ? 2 : 1));
	if (!err)
		target_set_get(&test.far.target, test.options->object_bytes);
	for (size_t i = 0; !err && i < test.options->measures.count; i++) {
		test.measure = test.options->measures.items[i];
		test.row = result_add_row(call->result);
		row_set_text(test.row, "measure", measure_names[test.measure]);
		err = test.measure == CAPACITY ? find_capacity(&test) : find_rate(&test);
		if (err)
			result_discard_row(call->result, test.row);
	}
	free(test.waves);
	far_end_close(&test.far);
	return err;
}

static const struct command connections_command = {
	.name = "connections",
	.group = GROUP_APPLICATION,
	.summary = "Find how many TCP connections a device holds, opens and closes",
	.description =
		"Finds the concurrent capacity, the set-up rate and the tear-down rate of RFC 3511. Every connection is proved by an HTTP request. For illegal traffic, see 'dctest check acl'.\n" FAR_END_HELP,
	.examples =
		STRINGS("dctest connections --netns client --far-netns server",
			"dctest connections --netns client --far-netns server --measure capacity"),
	.options = OPTION_GROUPS(&far_end_group, &group),
	.arguments = FAR_END_ARGUMENTS,
	.max_arguments = 1,
	.layout = &layout,
	.run = run_connections,
};
COMMAND_REGISTER(connections_command);
