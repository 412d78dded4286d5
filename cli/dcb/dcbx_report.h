/* SPDX-License-Identifier: GPL-2.0 */
/* A link's peers as rows, and what is wrong with it as checks. */
#ifndef DCB_DCBX_REPORT_H
#define DCB_DCBX_REPORT_H

#include "dcb/dcbx_link.h"
#include "report/result.h"

extern const struct layout dcbx_layout;

/* @port is NULL for a capture. */
void dcbx_report_rows(struct result *result, const struct dcbx_link *link, const char *port);

/* @name is that of the port or the capture. */
void dcbx_report_checks(struct result *result, const struct dcbx_link *link, const char *name);

/* What was sent on @port and awaited for @waited_ns, in vain. The caller frees it. */
char *dcbx_silence_text(const struct dcbx_link *link, const char *port, uint64_t waited_ns);

#endif
