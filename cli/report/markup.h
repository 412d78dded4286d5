/* SPDX-License-Identifier: GPL-2.0 */
/* Writing XML and HTML. */
#ifndef REPORT_MARKUP_H
#define REPORT_MARKUP_H

#include <stdio.h>

#include "util/macros.h"

/*
 * As fprintf(), but every "%s" is text: it is escaped for an element or a quoted attribute, and what
 * XML cannot hold becomes U+FFFD. The other conversions are "%zu", "%d", and "%f" for a coordinate,
 * which gets one decimal.
 */
void markup(FILE *stream, const char *fmt, ...) __printf(2, 3);

#endif
