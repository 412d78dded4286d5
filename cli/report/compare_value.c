// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "report/compare_value.h"

/* Single repeats stray about this many deviations from their mean. */
#define SCATTER_DEVIATIONS 2
/* So that a change of just the tolerance passes, whatever the arithmetic makes of it. */
#define ROUNDING 1e-9

struct change change_in_doubt(const char *doubt)
{
	return (struct change){ VERDICT_INCONCLUSIVE, "inconclusive", doubt, NAN };
}

static struct change decided(enum verdict verdict, const char *outcome)
{
	return (struct change){ verdict, outcome, NULL, NAN };
}

static double margin_of(const struct spread *a, const struct spread *b)
{
	const struct spread *repeated = a->n > 1 ? a : b;

	if (a->n > 1 && b->n > 1)
		return spread_difference_margin95(a, b);
	/* A single value is taken to vary as the other side's do. */
	return repeated->n > 1 ? spread_margin95(repeated) * sqrt((double)repeated->n + 1) : NAN;
}

/* A bound proves a regression only if the truth can lie no other way than further from the other. */
static bool can_prove_worse(const struct reading *baseline, const struct reading *current,
			    int direction)
{
	const struct reading *higher = direction > 0 ? baseline : current;
	const struct reading *lower = direction > 0 ? current : baseline;

	return lower->kind == READING_MEASURED && higher->kind != READING_UNKNOWN;
}

static const char *shortfall(const struct reading *baseline, const struct reading *current)
{
	if (baseline->kind == READING_MEASURED)
		return "the tester, not the device, limits the current value";
	if (current->kind == READING_MEASURED)
		return "the tester, not the device, limits the baseline";
	return "the tester, not the device, limits both values";
}

static struct change judge(const struct compared *baseline, const struct compared *current,
			   int direction, double tolerance, double margin)
{
	const struct reading *before = &baseline->reading, *now = &current->reading;
	double loss = direction * (before->value - now->value);
	double allowed = fabs(before->value) * (tolerance + ROUNDING);
	double clock_error = before->clock_error + now->clock_error;
	double noise = fmax(allowed, fmax(margin, clock_error));

	if (loss > noise && can_prove_worse(before, now, direction))
		return decided(VERDICT_FAILED, "worse");
	if (before->kind != READING_MEASURED || now->kind != READING_MEASURED)
		return change_in_doubt(shortfall(before, now));
	if (loss <= allowed)
		return decided(VERDICT_PASSED, -loss > noise ? "better" : "same");
	/* Not the current deviation, by which a device that fails now and then excuses itself. */
	if (loss <= margin && loss <= SCATTER_DEVIATIONS * baseline->spread.stddev)
		return decided(VERDICT_PASSED, "within spread");
	if (loss <= clock_error)
		return change_in_doubt("the change is within the clocks' error");
	return change_in_doubt("too few repeats to tell the change from chance");
}

struct change change_judge(const struct compared *baseline, const struct compared *current,
			   int direction, double tolerance)
{
	double margin = margin_of(&baseline->spread, &current->spread);
	struct change change;

	if (isnan(baseline->reading.value))
		return change_in_doubt("not measured in the baseline");
	if (isnan(current->reading.value))
		return change_in_doubt("no longer measured");
	change = judge(baseline, current, direction, tolerance, margin);
	change.margin = margin;
	return change;
}
