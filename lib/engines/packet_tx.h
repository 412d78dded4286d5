/* SPDX-License-Identifier: GPL-2.0 */
/* Sending a lane's batches through a packet socket, past the qdisc. */
#ifndef LIB_ENGINES_PACKET_TX_H
#define LIB_ENGINES_PACKET_TX_H

#include <datapath/lane.h>

#include "engines/engine.h"

struct packet_tx;

/* Finds or adds the queue for @lane in a port's @list, where it stays: closing a socket is slow. */
int dct_packet_tx_get(struct packet_tx **list, struct port *port, const struct dct_lane *lane,
		      struct packet_tx **result);
void dct_packet_tx_free_all(struct packet_tx **list);

/* As transmit() of struct senders. */
int dct_packet_tx_send(struct packet_tx *tx, struct dp_lane *lane, uint32_t count, uint64_t now_ns);

#endif
