// SPDX-License-Identifier: GPL-2.0
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>

#include "port.h"
#include "receive.h"
#include "trial.h"

static LIST_HEAD(ports);

static int port_attach(struct port *port, struct net_device *dev, struct netlink_ext_ack *extack)
{
	if (port->session->ports[port->number]) {
		NL_SET_ERR_MSG(extack, "that port number is taken");
		return -EEXIST;
	}
	if (!dev) {
		NL_SET_ERR_MSG(extack, "there is no such device");
		return -ENODEV;
	}
	if (dev->type != ARPHRD_ETHER) {
		NL_SET_ERR_MSG(extack, "the device is not Ethernet");
		return -EINVAL;
	}
	if (port->analysed && vlan_uses_dev(dev)) {
		NL_SET_ERR_MSG(extack, "a VLAN device would take the device's tagged frames first");
		return -EBUSY;
	}
	if (port->analysed && netdev_rx_handler_register(dev, dctest_receive, port)) {
		NL_SET_ERR_MSG(extack,
			       "another test, a bridge or a bond takes the device's frames");
		return -EBUSY;
	}

	port->dev = dev;
	netdev_hold(dev, &port->tracker, GFP_KERNEL);
	list_add(&port->node, &ports);
	port->session->ports[port->number] = port;
	return 0;
}

static void port_detach(struct port *port)
{
	ASSERT_RTNL();
	if (port->analysed)
		netdev_rx_handler_unregister(port->dev);
	list_del(&port->node);
	netdev_put(port->dev, &port->tracker);
	port->dev = NULL;
}

int dctest_port_open(struct session *session, u32 number, struct net *net, int ifindex,
		     bool analyse, struct netlink_ext_ack *extack)
{
	struct port *port = kzalloc(sizeof(*port), GFP_KERNEL_ACCOUNT);
	int err;

	if (!port)
		return -ENOMEM;
	port->session = session;
	port->number = number;
	port->analysed = analyse;

	rtnl_lock();
	mutex_lock(&session->lock);
	err = port_attach(port, __dev_get_by_index(net, ifindex), extack);
	mutex_unlock(&session->lock);
	rtnl_unlock();

	if (err)
		kfree(port);
	return err;
}

void dctest_ports_close(struct session *session)
{
	rtnl_lock();
	for (u32 i = 0; i < DCT_PORTS_MAX; i++) {
		struct port *port = session->ports[i];

		if (port && port->dev)
			port_detach(port);
		kfree(port);
	}
	rtnl_unlock();
}

/* A VLAN device takes its frames before the receive handler sees them. */
static void port_upper_changed(struct port *port,
			       const struct netdev_notifier_changeupper_info *info)
{
	if (!port->analysed || !is_vlan_dev(info->upper_dev))
		return;
	port->vlan_devices += info->linking ? 1 : -1;
	if (info->linking)
		dctest_trial_abort(port->session->trial, port, -ECANCELED, "got a VLAN device");
}

/*
 * The senders have stopped on return, so that the driver may free its queues. Arming does not take
 * the RTNL, so a trial can also begin between the event before a change and the one after it.
 */
static void port_event(struct port *port, unsigned long event, void *data)
{
	struct session *session = port->session;

	mutex_lock(&session->lock);
	switch (event) {
	case NETDEV_GOING_DOWN:
	case NETDEV_DOWN:
		dctest_trial_abort(session->trial, port, -ENETDOWN, "was taken down or removed");
		break;
	case NETDEV_PRECHANGEMTU:
	case NETDEV_CHANGEMTU:
		dctest_trial_abort(session->trial, port, -ECANCELED, "had its MTU changed");
		break;
	case NETDEV_CHANGEUPPER:
		port_upper_changed(port, data);
		break;
	case NETDEV_UNREGISTER:
		dctest_trial_abort(session->trial, port, -ENETDOWN, "was removed");
		port_detach(port);
		break;
	}
	mutex_unlock(&session->lock);
}

static int device_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct net_device *dev = netdev_notifier_info_to_dev(data);
	struct port *port, *next;

	if (event != NETDEV_GOING_DOWN && event != NETDEV_DOWN && event != NETDEV_PRECHANGEMTU &&
	    event != NETDEV_CHANGEMTU && event != NETDEV_CHANGEUPPER && event != NETDEV_UNREGISTER)
		return NOTIFY_DONE;

	list_for_each_entry_safe(port, next, &ports, node) {
		if (port->dev == dev)
			port_event(port, event, data);
	}
	return NOTIFY_DONE;
}

static struct notifier_block device_notifier = { .notifier_call = device_event };

int dctest_ports_init(void)
{
	return register_netdevice_notifier(&device_notifier);
}

void dctest_ports_uninit(void)
{
	unregister_netdevice_notifier(&device_notifier);
}
