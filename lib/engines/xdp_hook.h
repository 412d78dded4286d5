/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the xdp engine's programs, and attaching one to each analysed port. */
#ifndef LIB_ENGINES_XDP_HOOK_H
#define LIB_ENGINES_XDP_HOOK_H

#include "engines/engine.h"

/* From the fastest to the one that every kernel has. */
enum xdp_hook_kind {
	XDP_HOOK_DRIVER, /* native XDP */
	XDP_HOOK_TCX,
	XDP_HOOK_TAP, /* a packet socket's filter, which cannot keep frames from the stack */
	XDP_HOOK_KINDS,
};

struct xdp_hooks {
	struct xdp_bpf *maps; /* a skeleton without programs, whose maps the others share */
	struct xdp_loaded *loaded;
	bool lacks_tcx;
	int control_fd; /* these three belong to @maps */
	int arenas_fd;
	int inbox_fd;
};

/* @hooks starts as zeros. Returns 0 or -errno, and -EPERM if this user may not use BPF. */
int dct_xdp_hooks_init(struct xdp_hooks *hooks);
void dct_xdp_hooks_uninit(struct xdp_hooks *hooks);

/* Returns a descriptor, closing which detaches the program, or -errno. */
int dct_xdp_attach(struct xdp_hooks *hooks, const struct port *port, enum xdp_hook_kind *kind);

/* Gives a NIC that was reset for XDP the time to get its link back. */
void dct_xdp_await_carrier(const struct port *port);

#endif
