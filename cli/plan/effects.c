// SPDX-License-Identifier: GPL-2.0
/*
 * An analysis of variance. A variable is tested only between combinations that agree in all other
 * variables, so it is found even where it moves a metric up in one setting and down in another.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/effects.h"
#include "util/spread.h"

#define LEVEL	   0.01
#define DEPLOYMENT "deployment"
#define ROUNDING   1e-24 /* of a sum of squares, relative to that of the values themselves */

struct variation {
	double squares, freedom;
};

/* Some samples that share a level of what is tested, in one setting of all else. */
struct batch {
	struct combination setting;
	size_t level;
	struct series series;
};

struct batches {
	struct batch *items;
	size_t count;
};

struct study {
	struct result *result;
	const struct metric *metric;
	struct series all;
	struct variation error;
	bool bounded; /* some value is no measurement */
};

static int compare_settings(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct combination));
}

static double squared(double value)
{
	return value * value;
}

static struct variation between_levels(struct batches *batches)
{
	struct variation variation = {};

	if (batches->count)
		qsort(batches->items, batches->count, sizeof(*batches->items), compare_settings);
	for (size_t first = 0, end = 0; first < batches->count; first = end) {
		double sum = 0, count = 0;

		for (; end < batches->count &&
		       !compare_settings(&batches->items[first], &batches->items[end]);
		     end++) {
			sum += batches->items[end].series.mean * batches->items[end].series.count;
			count += batches->items[end].series.count;
		}
		for (size_t i = first; i < end; i++)
			variation.squares += batches->items[i].series.count *
					     squared(batches->items[i].series.mean - sum / count);
		variation.freedom += (double)(end - first - 1);
	}
	return variation;
}

static struct variation within_batches(const struct batches *batches)
{
	struct variation variation = {};

	for (size_t i = 0; i < batches->count; i++) {
		variation.squares += batches->items[i].series.squares;
		variation.freedom += batches->items[i].series.count - 1;
	}
	return variation;
}

static double chance_of(const struct study *study, struct variation effect, struct variation error)
{
	if (study->bounded || !effect.freedom || !error.freedom)
		return NAN;
	if (effect.squares <= ROUNDING * study->all.count * squared(study->all.mean))
		return 1;
	return fisher_f_tail(effect.squares / effect.freedom / (error.squares / error.freedom),
			     effect.freedom, error.freedom);
}

static void set_extremes(struct row *row, const struct batches *batches, char *const *names,
			 size_t level_count)
{
	struct series *levels = xcalloc(level_count, sizeof(*levels));
	size_t low = batches->count ? batches->items[0].level : 0, high = low;

	for (size_t i = 0; i < batches->count; i++)
		series_add(&levels[batches->items[i].level], batches->items[i].series.mean);
	for (size_t i = 0; i < level_count; i++) {
		low = levels[i].count && levels[i].mean < levels[low].mean ? i : low;
		high = levels[i].count && levels[i].mean >= levels[high].mean ? i : high;
	}
	row_set_text(row, "low_value", names ? names[low] : plain_number((double)low + 1).text);
	row_set_double(row, "low_mean", levels[low].mean);
	row_set_text(row, "high_value", names ? names[high] : plain_number((double)high + 1).text);
	row_set_double(row, "high_mean", levels[high].mean);
	free(levels);
}

static struct row *add_effect(const struct study *study, const char *name, struct variation effect,
			      double chance)
{
	struct row *row = row_add_sub_row(result_summary(study->result), "effects");

	row_set_text(row, "variable", name);
	for (const char *const *key = STRINGS("probe", "case", "metric", "unit"); *key; key++)
		row_set_text(row, *key, field_text(study->metric->cells.items[0]->about, *key));
	if (!isnan(chance))
		row_set_bool(row, "moves", chance < LEVEL);
	row_set_double(row, "p_value", chance);
	row_set_double(row, "share_percent",
		       fmin(100, 100 * effect.squares / fmax(study->all.squares, 1e-300)));
	return row;
}

/* A batch for each cell, or with @by_deployment for each deployment of each. */
static struct batches gather(const struct study *study, const struct design *design,
			     bool by_deployment)
{
	struct batches batches = {};

	list_each(cell, study->metric->cells) {
		size_t first = batches.count;

		for (size_t i = 0; i < cell->samples.count; i++) {
			size_t level = by_deployment ? cell->samples.items[i].point.deployment : 0;

			/* Samples come in the order of their deployments. */
			if (batches.count == first ||
			    batches.items[batches.count - 1].level != level)
				list_push(batches,
					  (struct batch){
						  .setting = design->combinations
								     .items[cell->combination],
						  .level = level });
			series_add(&batches.items[batches.count - 1].series,
				   cell->samples.items[i].value);
		}
	}
	return batches;
}

/* Where deployments differ, trials of one are no independent evidence about a variable. */
static void study_deployments(struct study *study, const struct design *design)
{
	struct batches batches = gather(study, design, true);
	struct variation effect = between_levels(&batches);
	double chance = chance_of(study, effect, within_batches(&batches));

	if (chance < LEVEL) {
		const struct cell *cell = study->metric->cells.items[0];

		result_add_departure(
			study->result,
			"%s.%s differs between deployments, so its intervals are too narrow",
			field_text(cell->about, "probe") ?: "",
			field_text(cell->about, "metric") ?: "");
		set_extremes(add_effect(study, DEPLOYMENT, effect, chance), &batches, NULL,
			     design->deployments);
		study->error = effect;
	}
	free(batches.items);
}

static void study_variable(const struct study *study, const struct design *design, size_t index)
{
	const struct variable *variable = design->variables.items[index];
	struct batches batches = gather(study, design, false);
	struct variation effect;

	for (size_t i = 0; i < batches.count; i++) {
		batches.items[i].level = batches.items[i].setting.picks[index];
		batches.items[i].setting.picks[index] = 0;
	}
	effect = between_levels(&batches);
	if (effect.freedom)
		set_extremes(add_effect(study, variable->name, effect,
					chance_of(study, effect, study->error)),
			     &batches, variable->values.items, variable->values.count);
	free(batches.items);
}

void effects_add(struct result *result, const struct design *design, const struct metric *metric)
{
	struct study study = { .result = result, .metric = metric };
	struct batches cells;

	list_each(cell, metric->cells) {
		study.bounded |= !!field_get(cell->about, "bound");
		for (size_t i = 0; i < cell->samples.count; i++)
			series_add(&study.all, cell->samples.items[i].value);
	}
	if (!study.all.count)
		return;
	cells = gather(&study, design, false);
	study.error = within_batches(&cells);
	free(cells.items);
	study_deployments(&study, design);
	for (size_t i = 0; i < design->variables.count; i++)
		study_variable(&study, design, i);
}
