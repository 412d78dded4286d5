/* SPDX-License-Identifier: GPL-2.0 */
/* Sending a lane's batches through an AF_XDP socket. */
#ifndef LIB_ENGINES_XDP_TX_H
#define LIB_ENGINES_XDP_TX_H

#include <datapath/lane.h>

#include "engines/engine.h"

struct xdp_tx;

/*
 * Finds or adds the socket for @lane in a port's @list, where it stays for later trials. Returns
 * NULL if AF_XDP cannot carry the lane, or somebody else has the queue.
 */
struct xdp_tx *dct_xdp_tx_get(struct xdp_tx **list, const struct port *port,
			      const struct dp_lane *lane, bool try_zero_copy);
void dct_xdp_tx_free_all(struct xdp_tx **list);

/*
 * As transmit() of struct senders, but -ENOSPC means that a software device holds as many frames
 * as the socket can keep track of. The batch may then go another way without overtaking any.
 */
int dct_xdp_tx_send(struct xdp_tx *tx, struct dp_lane *lane, uint32_t count, uint64_t now_ns);

/* As flush() of struct senders. */
int dct_xdp_tx_flush(struct xdp_tx *tx, struct dp_lane *lane);

#endif
