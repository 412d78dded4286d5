// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dcb/pause_cycle.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/units.h"

#define PERIOD_MAX_NS (100 * NSEC_PER_SEC)
#define XOFFS_MAX     (1 << 20)

/* Making up more would shorten the pauses that follow; the cycle moves instead. */
#define CREDIT_NS 5000

static int parse_parts(char *rest, const char *text, struct pause_cycle *cycle)
{
	const char *priority = strsep(&rest, ":"), *xon = strsep(&rest, ":");
	const struct option_spec time = { .min = 1, .max = PERIOD_MAX_NS };

	if (!rest || strchr(rest, ':'))
		return fail(EXIT_USAGE,
			    "'%s' is not PRIORITY:XOFF_TO_XON:XOFF_TO_XOFF, such as 3:200us:500us",
			    text);
	return option_uint.parse(&(struct option_spec){ .max = PRIORITY_COUNT - 1 }, priority,
				 &cycle->priority) ?:
		       option_duration.parse(&time, xon, &cycle->xon_ns) ?:
		       option_duration.parse(&time, rest, &cycle->period_ns);
}

static int parse_cycle(const struct option_spec *spec, const char *text, void *value)
{
	struct pause_cycle *cycle = value;
	char *copy = xstrdup(text);
	int err = parse_parts(copy, text, cycle);

	free(copy);
	if (!err && cycle->xon_ns >= cycle->period_ns)
		return fail(EXIT_USAGE,
			    "in '%s' the XON is not before the next XOFF; shorten the pause", text);
	return err;
}

const struct option_type option_pause_cycle = {
	.size = sizeof(struct pause_cycle),
	.placeholder = "PRIORITY:XOFF_TO_XON:XOFF_TO_XOFF",
	.parse = parse_cycle,
};

int pause_cycles_check(const struct pause_cycle *cycles, size_t count)
{
	unsigned int seen = 0;

	for (size_t i = 0; i < count; i++) {
		if (seen & BIT(cycles[i].priority))
			return fail(EXIT_USAGE,
				    "--schedule has priority %u twice; give each one cycle",
				    cycles[i].priority);
		seen |= BIT(cycles[i].priority);
	}
	return 0;
}

int cycle_plan_create(struct cycle_plan *plan, const struct pause_cycle *cycle, uint16_t quanta,
		      unsigned int port, const struct dctest_port_info *info, uint64_t speed_bps,
		      uint32_t first_stream)
{
	double lasts_ns = speed_bps ? pause_quanta_ns(quanta, speed_bps) : INFINITY;
	double xoffs = 1;

	if (lasts_ns < (double)cycle->xon_ns)
		xoffs = ceil((double)cycle->xon_ns / pause_refresh_ns(quanta, speed_bps));
	if (xoffs > XOFFS_MAX || (xoffs > 1 && quanta < PAUSE_QUANTA_HOLD_MIN))
		return fail(EXIT_USAGE, "%u quanta are too few to hold a pause of %s; give more",
			    quanta, human((double)cycle->xon_ns, UNIT_NS).text);

	*plan = (struct cycle_plan){ .xoffs = (size_t)xoffs };
	for (unsigned int xon = 0; xon < 2; xon++) {
		struct pause pause = pause_of(BIT(cycle->priority), xon ? 0 : quanta);

		plan->frames[xon] = pause_frame_build(&pause, info->mac);
		plan->streams[xon] = pause_frame_stream(&plan->frames[xon], port);
	}

	plan->steps = xcalloc(plan->xoffs + 1, sizeof(*plan->steps));
	plan->gaps_ns = xcalloc(plan->xoffs + 1, sizeof(*plan->gaps_ns));
	for (size_t i = 0; i < plan->xoffs; i++) {
		plan->steps[i] = first_stream;
		plan->gaps_ns[i] = (double)cycle->xon_ns / xoffs;
	}
	plan->steps[plan->xoffs] = first_stream + 1;
	plan->gaps_ns[plan->xoffs] = (double)(cycle->period_ns - cycle->xon_ns);
	plan->schedule = (struct dctest_schedule){
		.streams = plan->steps,
		.stream_count = plan->xoffs + 1,
		.gaps_ns = plan->gaps_ns,
		.credit_ns = CREDIT_NS,
	};
	return 0;
}

void cycle_plan_destroy(struct cycle_plan *plan)
{
	free(plan->gaps_ns);
	free(plan->steps);
}
