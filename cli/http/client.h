/* SPDX-License-Identifier: GPL-2.0 */
/* One thread of a load, its connections, and the two ways in which it waits for them. */
#ifndef HTTP_CLIENT_H
#define HTTP_CLIENT_H

#include <pthread.h>
#include <sys/queue.h>

#include "http/generator.h"
#include "http/reply.h"

#define RECEIVE_BYTES 65536

enum connection_state {
	CONNECTION_CLOSED,
	CONNECTION_CONNECTING,
	CONNECTION_SHAKING_HANDS,
	CONNECTION_BUSY,
	CONNECTION_IDLE,
};

struct connection {
	TAILQ_ENTRY(connection) link; /* in one of the client's queues */
	struct client *client;
	int fd;
	enum connection_state state;
	uint16_t generation; /* tells this socket's events from those of the one before */
	uint64_t planned_ns; /* latency counts from here, */
	uint64_t begun_ns;   /* and the time-out from here */
	size_t sent;
	gnutls_session_t tls;
	char *sealed; /* the request, encrypted for the poller to send; kept until the end */
	size_t sealed_length;
	bool sealing;
	struct reply reply;
};

TAILQ_HEAD(connection_queue, connection);

/* Functions that return int give 0 or a negative errno. */
struct poller {
	int (*create)(struct client *client);
	void (*destroy)(struct client *client);
	/* Calls connection_writable() once. @is_new for a socket that is still connecting. */
	void (*await_room)(struct connection *connection, bool is_new);
	/* From now on, calls connection_received(). */
	void (*receive)(struct connection *connection);
	/* Optional: sends all of some bytes that outlive the connection. */
	void (*send)(struct connection *connection, const void *bytes, size_t length);
	/* Optional: the socket is about to be closed. */
	void (*forget)(struct connection *connection);
	/* Sleeps until something happens. It touches no tally, and so needs no lock. */
	void (*wait)(struct client *client, uint64_t wait_ns);
	void (*dispatch)(struct client *client);
};

extern const struct poller epoll_poller, uring_poller;

struct client {
	const struct generator_config *config;
	const struct poller *poller;
	void *poller_state;

	struct connection *connections;
	unsigned int connection_count;
	struct connection_queue free;	 /* the latest used comes first */
	struct connection_queue busy;	 /* by time-out */
	struct connection_queue resting; /* after an error, so that a dead server is not spun on */

	/* The plan: request N is due at first_ns + N * interval_ns. */
	uint64_t first_ns, end_ns, quota, begun;
	double interval_ns;
	uint64_t rested_ns;

	/* What GnuTLS has yet to pull. */
	const char *ciphertext;
	size_t ciphertext_length;

	pthread_mutex_t lock; /* guards what follows */
	struct tally tally;
	bool finishing, aborted;
};

/* Makes requests until there are no more to make, or until aborted. */
void client_run(struct client *client);

/* A request has ended, and its connection is free for another. */
void client_release(struct connection *connection, bool failed, uint64_t now_ns);

void connection_begin(struct connection *connection);
void connection_fail(struct connection *connection, enum request_error kind, const char *detail);
void connection_close(struct connection *connection);
void connection_writable(struct connection *connection);
/* @length is 0 at the end of the stream, and a negative errno after an error. */
void connection_received(struct connection *connection, const char *bytes, ssize_t length);

#endif
