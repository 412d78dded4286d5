/* SPDX-License-Identifier: GPL-2.0 */
/* A block's rows, sorted into those that agree in some columns. */
#ifndef REPORT_HTML_GROUPS_H
#define REPORT_HTML_GROUPS_H

#include "report/view.h"

struct groups {
	struct block *blocks; /* in the order of their first rows */
	size_t count;
};

struct groups groups_create(const struct block *block, const struct column_list *columns);
void groups_release(struct groups *groups);

#endif
