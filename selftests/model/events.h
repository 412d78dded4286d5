/* SPDX-License-Identifier: GPL-2.0 */
/* Virtual time. It is kept in picoseconds, since a frame lasts 1.68 ns at 400 Gbit/s. */
#ifndef MODEL_EVENTS_H
#define MODEL_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#include "tester.h"

#define PSEC_PER_NSEC 1000ULL
#define PSEC_PER_SEC  1000000000000ULL
#define NEVER	      UINT64_MAX

struct timer {
	struct events *events;
	uint64_t at_ps;
	unsigned int place; /* in the heap */
	/* Must set its timer again, if only to NEVER. */
	void (*fire)(struct timer *timer);
};

struct events {
	uint64_t now_ps;
	bool attention; /* the tester has something to see, which ends events_run() */
	struct heap_entry *heap;
	unsigned int count;
};

void timer_init(struct timer *timer, struct events *events, void (*fire)(struct timer *timer));

/* A time in the past is taken as now. Timers of one moment fire in an order that never varies. */
void timer_set(struct timer *timer, uint64_t at_ps);

/* Advances to @until_ps, but stops early for attention or after @budget events. */
void events_run(struct events *events, uint64_t until_ps, unsigned int budget);
void events_release(struct events *events);

/* Something that does one job at a time. Lengths have 16 binary places, so that rates are exact. */
struct server {
	uint64_t free_ps;
	uint32_t fraction;
};

#define SERVER_SHIFT 16

/* The length of one job at @per_second on a clock that is @slow_ppm slow; 0 for a rate of 0. */
uint64_t server_length(double per_second, unsigned int slow_ppm);

/* Returns when the job begins. */
static inline uint64_t server_take(struct server *server, uint64_t now_ps, uint64_t length)
{
	uint64_t start_ps;

	if (now_ps > server->free_ps)
		*server = (struct server){ .free_ps = now_ps };
	start_ps = server->free_ps;
	length += server->fraction;
	server->free_ps += length >> SERVER_SHIFT;
	server->fraction = length & ((1 << SERVER_SHIFT) - 1);
	return start_ps;
}

#endif
