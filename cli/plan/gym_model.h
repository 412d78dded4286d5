/* SPDX-License-Identifier: GPL-2.0 */
/* Gym's YANG models, and trees that follow them loosely: a list may be a map by its key. */
#ifndef PLAN_GYM_MODEL_H
#define PLAN_GYM_MODEL_H

#include "plan/tree.h"

#define GYM_MODULE "vnf-br:"

/* What the models have no place for goes into metrics of type string, named METRIC:KEY. */
#define GYM_WRITER     "dctest"
#define GYM_CASE       "dctest:case"
#define GYM_SERIES     "series"
#define GYM_ON_BUILTIN "on_builtin"

struct model;

/* The second lacks its outputs. */
extern const struct model *const gym_descriptor_model, *const gym_report_model;

/* What the model has a place for, as RFC 7951 encodes it. */
struct json_object *gym_conform(const struct model *model, struct node *node);

/* RFC 7951 puts the module's name before those at the top. */
void gym_drop_module_names(struct node *root);

/* The order of a map means nothing, so what is named by its place goes by the order of its keys. */
void gym_sort_lists(struct node *node);

/* The key of @entry in its list, which is under @key in it or else its name in the map. */
const char *gym_id(struct node *entry, const char *key);
struct node *gym_find(struct node *list, const char *key, const char *id);
/* Of a tool's "parameters"; NULL if it is blank. */
struct node *gym_parameter(struct node *owner, const char *name);

/* A connection point is "eth1" in its node and "d1:eth1" in a link, but files mix them up. */
const char *gym_point_name(const char *id);

/* Sets what the @variable's path leads to in @descriptor. Uses fail(). */
int gym_assign(struct node *descriptor, struct node *variable, const char *value);

#define gym_each(entry, list)                                                        \
	for (struct node *entry##_list = (list), *(entry),                           \
			 **entry##_at = entry##_list ? entry##_list->items : NULL;   \
	     entry##_at && entry##_at < entry##_list->items + entry##_list->count && \
	     ((entry) = *entry##_at);                                                \
	     entry##_at++)

#endif
