// SPDX-License-Identifier: GPL-2.0
#include <linux/if_packet.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engines/packet_tx.h"
#include "host/local.h"

struct packet_tx {
	struct packet_tx *next;
	const struct port *port;
	uint16_t queue;
	uint8_t priority;
	int fd;
	int buffer_size;
	struct mmsghdr messages[DCT_BATCH_MAX];
	struct iovec frames[DCT_BATCH_MAX];
	uint8_t bytes[DCT_BATCH_MAX * DCT_LENGTH_MAX +
		      DP_COPY_SLACK]; /* packed: few pages are used */
};

static int tx_configure(struct packet_tx *tx)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET,
				       .sll_ifindex = tx->port->info.ifindex };
	socklen_t size = sizeof(tx->buffer_size);
	int on = 1, priority = tx->priority;

	dct_socket_enlarge(tx->fd, SO_SNDBUF);
	if (getsockopt(tx->fd, SOL_SOCKET, SO_SNDBUF, &tx->buffer_size, &size) ||
	    setsockopt(tx->fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)) ||
	    setsockopt(tx->fd, SOL_SOCKET, SO_PRIORITY, &priority, sizeof(priority)) ||
	    bind(tx->fd, (struct sockaddr *)&address, sizeof(address)))
		return -errno;

	for (unsigned int i = 0; i < DCT_BATCH_MAX; i++) {
		tx->messages[i].msg_hdr.msg_iov = &tx->frames[i];
		tx->messages[i].msg_hdr.msg_iovlen = 1;
	}
	return 0;
}

int dct_packet_tx_get(struct packet_tx **list, struct port *port, const struct dct_lane *lane,
		      struct packet_tx **result)
{
	struct packet_tx *tx;
	int err;

	for (*result = *list; *result; *result = (*result)->next) {
		if ((*result)->queue == lane->queue && (*result)->priority == lane->priority)
			return 0;
	}

	tx = calloc(1, sizeof(*tx));
	if (!tx)
		return dct_no_memory(port->tester);
	tx->port = port;
	tx->queue = lane->queue;
	tx->priority = lane->priority;
	tx->fd = dct_netns_socket(dct_port_netns(port), AF_PACKET, SOCK_RAW, 0);
	err = tx->fd < 0 ? tx->fd : tx_configure(tx);
	if (err) {
		dct_packet_tx_free_all(&tx);
		return dct_fail(port->tester, err, "cannot send on %s: %s", port->info.name,
				strerror(-err));
	}
	tx->next = *list;
	*list = tx;
	*result = tx;
	return 0;
}

void dct_packet_tx_free_all(struct packet_tx **list)
{
	while (*list) {
		struct packet_tx *tx = *list;

		*list = tx->next;
		if (tx->fd >= 0)
			close(tx->fd);
		free(tx);
	}
}

/*
 * A frame was not sent, and sendmmsg() does not say why. A full socket or a NIC's full queue means
 * that it should be tried again. A software device with no room, or a dead link, has dropped it.
 */
static bool was_dropped(const struct packet_tx *tx)
{
	int in_flight = 0;

	if (!tx->port->info.is_virtual)
		return !dct_port_has_carrier(tx->port);
	ioctl(tx->fd, SIOCOUTQ, &in_flight);
	return in_flight < tx->buffer_size / 2;
}

int dct_packet_tx_send(struct packet_tx *tx, struct dp_lane *lane, uint32_t count, uint64_t now_ns)
{
	uint64_t signed_ns = dct_signed_time(tx->port, now_ns);
	uint8_t *bytes = tx->bytes;
	uint32_t taken = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct dp_frame *frame = &lane->pending[i].frame;

		dp_frame_write(lane->program, frame, bytes, signed_ns);
		tx->frames[i] = (struct iovec){ bytes, frame->size->length };
		bytes += frame->size->length;
	}

	while (taken < count) {
		int sent = sendmmsg(tx->fd, tx->messages + taken, count - taken, MSG_DONTWAIT);

		if (sent < 0 && errno != ENOBUFS && errno != EAGAIN)
			return -errno;
		if (sent > 0)
			taken += sent;
		if (taken == count || (sent < 0 && errno == EAGAIN) || !was_dropped(tx))
			break;
		dp_lane_refuse(lane, taken++);
	}
	return (int)taken;
}
