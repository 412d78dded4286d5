// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engines/senders.h"
#include "host/clock.h"
#include "remote/link.h"

/* Silence is counted in beats, so that a stall of this machine is not blamed on the other. */
#define BEAT_NS	       (100 * NSEC_PER_MSEC)
#define BEATS_SENDING  15
#define BEATS_IDLE     100
#define BEATS_GREETING 600

#define INPUT_SIZE (sizeof(struct wire_header) + WIRE_MESSAGE_MAX)
#define BANNER_MAX (64 * 1024UL)

/* Frames must not delay a heartbeat for long, nor fill the queue that replies need. */
#define OUTPUT_FRAMES_MAX (1UL << 20)
#define OUTPUT_CALLS_MAX  (4UL << 20)
#define OUTPUT_MAX	  (8UL << 20)
#define QUEUED_FRAMES_MAX (4UL << 20)
#define QUEUED_MAX	  (16UL << 20)

static void end_locked(struct link *link, int err, const char *why)
{
	if (link->error)
		return;
	snprintf(link->why, sizeof(link->why), "%s", why);
	__atomic_store_n(&link->error, err, __ATOMIC_RELEASE);
	pthread_cond_broadcast(&link->drained);
	eventfd_write(link->ready_fd, 1);
	eventfd_write(link->kick_fd, 1);
}

void dct_link_fail(struct link *link, int err, const char *fmt, ...)
{
	char why[sizeof(link->why)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(why, sizeof(why), fmt, args);
	va_end(args);
	pthread_mutex_lock(&link->lock);
	end_locked(link, err, why);
	pthread_mutex_unlock(&link->lock);
}

int dct_link_error(struct link *link)
{
	return __atomic_load_n(&link->error, __ATOMIC_ACQUIRE);
}

void dct_link_set_sending(struct link *link, bool sending)
{
	pthread_mutex_lock(&link->lock);
	link->sending = sending;
	pthread_mutex_unlock(&link->lock);
}

static size_t unsent(const struct link *link)
{
	return link->output_end - link->output_start;
}

/* After an error the reader finds out the rest, and may yet get the other side's last words. */
static void flush_locked(struct link *link)
{
	const uint8_t *bytes = link->output + link->output_start;
	ssize_t written = send(link->out_fd, bytes, unsent(link), MSG_NOSIGNAL);

	if (written < 0 && errno == ENOTSOCK)
		written = write(link->out_fd, bytes, unsent(link));
	if (written < 0 && errno != EAGAIN && errno != EINTR)
		written = (ssize_t)unsent(link);
	if (written > 0) {
		link->output_start += written;
		pthread_cond_broadcast(&link->drained);
	}
}

static void append_locked(struct link *link, const void *bytes, size_t length)
{
	if (!length || link->error)
		return;
	if (link->output_start &&
	    (!unsent(link) || link->output_end + length > link->output_size)) {
		memmove(link->output, link->output + link->output_start, unsent(link));
		link->output_end -= link->output_start;
		link->output_start = 0;
	}
	if (link->output_end + length > link->output_size) {
		size_t size = 2 * (link->output_end + length);
		uint8_t *grown = unsent(link) < OUTPUT_MAX ? realloc(link->output, size) : NULL;

		if (!grown) {
			end_locked(link, -ENOBUFS, "does not read what it is sent");
			return;
		}
		link->output = grown;
		link->output_size = size;
	}
	memcpy(link->output + link->output_end, bytes, length);
	link->output_end += length;
}

static void drop_locked(struct link *link, const void *bytes, size_t length)
{
	struct wire_frame head = {};

	memcpy(&head, bytes, dp_min(length, sizeof(head)));
	link->drops[head.port % DCTEST_PORTS_MAX]++;
}

uint64_t dct_link_drops(struct link *link, unsigned int port)
{
	uint64_t drops;

	pthread_mutex_lock(&link->lock);
	drops = link->drops[port];
	pthread_mutex_unlock(&link->lock);
	return drops;
}

void dct_link_clear_drops(struct link *link)
{
	pthread_mutex_lock(&link->lock);
	memset(link->drops, 0, sizeof(link->drops));
	pthread_mutex_unlock(&link->lock);
}

void dct_link_send(struct link *link, enum wire_type type, const void *head, size_t head_length,
		   const void *data, size_t length)
{
	const struct wire_header header = { type, head_length + length };
	bool is_call = type == WIRE_REQUEST || type == WIRE_REPLY, was_idle;

	pthread_mutex_lock(&link->lock);
	while (is_call && !link->error && unsent(link) > OUTPUT_CALLS_MAX)
		pthread_cond_wait(&link->drained, &link->lock);
	was_idle = !unsent(link);
	if (type == WIRE_FRAME && unsent(link) >= OUTPUT_FRAMES_MAX) {
		drop_locked(link, head, head_length);
	} else {
		append_locked(link, &header, sizeof(header));
		append_locked(link, head, head_length);
		append_locked(link, data, length);
	}
	link->spoke = true;
	if (was_idle && !link->error) {
		flush_locked(link);
		if (unsent(link))
			eventfd_write(link->kick_fd, 1);
	}
	pthread_mutex_unlock(&link->lock);
}

struct message *dct_link_take(struct link *link, enum link_queue queue)
{
	struct message *message;

	pthread_mutex_lock(&link->lock);
	message = link->queues[queue];
	if (message) {
		if (link->queued_bytes > QUEUED_MAX)
			eventfd_write(link->kick_fd, 1);
		link->queued_bytes -= sizeof(*message) + message->length;
		link->queue_lengths[queue]--;
		link->queues[queue] = message->next;
		if (!message->next)
			link->queue_ends[queue] = &link->queues[queue];
	}
	pthread_mutex_unlock(&link->lock);
	return message;
}

size_t dct_link_queued(struct link *link, enum link_queue queue)
{
	size_t length;

	pthread_mutex_lock(&link->lock);
	length = link->queue_lengths[queue];
	pthread_mutex_unlock(&link->lock);
	return length;
}

int dct_link_wait(struct link *link, uint64_t until_ns)
{
	struct timespec left = dct_clock_left(until_ns);
	eventfd_t signals;

	if (ppoll(&(struct pollfd){ link->ready_fd, POLLIN, 0 }, 1, &left, NULL) < 0)
		return -EINTR;
	eventfd_read(link->ready_fd, &signals);
	return 0;
}

static void enqueue(struct link *link, const struct wire_header *header, const uint8_t *data)
{
	bool is_call = header->type == WIRE_REQUEST || header->type == WIRE_REPLY;
	enum link_queue queue = is_call ? LINK_CALLS : LINK_EVENTS;
	struct message *message = malloc(sizeof(*message) + header->length);

	pthread_mutex_lock(&link->lock);
	if (!message) {
		end_locked(link, -ENOMEM, "sent more than there is memory for");
	} else if (header->type == WIRE_FRAME && link->queued_bytes > QUEUED_FRAMES_MAX) {
		drop_locked(link, data, header->length);
		free(message);
	} else {
		*message = (struct message){ .type = header->type, .length = header->length };
		memcpy(message->data, data, header->length);
		*link->queue_ends[queue] = message;
		link->queue_ends[queue] = &message->next;
		link->queue_lengths[queue]++;
		link->queued_bytes += sizeof(*message) + message->length;
		eventfd_write(link->ready_fd, 1);
	}
	pthread_mutex_unlock(&link->lock);
}

/* These two return the bytes that they have used, and 0 if more are needed. */
static size_t parse_message(struct link *link, const uint8_t *bytes, size_t length)
{
	struct wire_header header;

	if (length < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));
	if (header.type > WIRE_ENDED || !(link->ops->types & 1U << header.type) ||
	    header.length > WIRE_MESSAGE_MAX) {
		dct_link_fail(link, -EPROTO, "sent something that is no message");
		return 0;
	}
	if (length - sizeof(header) < header.length)
		return 0;

	if (header.type == WIRE_PROBE || header.type == WIRE_TIME) {
		if (!link->ops->clock_message(link, bytes + sizeof(header), header.length))
			dct_link_fail(link, -EPROTO, "sent an impossible time");
	} else if (header.type != WIRE_BEAT) {
		enqueue(link, &header, bytes + sizeof(header));
	}
	return sizeof(header) + header.length;
}

/* A login script may have printed anything before it. */
static size_t parse_greeting(struct link *link, const uint8_t *bytes, size_t length)
{
	const char *name = link->ops->other_name;
	const uint8_t *start = memmem(bytes, length, name, strlen(name));
	const uint8_t *end = start ? memchr(start, '\n', bytes + length - start) : NULL;
	char own[WIRE_GREETING_SIZE];

	if (!end) {
		if (length > BANNER_MAX)
			dct_link_fail(link, -EPROTO, "is not dctest");
		return 0;
	}
	start += strlen(name);
	dct_wire_version(own);
	if ((size_t)(end - start) != strlen(own) || memcmp(start, own, strlen(own)) != 0) {
		dct_link_fail(link, -EPROTONOSUPPORT,
			      "is version %.*s, and this is %s; use the same on all hosts",
			      (int)dp_min(end - start, WIRE_GREETING_SIZE), start, own);
		return 0;
	}
	__atomic_store_n(&link->greeted, true, __ATOMIC_RELAXED);
	link->ops->tick(link);
	return end + 1 - bytes;
}

static void receive(struct link *link)
{
	ssize_t got = read(link->in_fd, link->input + link->input_length,
			   INPUT_SIZE - link->input_length);
	size_t done = 0, used;

	if (got <= 0) {
		if (!got || (errno != EAGAIN && errno != EINTR))
			dct_link_fail(link, -EPIPE, "closed the connection");
		return;
	}
	link->input_length += got;
	do {
		used = (link->greeted ? parse_message : parse_greeting)(link, link->input + done,
									link->input_length - done);
		done += used;
	} while (used && !dct_link_error(link));
	if (link->greeted)
		link->silent_beats = 0;
	link->input_length -= done;
	if (done)
		memmove(link->input, link->input + done, link->input_length);
}

static void beat(struct link *link)
{
	unsigned int patience;
	bool spoke;

	pthread_mutex_lock(&link->lock);
	patience = !link->greeted ? BEATS_GREETING : link->sending ? BEATS_SENDING : BEATS_IDLE;
	link->silent_beats += link->queued_bytes <= QUEUED_MAX;
	spoke = link->spoke;
	link->spoke = false;
	pthread_mutex_unlock(&link->lock);

	if (link->silent_beats > patience)
		dct_link_fail(link, -ETIMEDOUT, "has been silent for %g s",
			      (double)(patience * BEAT_NS) / NSEC_PER_SEC);
	else if (!spoke && link->greeted)
		dct_link_send(link, WIRE_BEAT, NULL, 0, NULL, 0);
}

static void exchange(struct link *link, uint64_t until_ns)
{
	struct timespec left = dct_clock_left(until_ns);
	struct pollfd fds[3] = { { link->kick_fd, POLLIN, 0 } };
	eventfd_t kicks;

	pthread_mutex_lock(&link->lock);
	fds[1] = (struct pollfd){ link->queued_bytes <= QUEUED_MAX ? link->in_fd : -1, POLLIN, 0 };
	fds[2] = (struct pollfd){ unsent(link) ? link->out_fd : -1, POLLOUT, 0 };
	pthread_mutex_unlock(&link->lock);

	if (ppoll(fds, ARRAY_SIZE(fds), &left, NULL) <= 0)
		return;
	if (fds[1].revents)
		receive(link);
	if (fds[2].revents) {
		pthread_mutex_lock(&link->lock);
		flush_locked(link);
		pthread_mutex_unlock(&link->lock);
	}
	if (fds[0].revents)
		eventfd_read(link->kick_fd, &kicks);
}

static void *link_run(void *context)
{
	uint64_t beat_ns = dct_clock_now() + BEAT_NS;
	struct link *link = context;

	while (!dct_link_error(link)) {
		exchange(link, dp_min(beat_ns, link->greeted ? link->ops->tick(link) : DP_NEVER));
		if (dct_clock_now() >= beat_ns) {
			beat(link);
			beat_ns = dct_clock_now() + BEAT_NS;
		}
	}
	return NULL;
}

static void release(struct link *link)
{
	for (unsigned int queue = 0; queue < LINK_QUEUES; queue++) {
		while (link->queues[queue])
			free(dct_link_take(link, queue));
	}
	close(link->ready_fd);
	close(link->kick_fd);
	free(link->output);
	free(link->input);
}

static bool never_block(int fd)
{
	return !fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

int dct_link_start(struct link *link, const struct link_ops *ops, int in_fd, int out_fd)
{
	char version[WIRE_GREETING_SIZE];
	int err;

	*link = (struct link){
		.ops = ops,
		.in_fd = in_fd,
		.out_fd = out_fd,
		.ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.input = malloc(INPUT_SIZE),
		.queue_ends = { &link->queues[LINK_CALLS], &link->queues[LINK_EVENTS] },
	};
	pthread_mutex_init(&link->lock, NULL);
	pthread_cond_init(&link->drained, NULL);
	if (link->ready_fd < 0 || link->kick_fd < 0 || !link->input || !never_block(in_fd) ||
	    !never_block(out_fd)) {
		err = -errno;
	} else {
		dct_wire_version(version);
		append_locked(link, ops->own_name, strlen(ops->own_name));
		append_locked(link, version, strlen(version));
		append_locked(link, "\n", 1);
		flush_locked(link);
		err = dct_thread_start(&link->thread, -1, link_run, link);
	}
	if (err)
		release(link);
	return err;
}

void dct_link_stop(struct link *link)
{
	dct_link_fail(link, -EPIPE, "was dismissed");
	pthread_join(link->thread, NULL);
	release(link);
}
