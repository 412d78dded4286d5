// SPDX-License-Identifier: GPL-2.0
/* A tester's life, its clock, and waiting. */
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engines/engine.h"
#include "remote/hosts.h"
#include "stamps.h"

void dct_set_error(struct dctest *tester, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(tester->error, sizeof(tester->error), fmt, args);
	va_end(args);
}

const char *dctest_error(const struct dctest *tester)
{
	return tester->error;
}

struct dctest *dctest_create(void)
{
	struct dctest *tester = calloc(1, sizeof(*tester));

	if (!tester)
		return NULL;
	tester->controller_fd = -1;
	pthread_mutex_init(&tester->skew_lock, NULL);
	tester->host = dct_engines[0]->host;
	if (tester->host->create(tester)) {
		free(tester);
		return NULL;
	}
	return tester;
}

void dctest_destroy(struct dctest *tester)
{
	if (!tester)
		return;
	dct_trial_discard(tester);
	dct_hosts_dismiss(tester);
	for (unsigned int i = 0; i < ARRAY_SIZE(tester->engines); i++) {
		if (tester->engines[i])
			tester->engines[i]->ops->destroy(tester->engines[i]);
	}
	for (unsigned int i = 0; i < tester->port_count; i++) {
		tester->ports[i]->host->close(tester->ports[i]);
		free(tester->ports[i]);
	}
	tester->host->destroy(tester);
	free(tester->cpus);
	free(tester);
}

int dct_check_cpu(struct dctest *tester, unsigned int cpu)
{
	if (cpu < CPU_SETSIZE && tester->host->has_cpu(cpu))
		return 0;
	return dct_fail(tester, -EINVAL, "CPU %u is not online or not allowed; choose another",
			cpu);
}

int dctest_set_cpus(struct dctest *tester, const unsigned int *cpus, size_t count)
{
	unsigned int *copy;

	if (count > CPU_SETSIZE)
		return dct_fail(tester, -E2BIG, "at most %d CPUs can send", CPU_SETSIZE);
	/* With other hosts, each checks those that it comes to use. */
	for (size_t i = 0; i < count; i++) {
		if ((!tester->host_count || cpus[i] >= CPU_SETSIZE) &&
		    dct_check_cpu(tester, cpus[i]))
			return -EINVAL;
	}

	copy = calloc(count + 1, sizeof(*copy));
	if (!copy)
		return dct_no_memory(tester);
	for (size_t i = 0; i < count; i++)
		copy[i] = cpus[i];
	free(tester->cpus);
	tester->cpus = copy;
	tester->cpu_count = count;
	return 0;
}

uint64_t dctest_now(struct dctest *tester)
{
	return tester->host->now(tester);
}

void dct_set_skew(struct dctest *tester, uint64_t skew)
{
	pthread_mutex_lock(&tester->skew_lock);
	__atomic_store_n(&tester->skew, skew, __ATOMIC_RELAXED);
	for (unsigned int i = 0; i < ENGINES_MAX; i++) {
		if (tester->engines[i] && tester->engines[i]->ops->set_skew)
			tester->engines[i]->ops->set_skew(tester->engines[i], skew);
	}
	pthread_mutex_unlock(&tester->skew_lock);
}

void dct_deliver(struct dctest *tester, const struct dctest_frame *frame)
{
	if (!tester->frame_handler)
		return;
	tester->frame_handler(frame, tester->frame_context);
	tester->frame_handled = true;
}

int dctest_set_frame_handler(struct dctest *tester,
			     void (*handler)(const struct dctest_frame *frame, void *context),
			     void *context)
{
	struct engine *engine;
	int err;

	tester->frame_handler = handler;
	tester->frame_context = context;
	for_each_engine(engine, tester) {
		err = engine->ops->listen(engine, !!handler);
		if (err)
			return err;
	}
	return 0;
}

int dctest_wait(struct dctest *tester, uint64_t until_ns)
{
	struct engine *engine;
	int err;

	for (;;) {
		tester->frame_handled = false;
		err = dct_follow_clocks(tester, false);
		if (err)
			return err;
		for_each_engine(engine, tester) {
			err = engine->ops->service(engine);
			if (err)
				return err;
		}

		if (tester->state == TRIAL_SENDING && !dct_trial_sending(tester)) {
			tester->state = TRIAL_SENT;
			return DCTEST_WAKE_SENT;
		}
		if (dctest_now(tester) >= until_ns)
			return dct_hosts_catch_up(tester) ?: DCTEST_WAKE_TIME;
		if (tester->frame_handled)
			return DCTEST_WAKE_FRAME;

		err = tester->host->wait(tester, until_ns);
		if (err)
			return err;
	}
}
