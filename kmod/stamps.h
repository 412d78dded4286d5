/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_STAMPS_H
#define DCTEST_STAMPS_H

#include <datapath/frame.h>
#include <linux/net.h>

#include "trial.h"

/* Only a trial with a stamp log has this. */
struct stamps {
	struct socket *socket; /* drivers leave transmit stamps in its error queue */
	struct dct_stamp *log;
	u32 log_size;
	atomic64_t count;
	u32 one_in[DCT_FLOW_IDS >> DCT_BLOCK_SHIFT]; /* by block of flow IDs */
};

/* What a failed create leaves is for free. */
int dctest_stamps_create(struct trial *trial);
void dctest_stamps_free(struct stamps *stamps);

/* Each does nothing unless the frame is one of those sampled. */
void dctest_stamps_ask(struct stamps *stamps, u16 port, const struct dp_frame *frame,
		       struct sk_buff *skb);
void dctest_stamps_receive(struct stamps *stamps, u16 port, const struct dp_signature *signature,
			   struct sk_buff *skb);

/* Moves the transmit stamps that have come into the log. */
void dctest_stamps_collect(struct stamps *stamps);

#endif
