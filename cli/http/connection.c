// SPDX-License-Identifier: GPL-2.0
/* A request, from its connection's first packet to its reply's last byte. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "http/client.h"
#include "http/server.h"
#include "util/alloc.h"
#include "util/clock.h"

/* The least that a server may limit a record to, and room for its tag and an update of keys. */
#define MAX_SEALED_BYTES 512
#define SEAL_BYTES	 256

static const struct target *target_of(const struct connection *connection)
{
	return connection->client->config->target;
}

void connection_close(struct connection *connection)
{
	const struct poller *poller = connection->client->poller;

	if (connection->state == CONNECTION_CLOSED)
		return;
	if (poller->forget && connection->client->poller_state)
		poller->forget(connection);
	if (connection->tls)
		gnutls_deinit(connection->tls);
	/* An orderly close would hold the port for a minute, and a busy test runs out of ports. */
	socket_abort(connection->fd);
	connection->tls = NULL;
	connection->state = CONNECTION_CLOSED;
	connection->generation++;
}

void connection_fail(struct connection *connection, enum request_error kind, const char *detail)
{
	bool was_idle = connection->state == CONNECTION_IDLE;

	connection_close(connection);
	if (was_idle)
		return;
	tally_add_errors(&connection->client->tally, kind, 1, detail);
	client_release(connection, true, monotonic_ns());
}

/* Returns the bytes taken, or a negative errno. */
static ssize_t send_some(struct connection *connection, const char *bytes, size_t length)
{
	ssize_t sent;

	if (!connection->tls) {
		sent = send(connection->fd, bytes, length, MSG_NOSIGNAL);
		return sent < 0 ? -errno : sent;
	}
	sent = gnutls_record_send(connection->tls, bytes, length);
	if (sent >= 0)
		return sent;
	return gnutls_error_is_fatal(sent) ? -EPIPE : -EAGAIN;
}

static void send_request(struct connection *connection)
{
	const struct request *request = &target_of(connection)->request;
	ssize_t sent = 0;

	while (sent >= 0 && connection->sent < request->length) {
		sent = send_some(connection, request->bytes + connection->sent,
				 request->length - connection->sent);
		connection->sent += sent > 0 ? sent : 0;
	}
	if (sent >= 0 && request->endless)
		sent = send_some(connection, filler, sizeof(filler));
	if (sent == -EAGAIN || (sent >= 0 && request->endless))
		connection->client->poller->await_room(connection, false);
	else if (sent < 0)
		connection_fail(connection, ERROR_CLOSED, strerror(-sent));
}

static void queue_sealed(struct connection *connection, const struct request *request)
{
	ssize_t taken;

	connection->sealed = connection->sealed ?: xcalloc(request->length + SEAL_BYTES, 1);
	connection->sealed_length = 0;
	connection->sealing = true;
	taken = gnutls_record_send(connection->tls, request->bytes, request->length);
	connection->sealing = false;
	if (taken != (ssize_t)request->length) {
		connection_fail(connection, ERROR_TLS, "cannot encrypt the request");
		return;
	}
	connection->client->poller->send(connection, connection->sealed, connection->sealed_length);
}

static void start_request(struct connection *connection)
{
	const struct request *request = &target_of(connection)->request;
	const struct client *client = connection->client;

	connection->state = CONNECTION_BUSY;
	reply_begin(&connection->reply, request->is_head);
	/* A planned request must leave now, and not with the thread's next system call. */
	if (!client->poller->send || request->endless || client->interval_ns ||
	    (connection->tls && request->length > MAX_SEALED_BYTES)) {
		connection->sent = 0;
		send_request(connection);
		return;
	}
	connection->sent = request->length;
	if (connection->tls)
		queue_sealed(connection, request);
	else
		client->poller->send(connection, request->bytes, request->length);
}

void connection_begin(struct connection *connection)
{
	if (connection->state == CONNECTION_IDLE) {
		start_request(connection);
		return;
	}
	connection->fd = socket_connect(&target_of(connection)->site);
	if (connection->fd < 0) {
		connection->client->tally.shortages += is_shortage(connection->fd);
		connection_fail(connection, ERROR_CONNECT, strerror(-connection->fd));
		return;
	}
	connection->state = CONNECTION_CONNECTING;
	connection->client->poller->await_room(connection, true);
}

static ssize_t pull(gnutls_transport_ptr_t transport, void *bytes, size_t length)
{
	struct client *client = ((struct connection *)transport)->client;

	if (!client->ciphertext_length) {
		errno = EAGAIN;
		return -1;
	}
	if (length > client->ciphertext_length)
		length = client->ciphertext_length;
	memcpy(bytes, client->ciphertext, length);
	client->ciphertext += length;
	client->ciphertext_length -= length;
	return length;
}

static int can_pull(gnutls_transport_ptr_t transport, unsigned int wait_ms)
{
	return !!((struct connection *)transport)->client->ciphertext_length;
}

static ssize_t seal(struct connection *connection, const giovec_t *part)
{
	size_t room = target_of(connection)->request.length + SEAL_BYTES;

	if (part->iov_len > room - connection->sealed_length) {
		errno = EMSGSIZE;
		return -1;
	}
	memcpy(connection->sealed + connection->sealed_length, part->iov_base, part->iov_len);
	connection->sealed_length += part->iov_len;
	return part->iov_len;
}

static ssize_t push(gnutls_transport_ptr_t transport, const giovec_t *parts, int count)
{
	struct msghdr message = { .msg_iov = (struct iovec *)parts, .msg_iovlen = count };
	struct connection *connection = transport;
	ssize_t total = 0;

	for (int i = 0; connection->sealing && i < count; i++) {
		if (seal(connection, &parts[i]) < 0)
			return -1;
		total += parts[i].iov_len;
	}
	if (connection->sealing)
		return total;
	return sendmsg(connection->fd, &message, MSG_NOSIGNAL);
}

static void shake_hands(struct connection *connection)
{
	int status;

	do {
		status = gnutls_handshake(connection->tls);
	} while (status == GNUTLS_E_WARNING_ALERT_RECEIVED);

	if (!status)
		start_request(connection);
	else if (gnutls_error_is_fatal(status))
		connection_fail(connection, ERROR_TLS, gnutls_strerror(status));
	else if (gnutls_record_get_direction(connection->tls))
		connection->client->poller->await_room(connection, false);
}

static void connected(struct connection *connection)
{
	struct client *client = connection->client;
	int err = socket_error(connection->fd);

	if (err) {
		connection_fail(connection, ERROR_CONNECT, strerror(-err));
		return;
	}
	timing_add(&client->tally.connect, monotonic_ns() - connection->begun_ns);
	client->poller->receive(connection);
	if (!target_of(connection)->url.tls) {
		start_request(connection);
		return;
	}
	connection->state = CONNECTION_SHAKING_HANDS;
	connection->tls = target_tls_session(target_of(connection));
	gnutls_transport_set_ptr(connection->tls, connection);
	gnutls_transport_set_pull_function(connection->tls, pull);
	gnutls_transport_set_pull_timeout_function(connection->tls, can_pull);
	gnutls_transport_set_vec_push_function(connection->tls, push);
	shake_hands(connection);
}

void connection_writable(struct connection *connection)
{
	if (connection->state == CONNECTION_CONNECTING)
		connected(connection);
	else if (connection->state == CONNECTION_SHAKING_HANDS)
		shake_hands(connection);
	else if (connection->state == CONNECTION_BUSY)
		send_request(connection);
}

static bool is_good(const struct generator_config *config, unsigned int status)
{
	for (size_t i = 0; i < config->status_count; i++)
		if (status == config->statuses[i])
			return true;
	return !config->status_count && status >= 200 && status < 400;
}

static void complete(struct connection *connection, bool may_stay_open)
{
	const struct request *request = &target_of(connection)->request;
	struct tally *tally = &connection->client->tally;
	unsigned int status = connection->reply.status;
	uint64_t now_ns = monotonic_ns();

	if (is_good(connection->client->config, status)) {
		timing_add(&tally->latency, now_ns - connection->planned_ns);
		tally->redirects += status / 100 == 3 && status != 304;
		tally->last_reply_ns = now_ns;
	} else {
		char text[16];

		snprintf(text, sizeof(text), "%u", status);
		tally_add_errors(tally, ERROR_STATUS, 1, text);
	}
	connection->state = CONNECTION_IDLE;
	if (!may_stay_open || !connection->reply.keeps_alive || request->closes ||
	    connection->sent < request->length)
		connection_close(connection);
	client_release(connection, false, now_ns);
}

static void stream_ended(struct connection *connection, int err)
{
	if (connection->state == CONNECTION_BUSY && !err)
		reply_end(&connection->reply);
	if (connection->state == CONNECTION_BUSY && connection->reply.complete)
		complete(connection, false);
	else
		connection_fail(connection, ERROR_CLOSED,
				err ? strerror(-err) : "the server closed the connection");
}

/* Returns false once the connection has been closed. */
static bool take_plaintext(struct connection *connection, const char *bytes, size_t length)
{
	uint64_t before = connection->reply.body_bytes;
	const char *fault = "data that nothing asked for";

	if (connection->state == CONNECTION_BUSY)
		fault = reply_feed(&connection->reply, bytes, length);
	connection->client->tally.body_bytes += connection->reply.body_bytes - before;
	if (fault)
		connection_fail(connection, ERROR_MALFORMED, fault);
	return !fault;
}

/* Returns false once the connection has been closed. */
static bool decrypt(struct connection *connection)
{
	struct client *client = connection->client;

	while (client->ciphertext_length) {
		size_t before = client->ciphertext_length;
		gnutls_packet_t packet;
		gnutls_datum_t text;
		ssize_t length;
		bool is_open;

		length = gnutls_record_recv_packet(connection->tls, &packet);
		if (length > 0) {
			gnutls_packet_get(packet, &text, NULL);
			is_open = take_plaintext(connection, (char *)text.data, text.size);
			gnutls_packet_deinit(packet);
			if (!is_open)
				return false;
		} else if (!length || gnutls_error_is_fatal(length) ||
			   client->ciphertext_length == before) {
			client->ciphertext_length = 0;
			if (length)
				connection_fail(connection, ERROR_TLS, gnutls_strerror(length));
			else
				stream_ended(connection, 0);
			return false;
		}
	}
	return true;
}

static bool take_ciphertext(struct connection *connection, const char *bytes, size_t length)
{
	struct client *client = connection->client;
	uint16_t generation = connection->generation;
	bool is_open;

	client->ciphertext = bytes;
	client->ciphertext_length = length;
	if (connection->state == CONNECTION_SHAKING_HANDS)
		shake_hands(connection);
	is_open = connection->generation == generation &&
		  connection->state != CONNECTION_SHAKING_HANDS && decrypt(connection);
	client->ciphertext_length = 0;
	return is_open;
}

void connection_received(struct connection *connection, const char *bytes, ssize_t length)
{
	bool is_open;

	if (length <= 0) {
		stream_ended(connection, length);
		return;
	}
	is_open = connection->tls ? take_ciphertext(connection, bytes, length)
				  : take_plaintext(connection, bytes, length);
	if (is_open && connection->state == CONNECTION_BUSY && connection->reply.complete)
		complete(connection, true);
}
