/* SPDX-License-Identifier: GPL-2.0 */
/* A row's latency distribution, and its plot. */
#ifndef REPORT_PERCENTILES_H
#define REPORT_PERCENTILES_H

#include "report/chart.h"
#include "report/row.h"

extern const struct column percentile_columns[];
extern const struct chart percentile_chart;

/*
 * Sets "percentiles" from 0 to 100, leaving out those that need more than @count samples.
 * @latency_ns gives the least and the greatest for 0 and 100.
 */
void percentiles_report(struct row *row, uint64_t count,
			double (*latency_ns)(const void *source, double percent),
			const void *source);

#endif
