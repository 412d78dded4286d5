/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Buffers for frames. Over a software device a frame often comes back in the buffer that it left
 * in, on the same CPU; a few of those are kept there for the next batch. Bottom halves are off.
 */
#ifndef DCTEST_BUFFER_H
#define DCTEST_BUFFER_H

#include <linux/netdevice.h>
#include <uapi/dctest.h>

struct spare_buffers {
	u32 count;
	u32 size; /* of each */
	struct sk_buff *skbs[DCT_BATCH_MAX];
};

DECLARE_PER_CPU(struct spare_buffers, dctest_spare_buffers);

struct sk_buff *dctest_buffer_allocate(u32 size);

/* At the module's exit. */
void dctest_buffers_free(void);

/* memset() would be a string instruction or a call, and either takes longer to start. */
static __always_inline void clear_words(void *start, size_t size)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < size / sizeof(u64); i++)
		WRITE_ONCE(((u64 *)start)[i], 0);
	__builtin_memset(start + round_down(size, sizeof(u64)), 0, size % sizeof(u64));
}

/*
 * An skb whose head, shared info included, has @size bytes; or NULL. A spare one is cleared as far
 * as build_skb() clears a new one. The caller sets data, tail and the header offsets.
 */
static __always_inline struct sk_buff *dctest_buffer_get(u32 size)
{
	struct spare_buffers *spare = this_cpu_ptr(&dctest_spare_buffers);
	struct sk_buff *skb;

	if (unlikely(!spare->count || spare->size != size))
		return dctest_buffer_allocate(size);

	skb = spare->skbs[--spare->count];
	clear_words(skb_shinfo(skb), offsetof(struct skb_shared_info, dataref));
	clear_words(skb, offsetof(struct sk_buff, tail));
	skb->head_frag = 1;
	skb->alloc_cpu = raw_smp_processor_id();
	return skb;
}

/* True if freeing @skb would do nothing but release its own memory and a page fragment. */
static __always_inline bool dctest_buffer_is_plain(const struct sk_buff *skb)
{
	return skb->head_frag && !skb->cloned && !skb->fclone && !skb->pfmemalloc &&
	       !skb->pp_recycle && !skb_has_extensions((struct sk_buff *)skb) && !skb_shared(skb) &&
	       !skb->destructor && !skb->_skb_refdst && !skb_nfct(skb) && !skb_is_nonlinear(skb) &&
	       !skb_shinfo(skb)->nr_frags && !skb_shinfo(skb)->flags;
}

static __always_inline void dctest_buffer_put(struct sk_buff *skb)
{
	struct spare_buffers *spare = this_cpu_ptr(&dctest_spare_buffers);

	/* A NIC's driver wants its own pages back. */
	if (likely(!skb->dev->dev.parent && spare->count < DCT_BATCH_MAX &&
		   skb_end_offset(skb) == SKB_WITH_OVERHEAD(spare->size) &&
		   dctest_buffer_is_plain(skb)))
		spare->skbs[spare->count++] = skb;
	else
		napi_consume_skb(skb, 1);
}

#endif
