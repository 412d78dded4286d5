/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the time beyond which a device behaves differently. */
#ifndef DCB_EDGE_H
#define DCB_EDGE_H

#include <stdbool.h>
#include <stdint.h>

struct edge {
	int (*try)(void *context, uint64_t time_ns, bool *beyond);
	void *context;
	uint64_t below_ns; /* the longest time known to be short of it */
	uint64_t above_ns; /* the shortest known to be beyond it, or 0 */
};

/* Doubles the time from @first_ns until it is beyond the edge, or @limit_ns has been tried. */
int edge_bracket(struct edge *edge, uint64_t first_ns, uint64_t limit_ns);

/* Narrows a bracket, if there is one, to half a percent or to @step_ns. */
int edge_narrow(struct edge *edge, uint64_t step_ns);

#endif
