/* SPDX-License-Identifier: GPL-2.0 */
/* Running the steps of a setup. What goes wrong is put in the record, and is no failure. */
#ifndef PLAN_TRIAL_H
#define PLAN_TRIAL_H

#include "plan/plan.h"
#include "plan/record.h"

/* Hooks that have ended, and what they left running. */
struct leftovers {
	struct child *items;
	size_t count;
};

/*
 * Whether all succeeded. Those that undo things, "after" and "teardown", all run whatever happens,
 * even after Ctrl-C.
 */
bool hooks_run(const struct setup *setup, enum stage stage, struct leftovers *leftovers,
	       struct json_object *record);
void leftovers_release(struct leftovers *leftovers);

/* The monitors and probes. @tick is called about ten times a second. */
void setup_measure(const struct setup *setup, struct json_object *record,
		   void (*tick)(void *context), void *context);

#endif
