// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "bench/procedure.h"
#include "util/alloc.h"
#include "util/error.h"

#define RESOLUTION_MIN_PERCENT 0.0001

struct repeat_options {
	unsigned int repeats;
};

static const struct option_spec specs[] = {
	{ .name = "repeats",
	  .type = &option_uint,
	  OPTION_FIELD(struct repeat_options, repeats),
	  .min = 1,
	  .max = 10000,
	  .help = "Measurements of each size, of which the mean is reported; by default 1 to 3, or as --rfc has it" },
	{}
};

const struct option_group repeat_group = OPTION_GROUP("Trials", struct repeat_options, specs);

/* One procedure on one size. */
struct step {
	const struct procedure *procedure;
	struct subject *subject;
	bool searches; /* for the throughput, first */
	uint64_t usual_ns;
};

struct agenda {
	struct subject *subjects;
	size_t subject_count;
	struct step *steps;
	size_t step_count;
	uint64_t usual_ns; /* of the steps not yet begun */
	bool is_suite;
};

static double lowest_goal(const struct subject *subject)
{
	const struct search_options *options = options_get(subject->call->options, &search_group);
	double lowest = INFINITY;

	for (size_t i = 0; i < options->loss_percent.count; i++)
		lowest = fmin(lowest, options->loss_percent.items[i]);
	return lowest;
}

int subject_search(struct subject *subject, double loss_percent, struct throughput *found)
{
	int err = rate_search_run(&subject->search, loss_percent, found);

	if (!err && loss_percent == lowest_goal(subject)) {
		subject->searched = true;
		subject->throughput_fps = found->fps;
		subject->lost_fps = loss_percent && found->accepted
					    ? found->fps * stats_loss_ratio(found->accepted)
					    : 0;
		subject->limited_by = found->limited_by;
	}
	return err;
}

unsigned int subject_repeats(const struct subject *subject)
{
	const struct repeat_options *options = options_get(subject->call->options, &repeat_group);
	const struct procedure *procedure = subject->procedure;

	if (options && options->repeats)
		return options->repeats;
	return subject->bench->options->rfc ? procedure->rfc_repeats : procedure->repeats;
}

uint64_t subject_trials_ns(const struct subject *subject, unsigned int count, uint64_t duration_ns)
{
	return count * (duration_ns + (subject->bench->options->rfc ? RFC_WAITS_NS : 0));
}

struct row *subject_add_row(const struct subject *subject)
{
	struct row *row = result_add_row(subject->call->result);

	workload_report_size(&subject->workload, row);
	return row;
}

void subject_doubt(const struct subject *subject, const char *fmt, ...)
{
	va_list args;
	char *reason;

	va_start(args, fmt);
	reason = xvasprintf(fmt, args);
	va_end(args);
	result_add_check(subject->call->result, VERDICT_INCONCLUSIVE, "%s at %g bytes: %s",
			 subject->procedure->layout->test, frame_size_mean(subject->workload.size),
			 reason);
	free(reason);
}

bool subject_doubt_pauses(const struct subject *subject, const struct stats *stats)
{
	if (!stats->pause_frames || !stats->total.lost || stats->paused_ns)
		return false;
	subject_doubt(
		subject,
		"frames were lost after pause frames that the tester could not obey; turn flow control on at its NICs, or off at the device");
	return true;
}

/* The most that the device forwarded in a trial of the search that overloaded it, or 0. */
static double overloaded_fps(const struct rate_search *search)
{
	double fps = 0;

	for (size_t i = 0; i < search->stats_count; i++) {
		const struct stats *stats = &search->stats[i];

		if (stats->total.lost && !stats->total.tester_dropped &&
		    stats->settled_fps < stats->offered_fps * (1 - SHORTFALL_MAX))
			fps = fmax(fps, stats->settled_fps);
	}
	return fps;
}

double subject_overload_threshold(const struct subject *subject, double reach_fps, struct row *row)
{
	double full_fps = bench_full_fps(subject->bench, subject->workload.size);
	enum limited_by limit = subject->limited_by;
	double fps = subject->throughput_fps - subject->lost_fps;

	if (!subject->searched && fps >= full_fps)
		limit = LIMITED_BY_LINE;
	/* Senders that together are faster than a receiver's line fill the buffer before it. */
	if (limit == LIMITED_BY_LINE && reach_fps > full_fps * (1 + SHORTFALL_MAX)) {
		fps = bench_line_fps(subject->bench, subject->workload.size);
		limit = LIMITED_BY_DUT;
	}
	/* A stall spoilt only the deciding trial. RFC 9004 allows this approximation. */
	if (limit == LIMITED_BY_TESTER && overloaded_fps(&subject->search) >= fps) {
		fps = overloaded_fps(&subject->search);
		limit = LIMITED_BY_DUT;
		result_add_departure(
			subject->call->result,
			"Where the tester could not confirm a throughput, the forwarding rate under overload stands in for it");
	}

	row_set_double(row, "throughput_fps", fps);
	if (limit == LIMITED_BY_DUT || limit == LIMITED_BY_NOTHING)
		return fps;
	row_set_text(row, "limited_by", limited_by_name(limit));
	if (limit == LIMITED_BY_LINE)
		row_set_text(row, "remark", "forwards at line rate, so there is nothing to find");
	else
		subject_doubt(subject, "the tester cannot offer more than the device forwards");
	return 0;
}

int subject_check_rate(const struct subject *subject)
{
	const struct bench *bench = subject->bench;
	double full_fps = bench_full_fps(bench, subject->workload.size);
	double asked_fps = bench_asked_fps(bench, subject->workload.size);

	if (bench->options->rate.kind == RATE_MAX || asked_fps <= full_fps * (1 + SHORTFALL_MAX))
		return 0;
	return fail(
		EXIT_USAGE,
		"the tightest port carries only %.4g%% of --rate; lower it, or overload the port with 'dctest send'",
		100 * full_fps / asked_fps);
}

static void create_subjects(struct agenda *agenda, struct bench *bench,
			    const struct invocation *call)
{
	const struct search_options *options = options_get(call->options, &search_group);

	agenda->subject_count = bench->traffic->sizes.count;
	agenda->subjects = xcalloc(agenda->subject_count, sizeof(*agenda->subjects));
	for (size_t i = 0; i < agenda->subject_count; i++) {
		struct subject *subject = &agenda->subjects[i];

		subject->call = call;
		subject->bench = bench;
		workload_create(&subject->workload, bench, &bench->traffic->sizes.items[i]);
		subject->throughput_fps = bench_max_fps(bench, subject->workload.size);
		if (options)
			rate_search_create(&subject->search, &subject->workload,
					   options->resolution_percent);
	}
}

static void release_agenda(struct agenda *agenda)
{
	for (size_t i = 0; i < agenda->subject_count; i++) {
		rate_search_destroy(&agenda->subjects[i].search);
		workload_destroy(&agenda->subjects[i].workload);
	}
	free(agenda->subjects);
	free(agenda->steps);
}

static const struct subject *smallest_subject(const struct agenda *agenda)
{
	const struct subject *smallest = agenda->subjects;

	for (size_t i = 1; i < agenda->subject_count; i++) {
		if (frame_size_mean(agenda->subjects[i].workload.size) <
		    frame_size_mean(smallest->workload.size))
			smallest = &agenda->subjects[i];
	}
	return smallest;
}

static bool must_search(const struct agenda *agenda, const struct subject *subject)
{
	for (const struct step *step = agenda->steps; step < agenda->steps + agenda->step_count;
	     step++) {
		if (step->subject == subject &&
		    (step->searches || step->procedure->finds_throughput))
			return false;
	}
	if (subject->procedure->needs == NEEDS_THROUGHPUT_OR_RATE)
		return !options_given(subject->call->options, "rate") ||
		       !isfinite(subject->throughput_fps);
	return subject->procedure->needs == NEEDS_THROUGHPUT;
}

static void list_departures(const struct agenda *agenda, const struct step *step)
{
	const struct subject *subject = step->subject;
	const struct procedure *procedure = step->procedure;
	struct result *result = subject->call->result;

	if (subject_repeats(subject) < procedure->rfc_repeats)
		result_add_departure(result, "%s has %u of the %u repeats that --rfc gives",
				     procedure->layout->test, subject_repeats(subject),
				     procedure->rfc_repeats);
	if (step->searches || procedure->finds_throughput)
		result_add_departure(result,
				     "A load whose delay keeps growing fails even without loss");
	if (step->searches && lowest_goal(subject))
		result_add_departure(result, "RFC 2544 allows no loss; --loss does");
	if (procedure->needs && !step->searches && !agenda->is_suite)
		result_add_departure(result, "--rate stands in for the measured throughput");
}

static int plan_step(struct agenda *agenda, const struct procedure *procedure,
		     struct subject *subject)
{
	struct step step = { .procedure = procedure, .subject = subject };
	int err;

	subject->procedure = procedure;
	err = procedure->prepare ? procedure->prepare(subject) : 0;
	if (err)
		return err;
	step.searches = must_search(agenda, subject);
	if (procedure->needs && !step.searches && !agenda->is_suite) {
		err = subject_check_rate(subject);
		if (err)
			return err;
	}
	step.usual_ns = procedure->usual_ns(subject);
	list_departures(agenda, &step);

	agenda->usual_ns += step.usual_ns + step.searches * rate_search_usual_ns(subject->bench);
	agenda->steps = xreallocarray(agenda->steps, agenda->step_count + 1, sizeof(step));
	agenda->steps[agenda->step_count++] = step;
	return 0;
}

static int plan_procedure(struct agenda *agenda, const struct procedure *procedure)
{
	bool only_smallest = procedure->once ||
			     (agenda->is_suite && procedure->smallest_size_in_suite);
	int err = 0;

	for (size_t i = 0; !err && i < agenda->subject_count; i++) {
		if (!only_smallest || &agenda->subjects[i] == smallest_subject(agenda))
			err = plan_step(agenda, procedure, &agenda->subjects[i]);
	}
	return err;
}

static int run_step(struct agenda *agenda, const struct step *step)
{
	struct subject *subject = step->subject;
	struct rig *rig = &subject->bench->rig;
	struct throughput found;
	int err = 0;

	subject->procedure = step->procedure;
	if (agenda->is_suite)
		result_begin_section(rig->result, step->procedure->layout);
	rig_set_time_left(rig, agenda->usual_ns);
	if (!subject->proved && !step->procedure->own_paths) {
		err = workload_prove(&subject->workload);
		subject->proved = true;
	}

	if (!err && step->searches) {
		agenda->usual_ns -= rate_search_usual_ns(subject->bench);
		subject->search.later_ns = agenda->usual_ns;
		err = subject_search(subject, lowest_goal(subject), &found);
		rig_set_time_left(rig, agenda->usual_ns);
	}
	if (err)
		return err;

	agenda->usual_ns -= step->usual_ns;
	subject->search.later_ns = agenda->usual_ns;
	if (!step->procedure->needs || subject->throughput_fps > 0)
		return step->procedure->measure(subject);

	subject_add_row(subject);
	subject_doubt(subject, "the device loses frames at any load; give --loss or --rate");
	return 0;
}

static void announce(uint64_t usual_ns)
{
	uint64_t minutes = usual_ns / (60 * NSEC_PER_SEC) + 1;

	if (minutes < 120)
		note("with the standard's timing this takes about %u min", (unsigned int)minutes);
	else
		note("with the standard's timing this takes about %.1f hours",
		     (double)minutes / 60);
}

int procedures_run_on(struct bench *bench, const struct invocation *call,
		      const struct procedure *const *procedures)
{
	const struct search_options *options = options_get(call->options, &search_group);
	struct agenda agenda = { .is_suite = call->command->layout->sections };
	int err = 0;

	if (options && options->resolution_percent < RESOLUTION_MIN_PERCENT)
		return fail(EXIT_USAGE,
			    "--resolution is too fine for a search to end; give %g%% or more",
			    RESOLUTION_MIN_PERCENT);

	create_subjects(&agenda, bench, call);
	for (; !err && *procedures; procedures++)
		err = plan_procedure(&agenda, *procedures);
	if (!err && bench->options->rfc)
		announce(agenda.usual_ns);
	for (size_t i = 0; !err && i < agenda.step_count; i++)
		err = run_step(&agenda, &agenda.steps[i]);

	release_agenda(&agenda);
	return err;
}

int procedures_run(const struct invocation *call, const struct procedure *const *procedures)
{
	struct bench bench;
	int err = bench_open(&bench, call, &(struct bench_config){});

	if (err)
		return err;
	bench_list_departures(&bench);
	err = procedures_run_on(&bench, call, procedures);
	bench_close(&bench);
	return err;
}
