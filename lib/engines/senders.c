// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engines/backlog.h"
#include "engines/pause_socket.h"
#include "engines/senders.h"
#include "host/clock.h"

/* As the module's threads have. */
#define THREAD_NICE (-10)

struct sender {
	struct senders *senders;
	pthread_t thread;
	unsigned int cpu;
	uint32_t *lanes;
	uint32_t lane_count;
	bool started;
	struct backlog backlog;
};

struct thread_start {
	void *(*run)(void *context);
	void *context;
};

static void *thread_main(void *data)
{
	struct thread_start start = *(struct thread_start *)data;

	free(data);
	prctl(PR_SET_NAME, "dctest");
	prctl(PR_SET_TIMERSLACK, 1);
	/* Without the privilege the thread merely stalls more often. */
	setpriority(PRIO_PROCESS, gettid(), THREAD_NICE);
	return start.run(start.context);
}

int dct_thread_start(pthread_t *thread, int cpu, void *(*run)(void *), void *context)
{
	struct thread_start *start = malloc(sizeof(*start));
	pthread_attr_t attributes;
	sigset_t signals;
	cpu_set_t cpus;
	int err;

	if (!start)
		return -ENOMEM;
	*start = (struct thread_start){ run, context };
	pthread_attr_init(&attributes);
	sigfillset(&signals);
	pthread_attr_setsigmask_np(&attributes, &signals);
	if (cpu >= 0) {
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
	}
	err = pthread_create(thread, &attributes, thread_main, start);
	pthread_attr_destroy(&attributes);
	if (err)
		free(start);
	return -err;
}

static void tell_to_stop(struct senders *senders)
{
	__atomic_store_n(&senders->stopping, 1, __ATOMIC_RELAXED);
	syscall(SYS_futex, &senders->stopping, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static void fail_trial(struct senders *senders, const struct dp_lane *lane, int err)
{
	int none = 0;

	if (__atomic_compare_exchange_n(&senders->error, &none, err, false, __ATOMIC_RELAXED,
					__ATOMIC_RELAXED))
		senders->failed_port = lane->spec->port;
	tell_to_stop(senders);
}

static void lane_send(struct sender *sender, uint32_t index, uint64_t now_ns)
{
	struct senders *senders = sender->senders;
	struct dp_lane *lane = senders->runtime->lanes[index];
	uint32_t count;
	int taken;

	if (lane->spec->quantum_ps) {
		dct_pause_socket_read(senders->pause_fds[lane->spec->port], senders->runtime,
				      lane->spec->port);
		now_ns = dct_clock_now();
	}
	count = dp_lane_fill(lane, now_ns);
	if (dp_lane_dead(lane, now_ns))
		fail_trial(senders, lane, -ETIMEDOUT);
	if (!count)
		return;
	taken = senders->transmit(senders->engine, index, count, now_ns);
	if (taken < 0) {
		fail_trial(senders, lane, taken);
		return;
	}
	dct_runtime_commit(senders->runtime, lane, taken, now_ns,
			   dp_lane_wants_clock(lane, taken) ? dct_clock_now() : now_ns);
	dct_backlog_relieve(&sender->backlog, taken);
}

/* Returns true while frames that the engine has taken are still waiting to leave. */
static bool sender_flush(struct sender *sender)
{
	struct senders *senders = sender->senders;
	bool waiting = false;

	for (uint32_t i = 0; senders->flush && i < sender->lane_count; i++) {
		int err = senders->flush(senders->engine, sender->lanes[i]);

		if (err == -EAGAIN)
			waiting = true;
		else if (err)
			fail_trial(senders, senders->runtime->lanes[sender->lanes[i]], err);
	}
	return waiting;
}

/* Gives each lane one batch, and then waits for the next. Returns false when all are done. */
static bool sender_round(struct sender *sender)
{
	uint64_t now_ns = dct_clock_now(), due_ns = DP_NEVER, wake_ns;
	struct senders *senders = sender->senders;
	bool sent = false;

	for (uint32_t i = 0; i < sender->lane_count; i++) {
		const struct dp_lane *lane = senders->runtime->lanes[sender->lanes[i]];

		if (dp_lane_wake_ns(lane) <= now_ns) {
			if (sent)
				now_ns = dct_clock_now();
			lane_send(sender, sender->lanes[i], now_ns);
			sent = true;
		}
		due_ns = dp_min(due_ns, dp_lane_wake_ns(lane));
	}
	if (sender_flush(sender))
		return true;
	if (due_ns == DP_NEVER)
		return false;

	wake_ns = dp_sleep_until(due_ns, now_ns);
	if (wake_ns) {
		struct timespec left = dct_clock_left(wake_ns);

		syscall(SYS_futex, &senders->stopping, FUTEX_WAIT_PRIVATE, 0, &left);
	}
	return true;
}

static void *sender_run(void *context)
{
	struct sender *sender = context;
	struct senders *senders = sender->senders;

	while (!__atomic_load_n(&senders->stopping, __ATOMIC_RELAXED) && sender_round(sender))
		;
	/* They have been counted as sent. */
	while (!__atomic_load_n(&senders->error, __ATOMIC_RELAXED) && sender_flush(sender))
		;
	for (uint32_t i = 0; i < sender->lane_count; i++)
		dp_lane_end(senders->runtime->lanes[sender->lanes[i]], dct_clock_now());
	if (!__atomic_sub_fetch(&senders->running, 1, __ATOMIC_ACQ_REL))
		eventfd_write(senders->ended_fd, 1);
	return NULL;
}

static int listen_for_pauses(struct senders *senders, const struct dct_lane *lane)
{
	int fd;

	if (!lane->quantum_ps || senders->pause_fds[lane->port])
		return 0;
	fd = dct_pause_socket_open(senders->engine->tester->ports[lane->port]);
	if (fd < 0)
		return fd;
	senders->pause_fds[lane->port] = fd;
	return 0;
}

static int assign_lane(struct senders *senders, uint32_t index)
{
	const struct dct_lane *spec = senders->runtime->lanes[index]->spec;
	unsigned int cpu = spec->cpu;
	struct sender *sender = senders->threads;

	while (sender < senders->threads + senders->thread_count && sender->cpu != cpu)
		sender++;
	if (!sender->lanes) {
		sender->senders = senders;
		sender->cpu = cpu;
		sender->lanes = calloc(senders->runtime->lane_count, sizeof(*sender->lanes));
		if (!sender->lanes)
			return -ENOMEM;
		senders->thread_count++;
	}
	sender->lanes[sender->lane_count++] = index;
	if (senders->engine->tester->ports[spec->port]->info.is_virtual)
		dct_backlog_open(&sender->backlog, cpu);
	return listen_for_pauses(senders, spec);
}

int dct_senders_start(struct senders *senders, uint64_t start_ns)
{
	struct runtime *runtime = senders->runtime;
	int err = 0;

	senders->threads = calloc(runtime->lane_count + 1, sizeof(*senders->threads));
	if (!senders->threads)
		return dct_no_memory(senders->engine->tester);
	for (uint32_t i = 0; !err && i < runtime->lane_count; i++)
		err = runtime->lanes[i] ? assign_lane(senders, i) : 0;

	dct_runtime_start(runtime, start_ns);
	senders->stopping = 0;
	senders->running = senders->thread_count;
	for (unsigned int i = 0; !err && i < senders->thread_count; i++) {
		struct sender *sender = &senders->threads[i];

		err = dct_thread_start(&sender->thread, (int)sender->cpu, sender_run, sender);
		sender->started = !err;
	}
	if (err)
		return dct_fail(senders->engine->tester, err, "cannot start a sending thread: %s",
				strerror(-err));
	return 0;
}

void dct_senders_stop(struct senders *senders)
{
	tell_to_stop(senders);
	for (unsigned int i = 0; i < senders->thread_count; i++) {
		if (senders->threads[i].started)
			pthread_join(senders->threads[i].thread, NULL);
		dct_backlog_close(&senders->threads[i].backlog);
		free(senders->threads[i].lanes);
	}
	for (unsigned int i = 0; i < DCTEST_PORTS_MAX; i++) {
		if (senders->pause_fds[i])
			close(senders->pause_fds[i]);
		senders->pause_fds[i] = 0;
	}
	free(senders->threads);
	senders->threads = NULL;
	senders->thread_count = 0;
	senders->running = 0;
}

int dct_senders_service(struct senders *senders)
{
	struct dctest *tester = senders->engine->tester;
	const char *name;

	if (__atomic_load_n(&senders->running, __ATOMIC_ACQUIRE))
		return 0;
	senders->engine->sending = false;
	if (!senders->error)
		return 0;

	name = tester->ports[senders->failed_port]->info.name;
	if (senders->error == -ETIMEDOUT)
		return dct_fail(tester, -ETIMEDOUT, "%s has taken no frame for 10 s", name);
	if (senders->error == -ENETDOWN || senders->error == -ENXIO)
		return dct_fail(tester, -ENETDOWN, "%s was taken down or removed", name);
	return dct_fail(tester, -EIO, "cannot send on %s: %s", name, strerror(-senders->error));
}
