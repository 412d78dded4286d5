/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_SEND_H
#define DCTEST_SEND_H

#include <datapath/lane.h>

#include "trial.h"

struct lane {
	struct list_head node; /* among its sender's */
	struct trial *trial;
	struct port *port;
	struct lane *next_obeying;
	int driver_queue; /* or -1 if the driver leaves the choice to us */
	u32 headroom;
	u32 buffer_size;   /* the same for all its frames, so that any can be used again */
	struct dp_lane dp; /* last, since its arrays follow it */
};

/* What a failed create leaves is for stop and free. Stopping again does nothing. */
int dctest_senders_create(struct trial *trial, struct netlink_ext_ack *extack);
void dctest_senders_start(struct trial *trial);
void dctest_senders_stop(struct trial *trial);
void dctest_senders_free(struct trial *trial);

/* Passes a received MAC control frame to the port's lanes that obey. */
void dctest_senders_pause(struct trial *trial, u16 port, const struct sk_buff *frame);

#endif
