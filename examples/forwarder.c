// SPDX-License-Identifier: GPL-2.0
/* A user-space forwarder, for forwarder.yaml: copies every frame from one interface to another. */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static int open_port(const char *name)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET,
				       .sll_protocol = htons(ETH_P_ALL),
				       .sll_ifindex = (int)if_nametoindex(name) };
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0), on = 1;

	/* With a header for offloads, so that TCP's large, unsummed frames pass as they are. */
	if (fd < 0 || !address.sll_ifindex ||
	    setsockopt(fd, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "cannot open %s", name);
	return fd;
}

int main(int argc, char **argv)
{
	static char frame[1 << 17];
	struct pollfd ports[2];

	if (argc != 3)
		errx(2, "usage: forwarder IFACE IFACE");
	for (int i = 0; i < 2; i++)
		ports[i] = (struct pollfd){ .fd = open_port(argv[i + 1]), .events = POLLIN };

	/* Whoever started it may send as soon as this returns. */
	if (daemon(1, 0))
		err(1, "cannot detach");
	while (poll(ports, 2, -1) > 0) {
		for (int i = 0; i < 2; i++) {
			ssize_t length = ports[i].revents
						 ? recv(ports[i].fd, frame, sizeof(frame), 0)
						 : 0;

			if (length > 0)
				send(ports[!i].fd, frame, length, 0);
		}
	}
	return 1;
}
