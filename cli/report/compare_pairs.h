/* SPDX-License-Identifier: GPL-2.0 */
/* Finding each row's counterpart in another result. */
#ifndef REPORT_COMPARE_PAIRS_H
#define REPORT_COMPARE_PAIRS_H

#include "report/document.h"

/* One of the two is NULL for a row that the other result lacks. */
struct row_pair {
	const struct row *baseline, *current;
};

/*
 * In the baseline's order, and then the rows that are new. Rows with one identity pair off in the
 * order that they come in. The caller frees the array.
 */
struct row_pair *rows_pair_off(const struct result *baseline, const struct result *current,
			       size_t *count);

#endif
