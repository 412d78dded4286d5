/* SPDX-License-Identifier: GPL-2.0 */
/* An LLDP agent on each port of a rig. They work during every rig_wait(). */
#ifndef DCB_DCBX_AGENT_H
#define DCB_DCBX_AGENT_H

#include "bench/rig.h"
#include "dcb/dcbx_link.h"
#include "endpoint/dispatch.h"

/* A peer whose timer ticks once a second may take that long to object. */
#define DCBX_SETTLE_NS (1250 * NSEC_PER_MSEC)

struct dcbx_config {
	bool acts; /* or else only listens */
	enum dcbx_dialect dialect;
	bool follows;		   /* changes to the dialect of a peer that lacks this one */
	struct dcbx_tables wanted; /* in IEEE's form */
};

struct dcbx_agent {
	struct rig *rig;
	unsigned int port;
	struct dcbx_config config;
	struct dcbx_link link;
	struct subscriber subscriber;

	struct lldpdu next; /* to be sent */
	bool news;	    /* that is due at once */
	unsigned int fast_frames;
	uint64_t repeat_ns;
	uint64_t credit_ns; /* when all frames so far will have been paid for */

	uint64_t relied_on_ns; /* for its user: since when a test rests on the outcome */
};

/* All priorities in one class, with no PFC and no applications. */
struct dcbx_config dcbx_config_plain(bool willing);

/* One for each port, with @config. Each one's may be changed until the first wait. */
int dcbx_agents_start(struct dcbx_agent **agents, struct rig *rig,
		      const struct dcbx_config *config);

/*
 * Waits until each port has had an outcome that more waiting will not change, for @settle_ns, or
 * until @timeout_ns have passed.
 */
int dcbx_agents_wait(struct dcbx_agent *agents, uint64_t timeout_ns, uint64_t settle_ns);

/* Those that have acted withdraw. Frees @agents. */
void dcbx_agents_stop(struct dcbx_agent *agents);

#endif
