// SPDX-License-Identifier: GPL-2.0
/* The transmit rings, and the cable that they drain into at line rate. */
#include <linux/etherdevice.h>

#include "nic.h"

#define PREAMBLE_BYTES 8
#define GAP_BYTES      12

/* The timer fires no more often than this, which leaves an emulated guest time to work. */
#define TICK_NS (50 * NSEC_PER_USEC)

struct passage {
	u64 first_bit_ns; /* after the preamble, where stamps are taken */
	u64 last_bit_ns;
};

static struct passage *passage_of(struct sk_buff *skb)
{
	return (struct passage *)skb->cb;
}

static u64 bytes_ps(unsigned int bytes)
{
	return 8ULL * bytes * USEC_PER_SEC / nic_settings.speed;
}

/* When the first frame of @list is through, or U64_MAX. */
static u64 due_ns(struct sk_buff_head *list)
{
	struct sk_buff *skb = skb_peek(list);

	return skb ? passage_of(skb)->last_bit_ns : U64_MAX;
}

static void wire_arm(struct nic_port *port, u64 now_ns)
{
	u64 next_ns = min(due_ns(&port->sending), due_ns(&port->flying));

	if (next_ns != U64_MAX)
		hrtimer_start(&port->wire_timer, max_t(u64, next_ns, now_ns + TICK_NS),
			      HRTIMER_MODE_ABS_SOFT);
}

static void doorbell(struct nic_port *port, struct nic_queue *queue)
{
	bool idle = skb_queue_empty(&port->sending);
	u64 now_ns = ktime_get_ns();
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(&queue->posted))) {
		u64 first_ps = max(port->wire_free_ps, now_ns * 1000) + bytes_ps(PREAMBLE_BYTES);
		u64 last_ps = first_ps + bytes_ps(skb->len + ETH_FCS_LEN);

		*passage_of(skb) = (struct passage){ first_ps / 1000, last_ps / 1000 };
		port->wire_free_ps = last_ps + bytes_ps(GAP_BYTES);
		__skb_queue_tail(&port->sending, skb);
	}
	if (idle)
		wire_arm(port, now_ns);
}

netdev_tx_t nic_transmit(struct sk_buff *skb, struct net_device *dev)
{
	struct netdev_queue *stack_queue = skb_get_tx_queue(dev, skb);
	struct nic_port *port = netdev_priv(dev);
	struct nic_queue *queue = &port->queues[skb_get_queue_mapping(skb)];
	netdev_tx_t status = NETDEV_TX_OK;

	if (eth_skb_pad(skb))
		return NETDEV_TX_OK;

	spin_lock(&nic_lock);
	if (netif_tx_queue_stopped(stack_queue)) {
		port->counters[NIC_TX_BUSY]++;
		status = NETDEV_TX_BUSY;
		goto unlock;
	}

	nic_stamp_reserve(port, skb);
	__skb_queue_tail(&queue->posted, skb);
	if (++queue->tx_used == nic_settings.tx_ring) {
		port->counters[NIC_TX_STOPS]++;
		netif_tx_stop_queue(stack_queue);
	}
	/* A sender that promises more and then stops leaves its frames here, as in a real ring. */
	if (!netdev_xmit_more() || netif_tx_queue_stopped(stack_queue))
		doorbell(port, queue);
unlock:
	spin_unlock(&nic_lock);
	return status;
}

/* Only the bytes cross the cable, and nothing else of the sender's buffer. */
static void launch_copy(struct nic_port *port, struct sk_buff *skb)
{
	struct sk_buff *copy = netdev_alloc_skb_ip_align(port->peer->dev, skb->len);

	if (!copy) {
		port->peer->stats.rx_missed_errors++;
		return;
	}
	skb_copy_bits(skb, 0, skb_put(copy, skb->len), skb->len);
	passage_of(copy)->first_bit_ns = passage_of(skb)->first_bit_ns + nic_settings.delay_ns;
	passage_of(copy)->last_bit_ns = passage_of(skb)->last_bit_ns + nic_settings.delay_ns;
	__skb_queue_tail(&port->flying, copy);
}

static void complete_frame(struct nic_port *port, struct sk_buff *skb)
{
	struct netdev_queue *stack_queue = skb_get_tx_queue(port->dev, skb);
	struct nic_queue *queue = &port->queues[skb_get_queue_mapping(skb)];

	if (netif_carrier_ok(port->dev)) {
		port->stats.tx_packets++;
		port->stats.tx_bytes += skb->len;
		launch_copy(port, skb);
	} else {
		port->stats.tx_carrier_errors++;
	}
	nic_stamp_sent(port, skb, passage_of(skb)->first_bit_ns);
	dev_consume_skb_any(skb);

	if (--queue->tx_used <= nic_settings.tx_ring * 3 / 4 && netif_running(port->dev) &&
	    netif_tx_queue_stopped(stack_queue))
		netif_tx_wake_queue(stack_queue);
}

static enum hrtimer_restart wire_advance(struct hrtimer *timer)
{
	struct nic_port *port = container_of(timer, struct nic_port, wire_timer);
	u64 now_ns = ktime_get_ns();

	spin_lock(&nic_lock);
	while (due_ns(&port->sending) <= now_ns)
		complete_frame(port, __skb_dequeue(&port->sending));
	while (due_ns(&port->flying) <= now_ns) {
		struct sk_buff *skb = __skb_dequeue(&port->flying);
		u64 first_bit_ns = passage_of(skb)->first_bit_ns;

		memset(skb->cb, 0, sizeof(skb->cb));
		nic_receive(port->peer, skb, first_bit_ns);
	}
	wire_arm(port, now_ns);
	spin_unlock(&nic_lock);
	return HRTIMER_NORESTART;
}

void nic_wire_init(struct nic_port *port)
{
	for (unsigned int i = 0; i < nic_settings.queues; i++)
		__skb_queue_head_init(&port->queues[i].posted);
	__skb_queue_head_init(&port->sending);
	__skb_queue_head_init(&port->flying);
	hrtimer_init(&port->wire_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	port->wire_timer.function = wire_advance;
}

void nic_wire_clear(struct nic_port *port)
{
	spin_lock_bh(&nic_lock);
	for (unsigned int i = 0; i < nic_settings.queues; i++) {
		__skb_queue_purge(&port->queues[i].posted);
		port->queues[i].tx_used = 0;
	}
	__skb_queue_purge(&port->sending);
	__skb_queue_purge(&port->flying);
	port->stamp_holder = NULL;
	port->wire_free_ps = 0;
	spin_unlock_bh(&nic_lock);
	hrtimer_cancel(&port->wire_timer);
}
