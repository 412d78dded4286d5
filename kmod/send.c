// SPDX-License-Identifier: GPL-2.0
/* The transmit threads: one for each CPU that the trial names, serving all of that CPU's lanes. */
#include <datapath/skew.h>
#include <linux/delay.h>
#include <linux/if_vlan.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "buffer.h"
#include "netlink.h"
#include "send.h"
#include "stamps.h"

/* Enough to keep its core against ordinary work, and not so much as to starve that work. */
#define SENDER_NICE (-10)

#define NAPS_MAX 2000

struct sender {
	struct list_head node;
	struct list_head lanes;
	struct trial *trial;
	struct task_struct *task;
	u32 cpu;
	struct sk_buff *skbs[DCT_BATCH_MAX];
};

/* Looked up for each batch, because the device's queues and classes can change at any time. */
static struct netdev_queue *lane_queue(const struct lane *lane, u16 *index)
{
	struct net_device *dev = lane->port->dev;
	const struct dct_lane *spec = lane->dp.spec;
	u32 queue = spec->queue, queues = READ_ONCE(dev->real_num_tx_queues);

	if (lane->driver_queue >= 0) {
		queue = lane->driver_queue;
	} else if (netdev_get_num_tc(dev)) {
		struct netdev_tc_txq class =
			dev->tc_to_txq[netdev_get_prio_tc_map(dev, spec->priority)];

		queue = class.offset + (class.count ? queue % class.count : 0);
	}
	if (unlikely(queue >= queues))
		queue %= queues;
	*index = queue;
	return netdev_get_tx_queue(dev, queue);
}

/*
 * Sets all that the stack would have, since drivers rely on it. Returns how many were built. It is
 * not inlined, so that the loop has the registers to itself.
 */
static noinline u32 lane_build(struct lane *lane, struct sk_buff **skbs, u32 count, u16 queue,
			       u64 now_ns)
{
	const u32 headroom = lane->headroom, priority = lane->dp.spec->priority;
	const struct dp_pending *pending = lane->dp.pending;
	struct net_device *dev = lane->port->dev;

	now_ns += dp_skew_at(READ_ONCE(lane->trial->session->skew), now_ns);
	for (u32 built = 0; built < count; built++, pending++) {
		const struct dct_stream *stream = &pending->frame.template->spec;
		struct sk_buff *skb = dctest_buffer_get(lane->buffer_size);
		u32 length = pending->frame.size->length;
		u8 *bytes;

		if (unlikely(!skb))
			return built;
		skbs[built] = skb;
		bytes = skb->head + headroom;
		skb->data = bytes;
		skb->len = length;
		skb->tail = headroom + length;
		skb->dev = dev;
		skb->priority = priority;
		skb->queue_mapping = queue;
		skb->mac_header = headroom;
		skb->network_header = headroom + stream->network_offset;
		skb->transport_header = headroom + stream->transport_offset;

		dp_frame_write(lane->dp.program, &pending->frame, bytes, now_ns);
		skb->protocol = ((struct ethhdr *)bytes)->h_proto;
	}
	return count;
}

/* Returns how many of @skbs the driver took. */
static u32 lane_transmit(struct lane *lane, struct netdev_queue *queue, struct sk_buff **skbs,
			 u32 count)
{
	struct stamps *stamps = lane->trial->stamps;
	struct net_device *dev = lane->port->dev;
	u32 taken;

	HARD_TX_LOCK(dev, queue, smp_processor_id());
	for (taken = 0; taken < count && !netif_xmit_frozen_or_stopped(queue); taken++) {
		netdev_tx_t status;

		if (unlikely(stamps))
			dctest_stamps_ask(stamps, lane->port->number,
					  &lane->dp.pending[taken].frame, skbs[taken]);
		status = netdev_start_xmit(skbs[taken], dev, queue, taken + 1 < count);
		if (likely(status == NETDEV_TX_OK))
			continue;
		if (!dev_xmit_complete(status))
			break;
		if (net_xmit_eval(status))
			dp_lane_refuse(&lane->dp, taken);
	}
	HARD_TX_UNLOCK(dev, queue);
	return taken;
}

static u32 lane_offer(struct lane *lane, struct sk_buff **skbs, u32 count, u64 now_ns)
{
	struct netdev_queue *queue;
	u32 built, taken;
	u16 index;

	/* A device that restarts takes the link with it; the schedule goes on meanwhile. */
	if (unlikely(!netif_carrier_ok(lane->port->dev) || !netif_running(lane->port->dev))) {
		for (u32 i = 0; i < count; i++)
			dp_lane_refuse(&lane->dp, i);
		return count;
	}

	queue = lane_queue(lane, &index);
	if (netif_xmit_frozen_or_stopped(queue))
		return 0;

	/* All are built first: a driver that was promised more frames must get them. */
	built = lane_build(lane, skbs, count, index, now_ns);
	taken = lane_transmit(lane, queue, skbs, built);

	/* The rest are written again, with the time at which they really leave. */
	while (built > taken)
		napi_consume_skb(skbs[--built], 1);
	return taken;
}

static void lane_send(struct lane *lane, struct sk_buff **skbs, u64 now_ns)
{
	u32 taken, count = dp_lane_fill(&lane->dp, now_ns);
	u64 handed_ns;

	if (!count)
		return;

	rcu_read_lock_bh();
	taken = lane_offer(lane, skbs, count, now_ns);
	handed_ns = dp_lane_wants_clock(&lane->dp, taken) ? ktime_get_ns() : now_ns;
	rcu_read_unlock_bh();

	if (unlikely(lane->trial->program.params->flags & DCT_LOG_SENT)) {
		for (u32 i = 0; i < taken; i++)
			dctest_trial_log(lane->trial, dp_lane_event(&lane->dp, i, now_ns));
	}
	dp_lane_commit(&lane->dp, taken, now_ns, handed_ns);
}

static void lane_watch(struct lane *lane, u64 now_ns)
{
	if (unlikely(dp_lane_dead(&lane->dp, now_ns)))
		dctest_trial_fail(lane->trial, lane->port, -ETIMEDOUT,
				  "has taken no frame for 10 s");
	else if (unlikely(raw_smp_processor_id() != lane->dp.spec->cpu))
		dctest_trial_fail(lane->trial, lane->port, -ENXIO, "lost the CPU that was sending");
	dctest_trial_watch_queues(lane->trial, lane->port);
}

static bool receiving_is_behind(bool far)
{
	struct softnet_data *queues = get_cpu_ptr(&softnet_data);
	bool behind = local_softirq_pending() & BIT(NET_RX_SOFTIRQ);

	if (unlikely(behind) && far)
		behind = skb_queue_len_lockless(&queues->input_pkt_queue) > DCT_BATCH_MAX;
	put_cpu_ptr(&softnet_data);
	return behind;
}

/*
 * Where the kernel has left received frames to ksoftirqd, sending on would overflow their queue,
 * and the loss would look like the device's. A busy NIC always has more, so it gets only one nap.
 */
static void sender_let_receive(void)
{
	for (u32 naps = 0; unlikely(receiving_is_behind(naps)) && naps < NAPS_MAX; naps++) {
		if (kthread_should_stop())
			return;
		usleep_range(10, 20);
	}
}

static void sender_sleep(u64 until_ns)
{
	ktime_t until = ns_to_ktime(until_ns);

	set_current_state(TASK_IDLE);
	if (!kthread_should_stop())
		schedule_hrtimeout_range(&until, 0, HRTIMER_MODE_ABS);
	__set_current_state(TASK_RUNNING);
}

/* Gives each lane one batch, and then waits for the next. Returns false when all are done. */
static bool sender_round(struct sender *sender)
{
	u64 now_ns = ktime_get_ns(), due_ns = DP_NEVER, wake_ns;
	bool sent = false;
	struct lane *lane;

	list_for_each_entry(lane, &sender->lanes, node) {
		if (dp_lane_wake_ns(&lane->dp) <= now_ns) {
			/* A round of thousands of lanes can take seconds. */
			if (sent) {
				cond_resched();
				now_ns = ktime_get_ns();
			}
			lane_send(lane, sender->skbs, now_ns);
			lane_watch(lane, now_ns);
			sender_let_receive();
			sent = true;
		}
		due_ns = min(due_ns, dp_lane_wake_ns(&lane->dp));
	}
	if (due_ns == DP_NEVER)
		return false;

	wake_ns = dp_sleep_until(due_ns, now_ns);
	if (wake_ns)
		sender_sleep(wake_ns);
	else
		cond_resched();
	return true;
}

static int sender_run(void *data)
{
	struct sender *sender = data;
	struct trial *trial = sender->trial;
	struct lane *lane;

	if (trial->state != TRIAL_STARTED)
		return 0;
	while (!kthread_should_stop() && !READ_ONCE(trial->error) && sender_round(sender))
		;

	list_for_each_entry(lane, &sender->lanes, node)
		dp_lane_end(&lane->dp, ktime_get_ns());
	if (atomic_dec_and_test(&trial->senders_running) && !READ_ONCE(trial->error))
		dctest_netlink_trial_ended(trial->session, 0, NULL);
	return 0;
}

static struct sender *sender_on(struct trial *trial, u32 cpu)
{
	struct task_struct *task;
	struct sender *sender;

	list_for_each_entry(sender, &trial->senders, node) {
		if (sender->cpu == cpu)
			return sender;
	}

	sender = kzalloc_node(sizeof(*sender), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
	if (!sender)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&sender->lanes);
	sender->trial = trial;
	sender->cpu = cpu;
	list_add_tail(&sender->node, &trial->senders);

	task = kthread_create_on_node(sender_run, sender, cpu_to_node(cpu), "dctest/%u", cpu);
	if (IS_ERR(task))
		return ERR_CAST(task);
	kthread_bind(task, cpu);
	set_user_nice(task, SENDER_NICE);
	/* Until it first runs a thread sleeps uninterruptibly, and would be reported as hung. */
	kthread_park(task);

	/* The thread ends by itself, perhaps long before it is stopped. */
	sender->task = get_task_struct(task);
	atomic_inc(&trial->senders_running);
	return sender;
}

/* Some drivers find a class's queue by themselves, from the VLAN tag or the DSCP. */
static int lane_ask_driver(struct lane *lane)
{
	const struct dp_cursor *cursor = lane->dp.cursors;
	struct net_device *dev = lane->port->dev;
	struct sk_buff *skb;
	u32 built;

	lane->driver_queue = -1;
	if (!netdev_get_num_tc(dev) || !dev->netdev_ops->ndo_select_queue)
		return 0;
	lane->dp.pending->frame = (struct dp_frame){ &cursor->template, cursor->first_size };

	rcu_read_lock_bh();
	built = lane_build(lane, &skb, 1, 0, 0);
	if (built) {
		__vlan_hwaccel_put_tag(skb, htons(ETH_P_8021Q), skb->priority << VLAN_PRIO_SHIFT);
		skb_set_hash(skb, lane->dp.spec->queue * DP_ODD_A >> 32 | 1, PKT_HASH_TYPE_L4);
		lane->driver_queue = dev->netdev_ops->ndo_select_queue(dev, skb, NULL);
		consume_skb(skb);
	}
	rcu_read_unlock_bh();
	return built ? 0 : -ENOMEM;
}

static u32 longest_frame(const struct dp_program *program, const struct dct_lane *spec)
{
	u32 longest = 0;

	for (u32 i = 0; i < spec->streams.count; i++) {
		const struct dct_range *sizes = &program->streams[spec->streams.first + i].sizes;

		for (u32 j = 0; j < sizes->count; j++)
			longest = max_t(u32, longest, program->sizes[sizes->first + j].length);
	}
	return longest;
}

static int lane_check(const struct dct_lane *spec, u32 longest, const struct net_device *dev,
		      struct netlink_ext_ack *extack)
{
	if (spec->cpu >= nr_cpu_ids || !cpu_online(spec->cpu)) {
		NL_SET_ERR_MSG(extack, "a lane's CPU is not online");
		return -EINVAL;
	}
	if (longest > dev->mtu + VLAN_ETH_HLEN) {
		NL_SET_ERR_MSG(extack, "a frame is longer than the MTU allows");
		return -EMSGSIZE;
	}
	return 0;
}

static int lane_create(struct trial *trial, u32 index, struct netlink_ext_ack *extack)
{
	const struct dct_lane *spec = &trial->program.lanes[index];
	struct port *port = trial->session->ports[spec->port];
	u32 longest = longest_frame(&trial->program, spec);
	struct sender *sender;
	struct lane *lane;
	int err;

	if (!port)
		return 0;
	err = lane_check(spec, longest, port->dev, extack);
	if (err)
		return err;
	sender = sender_on(trial, spec->cpu);
	if (IS_ERR(sender))
		return PTR_ERR(sender);

	lane = dctest_trial_allocate(trial, offsetof(struct lane, dp) + dp_lane_size(spec),
				     cpu_to_node(spec->cpu));
	if (!lane)
		return -ENOMEM;
	lane->trial = trial;
	lane->port = port;
	lane->headroom = SKB_DATA_ALIGN(NET_SKB_PAD + port->dev->needed_headroom);
	lane->buffer_size = SKB_DATA_ALIGN(lane->headroom + longest + DP_COPY_SLACK +
					   port->dev->needed_tailroom) +
			    SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	dp_lane_init(&lane->dp, &trial->program, spec);
	if (spec->quantum_ps) {
		lane->next_obeying = trial->obeying[spec->port];
		trial->obeying[spec->port] = lane;
	}
	list_add_tail(&lane->node, &sender->lanes);
	trial->lanes[index] = lane;
	return lane_ask_driver(lane);
}

int dctest_senders_create(struct trial *trial, struct netlink_ext_ack *extack)
{
	u32 count = trial->program.lengths[DCT_TABLE_LANES];
	int err = 0;

	trial->lanes = dctest_trial_allocate(trial, count * sizeof(struct lane *), NUMA_NO_NODE);
	if (!trial->lanes)
		return -ENOMEM;
	for (u32 i = 0; !err && i < count; i++)
		err = lane_create(trial, i, extack);
	return err;
}

void dctest_senders_start(struct trial *trial)
{
	struct sender *sender;
	struct lane *lane;

	if (list_empty(&trial->senders))
		dctest_netlink_trial_ended(trial->session, 0, NULL);

	list_for_each_entry(sender, &trial->senders, node) {
		list_for_each_entry(lane, &sender->lanes, node)
			dp_lane_start(&lane->dp, trial->start_ns);
		kthread_unpark(sender->task);
	}
}

void dctest_senders_stop(struct trial *trial)
{
	struct sender *sender, *next;

	list_for_each_entry_safe(sender, next, &trial->senders, node) {
		if (sender->task) {
			kthread_stop(sender->task);
			put_task_struct(sender->task);
		}
		list_del(&sender->node);
		kfree(sender);
	}
}

void dctest_senders_free(struct trial *trial)
{
	for (u32 i = 0; trial->lanes && i < trial->program.lengths[DCT_TABLE_LANES]; i++)
		kvfree(trial->lanes[i]);
	kvfree(trial->lanes);
}

void dctest_senders_pause(struct trial *trial, u16 port, const struct sk_buff *frame)
{
	u8 scratch[DP_PAUSE_SIZE];
	const u8 *control = skb_header_pointer(frame, 0, sizeof(scratch), scratch);
	u64 now_ns = ktime_get_ns();

	for (struct lane *lane = trial->obeying[port]; control && lane; lane = lane->next_obeying)
		dp_gate_receive(&lane->dp.gate, lane->dp.spec, control, now_ns);
}
