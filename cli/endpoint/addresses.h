/* SPDX-License-Identifier: GPL-2.0 */
/* --address and --gateway. All failures here have EXIT_USAGE. */
#ifndef ENDPOINT_ADDRESSES_H
#define ENDPOINT_ADDRESSES_H

#include "bench/rig.h"
#include "traffic/traffic.h"

extern const struct option_group address_group;

/* Refuses frames that the addresses do not suit. Addresses of IPv6 alone make them IPv6. */
int addresses_suit(const struct invocation *call, struct stack_options *stack);

/* @hosts starts as zeros, stays so without --address, and is released even after a failure. */
int addresses_read(struct hosts *hosts, const struct invocation *call);
void addresses_release(struct hosts *hosts);

/* Gives the hosts of @traffic the addresses that their flows need, and refuses a missing route. */
int addresses_fit(const struct rig *rig, const struct mesh *mesh,
		  const struct traffic_options *traffic);

#endif
