// SPDX-License-Identifier: GPL-2.0
/* One trial: monitors and servers get ready, the probes run to their schedule, and all is read. */
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

#include "plan/trial.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"

#define TICK_NS		 (100 * NSEC_PER_MSEC)
#define READY_TIMEOUT_NS (60 * NSEC_PER_SEC)
#define NEVER		 UINT64_MAX

struct actor {
	const struct step *step;
	struct child child;
	bool is_server; /* of its step */
	bool done, failed;
	bool fell_short; /* of the load that it was meant to offer */
	bool stopping, timed_out;
	uint64_t runs;
	uint64_t first_ns, start_ns, end_ns;
};

struct trial {
	struct json_object *record;
	DECLARE_LIST(struct actor) actors; /* monitors and servers, and then the probes */
	size_t first_probe;
	uint64_t start_ns;
	void (*tick)(void *context);
	void *context;
};

static bool is_running(const struct actor *actor)
{
	return actor->child.supervisor;
}

static bool is_probe(const struct actor *actor)
{
	return actor->step->role == STEP_PROBE && !actor->is_server;
}

static bool is_awaited(const struct actor *actor)
{
	return is_probe(actor) && !actor->step->schedule.background;
}

static const struct launch *launch_of(const struct actor *actor)
{
	return actor->is_server ? &actor->step->server : &actor->step->launch;
}

static double seconds_in(const struct trial *trial, uint64_t time_ns)
{
	return (double)(int64_t)(time_ns - (trial->start_ns ?: time_ns)) / NSEC_PER_SEC;
}

/* Takes the recorded failure, if there is one, as the run's error. */
static void close_run(struct trial *trial, struct actor *actor)
{
	const struct step *step = actor->step;
	struct json_object *run = field_add_entry(trial->record, "runs");
	char *line = launch_describe(launch_of(actor));

	field_put_text(run, "probe", step->name);
	field_put_text(run, "tool", step->run);
	object_put(run, "monitor", must_alloc(json_object_new_boolean(step->role == STEP_MONITOR)));
	field_put_text(run, "on", place_name(&launch_of(actor)->place));
	field_put_text(run, "command", line);
	field_put_number(run, "start_s", seconds_in(trial, actor->start_ns));
	field_put_number(run, "duration_s",
			 (double)(actor->end_ns - actor->start_ns) / NSEC_PER_SEC);
	free(line);
	child_release(&actor->child);
	actor->runs++;
	actor->done = actor->runs == step->schedule.repeat || actor->stopping || !is_probe(actor);
	if (!failure_status())
		return;
	actor->done = actor->failed = true;
	field_put_text(run, "error", failure_message());
	record_add_error(trial->record, "%s%s: %s", step->name, actor->is_server ? "'s server" : "",
			 failure_message());
	failure_clear();
}

static void start(struct trial *trial, struct actor *actor)
{
	actor->start_ns = actor->end_ns = monotonic_ns();
	actor->first_ns = actor->first_ns ?: actor->start_ns;
	if (child_start(&actor->child, launch_of(actor)))
		close_run(trial, actor);
}

static void stop(struct actor *actor)
{
	child_stop(&actor->child);
	actor->stopping = true;
	actor->done |= !is_running(actor);
}

static void take_end(struct trial *trial, struct actor *actor)
{
	const struct step *step = actor->step;

	actor->end_ns = monotonic_ns();
	if (actor->timed_out && !is_probe(actor))
		fail(EXIT_UNMEASURED, "not ready after %s", human(READY_TIMEOUT_NS, UNIT_NS).text);
	else if (actor->timed_out)
		fail(EXIT_UNMEASURED, "stopped after %s; raise its schedule's 'timeout'",
		     human((double)step->schedule.timeout_ns, UNIT_NS).text);
	else if (!actor->is_server && !step->schedule.background)
		step_harvest(step, &actor->child, seconds_in(trial, actor->start_ns), trial->record,
			     &actor->fell_short);
	else if (!actor->stopping && (actor->child.news.status || actor->is_server))
		child_refuse(&actor->child);
	else if (!actor->stopping && step->schedule.repeat == 1)
		fail(EXIT_UNMEASURED,
		     "the load ended before the trial did; lengthen it, or drop 'background'");
	else if (!actor->is_server)
		actor->fell_short |= step_fell_short(step, &actor->child);
	close_run(trial, actor);
}

static uint64_t deadline_of(const struct actor *actor)
{
	uint64_t limit_ns = is_probe(actor)	 ? actor->step->schedule.timeout_ns
			    : actor->child.ready ? 0
						 : READY_TIMEOUT_NS;

	return is_running(actor) && !actor->stopping && limit_ns ? actor->start_ns + limit_ns
								 : NEVER;
}

static void take_news(struct trial *trial, struct actor *actor)
{
	child_take_news(&actor->child);
	if (actor->child.news.ended)
		take_end(trial, actor);
	else
		actor->start_ns = monotonic_ns(); /* a monitor's times count from here */
}

/* Waits for news until @until_ns at the latest, and acts on it. */
static void advance(struct trial *trial, uint64_t until_ns)
{
	struct pollfd *fds = xcalloc(trial->actors.count, sizeof(*fds));
	uint64_t now_ns = monotonic_ns();
	struct timespec wait;

	for (size_t i = 0; i < trial->actors.count; i++) {
		const struct actor *actor = &trial->actors.items[i];

		fds[i] = (struct pollfd){ is_running(actor) ? actor->child.connection : -1, POLLIN,
					  0 };
		until_ns = MIN(until_ns, deadline_of(actor));
	}
	wait = timespec_of(until_ns > now_ns ? MIN(until_ns - now_ns, TICK_NS) : 0);
	ppoll(fds, trial->actors.count, &wait, NULL);
	for (size_t i = 0; i < trial->actors.count; i++) {
		struct actor *actor = &trial->actors.items[i];

		if (fds[i].revents) {
			take_news(trial, actor);
		} else if (monotonic_ns() >= deadline_of(actor)) {
			actor->timed_out = true;
			stop(actor);
		}
	}
	free(fds);
	trial->tick(trial->context);
}

/* A probe that cannot be started is not, but a monitor's failure leaves the probes alone. */
static void get_ready(struct trial *trial)
{
	for (size_t i = 0; i < trial->first_probe; i++)
		start(trial, &trial->actors.items[i]);
	for (size_t i = 0; i < trial->first_probe; i++) {
		const struct actor *actor = &trial->actors.items[i];

		while (is_running(actor) && !actor->child.ready && !interrupted())
			advance(trial, NEVER);
		for (size_t k = trial->first_probe; actor->failed && k < trial->actors.count; k++) {
			struct actor *client = &trial->actors.items[k];

			if (client->step == actor->step)
				client->done = client->failed = true;
		}
	}
}

static uint64_t first_due_ns(const struct trial *trial, const struct actor *actor)
{
	const struct schedule *schedule = &actor->step->schedule;

	for (const struct actor *earlier = &trial->actors.items[trial->first_probe];
	     earlier < actor; earlier++) {
		if (earlier->step == schedule->with && earlier->first_ns)
			return earlier->first_ns + schedule->at_ns;
		if (earlier->step == schedule->with && !earlier->done)
			return NEVER;
		if (!schedule->timed && is_awaited(earlier) && !earlier->done)
			return NEVER;
	}
	return trial->start_ns + schedule->at_ns;
}

/* Starts it if it is due, or else returns when it will be. */
static uint64_t offer_start(struct trial *trial, struct actor *actor)
{
	const struct schedule *schedule = &actor->step->schedule;
	uint64_t due_ns;

	if (actor->done || is_running(actor))
		return NEVER;
	if (actor->runs)
		due_ns = MAX(actor->first_ns + actor->runs * schedule->every_ns,
			     actor->end_ns + schedule->rest_ns);
	else
		due_ns = first_due_ns(trial, actor);
	if (actor->runs && schedule->until_ns && due_ns - actor->first_ns >= schedule->until_ns)
		actor->done = true;
	else if (due_ns <= monotonic_ns())
		start(trial, actor);
	else
		return due_ns;
	return NEVER;
}

static void follow_schedules(struct trial *trial)
{
	while (!interrupted()) {
		uint64_t next_ns = NEVER;
		bool busy = false;

		for (size_t i = trial->first_probe; i < trial->actors.count; i++) {
			struct actor *actor = &trial->actors.items[i];
			uint64_t due_ns = offer_start(trial, actor);

			next_ns = MIN(next_ns, due_ns);
			busy |= is_awaited(actor) && !actor->done;
		}
		if (!busy)
			return;
		advance(trial, next_ns);
	}
}

static void check_loads_began(struct trial *trial)
{
	for (size_t i = trial->first_probe; i < trial->actors.count; i++) {
		struct actor *actor = &trial->actors.items[i];

		if (!actor->step->schedule.background || actor->first_ns || actor->failed)
			continue;
		actor->failed = true;
		record_add_error(trial->record, "%s: the trial ended before this load was due",
				 actor->step->name);
	}
}

static void stop_all(struct trial *trial, bool servers)
{
	struct actor *first = trial->actors.items, *end = first + trial->actors.count;

	for (struct actor *actor = first; actor < end; actor++) {
		if (actor->is_server == servers)
			stop(actor);
	}
	for (struct actor *actor = first; actor < end; actor++) {
		while (actor->stopping && is_running(actor))
			advance(trial, NEVER);
	}
}

/* Whether @other was meant to be measured under @load, which may have ended early if it failed. */
static bool ran_beside(const struct actor *other, const struct actor *load)
{
	if (other->step->role == STEP_MONITOR || other->step->schedule.with == load->step ||
	    load->step->schedule.with == other->step ||
	    (other->first_ns < load->end_ns && load->first_ns < other->end_ns))
		return true;
	return load->failed && (load->step->schedule.background ||
				(other->step->schedule.timed && other->first_ns > load->first_ns));
}

static void doubt_beside(struct trial *trial, const struct actor *load)
{
	for (size_t i = 0; i < trial->actors.count; i++) {
		const struct actor *other = &trial->actors.items[i];

		if (other != load && !other->is_server && ran_beside(other, load))
			record_doubt_findings(trial->record, other->step->name);
	}
}

static void weigh_runs(struct trial *trial)
{
	for (size_t i = 0; i < trial->actors.count; i++) {
		const struct actor *actor = &trial->actors.items[i];

		if (actor->failed)
			record_drop_findings(trial->record, actor->step->name);
		if (is_probe(actor) && (actor->failed || actor->fell_short))
			doubt_beside(trial, actor);
		if (actor->runs > 1)
			record_doubt_gaps(trial->record, actor->step->name, actor->runs);
	}
}

void setup_measure(const struct setup *setup, struct json_object *record,
		   void (*tick)(void *context), void *context)
{
	struct trial trial = { .record = record, .tick = tick, .context = context };

	list_each(step, setup->monitors)
		list_push(trial.actors, (struct actor){ .step = step });
	list_each(step, setup->probes) {
		if (step->server_argv.count)
			list_push(trial.actors, (struct actor){ .step = step, .is_server = true });
	}
	trial.first_probe = trial.actors.count;
	list_each(step, setup->probes)
		list_push(trial.actors, (struct actor){ .step = step });

	get_ready(&trial);
	trial.start_ns = monotonic_ns();
	follow_schedules(&trial);
	field_put_number(record, "duration_s", seconds_in(&trial, monotonic_ns()));
	check_loads_began(&trial);
	/* A client that loses its server does not say what it sent. */
	stop_all(&trial, false);
	stop_all(&trial, true);
	weigh_runs(&trial);
	free(trial.actors.items);
}
