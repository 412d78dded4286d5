/* SPDX-License-Identifier: GPL-2.0 */
/* The sending threads of an engine in user space: one for each CPU that its lanes name. */
#ifndef LIB_ENGINES_SENDERS_H
#define LIB_ENGINES_SENDERS_H

#include <pthread.h>

#include "engines/runtime.h"

struct senders {
	/* Set by the engine. */
	struct engine *engine;
	struct runtime *runtime;
	int ended_fd; /* an eventfd, written when the last thread ends */
	/*
	 * Writes the @count pending frames of lane number @index with the time @now_ns, and offers
	 * them in order. Returns how many were taken, or -errno, which ends the trial.
	 */
	int (*transmit)(struct engine *engine, uint32_t index, uint32_t count, uint64_t now_ns);
	/*
	 * Optional, for an engine whose taken frames may need another push. Returns 0 if the lane
	 * has none waiting, -EAGAIN while it has, or another -errno, which ends the trial.
	 */
	int (*flush)(struct engine *engine, uint32_t index);

	struct sender *threads;
	unsigned int thread_count;
	int pause_fds[DCTEST_PORTS_MAX]; /* 0 for a port with no lane that obeys */
	unsigned int running;
	uint32_t stopping; /* a futex */
	int error;
	unsigned int failed_port;
};

/* Starts the runtime's schedules. After a failure, stop. */
int dct_senders_start(struct senders *senders, uint64_t start_ns);

/* Does nothing the second time. */
void dct_senders_stop(struct senders *senders);

/* Clears engine->sending once the threads have ended, and returns the failure if there was one. */
int dct_senders_service(struct senders *senders);

/* Forgets the failure. */
static inline void dct_senders_unload(struct senders *senders)
{
	dct_senders_stop(senders);
	senders->error = 0;
}

/* pthread_create() for a thread that takes no signals, on @cpu unless that is -1; or -errno. */
int dct_thread_start(pthread_t *thread, int cpu, void *(*run)(void *), void *context);

#endif
