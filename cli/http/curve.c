// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "http/curve.h"
#include "util/alloc.h"
#include "util/units.h"

/* Ratios of one step to another. The curves may bounce a little. */
#define CLIMB	 1.05
#define FLAT	 1.1
#define BOUNCE	 0.85
#define COLLAPSE 0.7
/* Of the limit. An idle server wakes slowly, so its least latencies are in no order. */
#define NEGLIGIBLE 0.05

void curve_add(struct curve *curve, const struct step *step)
{
	size_t at = curve->count++;

	curve->steps = xreallocarray(curve->steps, curve->count, sizeof(*step));
	for (; at && curve->steps[at - 1].concurrency > step->concurrency; at--)
		curve->steps[at] = curve->steps[at - 1];
	curve->steps[at] = *step;
}

const struct step *curve_find(const struct curve *curve, unsigned int concurrency)
{
	for (size_t i = 0; i < curve->count; i++)
		if (curve->steps[i].concurrency == concurrency)
			return &curve->steps[i];
	return NULL;
}

bool curve_passes(const struct curve *curve, const struct step *step)
{
	return !step->errors && step->latency_ns <= curve->limit_ns;
}

struct crossing curve_cross(const struct curve *curve)
{
	const struct step *below = NULL, *above = NULL;
	double width, extra;

	for (size_t i = 0; i < curve->count && !above; i++) {
		if (curve_passes(curve, &curve->steps[i]))
			below = &curve->steps[i];
		else
			above = &curve->steps[i];
	}
	if (!below)
		return (struct crossing){ .above = above };
	if (!above || above->errors || isnan(above->latency_ns))
		return (struct crossing){ below, above, below->concurrency, below->rate };

	width = above->concurrency - below->concurrency;
	extra = floor(width * (curve->limit_ns - below->latency_ns) /
		      (above->latency_ns - below->latency_ns));
	return (struct crossing){ below, above, below->concurrency + (unsigned int)extra,
				  below->rate + (above->rate - below->rate) * extra / width };
}

bool curve_climbs(const struct curve *curve)
{
	return curve->count < 2 ||
	       curve->steps[curve->count - 1].rate > CLIMB * curve->steps[curve->count - 2].rate;
}

/* A step with errors has failed already, and says nothing of the curves' shape. */
static size_t clean_count(const struct curve *curve)
{
	size_t count = 0;

	while (count < curve->count && !curve->steps[count].errors)
		count++;
	return count;
}

static const struct step *fastest(const struct curve *curve, size_t first, size_t end)
{
	const struct step *best = &curve->steps[first];

	for (size_t i = first; i < end; i++)
		if (curve->steps[i].rate > best->rate)
			best = &curve->steps[i];
	return best;
}

char *curve_saturated(const struct curve *curve)
{
	for (size_t i = 0; i < curve->count; i++)
		if (curve->steps[i].saturated)
			return xasprintf(
				"the generator was saturated at concurrency %u; give it more --threads, or a machine of its own",
				curve->steps[i].concurrency);
	return NULL;
}

char *curve_ragged(const struct curve *curve)
{
	const struct step *answer = curve_cross(curve).below;
	size_t count = clean_count(curve);

	for (size_t i = 1; i < count; i++) {
		const struct step *step = &curve->steps[i];

		if (step->latency_ns < BOUNCE * step[-1].latency_ns &&
		    step[-1].latency_ns > NEGLIGIBLE * curve->limit_ns)
			return xasprintf(
				"the curves are ragged: latency falls from concurrency %u to %u",
				step[-1].concurrency, step->concurrency);
		if (step->rate < BOUNCE * fastest(curve, 0, i)->rate &&
		    step->rate < BOUNCE * fastest(curve, i, count)->rate)
			return xasprintf("the curves are ragged: the rate dips at concurrency %u",
					 step->concurrency);
	}
	if (answer && answer->unsteady)
		return xasprintf("the curves are ragged: concurrency %u did not repeat within 5%%",
				 answer->concurrency);
	return NULL;
}

char *curve_flat(const struct curve *curve)
{
	size_t count = clean_count(curve);

	if (count < 2 || fastest(curve, 0, count)->rate >= FLAT * curve->steps->rate)
		return NULL;
	return xasprintf(
		"the rate is flat from concurrency %u on; start lower, or look for a lock or a single worker in the server",
		curve->steps->concurrency);
}

char *curve_collapsed(const struct curve *curve)
{
	size_t count = clean_count(curve);
	const struct step *peak, *last;

	if (!count)
		return NULL;
	peak = fastest(curve, 0, count);
	last = &curve->steps[count - 1];
	if (last->rate >= COLLAPSE * peak->rate)
		return NULL;
	return xasprintf(
		"the rate collapses from %s requests/s at concurrency %u to %s at %u; the server may have too many threads",
		human(peak->rate, UNIT_PER_SECOND).text, peak->concurrency,
		human(last->rate, UNIT_PER_SECOND).text, last->concurrency);
}
