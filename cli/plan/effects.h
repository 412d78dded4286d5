/* SPDX-License-Identifier: GPL-2.0 */
/* Which variables move which metrics. */
#ifndef PLAN_EFFECTS_H
#define PLAN_EFFECTS_H

#include "plan/analysis.h"

/* Adds to the summary's "effects". */
void effects_add(struct result *result, const struct design *design, const struct metric *metric);

#endif
