/* SPDX-License-Identifier: GPL-2.0 */
/* This machine as the host of ports. */
#ifndef LIB_HOST_LOCAL_H
#define LIB_HOST_LOCAL_H

#include "engines/engine.h"
#include "host/netns.h"

extern const struct host_ops dct_local_host;

struct netns *dct_port_netns(const struct port *port);

/* Asks the kernel, and so is also for sending threads. */
bool dct_port_has_carrier(const struct port *port);

#endif
