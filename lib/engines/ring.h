/* SPDX-License-Identifier: GPL-2.0 */
/* A packet socket's receive ring: every frame that reaches one port, with the kernel's time. */
#ifndef LIB_ENGINES_RING_H
#define LIB_ENGINES_RING_H

#include "engines/engine.h"

#define RING_TAG_SIZE 4

struct ring {
	int fd; /* readable when there are frames */
	uint8_t *memory;
	unsigned int block_count;
	unsigned int next_block;
	uint64_t taken;	 /* frames passed on */
	uint64_t queued; /* these two as of the last dct_ring_count() */
	uint64_t dropped;
};

struct ring_frame {
	uint8_t *data;
	uint32_t length;
	uint64_t realtime_ns;
	uint32_t tag; /* the type and TCI of a VLAN tag that was removed, or 0 */
};

/* Shows packet socket @fd all that the device receives. Returns 0 or -errno. */
int dct_tap_bind(int fd, int ifindex);

/* Returns 0 or -errno. */
int dct_ring_open(struct ring *ring, const struct port *port);
void dct_ring_close(struct ring *ring);

/* Passes on the frames of the next block, and returns false if the kernel has not filled one. */
bool dct_ring_read(struct ring *ring, void (*handler)(struct ring_frame *frame, void *context),
		   void *context);

void dct_ring_count(struct ring *ring);

/* Puts a removed tag back into the frame, which needs room before it, as the ring keeps. */
void dct_ring_restore_tag(struct ring_frame *frame);

#endif
