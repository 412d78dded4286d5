/* SPDX-License-Identifier: GPL-2.0 */
/* What is varied, and how often each combination is measured. */
#ifndef PLAN_DESIGN_H
#define PLAN_DESIGN_H

#include "lab/lab.h"

#define PLAN_VARIABLES_MAX 32
#define PLAN_TRIALS_MAX	   10000 /* in all */
#define PLAN_VALUE_MAX	   4096	 /* bytes of a variable's value */

/* In rising order of precedence, for a variable that is used in several places. */
enum variable_class {
	CLASS_UNUSED,
	CLASS_STIMULUS,
	CLASS_CONFIGURATION,
	CLASS_RESOURCE,
};

extern const char *const class_names[];

struct variable {
	char *name;
	enum variable_class class;
	struct name_list values;
	const struct node *source;
};

/* Which of its values each variable has. */
struct combination {
	unsigned short picks[PLAN_VARIABLES_MAX];
};

struct design {
	DECLARE_LIST(struct variable *) variables;
	DECLARE_LIST(struct combination) combinations;
	uint64_t deployments, trials;
};

/* One trial. Each counts from 0. */
struct point {
	size_t combination, deployment, trial;
};

/* NULL after a fail(). */
struct variable *design_add_variable(struct design *design, const char *name);
/* The same from a file, with a value or a list of them. */
int design_read_variable(struct design *design, const char *name, const struct node *place,
			 struct node *values);
/* Reads the counts, which may be NULL, and lists every combination. The last variable moves first. */
int design_finish(struct design *design, const struct node *place, struct node *deployments,
		  struct node *trials);
void design_release(struct design *design);

size_t design_trial_count(const struct design *design);
const char *design_value(const struct design *design, size_t combination, size_t variable);

/* "size=64 cpus=1", which may be empty. The caller frees it. */
char *design_describe(const struct design *design, size_t combination);

#endif
