/* SPDX-License-Identifier: GPL-2.0 */
/* Putting values in place of $NAME, so that they stay text wherever they go. */
#ifndef PLAN_SCOPE_H
#define PLAN_SCOPE_H

#include "lab/lab.h"

struct binding {
	const char *name;
	const char *value;
	bool used;
};

struct scope {
	struct binding *items;
	size_t count;
};

/* In a setting: $NAME and ${NAME} become the value, and $$ a dollar. Any other name fails. */
int scope_fill_text(struct scope *scope, struct node *node);

/*
 * In a shell script: the values that it mentions are assigned first, and a bare $NAME is quoted so
 * that it is one word. No value is ever written into the script itself. The caller frees the result.
 */
char *scope_fill_script(struct scope *scope, const char *text);

bool is_shell_name(const char *text);

/* @words, which end with NULL, as a shell would need them. The caller frees it. */
char *shell_line(char *const *words);

#endif
