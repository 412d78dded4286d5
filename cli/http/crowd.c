// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "http/crowd.h"
#include "http/reply.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"

#define MAX_EVENTS	64
#define STARTS_PER_TURN 16
#define TICK_NS		(5 * NSEC_PER_MSEC)

enum member_state {
	CLOSED,
	CONNECTING,
	ASKING,
	OPEN,
	CLOSING
};

struct member {
	int fd;
	enum member_state state;
	uint64_t start_ns;
	unsigned int retransmitted; /* before this wave */
	struct reply reply;
};

struct run {
	struct crowd *crowd;
	struct wave *wave;
	unsigned int next, oldest; /* members start in order, and so time out in order */
	unsigned int pending;
	uint64_t start_ns, last_start_ns;
};

int crowd_create(struct crowd *crowd, const struct target *target, unsigned int size)
{
	*crowd = (struct crowd){ .target = target, .size = size };
	crowd->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (crowd->epoll_fd < 0)
		return fail(EXIT_UNMEASURED, "cannot set up epoll: %s", strerror(errno));
	crowd->members = xcalloc(size, sizeof(*crowd->members));
	return 0;
}

void crowd_destroy(struct crowd *crowd)
{
	for (unsigned int i = 0; i < crowd->size; i++)
		if (crowd->members[i].state != CLOSED)
			socket_abort(crowd->members[i].fd);
	close(crowd->epoll_fd);
	free(crowd->members);
}

static bool is_pending(const struct member *member)
{
	return member->state != CLOSED && member->state != OPEN;
}

static unsigned int retransmissions(const struct member *member)
{
	socklen_t length = sizeof(struct tcp_info);
	struct tcp_info info = {};

	getsockopt(member->fd, IPPROTO_TCP, TCP_INFO, &info, &length);
	return info.tcpi_total_retrans;
}

static void settle(struct run *run, struct member *member, bool succeeded)
{
	if (succeeded && run->wave->strict)
		succeeded = retransmissions(member) == member->retransmitted;
	run->pending--;
	run->wave->failed += !succeeded;
	if (succeeded && member->state == ASKING) {
		member->state = OPEN;
		run->crowd->open++;
		return;
	}
	if (succeeded)
		close(member->fd);
	else
		socket_abort(member->fd);
	member->state = CLOSED;
}

static void await(struct run *run, struct member *member, int operation, uint32_t events)
{
	struct epoll_event event = { .events = events | EPOLLONESHOT, .data.ptr = member };

	if (!epoll_ctl(run->crowd->epoll_fd, operation, member->fd, &event))
		return;
	run->wave->shortage = true;
	settle(run, member, false);
}

static void ask(struct run *run, struct member *member)
{
	const struct request *request = &run->crowd->target->request;

	member->state = ASKING;
	reply_begin(&member->reply, false);
	if (send(member->fd, request->bytes, request->length, MSG_NOSIGNAL) ==
	    (ssize_t)request->length)
		await(run, member, EPOLL_CTL_MOD, EPOLLIN);
	else
		settle(run, member, false);
}

static void open_member(struct run *run, struct member *member)
{
	member->fd = socket_connect(&run->crowd->target->site);
	member->retransmitted = 0;
	if (member->fd < 0) {
		run->wave->shortage |= is_shortage(member->fd);
		run->wave->failed++;
		run->pending--;
		return;
	}
	member->state = CONNECTING;
	await(run, member, EPOLL_CTL_ADD, EPOLLOUT);
}

static void start(struct run *run, struct member *member)
{
	run->last_start_ns = monotonic_ns();
	member->start_ns = run->last_start_ns;
	run->wave->started++;
	run->pending++;
	if (run->wave->kind == WAVE_OPEN) {
		open_member(run, member);
		return;
	}
	run->crowd->open--;
	member->retransmitted = retransmissions(member);
	if (run->wave->kind == WAVE_ASK) {
		ask(run, member);
		return;
	}
	member->state = CLOSING;
	shutdown(member->fd, SHUT_WR);
	await(run, member, EPOLL_CTL_MOD, EPOLLIN);
}

static void read_member(struct run *run, struct member *member)
{
	char bytes[16384];
	ssize_t length = recv(member->fd, bytes, sizeof(bytes), 0);
	bool again = length < 0 && errno == EAGAIN;

	if (member->state == CLOSING && !again) {
		if (!length)
			timing_add(&run->wave->timing, monotonic_ns() - member->start_ns);
		settle(run, member, !length);
	} else if (!again && (length <= 0 || reply_feed(&member->reply, bytes, length))) {
		settle(run, member, false);
	} else if (!again && member->reply.complete) {
		settle(run, member, member->reply.status == 200);
	} else {
		await(run, member, EPOLL_CTL_MOD, EPOLLIN);
	}
}

static void handle(struct run *run, struct member *member)
{
	if (member->state != CONNECTING) {
		read_member(run, member);
	} else if (socket_error(member->fd)) {
		settle(run, member, false);
	} else {
		timing_add(&run->wave->timing, monotonic_ns() - member->start_ns);
		ask(run, member);
	}
}

/* Returns how long there is nothing to start. */
static uint64_t start_due(struct run *run)
{
	enum member_state wanted = run->wave->kind == WAVE_OPEN ? CLOSED : OPEN;
	const struct wave *wave = run->wave;

	if (wave->failed && wave->kind != WAVE_ASK)
		run->next = run->crowd->size;
	for (unsigned int started = 0; run->next < run->crowd->size; run->next++) {
		struct member *member = &run->crowd->members[run->next];
		double early_ns;

		if (member->state != wanted)
			continue;
		early_ns = 1e9 * wave->started / wave->rate -
			   (double)(monotonic_ns() - run->start_ns);
		if (wave->window && run->pending >= wave->window)
			break;
		if (early_ns > 0)
			return fmin(early_ns, TICK_NS);
		if (started++ == STARTS_PER_TURN)
			return 0;
		start(run, member);
	}
	return TICK_NS;
}

static void expire(struct run *run)
{
	for (; run->oldest < run->next; run->oldest++) {
		struct member *member = &run->crowd->members[run->oldest];

		if (!is_pending(member))
			continue;
		if (monotonic_ns() - member->start_ns < run->wave->timeout_ns)
			break;
		settle(run, member, false);
	}
}

static int run_wave(void *context)
{
	struct run *run = context;

	run->start_ns = monotonic_ns();
	while (run->next < run->crowd->size || run->pending) {
		struct timespec wait = timespec_of(start_due(run));
		struct epoll_event events[MAX_EVENTS];
		int count = epoll_pwait2(run->crowd->epoll_fd, events, MAX_EVENTS, &wait, NULL);

		if (interrupted())
			return -EINTR;
		for (int i = 0; i < count; i++)
			handle(run, events[i].data.ptr);
		/* An answer that has come but is not yet read is not late. */
		if (count < MAX_EVENTS)
			expire(run);
	}
	return 0;
}

int crowd_run(struct crowd *crowd, struct wave *wave)
{
	struct run run = { .crowd = crowd, .wave = wave };
	int err = site_call(&crowd->target->site, run_wave, &run);

	wave->offered_rate = wave->rate;
	if (wave->started > 1)
		wave->offered_rate = fmin(wave->rate,
					  1e9 * (wave->started - 1) /
						  (double)(run.last_start_ns - run.start_ns));
	return err;
}
