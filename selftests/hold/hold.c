// SPDX-License-Identifier: GPL-2.0
/* Holds a task at a point in the kernel for as long as a test wants, so that a race is certain. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/netlink.h>

/* A test that fails must not leave the RTNL held. */
#define HOLD_MAX_S 60

static bool going_down, mtu, release, holding;

module_param(going_down, bool, 0644);
MODULE_PARM_DESC(going_down, "Hold a device that is going down, after dctest has been told");
module_param(mtu, bool, 0644);
MODULE_PARM_DESC(mtu, "Hold a device whose MTU is about to change, after dctest has been told");
module_param(release, bool, 0644);
MODULE_PARM_DESC(release, "Hold a Generic Netlink socket's release, before dctest is told");
module_param(holding, bool, 0444);
MODULE_PARM_DESC(holding, "A task is being held");

static void hold_while(const bool *wanted)
{
	unsigned long end = jiffies + HOLD_MAX_S * HZ;

	while (READ_ONCE(*wanted) && time_before(jiffies, end)) {
		WRITE_ONCE(holding, true);
		msleep(20);
		WRITE_ONCE(holding, false);
	}
}

static int device_event(struct notifier_block *block, unsigned long event, void *data)
{
	if (event == NETDEV_GOING_DOWN)
		hold_while(&going_down);
	if (event == NETDEV_PRECHANGEMTU)
		hold_while(&mtu);
	return NOTIFY_DONE;
}

static int socket_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC)
		hold_while(&release);
	return NOTIFY_DONE;
}

static struct notifier_block device_notifier = { .notifier_call = device_event, .priority = -1 };
static struct notifier_block socket_notifier = { .notifier_call = socket_event, .priority = 1 };

static int __init hold_init(void)
{
	int err = register_netdevice_notifier(&device_notifier);

	if (err)
		return err;
	err = netlink_register_notifier(&socket_notifier);
	if (err)
		unregister_netdevice_notifier(&device_notifier);
	return err;
}

static void __exit hold_exit(void)
{
	netlink_unregister_notifier(&socket_notifier);
	unregister_netdevice_notifier(&device_notifier);
}

module_init(hold_init);
module_exit(hold_exit);
MODULE_DESCRIPTION("Holds tasks in notifier chains, for testing dctest");
MODULE_LICENSE("GPL");
