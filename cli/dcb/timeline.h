/* SPDX-License-Identifier: GPL-2.0 */
/* When a class was paused and when it ran, as a row's "timeline". It covers the first pauses only. */
#ifndef DCB_TIMELINE_H
#define DCB_TIMELINE_H

#include "report/row.h"

#define TIMELINE_PAUSES_MAX 8

extern const struct column timeline_columns[];

/* Start with a row and a name. Times count from the start of the trial. */
struct lane {
	struct row *row;
	const char *name;
	double end_ns;
};

/* It ran until @from_ns, and was then paused until @to_ns. Either stretch may be empty. */
void lane_add(struct lane *lane, double from_ns, double to_ns);

#endif
