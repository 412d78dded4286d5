/* SPDX-License-Identifier: GPL-2.0 */
/* TCP from test ports, which have no IP stack of their own. Errors use fail(). */
#ifndef HTTP_PORT_HOSTS_H
#define HTTP_PORT_HOSTS_H

#include "bench/rig.h"

struct port_hosts;

/* The kernel's TCP keeps the time of the wall, which a simulated device does not. */
int port_hosts_possible(struct rig *rig, bool *possible);

/*
 * Starts a stream from each of the @count ports from @first on, to the port @receiver. They flow
 * during every rig_wait(). Stop them even after a failure.
 */
int port_hosts_start(struct port_hosts **out, struct rig *rig, unsigned int first,
		     unsigned int count, unsigned int receiver);
void port_hosts_stop(struct port_hosts *hosts);

/* That the receiving program has been given so far. */
uint64_t port_hosts_received_bytes(struct port_hosts *hosts);

#endif
