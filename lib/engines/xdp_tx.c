// SPDX-License-Identifier: GPL-2.0
/*
 * A frame cannot be taken back from the transmit ring, and older kernels do not say how far they
 * got in it. So a frame counts as sent once it is there, as it would in a NIC's ring, and the ring
 * is flushed before the lane ends.
 */
#include <net/if.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <xdp/xsk.h>

#include "engines/xdp_hook.h"
#include "engines/xdp_tx.h"
#include "host/clock.h"
#include "host/local.h"

/* XDP_MAX_TX_SKB_BUDGET of Linux 6.17: how many frames one call sends in copy mode. */
#define OPTION_BUDGET 9

#define CHUNK_SIZE   XSK_UMEM__DEFAULT_FRAME_SIZE
#define TX_RING_SIZE (4 * DCT_BATCH_MAX)

/* A NIC may read a frame's buffer until it completes. */
#define NIC_BUFFERS 2048

/* A software device gets a copy, but completes it only when it lets go. */
#define SOFTWARE_IN_FLIGHT (1U << 16)

/* With zero-copy the queue also receives into our memory. The driver recycles these itself. */
#define RX_BUFFERS 4096

struct xdp_tx {
	struct xdp_tx *next;
	const struct port *port;
	uint16_t queue;
	bool zero_copy;
	int fd;
	struct xsk_umem *umem;
	struct xsk_socket *socket;
	struct xsk_ring_prod ring;
	struct xsk_ring_prod fill;
	struct xsk_ring_cons completions;
	uint8_t *memory;
	size_t memory_size;
	uint32_t buffers;
	uint32_t stride;

	uint32_t in_flight;
	uint32_t consumed; /* the ring's consumer when last seen to move, at @stuck_since_ns */
	uint64_t stuck_since_ns;
	uint32_t unrefused; /* the first place in the ring that a refusal can be about */
	uint32_t streams[TX_RING_SIZE];
};

static void tx_close(struct xdp_tx *tx)
{
	xsk_socket__delete(tx->socket);
	xsk_umem__delete(tx->umem);
	if (tx->memory)
		munmap(tx->memory, tx->memory_size);
	free(tx);
}

void dct_xdp_tx_free_all(struct xdp_tx **list)
{
	while (*list) {
		struct xdp_tx *tx = *list;

		*list = tx->next;
		tx_close(tx);
	}
}

static void give_rx_buffers(struct xdp_tx *tx)
{
	uint32_t first = 0, count = xsk_ring_prod__reserve(&tx->fill, RX_BUFFERS, &first);

	for (uint32_t i = 0; i < count; i++)
		*xsk_ring_prod__fill_addr(&tx->fill, first + i) = (tx->buffers + i) * CHUNK_SIZE;
	xsk_ring_prod__submit(&tx->fill, count);
}

static int create_umem(struct xdp_tx *tx)
{
	const struct xsk_umem_config config = {
		.fill_size = tx->zero_copy ? RX_BUFFERS : 1,
		.comp_size = tx->port->info.is_virtual ? SOFTWARE_IN_FLIGHT : NIC_BUFFERS,
		.frame_size = CHUNK_SIZE,
	};
	void *memory;
	int err;

	tx->buffers = tx->port->info.is_virtual ? DCT_BATCH_MAX : NIC_BUFFERS;
	tx->memory_size = (size_t)(tx->buffers + (tx->zero_copy ? RX_BUFFERS : 0)) * CHUNK_SIZE;
	memory = mmap(NULL, tx->memory_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (memory == MAP_FAILED)
		return -errno;
	tx->memory = memory;

	err = xsk_umem__create(&tx->umem, memory, tx->memory_size, &tx->fill, &tx->completions,
			       &config);
	if (!err && tx->zero_copy)
		give_rx_buffers(tx);
	return err;
}

static int bind_in_netns(void *context)
{
	struct xdp_tx *tx = context;
	const struct xsk_socket_config config = {
		.tx_size = TX_RING_SIZE,
		.libxdp_flags = XSK_LIBXDP_FLAGS__INHIBIT_PROG_LOAD,
		.bind_flags = tx->zero_copy ? XDP_ZEROCOPY : XDP_COPY,
	};
	char name[IF_NAMESIZE];

	if (!if_indextoname(tx->port->info.ifindex, name))
		return -errno;
	return create_umem(tx)
		       ?: xsk_socket__create(&tx->socket, name, tx->queue, tx->umem, NULL,
					     &tx->ring, &config);
}

static struct xdp_tx *tx_open(const struct port *port, uint16_t queue, bool zero_copy)
{
	struct xdp_tx *tx = calloc(1, sizeof(*tx));
	int budget = TX_RING_SIZE;

	if (!tx)
		return NULL;
	tx->port = port;
	tx->queue = queue;
	tx->zero_copy = zero_copy;
	if (dct_netns_call(dct_port_netns(port), bind_in_netns, tx)) {
		tx_close(tx);
		return NULL;
	}

	tx->fd = xsk_socket__fd(tx->socket);
	fcntl(tx->fd, F_SETFD, FD_CLOEXEC);
	dct_socket_enlarge(tx->fd, SO_SNDBUF);
	/* Where it is unknown, a batch merely takes two calls. */
	setsockopt(tx->fd, SOL_XDP, OPTION_BUDGET, &budget, sizeof(budget));
	if (zero_copy)
		dct_xdp_await_carrier(port);
	return tx;
}

static uint32_t ring_consumer(const struct xdp_tx *tx)
{
	return __atomic_load_n(tx->ring.consumer, __ATOMIC_ACQUIRE);
}

static uint32_t waiting(const struct xdp_tx *tx)
{
	return tx->ring.cached_prod - ring_consumer(tx);
}

/* The least power of two that holds any of the lane's frames. */
static uint32_t buffer_size(const struct dp_lane *lane)
{
	uint32_t longest = 0;

	for (uint32_t i = 0; i < lane->spec->streams.count; i++) {
		const struct dp_cursor *cursor = &lane->cursors[i];

		for (const struct dct_size *size = cursor->first_size; size <= cursor->last_size;
		     size++)
			longest = dp_max(longest, size->length);
	}
	return 2U << dp_log2(longest + DP_COPY_SLACK - 1);
}

/* Frames that a failed trial left in the ring must not go out in this one. */
static struct xdp_tx *find_clean(struct xdp_tx **list, uint16_t queue)
{
	struct xdp_tx *tx;

	while (*list && (*list)->queue != queue)
		list = &(*list)->next;
	tx = *list;
	if (!tx || !waiting(tx))
		return tx;
	*list = tx->next;
	tx_close(tx);
	return NULL;
}

struct xdp_tx *dct_xdp_tx_get(struct xdp_tx **list, const struct port *port,
			      const struct dp_lane *lane, bool try_zero_copy)
{
	uint32_t size = buffer_size(lane);
	struct xdp_tx *tx;

	/*
	 * AF_XDP names a queue outright, and so would miss a priority's traffic class. Nor could a
	 * pause hold back the frames in its ring.
	 */
	if (size > CHUNK_SIZE || lane->spec->priority || lane->spec->quantum_ps)
		return NULL;

	tx = find_clean(list, lane->spec->queue);
	if (!tx) {
		tx = try_zero_copy ? tx_open(port, lane->spec->queue, true) : NULL;
		tx = tx ?: tx_open(port, lane->spec->queue, false);
		if (!tx)
			return NULL;
		tx->next = *list;
		*list = tx;
	}
	/* Close together they stay in the cache, but a NIC may still be reading the last trial's. */
	tx->stride = port->info.is_virtual ? size : CHUNK_SIZE;
	return tx;
}

static void reap(struct xdp_tx *tx)
{
	uint32_t first, count = xsk_ring_cons__peek(&tx->completions, tx->in_flight, &first);

	xsk_ring_cons__release(&tx->completions, count);
	tx->in_flight -= count;
}

/* The frame is the last one consumed; a kernel that does not say which is taken to refuse runs. */
static void note_refusal(struct xdp_tx *tx, struct dp_lane *lane)
{
	uint32_t place = ring_consumer(tx) - 1;

	if ((int32_t)(place - tx->unrefused) < 0)
		place = tx->unrefused;
	tx->unrefused = place + 1;
	lane->stream_counts[tx->streams[place % TX_RING_SIZE]].refused++;
}

/* Has the kernel send what it can. Returns 0 or -errno. */
static int kick(struct xdp_tx *tx, struct dp_lane *lane)
{
	/* EAGAIN is a full queue, or else only the end of the call's budget of 32. */
	for (unsigned int tries = 0; tries < DCT_BATCH_MAX / 32;) {
		if (sendto(tx->fd, NULL, 0, MSG_DONTWAIT, NULL, 0) >= 0)
			break;
		if (errno == EBUSY && !tx->zero_copy)
			note_refusal(tx, lane);
		else if (errno == EAGAIN || errno == ENOBUFS || errno == EBUSY)
			tries++;
		else
			return -errno;
	}
	return 0;
}

static bool stuck_too_long(struct xdp_tx *tx)
{
	uint64_t now_ns = dct_clock_now();

	if (!tx->stuck_since_ns || tx->consumed != ring_consumer(tx)) {
		tx->consumed = ring_consumer(tx);
		tx->stuck_since_ns = now_ns;
	}
	return now_ns - tx->stuck_since_ns > DP_BLOCKED_MAX_NS;
}

int dct_xdp_tx_flush(struct xdp_tx *tx, struct dp_lane *lane)
{
	int err = waiting(tx) ? kick(tx, lane) : 0;

	if (err || !waiting(tx))
		return err;
	return stuck_too_long(tx) ? -ETIMEDOUT : -EAGAIN;
}

static void submit(struct xdp_tx *tx, const struct dp_lane *lane, uint32_t first, uint32_t count,
		   uint64_t now_ns)
{
	uint64_t signed_ns = dct_signed_time(tx->port, now_ns);

	for (uint32_t i = 0; i < count; i++) {
		const struct dp_pending *pending = &lane->pending[i];
		uint32_t address = ((first + i) & (tx->buffers - 1)) * tx->stride;

		dp_frame_write(lane->program, &pending->frame, tx->memory + address, signed_ns);
		*xsk_ring_prod__tx_desc(&tx->ring, first + i) =
			(struct xdp_desc){ .addr = address, .len = pending->frame.size->length };
		tx->streams[(first + i) % TX_RING_SIZE] = pending->stream;
	}
	xsk_ring_prod__submit(&tx->ring, count);
	tx->in_flight += count;
	tx->unrefused = first;
}

int dct_xdp_tx_send(struct xdp_tx *tx, struct dp_lane *lane, uint32_t count, uint64_t now_ns)
{
	uint32_t first;

	/* Only a driver that reads the ring by itself gains from a backlog there. */
	if (!tx->zero_copy && waiting(tx))
		return 0;
	reap(tx);
	if (tx->in_flight + count > tx->completions.size)
		return tx->port->info.is_virtual ? -ENOSPC : kick(tx, lane);
	if (!xsk_ring_prod__reserve(&tx->ring, count, &first))
		return 0;

	submit(tx, lane, first, count, now_ns);
	return kick(tx, lane) ?: (int)count;
}
