// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "dcb/edge.h"

#define PARTS 200

static int try(struct edge *edge, uint64_t time_ns)
{
	bool beyond = false;
	int err = edge->try(edge->context, time_ns, &beyond);

	if (!err)
		*(beyond ? &edge->above_ns : &edge->below_ns) = time_ns;
	return err;
}

int edge_bracket(struct edge *edge, uint64_t first_ns, uint64_t limit_ns)
{
	int err = 0;

	while (!err && !edge->above_ns && edge->below_ns < limit_ns)
		err = try(edge, MIN(MAX(2 * edge->below_ns, first_ns), limit_ns));
	return err;
}

int edge_narrow(struct edge *edge, uint64_t step_ns)
{
	int err = 0;

	while (!err && edge->above_ns > edge->below_ns + MAX(step_ns, edge->below_ns / PARTS) + 1)
		err = try(edge, (edge->below_ns + edge->above_ns) / 2);
	return err;
}
