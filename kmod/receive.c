// SPDX-License-Identifier: GPL-2.0
/*
 * Checking every frame in the receive path.
 *
 * A frame is recognised at once, but counted with those that follow it in the same poll. That
 * gives the flow's state time to reach the cache, and lets the frames share a clock reading. A
 * tasklet ends the batch when the poll does, so it never spans idle time. The first frame has a
 * reading of its own and the rest get the batch's last, so that latency errs only upwards.
 */
#include <datapath/receive.h>
#include <datapath/skew.h>
#include <linux/bit_spinlock.h>
#include <linux/interrupt.h>

#include "buffer.h"
#include "netlink.h"
#include "receive.h"
#include "send.h"
#include "stamps.h"

struct arrival {
	struct dp_arrival dp;
	struct dct_flow *flow;
	struct receiver *receiver;
};

/* One CPU's, used with bottom halves off. */
struct arrivals {
	struct arrival *next;
	const struct arrival *last; /* with which a batch is full */
	u64 first_ns;
	struct trial *trial;
	struct tasklet_struct tasklet;
	struct arrival entries[DCT_BATCH_MAX];
};

/* A flow keeps to one CPU as a rule, so its lock is all but free. */
static void flow_lock(struct dct_flow *flow) __acquires(bitlock)
{
	bit_spin_lock(0, (unsigned long *)&flow->lock);
}

static void flow_unlock(struct dct_flow *flow) __releases(bitlock)
{
	__bit_spin_unlock(0, (unsigned long *)&flow->lock);
}

/* Counts the arrivals of one flow that follow one another, and returns the one after them. */
static const struct arrival *arrivals_count(struct arrivals *arrivals,
					    const struct arrival *arrival, u64 now_ns, u64 last_ns)
{
	struct receiver *receiver = arrival->receiver;
	struct receiver_cpu *cpu = this_cpu_ptr(receiver->cpus);
	const struct dct_params *params = &receiver->params;
	u64 start_ns = READ_ONCE(arrivals->trial->start_ns);
	const struct dp_tally tally = {
		.flow = arrival->flow,
		.window = receiver->windows + (size_t)arrival->dp.slot * params->window_words,
		.group = &cpu->groups[arrival->dp.group],
		.counts = &cpu->counts,
	};

	if (unlikely(last_ns - arrivals->first_ns > cpu->counts.clock_error_ns))
		cpu->counts.clock_error_ns = last_ns - arrivals->first_ns;

	flow_lock(tally.flow);
	do {
		dp_receive(params, &arrival->dp, &tally, start_ns, now_ns);
		if (unlikely(params->flags & DCT_LOG_RECEIVED))
			dctest_trial_log(arrivals->trial,
					 dp_arrival_event(&arrival->dp, receiver->spec.port,
							  now_ns));
		now_ns = last_ns;
	} while (++arrival < arrivals->next && arrival->flow == tally.flow);
	flow_unlock(tally.flow);
	return arrival;
}

static void arrivals_flush(struct arrivals *arrivals)
{
	const struct arrival *arrival = arrivals->entries;
	u64 now_ns = arrivals->first_ns;
	u64 last_ns = arrivals->next > arrival + 1 ? ktime_get_ns() : now_ns;
	u64 skew = READ_ONCE(arrivals->trial->session->skew);

	for (struct arrival *each = arrivals->entries; unlikely(skew) && each < arrivals->next;
	     each++)
		dp_skew_undo(&each->dp.signature, skew, now_ns);
	for (; arrival < arrivals->next; now_ns = last_ns)
		arrival = arrivals_count(arrivals, arrival, now_ns, last_ns);
	arrivals->next = arrivals->entries;
}

static void arrivals_poll_ended(struct tasklet_struct *tasklet)
{
	arrivals_flush(container_of(tasklet, struct arrivals, tasklet));
}

/* For the first arrival of a batch, and for one that has to be its last. */
static noinline void arrivals_turn(struct arrivals *arrivals, bool last)
{
	if (arrivals->next == arrivals->entries + 1)
		arrivals->first_ns = ktime_get_ns();
	if (last)
		arrivals_flush(arrivals);
	else
		tasklet_schedule(&arrivals->tasklet);
}

/* Looks up a recognised frame, which is in the batch's next place, and keeps it if it belongs. */
static __always_inline void arrivals_add(struct arrivals *arrivals, struct arrival *arrival,
					 struct receiver *receiver, const struct sk_buff *skb)
{
	u32 block = dp_block_of(&arrival->dp);
	struct dct_flow *flow;
	bool last;

	if (!dp_expect(block < receiver->spec.blocks.count ? &receiver->blocks[block] : NULL,
		       &arrival->dp, &this_cpu_ptr(receiver->cpus)->counts))
		return;

	flow = &receiver->flows[arrival->dp.slot];
	__builtin_prefetch(flow, 1);
	__builtin_prefetch(&flow->lock, 1);
	arrival->dp.length = dctest_frame_length(skb);
	arrival->flow = flow;
	arrival->receiver = receiver;
	arrivals->next = arrival + 1;

	/* With another task waiting, the tasklet would run only after it. */
	last = arrival >= arrivals->last || need_resched();
	if (unlikely(last || arrival == arrivals->entries))
		arrivals_turn(arrivals, last);
}

static __always_inline DP_PEEK(peek_paged)
{
	return skb_header_pointer(frame, offset, length, scratch);
}

/* For a frame in pieces, one with another trailer than the first, and anybody else's. */
static noinline bool recognise_slowly(struct receiver *receiver, struct sk_buff *skb,
				      struct dp_arrival *arrival)
{
	if (dp_recognise(&receiver->params, peek_paged, skb, skb->len, arrival)) {
		if (unlikely(skb_is_gso(skb)))
			WRITE_ONCE(receiver->merged, true);
		return true;
	}
	this_cpu_ptr(receiver->cpus)->counts.other_frames++;
	if (skb->protocol == htons(DP_PAUSE_ETHERTYPE))
		dctest_senders_pause(this_cpu_ptr(receiver->arrivals)->trial, receiver->spec.port,
				     skb);
	return false;
}

/* Returns false for a frame that is not the trial's. */
static __always_inline bool receiver_take(struct receiver *receiver, struct sk_buff *skb)
{
	struct arrivals *arrivals = this_cpu_ptr(receiver->arrivals);
	const struct dct_params *params = &receiver->params;
	struct arrival *arrival = arrivals->next;

	if (unlikely(skb_is_nonlinear(skb) ||
		     !dp_signed_at(params, dp_peek_in_place, skb->data, skb->len,
				   params->trailers[0], &arrival->dp)) &&
	    !recognise_slowly(receiver, skb, &arrival->dp))
		return false;
	if (unlikely(receiver->stamps))
		dctest_stamps_receive(receiver->stamps, receiver->spec.port, &arrival->dp.signature,
				      skb);
	arrivals_add(arrivals, arrival, receiver, skb);
	return true;
}

rx_handler_result_t dctest_receive(struct sk_buff **pskb)
{
	struct sk_buff *skb = *pskb;
	struct port *port = rcu_dereference(skb->dev->rx_handler_data);
	struct receiver *receiver = rcu_dereference(port->receiver);

	if (likely(receiver && receiver_take(receiver, skb))) {
		dctest_buffer_put(skb);
		return RX_HANDLER_CONSUMED;
	}
	dctest_netlink_frame(rcu_dereference(skb->dev->rx_handler_data), skb);
	return RX_HANDLER_PASS;
}

static int receiver_allocate(struct trial *trial, struct receiver *receiver)
{
	const struct dct_receiver *spec = &receiver->spec;
	size_t words = (size_t)spec->slots * receiver->params.window_words;
	struct device *parent = receiver->port->dev->dev.parent;
	int node = parent ? dev_to_node(parent) : NUMA_NO_NODE;
	int cpu;

	receiver->flows = dctest_trial_allocate(trial, spec->slots * sizeof(*receiver->flows),
						node);
	receiver->windows = dctest_trial_allocate(trial, words * sizeof(u64), node);
	receiver->cpus = alloc_percpu_gfp(struct receiver_cpu, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!receiver->flows || !receiver->windows || !receiver->cpus)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct dct_group *groups = dctest_trial_allocate(trial,
								 spec->groups * sizeof(*groups),
								 cpu_to_node(cpu));

		if (!groups)
			return -ENOMEM;
		per_cpu_ptr(receiver->cpus, cpu)->groups = groups;
	}
	return 0;
}

static int receiver_create(struct trial *trial, u32 index, struct netlink_ext_ack *extack)
{
	const struct dct_receiver *spec = &trial->program.receivers[index];
	struct port *port = trial->session->ports[spec->port];
	struct receiver *receiver;

	if (!port)
		return 0;
	if (!port->analysed) {
		NL_SET_ERR_MSG(extack,
			       "a receiver is on a port that was not opened to be analysed");
		return -EINVAL;
	}
	for (u32 i = 0; i < index; i++) {
		if (trial->program.receivers[i].port == spec->port) {
			NL_SET_ERR_MSG(extack, "two receivers are on one port");
			return -EINVAL;
		}
	}

	receiver = kzalloc(sizeof(*receiver), GFP_KERNEL_ACCOUNT);
	if (!receiver)
		return -ENOMEM;
	receiver->params = *trial->program.params;
	receiver->spec = *spec;
	receiver->arrivals = trial->arrivals;
	receiver->port = port;
	receiver->stamps = trial->stamps;
	receiver->blocks = &trial->program.blocks[spec->blocks.first];
	trial->receivers[index] = receiver;
	return receiver_allocate(trial, receiver);
}

int dctest_receivers_create(struct trial *trial, struct netlink_ext_ack *extack)
{
	u32 count = trial->program.lengths[DCT_TABLE_RECEIVERS];
	u32 batch = trial->program.params->flags & DCT_CLOCK_PER_FRAME ? 1 : DCT_BATCH_MAX;
	int cpu, err = 0;

	trial->receivers = kcalloc(count, sizeof(struct receiver *), GFP_KERNEL_ACCOUNT);
	trial->arrivals = alloc_percpu_gfp(struct arrivals, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!trial->receivers || !trial->arrivals)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct arrivals *arrivals = per_cpu_ptr(trial->arrivals, cpu);

		arrivals->trial = trial;
		arrivals->next = arrivals->entries;
		arrivals->last = &arrivals->entries[batch - 1];
		tasklet_setup(&arrivals->tasklet, arrivals_poll_ended);
	}
	for (u32 i = 0; !err && i < count; i++)
		err = receiver_create(trial, i, extack);
	return err;
}

static void receivers_publish(struct trial *trial, bool counting)
{
	for (u32 i = 0; i < trial->program.lengths[DCT_TABLE_RECEIVERS]; i++) {
		struct receiver *receiver = trial->receivers[i];

		if (receiver)
			rcu_assign_pointer(receiver->port->receiver, counting ? receiver : NULL);
	}
}

void dctest_receivers_start(struct trial *trial)
{
	receivers_publish(trial, true);
}

void dctest_receivers_stop(struct trial *trial)
{
	int cpu;

	receivers_publish(trial, false);
	synchronize_net();

	/* This waits for a scheduled tasklet to run, which counts the last batch. */
	for_each_possible_cpu(cpu)
		tasklet_kill(&per_cpu_ptr(trial->arrivals, cpu)->tasklet);

	/* Only the last of merged frames was counted, and the rest would look lost. */
	for (u32 i = 0; i < trial->program.lengths[DCT_TABLE_RECEIVERS]; i++) {
		const struct receiver *receiver = trial->receivers[i];

		if (receiver && receiver->merged)
			dctest_trial_fail(
				trial, receiver->port, -EMSGSIZE,
				"merged received frames; turn gro and lro off with ethtool -K");
	}
}

static void receiver_free(struct receiver *receiver)
{
	int cpu;

	if (!receiver)
		return;
	if (receiver->cpus) {
		for_each_possible_cpu(cpu)
			kvfree(per_cpu_ptr(receiver->cpus, cpu)->groups);
	}
	free_percpu(receiver->cpus);
	kvfree(receiver->windows);
	kvfree(receiver->flows);
	kfree(receiver);
}

void dctest_receivers_free(struct trial *trial)
{
	for (u32 i = 0; trial->receivers && i < trial->program.lengths[DCT_TABLE_RECEIVERS]; i++)
		receiver_free(trial->receivers[i]);
	kfree(trial->receivers);
	free_percpu(trial->arrivals);
}
