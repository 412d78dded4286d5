/* SPDX-License-Identifier: GPL-2.0 */
/* The modifier of RFC 2544 section 11.1: broadcast frames in place of some test frames. */
#ifndef BENCH_BROADCAST_H
#define BENCH_BROADCAST_H

#include <dctest/trial.h>

struct broadcast_sender;

/* Holds what a changed trial points to. Starts as zeros. */
struct broadcast {
	struct dctest_stream *streams;
	struct dctest_schedule *schedules;
	struct broadcast_sender *senders;
	size_t sender_count;
};

/* One frame in so many is a broadcast; 0 for none. */
unsigned int broadcast_period(double percent);

/* They are unsigned, since a bridge floods them and a router does not. */
void broadcast_mix(struct broadcast *broadcast, struct dctest_trial *trial, unsigned int period);
void broadcast_release(struct broadcast *broadcast);

#endif
