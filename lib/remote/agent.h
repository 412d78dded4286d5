/* SPDX-License-Identifier: GPL-2.0 */
/* The agent's side: it checks each request, and passes it to this machine's host and engines. */
#ifndef LIB_REMOTE_AGENT_H
#define LIB_REMOTE_AGENT_H

#include "engines/engine.h"
#include "remote/link.h"

struct agent {
	struct dctest *tester;
	struct link link;
	struct ptp ptp; /* the link's thread's */
	dctest_answerer *answerer;
	void *context;

	struct port *ports[DCTEST_PORTS_MAX]; /* by the controller's numbers */
	uint16_t numbers[DCTEST_PORTS_MAX];   /* those, by the tester's */

	/* Of others' frames: how many the engines passed on during the trial, by those numbers. */
	uint64_t heard[DCTEST_PORTS_MAX];
	uint64_t earliest_ns; /* of the latest batch */

	struct dp_program program;
	size_t table_bytes;
	bool loaded;
	uint32_t unloads;
	int failure; /* of the trial, until it is unloaded */
	char failure_text[sizeof(((struct dctest *)0)->error)];

	uint8_t *counters; /* WIRE_PIECE_SIZE bytes */
	uint8_t *reply;	   /* WIRE_MESSAGE_MAX */
};

struct task {
	struct wire_request request;
	const uint8_t *data;
	size_t length;
};

/* Each carries out a request, and returns the length of agent->reply or fails. */
int dct_agent_pass_on(struct agent *agent, const struct task *task);
int dct_agent_append(struct agent *agent, const struct task *task);
int dct_agent_load(struct agent *agent, const struct task *task);
int dct_agent_start(struct agent *agent, const struct task *task);
int dct_agent_stop(struct agent *agent, const struct task *task);
int dct_agent_finish(struct agent *agent, const struct task *task);
int dct_agent_read(struct agent *agent, const struct task *task);
int dct_agent_unload(struct agent *agent, const struct task *task);

static inline int dct_agent_refuse(struct agent *agent, const char *fault)
{
	return dct_fail(agent->tester, -EPROTO, "the agent refused a request: %s", fault);
}

#endif
