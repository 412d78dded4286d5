// SPDX-License-Identifier: GPL-2.0
/*
 * Port 0 is a single link, and the others are the members of a static group. Every flow is expected
 * at every member, and the members' counts are then added up flow by flow.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bench/check/check.h"
#include "bench/rig_needs.h"
#include "bench/source.h"
#include "bench/trial.h"
#include "lab/builtin_features.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define BUILTIN_MEMBERS 2
#define FRAMES_PER_FLOW 3 /* at least, so that there is an order to keep */
/* A fair hash strays further than so many standard deviations once in 15,000 times. */
#define CHANCE_SIGMAS 4

struct lag_options {
	double tolerance_percent;
};

static const struct option_spec specs[] = {
	{ .name = "tolerance",
	  .type = &option_percent,
	  .initial = "20%",
	  OPTION_FIELD(struct lag_options, tolerance_percent),
	  .help = "How far a member's load may be from an even share, relative to that" },
	{}
};

static const struct option_group lag_group = OPTION_GROUP("Group", struct lag_options, specs);

#define FAULT (COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER)

static const struct column member_columns[] = { COLUMN("port", "Member", UNIT_TEXT, COLUMN_SHOW),
						COLUMN("frames", "Frames", UNIT_COUNT, COLUMN_SHOW),
						COLUMN("flows", "Flows", UNIT_COUNT, COLUMN_SHOW),
						COLUMN("share_percent", "Share", UNIT_PERCENT,
						       COLUMN_SHOW),
						{} };

static const struct column columns[] = {
	COLUMN("step", "Step", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("frame_size", "Size", UNIT_BYTES, 0),
	COLUMN("flows", "Flows", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN("forwarding_fps", "Forwarded", UNIT_FPS, COLUMN_HIGHER_IS_BETTER),
	COLUMN("tx_frames", "Sent", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("rx_frames", "Received", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("lost", "Lost", UNIT_COUNT, FAULT),
	COLUMN("duplicated", "Duplicated", UNIT_COUNT, FAULT),
	COLUMN("reordered", "Reordered", UNIT_COUNT, FAULT),
	COLUMN("corrupted", "Corrupted", UNIT_COUNT, FAULT),
	COLUMN("misdelivered", "Misdelivered", UNIT_COUNT, FAULT),
	COLUMN("split_flows", "Split flows", UNIT_COUNT, FAULT),
	COLUMN("imbalance_percent", "Imbalance", UNIT_PERCENT, COLUMN_LOWER_IS_BETTER),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, 0),
	COLUMN_SUB_ROWS("members", member_columns),
	COLUMN_INCLUDE(check_columns),
	{}
};

enum step {
	STEP_BALANCE, /* many flows to the group */
	STEP_ORDER,   /* one, whose frames follow each other closely */
	STEP_RETURN,  /* from every member */
};

static const char *const step_names[] = { "balance", "order", "return" };

struct lag {
	struct bench bench;
	unsigned int members;
	double tolerance;
};

/* The group's counts, as if it were one port. */
struct tally {
	uint64_t sent, received, duplicated, split_flows;
	uint64_t frames[DCTEST_PORTS_MAX]; /* of each member */
	uint32_t flows[DCTEST_PORTS_MAX];

	unsigned int member;
	struct flow_tally {
		uint64_t received;
		unsigned int members;
	} * of_flow;
};

static int count_flow(uint32_t number, const struct dctest_counters *counters, void *context)
{
	struct tally *tally = context;
	struct flow_tally *flow = &tally->of_flow[number];
	uint64_t fresh = MIN(counters->received, counters->sent - flow->received);

	flow->received += fresh;
	tally->received += fresh;
	tally->duplicated += counters->received - fresh;
	tally->split_flows += counters->received && ++flow->members == 2;
	tally->frames[tally->member] += counters->received;
	tally->flows[tally->member] += counters->received > 0;
	return 0;
}

/* In each step, path i is that of member i. */
static int count_members(struct lag *lag, enum step step, const struct stats *stats,
			 struct tally *tally)
{
	struct dctest *tester = lag->bench.rig.tester;
	uint32_t flows = stats->raw->paths[0].flows;
	int err = 0;

	*tally = (struct tally){
		.sent = stats->tx_frames,
		.duplicated = stats->total.counters.duplicated,
		.of_flow = xcalloc(flows, sizeof(*tally->of_flow)),
	};
	for (; !err && tally->member < lag->members; tally->member++) {
		if (step == STEP_RETURN)
			memset(tally->of_flow, 0, flows * sizeof(*tally->of_flow));
		err = dctest_trial_flows(tester, tally->member, count_flow, tally);
	}
	free(tally->of_flow);
	return library_failure(tester, err);
}

/* Returns how far the worst member is from an even share. The caller frees @shares. */
static double report_members(const struct lag *lag, const struct tally *tally, struct row *row,
			     char **shares)
{
	double total = 0, worst = 0;

	for (unsigned int i = 0; i < lag->members; i++)
		total += (double)tally->frames[i];
	for (unsigned int i = 0; i < lag->members; i++) {
		const char *name = lag->bench.rig.ports[1 + i].info.name;
		double share = (double)tally->frames[i] / fmax(total, 1);
		struct row *member = row_add_sub_row(row, "members");

		row_set_text(member, "port", name);
		row_set_u64(member, "frames", tally->frames[i]);
		row_set_u64(member, "flows", tally->flows[i]);
		row_set_double(member, "share_percent", 100 * share);
		text_append(shares, ", ", "%s %.1f%%", name, 100 * share);
		worst = fmax(worst, fabs(share * lag->members - 1));
	}
	return worst;
}

static char *list_faults(const struct stats *stats, const struct tally *tally, struct row *row)
{
	uint64_t missing = tally->sent - MIN(tally->received, tally->sent);
	const struct {
		const char *key, *words;
		uint64_t count;
	} faults[] = {
		{ "lost", "frames lost", missing - MIN(stats->total.tester_dropped, missing) },
		{ "duplicated", "frames duplicated", tally->duplicated },
		{ "reordered", "frames out of order", stats->total.counters.reordered },
		{ "corrupted", "frames damaged", stats->total.counters.corrupted },
		{ "misdelivered", "frames sent back", stats->misdelivered },
		{ "split_flows", "flows on several members", tally->split_flows },
	};
	char *text = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		row_set_u64(row, faults[i].key, faults[i].count);
		if (faults[i].count)
			text_append(&text, ", ", "%s: %" PRIu64, faults[i].words, faults[i].count);
	}
	return text;
}

static void judge(const struct lag *lag, enum step step, const struct stats *stats,
		  const struct tally *tally, struct row *row)
{
	char *shares = NULL, *faults = list_faults(stats, tally, row);
	double imbalance = report_members(lag, tally, row, &shares);
	double chance = CHANCE_SIGMAS * sqrt((lag->members - 1) / (double)stats->flows);
	struct result *result = lag->bench.rig.result;
	const char *name = step_names[step];

	if (step == STEP_BALANCE)
		row_set_double(row, "imbalance_percent", 100 * imbalance);
	else
		imbalance = 0;

	if (faults)
		check_judge(result, row, name, VERDICT_FAILED, "%s (%s)", faults, shares);
	else if (tally->received < tally->sent)
		check_judge(result, row, name, VERDICT_INCONCLUSIVE,
			    "the tester dropped frames; lower --rate");
	else if (imbalance > fmax(lag->tolerance, chance))
		check_judge(result, row, name, VERDICT_FAILED, "uneven (%s)", shares);
	else if (imbalance > lag->tolerance)
		check_judge(result, row, name, VERDICT_INCONCLUSIVE,
			    "uneven, perhaps by chance (%s); raise --flows", shares);
	else
		check_judge(result, row, name, VERDICT_PASSED, "complete and in order (%s)",
			    shares);
	free(shares);
	free(faults);
}

static int report(struct lag *lag, enum step step, const struct frame_size *size,
		  const struct stats *stats)
{
	struct tally tally;
	struct row *row;
	int err = count_members(lag, step, stats, &tally);

	if (err)
		return err;
	if (step == STEP_BALANCE && !tally.received)
		return fail(
			EXIT_UNMEASURED,
			"dead path: no frame from %s reached any member; check the cabling, and that the group is static, without LACP",
			lag->bench.rig.ports[0].info.name);

	row = result_add_row(lag->bench.rig.result);
	row_set_text(row, "step", step_names[step]);
	row_set_double(row, "frame_size", frame_size_mean(size));
	row_set_u64(row, "flows", stats->flows);
	row_set_double(row, "offered_fps", stats->offered_fps);
	row_set_double(row, "forwarding_fps",
		       stats->offered_fps * (double)tally.received / (double)tally.sent);
	row_set_u64(row, "tx_frames", tally.sent);
	row_set_u64(row, "rx_frames", tally.received);
	row_set_text(row, "limited_by", limited_by_name(stats_shortfall(stats)));
	judge(lag, step, stats, &tally, row);
	return 0;
}

/* With a common factor, members that take frames in turn would each keep their flows. */
static uint32_t choose_flows(const struct lag *lag, enum step step)
{
	uint32_t flows = lag->bench.traffic->flows;

	if (step != STEP_BALANCE)
		return step == STEP_ORDER ? 1 : (flows - 1) / lag->members + 1;
	while (!coprime(flows, lag->members))
		flows++;
	return flows;
}

static int run_step(struct lag *lag, enum step step, const struct frame_size *size)
{
	unsigned int senders = step == STEP_RETURN ? lag->members : 1, ports[DCTEST_PORTS_MAX];
	struct dctest_stream *streams = xcalloc(senders, sizeof(*streams));
	struct dctest_schedule *schedules = xcalloc(senders, sizeof(*schedules));
	struct mesh_path path = { step == STEP_RETURN, step != STEP_RETURN };
	struct bench *bench = &lag->bench;
	double fps = bench_max_fps(bench, size) / senders;
	struct dctest_trial trial = {
		.streams = streams,
		.stream_count = senders,
		.schedules = schedules,
		.schedule_count = senders,
		.seed = bench->traffic->seed,
		.verify = bench->traffic->verify,
	};
	struct trial_config config = {
		.label = step_names[step],
		.quiet_ns = bench->options->drain_ns ?: CHECK_WAIT_NS,
	};
	uint32_t flows = choose_flows(lag, step);
	struct header header;
	struct stats stats;
	int err;

	for (unsigned int i = 0; i <= lag->members; i++)
		ports[i] = i;
	traffic_build_header(&header, bench->traffic, &path, flows);
	for (unsigned int i = 0; i < senders; i++) {
		streams[i] = (struct dctest_stream){
			.tx_port = path.tx_port + i,
			.rx_ports = &ports[path.rx_port],
			.rx_port_count = step == STEP_RETURN ? 1 : lag->members,
			.flows = flows,
			.sizes = size->sizes,
			.size_count = size->count,
		};
		header_attach(&header, &streams[i]);
		schedules[i] = (struct dctest_schedule){
			.streams = &ports[i],
			.stream_count = 1,
			.fps = fps,
			.count = (uint64_t)fmax(fps * (double)bench->duration_ns / NSEC_PER_SEC,
						FRAMES_PER_FLOW * flows),
		};
	}

	err = learner_teach(&bench->learner) ?: rig_sleep(&bench->rig, LEARNING_NS);
	err = err ?: trial_run(&bench->rig, &trial, &config, &stats);
	if (!err) {
		err = report(lag, step, size, &stats);
		stats_release(&stats);
	}
	header_release(&header);
	free(schedules);
	free(streams);
	return err;
}

static int set_up_builtin(const struct builtin *builtin)
{
	static const char spread[] = "jhash th sport mod 2 == 0 fwd to p2\nfwd to p3";

	return builtin_switch_filter(builtin, 0, "ingress", spread)
		       ?: builtin_switch_filter(builtin, 1, "ingress", "fwd to p1")
		       ?: builtin_switch_filter(builtin, 2, "ingress", "fwd to p1");
}

/* The group has the addresses of its first member. */
static int join_ports(struct mesh *mesh, const struct rig *rig)
{
	mesh_add_path(mesh, 0, 1);
	return 0;
}

static int examine(struct lag *lag)
{
	const struct traffic_options *traffic = lag->bench.traffic;
	int err = 0;

	if (!isfinite(bench_max_fps(&lag->bench, traffic->sizes.items)))
		return fail(EXIT_USAGE,
			    "these ports have no line rate; give a --rate such as 10kpps");
	if (lag->bench.rig.builtin.port_count)
		err = set_up_builtin(&lag->bench.rig.builtin);
	for (size_t i = 0; i < traffic->sizes.count; i++) {
		for (enum step step = STEP_BALANCE; !err && step <= STEP_RETURN; step++)
			err = run_step(lag, step, &traffic->sizes.items[i]);
	}
	if (!err)
		check_conclude(
			lag->bench.rig.result,
			"the group shares the load, keeps each flow in order and acts as one port");
	return err;
}

static int run_lag(const struct invocation *call)
{
	const struct lag_options *options = options_get(call->options, &lag_group);
	struct bench_config config = { .builtin_ports = 1 + BUILTIN_MEMBERS, .join = join_ports };
	struct lag lag = { .tolerance = options->tolerance_percent / 100 };
	int err;

	err = rig_need_ports(call, 3, "1 single link, and 2 or more members of the group");
	err = err
		      ?: refuse_options(
				 call,
				 STRINGS("mesh", "direction", "ipv6-share", "broadcast", "address"),
				 "sends through a switch, between its first port and the others");
	err = err ?: bench_open(&lag.bench, call, &config);
	if (err)
		return err;
	lag.members = lag.bench.rig.port_count - 1;
	err = examine(&lag);
	bench_close(&lag.bench);
	return err;
}

static const struct layout layout = {
	.title = "Link aggregation check",
	.rows = columns,
	.summary = bench_summary_columns,
};

static const struct command lag_command = {
	.name = "check lag",
	.group = GROUP_FUNCTION,
	.summary = "Check a link aggregation group's balance and order",
	.description =
		"The first port is a single link, and the others are the members of a static group. Many flows must spread evenly, each on one member and in order, and what any member sends must arrive. The counts are those of the group as one port.",
	.examples =
		STRINGS("dctest check lag",
			"dctest check lag --ports eth1,eth2,eth3 --rate 50% --random addresses"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&lag_group, BENCH_GROUPS),
	.defaults = STRINGS("size=128", "flows=2003", "rate=4kpps", "duration=1s"),
	.layout = &layout,
	.run = run_lag,
};
COMMAND_REGISTER(lag_command);
