/* SPDX-License-Identifier: GPL-2.0 */
/* The plots that a layout asks for. One with nothing to show is left out of the report. */
#ifndef REPORT_CHART_H
#define REPORT_CHART_H

#include "report/column.h"

enum chart_kind {
	/* @y against @x, for each set of rows that differ only in @x; or along each row's @sub_rows. */
	CHART_LINES,
	/* @y of each row; and as dots, @x of its @sub_rows if it has any. */
	CHART_BARS,
	/* @y against the percentile @x, along each row's @sub_rows. */
	CHART_PERCENTILES,
	/* The list @y against the list @x, for each of each row's @sub_rows. */
	CHART_SERIES,
	/* @y of @sub_rows with "tx_port" and "rx_port", in the row where it gets highest. */
	CHART_MATRIX,
	/* Each row's @sub_rows, which have "lane", "paused", "from_ns" and "to_ns". */
	CHART_TIMELINE,
};

struct chart {
	enum chart_kind kind;
	const char *title;
	const char *sub_rows;
	const char *x;
	const char *const *y; /* from STRINGS(), all in one unit */

	/* The rest is optional. A figure for each value of these keys, which are then its title. */
	const char *const *split;
	/* What is expected of @y, drawn in grey. */
	const char *reference;
	/* Between points it is 1 / @y that is linear, as for a frame rate against the frame size. */
	bool reciprocal;
	/* Keys of the summary, drawn as rules. */
	const char *x_mark, *y_mark;
	/* A matrix looks in these sub-rows in place of the rows, and only in those with @only true. */
	const char *within, *only;
};

#define CHARTS(...) ((const struct chart *const[]){ __VA_ARGS__, NULL })
#define CHART(kind_, title_, ...) \
	(&(const struct chart){ .kind = (kind_), .title = (title_), __VA_ARGS__ })

/* The two that most tests need. */
#define BAR_CHART(title, ...)	   CHART(CHART_BARS, title, .y = STRINGS(__VA_ARGS__))
#define LINE_CHART(title, x_, ...) CHART(CHART_LINES, title, .x = (x_), .y = STRINGS(__VA_ARGS__))

#endif
