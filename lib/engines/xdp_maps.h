/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that the xdp engine shares with its BPF programs. */
#ifndef LIB_ENGINES_XDP_MAPS_H
#define LIB_ENGINES_XDP_MAPS_H

#include <datapath/base.h>

/*
 * A trial's tables lie in one arena, so that the programs need not be loaded again for each. The
 * verifier wants entries of one size, so the arena is an array of pages. An object is found by its
 * offset, and one that starts near the end of a page runs on into the page's margin.
 */
#define XDP_PAGE_SHIFT	20
#define XDP_PAGE_SIZE	(1U << XDP_PAGE_SHIFT)
#define XDP_PAGE_MARGIN (24 * 1024)

_Static_assert(sizeof(struct dct_group) <= XDP_PAGE_MARGIN, "the largest object fits the margin");

struct xdp_page {
	__u8 bytes[XDP_PAGE_SIZE + XDP_PAGE_MARGIN];
};

/* Offsets in the arena. Each CPU has its own counts, followed by its own groups. */
struct xdp_receiver {
	__u64 blocks;
	__u64 flows;
	__u64 windows;
	__u64 cpus;
	__u32 cpu_size;
	__u32 block_count;
};

struct xdp_control {
	struct dct_params params;
	__u64 start_ns;
	__u64 skew;
	__u64 events; /* an offset */
	__u32 counting;
	__u32 listening;
	struct xdp_receiver receivers[DCT_PORTS_MAX]; /* by port */
	__u64 event_count;
};

static __always_inline __u64 xdp_counts_offset(const struct xdp_receiver *receiver, __u32 cpu)
{
	return receiver->cpus + (__u64)cpu * receiver->cpu_size;
}

static __always_inline __u64 xdp_group_offset(const struct xdp_receiver *receiver, __u32 cpu,
					      __u32 group)
{
	return xdp_counts_offset(receiver, cpu) + sizeof(struct dct_receiver_counts) +
	       group * sizeof(struct dct_group);
}

/* Somebody else's frame, on its way to the user's thread. Only @length bytes of @data travel. */
struct xdp_letter {
	__u64 time_ns;
	__u32 tag; /* as in struct ring_frame */
	__u16 port;
	__u16 length;
	__u8 data[DCT_LENGTH_MAX + 4]; /* a power of two */
};

#endif
