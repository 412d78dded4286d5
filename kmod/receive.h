/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_RECEIVE_H
#define DCTEST_RECEIVE_H

#include <linux/if_vlan.h>

#include "trial.h"

struct receiver_cpu {
	struct dct_receiver_counts counts;
	struct dct_group *groups;
};

/* It has copies of what it needs from the trial: each pointer followed delays every frame. */
struct receiver {
	struct dct_params params;
	struct dct_receiver spec;
	struct arrivals __percpu *arrivals;
	struct receiver_cpu __percpu *cpus;
	const struct dct_block *blocks;
	struct dct_flow *flows;
	u64 *windows;
	struct stamps *stamps;
	struct port *port;
	bool merged; /* some of the trial's frames came as one */
};

/* Of a received frame as it was on the wire, but for the FCS. */
static __always_inline u32 dctest_frame_length(const struct sk_buff *skb)
{
	return skb->len + ETH_HLEN + (skb_vlan_tag_present(skb) ? VLAN_HLEN : 0);
}

/* The hook in the receive path of an analysed port. */
rx_handler_result_t dctest_receive(struct sk_buff **pskb);

/* What a failed create leaves is for free. After stop, no counter changes. */
int dctest_receivers_create(struct trial *trial, struct netlink_ext_ack *extack);
void dctest_receivers_start(struct trial *trial);
void dctest_receivers_stop(struct trial *trial);
void dctest_receivers_free(struct trial *trial);

#endif
