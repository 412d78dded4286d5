/* SPDX-License-Identifier: GPL-2.0 */
/* A stored result, opened again. Whatever the file holds is kept, known to this release or not. */
#ifndef REPORT_LOAD_H
#define REPORT_LOAD_H

#include <json-c/json.h>
#include <stdio.h>

#include "report/result.h"

#define RESULT_MIB_MAX		   2048 /* as much as json-c can write */
#define RESULT_DEPTH_MAX	   32
#define RESULT_UNDECLARED_KEYS_MAX 1000

/* Of a test that this release does not have. */
extern const struct layout unknown_layout;

/* These fail with EXIT_USAGE. @name is for messages. */
int result_load(const char *path, struct result **result);
int result_read(FILE *stream, const char *name, struct result **result);

/*
 * Takes over @document, even on failure. Its keys get their meaning from the layout of the command
 * that its "test" names, and a key which that does not declare from its ending and its values.
 */
int result_from_document(struct json_object *document, struct result **result);

#endif
