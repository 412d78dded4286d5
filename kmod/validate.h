/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_VALIDATE_H
#define DCTEST_VALIDATE_H

#include <datapath/program.h>
#include <linux/netlink.h>

/* The datapath trusts a program that passes: it checks no index, length or divisor again. */
int dctest_validate(const struct dp_program *program, struct netlink_ext_ack *extack);

#endif
