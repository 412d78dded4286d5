/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The device under test. It sees only bytes. A frame goes through:
 *
 *	wire -> ingress -> faults -> forwarding limit -> latency -> lookup -> egress queue -> wire
 *		switch.c   faults.c  forward.c                      table.c   egress.c
 *
 * Whatever is handed a frame owns it.
 */
#ifndef MODEL_SWITCH_H
#define MODEL_SWITCH_H

#include "model/config.h"
#include "model/dcb.h"
#include "model/frame.h"
#include "model/table.h"

struct egress {
	struct timer timer;
	struct wire wire;
	uint8_t waiting; /* bit n: queue n has frames */
	struct queue queues[PRIORITIES];
	struct delay_line pauses; /* received, and yet to take effect */
	double service;		  /* of the queue that sent last, before it did */
};

struct crossbar {
	struct fifo queue;  /* of what came in by this port */
	struct timer timer; /* takes a frame for this port from some queue */
};

struct switch_port {
	struct egress egress;
	struct crossbar crossbar;
	struct model_switch *sw;
	unsigned int number;
	const struct wire *in; /* NULL with no cable */
};

struct forwarder {
	struct timer timer;
	struct fifo queue;
	struct server server;
	uint64_t frame_length;
	struct delay_line pipeline;
};

struct faults {
	uint64_t frames;
	uint64_t frames_recovering;
	uint64_t down_until_ps;
	uint64_t recovered_ps;
	struct delay_line detour;
};

struct model_switch {
	const struct model_config *config;
	struct events *events;
	struct pool *pool;
	struct switch_port *ports;
	struct forwarder forwarder;
	struct table table;
	struct faults faults;
	struct snooping *snooping; /* NULL until a port reports a group */
	struct fabric *fabric;	   /* NULL until a port speaks FIP */
};

/* switch.c */
void switch_init(struct model_switch *sw, const struct model_config *config, struct events *events,
		 struct pool *pool);
void switch_release(struct model_switch *sw);
/* Sets up @in as the wire to port @number. What that port sends goes to @receive. */
void switch_plug(struct model_switch *sw, unsigned int number, struct wire *in,
		 void (*receive)(void *context, struct frame *frame), void *context);
/* Adds @frame to @queue, or drops it for want of room. */
bool switch_buffer(struct model_switch *sw, struct fifo *queue, struct frame *frame);

/* forward.c */
void forward_init(struct model_switch *sw);
void forward_frame(struct model_switch *sw, struct frame *frame);

/* crossbar.c: the way to the egress of @port */
void crossbar_init(struct switch_port *port);
void crossbar_enqueue(struct switch_port *port, struct frame *frame);

/* egress.c */
void egress_init(struct switch_port *port);
void egress_enqueue(struct switch_port *port, struct frame *frame);
struct frame *egress_dequeue(struct queue *queue);
/* For when a queue may have become able to send. */
void egress_wake(struct switch_port *port);

/* faults.c */
void faults_init(struct model_switch *sw);
void faults_ingress(struct model_switch *sw, struct frame *frame);
bool faults_block_egress(struct switch_port *port, const struct frame *frame);
void faults_note_overflow(struct model_switch *sw);
/* Starts the outage if its file has appeared. */
void faults_poll(struct model_switch *sw);

#endif
