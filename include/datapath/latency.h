/* SPDX-License-Identifier: GPL-2.0 */
/* Latency, jitter and arrival times: of a flow, and their distributions in a group. */
#ifndef DATAPATH_LATENCY_H
#define DATAPATH_LATENCY_H

#include <datapath/base.h>

#define DP_BIN_BITS 6

static __always_inline __u64 dp_bin_of(__u64 latency_ns)
{
	__u32 shift = dp_log2(latency_ns | 1 << DP_BIN_BITS) - DP_BIN_BITS;

	return (shift << DP_BIN_BITS) + (latency_ns >> shift);
}

static inline __u64 dp_bin_start(__u32 bin)
{
	__u32 shift = bin >> DP_BIN_BITS ? (bin >> DP_BIN_BITS) - 1 : 0;

	return (__u64)(bin - (shift << DP_BIN_BITS)) << shift;
}

static __always_inline void dp_flow_time(struct dct_flow *flow, __u64 now_ns, __s64 latency_ns)
{
	if (dp_likely(flow->received)) {
		__s64 change = latency_ns - flow->latency_last_ns;

		flow->jitter_sum_ns += change < 0 ? -change : change;
		if (dp_unlikely((__s64)(now_ns - flow->last_ns) > (__s64)flow->longest_gap_ns))
			flow->longest_gap_ns = now_ns - flow->last_ns;
		if (dp_unlikely(latency_ns < flow->latency_min_ns))
			flow->latency_min_ns = latency_ns;
		if (dp_unlikely(latency_ns > flow->latency_max_ns))
			flow->latency_max_ns = latency_ns;
	} else {
		flow->first_ns = now_ns;
		flow->latency_min_ns = latency_ns;
		flow->latency_max_ns = latency_ns;
	}
	flow->received++;
	flow->last_ns = now_ns;
	flow->latency_last_ns = latency_ns;
	flow->latency_sum_ns += latency_ns;
}

static __always_inline void dp_bucket_add(struct dct_bucket *bucket, __u64 frames,
					  __s64 latency_sum_ns, __s64 latency_min_ns)
{
	if (dp_unlikely(latency_min_ns < bucket->latency_min_ns || !bucket->frames))
		bucket->latency_min_ns = latency_min_ns;
	bucket->frames += frames;
	bucket->latency_sum_ns += latency_sum_ns;
}

static __always_inline void dp_group_add(struct dct_group *group, __u64 bucket, __s64 latency_ns)
{
	__u64 bin = dp_bin_of(latency_ns);

	/* A latency has 40 bits, so only a negative one is beyond the last bin. */
	if (dp_likely(bin < DCT_BINS))
		group->histogram[bin]++;
	else
		group->negative++;
	dp_bucket_add(&group->buckets[dp_min(bucket, DCT_BUCKETS - 1)], 1, latency_ns, latency_ns);
}

static inline void dp_bucket_merge(struct dct_bucket *total, const struct dct_bucket *part)
{
	if (part->frames)
		dp_bucket_add(total, part->frames, part->latency_sum_ns, part->latency_min_ns);
}

static inline void dp_group_merge(struct dct_group *total, const struct dct_group *part)
{
	total->negative += part->negative;
	for (__u32 i = 0; i < DCT_BINS; i++)
		total->histogram[i] += part->histogram[i];
	for (__u32 i = 0; i < DCT_BUCKETS; i++)
		dp_bucket_merge(&total->buckets[i], &part->buckets[i]);
	dp_bucket_merge(&total->marked, &part->marked);
}

#endif
