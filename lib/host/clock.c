// SPDX-License-Identifier: GPL-2.0
#include <datapath/base.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/clock.h"
#include "tester.h"

static int64_t namespace_offset_ns;

static void read_namespace_offset(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	char line[96], *rest;

	while (file && fgets(line, sizeof(line), file)) {
		if (strncmp(line, "monotonic", strlen("monotonic")))
			continue;
		namespace_offset_ns = strtoll(line + strlen("monotonic"), &rest, 10) * 1000000000LL;
		namespace_offset_ns += strtoll(rest, NULL, 10);
	}
	if (file)
		fclose(file);
}

void dct_clock_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_namespace_offset);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

uint64_t dct_clock_now(void)
{
	return read_clock(CLOCK_MONOTONIC) - namespace_offset_ns;
}

uint64_t dct_clock_resolution(void)
{
	uint64_t least = DP_NEVER, last = dct_clock_now();

	for (unsigned int steps = 0; steps < 16;) {
		uint64_t now = dct_clock_now();

		if (now != last) {
			least = dp_min(least, now - last);
			steps++;
		}
		last = now;
	}
	return least;
}

int64_t dct_clock_from_realtime(uint64_t *error_ns)
{
	int64_t offset = 0;

	*error_ns = DP_NEVER;
	for (unsigned int i = 0; i < 4; i++) {
		uint64_t before = dct_clock_now(), real = read_clock(CLOCK_REALTIME);
		uint64_t half = (dct_clock_now() - before + 1) / 2;

		if (half < *error_ns) {
			*error_ns = half;
			offset = (int64_t)(before + half - real);
		}
	}
	return offset;
}

struct timespec dct_clock_left(uint64_t until_ns)
{
	uint64_t now_ns = dct_clock_now(), left_ns = dp_max(until_ns, now_ns) - now_ns;

	return (struct timespec){ (time_t)(left_ns / NSEC_PER_SEC),
				  (long)(left_ns % NSEC_PER_SEC) };
}
