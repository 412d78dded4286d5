/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate by which a lane obeys received PAUSE (802.3x) and PFC (802.1Qbb) frames: the one
 * protocol that the datapath knows. The receiving CPU writes it while the sending one reads it.
 */
#ifndef DATAPATH_PAUSE_H
#define DATAPATH_PAUSE_H

#include <datapath/base.h>

#define DP_PAUSE_ETHERTYPE 0x8808
/* What follows the EtherType: an opcode, PFC's enable bits, and a time for each priority. */
#define DP_PAUSE_SIZE 20

#define DP_OPCODE_PAUSE 0x0001
#define DP_OPCODE_PFC	0x0101

#define dp_shared(value) (*(volatile __u64 *)&(value))

struct dp_gate {
	__u64 from_ns; /* the latest pause */
	__u64 until_ns;
	__u64 earlier_ns; /* the length of those before it */
	__u64 frames;
	__u64 link_frames; /* of those, PAUSE and not PFC */
};

static inline __u16 dp_pause_opcode(const __u8 *control)
{
	return control[0] << 8 | control[1];
}

/* The quanta that @control asks of @priority, or -1 if it says nothing about it. */
static inline __s32 dp_pause_quanta(const __u8 *control, __u8 priority)
{
	__u16 opcode = dp_pause_opcode(control);

	if (opcode == DP_OPCODE_PAUSE)
		return control[2] << 8 | control[3];
	if (opcode == DP_OPCODE_PFC && control[3] >> priority & 1)
		return control[4 + 2 * priority] << 8 | control[5 + 2 * priority];
	return -1;
}

/* A new time replaces the running one, and 0 ends it. Both take effect after the lane's delay. */
static inline void dp_gate_receive(struct dp_gate *gate, const struct dct_lane *lane,
				   const __u8 *control, __u64 now_ns)
{
	__s32 quanta = dp_pause_quanta(control, lane->priority);
	__u64 from_ns = now_ns + lane->pause_delay_ns;

	if (!lane->quantum_ps || quanta < 0)
		return;
	gate->frames++;
	gate->link_frames += dp_pause_opcode(control) == DP_OPCODE_PAUSE;

	/* One pause is kept, so one that is over by the time of the next is joined to it. */
	if (gate->until_ns <= now_ns) {
		gate->earlier_ns += gate->until_ns - gate->from_ns;
		dp_shared(gate->from_ns) = from_ns;
	} else if (!quanta && gate->until_ns < from_ns) {
		return;
	}
	dp_shared(gate->until_ns) = from_ns + (__u64)quanta * lane->quantum_ps / 1000;
}

/* When the gate opens, or 0 if it is open. */
static __always_inline __u64 dp_gate_closed_until(const struct dp_gate *gate, __u64 now_ns)
{
	__u64 until_ns = dp_shared(gate->until_ns);

	return now_ns < until_ns && now_ns >= dp_shared(gate->from_ns) ? until_ns : 0;
}

static inline __u64 dp_gate_closed_ns(const struct dp_gate *gate, __u64 now_ns)
{
	__u64 from_ns = dp_shared(gate->from_ns);

	return gate->earlier_ns + dp_max(dp_min(dp_shared(gate->until_ns), now_ns), from_ns) -
	       from_ns;
}

#endif
