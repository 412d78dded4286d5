/* SPDX-License-Identifier: GPL-2.0 */
/* The result document. A command fills it in and prints nothing itself. */
#ifndef REPORT_RESULT_H
#define REPORT_RESULT_H

#include "report/row.h"

struct result;

/* In rising order of precedence. */
enum verdict {
	VERDICT_PASSED,
	VERDICT_INCONCLUSIVE,
	VERDICT_FAILED,
};

extern const char *const verdict_names[];

/* @argv, which ends with NULL, is recorded as the command. */
struct result *result_create(const char *test, const struct layout *layout, char *const *argv);
void result_destroy(struct result *result);

/*
 * Rows belong to the result and are printed even if the command then fails or is interrupted, so
 * take back one that could not be finished.
 */
struct row *result_add_row(struct result *result);
void result_discard_row(struct result *result, struct row *row);

/* In a suite: later rows have the columns of @section, and its name under the key "test". */
void result_begin_section(struct result *result, const struct layout *section);

/* Takes the keys of the layout's summary and of its sections' summaries. */
struct row *result_summary(struct result *result);

/* An entry of "ports". The table's heading uses its "name", "engine" and "speed_bps". */
struct row *result_add_port(struct result *result, const struct column *columns);

/* Say that the device is dctest's own: "built-in switch, shaped to 8 Mbit/s". */
void result_set_builtin(struct result *result, const char *fmt, ...) __printf(2, 3);

void result_add_label(struct result *result, const char *key, const char *value);

/* A difference from the standard's procedure. A repeated text is listed once. */
void result_add_departure(struct result *result, const char *fmt, ...) __printf(2, 3);

/* Record the outcome of a check. The worst verdict decides the exit code. */
void result_add_check(struct result *result, enum verdict verdict, const char *fmt, ...)
	__printf(3, 4);
enum verdict result_verdict(const struct result *result);

#endif
