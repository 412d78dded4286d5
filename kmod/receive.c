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
#include <linux/bit_spinlock.h>
#include <linux/if_vlan.h>
#include <linux/interrupt.h>
#include <linux/prefetch.h>

#include "netlink.h"
#include "receive.h"

struct arrival {
	struct dp_arrival dp;
	struct receiver *receiver;
	struct receiver_cpu *cpu;
};

/* One CPU's, used with bottom halves off. */
struct arrivals {
	struct tasklet_struct tasklet;
	struct trial *trial;
	u64 first_ns;
	u32 count;
	struct arrival entries[DCT_BATCH_MAX];
};

/* A flow keeps to one CPU as a rule, so its lock is all but free. */
static void flow_lock(struct dct_flow *flow)
{
	bit_spin_lock(0, (unsigned long *)&flow->lock);
}

static void flow_unlock(struct dct_flow *flow)
{
	__bit_spin_unlock(0, (unsigned long *)&flow->lock);
}

static struct dct_flow *arrival_flow(const struct arrival *arrival)
{
	return &arrival->receiver->flows[arrival->dp.slot];
}

static __always_inline void arrival_count(const struct arrival *arrival, struct trial *trial,
					  u64 now_ns)
{
	const struct dct_params *params = trial->program.params;
	struct receiver *receiver = arrival->receiver;
	const struct dp_tally tally = {
		.flow = arrival_flow(arrival),
		.window = receiver->windows + (size_t)arrival->dp.slot * params->window_words,
		.group = &arrival->cpu->groups[arrival->dp.group],
		.counts = &arrival->cpu->counts,
	};

	dp_receive(params, &arrival->dp, &tally, READ_ONCE(trial->start_ns), now_ns);
	if (unlikely(params->flags & DCT_LOG_RECEIVED))
		dctest_trial_log(trial, dp_arrival_event(&arrival->dp, receiver->spec->port, now_ns));
}

static void arrivals_flush(struct arrivals *arrivals)
{
	const struct arrival *first = arrivals->entries, *end = first + arrivals->count;
	u64 now_ns = arrivals->first_ns;
	u64 last_ns = arrivals->count > 1 ? ktime_get_ns() : now_ns;

	for (const struct arrival *arrival = first; arrival < end;) {
		struct dct_receiver_counts *counts = &arrival->cpu->counts;
		struct dct_flow *flow = arrival_flow(arrival);

		if (unlikely(last_ns - arrivals->first_ns > counts->clock_error_ns))
			counts->clock_error_ns = last_ns - arrivals->first_ns;
		flow_lock(flow);
		do {
			arrival_count(arrival, arrivals->trial, now_ns);
			now_ns = last_ns;
		} while (++arrival < end && arrival_flow(arrival) == flow);
		flow_unlock(flow);
	}
	arrivals->count = 0;
}

static void arrivals_poll_ended(struct tasklet_struct *tasklet)
{
	arrivals_flush(container_of(tasklet, struct arrivals, tasklet));
}

static void arrivals_add(struct arrivals *arrivals, const struct dct_params *params)
{
	struct dct_flow *flow = arrival_flow(&arrivals->entries[arrivals->count]);

	prefetchw(flow);
	prefetchw(&flow->lock);
	if (!arrivals->count++)
		arrivals->first_ns = ktime_get_ns();

	/* With another task waiting, the tasklet would run only after it. */
	if (arrivals->count == DCT_BATCH_MAX || params->flags & DCT_CLOCK_PER_FRAME ||
	    need_resched())
		arrivals_flush(arrivals);
	else if (arrivals->count == 1)
		tasklet_schedule(&arrivals->tasklet);
}

static __always_inline DP_PEEK(skb_peek_bytes)
{
	return skb_header_pointer(frame, offset, length, scratch);
}

/* Returns false for a frame that is not the trial's. */
static bool receiver_take(struct receiver *receiver, struct sk_buff *skb)
{
	struct arrivals *arrivals = this_cpu_ptr(receiver->trial->arrivals);
	const struct dct_params *params = receiver->trial->program.params;
	struct arrival *arrival = &arrivals->entries[arrivals->count];
	struct receiver_cpu *cpu = this_cpu_ptr(receiver->cpus);
	u32 block;

	if (unlikely(!dp_recognise(params, skb_peek_bytes, skb, skb->len, &arrival->dp))) {
		cpu->counts.other_frames++;
		return false;
	}

	block = dp_block_of(&arrival->dp);
	if (dp_expect(block < receiver->spec->blocks.count ? &receiver->blocks[block] : NULL,
		      &arrival->dp, &cpu->counts)) {
		arrival->dp.length = skb->len + ETH_HLEN + (skb_vlan_tag_present(skb) ? VLAN_HLEN : 0);
		arrival->receiver = receiver;
		arrival->cpu = cpu;
		arrivals_add(arrivals, params);
	}
	return true;
}

rx_handler_result_t dctest_receive(struct sk_buff **pskb)
{
	struct sk_buff *skb = *pskb;
	struct port *port = rcu_dereference(skb->dev->rx_handler_data);
	struct receiver *receiver = rcu_dereference(port->receiver);

	if (likely(receiver && receiver_take(receiver, skb))) {
		napi_consume_skb(skb, 1);
		return RX_HANDLER_CONSUMED;
	}
	dctest_netlink_frame(port, skb);
	return RX_HANDLER_PASS;
}

static int receiver_allocate(struct receiver *receiver)
{
	const struct dct_receiver *spec = receiver->spec;
	size_t words = (size_t)spec->slots * receiver->trial->program.params->window_words;
	const struct device *parent = receiver->port->dev->dev.parent;
	int node = parent ? dev_to_node((struct device *)parent) : NUMA_NO_NODE;
	int cpu;

	receiver->flows = kvzalloc_node(spec->slots * sizeof(*receiver->flows), GFP_TRIAL, node);
	receiver->windows = kvzalloc_node(words * sizeof(u64), GFP_TRIAL, node);
	receiver->cpus = alloc_percpu_gfp(struct receiver_cpu, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!receiver->flows || !receiver->windows || !receiver->cpus)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct dct_group *groups =
			kvzalloc_node(spec->groups * sizeof(*groups), GFP_TRIAL, cpu_to_node(cpu));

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
		NL_SET_ERR_MSG(extack, "a receiver is on a port that was not opened to be analysed");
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
	receiver->trial = trial;
	receiver->port = port;
	receiver->spec = spec;
	receiver->blocks = &trial->program.blocks[spec->blocks.first];
	trial->receivers[index] = receiver;
	return receiver_allocate(receiver);
}

int dctest_receivers_create(struct trial *trial, struct netlink_ext_ack *extack)
{
	u32 count = trial->program.lengths[DCT_TABLE_RECEIVERS];
	int cpu, err = 0;

	trial->receivers = kcalloc(count, sizeof(struct receiver *), GFP_KERNEL_ACCOUNT);
	trial->arrivals = alloc_percpu_gfp(struct arrivals, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!trial->receivers || !trial->arrivals)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct arrivals *arrivals = per_cpu_ptr(trial->arrivals, cpu);

		arrivals->trial = trial;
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
