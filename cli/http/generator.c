// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "http/client.h"
#include "http/task.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"

#define MAX_RING_CONNECTIONS 1000

const char *const io_names[] = { "auto", "io_uring", "epoll", NULL };

struct worker {
	struct client client;
	struct generator *load;
	pthread_t thread;
	pid_t id;
	int err;
	uint64_t cpu_ns, queued_ns; /* when last taken */
};

struct generator {
	struct generator_config config;
	struct worker *workers;
	unsigned int started, finished;
	sem_t ready, idle, released;
	uint64_t start_ns, taken_ns;
};

static int create_poller(struct client *client)
{
	const struct generator_config *config = client->config;
	/* A ring costs more than epoll for each socket that it takes on and lets go. */
	bool ring_wins = !config->target->request.closes &&
			 client->connection_count <= MAX_RING_CONNECTIONS;
	bool wants_ring = config->io == IO_AUTO ? ring_wins : config->io == IO_URING;

	if (wants_ring) {
		int err = uring_poller.create(client);

		client->poller = &uring_poller;
		if (!err || config->io == IO_URING)
			return err;
	}
	client->poller = &epoll_poller;
	return epoll_poller.create(client);
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct client *client = &worker->client;

	prctl(PR_SET_TIMERSLACK, 1);
	worker->id = gettid();
	worker->err = create_poller(client);
	sem_post(&worker->load->ready);
	if (worker->err)
		return NULL;

	client_run(client);
	sem_post(&worker->load->idle);
	/* A thread's CPU time can be read only while it lives. */
	sem_wait(&worker->load->released);
	client->poller->destroy(client);
	client->poller_state = NULL;
	for (unsigned int i = 0; i < client->connection_count; i++) {
		connection_close(&client->connections[i]);
		free(client->connections[i].sealed);
	}
	return NULL;
}

static uint64_t share_of(uint64_t total, unsigned int index, unsigned int count)
{
	return total / count + (index < total % count);
}

static void plan(struct generator *load, unsigned int index)
{
	const struct generator_config *config = &load->config;
	struct client *client = &load->workers[index].client;
	double gap_ns = config->rate ? 1e9 / config->rate : 0;

	load->workers[index].load = load;
	client->config = config;
	client->connection_count = share_of(config->connections, index, config->threads);
	client->connections = xcalloc(client->connection_count, sizeof(struct connection));
	client->quota = config->count ? share_of(config->count, index, config->threads)
				      : UINT64_MAX;
	client->interval_ns = gap_ns * config->threads;
	client->first_ns = load->start_ns + (uint64_t)(gap_ns * index);
	client->end_ns = config->duration_ns ? load->start_ns + config->duration_ns : UINT64_MAX;
	pthread_mutex_init(&client->lock, NULL);
}

static int start_threads(void *context)
{
	struct generator *load = context;

	load->start_ns = monotonic_ns();
	load->taken_ns = load->start_ns;
	while (load->started < load->config.threads) {
		struct worker *worker = &load->workers[load->started];
		int err;

		plan(load, load->started);
		err = thread_start(&worker->thread, work, worker);
		if (err)
			return err;
		load->started++;
		while (sem_wait(&load->ready))
			;
		if (worker->err)
			return fail(EXIT_UNMEASURED, "cannot set up %s: %s; try another --io",
				    worker->client.poller == &uring_poller ? "io_uring" : "epoll",
				    strerror(-worker->err));
	}
	return 0;
}

static unsigned int usual_threads(void)
{
	return fmin(fmax(task_cpu_count(0) / 2.0, 1), MAX_LOAD_THREADS);
}

int generator_start(struct generator **out, const struct generator_config *config)
{
	struct generator *load;
	int err;

	if (config->connections > sockets_allowed())
		return fail(
			EXIT_UNMEASURED,
			"the limit on open files allows %zu connections; raise it with 'ulimit -n'",
			sockets_allowed());
	load = xcalloc(1, sizeof(*load));
	load->config = *config;
	load->config.threads = fmin(config->threads ?: usual_threads(), config->connections);
	load->workers = xcalloc(load->config.threads, sizeof(*load->workers));
	sem_init(&load->ready, 0, 0);
	sem_init(&load->idle, 0, 0);
	sem_init(&load->released, 0, 0);
	err = site_call(&config->target->site, start_threads, load);
	if (err)
		generator_destroy(load);
	else
		*out = load;
	return err;
}

int generator_wait(struct generator *load, uint64_t wait_ns)
{
	struct timespec until = timespec_of(monotonic_ns() + wait_ns);

	while (load->finished < load->started && !interrupted()) {
		if (!sem_clockwait(&load->idle, CLOCK_MONOTONIC, &until))
			load->finished++;
		else if (errno == ETIMEDOUT)
			return 0;
	}
	return interrupted() ? -EINTR : 1;
}

static uint64_t thread_cpu_ns(pthread_t thread)
{
	struct timespec used = {};
	clockid_t clock;

	if (!pthread_getcpuclockid(thread, &clock))
		clock_gettime(clock, &used);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

void generator_take(struct generator *load, struct tally *tally)
{
	uint64_t now_ns, busiest_ns = 0;

	for (unsigned int i = 0; i < load->started; i++) {
		struct client *client = &load->workers[i].client;

		pthread_mutex_lock(&client->lock);
		tally_merge(tally, &client->tally, true);
		memset(&client->tally, 0, sizeof(client->tally));
		pthread_mutex_unlock(&client->lock);
	}
	now_ns = monotonic_ns();
	for (unsigned int i = 0; i < load->started; i++) {
		struct worker *worker = &load->workers[i];
		uint64_t cpu_ns = thread_cpu_ns(worker->thread) - worker->cpu_ns;
		uint64_t queued_ns = task_queued_ns(getpid(), worker->id) - worker->queued_ns;

		worker->cpu_ns += cpu_ns;
		worker->queued_ns += queued_ns;
		tally->cpu_ns += cpu_ns;
		if (cpu_ns + queued_ns > busiest_ns)
			busiest_ns = cpu_ns + queued_ns;
	}
	tally->busy_ns += busiest_ns;
	tally->duration_ns += now_ns - load->taken_ns;
	load->taken_ns = now_ns;
}

static void tell_to_stop(struct generator *load, bool at_once)
{
	for (unsigned int i = 0; i < load->started; i++) {
		struct client *client = &load->workers[i].client;

		pthread_mutex_lock(&client->lock);
		client->finishing = true;
		client->aborted = at_once;
		pthread_mutex_unlock(&client->lock);
	}
}

int generator_finish(struct generator *load)
{
	int ret;

	tell_to_stop(load, false);
	do {
		ret = generator_wait(load, NSEC_PER_SEC);
	} while (!ret);
	return ret < 0 ? ret : 0;
}

void generator_destroy(struct generator *load)
{
	tell_to_stop(load, true);
	for (unsigned int i = 0; i < load->started; i++)
		sem_post(&load->released);
	for (unsigned int i = 0; i < load->started; i++)
		pthread_join(load->workers[i].thread, NULL);
	for (unsigned int i = 0; i < load->config.threads; i++)
		free(load->workers[i].client.connections);
	free(load->workers);
	free(load);
}

unsigned int generator_threads(const struct generator *load)
{
	return load->started;
}

enum io_choice generator_io(const struct generator *load)
{
	return load->workers->client.poller == &uring_poller ? IO_URING : IO_EPOLL;
}
