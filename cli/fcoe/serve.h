/* SPDX-License-Identifier: GPL-2.0 */
/* "fcoe --role fcf": testing initiators. A row is a login, once it has ended. */
#ifndef FCOE_SERVE_H
#define FCOE_SERVE_H

#include "fcoe/session.h"

extern const struct layout serve_layout;

/* Ends after @duration_ns or, unless that is 0, after so many @logouts. */
int serve_run(struct rig *rig, const struct invocation *call, struct session_config config,
	      uint64_t duration_ns, unsigned int logouts);

#endif
