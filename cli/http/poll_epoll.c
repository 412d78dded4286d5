// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "http/client.h"
#include "util/alloc.h"
#include "util/clock.h"

#define MAX_EVENTS 64

struct epoll_state {
	int fd;
	int event_count;
	struct epoll_event events[MAX_EVENTS];
	char bytes[RECEIVE_BYTES];
};

static int create(struct client *client)
{
	int fd = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_state *state;

	if (fd < 0)
		return -errno;
	state = xcalloc(1, sizeof(*state));
	state->fd = fd;
	client->poller_state = state;
	return 0;
}

static void destroy(struct client *client)
{
	struct epoll_state *state = client->poller_state;

	close(state->fd);
	free(state);
}

/* A socket that cannot be watched times out. */
static void watch(struct connection *connection, int operation, uint32_t events)
{
	struct epoll_state *state = connection->client->poller_state;
	struct epoll_event event = { .events = events, .data.ptr = connection };

	if (epoll_ctl(state->fd, operation, connection->fd, &event))
		connection->client->tally.shortages++;
}

static void await_room(struct connection *connection, bool is_new)
{
	watch(connection, is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, EPOLLIN | EPOLLOUT);
}

static void receive(struct connection *connection)
{
	watch(connection, EPOLL_CTL_MOD, EPOLLIN);
}

/* Another connection's reply may put this one to use again before its event is reached. */
static void forget(struct connection *connection)
{
	struct epoll_state *state = connection->client->poller_state;

	for (int i = 0; i < state->event_count; i++)
		if (state->events[i].data.ptr == connection)
			state->events[i].events = 0;
}

static void await_events(struct client *client, uint64_t wait_ns)
{
	struct epoll_state *state = client->poller_state;
	struct timespec wait = timespec_of(wait_ns);

	state->event_count = epoll_pwait2(state->fd, state->events, MAX_EVENTS, &wait, NULL);
}

static void handle(struct epoll_state *state, const struct epoll_event *event)
{
	struct connection *connection = event->data.ptr;

	if (event->events && connection->state == CONNECTION_CONNECTING) {
		connection_writable(connection);
		return;
	}
	if (event->events & ~EPOLLOUT) {
		ssize_t length = recv(connection->fd, state->bytes, sizeof(state->bytes), 0);

		if (length >= 0 || errno != EAGAIN)
			connection_received(connection, state->bytes, length < 0 ? -errno : length);
	}
	if (event->events & EPOLLOUT) {
		receive(connection);
		connection_writable(connection);
	}
}

static void dispatch(struct client *client)
{
	struct epoll_state *state = client->poller_state;

	for (int i = 0; i < state->event_count; i++)
		handle(state, &state->events[i]);
	state->event_count = 0;
}

const struct poller epoll_poller = {
	.create = create,
	.destroy = destroy,
	.await_room = await_room,
	.receive = receive,
	.forget = forget,
	.wait = await_events,
	.dispatch = dispatch,
};
