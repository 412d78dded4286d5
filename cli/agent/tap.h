/* SPDX-License-Identifier: GPL-2.0 */
/* A tap on another host. Its agent filters and buffers the frames, and they are fetched in batches. */
#ifndef AGENT_TAP_H
#define AGENT_TAP_H

#include <dctest/dctest.h>
#include <pcap/pcap.h>

struct remote_tap {
	struct dctest *tester; /* NULL for none */
	unsigned int host;
	uint32_t number;
	int64_t offset_ns; /* from that host's wall clock to this one's */
	struct pcap_stat counters;
};

/* As tap_open(), for HOST:PORT, whose @host is attached to @tester. It ends with the tester. */
int remote_tap_open(struct remote_tap *tap, struct dctest *tester, unsigned int host,
		    const char *port, const char *filter);

/* As pcap_dispatch(), but returns 0 or the value of fail(). */
int remote_tap_dispatch(struct remote_tap *tap, pcap_handler handler, u_char *context);

/* The agent's side of both. */
int remote_tap_answer(const void *bytes, size_t length, void *batch);

#endif
