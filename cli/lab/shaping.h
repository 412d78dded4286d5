/* SPDX-License-Identifier: GPL-2.0 */
/* What a link does to the frames that leave one end. */
#ifndef LAB_SHAPING_H
#define LAB_SHAPING_H

#include <stdint.h>

/* Preamble, gap and FCS: what a frame takes on a wire beyond its bytes in memory. */
#define WIRE_OVERHEAD_BYTES 24

struct lab_port;

/* Burst and buffer are raised to hold two and four of the largest frames; 0 suits the speed. */
struct shaper {
	uint64_t wire_bps; /* 0 for none */
	unsigned int burst_bytes;
	unsigned int buffer_bytes;
};

struct wire {
	struct shaper shaper;
	uint64_t delay_ns;
	double loss_percent;
	unsigned int mtu;
};

/* Gives a new link's end the queues that its wire asks for. Errors go through fail(). */
int shaping_apply(const struct lab_port *port);

#endif
