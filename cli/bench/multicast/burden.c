// SPDX-License-Identifier: GPL-2.0
/* RFC 3918 section 8: a full mesh of unicast on other ports, which no multicast figure includes. */
#include <stdlib.h>
#include <string.h>

#include "bench/multicast/multicast.h"
#include "bench/source.h"
#include "util/alloc.h"

static const struct option_spec specs[] = {
	{ .name = "burden",
	  .type = &option_rate,
	  OPTION_FIELD(struct burden_options, rate),
	  .help = "Measure again while the last ports each send this unicast load in a full mesh" },
	{ .name = "burden-ports",
	  .type = &option_uint,
	  OPTION_FIELD(struct burden_options, ports),
	  .initial = "2",
	  .min = 2,
	  .max = DCTEST_PORTS_MAX - 2,
	  .help = "How many ports do that" },
	{}
};

const struct option_group burden_group = OPTION_GROUP("Multicast", struct burden_options, specs);

const struct column burden_columns[] = {
	COLUMN("burden_ports", "Burdening ports", UNIT_COUNT, 0),
	COLUMN("burden_fps", "Burden", UNIT_FPS, COLUMN_SHOW_IF_NONZERO),
	COLUMN("burden_lost", "Burden lost", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	{}
};

struct burden {
	struct background background;
	const struct multicast *multicast;
	struct rate rate;
	struct mesh mesh;
	struct traffic traffic;
	struct dctest_trial own;       /* the latest trial as it was without the burden, */
	struct dctest_stream *streams; /* and with it */
	struct dctest_schedule *schedules;

	double offered_fps;
	uint64_t lost;
	bool fell_short;
	bool has_dead_path;
};

static void add_to_trial(struct background *background, struct dctest_trial *trial)
{
	struct burden *burden = container_of(background, struct burden, background);
	const struct multicast *multicast = burden->multicast;
	const struct traffic *traffic = &burden->traffic;
	struct load load = {
		.rate = burden->rate,
		.duration_ns = trial->schedules[0].duration_ns,
	};

	burden->own = *trial;
	burden->streams = xreallocarray(burden->streams, trial->stream_count + traffic->count,
					sizeof(*burden->streams));
	memcpy(mempcpy(burden->streams, trial->streams,
		       trial->stream_count * sizeof(*trial->streams)),
	       traffic->streams, traffic->count * sizeof(*traffic->streams));
	burden->schedules[0] = trial->schedules[0];
	for (size_t i = 0; i < burden->mesh.sender_count; i++) {
		const struct mesh_sender *sender = &burden->mesh.senders[i];

		burden->schedules[1 + i] = load_schedule(&multicast->bench, &load, sender->port);
		traffic_assign(traffic, sender, &burden->schedules[1 + i]);
	}

	trial->streams = burden->streams;
	trial->stream_count += traffic->count;
	trial->schedules = burden->schedules;
	trial->schedule_count += burden->mesh.sender_count;
}

/* The burden's ports come last, and so do its paths and their distributions. */
static void take_from_stats(struct background *background, struct stats *stats)
{
	struct burden *burden = container_of(background, struct burden, background);
	const struct rig *rig = &burden->multicast->bench.rig;
	struct dctest_result *raw = stats->raw;
	bool sampled = stats->total.hardware.taken;
	size_t samples = 0;

	burden->offered_fps = stats->offered_fps;
	burden->fell_short = stats->fell_short;
	burden->lost = 0;
	samples_release(stats);
	while (raw->paths[raw->path_count - 1].stream >= burden->own.stream_count) {
		burden->lost += stats->paths[--raw->path_count].lost;
		burden->has_dead_path |= !raw->paths[raw->path_count].counters.received;
	}
	for (size_t i = 0; i < raw->sample_count; i++) {
		if (raw->samples[i].path < raw->path_count)
			raw->samples[samples++] = raw->samples[i];
	}
	raw->sample_count = samples;
	raw->group_count = raw->paths[raw->path_count - 1].group + 1;
	raw->stream_count = burden->own.stream_count;
	raw->schedule_count = burden->own.schedule_count;
	raw->port_count = burden->multicast->burdening.first;

	*stats = (struct stats){ .raw = raw, .paths = stats->paths };
	for (size_t i = 0; i < raw->path_count; i++)
		stats->paths[i].hardware = (struct samples){};
	stats_sum_up(stats, rig, &burden->own);
	if (sampled)
		samples_analyse(stats, rig);
	burden->offered_fps -= stats->offered_fps;
}

static int create(struct burden *burden, const struct subject *subject)
{
	struct port_range ports = burden->multicast->burdening;
	struct bench *bench = subject->bench;
	struct learner learner;
	int err = 0;

	burden->mesh.port_count = bench->rig.port_count;
	for (unsigned int i = 0; i < ports.count; i++) {
		err = err ?: bench_check_percent(bench, ports.first + i, burden->rate);
		for (unsigned int k = 1; k < ports.count; k++)
			mesh_add_path(&burden->mesh, ports.first + i,
				      ports.first + (i + k) % ports.count);
	}
	burden->schedules = xcalloc(1 + ports.count, sizeof(*burden->schedules));
	traffic_create(&burden->traffic, bench->traffic, &burden->mesh, subject->workload.size);
	/* In the trial they follow the one stream of multicast. */
	for (size_t i = 0; i < burden->traffic.count; i++)
		burden->traffic.order[i]++;

	err = err
		      ?: learner_create(&learner, &bench->rig, &burden->mesh, bench->traffic,
					bench->options->learning_fps);
	if (err)
		return err;
	err = learner_teach(&learner) ?: rig_sleep(&bench->rig, LEARNING_NS);
	learner_destroy(&learner);
	return err;
}

int burden_compare(struct subject *subject,
		   int (*measure)(struct subject *subject, const struct burden *burden))
{
	const struct burden_options *options = options_get(subject->call->options, &burden_group);
	struct burden burden = {
		.background = { add_to_trial, take_from_stats },
		.multicast = multicast_of(subject),
		.rate = options->rate,
	};
	int err = measure(subject, NULL);

	if (err || !burden.multicast->burdening.count)
		return err;

	subject->workload.background = &burden.background;
	err = create(&burden, subject) ?: measure(subject, &burden);
	subject->workload.background = NULL;
	if (!err && burden.has_dead_path)
		subject_doubt(subject, "the device does not forward between the burdening ports");

	traffic_destroy(&burden.traffic);
	mesh_destroy(&burden.mesh);
	free(burden.streams);
	free(burden.schedules);
	return err;
}

void burden_report(const struct subject *subject, const struct burden *burden, struct row *row)
{
	row_set_u64(row, "burden_ports", burden ? burden->mesh.sender_count : 0);
	row_set_double(row, "burden_fps", burden ? burden->offered_fps : 0);
	row_set_u64(row, "burden_lost", burden ? burden->lost : 0);
	if (burden && burden->fell_short)
		row_set_text(row, "limited_by", limited_by_name(LIMITED_BY_TESTER));
}
