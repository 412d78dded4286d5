/* SPDX-License-Identifier: GPL-2.0 */
/* A trial's receivers, in the memory where the BPF programs count. */
#ifndef LIB_ENGINES_XDP_ARENA_H
#define LIB_ENGINES_XDP_ARENA_H

#include "engines/runtime.h"
#include "engines/xdp_hook.h"
#include "engines/xdp_maps.h"

struct xdp_arena {
	const struct xdp_hooks *hooks;
	struct xdp_control *control;
	struct xdp_page *pages; /* kept for the next trial */
	uint32_t page_count;
	int fd;
	unsigned int cpus;
};

/* These three return 0 or -errno. @arena starts as zeros. */
int dct_xdp_arena_init(struct xdp_arena *arena, const struct xdp_hooks *hooks);

/* Takes the receivers on @engine's ports, and starts counting. */
int dct_xdp_arena_load(struct xdp_arena *arena, const struct dp_program *program,
		       const struct engine *engine);

/* On return no program is counting any more. Does nothing the second time. */
int dct_xdp_arena_finish(struct xdp_arena *arena);

void dct_xdp_arena_uninit(struct xdp_arena *arena);

/* As an engine's read(). @runtime has the lanes, and the log of what they sent. */
void dct_xdp_arena_read(const struct xdp_arena *arena, const struct runtime *runtime,
			enum dct_counters counters, uint32_t owner, uint32_t first, uint32_t count,
			void *to);

#endif
