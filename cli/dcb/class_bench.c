// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "bench/obey.h"
#include "bench/trial.h"
#include "dcb/class_bench.h"
#include "dcb/dcbx_classes.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/error.h"

/* For each path and priority: its frames, and the XOFFs and XONs of two storms. */
#define SENDERS_A_CLASS 6
#define FAN_IN_PORTS	3
#define QUIET_NS	(100 * NSEC_PER_MSEC)

const struct column class_columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
					COLUMN("priority", "Priority", UNIT_NONE, COLUMN_SHOW),
					COLUMN("dscp", "DSCP", UNIT_NONE, COLUMN_SHOW_IF_SET),
					{} };

const struct column class_path_columns[] = { COLUMN("tx_port", "From", UNIT_TEXT, 0),
					     COLUMN("rx_port", "Port", UNIT_TEXT, COLUMN_SHOW),
					     COLUMN_INCLUDE(class_columns),
					     {} };

static int join_fan_in(struct mesh *mesh, const struct rig *rig)
{
	if (rig->port_count < 2 ||
	    (!rig->builtin.port_count && rig->first_to + 1 < rig->port_count))
		return fail(EXIT_USAGE,
			    "all ports send to one; name the senders and then that one in --ports");
	for (unsigned int i = 0; i < rig->port_count - 1; i++)
		mesh_add_path(mesh, i, rig->port_count - 1);
	return 0;
}

static int join_pairs(struct mesh *mesh, const struct rig *rig)
{
	if (rig->port_count % 2 || (!rig->builtin.port_count && rig->first_to < rig->port_count))
		return fail(
			EXIT_USAGE,
			"ports are tested in pairs; name each sender and then its receiver in --ports");
	for (unsigned int i = 0; i < rig->port_count; i += 2)
		mesh_add_path(mesh, i, i + 1);
	return 0;
}

static int refuse_options(const struct invocation *call, const struct class_test *test)
{
	static const char *const unused[] = { "mesh", "direction",  "broadcast",
					      "rfc",  "ipv6-share", "clock" };
	const struct traffic_options *traffic = options_get(call->options, &traffic_group);

	if (test->needs_pfc && port_options_builtin(options_get(call->options, &port_group)))
		return fail(
			EXIT_USAGE,
			"the built-in switch has no PFC, which %s needs; name a device's ports in --ports",
			call->command->name);
	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		if (options_given(call->options, unused[i]))
			return fail(EXIT_USAGE, "--%s does not apply to %s; leave it out",
				    unused[i], call->command->name);
	}
	for (size_t i = 0; !test->mixed_sizes && i < traffic->sizes.count; i++) {
		if (traffic->sizes.items[i].count > 1)
			return fail(
				EXIT_USAGE,
				"%s tells bytes by counting frames; give a --size that is no mix",
				call->command->name);
	}
	return obey_check_options(call);
}

static void show_class(struct traffic_options *traffic, const struct dcb_classes *classes,
		       unsigned int priority)
{
	traffic->stack.priority = (struct setting){ true, priority };
	traffic->stack.dscp = (struct setting){ classes->by_dscp,
						classes->by_dscp ? classes->dscp[priority] : 0 };
}

static int measure_size(struct class_bench *own, const struct class_test *test)
{
	int err = 0;

	for_each_priority(priority, own->classes.tested) {
		const struct frame_size *size = test->dress ? test->dress(own, priority)
							    : own->size;

		show_class(&own->bench.fitted, &own->classes, priority);
		workload_create(&own->workloads[priority], &own->bench, size);
		if (err)
			continue;
		err = workload_prove(&own->workloads[priority]);
		if (err)
			failure_add_context("priority %u", priority);
	}
	err = err ?: test->measure(own);
	for_each_priority(priority, own->classes.tested)
		workload_destroy(&own->workloads[priority]);
	return err;
}

int class_bench_run(const struct invocation *call, const struct dcb_classes *classes,
		    const struct class_test *test)
{
	struct traffic_options traffic =
		*(const struct traffic_options *)options_get(call->options, &traffic_group);
	struct class_bench own = { .call = call, .test = test, .classes = *classes };
	struct bench_config config = {
		.builtin_ports = test->fan_in ? FAN_IN_PORTS : 2,
		.builtin_cable = test->builtin_cable,
		.join = test->fan_in ? join_fan_in : join_pairs,
		.traffic = &traffic,
	};
	struct dcbx_agent *agents;
	size_t most;
	int err;

	show_class(&traffic, classes, __builtin_ctz(classes->tested));
	err = refuse_options(call, test) ?: bench_open(&own.bench, call, &config);
	if (err)
		return err;

	most = own.bench.mesh.path_count * PRIORITY_COUNT * SENDERS_A_CLASS;
	own.streams = xcalloc(most, sizeof(*own.streams));
	own.schedules = xcalloc(most, sizeof(*own.schedules));
	own.numbers = xcalloc(most, sizeof(*own.numbers));

	err = dcbx_classes_start(&agents, &own.bench.rig, call, &own.classes);
	if (!err && test->prepare)
		err = test->prepare(&own);
	for (size_t i = 0; !err && i < own.bench.traffic->sizes.count; i++) {
		own.size = &own.bench.traffic->sizes.items[i];
		err = measure_size(&own, test);
	}

	if (test->finish)
		test->finish(&own);
	dcbx_classes_stop(agents);
	free(own.numbers);
	free(own.schedules);
	free(own.streams);
	bench_close(&own.bench);
	return err;
}

int class_bench_each(struct class_bench *own,
		     int (*measure)(struct class_bench *own, unsigned int priority, size_t path))
{
	int err = 0;

	for (size_t path = 0; path < own->bench.mesh.path_count; path++) {
		for_each_priority(priority, own->classes.pfc)
			err = err ?: measure(own, priority, path);
	}
	return err;
}

int class_bench_check_ports(const struct class_bench *own, bool sends_pauses)
{
	const struct mesh *mesh = &own->bench.mesh;
	const struct rig *rig = &own->bench.rig;
	int err = obey_check_speeds(rig);

	for (size_t i = 0; !err && sends_pauses && i < mesh->path_count; i++)
		err = pause_check_sender(&rig->ports[mesh->paths[i].rx_port].info);
	return err;
}

double class_bench_given_bps(const struct class_bench *own, size_t path)
{
	const struct bench *bench = &own->bench;
	struct dctest_schedule schedule;

	if (bench->options->rate.kind == RATE_MAX)
		return 0;
	bench_pace(bench, bench->mesh.paths[path].tx_port, bench->options->rate, &schedule);
	return schedule.wire_bps ?: schedule.fps / frame_size_fps(own->size, 1);
}

double class_bench_most_bps(const struct class_bench *own, size_t path, bool obeys)
{
	const struct rig *rig = &own->bench.rig;
	unsigned int port = own->bench.mesh.paths[path].tx_port;

	return class_bench_given_bps(own, path)
		       ?: fmin(rig_full_load_bps(rig, port),
			       (double)rig->ports[port].speed_bps * (obeys ? OBEY_FULL_LOAD : 1));
}

double class_bench_senders_bps(const struct class_bench *own, bool obey)
{
	double bps = 0;

	for (size_t path = 0; path < own->bench.mesh.path_count; path++)
		bps += class_bench_most_bps(own, path, obey);
	return bps;
}

double class_bench_egress_bps(const struct class_bench *own, size_t path)
{
	const struct rig *rig = &own->bench.rig;

	return (double)(rig->shaped_bps
				?: rig->ports[own->bench.mesh.paths[path].rx_port].speed_bps);
}

double class_bench_filling_bps(const struct class_bench *own, bool obey)
{
	const struct bench *bench = &own->bench;
	double grown_bps = 0;

	for (size_t path = 0; path < bench->mesh.path_count; path++)
		grown_bps += class_bench_most_bps(own, path, obey) *
			     (1 + bench_growth(bench, &bench->mesh.paths[path], own->size));
	return class_bench_egress_bps(own, 0) * (class_bench_senders_bps(own, obey) / grown_bps);
}

void class_trial_begin(struct class_bench *own)
{
	own->trial = (struct dctest_trial){
		.streams = own->streams,
		.schedules = own->schedules,
		.seed = own->bench.traffic->seed,
		.verify = own->bench.traffic->verify,
	};
}

uint32_t class_trial_add_stream(struct class_bench *own, struct dctest_stream stream)
{
	own->streams[own->trial.stream_count] = stream;
	return own->trial.stream_count++;
}

size_t class_trial_add_schedule(struct class_bench *own, struct dctest_schedule schedule)
{
	own->schedules[own->trial.schedule_count] = schedule;
	return own->trial.schedule_count++;
}

struct dctest_schedule *class_trial_add_sender(struct class_bench *own, struct dctest_stream stream)
{
	uint32_t number = class_trial_add_stream(own, stream);
	struct dctest_schedule schedule = { .streams = &own->numbers[number], .stream_count = 1 };

	own->numbers[number] = number;
	return &own->schedules[class_trial_add_schedule(own, schedule)];
}

struct dctest_schedule *class_trial_add(struct class_bench *own, unsigned int priority, size_t path,
					double wire_bps, uint64_t duration_ns)
{
	struct dctest_stream stream = own->workloads[priority].traffic.streams[path];
	struct dctest_schedule *schedule;

	stream.class_id = priority;
	schedule = class_trial_add_sender(own, stream);
	schedule->priority = priority;
	schedule->wire_bps = wire_bps;
	schedule->duration_ns = duration_ns;
	return schedule;
}

void class_trial_add_fan_in(struct class_bench *own, unsigned int priority, double total_bps)
{
	struct obey_options obey = obey_options_of(own->call);
	double part = total_bps / class_bench_senders_bps(own, obey.on);
	const struct bench *bench = &own->bench;

	for (size_t path = 0; path < bench->mesh.path_count; path++) {
		struct dctest_schedule *schedule =
			class_trial_add(own, priority, path,
					part * class_bench_most_bps(own, path, obey.on),
					bench->duration_ns);

		/* Senders in step would reach a queue in bursts. */
		schedule->delay_ns = (uint64_t)((double)path * NSEC_PER_SEC /
						frame_size_fps(own->size, total_bps));
		if (obey.on)
			obey_pauses(schedule, &bench->rig, bench->mesh.paths[path].tx_port,
				    obey.delay_ns);
	}
}

/* The priorities that the trial's PFC frames from @port name. */
static uint8_t paused_by(const struct class_bench *own, unsigned int port)
{
	uint8_t priorities = 0;

	for (size_t i = 0; i < own->trial.stream_count; i++) {
		const struct dctest_stream *stream = &own->streams[i];
		struct dctest_frame frame = { .data = stream->header,
					      .length = stream->header_length };
		struct pause pause;

		if (stream->tx_port == port && pause_frame_parse(&frame, &pause))
			priorities |= pause.priorities;
	}
	return priorities;
}

/* What cut the trial short is the error to report, so that of a port which cannot send is not. */
static void release_device(const struct class_bench *own)
{
	const struct rig *rig = &own->bench.rig;

	for (unsigned int i = 0; i < rig->port_count; i++) {
		uint8_t priorities = paused_by(own, i);

		if (priorities)
			pause_release(rig->tester, i, rig->ports[i].info.mac, priorities);
	}
}

int class_trial_run(struct class_bench *own, const char *label, struct stats *stats)
{
	struct bench *bench = &own->bench;
	struct trial_config config = {
		.label = label,
		.quiet_ns = bench->options->drain_ns ?: QUIET_NS,
		.tick = learner_refresh,
		.context = &bench->learner,
	};
	int err = learner_due(&bench->learner) ? learner_teach(&bench->learner) : 0;

	for_each_priority(priority, bench->options->drain_ns ? 0 : own->classes.tested)
		config.quiet_ns += own->workloads[priority].delay_ns;
	err = err ?: trial_run(&bench->rig, &own->trial, &config, stats);
	if (err)
		release_device(own);
	return err;
}

struct row *class_bench_add_row(const struct class_bench *own, unsigned int priority)
{
	struct row *row = result_add_row(own->call->result);

	workload_report_size(&own->workloads[priority], row);
	row_set_u64(row, "priority", priority);
	if (own->classes.by_dscp)
		row_set_u64(row, "dscp", own->classes.dscp[priority]);
	return row;
}

void class_bench_report_path(const struct class_bench *own, struct row *row, size_t path)
{
	const struct bench *bench = &own->bench;

	row_set_text(row, "tx_port", bench->rig.ports[bench->mesh.paths[path].tx_port].info.name);
	row_set_text(row, "rx_port", bench->rig.ports[bench->mesh.paths[path].rx_port].info.name);
}

void class_bench_check(const struct class_bench *own, enum verdict verdict, unsigned int priority,
		       size_t path, const char *fmt, ...)
{
	const struct bench *bench = &own->bench;
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	result_add_check(own->call->result, verdict, "priority %u on %s %s", priority,
			 bench->rig.ports[bench->mesh.paths[path].rx_port].info.name, text);
	free(text);
}
