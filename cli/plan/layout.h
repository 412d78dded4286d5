/* SPDX-License-Identifier: GPL-2.0 */
/* The shape of a plan's result, and of a dry run's. */
#ifndef PLAN_LAYOUT_H
#define PLAN_LAYOUT_H

#include "plan/design.h"
#include "report/result.h"

/* These lack the variables, with which each row begins. */
extern const struct layout run_layout, dry_run_layout;

/* With a column for each of the variables, which need not outlive the result. */
struct result *plan_result_create(const char *test, const struct layout *layout,
				  const struct design *design, char *const *argv);
struct row *plan_result_add_row(struct result *result, const struct design *design,
				size_t combination);

/* The summary's account of what was planned. */
void plan_result_describe(struct result *result, const struct design *design);

#endif
