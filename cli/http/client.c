// SPDX-License-Identifier: GPL-2.0
/* When a thread makes its requests, and when it gives them up. */
#include <math.h>

#include "http/client.h"
#include "util/clock.h"

#define REST_NS (10 * NSEC_PER_MSEC)
/* Long, since a timer that would be the CPU's next costs much to set and to cancel. */
#define LONGEST_SLEEP_NS (100 * NSEC_PER_MSEC)
/* Replies must not wait, untimed, while thousands of connections are opened. */
#define BEGINS_PER_TURN 16
#define NEVER		UINT64_MAX

/* When the next request is due. */
static uint64_t due_ns(const struct client *client, uint64_t now_ns)
{
	uint64_t due = now_ns;

	if (client->finishing || client->begun == client->quota)
		return NEVER;
	if (client->interval_ns)
		due = client->first_ns + (uint64_t)((double)client->begun * client->interval_ns);
	return due < client->end_ns ? due : NEVER;
}

static bool begin_next(struct client *client, uint64_t now_ns)
{
	struct connection *connection = TAILQ_FIRST(&client->free);
	uint64_t due = due_ns(client, now_ns);

	if (!connection || due > now_ns)
		return false;
	TAILQ_REMOVE(&client->free, connection, link);
	TAILQ_INSERT_TAIL(&client->busy, connection, link);
	client->begun++;
	connection->planned_ns = due;
	connection->begun_ns = now_ns;
	connection_begin(connection);
	return true;
}

void client_release(struct connection *connection, bool failed, uint64_t now_ns)
{
	struct client *client = connection->client;

	TAILQ_REMOVE(&client->busy, connection, link);
	if (failed) {
		TAILQ_INSERT_TAIL(&client->resting, connection, link);
		return;
	}
	TAILQ_INSERT_HEAD(&client->free, connection, link);
	begin_next(client, now_ns);
}

/* A plan that has fallen behind gets one time-out after its end in which to catch up. */
static void abandon_backlog(struct client *client, uint64_t now_ns)
{
	double planned;

	if (due_ns(client, now_ns) == NEVER || now_ns < client->end_ns ||
	    now_ns - client->end_ns < client->config->timeout_ns)
		return;
	planned = ceil((double)(client->end_ns - client->first_ns) / client->interval_ns);
	planned = fmin(planned, (double)client->quota);
	tally_add_errors(&client->tally, ERROR_UNSENT, (uint64_t)planned - client->begun,
			 "no connection was free in time");
	client->finishing = true;
}

static void expire(struct client *client, uint64_t now_ns)
{
	uint64_t timeout_ns = client->config->timeout_ns;
	struct connection *oldest;

	while (timeout_ns && (oldest = TAILQ_FIRST(&client->busy)) &&
	       oldest->begun_ns + timeout_ns <= now_ns)
		connection_fail(oldest, ERROR_TIMEOUT,
				oldest->state == CONNECTION_BUSY ? "no whole reply"
								 : "while connecting");
	if (now_ns - client->rested_ns >= REST_NS) {
		TAILQ_CONCAT(&client->free, &client->resting, link);
		client->rested_ns = now_ns;
	}
	abandon_backlog(client, now_ns);
}

static uint64_t sleep_ns(const struct client *client, uint64_t now_ns, uint64_t due)
{
	uint64_t wake_ns = now_ns + (TAILQ_EMPTY(&client->resting) ? LONGEST_SLEEP_NS : REST_NS);
	const struct connection *oldest = TAILQ_FIRST(&client->busy);
	uint64_t timeout_ns = client->config->timeout_ns;

	if (oldest && timeout_ns && oldest->begun_ns + timeout_ns < wake_ns)
		wake_ns = oldest->begun_ns + timeout_ns;
	if (!TAILQ_EMPTY(&client->free) && due < wake_ns)
		wake_ns = due;
	return wake_ns > now_ns ? wake_ns - now_ns : 0;
}

/* Returns how long the thread may sleep, or NEVER when its work is done. */
static uint64_t take_turn(struct client *client)
{
	uint64_t now_ns, due;

	client->poller->dispatch(client);
	now_ns = monotonic_ns();
	expire(client, now_ns);
	for (unsigned int i = 0; i < BEGINS_PER_TURN && begin_next(client, now_ns); i++)
		now_ns = monotonic_ns();

	due = due_ns(client, now_ns);
	if (client->aborted || (due == NEVER && TAILQ_EMPTY(&client->busy)))
		return NEVER;
	return sleep_ns(client, now_ns, due);
}

void client_run(struct client *client)
{
	TAILQ_INIT(&client->free);
	TAILQ_INIT(&client->busy);
	TAILQ_INIT(&client->resting);
	for (unsigned int i = 0; i < client->connection_count; i++) {
		client->connections[i].client = client;
		TAILQ_INSERT_TAIL(&client->free, &client->connections[i], link);
	}

	for (;;) {
		uint64_t wait_ns;

		pthread_mutex_lock(&client->lock);
		wait_ns = take_turn(client);
		pthread_mutex_unlock(&client->lock);
		if (wait_ns == NEVER)
			break;
		client->poller->wait(client, wait_ns);
	}
}
