/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a descriptor into the tree of a plan. No command of the descriptor's is ever copied. */
#ifndef PLAN_GYM_PLAN_H
#define PLAN_GYM_PLAN_H

#include "plan/gym.h"
#include "plan/gym_model.h"
#include "plan/scope.h"

/* In the tree alone: for each node, its interfaces' addresses. */
#define GYM_ADDRESSES "addresses"

struct translation {
	struct plan *plan;
	const struct combination *combination;
	struct node *descriptor; /* with the values filled in */
	struct node *nodes;	 /* of its scenario */
	struct node *tree, *lab;
};

int gym_translate_scenario(struct translation *job);
int gym_translate_proceedings(struct translation *job);

/*
 * The user's script in place of @name or @other_name, with the variables and @extra assigned. The
 * caller frees it. NULL if there is none, which is noted if it is @needed.
 */
char *gym_stand_in(struct translation *job, const char *name, const char *other_name,
		   const struct scope *extra, bool needed);

void gym_depart(struct translation *job, const char *fmt, ...) __printf(2, 3);

#endif
