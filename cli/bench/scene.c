// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "bench/rig_needs.h"
#include "bench/scene.h"
#include "options/common.h"
#include "util/error.h"

/* A sender that is behind sends batches, which queue for a moment even at an idle egress. */
#define BATCH_FRAMES_MAX 128

/* RFC 2889, section 5.1.2. RFC 8239 names none. */
#define RFC_DURATION_NS (30 * NSEC_PER_SEC)

static int check_options(const struct invocation *call, const struct cast *cast)
{
	int err = rig_need_ports(call, cast->ports, cast->roles);

	if (!err)
		err = refuse_options(call, STRINGS("broadcast"), "mixes in no broadcasts");
	if (!err && !cast->takes_mesh)
		err = refuse_options(call, STRINGS("mesh", "direction"), "chooses its own paths");
	if (!err && cast->bridged)
		err = refuse_options(call, STRINGS("gateway", "address"),
				     "tests a switch, not a router");
	return err;
}

static int join_first_two(struct mesh *mesh, const struct rig *rig)
{
	mesh_add_path(mesh, 0, 1);
	return 0;
}

static void choose_duration(struct bench *bench, const struct invocation *call,
			    const struct cast *cast)
{
	if (options_given(call->options, "duration"))
		return;
	if (bench->options->rfc)
		bench->duration_ns = RFC_DURATION_NS;
	else if (bench->rig.shaped_bps && cast->builtin_ns)
		bench->duration_ns = cast->builtin_ns;
}

int cast_run(const struct invocation *call, const struct cast *cast,
	     const struct procedure *const *procedures)
{
	struct bench_config config = {
		.builtin_ports = cast->builtin_ports ?: cast->ports,
		.spare_mtu = cast->spare_mtu,
		.join = cast->takes_mesh ? NULL : join_first_two,
	};
	struct bench bench;
	int err = check_options(call, cast) ?: bench_open(&bench, call, &config);

	if (err)
		return err;
	choose_duration(&bench, call, cast);
	if (cast->prepare)
		err = cast->prepare(&bench, call);
	if (!err)
		err = procedures_run_on(&bench, call, procedures);
	bench_close(&bench);
	return err;
}

int scene_create(struct scene *scene, struct bench *bench, struct mesh *mesh,
		 const struct frame_size *size)
{
	int err;

	*scene = (struct scene){ .usual_mesh = bench->mesh, .usual_learner = bench->learner };
	bench->mesh = *mesh;
	workload_create(&scene->workload, bench, size);
	err = learner_create(&bench->learner, &bench->rig, &bench->mesh, bench->traffic,
			     bench->options->learning_fps);
	if (err)
		bench->learner = (struct learner){};
	return err;
}

int scene_open(struct scene *scene, struct bench *bench, struct mesh *mesh,
	       const struct frame_size *size)
{
	return scene_create(scene, bench, mesh, size) ?: workload_prove(&scene->workload);
}

void scene_close(struct scene *scene)
{
	struct bench *bench = scene->workload.bench;

	workload_destroy(&scene->workload);
	learner_destroy(&bench->learner);
	mesh_destroy(&bench->mesh);
	bench->mesh = scene->usual_mesh;
	bench->learner = scene->usual_learner;
}

const struct column scene_columns[] = { COLUMN("ingress_count", "In", UNIT_COUNT, 0),
					COLUMN("egress_count", "Out", UNIT_COUNT, 0),
					COLUMN("ingress_ports", "From", UNIT_TEXT, COLUMN_LIST),
					COLUMN("egress_ports", "To", UNIT_TEXT, COLUMN_LIST),
					{} };

void scene_report(const struct bench *bench, struct row *row)
{
	const struct mesh *mesh = &bench->mesh;
	bool listed[DCTEST_PORTS_MAX] = {};
	const char *names[DCTEST_PORTS_MAX];
	size_t count = 0;

	for (size_t i = 0; i < mesh->sender_count; i++)
		names[i] = bench->rig.ports[mesh->senders[i].port].info.name;
	row_set_u64(row, "ingress_count", mesh->sender_count);
	row_set_text_list(row, "ingress_ports", names, mesh->sender_count);

	for (size_t i = 0; i < mesh->path_count; i++) {
		unsigned int port = mesh->paths[i].rx_port;

		if (!listed[port])
			names[count++] = bench->rig.ports[port].info.name;
		listed[port] = true;
	}
	row_set_u64(row, "egress_count", count);
	row_set_text_list(row, "egress_ports", names, count);
}

double scene_forwarding_fps(const struct stats *stats, const struct dctest_counters *counters)
{
	double frames = (double)counters->received;
	double span_ns = (double)(counters->last_ns - counters->first_ns);

	if (frames > 1)
		span_ns *= frames / (frames - 1);
	return frames * NSEC_PER_SEC / fmax(span_ns, stats->duration_ns);
}

bool scene_overflowed(const struct subject *subject, unsigned int port, double offered_fps,
		      double loss_ratio, const struct dctest_counters *counters)
{
	const struct rig *rig = &subject->bench->rig;
	const struct frame_size *size = subject->workload.size;
	double line_fps = frame_size_fps(size, (double)rig->ports[port].speed_bps);
	/* A full queue turns away the largest frames of a mix, and few of those make up the excess. */
	double frame_share = (frame_size_mean(size) + DCTEST_WIRE_OVERHEAD) /
			     (frame_size_largest(size) + DCTEST_WIRE_OVERHEAD);
	double frames = (double)counters->received;
	double wait_ns = (double)counters->latency_sum_ns / frames -
			 (double)counters->latency_min_ns;
	double gap_ns = (double)(counters->last_ns - counters->first_ns) / frames;

	/* Far less loss than the excess means that the buffer has yet to fill. */
	if (offered_fps > line_fps)
		return loss_ratio > (1 - line_fps / offered_fps) * frame_share / 2;
	/* An egress that is slower than its line shows it by a queue. */
	return loss_ratio > SHORTFALL_MAX && wait_ns > QUEUE_FRAMES_MIN * gap_ns &&
	       wait_ns > BATCH_FRAMES_MAX * 1e9 / line_fps;
}

struct rate scene_full_rate(const struct bench *bench)
{
	struct rate rate = bench->options->rate;

	return rate.kind == RATE_MAX ? (struct rate){ RATE_PERCENT, 100 } : rate;
}

double scene_full_fps(const struct bench *bench, unsigned int port, const struct frame_size *size)
{
	struct dctest_schedule schedule;

	bench_pace(bench, port, scene_full_rate(bench), &schedule);
	return schedule.fps ?: frame_size_fps(size, schedule.wire_bps);
}

int scene_check_speeds(const struct subject *subject)
{
	const struct bench *bench = subject->bench;

	for (unsigned int i = 0; i < bench->rig.port_count; i++) {
		if (!bench->rig.ports[i].speed_bps)
			return fail(
				EXIT_USAGE,
				"%s works at the line rate, and the speed of %s is unknown; give --speed",
				subject->procedure->layout->test, bench->rig.ports[i].info.name);
	}
	return 0;
}
