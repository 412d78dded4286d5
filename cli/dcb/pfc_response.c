// SPDX-License-Identifier: GPL-2.0
/* The receiver of each pair pauses classes again and again, and every frame is logged. */
#include <math.h>
#include <stdlib.h>

#include "bench/obey.h"
#include "dcb/pause_cycle.h"
#include "dcb/pfc_response.h"
#include "report/chart.h"
#include "util/alloc.h"
#include "util/error.h"

/* Half the line leaves room for what a pause held back; and each frame has to be logged. */
#define USUAL_LOAD     0.5
#define PHYSICAL_FPS   2e6
#define VIRTUAL_FPS    1e5
#define LOG_EVENTS_MAX 4e6

#define PHYSICAL_LIMIT_NS (10 * NSEC_PER_USEC)
#define VIRTUAL_LIMIT_NS  (100 * NSEC_PER_USEC)
/* A class's turn is its pause, and twice as long for its queue to drain. */
#define PAUSES_IN_TURN 3
#define MARGIN_NS      NSEC_PER_MSEC

#define CABLE_QUANTA 10000
#define CABLE_PAUSES 300

struct response_options {
	OPTION_LIST(struct pause_cycle) cycles;
	unsigned int quanta;
	unsigned int pauses;
	uint64_t limit_ns;
};

#define FIELD(member) OPTION_FIELD(struct response_options, member)

static const struct option_spec specs[] = {
	{ .name = "quanta",
	  .type = &option_uint,
	  FIELD(quanta),
	  .initial = "65535",
	  .min = 1,
	  .max = PAUSE_QUANTA_MAX,
	  .help = "Length of each XOFF, in units of 512 bit times" },
	{ .name = "schedule",
	  .type = &option_pause_cycle,
	  .flags = OPTION_COMMAS,
	  FIELD(cycles),
	  .help = "Give each priority a cycle of its own, in place of pausing one at a time" },
	{ .name = "pauses",
	  .type = &option_uint,
	  FIELD(pauses),
	  .initial = "20",
	  .min = 3,
	  .max = 1000000,
	  .help = "Pause each priority at least this often, in place of --duration" },
	{ .name = "max-response",
	  .type = &option_duration,
	  FIELD(limit_ns),
	  .min = 1,
	  .max = NSEC_PER_SEC,
	  .help = "The device fails if it stops or resumes later; by default 10us, or 100us on virtual ports" },
	{}
};

static const struct option_group response_group = OPTION_GROUP("Pauses", struct response_options,
							       specs);

struct pausing {
	struct response response;
	const struct response_options *options;
	struct cycle_plan *plans; /* one for each track */
	size_t track_count;
	uint64_t span_ns; /* of the pauses */
	double events;	  /* that the log needs room for */
};

static const struct rig_port *receiver_of(const struct class_bench *own, size_t path)
{
	return &own->bench.rig.ports[own->bench.mesh.paths[path].rx_port];
}

/* Also says when its first XOFF is due. */
static struct pause_cycle cycle_of(const struct pausing *pausing, unsigned int priority,
				   size_t path, uint64_t *delay_ns)
{
	const struct response_options *options = pausing->options;
	const struct class_bench *own = pausing->response.own;
	double pause_ns = pause_quanta_ns(options->quanta, receiver_of(own, path)->speed_bps);
	uint64_t turn_ns = (uint64_t)(PAUSES_IN_TURN * (pause_ns + pausing->response.limit_ns));

	*delay_ns = MARGIN_NS;
	for (size_t i = 0; i < options->cycles.count; i++) {
		if (options->cycles.items[i].priority == priority)
			return options->cycles.items[i];
	}
	*delay_ns += turn_ns * __builtin_popcount(own->classes.pfc & (BIT(priority) - 1));
	return (struct pause_cycle){
		.priority = priority,
		.xon_ns = (uint64_t)(pause_ns / 2),
		.period_ns = turn_ns * __builtin_popcount(own->classes.pfc),
	};
}

static uint64_t choose_span(const struct pausing *pausing)
{
	const struct class_bench *own = pausing->response.own;
	double longest_ns = 0;
	uint64_t delay_ns;

	for (size_t path = 0; path < own->bench.mesh.path_count; path++) {
		for_each_priority(priority, own->classes.pfc)
			longest_ns = fmax(longest_ns,
					  (double)cycle_of(pausing, priority, path, &delay_ns)
						  .period_ns);
	}
	if (options_given(own->call->options, "duration"))
		return own->bench.duration_ns;
	return (uint64_t)fmin(longest_ns * pausing->options->pauses, 1e18);
}

static double sender_bps(const struct pausing *pausing, size_t path, uint64_t duration_ns)
{
	const struct class_bench *own = pausing->response.own;
	const struct mesh *mesh = &own->bench.mesh;
	const struct rig_port *sender = &own->bench.rig.ports[mesh->paths[path].tx_port];
	double line_bps = fmin((double)sender->speed_bps, class_bench_egress_bps(own, path));
	/* Sending and arriving are two events, and pause frames need room too. */
	double fps = LOG_EVENTS_MAX / 3 / (double)mesh->path_count * NSEC_PER_SEC /
		     (double)duration_ns;

	fps = fmin(fps, sender->info.is_virtual ? VIRTUAL_FPS : PHYSICAL_FPS);
	return class_bench_given_bps(own, path)
		       ?: fmin(line_bps * USUAL_LOAD, fps / frame_size_fps(own->size, 1));
}

static void add_traffic(struct pausing *pausing, size_t path)
{
	struct class_bench *own = pausing->response.own;
	const struct mesh_path *ends = &own->bench.mesh.paths[path];
	struct obey_options obey = obey_options_of(own->call);
	uint64_t duration_ns = pausing->span_ns + 2 * MARGIN_NS;
	double bps = sender_bps(pausing, path, duration_ns) /
		     __builtin_popcount(own->classes.tested);
	double wire_bytes = frame_size_mean(own->size) + DCTEST_WIRE_OVERHEAD;
	const struct rig_port *receiver = receiver_of(own, path);
	double byte_ns = receiver->info.is_virtual ? 0 : 8e9 / (double)receiver->speed_bps;

	for_each_priority(priority, own->classes.tested) {
		struct track *track = &pausing->response.tracks[own->trial.stream_count];
		struct dctest_schedule *schedule = class_trial_add(own, priority, path, bps,
								   duration_ns);

		/* With nothing between the ports, the sender is what is tested. */
		if (obey.on || receiver->info.peer_port == (int)ends->tx_port)
			obey_pauses(schedule, &own->bench.rig, ends->tx_port, obey.delay_ns);
		*track = (struct track){
			.size_count = own->size->count,
			.unevenness = (frame_size_largest(own->size) + DCTEST_WIRE_OVERHEAD) /
				      wire_bytes,
			.frame_ns = byte_ns * frame_size_mean(own->size),
			.signal_ns = byte_ns * (PAUSE_FRAME_LENGTH + DCTEST_FCS_SIZE),
			.spacing_ns = 8e9 * wire_bytes / bps,
		};
		pausing->events +=
			2 * ((double)duration_ns / track->spacing_ns + (double)track->size_count);
	}
}

static int add_pauses(struct pausing *pausing, size_t number, size_t path)
{
	struct class_bench *own = pausing->response.own;
	const struct rig_port *port = receiver_of(own, path);
	struct track *track = &pausing->response.tracks[number];
	struct cycle_plan *plan = &pausing->plans[number];
	uint64_t delay_ns;
	struct pause_cycle cycle = cycle_of(pausing, own->schedules[number].priority, path,
					    &delay_ns);
	int err = cycle_plan_create(plan, &cycle, pausing->options->quanta,
				    own->bench.mesh.paths[path].rx_port, &port->info,
				    port->speed_bps, own->trial.stream_count);

	if (err)
		return err;
	track->quanta_ns = pause_quanta_ns(pausing->options->quanta, port->speed_bps);
	track->asked_ns = pausing->response.by_xon ? fmax((double)cycle.xon_ns, 1)
						   : track->quanta_ns;
	track->xoff_stream = class_trial_add_stream(own, plan->streams[0]);
	class_trial_add_stream(own, plan->streams[1]);

	if (!pausing->response.by_xon) {
		plan->schedule.stream_count = 1;
		plan->gaps_ns[0] = (double)cycle.period_ns;
	}
	/* Whole cycles, so that the last pause ends too. */
	plan->schedule.count = (pausing->span_ns / cycle.period_ns ?: 1) *
			       plan->schedule.stream_count;
	plan->schedule.delay_ns = delay_ns;
	pausing->events += (double)plan->schedule.count;
	class_trial_add_schedule(own, plan->schedule);
	return 0;
}

static int plan_trial(struct pausing *pausing)
{
	struct class_bench *own = pausing->response.own;
	size_t classes = __builtin_popcount(own->classes.tested);
	int err = 0;

	class_trial_begin(own);
	for (size_t path = 0; path < own->bench.mesh.path_count; path++)
		add_traffic(pausing, path);
	for (size_t i = 0; !err && i < pausing->track_count; i++) {
		if (own->classes.pfc & BIT(own->schedules[i].priority))
			err = add_pauses(pausing, i, i / classes);
	}
	if (!err && pausing->events > LOG_EVENTS_MAX)
		return fail(
			EXIT_USAGE,
			"every frame is logged, and these are too many; lower --rate, --pauses or --duration");

	own->trial.clock_per_frame = true;
	own->trial.log_sent = true;
	own->trial.log_received = true;
	own->trial.log_size = (uint32_t)(pausing->events * 1.01);
	return err;
}

static double limit_ns(const struct class_bench *own, const struct response_options *options)
{
	uint64_t usual_ns = receiver_of(own, 0)->info.is_virtual ? VIRTUAL_LIMIT_NS
								 : PHYSICAL_LIMIT_NS;

	return (double)(options->limit_ns ?: usual_ns + obey_options_of(own->call).delay_ns);
}

/* The built-in cable has no core to itself, and more of many short pauses escape the stalls. */
static struct response_options choose_options(const struct class_bench *own)
{
	const struct options *given = own->call->options;
	const struct response_options *asked = options_get(given, &response_group);
	struct response_options options = *asked;

	if (!own->bench.rig.builtin.port_count || options.cycles.count ||
	    options_given(given, "speed") || options_given(given, "quanta"))
		return options;
	options.quanta = CABLE_QUANTA;
	options.pauses = options_given(given, "pauses") ? options.pauses : CABLE_PAUSES;
	return options;
}

static int run_trial(struct class_bench *own, bool by_xon)
{
	struct response_options options = choose_options(own);
	struct pausing pausing = {
		.response = { .own = own, .by_xon = by_xon },
		.options = &options,
		.track_count = own->bench.mesh.path_count * __builtin_popcount(own->classes.tested),
	};
	struct stats stats;
	int err;

	pausing.response.limit_ns = limit_ns(own, pausing.options);
	pausing.response.tracks = xcalloc(pausing.track_count, sizeof(struct track));
	pausing.plans = xcalloc(pausing.track_count, sizeof(*pausing.plans));
	pausing.span_ns = choose_span(&pausing);

	err = plan_trial(&pausing) ?: class_trial_run(own, "pausing", &stats);
	if (!err) {
		tracks_read(pausing.response.tracks, pausing.track_count, stats.raw);
		response_report(&pausing.response, &stats);
		stats_release(&stats);
	}
	for (size_t i = 0; i < pausing.track_count; i++) {
		track_release(&pausing.response.tracks[i]);
		cycle_plan_destroy(&pausing.plans[i]);
	}
	free(pausing.plans);
	free(pausing.response.tracks);
	return err;
}

static int measure(struct class_bench *own)
{
	bool scheduled = options_given(own->call->options, "schedule");

	return (scheduled ? 0 : run_trial(own, false)) ?: run_trial(own, true);
}

/* A class that loses frames at a congested egress would seem to be paused with the others. */
static int check_rate(struct class_bench *own, size_t path)
{
	const struct bench *bench = &own->bench;

	for (size_t i = 0; i < bench->traffic->sizes.count; i++) {
		double percent;

		own->size = &bench->traffic->sizes.items[i];
		percent = 100 * class_bench_given_bps(own, path) *
			  (1 + bench_growth(bench, &bench->mesh.paths[path], own->size)) /
			  class_bench_egress_bps(own, path);
		if (percent > 100 * (1 + SHORTFALL_MAX))
			return fail(
				EXIT_USAGE,
				"--rate is %.0f%% of what %s carries, which would hide its pauses; lower it",
				percent, receiver_of(own, path)->info.name);
	}
	return 0;
}

static int prepare(struct class_bench *own)
{
	int err = class_bench_check_ports(own, true);

	for (size_t path = 0; !err && path < own->bench.mesh.path_count; path++)
		err = check_rate(own, path);
	result_add_departure(
		own->call->result,
		"Response times are taken at the tester's ports by software and may be up to %s; IEEE 802.1Q allows 614.4 ns, inside the device",
		human(limit_ns(own, options_get(own->call->options, &response_group)), UNIT_NS)
			.text);
	return err;
}

static int run(const struct invocation *call)
{
	static const struct class_test test = {
		.builtin_cable = true,
		.mixed_sizes = true,
		.prepare = prepare,
		.measure = measure,
	};
	const struct response_options *options = options_get(call->options, &response_group);
	struct dcb_classes classes;
	uint8_t scheduled = 0;

	for (size_t i = 0; i < options->cycles.count; i++)
		scheduled |= BIT(options->cycles.items[i].priority);
	if (scheduled && options_given(call->options, "pfc"))
		return fail(EXIT_USAGE, "--schedule names the priorities; leave out --pfc");
	if (options_given(call->options, "pauses") && options_given(call->options, "duration"))
		return fail(EXIT_USAGE,
			    "--pauses and --duration both end a trial; give one of them");
	return pause_cycles_check(options->cycles.items, options->cycles.count)
		       ?: classes_from_options(&classes, call->options, scheduled)
		       ?: class_bench_run(call, &classes, &test);
}

static const struct layout layout = {
	.title = "Response to PFC",
	.rows = response_columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("frame_size", "priority", "tx_port", "rx_port", "ended_by"),
	.charts = CHARTS(CHART(CHART_TIMELINE, "Pauses and the traffic", .sub_rows = "timeline",
			       .split = STRINGS("ended_by", "frame_size")),
			 BAR_CHART("Response times", "xoff_response_ns", "xon_response_ns")),
};

static const struct command response_command = {
	.name = "pfc response",
	.group = GROUP_DCB,
	.summary = "Time how each priority stops and resumes, and check that the others go on",
	.description =
		"The first port of each pair sends every class, and the second pauses them: in turn, first for their quanta and then until an XON, or by --schedule. With no ports it runs over a built-in cable, whose far end is a dctest port that obeys.",
	.examples = STRINGS(
		"dctest pfc response", "dctest pfc response --ports eth1,eth2 --pfc 3,4",
		"dctest pfc response --ports eth1,eth2,eth3,eth4 --size imix --schedule 1:200us:500us,2:150us:450us,3:300us:700us"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&pfc_group, &lossy_group, &negotiate_group, &dscp_group,
				 &response_group, &obey_group, BENCH_GROUPS),
	.defaults = STRINGS("size=128", "flows=1", "priority=3"),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(response_command);
