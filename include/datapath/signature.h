/* SPDX-License-Identifier: GPL-2.0 */
/* The signature and the payload, by which a frame is recognised and found whole. */
#ifndef DATAPATH_SIGNATURE_H
#define DATAPATH_SIGNATURE_H

#include <datapath/base.h>

#define DP_TIME_BITS 40
#define DP_TIME_MASK ((1ULL << DP_TIME_BITS) - 1)

/* As on the wire, but in host order. */
struct dp_signature {
	__u64 flow_and_time;
	__u64 sequence_and_check;
	__u16 payload_length;
};

static __always_inline __u32 dp_signature_flow(const struct dp_signature *signature)
{
	return signature->flow_and_time >> DP_TIME_BITS;
}

static __always_inline __u32 dp_signature_sequence(const struct dp_signature *signature)
{
	return signature->sequence_and_check >> 32;
}

/* Right across the wrap of the time, for up to 549 s either way. */
static __always_inline __s64 dp_signature_age(const struct dp_signature *signature, __u64 now_ns)
{
	return (__s64)((now_ns - signature->flow_and_time) << (64 - DP_TIME_BITS)) >>
	       (64 - DP_TIME_BITS);
}

static __always_inline __u32 dp_signature_check(__u64 key, __u64 flow_and_time, __u32 sequence,
						__u16 payload_length)
{
	__u64 x = (flow_and_time ^ key) * DP_ODD_A;

	return ((x ^ x >> 32) + ((__u64)sequence << 16 | payload_length)) * DP_ODD_B >> 32;
}

static __always_inline void dp_signature_make(struct dp_signature *signature, __u64 key,
					      __u32 flow_id, __u32 sequence, __u64 now_ns,
					      __u16 payload_length)
{
	__u64 flow_and_time = (__u64)flow_id << DP_TIME_BITS | (now_ns & DP_TIME_MASK);

	signature->flow_and_time = flow_and_time;
	signature->sequence_and_check = (__u64)sequence << 32 |
					dp_signature_check(key, flow_and_time, sequence,
							   payload_length);
	signature->payload_length = payload_length;
}

static __always_inline void dp_signature_write(const struct dp_signature *signature, __u8 *bytes)
{
	dp_store64(bytes, signature->flow_and_time);
	dp_store64(bytes + 8, signature->sequence_and_check);
	dp_store16(bytes + 16, signature->payload_length);
}

/* False if @bytes were not signed with @key. */
static __always_inline bool dp_signature_read(struct dp_signature *signature, __u64 key,
					      const __u8 *bytes)
{
	signature->flow_and_time = dp_load64(bytes);
	signature->sequence_and_check = dp_load64(bytes + 8);
	signature->payload_length = bytes[16] << 8 | bytes[17];

	return (__u32)signature->sequence_and_check ==
	       dp_signature_check(key, signature->flow_and_time, dp_signature_sequence(signature),
				  signature->payload_length);
}

/* Half the work of dp_random(), since --verify needs one for every eight bytes. */
static __always_inline __u64 dp_payload_word(__u64 seed, __u64 index)
{
	__u64 x = seed + (index + 1) * DP_ODD_A;

	return dp_network64((x ^ x >> 32) * DP_ODD_B);
}

/* Every frame's payload is a beginning of the same pseudorandom bytes. */
static inline void dp_payload_fill(__u8 *payload, __u32 length, __u64 seed)
{
	for (__u32 offset = 0; offset < length; offset += 8)
		dp_store64(payload + offset, dp_payload_word(seed, offset / 8));
}

/* Compares the 8 @bytes at @offset, a multiple of 8, as far as they are within @length. */
static __always_inline bool dp_payload_matches(const __u8 *bytes, __u32 offset, __u32 length,
					       __u64 seed)
{
	__u64 difference = dp_load64(bytes) ^ dp_payload_word(seed, offset / 8);

	if (length - offset < 8)
		difference >>= 8 * (8 - (length - offset));
	return !difference;
}

#endif
