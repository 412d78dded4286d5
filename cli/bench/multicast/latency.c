// SPDX-License-Identifier: GPL-2.0
/* RFC 3918 sections 5.1, 5.2 and 8.1: latency to each receiver, and how far these lie apart. */
#include <math.h>
#include <stdlib.h>

#include "bench/multicast/multicast.h"
#include "bench/rfc2544.h"
#include "report/percentiles.h"
#include "util/alloc.h"

#define LATENCY (COLUMN_SHOW | COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD | COLUMN_CLOCKED)

static const struct column columns[] = {
	COLUMN_INCLUDE(multicast_columns),
	COLUMN_INCLUDE(latency_columns),
	COLUMN("latency_range_ns", "Max - min", UNIT_NS, LATENCY),
	COLUMN("latency_spread_ns", "Between receivers", UNIT_NS, LATENCY),
	COLUMN("receiver_latencies", "Mean of each", UNIT_TEXT, COLUMN_SHOW | COLUMN_LIST),
	COLUMN("leaked", "Leaked", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN_INCLUDE(burden_columns),
	{}
};

static double mean_ns(const struct stats *stats, const struct delivery *path)
{
	double filo_ns = (double)path->counters.latency_sum_ns / (double)path->counters.received;

	return (path->hardware.taken ? samples_mean_ns(&path->hardware) : filo_ns) -
	       stats->latency_excess_ns;
}

static void report_receivers(const struct rig *rig, struct row *row, const struct stats *stats)
{
	double least_ns = NAN, most_ns = NAN;
	char *texts[DCTEST_PORTS_MAX];
	size_t count = 0;

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		double ns = mean_ns(stats, &stats->paths[i]);

		least_ns = fmin(least_ns, ns);
		most_ns = fmax(most_ns, ns);
		if (!isnan(ns))
			texts[count++] =
				xasprintf("%s %s",
					  rig->ports[stats->raw->paths[i].rx_port].info.name,
					  human(ns, UNIT_NS).text);
	}
	row_set_double(row, "latency_spread_ns", most_ns - least_ns);
	row_set_text_list(row, "receiver_latencies", (const char *const *)texts, count);
	while (count)
		free(texts[--count]);
}

static int measure_once(struct subject *subject, const struct burden *burden)
{
	const struct multicast *multicast = multicast_of(subject);
	struct stats all = {};
	struct row *row;
	int err = latency_measure(subject, &row, &all);

	if (!err) {
		multicast_report(multicast, row, multicast->groups.count);
		multicast_report_leaks(subject, row, all.misdelivered);
		report_receivers(&subject->bench->rig, row, &all);
		row_set_double(row, "latency_range_ns",
			       row_get_number(row, "latency_max_ns") -
				       row_get_number(row, "latency_min_ns"));
		burden_report(subject, burden, row);
	}
	if (!err && (stats_worst_loss_ratio(&all) > SHORTFALL_MAX || all.total.counters.corrupted))
		subject_doubt(subject, "the trial is invalid, since frames were %s",
			      all.total.counters.corrupted ? "damaged" : "lost; lower --rate");
	stats_release(&all);
	return err;
}

static int measure(struct subject *subject)
{
	return burden_compare(subject, measure_once);
}

static int prepare(const struct subject *subject)
{
	return latency_procedure.prepare(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return latency_procedure.usual_ns(subject) *
	       (multicast_of(subject)->burdening.count ? 2 : 1);
}

const struct layout multicast_latency_layout = {
	.title = "Multicast latency",
	.test = "latency",
	.rows = columns,
	.summary = multicast_summary_columns,
	.table = STRINGS("frame_size", "groups", "offered_fps", "burden_fps", "latency_min_ns",
			 "latency_max_ns", "latency_range_ns", "receiver_latencies",
			 "latency_definition", "loss_percent", "leaked", "limited_by"),
	.identity = STRINGS("frame_size", "groups"),
	.repeats = { .sub_rows = "trials" },
	.charts = CHARTS(LINE_CHART("Latency by frame size", "frame_size", "latency_min_ns",
				    "latency_max_ns"),
			 &percentile_chart),
};

const struct procedure multicast_latency_procedure = {
	.layout = &multicast_latency_layout,
	.needs = NEEDS_THROUGHPUT_OR_RATE,
	.repeats = 1,
	.rfc_repeats = 1,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_latency(const struct invocation *call)
{
	return multicast_run(call, 0, PROCEDURES(&multicast_latency_procedure));
}

static const struct command latency_command = {
	.name = "multicast latency",
	.group = GROUP_RFC3918,
	.summary = "Time every frame to each receiver, with the minimum and maximum",
	.description =
		"Finds the multicast throughput of each size, unless --rate is given, and times the frames at that load. With --burden a second row has the same under unicast load on other ports.",
	.examples = STRINGS("dctest multicast latency --size 64 --burden 50%",
			    "dctest multicast latency --ports eth1,eth2,eth3,eth4 --rate 50%"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&burden_group, MULTICAST_GROUPS, &repeat_group, &search_group,
				 &latency_group),
	.layout = &multicast_latency_layout,
	.run = run_latency,
};
COMMAND_REGISTER(latency_command);
