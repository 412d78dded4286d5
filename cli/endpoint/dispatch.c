// SPDX-License-Identifier: GPL-2.0
#include "endpoint/dispatch.h"
#include "bench/rig.h"

static void dispatch_frame(const struct dctest_frame *frame, void *context)
{
	const struct rig *rig = context;

	for (struct subscriber *each = rig->subscribers; each; each = each->next) {
		if (each->frame)
			each->frame(each->context, frame);
	}
}

int rig_subscribe(struct rig *rig, struct subscriber *subscriber)
{
	int err = dctest_set_frame_handler(rig->tester, dispatch_frame, rig);

	if (err)
		return library_failure(rig->tester, err);
	subscriber->next = rig->subscribers;
	rig->subscribers = subscriber;
	return 0;
}

void rig_unsubscribe(struct rig *rig, struct subscriber *subscriber)
{
	struct subscriber **link = &rig->subscribers;

	while (*link && *link != subscriber)
		link = &(*link)->next;
	if (!*link)
		return;
	*link = subscriber->next;
	if (!rig->subscribers)
		dctest_set_frame_handler(rig->tester, NULL, NULL);
}

int dispatch_timers(struct rig *rig, uint64_t now_ns, uint64_t *until_ns)
{
	for (struct subscriber *each = rig->subscribers; each; each = each->next) {
		if (each->due_ns && each->due_ns <= now_ns) {
			int err;

			each->due_ns = 0;
			err = each->timer(each->context, now_ns);
			if (err)
				return err;
		}
		if (each->due_ns && each->due_ns < *until_ns)
			*until_ns = each->due_ns;
	}
	return 0;
}
