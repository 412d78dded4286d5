// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/broadcast.h"
#include "bench/source.h"
#include "bench/trial.h"
#include "bench/workload.h"
#include "util/alloc.h"
#include "util/error.h"

#define QUIET_MIN_NS	(50 * NSEC_PER_MSEC)
#define PROOFS_PER_PATH 4
/* Enough to tell a NIC that stamps from one that did so once. */
#define STAMP_PROOFS_PER_PATH 24
/* The share of a slow line that proving its paths may take. */
#define PROOF_LOAD 0.25

void workload_create(struct workload *workload, struct bench *bench, const struct frame_size *size)
{
	*workload = (struct workload){ .bench = bench, .size = size };
	traffic_create(&workload->traffic, bench->traffic, &bench->mesh, size);
	workload->schedules = xcalloc(2 * bench->mesh.sender_count, sizeof(*workload->schedules));
	if (bench->adapt)
		bench->adapt(workload);
}

void workload_destroy(struct workload *workload)
{
	traffic_destroy(&workload->traffic);
	free(workload->schedules);
}

struct rate workload_share(const struct workload *workload, double total_fps)
{
	return (struct rate){ RATE_FPS, total_fps / (double)workload->bench->mesh.sender_count };
}

struct dctest_schedule load_schedule(const struct bench *bench, const struct load *load,
				     unsigned int port)
{
	struct dctest_schedule schedule = {
		.burst = load->burst,
		.burst_gap_ns = (double)load->burst_gap_ns,
		.poisson = load->poisson,
		.duration_ns = load->duration_ns,
		.count = load->count,
	};

	bench_pace(bench, port, load->rate, &schedule);
	if (load->obey.on) {
		obey_pauses(&schedule, &bench->rig, port, load->obey.delay_ns);
		if (load->rate.kind == RATE_MAX)
			schedule.wire_bps *= OBEY_FULL_LOAD;
	}
	return schedule;
}

struct dctest_trial workload_plan(struct workload *workload, const struct load *load)
{
	const struct bench *bench = workload->bench;

	for (size_t i = 0; i < bench->mesh.sender_count; i++) {
		const struct mesh_sender *sender = &bench->mesh.senders[i];

		workload->schedules[i] = load_schedule(bench, load, sender->port);
		traffic_assign(&workload->traffic, sender, &workload->schedules[i]);
	}

	return (struct dctest_trial){
		.streams = workload->traffic.streams,
		.stream_count = workload->traffic.count,
		.schedules = workload->schedules,
		.schedule_count = bench->mesh.sender_count,
		.seed = bench->traffic->seed,
		.verify = bench->traffic->verify,
		.clock_per_frame = load->clock_per_frame,
		.log_sent = load->log_sent,
		.log_size = load->log_sent,
	};
}

static void plan_second_rate(struct workload *workload, const struct load *load,
			     struct dctest_trial *trial)
{
	const struct mesh *mesh = &workload->bench->mesh;

	for (size_t i = 0; load->then_ns && i < mesh->sender_count; i++) {
		struct dctest_schedule *schedule = &workload->schedules[trial->schedule_count++];

		*schedule = workload->schedules[i];
		schedule->delay_ns = load->duration_ns;
		schedule->duration_ns = load->then_ns;
		bench_pace(workload->bench, mesh->senders[i].port, load->then_rate, schedule);
	}
}

static int learn_if_due(struct workload *workload)
{
	struct bench *bench = workload->bench;
	bool rfc = bench->options->rfc;

	if (!workload->learning || (!rfc && !learner_due(&bench->learner)))
		return 0;
	return learner_teach(&bench->learner)
		       ?: rig_sleep(&bench->rig, rfc ? RFC_LEARNING_NS : LEARNING_NS);
}

static char *describe_dead_paths(const struct workload *workload, const struct dctest_result *raw)
{
	const struct rig_port *ports = workload->bench->rig.ports;
	const struct dctest_path *first = NULL;
	char others[64] = "";
	char *remedy, *complaint;
	size_t dead = 0;

	for (size_t i = 0; i < raw->path_count; i++) {
		if (!raw->paths[i].counters.received && !dead++)
			first = &raw->paths[i];
	}
	if (!first)
		return NULL;

	if (dead > 1)
		snprintf(others, sizeof(others), " (%zu of %zu paths are dead)", dead,
			 raw->path_count);
	remedy = routing_explain(&workload->bench->routing, first->tx_port, first->rx_port);
	complaint =
		xasprintf("dead path: no frame of %g bytes from %s reached %s%s; %s",
			  frame_size_mean(workload->size), ports[first->tx_port].info.name,
			  ports[first->rx_port].info.name, others,
			  remedy ?: "check the cabling and the device's VLANs, filters and MTU");
	free(remedy);
	return complaint;
}

/* A few frames on each path, of a few flows, since millions take long to set up. */
int workload_run_proof(struct workload *workload, enum dctest_stamps stamps, struct stats *stats)
{
	struct bench *bench = workload->bench;
	double gentle_fps =
		fmin((double)bench->options->learning_fps * (double)bench->mesh.sender_count,
		     bench_line_fps(bench, workload->size) * PROOF_LOAD);
	struct load load = { .rate = workload_share(workload, gentle_fps) };
	struct dctest_trial trial = workload_plan(workload, &load);
	struct dctest_stream *streams = xcalloc(trial.stream_count, sizeof(*streams));
	struct trial_config config = {
		.label = "trying every path",
		.stamps = stamps,
		.quiet_ns = bench->options->drain_ns ?: RFC_DRAIN_NS,
	};
	int err;

	for (size_t i = 0; i < trial.stream_count; i++) {
		streams[i] = trial.streams[i];
		if (streams[i].flows > PROOFS_PER_PATH)
			streams[i].flows = PROOFS_PER_PATH;
	}
	trial.streams = streams;
	for (size_t i = 0; i < trial.schedule_count; i++)
		workload->schedules[i].count = (stamps ? STAMP_PROOFS_PER_PATH : PROOFS_PER_PATH) *
					       workload->schedules[i].stream_count;

	err = trial_run(&bench->rig, &trial, &config, stats);
	free(streams);
	return err;
}

static void remember_delay(struct workload *workload, const struct stats *stats)
{
	const struct dctest_counters *total = &stats->total.counters;

	if (total->received && total->latency_max_ns > (int64_t)workload->delay_ns)
		workload->delay_ns = total->latency_max_ns;
}

int workload_try_paths(struct workload *workload, char **complaint)
{
	struct bench *bench = workload->bench;
	struct stats stats;
	int err;

	*complaint = NULL;
	workload->learning = true;
	err = routing_open_paths(&bench->routing, &bench->mesh, &bench->traffic->stack);
	if (err)
		return err;
	err = learn_if_due(workload) ?: workload_run_proof(workload, DCTEST_STAMPS_NONE, &stats);
	if (err)
		return err;

	remember_delay(workload, &stats);
	workload->idle_delay_ns = workload->delay_ns;
	*complaint = describe_dead_paths(workload, stats.raw);
	stats_release(&stats);
	return 0;
}

int workload_prove(struct workload *workload)
{
	char *complaint;
	int err;

	err = workload_try_paths(workload, &complaint);
	if (complaint)
		err = fail(EXIT_UNMEASURED, "%s", complaint);
	free(complaint);
	return err;
}

static uint64_t quiet_ns(const struct workload *workload, const struct load *load)
{
	uint64_t margin_ns = load->duration_ns / 20;

	if (workload->bench->options->drain_ns)
		return workload->bench->options->drain_ns;
	/* Paths that were never tried may be as slow as any. */
	if (!workload->learning)
		return RFC_DRAIN_NS;
	if (margin_ns > RFC_DRAIN_NS)
		margin_ns = RFC_DRAIN_NS;
	return workload->delay_ns * 5 / 4 + QUIET_MIN_NS + margin_ns;
}

/* Until the last frame that meets no queue has arrived; 0 if that is not known. */
static uint64_t span_ns(const struct workload *workload, const struct load *load)
{
	if (!load->duration_ns || load->count)
		return 0;
	return load->duration_ns + load->then_ns + workload->idle_delay_ns;
}

struct ticking {
	struct workload *workload;
	const struct load *load;
};

static int tick(void *context, uint64_t *next_ns)
{
	const struct ticking *ticking = context;
	uint64_t load_ns = UINT64_MAX;
	int err = 0;

	*next_ns = UINT64_MAX;
	if (ticking->workload->learning)
		err = learner_refresh(&ticking->workload->bench->learner, next_ns);
	if (!err && ticking->load->tick)
		err = ticking->load->tick(ticking->load->context, &load_ns);
	if (load_ns < *next_ns)
		*next_ns = load_ns;
	return err;
}

static void mention_idle_cpus(struct rig *rig, const struct dctest_result *raw)
{
	size_t threads = 0;

	for (size_t i = 0; i < raw->port_count; i++)
		threads += raw->ports[i].tx_threads;
	if (threads >= rig->cpu_count)
		return;
	note("only %zu of the %zu cores of --cpus sent: each needs a transmit queue, and a flow of each path; raise --flows",
	     threads, rig->cpu_count);
	rig->cpu_count = 0;
}

int workload_run(struct workload *workload, const struct load *load, struct stats *stats)
{
	struct bench *bench = workload->bench;
	struct dctest_trial trial;
	char label[32];
	struct trial_config config = {
		.label = label,
		.quiet_ns = quiet_ns(workload, load),
		.min_drain_ns = bench->options->rfc ? RFC_DRAIN_NS : 0,
		.keep_interrupted = load->keep_interrupted,
		.tick = tick,
		.context = &(struct ticking){ workload, load },
	};
	struct broadcast broadcast = {};
	int err;

	/* First, since a proof plans a trial of its own. */
	err = clock_choose(workload, load, &config.stamps);
	if (err)
		return err;
	trial = workload_plan(workload, load);
	for (size_t i = 0; workload->shape && i < trial.schedule_count; i++)
		workload->shape(workload, i, &workload->schedules[i]);
	snprintf(label, sizeof(label), "%g bytes", frame_size_mean(workload->size));
	trial.span_ns = span_ns(workload, load);
	plan_second_rate(workload, load, &trial);
	broadcast_mix(&broadcast, &trial, broadcast_period(bench->options->broadcast_percent));
	if (workload->background)
		workload->background->add(workload->background, &trial);

	if (bench->trials_run++ && bench->options->rfc) {
		rig_set_status(&bench->rig, "letting the device settle");
		err = rig_sleep(&bench->rig, RFC_SETTLE_NS);
	}
	err = err ?: learn_if_due(workload) ?: trial_run(&bench->rig, &trial, &config, stats);
	if (!err && workload->background)
		workload->background->remove(workload->background, stats);
	if (!err)
		remember_delay(workload, stats);
	if (!err && stats->fell_short)
		mention_idle_cpus(&bench->rig, stats->raw);
	broadcast_release(&broadcast);
	return err;
}

bool load_heed_pauses(struct load *load, struct stats *stats)
{
	if (load->obey.on || !stats->pause_frames || !stats->total.lost)
		return false;
	load->obey.on = true;
	stats_release(stats);
	return true;
}

void workload_report_size(const struct workload *workload, struct row *row)
{
	if (workload->size->count == 1)
		row_set_u64(row, "frame_size", workload->size->sizes[0]);
	else
		row_set_double(row, "frame_size", frame_size_mean(workload->size));
}

void workload_report(const struct workload *workload, struct row *row, const struct stats *stats)
{
	workload_report_size(workload, row);
	stats_report(row, &workload->bench->rig, stats);
}
