/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One end of the stream between a controller and an agent. A thread of its own reads it, and keeps
 * up the heartbeat and the clock's probes however long the owner is busy.
 */
#ifndef LIB_REMOTE_LINK_H
#define LIB_REMOTE_LINK_H

#include <pthread.h>

#include "remote/wire.h"

struct message {
	struct message *next;
	uint32_t type;
	uint32_t length;
	uint8_t data[];
};

enum link_queue {
	LINK_CALLS,  /* requests or replies */
	LINK_EVENTS, /* frames, and the ends of trials */
	LINK_QUEUES,
};

struct link;

struct link_ops {
	const char *own_name; /* in the greetings */
	const char *other_name;
	unsigned int types; /* a bit for each enum wire_type that may arrive */

	/* These run in the link's thread. A WIRE_PROBE or WIRE_TIME; false if it is malformed. */
	bool (*clock_message)(struct link *link, const uint8_t *data, size_t length);
	/* After the greeting and then from time to time. Returns when it is next wanted. */
	uint64_t (*tick)(struct link *link);
};

struct link {
	const struct link_ops *ops;
	int in_fd;
	int out_fd;
	int ready_fd; /* an eventfd that is signalled for each message, and at the end */
	int kick_fd;
	pthread_t thread;

	/* The thread's own. */
	uint8_t *input;
	size_t input_length;
	unsigned int silent_beats;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t drained;
	uint8_t *output;
	size_t output_start, output_end, output_size;
	struct message *queues[LINK_QUEUES], **queue_ends[LINK_QUEUES];
	size_t queue_lengths[LINK_QUEUES];
	size_t queued_bytes;
	uint64_t drops[DCTEST_PORTS_MAX]; /* of frames that found no room at this end */
	bool greeted;
	bool spoke; /* since the last beat */
	bool sending;
	int error; /* -EPIPE after a proper end; otherwise -ETIMEDOUT, -EPROTO or the like */
	char why[3 * WIRE_GREETING_SIZE]; /* words about the other side, to follow its name */
};

/* @link starts as zeros. Returns 0 or -errno. */
int dct_link_start(struct link *link, const struct link_ops *ops, int in_fd, int out_fd);

/* Leaves the descriptors open. */
void dct_link_stop(struct link *link);

/* Ends the link, unless it has ended. */
void dct_link_fail(struct link *link, int err, const char *fmt, ...) __printf(3, 4);
int dct_link_error(struct link *link);

/* While frames may be leaving, silence ends the link much sooner. */
void dct_link_set_sending(struct link *link, bool sending);

/* A request or reply waits while much is unsent; a frame is dropped; the rest never waits. */
void dct_link_send(struct link *link, enum wire_type type, const void *head, size_t head_length,
		   const void *data, size_t length);

/* NULL if there is none now. The caller frees it. */
struct message *dct_link_take(struct link *link, enum link_queue queue);
size_t dct_link_queued(struct link *link, enum link_queue queue);

uint64_t dct_link_drops(struct link *link, unsigned int port);
void dct_link_clear_drops(struct link *link);

/* Sleeps until ready_fd is signalled, which it clears. Returns 0 or -EINTR. */
int dct_link_wait(struct link *link, uint64_t until_ns);

#endif
