/* SPDX-License-Identifier: GPL-2.0 */
/* Shares the tester's one frame handler among protocols. rig_wait() serves them and their timers. */
#ifndef ENDPOINT_DISPATCH_H
#define ENDPOINT_DISPATCH_H

#include <dctest/dctest.h>

/* Both functions are optional and may send, but neither may wait, subscribe or unsubscribe. */
struct subscriber {
	void (*frame)(void *context, const struct dctest_frame *frame);
	/* Called once when due_ns has come. It may set that again. A failure ends the wait. */
	int (*timer)(void *context, uint64_t now_ns);
	void *context;
	uint64_t due_ns; /* 0: never */
	struct subscriber *next;
};

struct rig;

/* @subscriber stays where it is until it is unsubscribed or the rig is closed. */
int rig_subscribe(struct rig *rig, struct subscriber *subscriber);
void rig_unsubscribe(struct rig *rig, struct subscriber *subscriber);

/* For rig_wait(): runs the timers that are due, and brings @until_ns forward to the next. */
int dispatch_timers(struct rig *rig, uint64_t now_ns, uint64_t *until_ns);

#endif
