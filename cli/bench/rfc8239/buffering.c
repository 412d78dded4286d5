// SPDX-License-Identifier: GPL-2.0
/* RFC 8239 section 3. */
#include <math.h>
#include <sys/param.h>

#include "bench/rfc8239/plateau.h"
#include "bench/rfc8239/rfc8239.h"
#include "report/chart.h"
#include "util/error.h"

#define OVERSUBSCRIPTION_MIN_PERCENT 0.1
/* Trials double in length from this share of --duration, until one fills the buffer. */
#define FIRST_SHARE	64
#define ATTEMPTS	2
#define PORT_PAIR_PORTS 6

#define BUFFER (COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

struct buffering_options {
	double oversubscription_percent;
};

static const struct option_spec specs[] = {
	{ .name = "oversubscription",
	  .type = &option_percent,
	  .initial = "1%",
	  OPTION_FIELD(struct buffering_options, oversubscription_percent),
	  .help = "By how much of its line rate an egress is overloaded" },
	{}
};

const struct option_group buffering_group = OPTION_GROUP("Buffering", struct buffering_options,
							 specs);

static const struct column columns[] = {
	COLUMN("procedure", "Procedure", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("rx_port", "Egress", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_INCLUDE(scene_columns),
	COLUMN("buffer_frames", "Frames", UNIT_COUNT, COLUMN_SHOW | BUFFER),
	COLUMN("buffer_bytes", "Bytes", UNIT_BYTES, COLUMN_SHOW | BUFFER),
	COLUMN("latency_max_ns", "Latency max", UNIT_NS, COLUMN_SHOW),
	COLUMN_INCLUDE(variation_columns),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	{}
};

static const struct column summary_columns[] = {
	COLUMN_INCLUDE(bench_summary_columns),
	COLUMN("best_frame_size", "Most efficient size", UNIT_BYTES, COLUMN_SHOW_IF_SET),
	COLUMN("port_buffer_bytes", "Largest port buffer", UNIT_BYTES,
	       COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER),
	COLUMN("device_buffer_bytes", "Device buffer", UNIT_BYTES,
	       COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER),
	COLUMN("oversubscription_percent", "Oversubscription", UNIT_PERCENT, COLUMN_SHOW_IF_SET),
	COLUMN("priority", "Priority", UNIT_NONE, 0),
	COLUMN("dscp", "DSCP", UNIT_NONE, 0),
	{}
};

struct test {
	struct subject *subject;
	double excess; /* as a ratio */
	uint64_t trial_ns;

	/* What the next overload is to be. */
	const char *procedure;
	const struct frame_size *size;
	struct mesh mesh;
	double shares[DCTEST_PORTS_MAX]; /* of its egress's line rate, by sender */
	unsigned int egresses[2];	 /* that it overloads */
	unsigned int egress_count;

	double bytes; /* that the latest one found at all of them together */
};

static double oversubscription_of(const struct subject *subject)
{
	const struct buffering_options *options = options_get(subject->call->options,
							      &buffering_group);

	return options->oversubscription_percent;
}

static int prepare(const struct subject *subject)
{
	struct result *result = subject->call->result;

	if (oversubscription_of(subject) < OVERSUBSCRIPTION_MIN_PERCENT)
		return fail(EXIT_USAGE,
			    "--oversubscription is within the clocks' error; give %g%% or more",
			    OVERSUBSCRIPTION_MIN_PERCENT);
	result_add_departure(
		result,
		"A buffer is the delay at which latency stops growing, times the rate at which the queue drains");
	result_add_departure(result,
			     "buffering tries unicast frames of the listed sizes, not every size");
	if (subject->bench->rig.port_count < PORT_PAIR_PORTS)
		result_add_departure(result, "The buffers of port pairs need six ports");
	return scene_check_speeds(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	const struct bench *bench = subject->bench;
	unsigned int rows = bench->traffic->sizes.count + 2 * bench->rig.port_count;

	return subject_trials_ns(subject, rows * variation_repeats(subject),
				 bench->duration_ns / 4);
}

static void add_sender(struct test *test, unsigned int from, unsigned int to, double share)
{
	unsigned int ports = test->subject->bench->rig.port_count;

	test->mesh.port_count = ports;
	test->shares[test->mesh.sender_count] = share;
	mesh_add_path(&test->mesh, from % ports, to % ports);
}

/* At which @sender alone would fill its egress. */
static double filling_fps(const struct workload *workload, size_t sender)
{
	const struct bench *bench = workload->bench;
	const struct mesh_path *path = &bench->mesh.paths[sender];

	return scene_full_fps(bench, path->rx_port, workload->size) /
	       (1 + bench_growth(bench, path, workload->size));
}

/* What @sender could add to its share of the egress; negative if it is too slow for that share. */
static double spare_share(const struct workload *workload, size_t sender)
{
	const struct test *test = workload->shape_context;
	const struct bench *bench = workload->bench;

	return scene_full_fps(bench, bench->mesh.paths[sender].tx_port, workload->size) /
		       filling_fps(workload, sender) -
	       test->shares[sender];
}

/* Other senders make up for one whose port is too slow, or whose frames lose a tag. */
static double share_of(const struct workload *workload, size_t sender)
{
	const struct test *test = workload->shape_context;
	const struct mesh *mesh = &workload->bench->mesh;
	double own = spare_share(workload, sender), missing = 0, spare = 0;

	for (size_t i = 0; i < mesh->path_count; i++) {
		if (mesh->paths[i].rx_port != mesh->paths[sender].rx_port)
			continue;
		missing += fmax(-spare_share(workload, i), 0);
		spare += fmax(spare_share(workload, i), 0);
	}
	return test->shares[sender] + (own > 0 ? own * fmin(missing / spare, 1) : own);
}

/* Senders start a frame apart, so that the queue grows evenly. */
static void pace(const struct workload *workload, size_t sender, struct dctest_schedule *schedule)
{
	double egress_fps = filling_fps(workload, sender);

	schedule->wire_bps = 0;
	schedule->fps = egress_fps * share_of(workload, sender);
	schedule->delay_ns = (uint64_t)(1e9 * (double)sender / egress_fps);
}

static bool all_full(const struct test *test, const struct stats *stats)
{
	for (unsigned int i = 0; i < test->egress_count; i++) {
		if (isnan(plateau_frames(stats, test->egresses[i])))
			return false;
	}
	return true;
}

static int fill(struct test *test, struct workload *workload, struct stats *stats)
{
	uint64_t limit_ns = workload->bench->duration_ns;

	for (int attempt = 1;;) {
		struct load load = { .duration_ns = test->trial_ns, .software_clock = true };
		int err = workload_run(workload, &load, stats);

		if (err || all_full(test, stats))
			return err;
		/* A stall lets the queue run empty. */
		if (test->trial_ns == limit_ns && (!stats->stalls || attempt++ == ATTEMPTS))
			return 0;
		stats_release(stats);
		test->trial_ns = MIN(2 * test->trial_ns, limit_ns);
	}
}

static void explain(struct test *test, const struct stats *stats)
{
	const char *reason =
		"the senders could not fill the buffer; raise --oversubscription or --duration";

	if (stats->pause_frames)
		reason = "the device pauses the senders; turn flow control off";
	else if (stats->total.lost)
		reason =
			"frames were lost, but not from a queue that stayed full; raise --duration";
	subject_doubt(test->subject, "%s", reason);
}

/* A full queue turns away more large frames of a mix than small ones, and so sends faster. */
static double queued_size(const struct test *test, unsigned int egress, const struct stats *stats)
{
	double speed_bps = (double)test->subject->bench->rig.ports[egress].speed_bps;
	double mean = frame_size_mean(test->size);

	if (test->size->count == 1)
		return mean;
	return fmin(mean, speed_bps / 8 / plateau_fps(stats, egress) - DCTEST_WIRE_OVERHEAD);
}

static void report(struct test *test, unsigned int egress, const struct variation *frames,
		   const struct stats *stats)
{
	struct row *row = result_add_row(test->subject->call->result);
	const struct bench *bench = test->subject->bench;
	double bytes = variation_mean(frames) * queued_size(test, egress, stats), latency_ns = NAN;

	for (size_t i = 0; i < stats->raw->path_count; i++) {
		const struct dctest_path *path = &stats->raw->paths[i];

		if (path->rx_port == egress && path->counters.received)
			latency_ns = fmax(latency_ns, (double)path->counters.latency_max_ns);
	}
	scene_report(bench, row);
	variation_report(frames, row);
	row_set_text(row, "procedure", test->procedure);
	row_set_double(row, "frame_size", frame_size_mean(test->size));
	row_set_text(row, "rx_port", bench->rig.ports[egress].info.name);
	row_set_double(row, "buffer_frames", variation_mean(frames));
	row_set_double(row, "buffer_bytes", bytes);
	row_set_double(row, "latency_max_ns", latency_ns);
	row_set_text(row, "limited_by", limited_by_name(stats->limited_by));
	test->bytes += bytes;
}

static int fill_repeatedly(struct test *test, struct workload *workload)
{
	struct variation frames[ARRAY_SIZE(test->egresses)] = {};
	struct stats stats;

	workload->shape = pace;
	workload->shape_context = test;
	for (unsigned int left = variation_repeats(test->subject);; stats_release(&stats)) {
		int err = fill(test, workload, &stats);

		if (err)
			return err;
		for (unsigned int i = 0; i < test->egress_count; i++)
			variation_add(&frames[i], plateau_frames(&stats, test->egresses[i]));
		if (!--left)
			break;
	}

	test->bytes = 0;
	for (unsigned int i = 0; i < test->egress_count; i++)
		report(test, test->egresses[i], &frames[i], &stats);
	if (isnan(test->bytes))
		explain(test, &stats);
	stats_release(&stats);
	return 0;
}

/* Uses up the test's mesh, and raises @key of the summary to what it finds. */
static int overload(struct test *test, const char *key)
{
	struct row *summary = result_summary(test->subject->call->result);
	struct scene scene;
	int err = scene_open(&scene, test->subject->bench, &test->mesh, test->size)
			  ?: fill_repeatedly(test, &scene.workload);

	scene_close(&scene);
	test->mesh = (struct mesh){};
	if (!err)
		row_set_double(summary, key, fmax(row_get_number(summary, key), test->bytes));
	return err;
}

static int overload_port(struct test *test, unsigned int first)
{
	add_sender(test, first, first + 1, 1);
	add_sender(test, first + 2, first + 1, test->excess);
	test->egresses[0] = test->mesh.paths[0].rx_port;
	test->egress_count = 1;
	return overload(test, "port_buffer_bytes");
}

/* Leaves no size if none filled the buffer. */
static int find_best_size(struct test *test)
{
	const struct traffic_options *traffic = test->subject->bench->traffic;
	const struct frame_size *best = NULL;
	double most_bytes = 0;
	int err = 0;

	test->procedure = "efficiency";
	for (size_t i = 0; !err && i < traffic->sizes.count; i++) {
		test->size = &traffic->sizes.items[i];
		err = overload_port(test, 0);
		if (test->bytes > most_bytes) {
			most_bytes = test->bytes;
			best = test->size;
		}
	}
	test->size = best;
	return err;
}

/* All pairs run at the line rate, and the last two ports overload two neighbouring ones. */
static int overload_pairs(struct test *test, unsigned int pair)
{
	unsigned int ports = test->subject->bench->rig.port_count;

	for (unsigned int i = 0; i + 3 < ports; i += 2)
		add_sender(test, i, i + 1, 1);
	for (unsigned int i = 0; i < 2; i++) {
		test->egresses[i] = 2 * (pair + i) + 1;
		add_sender(test, ports - 2 + i, test->egresses[i], test->excess);
	}
	test->egress_count = 2;
	return overload(test, "device_buffer_bytes");
}

static int overload_from_all(struct test *test, unsigned int first)
{
	unsigned int senders = test->subject->bench->rig.port_count - 1;

	for (unsigned int i = 0; i < senders; i++)
		add_sender(test, first + i, first + senders, (1 + test->excess) / senders);
	test->egresses[0] = (first + senders) % (senders + 1);
	test->egress_count = 1;
	return overload(test, "device_buffer_bytes");
}

static int measure(struct subject *subject)
{
	const struct bench *bench = subject->bench;
	struct row *summary = result_summary(subject->call->result);
	struct test test = {
		.subject = subject,
		.excess = oversubscription_of(subject) / 100,
		.trial_ns = bench->rig.shaped_bps ? bench->duration_ns
						  : MAX(bench->duration_ns / FIRST_SHARE, 1),
	};
	unsigned int ports = bench->rig.port_count;
	int err = find_best_size(&test);

	row_set_double(summary, "oversubscription_percent", oversubscription_of(subject));
	row_set_u64(summary, "priority", bench->traffic->stack.priority.value);
	row_set_u64(summary, "dscp", bench->traffic->stack.dscp.value);
	if (err || !test.size)
		return err;
	row_set_double(summary, "best_frame_size", frame_size_mean(test.size));

	test.procedure = "port";
	for (unsigned int i = 0; !err && i < ports; i++)
		err = overload_port(&test, i);
	test.procedure = "port pair";
	for (unsigned int i = 0; !err && 2 * i + PORT_PAIR_PORTS <= ports; i++)
		err = overload_pairs(&test, i);
	test.procedure = "many to one";
	for (unsigned int i = 0; !err && i < ports; i++)
		err = overload_from_all(&test, i);
	return err;
}

const struct layout buffering_layout = {
	.title = "Buffering",
	.test = "buffering",
	.rows = columns,
	.summary = summary_columns,
	.identity = STRINGS("procedure", "frame_size", "rx_port", "ingress_count", "egress_count"),
	.repeats = { .count = "repeats", .stddev = "deviation_percent" },
	.charts = CHARTS(BAR_CHART("Buffer", "buffer_bytes")),
};

const struct procedure buffering_procedure = {
	.layout = &buffering_layout,
	.once = true,
	.own_paths = true,
	.repeats = RFC8239_REPEATS,
	.rfc_repeats = RFC8239_REPEATS,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_buffering(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = FAN_IN_PORTS,
		.roles = "one that sends at the line rate, one that receives and one that adds 1%",
		.builtin_ns = 2 * RFC8239_BUILTIN_NS,
	};

	return cast_run(call, &cast, PROCEDURES(&buffering_procedure));
}

static const struct command buffering_command = {
	.name = "buffering",
	.group = GROUP_RFC8239,
	.summary = "Measure a switch's buffers by overloading its ports slightly",
	.description =
		"Overloads an egress until its latency stops growing and frames are lost. Finds the size of frame that fits most bytes, and with that the buffer of each port, of port pairs, and of each port when all others send to it. Trials grow up to --duration.",
	.examples = STRINGS(
		"dctest buffering --size 64",
		"dctest buffering --ports eth1,eth2,eth3 --priority 3 --oversubscription 10%"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &buffering_group),
	.defaults = STRINGS(RFC8239_SIZES),
	.layout = &buffering_layout,
	.run = run_buffering,
};
COMMAND_REGISTER(buffering_command);
