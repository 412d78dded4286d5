/* SPDX-License-Identifier: GPL-2.0 */
/* Included before every file. What differs between kernels goes here and nowhere else. */
#ifndef NIC_COMPAT_H
#define NIC_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define kernel_ethtool_ts_info ethtool_ts_info
#endif

#endif
