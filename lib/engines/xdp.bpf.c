// SPDX-License-Identifier: GPL-2.0
/* The xdp engine's receiver: one body behind three hooks. All run with bottom halves off. */
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <stddef.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define DP_OWN_PAYLOAD_LOOP
#include <datapath/receive.h>

#include "engines/xdp_maps.h"
#include <datapath/skew.h>

#define TAG_SIZE 4

/* The most that bpf_loop() allows. It outlasts a holder whose virtual CPU loses a time slice. */
#define LOCK_TRIES (1 << 23)

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct xdp_control);
} controls SEC(".maps");

struct arena {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE | BPF_F_INNER_MAP);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct xdp_page));
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct arena);
} arenas SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 21);
} inbox SEC(".maps");

/* A letter is too large for the stack. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct xdp_letter);
} drafts SEC(".maps");

/* Port numbers by ifindex. This map alone is not shared, since it holds for one namespace. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, DCT_PORTS_MAX);
	__type(key, __u32);
	__type(value, __u32);
} ports SEC(".maps");

struct frame {
	void *context;
	bool is_xdp; /* a constant, so that each program calls only its own helpers */
	__u32 ifindex;
	__u32 length;
	__u32 tag;
	__u32 port;
};

static __always_inline void *first_entry(void *map)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(map, &key);
}

static __always_inline void *arena_at(void *arena, __u64 offset)
{
	__u32 number = offset >> XDP_PAGE_SHIFT;
	struct xdp_page *page = bpf_map_lookup_elem(arena, &number);

	/* The verifier allows atomic operations only where it knows the alignment. */
	return page ? &page->bytes[offset & (XDP_PAGE_SIZE - sizeof(__u64))] : NULL;
}

static __always_inline DP_PEEK(peek_xdp)
{
	return bpf_xdp_load_bytes(frame, DP_ETHERNET_SIZE + offset, scratch, length) ? NULL
										     : scratch;
}

static __always_inline DP_PEEK(peek_skb)
{
	return bpf_skb_load_bytes(frame, DP_ETHERNET_SIZE + offset, scratch, length) ? NULL
										     : scratch;
}

struct payload_loop {
	struct dp_payload payload;
	__u64 intact;
};

static long check_xdp_word(__u32 word, struct payload_loop *loop)
{
	if (dp_word_intact(&loop->payload, peek_xdp, word))
		return 0;
	loop->intact = false;
	return 1;
}

static long check_skb_word(__u32 word, struct payload_loop *loop)
{
	if (dp_word_intact(&loop->payload, peek_skb, word))
		return 0;
	loop->intact = false;
	return 1;
}

static __always_inline bool dp_words_intact(const struct dp_payload *payload, DP_PEEK(*peek),
					    __u32 words)
{
	struct payload_loop loop = { *payload, true };

	if (words == 1)
		return dp_word_intact(payload, peek, 0);
	return bpf_loop(words, peek == peek_xdp ? check_xdp_word : check_skb_word, &loop, 0) >= 0 &&
	       loop.intact;
}

struct lock_attempt {
	struct dct_flow *flow;
	__u64 held;
};

static long try_lock(__u32 tries, struct lock_attempt *attempt)
{
	if (__sync_lock_test_and_set(&attempt->flow->lock, 1))
		return 0;
	attempt->held = true;
	return 1;
}

/* A BPF spin lock can be neither in mapped memory nor held across calls. */
static __always_inline bool flow_lock(struct dct_flow *flow)
{
	struct lock_attempt attempt = { flow, false };

	if (dp_likely(!__sync_lock_test_and_set(&flow->lock, 1)))
		return true;
	bpf_loop(LOCK_TRIES, try_lock, &attempt, 0);
	return attempt.held;
}

static __always_inline void flow_unlock(struct dct_flow *flow)
{
	__sync_lock_test_and_set(&flow->lock, 0);
}

static __always_inline void log_arrival(struct xdp_control *control, void *arena,
					const struct dp_arrival *arrival, __u16 port, __u64 now_ns)
{
	__u64 index = __sync_fetch_and_add(&control->event_count, 1);
	struct dct_event *event;

	if (index >= control->params.log_size)
		return;
	event = arena_at(arena, control->events + index * sizeof(*event));
	if (event)
		*event = dp_arrival_event(arrival, port, now_ns);
}

/*
 * Returns false if the frame could not be counted. The function is global so that the verifier
 * goes through it once, and not once for each way in which a frame can be recognised.
 */
__noinline int count_arrival(struct dp_arrival *arrival, __u64 port,
			     struct dct_receiver_counts *counts)
{
	struct xdp_control *control = first_entry(&controls);
	struct dp_tally tally = { .counts = counts };
	const struct xdp_receiver *receiver;
	const struct dct_block *block = NULL;
	void *arena = first_entry(&arenas);
	struct dct_params params;
	__u64 now_ns;

	if (!arrival || !counts || !control || !arena || port >= DCT_PORTS_MAX)
		return false;
	receiver = &control->receivers[port];
	if (dp_block_of(arrival) < receiver->block_count)
		block = arena_at(arena, receiver->blocks + dp_block_of(arrival) * sizeof(*block));
	if (!dp_expect(block, arrival, counts))
		return true;

	params = control->params;
	tally.flow = arena_at(arena, receiver->flows + arrival->slot * sizeof(*tally.flow));
	tally.window = arena_at(arena, receiver->windows +
					       arrival->slot * sizeof(__u64) * params.window_words);
	tally.group = arena_at(arena, xdp_group_offset(receiver, bpf_get_smp_processor_id(),
						       arrival->group));
	if (!tally.flow || !tally.window || !tally.group || !flow_lock(tally.flow))
		return false;

	/* This changes nothing, but shows the verifier how long a window can be. */
	params.window_words = ((params.window_words - 1) & (DCT_WINDOW_WORDS_MAX - 1)) + 1;
	/* Under the lock, so that a flow's arrivals are in order of time. */
	now_ns = bpf_ktime_get_ns();
	dp_skew_undo(&arrival->signature, control->skew, now_ns);
	dp_receive(&params, arrival, &tally, control->start_ns, now_ns);
	flow_unlock(tally.flow);

	if (dp_unlikely(params.flags & DCT_LOG_RECEIVED))
		log_arrival(control, arena, arrival, port, now_ns);
	return true;
}

/* Returns false for a frame that is not the trial's. */
static __always_inline bool take(const struct xdp_control *control, const struct frame *frame)
{
	struct dp_arrival arrival = { .length = frame->length + (frame->tag ? TAG_SIZE : 0) };
	const struct xdp_receiver *receiver = &control->receivers[frame->port];
	void *arena = first_entry(&arenas);
	struct dct_receiver_counts *counts;

	if (!arena)
		return false;
	counts = arena_at(arena, xdp_counts_offset(receiver, bpf_get_smp_processor_id()));
	if (!counts)
		return false;

	if (!dp_recognise(&control->params, frame->is_xdp ? peek_xdp : peek_skb, frame->context,
			  frame->length - DP_ETHERNET_SIZE, &arrival)) {
		counts->other_frames++;
		return false;
	}
	if (!count_arrival(&arrival, frame->port, counts))
		counts->dropped++;
	return true;
}

static __always_inline void post(const struct frame *frame)
{
	struct xdp_letter *letter = first_entry(&drafts);
	__u64 length = frame->length;

	if (!letter || length > DCT_LENGTH_MAX)
		return;
	/* For the verifier, which forgets a comparison if the compiler spills the value. */
	barrier_var(length);
	length = (length - 1) % sizeof(letter->data) + 1;
	if (frame->is_xdp ? bpf_xdp_load_bytes(frame->context, 0, letter->data, length)
			  : bpf_skb_load_bytes(frame->context, 0, letter->data, length))
		return;
	letter->time_ns = bpf_ktime_get_ns();
	letter->tag = frame->tag;
	letter->port = frame->port;
	letter->length = length;
	bpf_ringbuf_output(&inbox, letter, offsetof(struct xdp_letter, data) + length, 0);
}

/* Returns true if the frame was the trial's, and so need go no further. */
static __always_inline bool receive(struct frame *frame)
{
	__u32 ifindex = frame->ifindex;
	const __u32 *port = bpf_map_lookup_elem(&ports, &ifindex);
	const struct xdp_control *control = first_entry(&controls);

	if (!port || !control || frame->length < DP_ETHERNET_SIZE)
		return false;
	frame->port = *port % DCT_PORTS_MAX;
	if (dp_likely(control->counting && take(control, frame)))
		return true;
	if (control->listening)
		post(frame);
	return false;
}

static __always_inline bool receive_skb(struct __sk_buff *skb)
{
	struct frame frame = { .context = skb, .ifindex = skb->ifindex, .length = skb->len };

	if (skb->vlan_present)
		frame.tag = (__u32)bpf_ntohs(skb->vlan_proto) << 16 | skb->vlan_tci;
	return receive(&frame);
}

SEC("xdp.frags")
int dctest_driver(struct xdp_md *xdp)
{
	struct frame frame = {
		.context = xdp,
		.is_xdp = true,
		.ifindex = xdp->ingress_ifindex,
		.length = bpf_xdp_get_buff_len(xdp),
	};

	return receive(&frame) ? XDP_DROP : XDP_PASS;
}

SEC("tc")
int dctest_tcx(struct __sk_buff *skb)
{
	return receive_skb(skb) ? TC_ACT_SHOT : TC_ACT_UNSPEC;
}

/* Its socket is given nothing. */
SEC("socket")
int dctest_tap(struct __sk_buff *skb)
{
	receive_skb(skb);
	return 0;
}

char program_license[] SEC("license") = "GPL";
