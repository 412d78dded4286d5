/* SPDX-License-Identifier: GPL-2.0 */
/* Filling a figure with what its chart asks of some rows. */
#ifndef REPORT_HTML_TRACES_H
#define REPORT_HTML_TRACES_H

#include "report/html/figure.h"

void trace_bars(struct figure *figure, const struct block *block);
/* Across the rows. */
void trace_lines(struct figure *figure, const struct block *block);
/* Along each row's sub-rows, for CHART_LINES and CHART_PERCENTILES. */
void trace_sub_rows(struct figure *figure, const struct block *block);
void trace_series(struct figure *figure, const struct block *block);

#endif
