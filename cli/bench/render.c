// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/render.h"
#include "bench/stats.h"
#include "traffic/sizes.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/interrupt.h"

#define FILE_BYTES_MAX	   2e9
#define RECORD_HEADER_SIZE 16
/* What "as fast as possible" means where there is no port. */
#define ASSUMED_SPEED_BPS 10e9

struct tally {
	struct render *render;
	uint64_t frames;
	uint64_t bytes;
	uint64_t last_ns;
};

static int write_failure(const struct render *render)
{
	return fail(EXIT_UNMEASURED, "cannot write '%s': %s", render->file.path, strerror(errno));
}

int render_open(struct render *render, const char *path)
{
	int err = atomic_file_open(&render->file, path);
	pcap_t *format;
	FILE *stream;

	if (err)
		return err;
	/* libpcap closes the stream that it is given. */
	stream = fdopen(dup(fileno(render->file.stream)), "w");
	if (!stream)
		return write_failure(render);

	format = must_alloc(pcap_open_dead_with_tstamp_precision(DLT_EN10MB, DCTEST_SIZE_MAX,
								 PCAP_TSTAMP_PRECISION_NANO));
	render->dumper = pcap_dump_fopen(format, stream);
	pcap_close(format);
	return render->dumper ? 0 : write_failure(render);
}

/* A copy of the schedules in which all are paced. The caller frees it. */
static struct dctest_schedule *pace_all(const struct rig *rig, const struct dctest_trial *trial)
{
	struct dctest_schedule *schedules = xcalloc(trial->schedule_count, sizeof(*schedules));

	for (size_t i = 0; i < trial->schedule_count; i++) {
		struct dctest_schedule *schedule = &schedules[i];
		unsigned int port;

		*schedule = trial->schedules[i];
		if (schedule->fps || schedule->wire_bps || schedule->gaps_ns)
			continue;
		port = trial->streams[schedule->streams[0]].tx_port;
		schedule->wire_bps = (double)rig->ports[port].speed_bps ?: ASSUMED_SPEED_BPS;
		if (!rig->ports[port].speed_bps)
			result_add_departure(rig->result,
					     "Full load is timed at %s, since no --speed is given",
					     human(ASSUMED_SPEED_BPS, UNIT_BPS).text);
	}
	return schedules;
}

static double schedule_frames(const struct dctest_trial *trial,
			      const struct dctest_schedule *schedule)
{
	double frames = schedule->count ? (double)schedule->count : INFINITY;
	double seconds = (double)schedule->duration_ns / NSEC_PER_SEC;

	/* A burst comes before its gap, however short the trial. */
	if (seconds)
		frames = fmin(frames, seconds * stats_intended_fps(trial, schedule) +
					      fmax((double)schedule->burst, 1));
	return frames;
}

static double schedule_mean_size(const struct dctest_trial *trial,
				 const struct dctest_schedule *schedule)
{
	double sum = 0;

	for (size_t i = 0; i < schedule->stream_count; i++) {
		struct frame_size size = frame_size_of(&trial->streams[schedule->streams[i]]);

		sum += frame_size_mean(&size);
	}
	return sum / (double)schedule->stream_count;
}

int render_foresee(struct render *render, const struct rig *rig, const struct dctest_trial *trial)
{
	struct dctest_schedule *schedules = pace_all(rig, trial);

	for (size_t i = 0; i < trial->schedule_count; i++)
		render->foreseen_bytes += schedule_frames(trial, &schedules[i]) *
					  (schedule_mean_size(trial, &schedules[i]) -
					   DCTEST_FCS_SIZE + RECORD_HEADER_SIZE);
	free(schedules);

	if (render->foreseen_bytes <= FILE_BYTES_MAX)
		return 0;
	return fail(
		EXIT_USAGE,
		"--write would need %.3g GB or more, and writes at most %g GB; give a smaller --count, --duration or --rate",
		render->foreseen_bytes / 1e9, FILE_BYTES_MAX / 1e9);
}

static int write_frame(const struct dctest_frame *frame, void *context)
{
	struct tally *tally = context;
	struct render *render = tally->render;
	uint64_t time_ns = render->start_ns + frame->time_ns;
	struct pcap_pkthdr record = {
		.ts = { (time_t)(time_ns / NSEC_PER_SEC), (suseconds_t)(time_ns % NSEC_PER_SEC) },
		.caplen = frame->length,
		.len = frame->length,
	};

	pcap_dump((u_char *)render->dumper, &record, frame->data);
	tally->frames++;
	tally->bytes += frame->length + DCTEST_FCS_SIZE;
	tally->last_ns = frame->time_ns;

	if (ferror(pcap_dump_file(render->dumper)))
		return write_failure(render);
	return interrupted() ? -EINTR : 0;
}

static void report(struct row *row, const struct dctest_trial *trial, const struct tally *tally)
{
	double fps = 0;

	for (size_t i = 0; i < trial->schedule_count; i++)
		fps += stats_intended_fps(trial, &trial->schedules[i]);
	row_set_double(row, "intended_fps", fps);
	row_set_u64(row, "tx_frames", tally->frames);
	row_set_double(row, "frame_size", (double)tally->bytes / (double)tally->frames);
	row_set_double(row, "duration_s", (double)tally->last_ns / NSEC_PER_SEC);
}

int render_trial(struct render *render, struct rig *rig, const struct dctest_trial *trial)
{
	struct dctest_schedule *schedules = pace_all(rig, trial);
	struct tally tally = { .render = render };
	struct dctest_trial paced = *trial;
	int err;

	paced.schedules = schedules;
	err = dctest_trial_render(rig->tester, &paced, write_frame, &tally);
	if (!err)
		report(result_add_row(rig->result), &paced, &tally);
	/* The next trial begins on a whole second. */
	render->start_ns += (tally.last_ns / NSEC_PER_SEC + 1) * NSEC_PER_SEC;
	free(schedules);
	return library_failure(rig->tester, err);
}

int render_commit(struct render *render)
{
	if (pcap_dump_flush(render->dumper))
		return write_failure(render);
	return atomic_file_commit(&render->file);
}

void render_close(struct render *render)
{
	if (render->dumper)
		pcap_dump_close(render->dumper);
	atomic_file_discard(&render->file);
}
