/* SPDX-License-Identifier: GPL-2.0 */
/* Included before every file. What differs between kernels goes here and nowhere else. */
#ifndef DCTEST_COMPAT_H
#define DCTEST_COMPAT_H

#include <linux/version.h>
#include <net/genetlink.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0) || !defined(CONFIG_64BIT)
#error "dctest needs a 64-bit Linux, 6.1 or later"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define genl_dump_attrs(cb) (genl_dumpit_info(cb)->attrs)
#else
#define genl_dump_attrs(cb) (genl_info_dump(cb)->attrs)
#endif

#endif
