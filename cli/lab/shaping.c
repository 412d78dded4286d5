// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <linux/pkt_sched.h>
#include <sys/param.h>

#include "lab/lab.h"
#include "lab/rtnl.h"
#include "util/clock.h"

#define TAGS_BYTES   8
#define BURST_NS     (1 * NSEC_PER_MSEC)
#define BUFFER_NS    (20 * NSEC_PER_MSEC)
#define DELAY_FRAMES 100000 /* in flight, on a link with no speed */
#define NETEM_HANDLE (1 << 16)

static unsigned int bytes_in(uint64_t bps, uint64_t ns)
{
	return (unsigned int)MIN((double)bps / 8 * (double)ns / NSEC_PER_SEC, 1e9);
}

static struct shaper complete_shaper(const struct wire *wire)
{
	/* tbf drops any frame that is larger than its burst. */
	unsigned int largest = wire->mtu + ETH_HLEN + TAGS_BYTES + WIRE_OVERHEAD_BYTES;
	struct shaper shaper = wire->shaper;

	shaper.burst_bytes = shaper.burst_bytes ?: bytes_in(shaper.wire_bps, BURST_NS);
	shaper.buffer_bytes = shaper.buffer_bytes ?: bytes_in(shaper.wire_bps, BUFFER_NS);
	shaper.burst_bytes = MAX(shaper.burst_bytes, 2 * largest);
	shaper.buffer_bytes = MAX(shaper.buffer_bytes, 4 * largest);
	return shaper;
}

static struct nl_msg *qdisc_request(const struct lab_port *port, const char *kind, uint32_t parent,
				    uint32_t handle)
{
	struct tcmsg header = { .tcm_ifindex = port->index,
				.tcm_parent = parent,
				.tcm_handle = handle };
	struct nl_msg *msg = rtnl_request(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_REPLACE, &header,
					  sizeof(header));

	nla_put_string(msg, TCA_KIND, kind);
	return msg;
}

/*
 * libnl's own tbf calls stop at 17 Gbit/s and name no link layer, which leaves the kernel to guess
 * between Ethernet and ATM from a rate table.
 */
static int add_tbf(const struct lab_port *port, uint32_t parent)
{
	struct shaper shaper = complete_shaper(&port->wire);
	uint64_t bytes_per_s = shaper.wire_bps / 8;
	struct tc_tbf_qopt parameters = {
		.rate.rate = MIN(bytes_per_s, UINT32_MAX),
		.rate.linklayer = TC_LINKLAYER_ETHERNET,
		.rate.overhead = WIRE_OVERHEAD_BYTES,
		.rate.mpu = ETH_ZLEN + WIRE_OVERHEAD_BYTES,
		.limit = shaper.buffer_bytes,
	};
	struct nl_msg *msg = qdisc_request(port, "tbf", parent, 0);
	struct nlattr *options = nla_nest_start(msg, TCA_OPTIONS);

	nla_put(msg, TCA_TBF_PARMS, sizeof(parameters), &parameters);
	nla_put_u64(msg, TCA_TBF_RATE64, bytes_per_s);
	nla_put_u32(msg, TCA_TBF_BURST, shaper.burst_bytes);
	nla_nest_end(msg, options);
	return rtnl_commit(port->node->netns, msg, "add a shaper to", port->name, "sch_tbf");
}

static int add_netem(const struct lab_port *port)
{
	const struct wire *wire = &port->wire;
	struct tc_netem_qopt parameters = {
		.limit = DELAY_FRAMES + bytes_in(wire->shaper.wire_bps, wire->delay_ns) / ETH_ZLEN,
		.loss = (uint32_t)(wire->loss_percent / 100 * UINT32_MAX),
	};
	struct nl_msg *msg = qdisc_request(port, "netem", TC_H_ROOT, NETEM_HANDLE);
	struct nlattr *options = nla_nest_start(msg, TCA_OPTIONS);

	nlmsg_append(msg, &parameters, sizeof(parameters), NLMSG_ALIGNTO);
	nla_put_u64(msg, TCA_NETEM_LATENCY64, wire->delay_ns);
	nla_nest_end(msg, options);
	return rtnl_commit(port->node->netns, msg, "add delay or loss to", port->name, "sch_netem");
}

/* The shaper goes below netem, where frames queue once their delay is over. */
int shaping_apply(const struct lab_port *port)
{
	bool impaired = port->wire.delay_ns || port->wire.loss_percent;
	int err = impaired ? add_netem(port) : 0;

	if (err || !port->wire.shaper.wire_bps)
		return err;
	return add_tbf(port, impaired ? TC_H_MAKE(NETEM_HANDLE, 1) : TC_H_ROOT);
}
