// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "report/percentiles.h"

static const double percents[] = { 0,  10,   25,   50,	  75,	 90,	 95,	  98,
				   99, 99.5, 99.9, 99.95, 99.99, 99.999, 99.9999, 100 };

static const struct column point_columns[] = { COLUMN("percent", "Percentile", UNIT_PERCENT, 0),
					       COLUMN("latency_ns", "Latency", UNIT_NS, 0),
					       {} };

const struct column percentile_columns[] = { COLUMN_SUB_ROWS("percentiles", point_columns), {} };

const struct chart percentile_chart = {
	.kind = CHART_PERCENTILES,
	.title = "Latency distribution",
	.sub_rows = "percentiles",
	.x = "percent",
	.y = STRINGS("latency_ns"),
};

void percentiles_report(struct row *row, uint64_t count,
			double (*latency_ns)(const void *source, double percent),
			const void *source)
{
	for (size_t i = 0; count && i < ARRAY_SIZE(percents); i++) {
		double percent = percents[i];
		struct row *point;

		if (percent < 100 && (double)count < round(100 / (100 - percent)))
			continue;
		point = row_add_sub_row(row, "percentiles");
		row_set_double(point, "percent", percent);
		row_set_double(point, "latency_ns", latency_ns(source, percent));
	}
}
