/* SPDX-License-Identifier: GPL-2.0 */
/* Data center bridging: what a switch port keeps and does for each priority. */
#ifndef MODEL_DCB_H
#define MODEL_DCB_H

#include "model/config.h"
#include "model/frame.h"

#define PRIORITIES 8

struct model_switch;
struct switch_port;

struct queue {
	struct fifo fifo;
	struct switch_port *port;
	unsigned int priority;
	bool lossless;

	/* pause.c */
	uint64_t paused_since_ps;
	uint64_t paused_until_ps;

	/* watchdog.c */
	struct timer watchdog;
	bool stormed;

	/* ets.c */
	double service; /* bytes sent, over the weight */
	struct server cap;

	/* ecn.c */
	double marks_owed;

	/* backpressure.c: of the frames that came in by this port, wherever they wait */
	uint64_t held_bytes;
	struct timer xoff; /* is set while the sender is paused */
};

/* What a MAC control frame asks for. */
struct pause_request {
	uint8_t priorities;
	bool whole_link;
	uint16_t quanta[PRIORITIES];
};

/* classify.c */
unsigned int classify(const struct model_config *config, const struct frame *frame);
/* The IP header, or NULL. */
const uint8_t *frame_ip(const struct frame *frame);
/* DSCP and ECN. */
uint8_t ip_traffic_class(const uint8_t *ip);

/* pause.c */
bool pause_read(const struct frame *frame, struct pause_request *request);
uint64_t pause_length_ps(const struct wire *wire, uint16_t quanta);
void pause_init(struct switch_port *port);
/* Takes @frame, and returns true, if it is a pause frame. */
bool pause_receive(struct switch_port *port, struct frame *frame);

/* backpressure.c: for lossless queues */
void backpressure_init(struct queue *queue);
/* False once the headroom is spent. */
bool backpressure_admit(const struct queue *queue, const struct frame *frame);
void backpressure_release(const struct queue *queue, const struct frame *frame);

/* watchdog.c: for lossless queues */
void watchdog_init(struct queue *queue);
/* After each XOFF. */
void watchdog_feed(struct queue *queue);

/* ets.c: the queue that sends now; or NULL, and when to ask again. */
struct queue *ets_choose(struct switch_port *port, uint64_t *next_ps);

/* ecn.c */
void ecn_mark(struct queue *queue, struct frame *frame);

#endif
