/* SPDX-License-Identifier: GPL-2.0 */
/* The library's own view of a tester. Its global names start with dct_. */
#ifndef LIB_TESTER_H
#define LIB_TESTER_H

#include <dctest/dctest.h>
#include <errno.h>
#include <pthread.h>

#include "drift.h"

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#ifndef container_of
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))
#endif
#ifndef __printf
#define __printf(fmt, args) __attribute__((__format__(__printf__, fmt, args)))
#endif

#ifndef NSEC_PER_SEC
#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC  1000000000ULL
#endif

#define ENGINES_MAX 4

struct dp_program;

struct port {
	struct dctest *tester;
	const struct host_ops *host; /* the tester's, unless the port is an agent's */
	unsigned int number;
	enum dctest_port_role role;
	uint16_t only_ethertype;
	struct dctest_port_info info;
	struct engine *engine;
	bool drops_counted_frames; /* the link's drops may include frames that the engine counted */
	void *host_data;
	struct dctest_link_counters link_at_start;
	struct drift drift; /* of its PTP clock, in this trial */
};

enum trial_state {
	TRIAL_NONE,
	TRIAL_SENDING,
	TRIAL_SENT, /* and dctest_wait() has said so */
	TRIAL_FINISHED,
};

struct dctest {
	const struct host_ops *host;
	void *host_data;
	/* In the order of dct_engines, made when needed; then one for each remote host. */
	struct engine *engines[ENGINES_MAX + DCTEST_HOSTS_MAX];
	unsigned int host_count;
	struct port *ports[DCTEST_PORTS_MAX];
	unsigned int port_count;
	unsigned int *cpus;
	size_t cpu_count;

	void (*frame_handler)(const struct dctest_frame *frame, void *context);
	void *frame_context;
	bool frame_handled;

	enum trial_state state;
	struct compiled *trial;
	uint64_t start_ns;

	/* In an agent. */
	int controller_fd;	   /* readable when waiting is to end; otherwise -1 */
	uint64_t skew;		   /* see datapath/skew.h */
	pthread_mutex_t skew_lock; /* to change it, or to add an engine */

	char error[512];
};

/* Records the line that dctest_error() gives. */
void dct_set_error(struct dctest *tester, const char *fmt, ...) __printf(2, 3);

/* Records the line and yields @err, which may be -errno: it is read first. */
#define dct_fail(tester, err, ...)                  \
	({                                          \
		int err__ = (err);                  \
		dct_set_error(tester, __VA_ARGS__); \
		err__ < 0 ? err__ : -EIO;           \
	})

static inline int dct_no_memory(struct dctest *tester)
{
	return dct_fail(tester, -ENOMEM, "out of memory");
}

/* Fails unless @cpu can send. */
int dct_check_cpu(struct dctest *tester, unsigned int cpu);

/* From any thread. */
void dct_set_skew(struct dctest *tester, uint64_t skew);

/* Steps of a trial, on every engine. The start is at tester->start_ns. */
int dct_engines_load(struct dctest *tester, const struct dp_program *program);
int dct_engines_start(struct dctest *tester);
int dct_engines_finish(struct dctest *tester);

/* Ends and forgets the trial, if there is one. */
void dct_trial_discard(struct dctest *tester);

/* True while any engine's schedules run. */
bool dct_trial_sending(const struct dctest *tester);

#endif
