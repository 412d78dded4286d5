// SPDX-License-Identifier: GPL-2.0
/*
 * A few frames are sent into a storm. A device that obeys holds them to its end; one whose watchdog
 * has struck drops them or lets them through. No pause frame has to be received.
 */
#include <math.h>

#include "dcb/edge.h"
#include "dcb/storm.h"
#include "report/chart.h"
#include "util/error.h"

#define PROBES	       4
#define PROBE_GAP_NS   (10 * NSEC_PER_USEC)
#define SHORT_STORM_NS NSEC_PER_MSEC
#define FIRST_STORM_NS (8 * NSEC_PER_MSEC)
#define STEP_NS	       (10 * NSEC_PER_USEC)

enum fate {
	HELD,
	DROPPED,
	FORWARDED,
};

struct watch {
	struct class_bench *own;
	unsigned int priority;
	size_t path;
	enum fate action;
	uint64_t striking_ns; /* a storm that is surely long enough */
	uint64_t rest_ns;     /* after which the device has surely recovered */
};

static uint64_t path_delay_ns(const struct watch *watch)
{
	return watch->own->workloads[watch->priority].idle_delay_ns;
}

/* Probes that a slow path delays beyond the storm's end would pass for held. */
static uint64_t short_storm_ns(const struct watch *watch)
{
	return SHORT_STORM_NS + 2 * path_delay_ns(watch);
}

/* What becomes of the probes in the last of @count storms. */
static int probe(struct watch *watch, struct storm *storms, size_t count, enum fate *fate)
{
	struct class_bench *own = watch->own;
	struct stats stats;
	int err;

	class_trial_begin(own);
	for (size_t i = 0; i < count; i++) {
		struct dctest_schedule *probes = class_trial_add(own, watch->priority, watch->path,
								 0, 0);

		probes->fps = (double)NSEC_PER_SEC / PROBE_GAP_NS;
		probes->count = PROBES;
		probes->delay_ns = storms[i].delay_ns + STORM_LEAD_NS;
	}
	for (size_t i = 0; i < count; i++)
		storm_add(&storms[i], own, BIT(watch->priority), watch->path);

	err = storm_run(own, storms, count, "storming", &stats);
	if (err)
		return err;
	if (!storm_held(&storms[count - 1], stats.raw, count - 1))
		*fate = FORWARDED;
	else
		*fate = stats.paths[count - 1].counters.received ? HELD : DROPPED;
	stats_release(&stats);
	return 0;
}

static int try_storm(void *context, uint64_t length_ns, bool *struck)
{
	struct watch *watch = context;
	struct storm storm = { .length_ns = length_ns, .rest_ns = watch->rest_ns };
	enum fate fate;
	int err = probe(watch, &storm, 1, &fate);

	*struck = !err && fate != HELD;
	if (!*struck)
		return err;
	watch->action = fate;
	return rig_sleep(&watch->own->bench.rig, watch->rest_ns);
}

static int try_calm(void *context, uint64_t calm_ns, bool *restored)
{
	struct watch *watch = context;
	struct storm storms[] = {
		{ .length_ns = watch->striking_ns },
		{ .delay_ns = watch->striking_ns + calm_ns, .length_ns = short_storm_ns(watch) },
	};
	enum fate fate;
	int err = probe(watch, storms, ARRAY_SIZE(storms), &fate);

	*restored = !err && fate == HELD;
	return err;
}

/* A device that recovers between two XOFFs of a storm may be obeying again before any calm. */
static void allow_for_gaps(const struct watch *watch, struct edge *restoration)
{
	const struct bench *bench = &watch->own->bench;
	uint64_t speed_bps = bench->rig.ports[bench->mesh.paths[watch->path].rx_port].speed_bps;
	uint64_t gap_ns = (uint64_t)pause_refresh_ns(PAUSE_QUANTA_MAX, speed_bps);

	if (restoration->above_ns && !restoration->below_ns && restoration->above_ns < gap_ns)
		restoration->above_ns = gap_ns;
}

/* Returns the error of the time. */
static double report_edge(struct row *row, const char *key, const struct edge *edge)
{
	if (!edge->above_ns)
		return NAN;
	row_set_double(row, key, (double)(edge->below_ns + edge->above_ns) / 2);
	return (double)(edge->above_ns - edge->below_ns) / 2 + STEP_NS;
}

static void report(const struct watch *watch, const struct edge *detection,
		   const struct edge *restoration)
{
	const struct class_bench *own = watch->own;
	struct row *row = class_bench_add_row(own, watch->priority);
	struct quantity_text limit = human((double)own->bench.options->duration_ns, UNIT_NS);

	class_bench_report_path(own, row, watch->path);
	if (!detection->above_ns) {
		class_bench_check(own, VERDICT_FAILED, watch->priority, watch->path,
				  "has no watchdog: it stays paused through a storm of %s",
				  limit.text);
		return;
	}
	row_set_text(row, "action", watch->action == DROPPED ? "drop" : "forward");
	/* A forwarded probe has to arrive before the storm ends. */
	row_set_double(row, "clock_error_ns",
		       fmax(report_edge(row, "detection_ns", detection) +
				    (watch->action == FORWARDED ? (double)path_delay_ns(watch) : 0),
			    report_edge(row, "restoration_ns", restoration)));
	if (restoration->above_ns)
		class_bench_check(own, VERDICT_PASSED, watch->priority, watch->path,
				  "breaks a storm, and obeys again after it");
	else
		class_bench_check(own, VERDICT_FAILED, watch->priority, watch->path,
				  "is not restored %s after a storm", limit.text);
}

static int measure_class(struct class_bench *own, unsigned int priority, size_t path)
{
	uint64_t limit_ns = own->bench.options->duration_ns;
	struct watch watch = {
		.own = own, .priority = priority, .path = path, .rest_ns = limit_ns
	};
	struct edge detection = { .try = try_storm,
				  .context = &watch,
				  .below_ns = short_storm_ns(&watch) };
	struct edge restoration = { .try = try_calm, .context = &watch };
	enum fate fate;
	int err = probe(&watch, &(struct storm){ .length_ns = detection.below_ns }, 1, &fate);

	if (!err && fate != HELD) {
		storm_doubt(own, priority, path);
		return 0;
	}
	err = err ?: edge_bracket(&detection, FIRST_STORM_NS, limit_ns);
	if (!err && detection.above_ns) {
		watch.striking_ns = 2 * detection.above_ns;
		err = edge_bracket(&restoration, FIRST_STORM_NS, limit_ns)
			      ?: edge_narrow(&restoration, STEP_NS);
		allow_for_gaps(&watch, &restoration);
		watch.rest_ns = 2 * restoration.above_ns;
	}
	/* Each further storm needs a device that has recovered. */
	if (!err && restoration.above_ns)
		err = rig_sleep(&own->bench.rig, watch.rest_ns) ?: edge_narrow(&detection, STEP_NS);
	if (!err)
		report(&watch, &detection, &restoration);
	return err;
}

static int measure(struct class_bench *own)
{
	return class_bench_each(own, measure_class);
}

static int prepare(struct class_bench *own)
{
	if (own->bench.options->duration_ns < FIRST_STORM_NS)
		return fail(EXIT_USAGE, "--duration is the longest storm; give %s or more",
			    human(FIRST_STORM_NS, UNIT_NS).text);
	return class_bench_check_ports(own, true);
}

static int run(const struct invocation *call)
{
	static const struct class_test test = {
		.needs_pfc = true,
		.mixed_sizes = true,
		.prepare = prepare,
		.measure = measure,
	};
	struct dcb_classes classes;

	return classes_from_options(&classes, call->options, 0)
		       ?: class_bench_run(call, &classes, &test);
}

static const struct column columns[] = {
	COLUMN_INCLUDE(class_path_columns),
	COLUMN("action", "Action", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("detection_ns", "Detection", UNIT_NS, COLUMN_SHOW | COLUMN_CLOCKED),
	COLUMN("restoration_ns", "Restoration", UNIT_NS, COLUMN_SHOW | COLUMN_CLOCKED),
	COLUMN("clock_error_ns", "Error", UNIT_NS, COLUMN_SHOW),
	{}
};

static const struct layout layout = {
	.title = "PFC watchdog",
	.rows = columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("frame_size", "priority", "tx_port", "rx_port"),
	.charts = CHARTS(BAR_CHART("Watchdog times", "detection_ns", "restoration_ns")),
};

static const struct command watchdog_command = {
	.name = "pfc watchdog",
	.group = GROUP_DCB,
	.summary = "Time how a device breaks a pause storm and recovers from it",
	.description =
		"The first port of each pair sends a few frames while the second storms. Searches for the shortest storm that the device breaks, and the shortest calm after which it obeys again. --duration is the longest of either that is tried.",
	.examples = STRINGS("dctest pfc watchdog --ports eth1,eth2 --pfc 3,4"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&pfc_group, &negotiate_group, &dscp_group, BENCH_GROUPS),
	.defaults = STRINGS("size=512", "flows=1", "priority=3", "duration=5s"),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(watchdog_command);
