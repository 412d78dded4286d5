// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: skewed_tool OFFSET-NS PPM ARGUMENT...
 *
 * dctest on a machine whose clock is off and drifts. It has only the packet engine, which gets
 * all of its times from the two functions here. The wall clock drifts too, but is not off.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "options/command.h"

#define dct_ring_read read_true_ring
#include "engines/ring.c" /* NOLINT(bugprone-suspicious-include) */
#undef dct_ring_read

const struct engine_ops *dct_engines[ENGINES_MAX + 1] = { &dct_packet_engine };

static int64_t offset_ns, origins_ns[2];
static double rate;

static int64_t true_ns(clockid_t clock)
{
	struct timespec now;

	syscall(SYS_clock_gettime, clock, &now);
	return now.tv_sec * (int64_t)NSEC_PER_SEC + now.tv_nsec;
}

static int64_t skewed_ns(clockid_t clock, int64_t time_ns)
{
	if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
		return time_ns;
	return time_ns + (clock == CLOCK_MONOTONIC ? offset_ns : 0) +
	       (int64_t)(rate * (double)(time_ns - origins_ns[clock]));
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	int64_t time_ns = skewed_ns(clock, true_ns(clock));

	*now = (struct timespec){ time_ns / (int64_t)NSEC_PER_SEC,
				  time_ns % (int64_t)NSEC_PER_SEC };
	return 0;
}

struct reader {
	void (*handler)(struct ring_frame *frame, void *context);
	void *context;
};

static void skew_frame(struct ring_frame *frame, void *context)
{
	const struct reader *reader = context;

	frame->realtime_ns = skewed_ns(CLOCK_REALTIME, (int64_t)frame->realtime_ns);
	reader->handler(frame, reader->context);
}

bool dct_ring_read(struct ring *ring, void (*handler)(struct ring_frame *, void *), void *context)
{
	return read_true_ring(ring, skew_frame, &(struct reader){ handler, context });
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	offset_ns = strtoll(argv[1], NULL, 10);
	rate = strtod(argv[2], NULL) / 1e6;
	origins_ns[CLOCK_REALTIME] = true_ns(CLOCK_REALTIME);
	origins_ns[CLOCK_MONOTONIC] = true_ns(CLOCK_MONOTONIC);
	return cli_run(argc - 2, argv + 2);
}
