/* SPDX-License-Identifier: GPL-2.0 */
/* Gym's files: a descriptor (VNF-BD), a profile (VNF-PP), and the report (VNF-BR) that has both. */
#ifndef PLAN_GYM_H
#define PLAN_GYM_H

#include "plan/plan.h"

/* The VNF-BD that @root is or holds, or NULL. */
struct node *gym_find_descriptor(struct node *root);

/* As a plan. These use fail(). */
int gym_read_plan(struct plan *plan);
int gym_expand(struct plan *plan, const struct combination *combination,
	       struct expansion *expansion);
int gym_address_lab(struct node *tree, struct lab *lab);
int gym_check_variables(struct plan *plan);

/* As a result. Reading takes over @document. */
bool gym_is_result(struct json_object *document);
int gym_read_result(struct json_object *document, struct result **result);
void gym_write_result(const struct result *result, FILE *stream);

#endif
