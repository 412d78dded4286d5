// SPDX-License-Identifier: GPL-2.0
/* RFC 2544 section 26.4, as updated by RFC 9004. */
#include <sys/param.h>

#include "bench/bursts.h"
#include "bench/rfc2544.h"
#include "report/chart.h"

#define BURST (COLUMN_HIGHER_IS_BETTER | COLUMN_NEEDS_LOAD)
/* However unevenly a burst was sent, the device held at least what it had no time to forward. */
#define BUFFER (COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("throughput_fps", "Throughput", UNIT_FPS, COLUMN_SHOW | COLUMN_LOWER_BOUND),
	COLUMN("line_fps", "Line rate", UNIT_FPS, 0),
	COLUMN("offered_fps", "Rate of bursts", UNIT_FPS, 0),
	COLUMN("burst_frames", "Burst", UNIT_COUNT, COLUMN_SHOW | BURST),
	COLUMN("burst_port_frames", "Per port", UNIT_COUNT, BURST),
	COLUMN("burst_min_frames", "Min", UNIT_COUNT, COLUMN_SHOW_IF_SET | BURST),
	COLUMN("burst_max_frames", "Max", UNIT_COUNT, COLUMN_SHOW_IF_SET | BURST),
	COLUMN("burst_stddev_frames", "Deviation", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("implied_buffer_time_ns", "Implied time", UNIT_NS, COLUMN_SHOW_IF_SET | BURST),
	COLUMN("buffer_time_ns", "Buffer time", UNIT_NS, COLUMN_SHOW | BUFFER),
	COLUMN("buffer_frames", "Buffered", UNIT_COUNT, COLUMN_SHOW_IF_SET | BUFFER),
	COLUMN("repeats", "Repeats", UNIT_COUNT, 0),
	COLUMN("step_frames", "Step", UNIT_COUNT, 0),
	COLUMN("limit_frames", "Longest burst tried", UNIT_COUNT, 0),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

struct buffering buffering_of(double frames, const double *sender_fps, size_t senders,
			      double throughput_fps, double line_fps)
{
	double each = frames / (double)senders, held = -INFINITY;

	/* The buffer is fullest as some sender ends. What was forwarded by then is not in it. */
	for (size_t ending = 0; ending < senders; ending++) {
		double seconds = each / sender_fps[ending], sent = 0;

		for (size_t i = 0; i < senders; i++)
			sent += fmin(each, sender_fps[i] * seconds);
		held = fmax(held, sent - throughput_fps * seconds);
	}
	return (struct buffering){
		.implied_ns = frames / line_fps * NSEC_PER_SEC,
		.corrected_ns = held / line_fps * NSEC_PER_SEC,
		.frames = held,
	};
}

static int prepare(const struct subject *subject)
{
	const struct frame_size *size = subject->workload.size;

	if (bench_max_fps(subject->bench, size) < bench_full_fps(subject->bench, size))
		result_add_departure(subject->call->result,
				     "Bursts are sent at --rate, not with the minimum gap");
	if (size->count > 1)
		result_add_departure(subject->call->result, "RFC 9004 asks for frames of one size");
	return 0;
}

static struct buffering find_buffering(const struct bursting *bursting, const struct row *row)
{
	const struct bench *bench = bursting->subject->bench;
	const struct frame_size *size = bursting->workload->size;
	double asked_fps = bench_asked_fps(bench, size), sender_fps[DCTEST_PORTS_MAX];
	size_t senders = bench->mesh.sender_count;

	for (size_t i = 0; i < senders; i++) {
		double own_fps = bench_port_asked_fps(bench, bench->mesh.senders[i].port, size);

		sender_fps[i] = bursting->fps.mean *
				(isfinite(asked_fps) ? own_fps / asked_fps : 1 / (double)senders);
	}
	return buffering_of(bursting->frames.mean, sender_fps, senders,
			    row_get_number(row, "throughput_fps"), row_get_number(row, "line_fps"));
}

static void report(const struct bursting *bursting, struct row *row)
{
	const struct subject *subject = bursting->subject;
	const struct series *frames = &bursting->frames;
	double senders = (double)subject->bench->mesh.sender_count;
	double step = fmax(floor(frames->mean / senders * bursting->config.resolution), 1);
	struct buffering buffering = find_buffering(bursting, row);

	row_set_double(row, "offered_fps", bursting->fps.mean);
	row_set_double(row, "burst_frames", frames->mean);
	row_set_double(row, "burst_port_frames", frames->mean / senders);
	row_set_double(row, "burst_min_frames", frames->min);
	row_set_double(row, "burst_max_frames", frames->max);
	row_set_double(row, "burst_stddev_frames", series_stddev(frames));
	row_set_double(row, "implied_buffer_time_ns", buffering.implied_ns);
	row_set_double(row, "step_frames", step * senders);
	if (buffering.frames <= 0) {
		subject_doubt(subject, "the bursts were no faster than the throughput");
		return;
	}
	row_set_double(row, "buffer_time_ns", buffering.corrected_ns);
	row_set_double(row, "buffer_frames", buffering.frames);
}

static int search_repeatedly(struct subject *subject, struct row *row)
{
	struct bursting bursting;
	int err = bursts_begin(&bursting, subject, &subject->workload,
			       subject->bench->options->rate);

	while (!err && bursting.frames.count < subject_repeats(subject))
		err = bursts_search(&bursting);
	if (!err)
		report(&bursting, row);
	row_set_u64(row, "repeats", bursting.frames.count);
	row_set_double(row, "limit_frames",
		       bursting.config.max_load * (double)subject->bench->mesh.sender_count);
	row_set_text(row, "limited_by", limited_by_name(bursting.limited_by));
	return MIN(err, 0);
}

static int measure(struct subject *subject)
{
	double burst_fps = bench_asked_fps(subject->bench, subject->workload.size);
	struct row *row = subject_add_row(subject);
	int err = 0;

	row_set_double(row, "line_fps", bench_line_fps(subject->bench, subject->workload.size));
	if (subject_overload_threshold(subject, burst_fps, row))
		err = search_repeatedly(subject, row);
	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

const struct layout back_to_back_layout = {
	.title = "Back-to-back frames",
	.test = "back-to-back",
	.rows = columns,
	.summary = bench_summary_columns,
	.repeats = { .count = "repeats", .stddev = "burst_stddev_frames", .of = "burst_frames" },
	.charts = CHARTS(LINE_CHART("Longest burst without loss", "frame_size", "burst_frames"),
			 LINE_CHART("Buffer time", "frame_size", "buffer_time_ns")),
};

const struct procedure back_to_back_procedure = {
	.layout = &back_to_back_layout,
	.needs = NEEDS_THROUGHPUT,
	.repeats = 3,
	.rfc_repeats = 50,
	.prepare = prepare,
	.usual_ns = bursts_usual_ns,
	.measure = measure,
};

static int run_back_to_back(const struct invocation *call)
{
	return procedures_run(call, PROCEDURES(&back_to_back_procedure));
}

static const struct command back_to_back_command = {
	.name = "back-to-back",
	.group = GROUP_RFC2544,
	.summary = "Find the longest burst at line rate that loses nothing",
	.description =
		"Finds the throughput of each size and, where that is below the line rate, searches for the longest lossless burst. The buffer time leaves out the frames that were forwarded during the burst (RFC 9004). Counts are totals over all sending ports.",
	.examples = STRINGS("dctest back-to-back --size 64",
			    "dctest back-to-back --ports eth1,eth2 --repeats 10 --max-burst 30s",
			    "dctest back-to-back --ports eth1,eth2 --to eth3 --direction one"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group, &bursts_group),
	.layout = &back_to_back_layout,
	.run = run_back_to_back,
};
COMMAND_REGISTER(back_to_back_command);
