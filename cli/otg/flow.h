/* SPDX-License-Identifier: GPL-2.0 */
/* One of a file's flows: a stream, and the schedule that sends it. */
#ifndef OTG_FLOW_H
#define OTG_FLOW_H

#include "otg/packet.h"
#include "traffic/sizes.h"

/* Bytes take a time only once the port's speed is known. */
struct otg_time {
	const struct node *node;
	double ns;
	double bytes;
};

struct otg_flow {
	struct node *node;
	const char *name;
	unsigned int tx_port;
	unsigned int *rx_ports;
	size_t rx_port_count;

	struct otg_packet packet;
	struct frame_size size;
	unsigned int raised_to; /* sizes that the file did not spell out; 0 if none was */
	bool is_signed;

	struct rate rate;
	const struct node *rate_node;
	uint64_t count; /* with neither of these, the flow has no end of its own */
	uint64_t duration_ns;
	uint64_t burst;
	struct otg_time gap;
	struct otg_time burst_gap;
	struct otg_time delay;
};

/* These read flow->node. The size needs the packet and the ports. */
int otg_size_read(struct otg_flow *flow, uint64_t seed);
int otg_timing_read(struct otg_flow *flow);

/* Sets the pace and the end. @speed_bps is 0 if unknown; @full_bps is the most that may be sent. */
int otg_timing_plan(const struct otg_flow *flow, double speed_bps, double full_bps,
		    struct dctest_schedule *schedule);

#endif
