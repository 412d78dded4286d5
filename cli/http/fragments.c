// SPDX-License-Identifier: GPL-2.0
/* The near kernel cuts the datagrams up, and the far one puts them together. */
#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "http/fragments.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"

#define BUFFER_BYTES (16 << 20)
/* After a stall, the backlog goes out in bursts of no more than this. */
#define MAX_BURST 64

struct opening {
	struct fragments *fragments;
	struct site address;
};

static int open_far(void *context)
{
	struct opening *opening = context;
	struct sockaddr *address = (struct sockaddr *)&opening->address.address;
	int fd = socket(address->sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int size = BUFFER_BYTES;

	opening->fragments->far_fd = fd;
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size));
	if (fd < 0 || bind(fd, address, opening->address.length))
		return fail(EXIT_UNMEASURED, "cannot listen for UDP: %s", strerror(errno));
	return 0;
}

static int open_near(void *context)
{
	struct opening *opening = context;
	struct sockaddr *address = (struct sockaddr *)&opening->address.address;
	int fd = socket(address->sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	bool ipv6 = address->sa_family == AF_INET6;
	socklen_t length = sizeof(int);

	opening->fragments->near_fd = fd;
	if (fd < 0 || connect(fd, address, opening->address.length) ||
	    getsockopt(fd, ipv6 ? IPPROTO_IPV6 : IPPROTO_IP, ipv6 ? IPV6_MTU : IP_MTU,
		       &opening->fragments->mtu, &length))
		return fail(EXIT_UNMEASURED, "cannot send UDP: %s", strerror(errno));
	return 0;
}

int fragments_open(struct fragments *fragments, const struct far_end *far, size_t packet_bytes,
		   double rate)
{
	size_t header_bytes = far->site.address.ss_family == AF_INET6 ? 48 : 28;
	struct opening opening = { fragments, far->site };
	int err;

	*fragments = (struct fragments){ .near_fd = -1,
					 .far_fd = -1,
					 .payload_bytes = packet_bytes - header_bytes,
					 .rate = rate,
					 .bytes = xcalloc(packet_bytes, 1) };
	err = site_call(&far->site, open_far, &opening)
		      ?: site_call(&far->target.site, open_near, &opening);
	if (!err && packet_bytes <= fragments->mtu)
		err = fail(
			EXIT_USAGE,
			"packets of %zu bytes fit the path's MTU of %u; raise --fragment-size or lower the MTU",
			packet_bytes, fragments->mtu);
	return err;
}

void fragments_tick(struct fragments *fragments, bool send_due)
{
	ssize_t length;

	if (send_due) {
		fragments->start_ns = fragments->start_ns ?: monotonic_ns();
		fragments->due = 1 + (double)(monotonic_ns() - fragments->start_ns) *
					     fragments->rate / 1e9;
	}
	for (int i = 0; send_due && i < MAX_BURST && fragments->sent < fragments->due; i++)
		fragments->sent += send(fragments->near_fd, filler, fragments->payload_bytes, 0) >
				   0;
	while ((length = recv(fragments->far_fd, fragments->bytes, fragments->payload_bytes,
			      MSG_TRUNC)) >= 0)
		fragments->received += (size_t)length == fragments->payload_bytes &&
				       !memcmp(fragments->bytes, filler, length);
}

void fragments_close(struct fragments *fragments)
{
	close(fragments->near_fd);
	close(fragments->far_fd);
	free(fragments->bytes);
}
