// SPDX-License-Identifier: GPL-2.0
#include "bench/charts.h"

/* RFC 2544 section 26.1 */
const struct chart throughput_chart = {
	.kind = CHART_LINES,
	.title = "Throughput by frame size",
	.x = "frame_size",
	.y = STRINGS("throughput_fps"),
	.reference = "line_fps",
	.reciprocal = true,
};

const struct chart line_share_chart = {
	.kind = CHART_LINES,
	.title = "Throughput as a share of the line rate",
	.x = "frame_size",
	.y = STRINGS("throughput_percent"),
};

#define MAP(title_, key) \
	.kind = CHART_MATRIX, .title = (title_), .sub_rows = "paths", .y = STRINGS(key)

const struct chart loss_map = { MAP("Loss by path", "loss_percent") };
const struct chart latency_map = { MAP("Mean latency by path", "latency_mean_ns") };

const struct chart search_loss_map = {
	MAP("Loss by path in the search's worst trial", "loss_percent"),
	.within = "trials",
};

const struct chart search_latency_map = {
	MAP("Mean latency by path at the throughput", "latency_mean_ns"),
	.within = "trials",
	.only = "accepted",
};
