/* SPDX-License-Identifier: GPL-2.0 */
/* What the writers of a VNF-BR's inputs and of its outputs share. */
#ifndef PLAN_GYM_WRITE_H
#define PLAN_GYM_WRITE_H

#include "plan/gym.h"
#include "plan/gym_model.h"

struct gym_writer {
	const struct result *result;
	struct json_object *summary, *variables;
	struct node *plan;
	struct node *descriptor; /* NULL unless the plan was one of Gym's */
	struct json_object *report;
	struct json_object *index; /* every entry of a list, by its path */
};

const char *gym_variable_name(const struct gym_writer *writer, size_t index);

/* The VNF-BD, with a trial's @values unless they are NULL. */
struct json_object *gym_describe(const struct gym_writer *writer, struct json_object *values);

void gym_add_outputs(struct gym_writer *writer);

#endif
