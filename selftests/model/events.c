// SPDX-License-Identifier: GPL-2.0
/* Timers are few and stay in the heap for good, so that an event costs one sift. */
#include <math.h>
#include <stdlib.h>

#include "model/events.h"
#include "util/alloc.h"

struct heap_entry {
	uint64_t at_ps;
	struct timer *timer;
};

static void put(struct heap_entry *heap, unsigned int place, struct heap_entry entry)
{
	heap[place] = entry;
	entry.timer->place = place;
}

void timer_init(struct timer *timer, struct events *events, void (*fire)(struct timer *timer))
{
	*timer = (struct timer){ .events = events, .at_ps = NEVER, .fire = fire };
	events->heap = xreallocarray(events->heap, events->count + 2, sizeof(*events->heap));
	put(events->heap, events->count++, (struct heap_entry){ NEVER, timer });
	/* So that every child has a sibling. */
	events->heap[events->count] = (struct heap_entry){ NEVER, NULL };
}

void timer_set(struct timer *timer, uint64_t at_ps)
{
	const struct events *events = timer->events;
	unsigned int place = timer->place, child;
	struct heap_entry *heap = events->heap;

	if (at_ps < events->now_ps)
		at_ps = events->now_ps;
	timer->at_ps = at_ps;

	for (; place && heap[(place - 1) / 2].at_ps > at_ps; place = (place - 1) / 2)
		put(heap, place, heap[(place - 1) / 2]);
	for (; (child = 2 * place + 1) < events->count; place = child) {
		child += heap[child + 1].at_ps < heap[child].at_ps;
		if (heap[child].at_ps >= at_ps)
			break;
		put(heap, place, heap[child]);
	}
	put(heap, place, (struct heap_entry){ at_ps, timer });
}

void events_run(struct events *events, uint64_t until_ps, unsigned int budget)
{
	for (events->attention = false; budget && !events->attention; budget--) {
		struct timer *timer = events->heap[0].timer;

		if (timer->at_ps > until_ps) {
			events->now_ps = until_ps;
			return;
		}
		events->now_ps = timer->at_ps;
		timer->fire(timer);
	}
}

void events_release(struct events *events)
{
	free(events->heap);
}

uint64_t server_length(double per_second, unsigned int slow_ppm)
{
	if (!per_second)
		return 0;
	return llround(ldexp(PSEC_PER_SEC / per_second * (1 + slow_ppm / 1e6), SERVER_SHIFT));
}
