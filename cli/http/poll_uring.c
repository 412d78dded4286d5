// SPDX-License-Identifier: GPL-2.0
/* Each socket has one standing receive, into buffers that all of a thread's sockets share. */
#include <errno.h>
#include <liburing.h>
#include <poll.h>
#include <stdlib.h>

#include "http/client.h"
#include "util/alloc.h"
#include "util/clock.h"

#define SUBMISSIONS  256
#define COMPLETIONS  16384
#define BUFFERS	     256
#define BUFFER_GROUP 0
#define PAGE_BYTES   4096
/* Staggered, or the starts of all buffers would compete for one set of the cache. */
#define BUFFER_STRIDE (RECEIVE_BYTES + 320)
/* A request's time starts when it is queued, so it waits for no more replies than these. */
#define REPLIES_PER_TURN 16

enum operation {
	OPERATION_CANCEL,
	OPERATION_POLL,
	OPERATION_SEND,
	OPERATION_RECEIVE,
};

union tag {
	uint64_t word;
	struct {
		uint32_t index;
		uint16_t generation;
		uint16_t operation;
	};
};

struct uring_state {
	struct io_uring ring;
	struct io_uring_buf_ring *offered;
	char *buffers;
};

static char *buffer_at(const struct uring_state *state, unsigned int id)
{
	return state->buffers + (size_t)id * BUFFER_STRIDE;
}

static void offer(struct uring_state *state, unsigned int id)
{
	io_uring_buf_ring_add(state->offered, buffer_at(state, id), RECEIVE_BYTES, id,
			      io_uring_buf_ring_mask(BUFFERS), 0);
	io_uring_buf_ring_advance(state->offered, 1);
}

static void destroy(struct client *client)
{
	struct uring_state *state = client->poller_state;
	struct io_uring_sync_cancel_reg all = { .flags = IORING_ASYNC_CANCEL_ANY,
						.timeout = { -1, -1 } };

	/* The ring closes in the background, and must by then hold no socket and no memory. */
	io_uring_register_sync_cancel(&state->ring, &all);
	io_uring_get_events(&state->ring);
	io_uring_unregister_buf_ring(&state->ring, BUFFER_GROUP);
	io_uring_queue_exit(&state->ring);
	free(state->offered);
	free(state->buffers);
	free(state);
}

/* These flags need Linux 6.1, which has everything else that is used here. */
static int create(struct client *client)
{
	struct io_uring_params parameters = {
		.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
			 IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL,
		.cq_entries = COMPLETIONS,
	};
	struct io_uring_buf_reg group = { .ring_entries = BUFFERS, .bgid = BUFFER_GROUP };
	struct uring_state *state = xcalloc(1, sizeof(*state));
	int err = io_uring_queue_init_params(SUBMISSIONS, &state->ring, &parameters);

	if (err) {
		free(state);
		return err;
	}
	client->poller_state = state;
	state->buffers = xcalloc(BUFFERS, BUFFER_STRIDE);
	state->offered =
		must_alloc(aligned_alloc(PAGE_BYTES, BUFFERS * sizeof(struct io_uring_buf)));
	io_uring_buf_ring_init(state->offered);
	group.ring_addr = (uintptr_t)state->offered;
	err = io_uring_register_buf_ring(&state->ring, &group, 0);
	if (err) {
		destroy(client);
		return err;
	}
	for (unsigned int id = 0; id < BUFFERS; id++)
		offer(state, id);
	return 0;
}

static struct io_uring *ring_of(const struct connection *connection)
{
	return &((struct uring_state *)connection->client->poller_state)->ring;
}

static struct io_uring_sqe *next_entry(const struct connection *connection)
{
	if (!io_uring_sq_space_left(ring_of(connection)))
		io_uring_submit(ring_of(connection));
	return must_alloc(io_uring_get_sqe(ring_of(connection)));
}

static uint64_t tag_of(const struct connection *connection, enum operation operation)
{
	union tag tag = { .index = connection - connection->client->connections,
			  .generation = connection->generation,
			  .operation = operation };

	return tag.word;
}

static void await_room(struct connection *connection, bool is_new)
{
	struct io_uring_sqe *entry = next_entry(connection);

	io_uring_prep_poll_add(entry, connection->fd, POLLOUT);
	entry->user_data = tag_of(connection, OPERATION_POLL);
}

static void receive(struct connection *connection)
{
	struct io_uring_sqe *entry = next_entry(connection);

	io_uring_prep_recv_multishot(entry, connection->fd, NULL, 0, 0);
	entry->flags |= IOSQE_BUFFER_SELECT;
	entry->buf_group = BUFFER_GROUP;
	entry->user_data = tag_of(connection, OPERATION_RECEIVE);
}

static void send_all(struct connection *connection, const void *bytes, size_t length)
{
	struct io_uring_sqe *entry = next_entry(connection);

	io_uring_prep_send(entry, connection->fd, bytes, length, MSG_WAITALL | MSG_NOSIGNAL);
	entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
	entry->user_data = tag_of(connection, OPERATION_SEND);
}

/* Submitted at once: the descriptor's number is about to be given to another socket. */
static void forget(struct connection *connection)
{
	for (enum operation each = OPERATION_POLL; each <= OPERATION_RECEIVE; each++) {
		struct io_uring_sqe *entry = next_entry(connection);

		io_uring_prep_cancel64(entry, tag_of(connection, each), 0);
		entry->user_data = tag_of(connection, OPERATION_CANCEL);
	}
	io_uring_submit(ring_of(connection));
}

static void await_completions(struct client *client, uint64_t wait_ns)
{
	struct __kernel_timespec wait = { .tv_nsec = wait_ns };
	struct uring_state *state = client->poller_state;
	struct io_uring_cqe *completion;

	if (io_uring_cq_ready(&state->ring))
		io_uring_submit(&state->ring);
	else
		io_uring_submit_and_wait_timeout(&state->ring, &completion, 1, &wait, NULL);
}

static void handle(struct client *client, const struct io_uring_cqe *completion)
{
	union tag tag = { .word = completion->user_data };
	struct connection *connection = &client->connections[tag.index];
	unsigned int buffer = completion->flags >> IORING_CQE_BUFFER_SHIFT;
	int result = completion->res;

	if (tag.generation != connection->generation)
		return;
	if (tag.operation == OPERATION_POLL) {
		connection_writable(connection);
	} else if (tag.operation == OPERATION_SEND) {
		connection_received(connection, NULL, result < 0 ? result : -EPIPE);
	} else if (tag.operation == OPERATION_RECEIVE) {
		if (result != -ENOBUFS)
			connection_received(connection, buffer_at(client->poller_state, buffer),
					    result);
		if (tag.generation == connection->generation &&
		    !(completion->flags & IORING_CQE_F_MORE))
			receive(connection);
	}
}

static void dispatch(struct client *client)
{
	struct uring_state *state = client->poller_state;
	struct io_uring_cqe *next;

	for (unsigned int i = 0; i < REPLIES_PER_TURN && io_uring_cq_ready(&state->ring); i++) {
		struct io_uring_cqe completion;

		if (io_uring_peek_cqe(&state->ring, &next))
			break;
		completion = *next;
		io_uring_cqe_seen(&state->ring, next);
		handle(client, &completion);
		if (completion.flags & IORING_CQE_F_BUFFER)
			offer(state, completion.flags >> IORING_CQE_BUFFER_SHIFT);
	}
}

const struct poller uring_poller = {
	.create = create,
	.destroy = destroy,
	.await_room = await_room,
	.receive = receive,
	.send = send_all,
	.forget = forget,
	.wait = await_completions,
	.dispatch = dispatch,
};
