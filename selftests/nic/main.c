// SPDX-License-Identifier: GPL-2.0
/* The parameters, and the two devices, which appear in the namespace that loads the module. */
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <linux/nsproxy.h>

#include "nic.h"

#define NIC_MTU_MAX 9216

struct nic_settings nic_settings = {
	.speed = 1000,
	.queues = 1,
	.tx_ring = 256,
	.rx_ring = 4096,
};

DEFINE_SPINLOCK(nic_lock);

static char *stamps = "all";
static char *readout = "extended";
static struct nic_port *ports[NIC_PORTS];

module_param_named(speed, nic_settings.speed, uint, 0444);
MODULE_PARM_DESC(speed, "Line rate in Mbit/s");
module_param_named(queues, nic_settings.queues, uint, 0444);
MODULE_PARM_DESC(queues, "Queues of a port in each direction, up to 8");
module_param_named(tx_ring, nic_settings.tx_ring, uint, 0444);
MODULE_PARM_DESC(tx_ring, "Frames that a transmit queue holds");
module_param_named(rx_ring, nic_settings.rx_ring, uint, 0444);
MODULE_PARM_DESC(rx_ring, "Frames that a receive queue holds");
module_param_named(rx_usecs, nic_settings.rx_usecs, uint, 0644);
MODULE_PARM_DESC(rx_usecs, "Delay of the receive interrupt");
module_param_named(delay_ns, nic_settings.delay_ns, uint, 0444);
MODULE_PARM_DESC(delay_ns, "Time that a bit takes along the cable");
module_param_array_named(offset_ns, nic_settings.offset_ns, long, NULL, 0644);
MODULE_PARM_DESC(offset_ns, "Of each port's clock; writing it steps them");
module_param_array_named(drift_ppb, nic_settings.drift_ppb, int, NULL, 0444);
MODULE_PARM_DESC(drift_ppb, "Of each port's clock");
module_param_named(rx_bias_ns, nic_settings.rx_bias_ns, int, 0444);
MODULE_PARM_DESC(rx_bias_ns, "A fault that is added to every receive stamp");
module_param_named(shared_clock, nic_settings.shared_clock, bool, 0444);
MODULE_PARM_DESC(shared_clock, "Both ports use the first one's clock");
module_param_named(ptp_running, nic_settings.ptp_running, bool, 0444);
MODULE_PARM_DESC(ptp_running, "Start with stamps on for PTP, as a daemon would have them");
module_param_named(dcb, nic_settings.dcb, bool, 0444);
MODULE_PARM_DESC(dcb, "Keep DCB settings, and show the counts of PFC frames");
module_param_named(consume_pause, nic_settings.consume_pause, bool, 0444);
MODULE_PARM_DESC(consume_pause, "Count PAUSE and PFC frames instead of passing them on");
module_param(stamps, charp, 0444);
MODULE_PARM_DESC(
	stamps,
	"Frames that get stamps: all, ptp, none, broken (only promised) or stuck (one received)");
module_param(readout, charp, 0444);
MODULE_PARM_DESC(readout, "Best comparison with the system clock: basic, extended or precise");

static void set_link(struct nic_port *port, bool plugged)
{
	void (*set)(struct net_device * dev) = plugged && port->open && port->peer->open
						       ? netif_carrier_on
						       : netif_carrier_off;

	set(port->dev);
	if (port->peer->open)
		set(port->peer->dev);
}

static int nic_open(struct net_device *dev)
{
	struct nic_port *port = netdev_priv(dev);

	nic_receive_start(port);
	netif_tx_start_all_queues(dev);
	set_link(port, true);
	return 0;
}

static int nic_stop(struct net_device *dev)
{
	struct nic_port *port = netdev_priv(dev);

	set_link(port, false);
	netif_tx_disable(dev);
	nic_wire_clear(port);
	nic_receive_stop(port);
	return 0;
}

/* "ip link set nic0 carrier off" pulls the cable. */
static int nic_change_carrier(struct net_device *dev, bool plugged)
{
	set_link(netdev_priv(dev), plugged);
	return 0;
}

static void nic_get_stats(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	struct nic_port *port = netdev_priv(dev);

	spin_lock_bh(&nic_lock);
	*stats = port->stats;
	spin_unlock_bh(&nic_lock);
}

static const struct net_device_ops nic_ops = {
	.ndo_open = nic_open,
	.ndo_stop = nic_stop,
	.ndo_start_xmit = nic_transmit,
	.ndo_change_carrier = nic_change_carrier,
	.ndo_get_stats64 = nic_get_stats,
	.ndo_eth_ioctl = nic_clock_ioctl,
	.ndo_set_mac_address = eth_mac_addr,
};

static int port_create(unsigned int index)
{
	struct net_device *dev = alloc_etherdev_mq(sizeof(struct nic_port), nic_settings.queues);
	struct nic_port *port;

	if (!dev)
		return -ENOMEM;
	strscpy(dev->name, "nic%d", sizeof(dev->name));
	dev_net_set(dev, current->nsproxy->net_ns);
	dev->netdev_ops = &nic_ops;
	dev->ethtool_ops = &nic_ethtool_ops;
	dev->dcbnl_ops = nic_settings.dcb ? &nic_dcb_ops : NULL;
	dev->max_mtu = NIC_MTU_MAX;
	dev->priv_flags &= ~IFF_TX_SKB_SHARING;
	eth_hw_addr_random(dev);
	netif_carrier_off(dev);

	port = netdev_priv(dev);
	port->dev = dev;
	port->index = index;
	nic_wire_init(port);
	nic_receive_init(port);
	ports[index] = port;
	return nic_clock_create(port);
}

/* Neither is freed while the other may still reach it. */
static void ports_destroy(void)
{
	for (int i = 0; i < NIC_PORTS && ports[i]; i++) {
		if (ports[i]->dev->reg_state == NETREG_REGISTERED)
			unregister_netdev(ports[i]->dev);
	}
	for (int i = 0; i < NIC_PORTS && ports[i]; i++) {
		nic_clock_destroy(ports[i]);
		free_netdev(ports[i]->dev);
	}
}

static int settings_read(void)
{
	static const char *const stamps_names[] = { "none", "all", "ptp", "broken", "stuck" };
	static const char *const readout_names[] = { "basic", "extended", "precise" };
	int stamps_index = sysfs_match_string(stamps_names, stamps);
	int readout_index = sysfs_match_string(readout_names, readout);

	if (stamps_index < 0 || readout_index < 0 || !nic_settings.speed || !nic_settings.tx_ring ||
	    !nic_settings.queues || nic_settings.queues > NIC_QUEUES_MAX)
		return -EINVAL;
	nic_settings.stamps = stamps_index;
	nic_settings.readout = readout_index;
	return 0;
}

static int __init nic_init(void)
{
	int err = settings_read();

	for (int i = 0; !err && i < NIC_PORTS; i++)
		err = port_create(i);
	for (int i = 0; !err && i < NIC_PORTS; i++) {
		ports[i]->peer = ports[!i];
		err = register_netdev(ports[i]->dev);
	}
	if (err)
		ports_destroy();
	return err;
}

static void __exit nic_exit(void)
{
	ports_destroy();
}

module_init(nic_init);
module_exit(nic_exit);
MODULE_DESCRIPTION("A simulated two-port NIC with PTP clocks, for testing dctest");
MODULE_LICENSE("GPL");
