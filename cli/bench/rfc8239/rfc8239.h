/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmarks of RFC 8239, for its suite, and how they report their repeatability. */
#ifndef BENCH_RFC8239_H
#define BENCH_RFC8239_H

#include "bench/scene.h"
#include "util/series.h"

/* For many short trials to take well under a minute on the built-in switch. */
#define RFC8239_BUILTIN_NS (250 * NSEC_PER_MSEC)
/* Larger sizes are added where the ports' MTU allows. */
#define RFC8239_SIZES "size=64,128,256,512,1024,1518"
/* The fewest that have a variation. */
#define RFC8239_REPEATS 2

#define HEAD_OF_LINE_PORTS 8
#define FAN_IN_PORTS	   3
#define FAN_IN_ROLES	   "two or more that send, and one that receives"

extern const struct procedure line_rate_procedure, buffering_procedure, microburst_procedure,
	head_of_line_procedure, incast_procedure;
extern const struct layout line_rate_layout, buffering_layout, microburst_layout,
	head_of_line_layout, incast_layout;
extern const struct option_group buffering_group, incast_group;

/* Adds the standard's jumbo sizes to the default ones. Suits a cast's prepare(). */
int line_rate_add_sizes(struct bench *bench, const struct invocation *call);

/* Repeats of one measurement. It starts as zeros. */
struct variation {
	struct series values;
	struct series percent; /* by which each differed from the one before (section 3.3) */
	double latest;
};

unsigned int variation_repeats(const struct subject *subject);

/* NaN is left out. */
void variation_add(struct variation *variation, double value);

/* NaN with no values. */
double variation_mean(const struct variation *variation);

extern const struct column variation_columns[];
void variation_report(const struct variation *variation, struct row *row);

#endif
