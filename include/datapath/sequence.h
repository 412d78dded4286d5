/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling new frames from reordered ones (RFC 4737) and from duplicates.
 *
 * A flow's window is a ring of bits, one for each recent sequence number, set while that frame is
 * missing. A flow that has lost nothing never touches it.
 */
#ifndef DATAPATH_SEQUENCE_H
#define DATAPATH_SEQUENCE_H

#include <datapath/base.h>

enum dp_order {
	DP_IN_ORDER,
	DP_AFTER_GAP,
	DP_REORDERED,
	DP_DUPLICATE,
	DP_TOO_LATE,
};

/* Marks the numbers from @from up to @to as missing, and forgets those that they replace. */
static __always_inline void dp_window_skip(__u64 *window, __u32 word_mask, __u64 from, __u64 to)
{
	__u64 last = to / 64;

	for (__u32 back = 0; back <= word_mask && back < DCT_WINDOW_WORDS_MAX; back++) {
		__u64 *word = &window[(last - back) & word_mask];
		__u64 missing = back ? ~0ULL : (1ULL << to % 64) - 1;

#ifdef __bpf__
		/* Or the loop's test becomes "!=", whose end the verifier of Linux 6.1 misses. */
		asm volatile("" : "+r"(back));
#endif
		if (last - back == from / 64) {
			__u64 earlier = (1ULL << from % 64) - 1;

			*word = (*word & earlier) | (missing & ~earlier);
			return;
		}
		*word = missing;
	}
}

static __always_inline enum dp_order dp_window_claim(__u64 *window, __u32 word_mask, __u64 next,
						     __u64 behind)
{
	__u64 number = next - behind;
	__u64 bit = 1ULL << number % 64;
	__u64 *word = &window[number / 64 & word_mask];

	if (behind > next || (next - 1) / 64 - number / 64 > word_mask)
		return DP_TOO_LATE;
	if (!(*word & bit))
		return DP_DUPLICATE;
	*word &= ~bit;
	return DP_REORDERED;
}

/*
 * After 2^31 frames lost in a row, which takes over a second, a new frame's number looks like an
 * old one's. Only its time tells them apart.
 */
static __always_inline bool dp_after_long_outage(const struct dct_flow *flow, __u32 behind,
						 __u64 sent_ns)
{
	__u64 last_sent_ns = flow->last_ns - flow->latency_last_ns;

	return behind > 1U << 24 && (__s64)(sent_ns - last_sent_ns) > 1000000000;
}

/* @sequence is the low 32 bits of the frame's number; @word_mask is the window's words less 1. */
static __always_inline enum dp_order dp_sequence_track(struct dct_flow *flow, __u64 *window,
						       __u32 word_mask, __u32 sequence,
						       __u64 sent_ns)
{
	__u64 next = flow->next_sequence;
	__u32 ahead = sequence - (__u32)next;

	if (dp_likely(!ahead)) {
		if (dp_unlikely(next % 64 == 0) && flow->last_loss_ns)
			window[next / 64 & word_mask] = 0;
		flow->next_sequence = next + 1;
		return DP_IN_ORDER;
	}

	if (ahead >= 1U << 31 && next && !dp_after_long_outage(flow, -ahead, sent_ns))
		return dp_window_claim(window, word_mask, next, -ahead);

	dp_window_skip(window, word_mask, next, next + ahead);
	flow->next_sequence = next + ahead + 1;
	flow->last_loss_ns = sent_ns ?: 1;
	return DP_AFTER_GAP;
}

#endif
