/* SPDX-License-Identifier: GPL-2.0 */
/* Reading what one agent or monitor of Gym's measured in one trial. */
#ifndef PLAN_GYM_SNAPSHOT_H
#define PLAN_GYM_SNAPSHOT_H

#include "plan/gym_model.h"
#include "plan/record.h"

/* The probes that have been met in a file. Both maps start empty. */
struct gym_probes {
	struct json_object *names;  /* by where an evaluation comes from */
	struct json_object *counts; /* by tool */
	bool any_foreign;	    /* not written by dctest */
};

int gym_read_snapshot(struct gym_probes *probes, struct json_object *record, struct node *snapshot);

/* The number in @text, or NaN. */
double gym_number(const char *text);

/* The "error" of @node, or NULL. */
const char *gym_error(struct node *node);

#endif
