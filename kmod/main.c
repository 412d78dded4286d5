// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "buffer.h"
#include "netlink.h"
#include "port.h"
#include "session.h"

static int __init dctest_init(void)
{
	int err;

	err = dctest_ports_init();
	if (err)
		return err;
	err = dctest_sessions_init();
	if (err)
		goto uninit_ports;
	err = dctest_netlink_init();
	if (err)
		goto uninit_sessions;
	return 0;

uninit_sessions:
	dctest_sessions_uninit();
uninit_ports:
	dctest_ports_uninit();
	return err;
}

static void __exit dctest_exit(void)
{
	dctest_netlink_uninit();
	dctest_sessions_uninit();
	dctest_ports_uninit();
	dctest_buffers_free();
}

module_init(dctest_init);
module_exit(dctest_exit);

MODULE_DESCRIPTION("Frame generator and analyser for network tests");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(DCTEST_GENL_NAME);
