// SPDX-License-Identifier: GPL-2.0
/*
 * Hardware timestamps of sampled frames. Both ends tell such a frame by its flow and sequence
 * number, so nothing marks it on the wire. Each end logs its own stamp; user space pairs them.
 */
#include <linux/errqueue.h>
#include <linux/net_tstamp.h>
#include <net/sock.h>

#include "receive.h"
#include "stamps.h"

/* Holds the stamps of the largest ring, on a NIC that can stamp all of it. */
#define ERROR_QUEUE_BYTES SZ_8M

/* One of each run of a flow's frames, in a pseudorandom place that no pattern in the load meets. */
static bool is_sampled(const struct stamps *stamps, u32 flow_id, u32 sequence)
{
	u32 one_in = stamps->one_in[flow_id >> DCT_BLOCK_SHIFT], mask = one_in - 1;

	return one_in && !((sequence ^ dp_random((u64)flow_id << 32, sequence & ~mask)) & mask);
}

/* Returns the entry's index, which is beyond the log if that is full. */
static u64 stamps_log(struct stamps *stamps, struct dct_stamp stamp)
{
	u64 index = atomic64_fetch_inc(&stamps->count);

	stamp.time_ns = ktime_get_ns();
	if (index < stamps->log_size)
		stamps->log[index] = stamp;
	return index;
}

void dctest_stamps_collect(struct stamps *stamps)
{
	struct sk_buff *report;

	while ((report = sock_dequeue_err_skb(stamps->socket->sk))) {
		u32 index = SKB_EXT_ERR(report)->ee.ee_data;

		if (index < stamps->log_size && skb_hwtstamps(report)->hwtstamp)
			stamps->log[index].stamp_ns = skb_hwtstamps(report)->hwtstamp;
		consume_skb(report);
	}
}

void dctest_stamps_ask(struct stamps *stamps, u16 port, const struct dp_frame *frame,
		       struct sk_buff *skb)
{
	const struct dct_stream *stream = &frame->template->spec;
	u32 flow_id = stream->first_flow_id + frame->flow;
	u64 index;

	if (!stream->stamp_one_in || !is_sampled(stamps, flow_id, frame->sequence))
		return;

	dctest_stamps_collect(stamps);
	index = stamps_log(stamps, (struct dct_stamp){ .flow_id = flow_id,
						       .sequence = frame->sequence,
						       .port = port,
						       .length = skb->len,
						       .kind = DCT_EVENT_SENT });
	if (index >= stamps->log_size)
		return;

	/* A driver may keep the frame after the module has gone, so nothing in it leads back here. */
	sock_hold(stamps->socket->sk);
	skb->sk = stamps->socket->sk;
	skb->destructor = sock_efree;
	skb_shinfo(skb)->tskey = index;
	__sock_tx_timestamp(SOF_TIMESTAMPING_TX_HARDWARE, &skb_shinfo(skb)->tx_flags);
}

static ktime_t receive_stamp(struct sk_buff *skb)
{
	if (skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP_NETDEV)
		return netdev_get_tstamp(skb->dev, skb_hwtstamps(skb), false);
	return skb_hwtstamps(skb)->hwtstamp;
}

void dctest_stamps_receive(struct stamps *stamps, u16 port, const struct dp_signature *signature,
			   struct sk_buff *skb)
{
	u32 flow_id = dp_signature_flow(signature), sequence = dp_signature_sequence(signature);

	if (is_sampled(stamps, flow_id, sequence))
		stamps_log(stamps, (struct dct_stamp){ .stamp_ns = receive_stamp(skb),
						       .flow_id = flow_id,
						       .sequence = sequence,
						       .port = port,
						       .length = dctest_frame_length(skb),
						       .kind = DCT_EVENT_RECEIVED });
}

/* Only the streams that a lane has were validated. */
static void stamps_note_lane(struct stamps *stamps, const struct dp_program *program,
			     const struct dct_lane *lane)
{
	for (u32 i = 0; i < lane->streams.count; i++) {
		const struct dct_stream *stream = &program->streams[lane->streams.first + i];
		u32 first = stream->first_flow_id >> DCT_BLOCK_SHIFT;
		u32 last = (stream->first_flow_id + stream->flows - 1) >> DCT_BLOCK_SHIFT;

		if (stream->stamp_one_in)
			memset32(&stamps->one_in[first], stream->stamp_one_in, last - first + 1);
		cond_resched();
	}
}

int dctest_stamps_create(struct trial *trial)
{
	const struct dp_program *program = &trial->program;
	struct stamps *stamps;
	int err;

	if (!program->params->stamp_log_size)
		return 0;
	stamps = dctest_trial_allocate(trial, sizeof(*stamps), NUMA_NO_NODE);
	if (!stamps)
		return -ENOMEM;
	trial->stamps = stamps;
	stamps->log_size = program->params->stamp_log_size;
	stamps->log = dctest_trial_allocate(trial, stamps->log_size * sizeof(*stamps->log),
					    NUMA_NO_NODE);
	if (!stamps->log)
		return -ENOMEM;

	/* It is never bound and sends nothing, so any family and namespace would do. */
	err = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &stamps->socket);
	if (err)
		return err == -ENFILE || err == -ENOBUFS ? -ENOMEM : err;
	stamps->socket->sk->sk_tsflags = SOF_TIMESTAMPING_OPT_ID | SOF_TIMESTAMPING_OPT_TSONLY;
	stamps->socket->sk->sk_rcvbuf = ERROR_QUEUE_BYTES;

	for (u32 i = 0; i < program->lengths[DCT_TABLE_LANES]; i++)
		stamps_note_lane(stamps, program, &program->lanes[i]);
	return 0;
}

void dctest_stamps_free(struct stamps *stamps)
{
	if (!stamps)
		return;
	if (stamps->socket)
		sock_release(stamps->socket);
	kvfree(stamps->log);
	kvfree(stamps);
}
