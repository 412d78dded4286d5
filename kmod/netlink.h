/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_NETLINK_H
#define DCTEST_NETLINK_H

#include "port.h"

/* May sleep. @message goes with an @error other than 0. */
void dctest_netlink_trial_ended(const struct session *session, int error, const char *message);

/* Copies a received frame to the session's listener, if it has one. */
void dctest_netlink_frame(const struct port *port, const struct sk_buff *frame);

int dctest_netlink_init(void);
void dctest_netlink_uninit(void);

#endif
