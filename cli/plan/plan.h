/* SPDX-License-Identifier: GPL-2.0 */
/* A plan file, or one of Gym's, and what it comes to for one trial. Errors go through fail(). */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "plan/design.h"
#include "plan/step.h"

#define PLAN_STEPS_MAX	256 /* of each kind */
#define PLAN_IMAGES_MAX 256

struct plan_options {
	const char *rsh, *agent;
	const char *const *images; /* IMAGE=COMMAND */
	size_t image_count;
	const char *const *expectations; /* besides the file's */
	size_t expectation_count;
};

struct plan {
	struct node *document;
	struct design design;
	struct plan_options options;
	bool is_gym;
	char *folder; /* where its commands run */
	DECLARE_LIST(struct node *) lab_files;
	struct name_list departures;
	struct name_list missing_images;
	bool images_used[PLAN_IMAGES_MAX];

	/* Known once it has been checked. */
	char *fingerprint;
	bool on_builtin, has_lab, open_ended;
	uint64_t expected_ns;
};

/* A plan with values in place of its variables. */
struct expansion {
	struct node *tree;
	struct node *lab; /* NULL for none; a root of its own */
	char *lab_path;
};

enum stage {
	STAGE_DEPLOY,
	STAGE_BEFORE,
	STAGE_AFTER,
	STAGE_TEARDOWN,
	STAGES,
};

extern const char *const stage_names[];

struct step_list {
	struct step **items;
	size_t count;
};

struct setup {
	struct node *tree;
	struct lab *lab;
	struct step_list hooks[STAGES];
	struct step_list monitors, probes;
};

/* Reads a file. @plan is to be released even after a failure. */
int plan_load(struct plan *plan, const char *path, const struct plan_options *options);
/* Then, in plan->folder: builds every combination, and runs nothing. */
int plan_check(struct plan *plan);
void plan_release(struct plan *plan);

/* For the result: without what the HTTP commands would hide. */
struct json_object *plan_to_json(const struct plan *plan);

/* The file's own expectations. */
struct node *plan_expectations(const struct plan *plan);
/* A path that the plan names, from any folder. The caller frees it. */
char *plan_path(const struct plan *plan, const char *path);

int plan_expand(struct plan *plan, const struct point *point, struct expansion *expansion);

/* @setup is to be released even after a failure. */
int setup_create(struct setup *setup, struct plan *plan, const struct point *point,
		 const char *lab_name);
void setup_release(struct setup *setup);

/* The time that its probes are known to take. */
uint64_t setup_expected_ns(const struct setup *setup);

#endif
