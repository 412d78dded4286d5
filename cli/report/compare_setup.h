/* SPDX-License-Identifier: GPL-2.0 */
/* How the set-ups of two results differ. */
#ifndef REPORT_COMPARE_SETUP_H
#define REPORT_COMPARE_SETUP_H

#include "report/document.h"

extern const struct column difference_columns[];

/*
 * Lists them under "differences" in @summary. Returns NULL, or why no value of the one result can be
 * held against the other's.
 */
const char *setups_compare(struct row *summary, const struct result *baseline,
			   const struct result *current);

#endif
