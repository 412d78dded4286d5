/* SPDX-License-Identifier: GPL-2.0 */
/* Frames, and the things that hold them for a while: lists, delay lines and wires. */
#ifndef MODEL_FRAME_H
#define MODEL_FRAME_H

#include <stddef.h>

#include "model/events.h"

/* The model's own figures, so that it cannot share a mistake with what it tests. */
#define FRAME_FCS	       4
#define FRAME_PREAMBLE_AND_GAP 20
#define FRAME_LENGTH_MIN       60

#define POOL_STEP    64
#define POOL_CLASSES 260

struct frame {
	struct frame *next;
	uint64_t due_ps; /* at the end of the delay line that it is in */
	uint32_t length; /* without the FCS */
	uint16_t ingress;
	uint8_t egress; /* while it waits at its input */
	bool bad_fcs;
	uint8_t bytes[]; /* and POOL_STEP more that may be scribbled on */
};

/* Frames are used again, so memory is allocated only while the number in flight grows. */
struct pool {
	struct frame *unused[POOL_CLASSES];
	struct slab *slabs;
};

void pool_grow(struct pool *pool, unsigned int class);
/* Frees all frames, wherever they are. */
void pool_release(struct pool *pool);

static inline struct frame *frame_get(struct pool *pool, uint32_t length)
{
	unsigned int class = length / POOL_STEP;
	struct frame *frame;

	if (!pool->unused[class])
		pool_grow(pool, class);
	frame = pool->unused[class];
	pool->unused[class] = frame->next;
	frame->length = length;
	frame->bad_fcs = false;
	return frame;
}

static inline void frame_put(struct pool *pool, struct frame *frame)
{
	frame->next = pool->unused[frame->length / POOL_STEP];
	pool->unused[frame->length / POOL_STEP] = frame;
}

struct frame *frame_copy(struct pool *pool, const struct frame *frame);

static inline uint32_t frame_size(const struct frame *frame)
{
	return frame->length + FRAME_FCS;
}

static inline bool frame_is_errored(const struct frame *frame)
{
	return frame->bad_fcs || frame->length < FRAME_LENGTH_MIN;
}

struct fifo {
	struct frame *head;
	struct frame *tail;
	uint64_t frames;
	uint64_t bytes;
};

static inline void fifo_push(struct fifo *fifo, struct frame *frame)
{
	frame->next = NULL;
	*(fifo->head ? &fifo->tail->next : &fifo->head) = frame;
	fifo->tail = frame;
	fifo->frames++;
	fifo->bytes += frame_size(frame);
}

static inline struct frame *fifo_pop(struct fifo *fifo)
{
	struct frame *frame = fifo->head;

	fifo->head = frame->next;
	fifo->frames--;
	fifo->bytes -= frame_size(frame);
	return frame;
}

/* Hands frames on in order, none before its time. */
struct delay_line {
	struct timer timer;
	struct fifo fifo;
	void (*deliver)(void *context, struct frame *frame);
	void *context;
};

void delay_line_init(struct delay_line *line, struct events *events,
		     void (*deliver)(void *context, struct frame *frame), void *context);

static inline void delay_line_add(struct delay_line *line, struct frame *frame, uint64_t due_ps)
{
	frame->due_ps = due_ps;
	fifo_push(&line->fifo, frame);
	if (line->fifo.head == frame)
		timer_set(&line->timer, due_ps);
}

/* One direction of a cable of no length. */
struct wire {
	struct delay_line line;
	struct server server;
	uint64_t byte_length;
	bool delivers_at_first_bit;
};

/* From a frame's first bit to its last. */
static inline uint64_t wire_frame_ps(const struct wire *wire, const struct frame *frame)
{
	return frame_size(frame) * wire->byte_length >> SERVER_SHIFT;
}

/* The frame follows those already given. */
void wire_send(struct wire *wire, struct frame *frame);

#endif
