/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_PORT_H
#define DCTEST_PORT_H

#include <linux/netdevice.h>

#include "session.h"

struct port {
	struct list_head node; /* under the RTNL, while there is a device */
	struct session *session;
	struct net_device *dev; /* NULL once it is gone; written under both the RTNL and the lock */
	netdevice_tracker tracker;
	struct receiver __rcu *receiver; /* while a trial counts here */
	u32 queues;			 /* dctest_port_queues() when the trial was armed */
	u32 vlan_devices;		 /* put on it while it is analysed; written as dev is */
	u16 number;
	bool analysed;
};

/* No event announces a change of these, for which a driver empties its rings. */
static inline u32 dctest_port_queues(const struct port *port)
{
	return READ_ONCE(port->dev->real_num_rx_queues) << 16 |
	       READ_ONCE(port->dev->real_num_tx_queues);
}

int dctest_port_open(struct session *session, u32 number, struct net *net, int ifindex,
		     bool analyse, struct netlink_ext_ack *extack);

/* The session has no trial left. */
void dctest_ports_close(struct session *session);

int dctest_ports_init(void);
void dctest_ports_uninit(void);

#endif
