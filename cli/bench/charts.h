/* SPDX-License-Identifier: GPL-2.0 */
/* The plots that several benchmarks share. */
#ifndef BENCH_CHARTS_H
#define BENCH_CHARTS_H

#include "report/percentiles.h"

/* For rows with "frame_size", "throughput_fps", "line_fps" and "throughput_percent". */
extern const struct chart throughput_chart, line_share_chart;
#define THROUGHPUT_CHARTS &throughput_chart, &line_share_chart

/* For rows that are trials. */
extern const struct chart loss_map, latency_map;
#define PATH_CHARTS &loss_map, &latency_map

/* For rows with the "trials" of a search. */
extern const struct chart search_loss_map, search_latency_map;
#define SEARCH_PATH_CHARTS &search_latency_map, &search_loss_map

#endif
