/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmarks of RFC 2544, for its suite, and their arithmetic. */
#ifndef BENCH_RFC2544_H
#define BENCH_RFC2544_H

#include "bench/procedure.h"

extern const struct procedure throughput_procedure, latency_procedure, loss_procedure,
	back_to_back_procedure, recovery_procedure, reset_procedure;
extern const struct layout throughput_layout, latency_layout, loss_layout, back_to_back_layout,
	recovery_layout, reset_layout;
extern const struct option_group latency_group, loss_group, reset_group;

/* For benchmarks that report more in the same rows. */
extern const struct column throughput_columns[], latency_columns[];
struct row *throughput_add_row(const struct rate_search *search, double loss_percent,
			       const struct throughput *found);
/* @all starts as zeros, and is released even after a failure. */
int latency_measure(struct subject *subject, struct row **added, struct stats *all);

/* How far delays lie above the least (RFC 5481). */
struct pdv {
	double mean_ns;
	double p99_ns;
	double max_ns;
};

struct pdv pdv_of(const struct delivery *delivery);

/* Sets the "pdv_" keys from the worst path: that one is longer than another is no variation. */
void pdv_report(struct row *row, const struct stats *stats);

/* RFC 9004, section 6.4. */
struct buffering {
	double implied_ns;
	double corrected_ns;
	double frames;
};

/* For a longest lossless burst of @frames, of which each sender sent as many, at its own rate. */
struct buffering buffering_of(double frames, const double *sender_fps, size_t senders,
			      double throughput_fps, double line_fps);

#endif
