// SPDX-License-Identifier: GPL-2.0
#include "bench/rfc8239/rfc8239.h"

const struct column variation_columns[] = {
	COLUMN("repeats", "Repeats", UNIT_COUNT, 0),
	COLUMN("variation_min_percent", "Least variation", UNIT_PERCENT, 0),
	COLUMN("variation_mean_percent", "Variation", UNIT_PERCENT, COLUMN_SHOW_IF_SET),
	COLUMN("variation_max_percent", "Most variation", UNIT_PERCENT, 0),
	COLUMN("deviation_percent", "Deviation of repeats", UNIT_PERCENT, 0),
	{}
};

unsigned int variation_repeats(const struct subject *subject)
{
	const struct invocation *call = subject->call;

	if (!subject->bench->rig.shaped_bps || !call->command->layout->sections ||
	    subject->bench->options->rfc || options_given(call->options, "repeats"))
		return subject_repeats(subject);
	result_add_departure(call->result, "On the built-in switch the suite repeats nothing");
	return 1;
}

void variation_add(struct variation *variation, double value)
{
	double before = variation->latest;

	if (isnan(value))
		return;
	if (variation->values.count && (before || !value))
		series_add(&variation->percent, before ? 100 * (value - before) / before : 0);
	series_add(&variation->values, value);
	variation->latest = value;
}

double variation_mean(const struct variation *variation)
{
	return variation->values.count ? variation->values.mean : NAN;
}

void variation_report(const struct variation *variation, struct row *row)
{
	row_set_u64(row, "repeats", variation->values.count);
	row_set_double(row, "deviation_percent",
		       100 * series_stddev(&variation->values) / variation->values.mean);
	if (!variation->percent.count)
		return;
	row_set_double(row, "variation_min_percent", variation->percent.min);
	row_set_double(row, "variation_mean_percent", variation->percent.mean);
	row_set_double(row, "variation_max_percent", variation->percent.max);
}
