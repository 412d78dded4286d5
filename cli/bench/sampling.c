// SPDX-License-Identifier: GPL-2.0
/*
 * A NIC that stamps only PTP gets probes. A probe is sent in place of a test frame and has its
 * size, addresses and tags, so the load stays what it was.
 */
#include <linux/if_ether.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/sampling.h"
#include "bench/stats.h"
#include "util/alloc.h"

/* Of a port. Most NICs hold one transmit stamp, and take up to some 100 us to hand it over. */
#define SAMPLES_PER_S	   2000
#define SAMPLES_WANTED	   64	     /* of each stream, even if that is more a second */
#define SAMPLES_MAX	   (1 << 18) /* of a trial, even if that is fewer */
#define PROBE_FLOWS_MAX	   64	     /* enough for every sending thread to have one */
#define PROBE_ROTATION_MAX (1 << 20) /* entries in all schedules together */

#define TAG_SIZE	4
#define TAGS_MAX	2
#define PTP_HEADER_SIZE 34

struct probe {
	uint8_t header[ETH_HLEN + TAGS_MAX * TAG_SIZE + PTP_HEADER_SIZE];
	struct dctest_field fields[DCTEST_FIELDS_MAX];
};

/* A two-step, unicast Sync of version 2, in a domain that no clock is likely to follow. */
static const uint8_t ptp_sync[2 + PTP_HEADER_SIZE] = {
	ETH_P_1588 >> 8, ETH_P_1588 & 0xff, 0, 2, 0, 44, 127, 0, 0x06,
};

static size_t type_offset(const struct dctest_stream *stream)
{
	size_t offset = 2UL * ETH_ALEN;

	for (int tags = 0; tags < TAGS_MAX && offset + TAG_SIZE < stream->header_length; tags++) {
		unsigned int type = stream->header[offset] << 8 | stream->header[offset + 1];

		if (type == ETH_P_8021Q || type == ETH_P_8021AD)
			offset += TAG_SIZE;
	}
	return offset;
}

static struct dctest_stream probe_for(const struct dctest_stream *original, struct probe *probe)
{
	size_t offset = type_offset(original), length = offset + sizeof(ptp_sync);
	struct dctest_stream stream = {
		.tx_port = original->tx_port,
		.rx_ports = original->rx_ports,
		.rx_port_count = original->rx_port_count,
		.flows = original->flows < PROBE_FLOWS_MAX ? original->flows : PROBE_FLOWS_MAX,
		.sizes = original->sizes,
		.size_count = original->size_count,
		.header = probe->header,
		.fields = probe->fields,
		.network_offset = offset + 2,
		.class_id = original->class_id,
	};

	if (!original->flows)
		return *original;

	/* In the smallest frames the signature lies over the header's end, which no NIC reads. */
	for (size_t i = 0; i < stream.size_count; i++) {
		size_t room = stream.sizes[i] - DCTEST_FCS_SIZE - DCTEST_SIGNATURE_SIZE;

		length = room < length ? room : length;
	}
	stream.header_length = length;
	memcpy(mempcpy(probe->header, original->header, offset), ptp_sync, sizeof(ptp_sync));

	for (size_t i = 0; i < original->field_count; i++) {
		if (original->fields[i].bit_offset + original->fields[i].bits <= 8 * offset)
			probe->fields[stream.field_count++] = original->fields[i];
	}
	return stream;
}

/* How fast a schedule sends at most, and how many frames. */
struct volume {
	double fps;
	double frames;
};

static struct volume volume_of(const struct rig *rig, const struct dctest_trial *trial,
			       const struct dctest_schedule *schedule)
{
	struct dctest_schedule at_line_rate = {
		.streams = schedule->streams,
		.stream_count = schedule->stream_count,
		.wire_bps = (double)rig_wire_bps(rig, trial->streams[schedule->streams[0]].tx_port),
	};
	double fps = fmin(stats_intended_fps(trial, schedule),
			  stats_intended_fps(trial, &at_line_rate));
	double frames = schedule->count ? (double)schedule->count : INFINITY;

	if (schedule->duration_ns)
		frames = fmin(frames, ceil(fps * (double)schedule->duration_ns / NSEC_PER_SEC));
	return (struct volume){ fps, frames };
}

/* A power of two. */
static uint32_t choose_one_in(const struct dctest_trial *trial,
			      const struct dctest_schedule *schedule, struct volume volume)
{
	double gentle = ceil(log2(volume.fps / SAMPLES_PER_S));
	double enough =
		floor(log2(volume.frames / (double)schedule->stream_count / SAMPLES_WANTED));
	double fitting = ceil(log2(volume.frames * (double)trial->schedule_count / SAMPLES_MAX));

	return 1U << (int)fmin(fmax(fmax(fmin(gentle, enough), fitting), 0), 31);
}

/*
 * Repeats the schedule's streams for @rounds, in one of which each gives way to its probe. The
 * number is odd, so that probes meet every place in a burst of the usual lengths.
 */
static void rotate_probes(struct dctest_schedule *schedule, size_t first_probe, size_t rounds)
{
	size_t count = schedule->stream_count;
	uint32_t *streams = xcalloc(rounds * count, sizeof(*streams));
	double *gaps_ns = schedule->gaps_ns ? xcalloc(rounds * count, sizeof(*gaps_ns)) : NULL;

	for (size_t i = 0; i < rounds * count; i++) {
		bool probe = i / count == (2 * (i % count) + 1) * rounds / (2 * count);

		streams[i] = schedule->streams[i % count] + (probe ? first_probe : 0);
		if (gaps_ns)
			gaps_ns[i] = schedule->gaps_ns[i % count];
	}
	schedule->streams = streams;
	schedule->gaps_ns = gaps_ns;
	schedule->stream_count = rounds * count;
}

/* Returns how many samples the schedule is expected to yield. */
static double sample_schedule(struct sampling *sampling, const struct rig *rig,
			      const struct dctest_trial *trial, size_t index)
{
	const struct dctest_schedule *schedule = &trial->schedules[index];
	struct volume volume = volume_of(rig, trial, schedule);
	uint32_t one_in = choose_one_in(trial, schedule, volume);
	struct dctest_stream *sampled = sampling->streams +
					(sampling->probes ? trial->stream_count : 0);
	size_t rounds = 1;

	if (sampling->probes) {
		size_t most = PROBE_ROTATION_MAX / trial->schedule_count / schedule->stream_count;

		for (rounds = 2; rounds < one_in && 2 * rounds <= most;)
			rounds *= 2;
		one_in = one_in / rounds ?: 1;
		rotate_probes(&sampling->schedules[index], trial->stream_count, ++rounds);
	}
	for (size_t i = 0; i < schedule->stream_count; i++) {
		struct dctest_stream *stream = &sampled[schedule->streams[i]];

		if (stream->flows && stream->stamp_one_in < one_in)
			stream->stamp_one_in = one_in;
	}
	return volume.frames / (double)rounds / one_in;
}

void sampling_create(struct sampling *sampling, const struct rig *rig,
		     const struct dctest_trial *trial, enum dctest_stamps stamps)
{
	size_t count = trial->stream_count;
	double samples = 0;

	*sampling = (struct sampling){ .trial = *trial };
	if (!stamps)
		return;

	sampling->streams = xcalloc(2 * count, sizeof(*sampling->streams));
	sampling->schedules = xcalloc(trial->schedule_count, sizeof(*sampling->schedules));
	memcpy(sampling->streams, trial->streams, count * sizeof(*trial->streams));
	memcpy(sampling->schedules, trial->schedules,
	       trial->schedule_count * sizeof(*trial->schedules));
	sampling->trial.streams = sampling->streams;
	sampling->trial.schedules = sampling->schedules;

	if (stamps == DCTEST_STAMPS_PTP) {
		sampling->probes = xcalloc(count, sizeof(*sampling->probes));
		for (size_t i = 0; i < count; i++)
			sampling->streams[count + i] = probe_for(&trial->streams[i],
								 &sampling->probes[i]);
		sampling->trial.stream_count += count;
	}
	for (size_t i = 0; i < trial->schedule_count; i++)
		samples += sample_schedule(sampling, rig, trial, i);

	/* A flooded frame is logged at every port, and chance may sample more than expected. */
	sampling->trial.stamp_log_size =
		(uint32_t)fmin((1.25 * samples + SAMPLES_WANTED) * rig->port_count,
			       8 * SAMPLES_MAX);
}

void sampling_destroy(struct sampling *sampling)
{
	for (size_t i = 0; sampling->probes && i < sampling->trial.schedule_count; i++) {
		free((void *)sampling->schedules[i].streams);
		free((void *)sampling->schedules[i].gaps_ns);
	}
	free(sampling->probes);
	free(sampling->schedules);
	free(sampling->streams);
}

static void fold_path(struct dctest_result *raw, struct dctest_path *path,
		      const struct dctest_path *probes)
{
	uint64_t longest_gap_ns = path->counters.longest_gap_ns;

	dctest_counters_add(&path->counters, &probes->counters);
	path->counters.longest_gap_ns = longest_gap_ns;
	path->flows_with_loss = path->flows_with_loss ?: !!probes->flows_with_loss;
	path->flows_overcounted += probes->flows_overcounted;
	path->stamps = probes->stamps;

	if (probes->group != path->group) {
		dctest_group_add(&raw->groups[path->group], &raw->groups[probes->group]);
		memset(&raw->groups[probes->group], 0, sizeof(*raw->groups));
	}
}

void sampling_fold(const struct sampling *sampling, struct dctest_result *raw)
{
	if (!sampling->probes)
		return;

	raw->stream_count /= 2;
	for (size_t i = 0; i < raw->stream_count; i++) {
		raw->streams[i].sent += raw->streams[raw->stream_count + i].sent;
		raw->streams[i].refused += raw->streams[raw->stream_count + i].refused;
	}
	raw->path_count /= 2;
	for (size_t i = 0; i < raw->path_count; i++)
		fold_path(raw, &raw->paths[i], &raw->paths[raw->path_count + i]);
	for (size_t i = 0; i < raw->sample_count; i++)
		raw->samples[i].path -= raw->path_count;
}
