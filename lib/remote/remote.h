/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The controller's side. A remote host is one more engine, whose ports have a host table of their
 * own; both forward to the agent.
 */
#ifndef LIB_REMOTE_REMOTE_H
#define LIB_REMOTE_REMOTE_H

#include "engines/engine.h"
#include "remote/link.h"
#include "remote/offset.h"

/* An agent's clock. The link's thread probes it, and steers its skew. */
struct remote_clock {
	pthread_mutex_t lock;
	struct offset here; /* to the controller's clock */
	struct offset ptp;  /* to PTP time or, if anchored, through it to the controller's clock */
	uint64_t grandmaster;
	bool anchored;
	struct ptp own_ptp;

	uint64_t probed_ns; /* 0 unless an answer is awaited */
	uint64_t due_ns;
	uint64_t interval_ns;
	unsigned int burst; /* probes still to follow at once */
	uint64_t answers;
	uint64_t answers_wanted; /* before the skew can be relied on */
	uint64_t round_trip_ns;	 /* the longest of late */

	enum dctest_sync sync; /* what steers the skew; with none it stands still */
	uint64_t skew;	       /* in the probe last sent */
	uint64_t former_skew;

	/* Of the trial. */
	int64_t trial_offset_ns;
	uint64_t skew_error_ns;
	uint64_t offset_error_ns;
	bool held; /* from the choice of sync to the end */
	bool watching;
};

struct remote {
	struct engine engine; /* its fd is the link's ready_fd */
	char *name;
	struct link link;
	struct remote_clock clock;
	struct call *calls; /* posted, and not yet both answered and taken */
	struct call **calls_end;
	struct word *words;
	bool ready;
	uint64_t exit_ns; /* by which a dismissed agent should have gone */
	bool listening;
	uint64_t clock_resolution_ns;

	uint32_t unloads;
	int failure; /* of the trial, until it is unloaded */
	char failure_text[sizeof(((struct dctest *)0)->error)];
};

extern const struct engine_ops dct_remote_engine;
extern const struct host_ops dct_remote_host;

static inline struct remote *dct_remote_of(struct engine *engine)
{
	return container_of(engine, struct remote, engine);
}

static inline struct remote *dct_remote(const struct dctest *tester, unsigned int host)
{
	return dct_remote_of(tester->engines[ENGINES_MAX + host]);
}

/* Steps through the hosts that have ports. */
#define for_each_host(remote, tester)                                                            \
	for (unsigned int host__ = 0;                                                            \
	     host__ < (tester)->host_count && ((remote) = dct_remote(tester, host__)); host__++) \
		if ((remote)->engine.port_count)

/* Calls: remote.c. One that is posted early lets the hosts, and the network, work at once. */

struct answer {
	struct message *message; /* for the caller to free */
	const uint8_t *data;
	size_t length;
	uint64_t now_ns;
};

/* Does nothing if the same @request waits to be taken. */
void dct_remote_post(struct remote *remote, struct wire_request request, const void *data,
		     size_t length);
/* Nobody will take its reply. */
void dct_remote_tell(struct remote *remote, struct wire_request request, const void *data,
		     size_t length);
bool dct_remote_posted(const struct remote *remote, struct wire_request request);

/* Takes the reply to @request, which is posted if it has not been. */
int dct_remote_call(struct remote *remote, struct wire_request request, const void *data,
		    size_t length, struct answer *answer);
/* The same for a request with no data, whose reply has exactly @size bytes. */
int dct_remote_get(struct remote *remote, struct wire_request request, void *to, size_t size);

/* Gives up the replies that were not taken. */
void dct_remote_forget(struct remote *remote);

/* Waits for the handshake, the first time. */
int dct_remote_await(struct remote *remote);
void dct_remote_destroy(struct engine *engine);

/* These fail: with why the link ended; by ending it; with an error that the agent sent. */
int dct_remote_lost(struct remote *remote);
int dct_remote_nonsense(struct remote *remote);
int dct_remote_failed(struct remote *remote, uint32_t error, const uint8_t *text, size_t length);

/* A lasting copy of the @size bytes at @text; NULL if they are empty or memory is short. */
const char *dct_remote_word(struct remote *remote, const char *text, size_t size);

/* Ports: remote_port.c. */

/* The host that the port @name is on, or NULL if it is here. */
struct remote *dct_remote_find(const struct dctest *tester, const char *name);
int dct_remote_describe(struct remote *remote, const struct dctest_port_config *config,
			struct dctest_port_info *info);
void dct_remote_post_open(struct remote *remote, unsigned int number,
			  const struct dctest_port_config *config);
int dct_remote_open(struct remote *remote, struct port *port,
		    const struct dctest_port_config *config);

/* Clocks: remote_clock.c. The first two are the link's. */

bool dct_remote_timed(struct link *link, const uint8_t *data, size_t length);
uint64_t dct_remote_tick(struct link *link);

void dct_remote_clock_init(struct remote_clock *clock);

/* Waits until the first probes have been answered, or those after a change of source. */
int dct_remote_await_clock(struct remote *remote);

/* The controller's time for the agent's @time_ns, which is recent. */
uint64_t dct_remote_time(struct remote *remote, uint64_t time_ns);

/* Fixes the offset of the times of a trial that starts at @start_ns, and begins its errors. */
void dct_remote_clock_start(struct remote *remote, uint64_t start_ns);
void dct_remote_clock_finish(struct remote *remote, uint64_t finish_ns);

#endif
