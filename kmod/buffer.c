// SPDX-License-Identifier: GPL-2.0
#include "buffer.h"

DEFINE_PER_CPU(struct spare_buffers, dctest_spare_buffers);

static void spare_buffers_free(struct spare_buffers *spare)
{
	while (spare->count)
		consume_skb(spare->skbs[--spare->count]);
}

struct sk_buff *dctest_buffer_allocate(u32 size)
{
	struct spare_buffers *spare = this_cpu_ptr(&dctest_spare_buffers);
	struct sk_buff *skb;
	void *head;

	if (size > PAGE_SIZE)
		return alloc_skb(SKB_WITH_OVERHEAD(size), GFP_ATOMIC | __GFP_NOWARN);

	if (unlikely(spare->size != size)) {
		spare_buffers_free(spare);
		spare->size = size;
	}
	head = napi_alloc_frag_align(size, SMP_CACHE_BYTES);
	if (unlikely(!head))
		return NULL;
	skb = napi_build_skb(head, size);
	if (unlikely(!skb))
		skb_free_frag(head);
	return skb;
}

void dctest_buffers_free(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		spare_buffers_free(per_cpu_ptr(&dctest_spare_buffers, cpu));
}
