/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmarks of RFC 2544, for its suite, and their arithmetic. */
#ifndef BENCH_RFC2544_H
#define BENCH_RFC2544_H

#include "bench/procedure.h"

extern const struct procedure throughput_procedure, latency_procedure, loss_procedure,
	back_to_back_procedure, recovery_procedure, reset_procedure;
extern const struct layout throughput_layout, latency_layout, loss_layout, back_to_back_layout,
	recovery_layout, reset_layout;
extern const struct option_group latency_group, loss_group, back_to_back_group, reset_group;

/* How far delays lie above the least (RFC 5481). */
struct pdv {
	double mean_ns;
	double p99_ns;
	double max_ns;
};

struct pdv pdv_of(const struct delivery *delivery);

/* RFC 9004, section 6.4. */
struct buffering {
	double implied_ns;
	double corrected_ns;
	double frames;
};

/* For a longest lossless burst of @frames, which was sent at @burst_fps. */
struct buffering buffering_of(double frames, double burst_fps, double throughput_fps,
			      double line_fps);

#endif
