/* SPDX-License-Identifier: GPL-2.0 */
/* What the course of a trial in time says about rates and queues. Private to the statistics. */
#ifndef BENCH_ARRIVALS_H
#define BENCH_ARRIVALS_H

#include "bench/stats.h"

/* Given the counts and the offered load, sets the forwarding and settled rates and queue_grew. */
void arrivals_analyse(struct stats *stats, const struct rig *rig);

#endif
