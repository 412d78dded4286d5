// SPDX-License-Identifier: GPL-2.0
/* A source's rows, each worked out as if its streams and schedules had been a trial alone. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/source.h"
#include "util/alloc.h"

/* Of one row. Its streams, paths and groups are numbered from 0. */
struct excerpt {
	struct dctest_trial trial;
	struct dctest_schedule *schedules;
	struct dctest_result raw;
	size_t first_path;
	bool shares_groups; /* with other rows, so that their distributions say nothing of this */
};

static void excerpt_schedules(struct excerpt *excerpt, const struct dctest_trial *trial,
			      const struct source_row *row)
{
	excerpt->schedules = xcalloc(row->schedule_count, sizeof(*excerpt->schedules));
	for (size_t i = 0; i < row->schedule_count; i++) {
		struct dctest_schedule *schedule = &excerpt->schedules[i];
		uint32_t *streams;

		*schedule = trial->schedules[row->first_schedule + i];
		streams = xcalloc(schedule->stream_count, sizeof(*streams));
		for (size_t k = 0; k < schedule->stream_count; k++)
			streams[k] = schedule->streams[k] - row->first_stream;
		schedule->streams = streams;
	}
	excerpt->trial = (struct dctest_trial){
		.streams = trial->streams + row->first_stream,
		.stream_count = row->stream_count,
		.schedules = excerpt->schedules,
		.schedule_count = row->schedule_count,
	};
}

static bool has_stream(const struct source_row *row, unsigned int stream)
{
	return stream >= row->first_stream && stream - row->first_stream < row->stream_count;
}

static void excerpt_paths(struct excerpt *excerpt, const struct dctest_result *all,
			  const struct source_row *row)
{
	size_t *places = xcalloc(all->group_count, sizeof(*places)); /* of groups, from 1 */
	struct dctest_result *raw = &excerpt->raw;

	raw->paths = xcalloc(all->path_count, sizeof(*raw->paths));
	for (size_t i = 0; i < all->path_count; i++) {
		struct dctest_path path = all->paths[i];

		excerpt->first_path += path.stream < row->first_stream;
		if (!has_stream(row, path.stream))
			continue;
		places[path.group] = places[path.group] ?: ++raw->group_count;
		path.group = places[path.group] - 1;
		path.stream -= row->first_stream;
		raw->paths[raw->path_count++] = path;
	}

	raw->groups = xcalloc(raw->group_count, sizeof(*raw->groups));
	for (size_t i = 0; i < all->group_count; i++) {
		if (places[i])
			raw->groups[places[i] - 1] = all->groups[i];
	}
	for (size_t i = 0; i < all->path_count; i++)
		excerpt->shares_groups |= places[all->paths[i].group] &&
					  !has_stream(row, all->paths[i].stream);
	free(places);
}

static void excerpt_samples(struct excerpt *excerpt, const struct dctest_result *all)
{
	struct dctest_result *raw = &excerpt->raw;

	raw->samples = xcalloc(all->sample_count, sizeof(*raw->samples));
	for (size_t i = 0; i < all->sample_count; i++) {
		struct dctest_sample sample = all->samples[i];

		sample.path -= excerpt->first_path;
		if (sample.path < raw->path_count)
			raw->samples[raw->sample_count++] = sample;
	}
}

static void excerpt_create(struct excerpt *excerpt, const struct dctest_trial *trial,
			   const struct dctest_result *all, const struct source_row *row)
{
	*excerpt = (struct excerpt){
		.raw = {
			.start_ns = all->start_ns,
			.bucket_ns = all->bucket_ns,
			.clock_resolution_ns = all->clock_resolution_ns,
			.streams = all->streams + row->first_stream,
			.stream_count = row->stream_count,
			.schedules = all->schedules + row->first_schedule,
			.schedule_count = row->schedule_count,
			.ports = all->ports,
			.port_count = all->port_count,
		},
	};
	excerpt_schedules(excerpt, trial, row);
	excerpt_paths(excerpt, all, row);
	excerpt_samples(excerpt, all);
}

static void excerpt_destroy(struct excerpt *excerpt)
{
	for (size_t i = 0; i < excerpt->trial.schedule_count; i++)
		free((void *)excerpt->schedules[i].streams);
	free(excerpt->schedules);
	free(excerpt->raw.paths);
	free(excerpt->raw.groups);
	free(excerpt->raw.samples);
}

static void forget_distributions(struct stats *stats)
{
	stats->total.latency_p50_ns = NAN;
	stats->total.latency_p99_ns = NAN;
	stats->forwarding_fps = NAN;
}

/* Of the frames that were sent. */
static double mean_size(const struct excerpt *excerpt)
{
	double bytes = 0, frames = 0;

	for (size_t i = 0; i < excerpt->raw.schedule_count; i++) {
		bytes += (double)excerpt->raw.schedules[i].bytes;
		frames += (double)excerpt->raw.schedules[i].sent;
	}
	return bytes / frames;
}

static void report_row(const struct rig *rig, const struct dctest_trial *trial,
		       const struct stats *all, const struct source_row *part)
{
	struct row *row = result_add_row(rig->result);
	struct excerpt excerpt;
	struct stats stats = { .raw = &excerpt.raw };

	excerpt_create(&excerpt, trial, all->raw, part);
	/* These have their share of what a receiving port dropped. */
	stats.paths = xcalloc(excerpt.raw.path_count, sizeof(*stats.paths));
	for (size_t i = 0; i < excerpt.raw.path_count; i++) {
		stats.paths[i] = all->paths[excerpt.first_path + i];
		stats.paths[i].hardware = (struct samples){};
	}
	stats_sum_up(&stats, rig, &excerpt.trial);
	if (all->total.hardware.taken)
		samples_analyse(&stats, rig);
	if (excerpt.shares_groups)
		forget_distributions(&stats);

	row_set_text(row, "flow", part->name);
	row_set_double(row, "frame_size", mean_size(&excerpt));
	stats_report(row, rig, &stats);
	stats_report_percentiles(row, &stats);

	samples_release(&stats);
	free(stats.paths);
	excerpt_destroy(&excerpt);
}

void source_report(const struct rig *rig, const struct source_plan *plan, const struct stats *stats)
{
	const struct dctest_trial *trial = &plan->trial;
	const struct source_row whole = {
		.stream_count = trial->stream_count,
		.schedule_count = trial->schedule_count,
	};

	if (!plan->row_count)
		report_row(rig, trial, stats, &whole);
	for (size_t i = 0; i < plan->row_count; i++)
		report_row(rig, trial, stats, &plan->rows[i]);
}
