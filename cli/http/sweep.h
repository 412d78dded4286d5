/* SPDX-License-Identifier: GPL-2.0 */
/* Measures a curve: which steps to run, and each for how long. */
#ifndef HTTP_SWEEP_H
#define HTTP_SWEEP_H

#include "http/curve.h"
#include "http/generator.h"
#include "http/monitor.h"
#include "options/option.h"

struct sweep_options {
	OPTION_LIST(unsigned int) steps;
	unsigned int max_connections;
	uint64_t warm_up_ns;
	uint64_t window_ns;
	struct monitored monitored;
};

/* The "detail" of a step that was measured. Free it with free(). */
struct measurement {
	struct tally tally;
	unsigned int windows;
	struct usage usage;
};

/* Judges the mean latency if @percentile is 0. @curve keeps the steps finished before a failure. */
int sweep_run(struct curve *curve, const struct generator_config *config,
	      const struct sweep_options *options, struct monitor *monitor, double percentile);

#endif
