/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that make requests. Errors use fail(). */
#ifndef HTTP_GENERATOR_H
#define HTTP_GENERATOR_H

#include "http/tally.h"
#include "http/target.h"

#define MAX_LOAD_THREADS 64
#define MAX_CONNECTIONS	 1000000

enum io_choice {
	IO_AUTO,
	IO_URING,
	IO_EPOLL,
};

extern const char *const io_names[];

struct generator_config {
	const struct target *target;
	unsigned int connections;
	unsigned int threads; /* 0: half the CPUs */
	enum io_choice io;
	double rate;	      /* requests a second; 0: each follows a reply */
	uint64_t count;	      /* 0: any number */
	uint64_t duration_ns; /* 0: until generator_finish() */
	uint64_t timeout_ns;  /* 0: none */
	const unsigned int *statuses;
	size_t status_count; /* 0: 200 to 399 are good */
};

struct generator;

int generator_start(struct generator **out, const struct generator_config *config);

/* Returns 0 after @wait_ns, 1 as soon as the threads have nothing left to do, or -EINTR. */
int generator_wait(struct generator *load, uint64_t wait_ns);

/* Adds to @tally what has happened since the last call. */
void generator_take(struct generator *load, struct tally *tally);

/* Makes no more requests, and waits for those under way. Returns 0 or -EINTR. */
int generator_finish(struct generator *load);

/* Drops any requests under way. */
void generator_destroy(struct generator *load);

unsigned int generator_threads(const struct generator *load);
enum io_choice generator_io(const struct generator *load);

#endif
