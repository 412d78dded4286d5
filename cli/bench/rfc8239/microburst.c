// SPDX-License-Identifier: GPL-2.0
/* RFC 8239 section 4. */
#include <sys/param.h>

#include "bench/bursts.h"
#include "bench/rfc8239/rfc8239.h"
#include "report/chart.h"

#define BURST (COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_NEEDS_LOAD)

static const struct column columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
					 COLUMN("ingress_count", "In", UNIT_COUNT, COLUMN_SHOW),
					 COLUMN("egress_count", "Out", UNIT_COUNT, COLUMN_SHOW),
					 COLUMN_INCLUDE(scene_columns),
					 COLUMN("burst_port_frames", "Per port", UNIT_COUNT, BURST),
					 COLUMN("burst_frames", "Burst", UNIT_COUNT, BURST),
					 COLUMN("offered_fps", "Rate of bursts", UNIT_FPS, 0),
					 COLUMN("intensity_percent", "Intensity", UNIT_PERCENT,
						COLUMN_SHOW),
					 COLUMN_INCLUDE(variation_columns),
					 COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
					 {} };

/* With as many receivers as senders, nothing is congested. */
static unsigned int most_receivers(const struct subject *subject)
{
	return (subject->bench->rig.port_count - 1) / 2;
}

static int prepare(const struct subject *subject)
{
	if (subject->bench->rig.port_count > FAN_IN_PORTS)
		result_add_departure(subject->call->result,
				     "Microbursts go only to fewer ports than send them");
	return scene_check_speeds(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return most_receivers(subject) * bursts_usual_ns(subject);
}

static void report(const struct bursting *bursting, const struct variation *frames)
{
	const struct bench *bench = bursting->subject->bench;
	struct row *row = subject_add_row(bursting->subject);
	double line_fps = 0;

	scene_report(bench, row);
	variation_report(frames, row);
	row_set_text(row, "limited_by", limited_by_name(bursting->limited_by));
	if (!frames->values.count)
		return;

	for (size_t i = 0; i < bench->mesh.sender_count; i++)
		line_fps += frame_size_fps(bursting->workload->size,
					   (double)bench->rig.ports[i].speed_bps);
	row_set_double(row, "burst_frames", frames->values.mean);
	row_set_double(row, "burst_port_frames",
		       frames->values.mean / (double)bench->mesh.sender_count);
	row_set_double(row, "offered_fps", bursting->fps.mean);
	row_set_double(row, "intensity_percent", 100 * bursting->fps.mean / line_fps);
}

static int search_repeatedly(struct subject *subject, struct workload *workload)
{
	struct variation frames = {};
	struct bursting bursting;
	int err = bursts_begin(&bursting, subject, workload, scene_full_rate(subject->bench));

	while (!err && frames.values.count < variation_repeats(subject)) {
		err = bursts_search(&bursting);
		if (!err)
			variation_add(&frames, bursting.latest_frames);
	}
	if (err >= 0)
		report(&bursting, &frames);
	return MIN(err, 0);
}

static int converge(struct subject *subject, unsigned int receivers)
{
	unsigned int ports = subject->bench->rig.port_count;
	struct mesh_config config = { MESH_PARTIAL, DIRECTION_ONE, ports, ports - receivers };
	struct scene scene;
	struct mesh mesh;
	int err = mesh_create(&mesh, &config);

	if (err)
		return err;
	err = scene_open(&scene, subject->bench, &mesh, subject->workload.size)
		      ?: search_repeatedly(subject, &scene.workload);
	scene_close(&scene);
	return err;
}

static int measure(struct subject *subject)
{
	int err = 0;

	for (unsigned int receivers = 1; !err && receivers <= most_receivers(subject); receivers++)
		err = converge(subject, receivers);
	return err;
}

const struct layout microburst_layout = {
	.title = "Microbursts",
	.test = "microburst",
	.rows = columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("frame_size", "ingress_count", "egress_count"),
	.repeats = { .count = "repeats", .stddev = "deviation_percent" },
	.charts = CHARTS(BAR_CHART("Longest burst of a port without loss", "burst_port_frames")),
};

const struct procedure microburst_procedure = {
	.layout = &microburst_layout,
	.smallest_size_in_suite = true,
	.own_paths = true,
	.repeats = RFC8239_REPEATS,
	.rfc_repeats = RFC8239_REPEATS,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_microburst(const struct invocation *call)
{
	static const struct cast cast = { .ports = FAN_IN_PORTS, .roles = FAN_IN_ROLES };

	return cast_run(call, &cast, PROCEDURES(&microburst_procedure));
}

static const struct command microburst_command = {
	.name = "microburst",
	.group = GROUP_RFC8239,
	.summary = "Find the longest simultaneous bursts that lose nothing",
	.description =
		"All ports but the last send it a burst with the minimum gap, and a search finds the longest that loses nothing. Then the last two receive, and so on while there are more senders than receivers. --rate lowers the intensity.",
	.examples = STRINGS("dctest microburst",
			    "dctest microburst --ports eth1,eth2,eth3 --size 64,1518 --repeats 5"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group, &bursts_group),
	.defaults = STRINGS("size=64"),
	.layout = &microburst_layout,
	.run = run_microburst,
};
COMMAND_REGISTER(microburst_command);
