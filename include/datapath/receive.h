/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checking and counting a received frame. An engine calls in turn:
 *
 *	dp_recognise()	which leaves everybody else's frames alone
 *	dp_expect()	with the receiver's block for the flow
 *	dp_receive()	with the flow's state, to which it ensures one CPU at a time
 */
#ifndef DATAPATH_RECEIVE_H
#define DATAPATH_RECEIVE_H

#include <datapath/latency.h>
#include <datapath/sequence.h>
#include <datapath/signature.h>

struct dp_arrival {
	struct dp_signature signature;
	__u32 slot;
	__u16 group;
	__u16 length; /* set by the engine: the whole frame's, with any tag that was stripped */
	bool corrupted;
	bool marked;
};

/*
 * How the engine reads @length bytes at @offset after the Ethernet header: it returns them in
 * place, or in @scratch, or NULL if it cannot.
 */
#define DP_PEEK(name) const __u8 *(name)(void *frame, __u32 offset, __u32 length, __u8 *scratch)

/* For a frame in one piece, given by what follows its Ethernet header. */
static __always_inline DP_PEEK(dp_peek_in_place)
{
	const __u8 *bytes = (const __u8 *)frame + offset;

	/* So that callers need not test it. */
	if (!bytes)
		__builtin_unreachable();
	return bytes;
}

struct dp_payload {
	void *frame;
	__u64 seed;
	__u32 start;
	__u32 length;
};

static __always_inline bool dp_word_intact(const struct dp_payload *payload, DP_PEEK(*peek),
					   __u32 word)
{
	__u8 scratch[8] __dp_scratch;
	const __u8 *bytes = peek(payload->frame, payload->start + word * 8, 8, scratch);

	return bytes && dp_payload_matches(bytes, word * 8, payload->length, payload->seed);
}

/* The BPF verifier would follow every round of this loop, so that program brings its own. */
#ifdef DP_OWN_PAYLOAD_LOOP
static bool dp_words_intact(const struct dp_payload *payload, DP_PEEK(*peek), __u32 words);
#else
static __always_inline bool dp_words_intact(const struct dp_payload *payload, DP_PEEK(*peek),
					    __u32 words)
{
	__u64 differences = 0;
	__u8 scratch[8] __dp_scratch;

	/* Only the last word can be a part of one. */
#pragma GCC unroll 4
	for (size_t word = 0; word + 1 < words; word++) {
		const __u8 *bytes = peek(payload->frame, payload->start + word * 8, 8, scratch);

		if (!bytes)
			return false;
		differences |= dp_load64(bytes) ^ dp_payload_word(payload->seed, word);
	}
	return !differences && dp_word_intact(payload, peek, words - 1);
}
#endif

/*
 * Headers may grow and shrink on the way, so it is the payload whose length is checked: it must
 * begin as far before the signature as it did when sent.
 */
static __always_inline bool dp_payload_intact(const struct dct_params *params, DP_PEEK(*peek),
					      void *frame, __u32 end, __u32 length)
{
	const struct dp_payload payload = { frame, params->seed, end - length, length };

	return length <= end &&
	       dp_words_intact(&payload, peek, params->flags & DCT_VERIFY ? (length + 7) / 8 : 1);
}

/* Measured back from the payload, the mark's place does not move with tags and tunnels. */
static __always_inline bool dp_marked(const struct dct_params *params, DP_PEEK(*peek), void *frame,
				      __u32 end, __u32 payload_length)
{
	__u32 distance = payload_length + params->mark_distance;
	const __u8 *byte;
	__u8 scratch;

	if (distance > end)
		return false;
	byte = peek(frame, end - distance, 1, &scratch);
	return byte && (*byte & params->mark_bits) == params->mark_bits;
}

/* True if a signature ends @trailer bytes before the end of the frame. */
static __always_inline bool dp_signed_at(const struct dct_params *params, DP_PEEK(*peek),
					 void *frame, __u32 length, __u32 trailer,
					 struct dp_arrival *arrival)
{
	__u32 start = length - trailer - DCT_SIGNATURE_SIZE;
	__u8 scratch[DCT_SIGNATURE_SIZE] __dp_scratch;
	const __u8 *bytes;

	if (dp_unlikely(length < trailer + DCT_SIGNATURE_SIZE))
		return false;
	bytes = peek(frame, start, sizeof(scratch), scratch);
	if (dp_unlikely(!bytes || !dp_signature_read(&arrival->signature, params->key, bytes)))
		return false;

	arrival->corrupted = arrival->signature.payload_length &&
			     !dp_payload_intact(params, peek, frame, start,
						arrival->signature.payload_length);
	arrival->marked = dp_unlikely(params->mark_bits) &&
			  dp_marked(params, peek, frame, start, arrival->signature.payload_length);
	return true;
}

/* True if the @length bytes after the Ethernet header are one of this trial's frames. */
static __always_inline bool dp_recognise(const struct dct_params *params, DP_PEEK(*peek),
					 void *frame, __u32 length, struct dp_arrival *arrival)
{
	for (__u32 i = 0; i < params->trailer_count && i < DCT_TRAILERS_MAX; i++) {
		if (dp_signed_at(params, peek, frame, length, params->trailers[i], arrival))
			return true;
	}
	return false;
}

static __always_inline __u32 dp_block_of(const struct dp_arrival *arrival)
{
	return dp_signature_flow(&arrival->signature) >> DCT_BLOCK_SHIFT;
}

/* True if the frame belongs at this port. @block is NULL if the receiver has none so high. */
static __always_inline bool dp_expect(const struct dct_block *block, struct dp_arrival *arrival,
				      struct dct_receiver_counts *counts)
{
	__u32 index = dp_signature_flow(&arrival->signature) & ((1 << DCT_BLOCK_SHIFT) - 1);

	if (dp_unlikely(!block || index >= block->flows)) {
		counts->arrived++;
		counts->misdelivered++;
		return false;
	}
	arrival->slot = block->first_slot + index;
	arrival->group = block->group;
	return true;
}

/* The state that one arrival changes. Only the flow and its window are shared between CPUs. */
struct dp_tally {
	struct dct_flow *flow;
	__u64 *window;
	struct dct_group *group;
	struct dct_receiver_counts *counts;
};

static __always_inline void dp_receive(const struct dct_params *params,
				       const struct dp_arrival *arrival,
				       const struct dp_tally *tally, __u64 start_ns, __u64 now_ns)
{
	__s64 latency_ns = dp_signature_age(&arrival->signature, now_ns);
	struct dct_flow *flow = tally->flow;

	tally->counts->arrived++;
	switch (dp_sequence_track(flow, tally->window, params->window_words - 1,
				  dp_signature_sequence(&arrival->signature),
				  now_ns - latency_ns)) {
	case DP_IN_ORDER:
		break;
	case DP_AFTER_GAP:
		tally->counts->sequence_gaps++;
		break;
	case DP_REORDERED:
		flow->reordered++;
		break;
	case DP_DUPLICATE:
		flow->duplicated++;
		return;
	case DP_TOO_LATE:
		flow->too_late++;
		return;
	}

	if (dp_unlikely(arrival->corrupted))
		flow->corrupted++;
	if (dp_unlikely(arrival->marked))
		dp_bucket_add(&tally->group->marked, 1, latency_ns, latency_ns);
	tally->counts->received++;
	tally->counts->bytes += arrival->length;
	dp_flow_time(flow, now_ns, latency_ns);
	dp_group_add(tally->group, (dp_max(now_ns, start_ns) - start_ns) >> params->bucket_shift,
		     latency_ns);
}

static __always_inline struct dct_event dp_arrival_event(const struct dp_arrival *arrival,
							 __u16 port, __u64 now_ns)
{
	return (struct dct_event){
		.time_ns = now_ns,
		.latency_ns = dp_signature_age(&arrival->signature, now_ns),
		.flow_id = dp_signature_flow(&arrival->signature),
		.sequence = dp_signature_sequence(&arrival->signature),
		.port = port,
		.kind = DCT_EVENT_RECEIVED,
		.is_signed = true,
	};
}

static inline void dp_receiver_counts_merge(struct dct_receiver_counts *total,
					    const struct dct_receiver_counts *part)
{
	total->arrived += part->arrived;
	total->received += part->received;
	total->bytes += part->bytes;
	total->sequence_gaps += part->sequence_gaps;
	total->misdelivered += part->misdelivered;
	total->other_frames += part->other_frames;
	total->dropped += part->dropped;
	total->clock_error_ns = dp_max(total->clock_error_ns, part->clock_error_ns);
}

#endif
