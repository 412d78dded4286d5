/* SPDX-License-Identifier: GPL-2.0 */
/* UDP datagrams from the near end to the far one, too large to go in one packet. */
#ifndef HTTP_FRAGMENTS_H
#define HTTP_FRAGMENTS_H

#include "http/far_end.h"

struct fragments {
	int near_fd, far_fd;
	size_t payload_bytes;
	double rate; /* datagrams a second */
	unsigned int mtu;
	uint64_t start_ns, due, sent, received;
	char *bytes;
};

/* @packet_bytes is that of the IP packet before it is cut up. Close even after a failure. */
int fragments_open(struct fragments *fragments, const struct far_end *far, size_t packet_bytes,
		   double rate);

/* Counts the datagrams that have arrived whole, and with @send_due, sends those that are due. */
void fragments_tick(struct fragments *fragments, bool send_due);
void fragments_close(struct fragments *fragments);

#endif
