// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/frame.h"
#include "util/alloc.h"

#define SLAB_FRAMES 64

struct slab {
	struct slab *next;
};

void pool_grow(struct pool *pool, unsigned int class)
{
	size_t size = sizeof(struct frame) + (class + 2) * POOL_STEP;
	struct slab *slab = xcalloc(1, sizeof(*slab) + SLAB_FRAMES * size);

	slab->next = pool->slabs;
	pool->slabs = slab;
	for (size_t i = 0; i < SLAB_FRAMES; i++) {
		struct frame *frame = (void *)((char *)(slab + 1) + i * size);

		frame->length = class * POOL_STEP;
		frame_put(pool, frame);
	}
}

void pool_release(struct pool *pool)
{
	for (struct slab *slab = pool->slabs, *next; slab; slab = next) {
		next = slab->next;
		free(slab);
	}
}

struct frame *frame_copy(struct pool *pool, const struct frame *frame)
{
	return memcpy(frame_get(pool, frame->length), frame, sizeof(*frame) + frame->length);
}

static void delay_line_fire(struct timer *timer)
{
	struct delay_line *line = container_of(timer, struct delay_line, timer);
	struct frame *frame = fifo_pop(&line->fifo);

	timer_set(timer, line->fifo.head ? line->fifo.head->due_ps : NEVER);
	line->deliver(line->context, frame);
}

void delay_line_init(struct delay_line *line, struct events *events,
		     void (*deliver)(void *context, struct frame *frame), void *context)
{
	*line = (struct delay_line){ .deliver = deliver, .context = context };
	timer_init(&line->timer, events, delay_line_fire);
}

void wire_send(struct wire *wire, struct frame *frame)
{
	uint64_t slot = (frame_size(frame) + FRAME_PREAMBLE_AND_GAP) * wire->byte_length;
	uint64_t due_ps = server_take(&wire->server, wire->line.timer.events->now_ps, slot);

	if (!wire->delivers_at_first_bit)
		due_ps += wire_frame_ps(wire, frame);
	delay_line_add(&wire->line, frame, due_ps);
}
