/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_TRIAL_H
#define DCTEST_TRIAL_H

#include <datapath/program.h>

#include "port.h"

#define TRIAL_MESSAGE_SIZE 112

enum trial_state {
	TRIAL_WRITABLE,
	TRIAL_BROKEN, /* could not be armed */
	TRIAL_ARMED,
	TRIAL_STARTED, /* the senders may have ended */
	TRIAL_FINISHED,
};

struct trial {
	struct session *session;
	enum trial_state state;
	u64 start_ns;
	size_t memory_left; /* for dctest_trial_allocate() */
	DECLARE_BITMAP(ports_used, DCT_PORTS_MAX);

	struct lane **lanes; /* by index in the program; NULL for those left to others */
	struct list_head senders;
	atomic_t senders_running;
	struct lane *obeying[DCT_PORTS_MAX]; /* each port's list of lanes that pause frames hold */

	struct receiver **receivers; /* likewise */
	struct arrivals __percpu *arrivals;

	struct dct_event *events;
	atomic64_t event_count;
	struct stamps *stamps; /* NULL without hardware timestamps */

	spinlock_t failure_lock; /* guards the next two: a sender can fail at any time */
	int error;
	char message[TRIAL_MESSAGE_SIZE];

	struct dp_program program;
};

/* These are called with the session's lock held. */
int dctest_trial_create(struct session *session, const u32 *lengths,
			struct netlink_ext_ack *extack);
void dctest_trial_discard(struct session *session);
int dctest_trial_write(struct trial *trial, enum dct_table table, u32 first, const void *data,
		       size_t size, struct netlink_ext_ack *extack);
int dctest_trial_arm(struct trial *trial, bool partial, struct netlink_ext_ack *extack);
void dctest_trial_start(struct trial *trial, u64 start_ns);
void dctest_trial_finish(struct trial *trial);

/* Zeroed memory of a size that the user chose, for kvfree(); or NULL. */
void *dctest_trial_allocate(struct trial *trial, size_t size, int node);

/* Fails and finishes @trial, which may be NULL, if it is using @port. */
void dctest_trial_abort(struct trial *trial, const struct port *port, int error, const char *why);

/* Makes all senders end. Only the first failure is kept. */
void dctest_trial_fail(struct trial *trial, const struct port *port, int error, const char *why);

/* Fails @trial if @port's number of queues has changed since it was armed. */
static inline void dctest_trial_watch_queues(struct trial *trial, const struct port *port)
{
	if (unlikely(dctest_port_queues(port) != port->queues))
		dctest_trial_fail(trial, port, -ECANCELED, "had its number of queues changed");
}

static inline void dctest_trial_log(struct trial *trial, struct dct_event event)
{
	u64 index = atomic64_fetch_inc(&trial->event_count);

	if (index < trial->program.params->log_size)
		trial->events[index] = event;
}

#endif
