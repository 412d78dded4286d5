// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "http/sweep.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/progress.h"

#define REPEATS_WITHIN	    0.05
#define MAX_WINDOWS	    8
#define MIN_REPLIES	    10
#define PATIENCE	    4 /* windows */
#define POLL_NS		    (20 * NSEC_PER_MSEC)
#define WARM_UP_CONNECTIONS 10
#define MAX_REFINEMENTS	    6
/* The crossing is settled once it would move by less than this share. */
#define CLOSE_ENOUGH 0.02

struct sweep {
	struct curve *curve;
	struct generator_config config;
	const struct sweep_options *options;
	struct monitor *monitor;
	double percentile;
	uint64_t start_ns;

	/* Of the step under way. */
	struct generator *generator;
	uint64_t last_reply_ns;
};

static double latency_of(const struct sweep *sweep, const struct tally *tally)
{
	if (sweep->percentile)
		return timing_percentile_ns(&tally->latency, sweep->percentile);
	return timing_mean_ns(&tally->latency);
}

/* Lasts for @least_ns, and until each connection has had about @rounds replies or one fails. */
static int run_window(struct sweep *sweep, struct tally *window, uint64_t least_ns,
		      unsigned int rounds)
{
	uint64_t replies = fmax(MIN_REPLIES * (rounds > 1), rounds * sweep->config.connections);
	uint64_t wait_ns = least_ns;

	memset(window, 0, sizeof(*window));
	do {
		int ret = generator_wait(sweep->generator, wait_ns);

		if (ret < 0)
			return ret;
		generator_take(sweep->generator, window);
		progress_update(monotonic_ns() - sweep->start_ns, 0,
				"concurrency %u: %s requests/s", sweep->config.connections,
				human(tally_rate(window), UNIT_PER_SECOND).text);
		wait_ns = POLL_NS;
		/* A slow server must not make a window endless. */
		if (window->duration_ns > PATIENCE * least_ns)
			replies = sweep->config.connections;
	} while (window->latency.count < replies && !tally_errors(window));

	/* From reply to reply: workers that finish together would else make the rate jump. */
	if (!tally_errors(window) && sweep->last_reply_ns)
		window->duration_ns = window->last_reply_ns - sweep->last_reply_ns;
	sweep->last_reply_ns = window->last_reply_ns;
	return 0;
}

static bool agree(double one, double other)
{
	return fabs(one - other) <= REPEATS_WITHIN * fmax(one, other);
}

/* The tally is of the two windows that agreed, or of all if none did. */
static int repeat_windows(struct sweep *sweep, struct measurement *measured, bool *repeated)
{
	struct tally before, latest = {};

	while (measured->windows < MAX_WINDOWS && !tally_errors(&measured->tally)) {
		int err;

		before = latest;
		err = run_window(sweep, &latest, sweep->options->window_ns, 2);
		if (err)
			return err;
		tally_merge(&measured->tally, &latest, false);
		*repeated = ++measured->windows > 1 && !tally_errors(&latest) &&
			    agree(tally_rate(&before), tally_rate(&latest)) &&
			    agree(latency_of(sweep, &before), latency_of(sweep, &latest));
		if (*repeated) {
			measured->tally = before;
			tally_merge(&measured->tally, &latest, false);
			break;
		}
	}
	return 0;
}

static int observe(struct sweep *sweep, struct measurement *measured, bool *repeated)
{
	struct tally ramp;
	int err = monitor_begin(sweep->monitor);

	/* Connections open and queues fill. Only a failure makes this window count. */
	sweep->last_reply_ns = 0;
	if (!err)
		err = run_window(sweep, &ramp, sweep->options->window_ns / 2, 1);
	if (!err && tally_errors(&ramp))
		measured->tally = ramp;
	else if (!err)
		err = repeat_windows(sweep, measured, repeated);
	/* A server that the load has killed leaves a step with errors, which is worth keeping. */
	return err ?: monitor_end(sweep->monitor, &measured->usage);
}

/* A connection that the server has starved all along shows only now, as a time-out. */
static int drain(struct sweep *sweep, struct tally *tally)
{
	struct tally rest = {};
	int err = generator_finish(sweep->generator);

	generator_take(sweep->generator, &rest);
	for (unsigned int kind = 0; kind < ERROR_KINDS; kind++)
		tally->errors[kind] += rest.errors[kind];
	if (!*tally->first_error)
		memcpy(tally->first_error, rest.first_error, sizeof(rest.first_error));
	return err;
}

static int measure(struct sweep *sweep, unsigned int concurrency)
{
	struct measurement *measured;
	bool repeated = false;
	int err;

	sweep->config.connections = concurrency;
	err = generator_start(&sweep->generator, &sweep->config);
	if (err)
		return err;
	measured = xcalloc(1, sizeof(*measured));
	err = observe(sweep, measured, &repeated) ?: drain(sweep, &measured->tally);
	generator_destroy(sweep->generator);
	if (err) {
		free(measured);
		return err;
	}
	curve_add(sweep->curve, &(struct step){ .concurrency = concurrency,
						.rate = tally_rate(&measured->tally),
						.latency_ns = latency_of(sweep, &measured->tally),
						.errors = tally_errors(&measured->tally),
						.saturated = tally_saturated(&measured->tally),
						.unsteady = !repeated,
						.detail = measured });
	return 0;
}

static int warm_up(struct sweep *sweep)
{
	int ret;

	if (!sweep->options->warm_up_ns)
		return 0;
	sweep->config.connections = fmin(WARM_UP_CONNECTIONS, sweep->options->max_connections);
	ret = generator_start(&sweep->generator, &sweep->config);
	if (ret)
		return ret;
	progress_update(0, 0, "warming up");
	ret = generator_wait(sweep->generator, sweep->options->warm_up_ns);
	if (ret >= 0)
		ret = generator_finish(sweep->generator);
	generator_destroy(sweep->generator);
	return ret;
}

static bool is_saturated(const struct curve *curve)
{
	char *reason = curve_saturated(curve);
	bool saturated = reason;

	free(reason);
	return saturated;
}

/* The next step of the list, or twice the last while the rate climbs. 0 at the end. */
static unsigned int next_up(const struct sweep *sweep, unsigned int last)
{
	const struct sweep_options *options = sweep->options;
	unsigned int most = fmin(options->max_connections, (double)sockets_allowed()), next = 0;

	if (last >= most || curve_cross(sweep->curve).above || is_saturated(sweep->curve))
		return 0;
	for (size_t i = 0; i < options->steps.count; i++)
		if (options->steps.items[i] > last && (!next || options->steps.items[i] < next))
			next = options->steps.items[i];
	if (!next && curve_climbs(sweep->curve))
		next = 2 * last;
	return next < most ? next : most;
}

/* The interpolated crossing, or the middle where errors leave no line to follow. 0 at the end. */
static unsigned int next_between(const struct curve *curve, bool is_first)
{
	struct crossing crossing = curve_cross(curve);
	unsigned int low, next = crossing.concurrency;

	if (!crossing.above || is_saturated(curve))
		return 0;
	if (!crossing.below)
		return crossing.above->concurrency > 1;
	low = crossing.below->concurrency;
	if (crossing.above->errors)
		next = (low + crossing.above->concurrency) / 2;
	return next > low * (is_first ? 1 : 1 + CLOSE_ENOUGH) ? next : 0;
}

int sweep_run(struct curve *curve, const struct generator_config *config,
	      const struct sweep_options *options, struct monitor *monitor, double percentile)
{
	struct sweep sweep = { .curve = curve,
			       .config = *config,
			       .options = options,
			       .monitor = monitor,
			       .percentile = percentile,
			       .start_ns = monotonic_ns() };
	unsigned int concurrency = 0;
	int err = warm_up(&sweep);

	while (!err && (concurrency = next_up(&sweep, concurrency)))
		err = measure(&sweep, concurrency);
	for (int i = 0; !err && i < MAX_REFINEMENTS && (concurrency = next_between(curve, !i)); i++)
		err = measure(&sweep, concurrency);
	return err;
}
