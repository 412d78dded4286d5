/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finished trials on disk: a line of JSON that says which plan they are of, and then a line for
 * each. A last line that was cut short is a trial that never finished.
 */
#ifndef PLAN_JOURNAL_H
#define PLAN_JOURNAL_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>

struct journal {
	FILE *stream; /* NULL while it is closed */
	char *path;
	size_t count;
	bool worthless; /* its trials all failed, so the next run should begin afresh */
};

/* Refuses a file that is no journal, and unless @restart one of another @fingerprint. */
int journal_open(struct journal *journal, const char *path, const char *fingerprint, bool restart);

/* Returns once the record is on the disk. */
int journal_append(struct journal *journal, struct json_object *record);

/* @visit returns false for a record that makes no sense. */
int journal_each(struct journal *journal, bool (*visit)(void *context, struct json_object *record),
		 void *context);

/* The file is removed if it holds nothing of worth, or is @spent. */
void journal_close(struct journal *journal, bool spent);

#endif
