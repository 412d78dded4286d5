/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A back end is two tables: the host, where ports and time live, and the engine, which runs trials
 * on some of them. Whatever fails records why with dct_fail().
 */
#ifndef LIB_ENGINES_ENGINE_H
#define LIB_ENGINES_ENGINE_H

#include <datapath/program.h>

#include <datapath/skew.h>
#include "tester.h"

struct host_ops {
	int (*create)(struct dctest *tester);
	void (*destroy)(struct dctest *tester);

	uint64_t (*now)(struct dctest *tester);
	uint64_t (*clock_resolution)(struct dctest *tester);
	/* Returns 0 when an engine may have something to report, and by @until_ns. */
	int (*wait)(struct dctest *tester, uint64_t until_ns);

	bool (*has_cpu)(unsigned int cpu);
	/* Where a port sends from when the user names no CPUs; @rank counts the sending ports. */
	unsigned int (*default_cpu)(const struct port *port, unsigned int rank);

	int (*list)(struct dctest *tester, struct dctest_port_info **ports, size_t *count);
	int (*describe)(struct dctest *tester, const struct dctest_port_config *config,
			struct dctest_port_info *info);
	/* Takes a described port for this tester. */
	int (*open)(struct port *port, const struct dctest_port_config *config);
	void (*close)(struct port *port);
	/* Fails if the port is no longer up, and refreshes what can change in its info. */
	int (*check)(struct port *port);
	int (*link_counters)(struct port *port, struct dctest_link_counters *counters);
	int (*send)(struct port *port, const void *frame, size_t length);
	/* Optional: the frame's last four bytes are sent as its FCS. */
	int (*send_with_fcs)(struct port *port, const void *frame, size_t length);

	/* Optional, for hardware timestamps. The first returns an enum dctest_stamps. */
	int (*set_stamps)(struct port *port, bool on);
	int (*read_clock)(struct port *port, struct clock_reading *reading);
};

/* One for each tester and kind of engine, serving all the ports opened with it. */
struct engine {
	const struct engine_ops *ops;
	struct dctest *tester;
	int fd; /* readable when service() has work */
	unsigned int port_count;
	bool loaded;
	bool sending; /* set before start(); service() clears it when the schedules have ended */
};

struct engine_ops {
	const char *name;
	const struct host_ops *host;
	bool stamps; /* it keeps the log of hardware timestamps; one engine at most */

	/* Cheap, and fails if this user cannot use the engine here. The caller fills in the rest. */
	int (*create)(struct dctest *tester, struct engine **engine);
	/* Also closes its ports. */
	void (*destroy)(struct engine *engine);
	int (*open)(struct engine *engine, struct port *port);
	/* Whether service() is to pass others' frames to dct_deliver(), for later ports too. */
	int (*listen)(struct engine *engine, bool on);
	/* Optional, and from any thread: for what cannot read the tester's skew by itself. */
	void (*set_skew)(struct engine *engine, uint64_t skew);
	/* Never blocks. Returns the error that ended the trial, each time it is asked. */
	int (*service)(struct engine *engine);

	/* Takes the lanes and receivers on its own ports, and starts counting. */
	int (*load)(struct engine *engine, const struct dp_program *program);
	int (*start)(struct engine *engine, uint64_t start_ns);
	/* The senders have ended on return. */
	int (*stop)(struct engine *engine);
	/* After stop: counts what has arrived and then no more. Fails if the trial did. */
	int (*finish)(struct engine *engine);
	int (*read)(struct engine *engine, enum dct_counters counters, uint32_t owner,
		    uint32_t first, uint32_t count, void *to);
	/* In any state, also after a load that failed. The program is then freed. */
	void (*unload)(struct engine *engine);
};

/* In the order that "auto" tries them, ending with NULL. All have one host: this machine. */
extern const struct engine_ops *dct_engines[ENGINES_MAX + 1];

extern const struct engine_ops dct_kmod_engine;
extern const struct engine_ops dct_xdp_engine;
extern const struct engine_ops dct_packet_engine;

/* Hands a frame to the user's handler. Only from service(). */
void dct_deliver(struct dctest *tester, const struct dctest_frame *frame);

/* The port of that number if it is @engine's, or NULL. */
static inline struct port *dct_engine_port(const struct engine *engine, unsigned int number)
{
	struct port *port = number < DCTEST_PORTS_MAX ? engine->tester->ports[number] : NULL;

	return port && port->engine == engine ? port : NULL;
}

static inline bool dct_same_host(const struct port *a, const struct port *b)
{
	return a->host == b->host && (a->host == a->tester->host || a->engine == b->engine);
}

/* The time for a signature that leaves @port at @now_ns. */
static inline uint64_t dct_signed_time(const struct port *port, uint64_t now_ns)
{
	return now_ns + dp_skew_at(__atomic_load_n(&port->tester->skew, __ATOMIC_RELAXED), now_ns);
}

/* Steps through the engines that have ports. */
static inline struct engine *dct_next_engine(const struct dctest *tester, unsigned int *index)
{
	while (*index < ENGINES_MAX + tester->host_count) {
		struct engine *engine = tester->engines[(*index)++];

		if (engine && engine->port_count)
			return engine;
	}
	return NULL;
}

#define for_each_engine(engine, tester) \
	for (unsigned int next__ = 0; ((engine) = dct_next_engine(tester, &next__));)

#endif
