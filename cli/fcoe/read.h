/* SPDX-License-Identifier: GPL-2.0 */
/* "fcoe --read": a row for each FIP and FCoE frame of a capture. */
#ifndef FCOE_READ_H
#define FCOE_READ_H

#include "report/result.h"

extern const struct layout read_layout;

/* Checks all frames, and lists the first @rows_max. */
int read_run(struct result *result, const char *path, unsigned int rows_max);

#endif
