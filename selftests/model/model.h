/* SPDX-License-Identifier: GPL-2.0 */
/* The tester's side of the model: the real datapath on model NICs, each cabled to a switch port. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "engines/runtime.h"
#include "model/switch.h"

struct nic {
	struct timer timer; /* when a lane next sends */
	struct model *model;
	struct port *port; /* NULL unless open */
	struct wire wire;  /* its delay line is the transmit queue */
	struct server cpu;
	struct dp_lane **lanes;
	uint32_t lane_count; /* 0 unless sending */
	struct dctest_link_counters counters;
	uint64_t paused_until_ns[PRIORITIES]; /* of a NIC that obeys by itself */
};

struct model {
	struct engine engine;
	const struct model_config *config;
	struct events events;
	struct pool pool;
	struct model_switch sw;
	struct nic *nics;

	struct runtime runtime;
	unsigned int trials;
	unsigned int nics_sending;
	uint64_t cpu_frame_length;
	uint64_t stall_start_ps;
	uint64_t stall_end_ps;
	bool counting;
	bool listening;
	struct fifo inbox; /* for the frame handler; "ingress" is the tester's port */
};

static inline struct model *model_of(const struct dctest *tester)
{
	return tester->host_data;
}

static inline uint64_t model_now_ns(const struct model *model)
{
	return model->events.now_ps / PSEC_PER_NSEC;
}

extern const struct host_ops model_host;

/* nic.c */
void nic_open(struct model *model, unsigned int number, struct port *port);
/* Takes its lanes of the runtime, which has been started. */
void nic_start(struct nic *nic);
void nic_stop(struct nic *nic);
void nic_send_control(struct nic *nic, const void *bytes, size_t length, bool bad_fcs);

#endif
