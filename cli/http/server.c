// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <llhttp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <unistd.h>

#include "http/server.h"
#include "http/task.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"

#define MAX_EVENTS 64
#define TICK_NS	   (20 * NSEC_PER_MSEC)
#define BACKLOG	   65535

char filler[262144];

struct peer {
	LIST_ENTRY(peer) link;
	TAILQ_ENTRY(peer) queue_link;
	struct loop *loop;
	int fd;
	uint32_t watched;
	llhttp_t parser;
	char path[40];
	size_t path_length;

	/* The reply. While there is one, the bytes of further requests are held back. */
	bool replying, queued, closes;
	uint64_t due_ns;
	char head[96];
	size_t head_length, head_sent;
	uint64_t body_left;
	char *held;
	size_t held_length;
};

LIST_HEAD(peer_list, peer);
TAILQ_HEAD(peer_queue, peer);

struct loop {
	struct server *server;
	pthread_t thread;
	int epoll_fd;
	bool listening;
	struct peer_list peers;
	struct peer_queue queue; /* by due_ns */
	char bytes[65536];
};

struct server {
	struct server_config config;
	struct site *site;
	int fd;
	struct loop *loops;
	unsigned int started;
	bool stopping;
	uint64_t received_bytes;

	pthread_mutex_t lock; /* guards what follows */
	uint64_t *worker_free_ns;
	unsigned int next_worker;
};

static struct peer *peer_of(llhttp_t *parser)
{
	return container_of(parser, struct peer, parser);
}

static int on_url(llhttp_t *parser, const char *bytes, size_t length)
{
	struct peer *peer = peer_of(parser);

	for (size_t i = 0; i < length && peer->path_length + 1 < sizeof(peer->path); i++)
		peer->path[peer->path_length++] = bytes[i];
	return 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t length)
{
	__atomic_add_fetch(&peer_of(parser)->loop->server->received_bytes, length,
			   __ATOMIC_RELAXED);
	return 0;
}

static int on_message_complete(llhttp_t *parser)
{
	struct peer *peer = peer_of(parser);
	uint64_t size = peer->loop->server->config.object_bytes;

	peer->path[peer->path_length] = '\0';
	peer->path_length = 0;
	if (!strncmp(peer->path, OBJECT_PATH, strlen(OBJECT_PATH)))
		size = strtoull(peer->path + strlen(OBJECT_PATH), NULL, 10);
	peer->closes = !llhttp_should_keep_alive(parser);
	peer->head_length = snprintf(peer->head, sizeof(peer->head),
				     "HTTP/1.1 200 OK\r\nContent-Length: %" PRIu64
				     "\r\nConnection: %s\r\n\r\n",
				     size, peer->closes ? "close" : "keep-alive");
	peer->head_sent = 0;
	peer->body_left = parser->method == HTTP_HEAD ? 0 : size;
	peer->replying = true;
	return HPE_PAUSED;
}

static const llhttp_settings_t settings = {
	.on_url = on_url,
	.on_body = on_body,
	.on_message_complete = on_message_complete,
};

static void drop(struct peer *peer)
{
	if (peer->queued)
		TAILQ_REMOVE(&peer->loop->queue, peer, queue_link);
	LIST_REMOVE(peer, link);
	close(peer->fd);
	free(peer->held);
	free(peer);
}

/* Service times are equal, so workers come free in turn. A late wake-up costs them no time. */
static uint64_t book_worker(struct server *server)
{
	uint64_t start_ns = monotonic_ns(), *free_ns;

	if (!server->config.workers)
		return start_ns + server->config.service_ns;
	pthread_mutex_lock(&server->lock);
	free_ns = &server->worker_free_ns[server->next_worker];
	server->next_worker = (server->next_worker + 1) % server->config.workers;
	if (*free_ns > start_ns)
		start_ns = *free_ns;
	*free_ns = start_ns + server->config.service_ns;
	pthread_mutex_unlock(&server->lock);
	return start_ns + server->config.service_ns;
}

/* The functions that return bool give false when the connection is over. */
static bool parse(struct peer *peer, const char *bytes, size_t length)
{
	llhttp_errno_t status = llhttp_execute(&peer->parser, bytes, length);
	const char *rest = llhttp_get_error_pos(&peer->parser);
	struct loop *loop = peer->loop;

	if (status != HPE_PAUSED)
		return status == HPE_OK;
	peer->held_length = bytes + length - rest;
	if (peer->held_length)
		peer->held = memcpy(xcalloc(peer->held_length, 1), rest, peer->held_length);
	llhttp_resume(&peer->parser);
	if (loop->server->config.service_ns) {
		peer->due_ns = book_worker(loop->server);
		peer->queued = true;
		TAILQ_INSERT_TAIL(&loop->queue, peer, queue_link);
	}
	return true;
}

static bool read_request(struct peer *peer)
{
	char *held = peer->held;
	ssize_t length;
	bool is_open;

	if (held) {
		peer->held = NULL;
		is_open = parse(peer, held, peer->held_length);
		free(held);
		return is_open;
	}
	length = recv(peer->fd, peer->loop->bytes, sizeof(peer->loop->bytes), 0);
	if (length <= 0)
		return length && errno == EAGAIN;
	return parse(peer, peer->loop->bytes, length);
}

static bool write_reply(struct peer *peer)
{
	size_t head_left = peer->head_length - peer->head_sent;
	struct iovec parts[] = {
		{ peer->head + peer->head_sent, head_left },
		{ filler, peer->body_left < sizeof(filler) ? peer->body_left : sizeof(filler) },
	};
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	ssize_t sent = sendmsg(peer->fd, &message, MSG_NOSIGNAL);

	if (sent < 0)
		return errno == EAGAIN;
	if ((size_t)sent < head_left) {
		peer->head_sent += sent;
		return true;
	}
	peer->head_sent = peer->head_length;
	peer->body_left -= sent - head_left;
	peer->replying = peer->body_left;
	return peer->replying || !peer->closes;
}

static bool watch(struct peer *peer, int operation)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = peer };

	if (peer->queued)
		event.events = 0;
	else if (peer->replying || peer->held)
		event.events = EPOLLOUT;
	if (event.events == peer->watched)
		return true;
	peer->watched = event.events;
	return !epoll_ctl(peer->loop->epoll_fd, operation, peer->fd, &event);
}

static void serve(struct peer *peer)
{
	/* Only an error wakes a peer that is queued. */
	bool is_open = !peer->queued && (peer->replying || read_request(peer));

	if (is_open && peer->replying && !peer->queued)
		is_open = write_reply(peer);
	if (!is_open || !watch(peer, EPOLL_CTL_MOD))
		drop(peer);
}

static void set_listening(struct loop *loop, bool on)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLEXCLUSIVE };

	if (loop->listening != on)
		epoll_ctl(loop->epoll_fd, on ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, loop->server->fd,
			  &event);
	loop->listening = on;
}

static void admit(struct loop *loop)
{
	int fd = accept4(loop->server->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct peer *peer;

	if (fd < 0) {
		/* For one turn, or a server that is out of files would spin. */
		set_listening(loop, !is_shortage(-errno));
		return;
	}
	peer = xcalloc(1, sizeof(*peer));
	peer->loop = loop;
	peer->fd = fd;
	llhttp_init(&peer->parser, HTTP_REQUEST, &settings);
	LIST_INSERT_HEAD(&loop->peers, peer, link);
	if (!watch(peer, EPOLL_CTL_ADD))
		drop(peer);
}

/* Returns how long the loop may sleep. */
static uint64_t serve_due(struct loop *loop)
{
	uint64_t now_ns = monotonic_ns();
	struct peer *peer = TAILQ_FIRST(&loop->queue);

	if (!peer)
		return TICK_NS;
	if (peer->due_ns > now_ns)
		return peer->due_ns - now_ns < TICK_NS ? peer->due_ns - now_ns : TICK_NS;
	TAILQ_REMOVE(&loop->queue, peer, queue_link);
	peer->queued = false;
	/* The next turn finds that there is room for the reply. */
	if (!watch(peer, EPOLL_CTL_MOD))
		shutdown(peer->fd, SHUT_RDWR);
	return 0;
}

static void *run_loop(void *context)
{
	struct loop *loop = context;
	struct peer *next;

	prctl(PR_SET_TIMERSLACK, 1);
	set_listening(loop, true);
	while (!__atomic_load_n(&loop->server->stopping, __ATOMIC_RELAXED)) {
		struct timespec wait = timespec_of(serve_due(loop));
		struct epoll_event events[MAX_EVENTS];
		int count = epoll_pwait2(loop->epoll_fd, events, MAX_EVENTS, &wait, NULL);

		set_listening(loop, true);
		for (int i = 0; i < count; i++) {
			if (events[i].data.ptr)
				serve(events[i].data.ptr);
			else
				admit(loop);
		}
	}
	for (struct peer *peer = LIST_FIRST(&loop->peers); peer; peer = next) {
		next = LIST_NEXT(peer, link);
		drop(peer);
	}
	close(loop->epoll_fd);
	return NULL;
}

static int listen_on_site(void *context)
{
	struct server *server = context;
	struct site *site = server->site;
	struct sockaddr *address = (struct sockaddr *)&site->address;
	int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int on = 1, cause;
	char *where;

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (fd >= 0 && !bind(fd, address, site->length) && !listen(fd, BACKLOG) &&
	    !getsockname(fd, address, &site->length)) {
		server->fd = fd;
		return 0;
	}
	cause = errno;
	close(fd);
	where = site_describe(site);
	fail(EXIT_UNMEASURED, "cannot listen on %s: %s; choose another address or port", where,
	     strerror(cause));
	free(where);
	return -EADDRNOTAVAIL;
}

static int start_loop(struct server *server)
{
	struct loop *loop = &server->loops[server->started];
	int err;

	loop->server = server;
	TAILQ_INIT(&loop->queue);
	loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (loop->epoll_fd < 0)
		return fail(EXIT_UNMEASURED, "cannot set up epoll: %s", strerror(errno));
	err = thread_start(&loop->thread, run_loop, loop);
	if (err)
		close(loop->epoll_fd);
	else
		server->started++;
	return err;
}

int server_start(struct server **out, const struct server_config *config, struct site *site,
		 const char *host, int port)
{
	struct server *server = xcalloc(1, sizeof(*server));
	unsigned int threads = config->threads ?: 1;
	int err;

	server->config = *config;
	server->site = site;
	server->fd = -1;
	server->loops = xcalloc(threads, sizeof(*server->loops));
	server->worker_free_ns = xcalloc(config->workers, sizeof(uint64_t));
	pthread_mutex_init(&server->lock, NULL);
	sockets_allowed();
	err = site_try(site, host, port, listen_on_site, server);
	while (!err && server->started < threads)
		err = start_loop(server);
	if (err)
		server_stop(server);
	else
		*out = server;
	return err;
}

void server_stop(struct server *server)
{
	__atomic_store_n(&server->stopping, true, __ATOMIC_RELAXED);
	for (unsigned int i = 0; i < server->started; i++)
		pthread_join(server->loops[i].thread, NULL);
	if (server->fd >= 0)
		close(server->fd);
	free(server->worker_free_ns);
	free(server->loops);
	free(server);
}

uint64_t server_received_bytes(const struct server *server)
{
	return __atomic_load_n(&server->received_bytes, __ATOMIC_RELAXED);
}
