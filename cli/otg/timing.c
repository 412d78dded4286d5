// SPDX-License-Identifier: GPL-2.0
/* A flow's "rate" and "duration". */
#include <math.h>

#include "otg/flow.h"
#include "util/units.h"

#define GAP_BYTES   12 /* Ethernet's least, which every rate allows for */
#define SECONDS_MAX (30 * 86400.0)
#define GAP_MAX_NS  100e9

static int read_rate(struct otg_flow *flow)
{
	static const struct {
		enum rate_kind kind;
		double initial, unit, max;
	} rates[] = {
		{ RATE_FPS, 1000, 1, 1e12 },  { RATE_BPS, 1e9, 1, 1e15 },
		{ RATE_BPS, 1e6, 1e3, 1e12 }, { RATE_BPS, 1000, 1e6, 1e9 },
		{ RATE_BPS, 1, 1e9, 1e6 },    { RATE_PERCENT, 100, 1, 100 },
	};
	struct node *node = node_get(flow->node, "rate"), *chosen;
	int choice = 0, err;
	double value;

	err = node_choose(node, STRINGS("pps", "bps", "kbps", "mbps", "gbps", "percentage"),
			  &choice, &chosen);
	if (err)
		return err;
	flow->rate_node = chosen ?: node ?: flow->node;
	value = rates[choice].initial;
	err = node_real(chosen, 0, rates[choice].max, &value);
	if (!err && !value)
		return node_fail(chosen, "a rate of 0 sends nothing; raise it, or remove the flow");
	flow->rate = (struct rate){ rates[choice].kind, value * rates[choice].unit };
	return err;
}

/* @bytes is the default. It lasts 8 ns a byte in the other units, as at 1 Gbit/s. */
static int read_time(struct node *node, double bytes, double max_ns, struct otg_time *time)
{
	static const double unit_ns[] = { 8, 1, NSEC_PER_USEC };
	struct node *chosen;
	int choice = 0, err;
	double value;

	err = node_choose(node, STRINGS("bytes", "nanoseconds", "microseconds"), &choice, &chosen);
	if (err)
		return err;
	value = bytes * 8 / unit_ns[choice];
	err = node_real(chosen, 0, max_ns / unit_ns[choice], &value);
	*time = (struct otg_time){ node, choice ? value * unit_ns[choice] : 0, choice ? 0 : value };
	return err;
}

static int read_burst(struct otg_flow *flow, struct node *map)
{
	uint64_t bursts = 0;
	int err;

	flow->burst = 1;
	err = node_whole(node_get(map, "bursts"), 0, UINT32_MAX, &bursts)
		      ?: node_whole(node_get(map, "packets"), 1, UINT32_MAX, &flow->burst)
		      ?: read_time(node_get(map, "inter_burst_gap"), GAP_BYTES, GAP_MAX_NS,
				   &flow->burst_gap);
	flow->count = bursts * flow->burst;
	flow->burst_gap.bytes = fmax(flow->burst_gap.bytes - GAP_BYTES, 0);
	return err;
}

static int read_duration(struct otg_flow *flow)
{
	enum {
		CONTINUOUS,
		PACKETS,
		SECONDS,
		BURST
	};
	int choice = CONTINUOUS, err;
	struct node *map, *gap;
	double seconds = 1;

	err = node_choose(node_get(flow->node, "duration"),
			  STRINGS("continuous", "fixed_packets", "fixed_seconds", "burst"), &choice,
			  &map)
		      ?: node_expect(map, NODE_MAP);
	if (err)
		return err;
	gap = node_get(map, "gap");
	flow->gap.node = gap;
	err = node_real(gap, 0, UINT32_MAX, &flow->gap.bytes);
	flow->gap.bytes = fmax(flow->gap.bytes - GAP_BYTES, 0);

	if (choice == BURST)
		return err ?: read_burst(flow, map);
	if (choice == PACKETS) {
		flow->count = 1;
		err = err ?: node_whole(node_get(map, "packets"), 1, UINT64_MAX, &flow->count);
	} else if (choice == SECONDS) {
		err = err ?: node_real(node_get(map, "seconds"), 1e-6, SECONDS_MAX, &seconds);
		flow->duration_ns = err ? 0 : llround(seconds * NSEC_PER_SEC);
	}
	return err
		       ?: read_time(node_get(map, "delay"), 0, SECONDS_MAX * NSEC_PER_SEC,
				    &flow->delay);
}

int otg_timing_read(struct otg_flow *flow)
{
	return read_rate(flow) ?: read_duration(flow);
}

static int need_speed(const struct node *node)
{
	return node_fail(node, "this depends on the port's speed, which is unknown; give --speed");
}

static int time_ns(const struct otg_time *time, double speed_bps, double *ns)
{
	if (time->bytes && !speed_bps)
		return need_speed(time->node);
	*ns = time->bytes ? time->bytes * 8 * NSEC_PER_SEC / speed_bps : time->ns;
	return 0;
}

static int plan_pace(const struct otg_flow *flow, double speed_bps, double full_bps,
		     struct dctest_schedule *schedule)
{
	double frame_bits = 1 / frame_size_fps(&flow->size, 1), bps = flow->rate.value;

	if (!speed_bps && (flow->rate.kind == RATE_PERCENT || flow->gap.bytes))
		return need_speed(flow->gap.bytes ? flow->gap.node : flow->rate_node);
	if (flow->rate.kind == RATE_FPS)
		bps *= frame_bits;
	else if (flow->rate.kind == RATE_PERCENT)
		bps *= speed_bps / 100;
	if (bps > full_bps && bps > speed_bps + frame_bits)
		return node_fail(flow->rate_node, "this needs %s, and the port has %s; lower it",
				 human(bps, UNIT_BPS).text, human(speed_bps, UNIT_BPS).text);
	if (frame_bits / bps * NSEC_PER_SEC > GAP_MAX_NS)
		return node_fail(flow->rate_node,
				 "this leaves over 100 s between frames; raise it");

	/* "gap" is a least gap, which slows only a flow that would leave less. */
	if (flow->gap.bytes)
		full_bps = fmin(full_bps,
				speed_bps * frame_bits / (frame_bits + 8 * flow->gap.bytes));
	if (flow->rate.kind == RATE_FPS && bps <= full_bps)
		schedule->fps = flow->rate.value;
	else if (flow->size.count == 1)
		schedule->fps = fmin(bps, full_bps) / frame_bits;
	else
		schedule->wire_bps = fmin(bps, full_bps);
	return 0;
}

int otg_timing_plan(const struct otg_flow *flow, double speed_bps, double full_bps,
		    struct dctest_schedule *schedule)
{
	double delay_ns = 0;
	int err;

	err = plan_pace(flow, speed_bps, full_bps, schedule)
		      ?: time_ns(&flow->burst_gap, speed_bps, &schedule->burst_gap_ns)
		      ?: time_ns(&flow->delay, speed_bps, &delay_ns);
	schedule->delay_ns = llround(delay_ns);
	schedule->burst = schedule->burst_gap_ns ? flow->burst : 0;
	schedule->count = flow->count;
	schedule->duration_ns = flow->duration_ns;
	return err;
}
