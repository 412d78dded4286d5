/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Signatures bear a time that all hosts of a trial share. A skew is what one host adds to its clock
 * for that: an offset in the 40 bits that a signature keeps, and above them a rate in units of
 * 2^-32. Being one word, it can be replaced while senders and BPF programs read it.
 */
#ifndef DATAPATH_SKEW_H
#define DATAPATH_SKEW_H

#include <datapath/signature.h>

#define DP_SKEW_RATE_SHIFT 32

/* Only the low 40 bits of the result have a meaning, so the product may wrap. */
static __always_inline __u64 dp_skew_at(__u64 skew, __u64 now_ns)
{
	__u64 rate = (__s64)skew >> DP_TIME_BITS;

	return skew + ((now_ns >> 8) * rate >> (DP_SKEW_RATE_SHIFT - 8));
}

/* Puts the time of sending on the receiver's own clock. */
static __always_inline void dp_skew_undo(struct dp_signature *signature, __u64 skew, __u64 now_ns)
{
	__u64 both = signature->flow_and_time;

	signature->flow_and_time = (both & ~DP_TIME_MASK) |
				   ((both - dp_skew_at(skew, now_ns)) & DP_TIME_MASK);
}

#endif
