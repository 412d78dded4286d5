/* SPDX-License-Identifier: GPL-2.0 */
/* What can be done with a plan that has been checked. Both run in plan->folder. */
#ifndef PLAN_EXECUTE_H
#define PLAN_EXECUTE_H

#include "plan/journal.h"
#include "plan/plan.h"

/* Runs the trials that @journal lacks, and fills in @result from all that it then has. */
int plan_execute(struct plan *plan, struct journal *journal, struct result *result);

/* A row for each command of each combination. */
int plan_rehearse(struct plan *plan, struct result *result);

#endif
