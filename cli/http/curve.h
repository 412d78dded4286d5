/* SPDX-License-Identifier: GPL-2.0 */
/* Rate and latency against concurrency, and what they say of a server. */
#ifndef HTTP_CURVE_H
#define HTTP_CURVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_STEPS 1000

struct step {
	unsigned int concurrency;
	double rate;
	double latency_ns; /* the mean or the chosen percentile; NaN with no good reply */
	uint64_t errors;
	bool saturated; /* the generator was */
	bool unsteady;	/* it did not repeat */
	void *detail;	/* the owner's */
};

struct curve {
	struct step *steps; /* by rising concurrency */
	size_t count;
	double limit_ns;
};

/* Where the latency crosses the limit. */
struct crossing {
	const struct step *below; /* the last step before any fails, or NULL */
	const struct step *above; /* the first that fails, or NULL */
	/* Interpolated between the two where @above has no errors; otherwise those of @below. */
	unsigned int concurrency;
	double rate;
};

void curve_add(struct curve *curve, const struct step *step);
const struct step *curve_find(const struct curve *curve, unsigned int concurrency);
bool curve_passes(const struct curve *curve, const struct step *step);
struct crossing curve_cross(const struct curve *curve);

/* The last step was clearly faster than the one before. */
bool curve_climbs(const struct curve *curve);

/* Each gives NULL, or a sentence on an assumption of the method that fails. The caller frees it. */
char *curve_saturated(const struct curve *curve);
char *curve_ragged(const struct curve *curve);
char *curve_flat(const struct curve *curve);
char *curve_collapsed(const struct curve *curve);

#endif
