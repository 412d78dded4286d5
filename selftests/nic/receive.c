// SPDX-License-Identifier: GPL-2.0
/* The receive rings: RSS fills them, and NAPI empties them after an interrupt. */
#include <linux/etherdevice.h>

#include "nic.h"

static void interrupt(struct nic_port *port)
{
	for (unsigned int i = 0; i < nic_settings.queues; i++) {
		if (!skb_queue_empty_lockless(&port->queues[i].received))
			napi_schedule(&port->queues[i].napi);
	}
}

static enum hrtimer_restart delayed_interrupt(struct hrtimer *timer)
{
	interrupt(container_of(timer, struct nic_port, interrupt_timer));
	return HRTIMER_NORESTART;
}

void nic_receive(struct nic_port *port, struct sk_buff *skb, u64 first_bit_ns)
{
	unsigned int length = skb->len, delay_us = READ_ONCE(nic_settings.rx_usecs), index;
	struct nic_queue *queue;

	lockdep_assert_held(&nic_lock);
	if (!port->open || nic_pause_consume(port, skb))
		goto drop;

	skb->protocol = eth_type_trans(skb, port->dev);
	skb_reset_network_header(skb);
	index = reciprocal_scale(skb_get_hash(skb), nic_settings.queues);
	queue = &port->queues[index];
	if (skb_queue_len_lockless(&queue->received) >= nic_settings.rx_ring) {
		port->stats.rx_missed_errors++;
		goto drop;
	}

	skb_record_rx_queue(skb, index);
	nic_stamp_received(port, skb, first_bit_ns);
	port->stats.rx_packets++;
	port->stats.rx_bytes += length;
	queue->rx_frames++;
	skb_queue_tail(&queue->received, skb);

	if (!delay_us)
		interrupt(port);
	else if (!hrtimer_is_queued(&port->interrupt_timer))
		hrtimer_start(&port->interrupt_timer, delay_us * NSEC_PER_USEC,
			      HRTIMER_MODE_REL_SOFT);
	return;
drop:
	kfree_skb(skb);
}

static int queue_poll(struct napi_struct *napi, int budget)
{
	struct nic_queue *queue = container_of(napi, struct nic_queue, napi);
	int done;

	for (done = 0; done < budget; done++) {
		struct sk_buff *skb = skb_dequeue(&queue->received);

		if (!skb) {
			napi_complete_done(napi, done);
			break;
		}
		napi_gro_receive(napi, skb);
	}
	return done;
}

void nic_receive_init(struct nic_port *port)
{
	for (unsigned int i = 0; i < nic_settings.queues; i++) {
		skb_queue_head_init(&port->queues[i].received);
		netif_napi_add(port->dev, &port->queues[i].napi, queue_poll);
	}
	hrtimer_init(&port->interrupt_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	port->interrupt_timer.function = delayed_interrupt;
}

static void set_open(struct nic_port *port, bool open)
{
	spin_lock_bh(&nic_lock);
	port->open = open;
	spin_unlock_bh(&nic_lock);
}

void nic_receive_start(struct nic_port *port)
{
	for (unsigned int i = 0; i < nic_settings.queues; i++)
		napi_enable(&port->queues[i].napi);
	set_open(port, true);
}

void nic_receive_stop(struct nic_port *port)
{
	set_open(port, false);
	hrtimer_cancel(&port->interrupt_timer);
	for (unsigned int i = 0; i < nic_settings.queues; i++) {
		napi_disable(&port->queues[i].napi);
		skb_queue_purge(&port->queues[i].received);
	}
}
