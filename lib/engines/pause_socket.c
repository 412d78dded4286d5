// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <unistd.h>

#include "engines/pause_socket.h"
#include "host/clock.h"
#include "host/local.h"

/* So that a storm cannot keep the thread from its other lanes. */
#define FRAMES_AT_ONCE 16

int dct_pause_socket_open(const struct port *port)
{
	struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(DP_PAUSE_ETHERTYPE),
		.sll_ifindex = port->info.ifindex,
	};
	int fd = dct_netns_socket(dct_port_netns(port), AF_PACKET, SOCK_RAW, 0), err;

	if (fd < 0 || !bind(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

void dct_pause_socket_read(int fd, struct runtime *runtime, unsigned int port)
{
	uint8_t frame[DP_ETHERNET_SIZE + DP_PAUSE_SIZE];

	for (unsigned int i = 0; i < FRAMES_AT_ONCE; i++) {
		ssize_t length = recv(fd, frame, sizeof(frame), MSG_DONTWAIT);

		if (length < 0)
			return;
		dct_runtime_pause(runtime, port, frame, length, dct_clock_now());
	}
}
