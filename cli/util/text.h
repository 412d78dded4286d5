/* SPDX-License-Identifier: GPL-2.0 */
/* Text that comes from users or from the network. The caller frees what these return. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdarg.h>
#include <stdbool.h>

#include "util/macros.h"

/* Safe for a terminal: control characters and invalid UTF-8 become \xNN. */
char *text_printable(const char *fmt, ...) __printf(1, 2);
char *text_vprintable(const char *fmt, va_list args) __printf(1, 0);

/* Valid UTF-8: each stray byte becomes U+FFFD. */
char *text_valid_utf8(const char *text);

/* Add to *@text, which starts as NULL, with @separator before all but the first piece. */
void text_append(char **text, const char *separator, const char *fmt, ...) __printf(3, 4);

/* In any letter case. */
bool text_ends_with(const char *text, const char *ending);

/* Drop spaces from both ends, in place. */
char *text_trim(char *text);

#endif
