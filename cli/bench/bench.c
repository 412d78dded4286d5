// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/param.h>

#include "bench/bench.h"
#include "bench/broadcast.h"
#include "bench/source.h"
#include "options/common.h"
#include "util/error.h"

#define RFC_DURATION_NS	    (60 * NSEC_PER_SEC)
#define BUILTIN_DURATION_NS NSEC_PER_SEC
#define TAG_BYTES	    4
#define DURATION_MAX_NS	    (30 * 86400 * NSEC_PER_SEC)

#define BROADCAST_MIN_PERCENT 0.1

#define FIELD(member) OPTION_FIELD(struct trial_options, member)

static const struct option_spec specs[] = {
	{ .name = "rate",
	  .type = &option_rate,
	  FIELD(rate),
	  .initial = "max",
	  .help = "Load of each sending port, or the most that a search tries: 50%, 2Mpps, 10Gbps or max" },
	{ .name = "duration",
	  .type = &option_duration,
	  FIELD(duration_ns),
	  .initial = "10s",
	  .min = 10 * NSEC_PER_USEC,
	  .max = DURATION_MAX_NS,
	  .help = "Length of a trial; the built-in switch has its own default, of 1s or less" },
	{ .name = "drain",
	  .type = &option_duration,
	  FIELD(drain_ns),
	  .min = 1,
	  .max = 3600 * NSEC_PER_SEC,
	  .help = "Silence after which missing frames are lost; by default from the path's delay" },
	{ .name = "learning-rate",
	  .type = &option_uint,
	  FIELD(learning_fps),
	  .initial = "1000",
	  .min = 1,
	  .max = 1000000,
	  .help = "Frames a second with which each port teaches its addresses and proves its paths" },
	{ .name = "broadcast",
	  .type = &option_percent,
	  FIELD(broadcast_percent),
	  .max = 50,
	  .help = "Broadcast frames in place of this share of the test frames; RFC 2544 has 1%" },
	{ .name = "rfc",
	  .type = &option_flag,
	  FIELD(rfc),
	  .help = "Use the standard's own durations, waits and repeats, which can take hours" },
	{}
};

const struct option_group trial_group = OPTION_GROUP("Trials", struct trial_options, specs);

void bench_pace(const struct bench *bench, unsigned int port, struct rate rate,
		struct dctest_schedule *schedule)
{
	double full_bps = rig_full_load_bps(&bench->rig, port);
	double speed_bps = (double)bench->rig.ports[port].speed_bps;

	schedule->fps = 0;
	schedule->wire_bps = 0;
	if (rate.kind == RATE_FPS && isfinite(rate.value))
		schedule->fps = rate.value;
	else if (rate.kind == RATE_BPS)
		schedule->wire_bps = rate.value == speed_bps ? fmin(rate.value, full_bps)
							     : rate.value;
	else if (rate.kind == RATE_PERCENT)
		schedule->wire_bps = fmin(speed_bps * rate.value / 100, full_bps);
	else if (isfinite(full_bps))
		schedule->wire_bps = full_bps;
}

double bench_port_asked_fps(const struct bench *bench, unsigned int port,
			    const struct frame_size *size)
{
	struct dctest_schedule schedule;

	bench_pace(bench, port, bench->options->rate, &schedule);
	return schedule.fps ?: frame_size_fps(size, schedule.wire_bps ?: INFINITY);
}

static int tag_bytes(const struct stack_options *stack, unsigned int port)
{
	return TAG_BYTES * (stack_vlan(stack, port).set + stack_outer_vlan(stack, port).set);
}

int bench_added_bytes(const struct bench *bench, const struct mesh_path *path)
{
	const struct stack_options *stack = &bench->traffic->stack;

	if (bench->added_bytes || path->rx_port >= bench->rig.port_count)
		return bench->added_bytes;
	return tag_bytes(stack, path->rx_port) - tag_bytes(stack, path->tx_port);
}

double bench_growth(const struct bench *bench, const struct mesh_path *path,
		    const struct frame_size *size)
{
	return bench_added_bytes(bench, path) / (frame_size_mean(size) + DCTEST_WIRE_OVERHEAD);
}

struct sized_bench {
	const struct bench *bench;
	const struct frame_size *size;
};

static double growth(const void *context, const struct mesh_path *path)
{
	const struct sized_bench *sized = context;

	return bench_growth(sized->bench, path, sized->size);
}

static double tightest_fps(const struct bench *bench, const struct frame_size *size,
			   const double *port_fps)
{
	struct sized_bench sized = { bench, size };
	struct mesh mesh = bench->mesh;

	mesh.growth = growth;
	mesh.growth_context = &sized;
	return mesh_line_fps(&mesh, port_fps);
}

double bench_line_fps(const struct bench *bench, const struct frame_size *size)
{
	double port_fps[DCTEST_PORTS_MAX];

	for (unsigned int i = 0; i < bench->rig.port_count; i++) {
		if (!bench->rig.ports[i].speed_bps)
			return NAN;
		port_fps[i] = frame_size_fps(size, (double)bench->rig.ports[i].speed_bps);
	}
	return tightest_fps(bench, size, port_fps);
}

double bench_full_fps(const struct bench *bench, const struct frame_size *size)
{
	double port_fps[DCTEST_PORTS_MAX];

	for (unsigned int i = 0; i < bench->rig.port_count; i++)
		port_fps[i] = frame_size_fps(size, rig_full_load_bps(&bench->rig, i));
	return tightest_fps(bench, size, port_fps);
}

double bench_max_fps(const struct bench *bench, const struct frame_size *size)
{
	const struct mesh *mesh = &bench->mesh;
	double fps = bench_full_fps(bench, size);

	for (size_t i = 0; i < mesh->sender_count; i++)
		fps = fmin(fps, bench_port_asked_fps(bench, mesh->senders[i].port, size) *
					(double)mesh->sender_count);
	return fps;
}

double bench_asked_fps(const struct bench *bench, const struct frame_size *size)
{
	double fps = 0;

	for (size_t i = 0; i < bench->mesh.sender_count; i++)
		fps += bench_port_asked_fps(bench, bench->mesh.senders[i].port, size);
	return fps;
}

double bench_builtin_fps(const struct bench *bench, const struct frame_size *size)
{
	double port_fps[DCTEST_PORTS_MAX];

	if (!bench->rig.shaped_bps)
		return NAN;
	for (unsigned int i = 0; i < bench->rig.port_count; i++)
		port_fps[i] = frame_size_fps(size, (double)bench->rig.shaped_bps);
	return tightest_fps(bench, size, port_fps);
}

int bench_check_percent(const struct bench *bench, unsigned int index, struct rate rate)
{
	const struct rig_port *port = &bench->rig.ports[index];

	if (rate.kind == RATE_PERCENT && !port->speed_bps)
		return fail(
			EXIT_USAGE,
			"the speed of %s is unknown, so a percentage means nothing; give --speed, or a rate such as 1Mpps",
			port->info.name);
	return 0;
}

static int check_rate(const struct bench *bench, unsigned int index)
{
	const struct rig_port *port = &bench->rig.ports[index];

	if (port->info.is_virtual || !port->speed_bps)
		return bench_check_percent(bench, index, bench->options->rate);
	/* The frames would queue in its own ring, and that would look like the device's delay. */
	if (port->info.speed_bps && port->speed_bps > port->info.speed_bps && !bench->rig.force)
		return fail(EXIT_USAGE, "the link of %s runs at %s; lower --speed, or pass --force",
			    port->info.name, human((double)port->info.speed_bps, UNIT_BPS).text);

	for (size_t i = 0; i < bench->traffic->sizes.count; i++) {
		const struct frame_size *size = &bench->traffic->sizes.items[i];
		double line_fps = frame_size_fps(size, (double)port->speed_bps);

		if (bench_port_asked_fps(bench, index, size) > ceil(line_fps))
			return fail(EXIT_USAGE,
				    "%s carries at most %.0f frames/s of %g bytes; lower --rate",
				    port->info.name, floor(line_fps), frame_size_mean(size));
	}
	return 0;
}

static int check_mesh_options(const struct invocation *call, enum mesh_kind *kind)
{
	const struct port_options *ports = options_get(call->options, &port_group);

	if (ports->to.count && !options_given(call->options, "mesh"))
		*kind = MESH_PARTIAL;
	if (ports->to.count && *kind != MESH_PARTIAL)
		return fail(EXIT_USAGE,
			    "--to belongs to --mesh partial; name all ports in --ports");
	return 0;
}

static int join_ports(struct bench *bench, const struct invocation *call,
		      const struct bench_config *config)
{
	struct mesh_config mesh = {
		.kind = bench->traffic->mesh,
		.direction = bench->traffic->direction,
		.port_count = bench->rig.port_count,
		.first_to = bench->rig.first_to,
	};

	if (config->needs)
		return source_fit_ports(config->needs, &bench->rig);
	if (config->join) {
		bench->mesh.port_count = mesh.port_count;
		return config->join(&bench->mesh, &bench->rig);
	}
	if (mesh.port_count == 1 && !config->allow_one_port)
		return fail(
			EXIT_USAGE,
			"%s needs a port that sends and one that receives; name both in --ports",
			call->command->name);
	return check_mesh_options(call, &mesh.kind) ?: mesh_create(&bench->mesh, &mesh);
}

static int plan_broadcasts(struct bench *bench)
{
	double percent = bench->options->broadcast_percent;
	unsigned int period;

	if (!percent)
		return 0;
	if (percent < BROADCAST_MIN_PERCENT)
		return fail(EXIT_USAGE, "--broadcast is too small; give %g%% or more",
			    BROADCAST_MIN_PERCENT);
	period = broadcast_period(percent);
	bench->mesh.flooded = 1.0 / period;
	result_add_departure(
		bench->rig.result,
		"One frame in %u is a broadcast, which rates include and counts do not; the line rate allows for its flooding",
		period);
	return 0;
}

static unsigned int largest_mtu(const struct traffic_options *traffic)
{
	unsigned int largest = 0;

	for (size_t i = 0; i < traffic->sizes.count; i++) {
		unsigned int mtu = traffic_mtu(traffic, &traffic->sizes.items[i]);

		largest = mtu > largest ? mtu : largest;
	}
	return largest;
}

static uint64_t choose_duration(const struct bench *bench, const struct invocation *call)
{
	if (options_given(call->options, "duration"))
		return bench->options->duration_ns;
	if (bench->options->rfc)
		return RFC_DURATION_NS;
	return bench->rig.shaped_bps ? BUILTIN_DURATION_NS : bench->options->duration_ns;
}

static int fit_traffic(struct bench *bench, const struct invocation *call,
		       const struct bench_config *config, struct rig_config *rig)
{
	const struct traffic_options *own = options_get(call->options, &traffic_group);
	const struct source_needs *needs = config->needs;
	struct traffic_options asked = *(config->traffic ?: own);
	int err;

	if (needs) {
		bench->fitted = asked;
		bench->fitted.sizes.items = NULL;
		bench->fitted.sizes.count = 0;
		rig->mtu = needs->mtu;
		rig->builtin_ports = needs->port_count;
		rig->port_names = needs->port_names;
		return 0;
	}
	err = addresses_suit(call, &asked.stack);
	if (err)
		return err;
	err = traffic_options_fit(&bench->fitted, &asked, options_given(call->options, "size"),
				  call->result);
	rig->mtu = largest_mtu(bench->traffic);
	return err;
}

int bench_open(struct bench *bench, const struct invocation *call,
	       const struct bench_config *config)
{
	struct rig_config rig = { .builtin_ports = config->builtin_ports };
	int err;

	*bench = (struct bench){
		.traffic = &bench->fitted,
		.options = options_get(call->options, &trial_group),
	};
	err = fit_traffic(bench, call, config, &rig);
	if (err)
		return err;
	rig.dry = config->dry;
	rig.spare_mtu = config->spare_mtu;
	rig.builtin_cable = config->builtin_cable;
	err = rig_open(&bench->rig, call, &rig);
	if (err)
		goto release;
	bench->duration_ns = choose_duration(bench, call);

	err = stack_check_ports(&bench->traffic->stack, bench->rig.port_count) ?: join_ports(bench, call, config) ?: plan_broadcasts(bench);
	for (size_t i = 0; !err && i < bench->mesh.sender_count; i++)
		err = check_rate(bench, bench->mesh.senders[i].port);
	if (!err && !config->dry)
		err = clock_open(&bench->rig, call);
	if (!err)
		err = routing_start(&bench->routing, call, &bench->rig, &bench->mesh,
				    &bench->fitted);
	if (err)
		goto close;
	err = learner_create(&bench->learner, &bench->rig, &bench->mesh, bench->traffic,
			     bench->options->learning_fps);
	if (err)
		goto close;

	row_set_u64(result_summary(call->result), "seed", bench->traffic->seed);
	return 0;

close:
	routing_stop(&bench->routing);
	mesh_destroy(&bench->mesh);
	rig_close(&bench->rig);
release:
	traffic_options_release(&bench->fitted);
	return err;
}

void bench_close(struct bench *bench)
{
	learner_destroy(&bench->learner);
	routing_stop(&bench->routing);
	mesh_destroy(&bench->mesh);
	rig_close(&bench->rig);
	traffic_options_release(&bench->fitted);
}

void bench_note_unequal_senders(const struct bench *bench)
{
	const struct mesh *mesh = &bench->mesh;
	uint64_t slowest_bps = UINT64_MAX, fastest_bps = 0;

	for (size_t i = 0; i < mesh->sender_count; i++) {
		uint64_t speed_bps = bench->rig.ports[mesh->senders[i].port].speed_bps;

		slowest_bps = MIN(slowest_bps, speed_bps);
		fastest_bps = MAX(fastest_bps, speed_bps);
	}
	if (slowest_bps && slowest_bps < fastest_bps)
		result_add_departure(
			bench->rig.result,
			"The line rate counts all senders as equally fast, so it does not fill ports of %s beside those of %s",
			human((double)fastest_bps, UNIT_BPS).text,
			human((double)slowest_bps, UNIT_BPS).text);
}

void bench_list_departures(const struct bench *bench)
{
	struct result *result = bench->rig.result;

	bench_note_unequal_senders(bench);
	if (bench->duration_ns < RFC_DURATION_NS)
		result_add_departure(
			result,
			"Full-length trials last %s; RFC 2544 asks for 60 s and RFC 2889 for 30 s",
			human((double)bench->duration_ns, UNIT_NS).text);
	if (!bench->options->rfc)
		result_add_departure(
			result,
			"Trials follow each other once the device has drained, without the fixed waits of RFC 2544");
	if (bench->traffic->sizes.count < 5)
		result_add_departure(result,
				     "Fewer than the five frame sizes of RFC 2544 are tested");
	result_add_departure(
		result,
		"Frames have pseudorandom source ports and payload (RFC 4814), and a UDP checksum");
}

const struct column bench_summary_columns[] = { COLUMN("seed", "Seed", UNIT_NONE, 0), {} };
