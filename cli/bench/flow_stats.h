/* SPDX-License-Identifier: GPL-2.0 */
/* A CSV record for every flow, streamed so that millions take no memory. */
#ifndef BENCH_FLOW_STATS_H
#define BENCH_FLOW_STATS_H

#include <stdio.h>

#include "bench/workload.h"

void flow_stats_write_heading(FILE *stream);

/* Only for the trial last finished, which had these @streams and @stats. */
int flow_stats_write(FILE *stream, const struct rig *rig, const struct dctest_stream *streams,
		     const struct stats *stats);

#endif
