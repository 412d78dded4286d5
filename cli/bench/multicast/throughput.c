// SPDX-License-Identifier: GPL-2.0
/* RFC 3918 sections 4.3 and 4.4, aggregated and tunnelled throughput, and 4.1, mixed classes. */
#include <math.h>
#include <string.h>

#include "bench/charts.h"
#include "bench/multicast/multicast.h"
#include "bench/rfc2544.h"
#include "util/error.h"

#define THROUGHPUT (COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)
#define LEAKS	   (COLUMN_SHOW | COLUMN_LOWER_IS_BETTER)

struct mixed_options {
	unsigned int multicast;
	unsigned int unicast;
};

static const struct option_spec specs[] = { { .name = "multicast",
					      .type = &option_uint,
					      OPTION_FIELD(struct mixed_options, multicast),
					      .initial = "1",
					      .min = 1,
					      .max = 100,
					      .help = "Parts of multicast in a mix" },
					    { .name = "unicast",
					      .type = &option_uint,
					      OPTION_FIELD(struct mixed_options, unicast),
					      .initial = "1",
					      .min = 1,
					      .max = 100,
					      .help = "Parts of unicast in a mix" },
					    {} };

const struct option_group mixed_group = OPTION_GROUP("Multicast", struct mixed_options, specs);

static const struct column shared_columns[] = { COLUMN_INCLUDE(multicast_columns),
						COLUMN_INCLUDE(throughput_columns),
						COLUMN("duration_s", "Duration", UNIT_SECONDS, 0),
						COLUMN("intended_fps", "Intended", UNIT_FPS, 0),
						COLUMN("offered_fps", "Offered", UNIT_FPS, 0),
						COLUMN("tx_frames", "Sent", UNIT_COUNT,
						       COLUMN_SHOW),
						COLUMN("leaked", "Leaked", UNIT_COUNT, LEAKS),
						{} };

static const struct column aggregated_columns[] = {
	COLUMN_INCLUDE(shared_columns),
	COLUMN("encapsulation_in", "Tunnel in", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("encapsulation_out", "Tunnel out", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("rx_frame_size", "Size out", UNIT_BYTES, COLUMN_SHOW_IF_SET),
	COLUMN("tunnels", "Tunnels a port", UNIT_COUNT, 0),
	COLUMN("groups_per_tunnel", "Groups a tunnel", UNIT_COUNT, 0),
	{}
};

static const struct column mixed_columns[] = {
	COLUMN_INCLUDE(shared_columns),
	COLUMN("multicast_fps", "Multicast", UNIT_FPS, THROUGHPUT),
	COLUMN("unicast_fps", "Unicast", UNIT_FPS, THROUGHPUT),
	COLUMN("multicast_tx_frames", "Multicast sent", UNIT_COUNT, 0),
	COLUMN("unicast_tx_frames", "Unicast sent", UNIT_COUNT, 0),
	COLUMN("multicast_to_unicast", "Ratio", UNIT_NONE, COLUMN_SHOW),
	COLUMN("distribution", "Distribution", UNIT_TEXT, 0),
	{}
};

static struct row *report(const struct subject *subject, const struct rate_search *search,
			  double loss_percent, const struct throughput *found)
{
	const struct multicast *multicast = multicast_of(subject);
	struct row *row = throughput_add_row(search, loss_percent, found);
	const struct stats *accepted = found->accepted;

	multicast_report(multicast, row, multicast->groups.count);
	row_set_double(row, "duration_s", (double)subject->bench->duration_ns / NSEC_PER_SEC);
	if (!accepted)
		return row;
	row_set_double(row, "intended_fps", accepted->intended_fps);
	row_set_double(row, "offered_fps", accepted->offered_fps);
	row_set_u64(row, "tx_frames", accepted->tx_frames);
	multicast_report_leaks(subject, row, accepted->misdelivered);
	return row;
}

static void report_tunnels(const struct subject *subject, struct row *row)
{
	const struct multicast *multicast = multicast_of(subject);
	bool sends_tunnel = subject->bench->traffic->stack.vni.set;
	unsigned int tunnels = multicast->egress.tunnels ?: sends_tunnel;

	if (!tunnels)
		return;
	row_set_text(row, "encapsulation_in", sends_tunnel ? "vxlan" : "none");
	row_set_text(row, "encapsulation_out", multicast->egress.tunnel);
	row_set_double(row, "rx_frame_size",
		       frame_size_mean(subject->workload.size) + subject->bench->added_bytes);
	row_set_u64(row, "tunnels", tunnels);
	row_set_double(row, "groups_per_tunnel", (double)multicast->groups.count / tunnels);
}

static const struct search_options *goals_of(const struct subject *subject)
{
	return options_get(subject->call->options, &search_group);
}

static int measure_aggregated(struct subject *subject)
{
	struct throughput found;
	int err = 0;

	for (size_t i = 0; !err && i < goals_of(subject)->loss_percent.count; i++) {
		double goal = goals_of(subject)->loss_percent.items[i];

		err = subject_search(subject, goal, &found);
		if (!err)
			report_tunnels(subject, report(subject, &subject->search, goal, &found));
	}
	return err;
}

static void report_classes(struct row *row, const struct mixed_options *mix,
			   const struct throughput *found)
{
	double share = (double)mix->multicast / (mix->multicast + mix->unicast);
	const struct dctest_stream_result *groups;

	/* That figure takes the built-in switch's ingress for as slow as its egresses. */
	row_set_double(row, "expected_percent", NAN);
	row_set_double(row, "multicast_fps", found->fps * share);
	row_set_double(row, "unicast_fps", found->fps * (1 - share));
	row_set_double(row, "multicast_to_unicast", (double)mix->multicast / mix->unicast);
	row_set_text(row, "distribution", "multicast to all receivers, unicast to each in turn");
	if (!found->accepted)
		return;
	groups = &found->accepted->raw->streams[0];
	row_set_u64(row, "multicast_tx_frames", groups->sent - groups->refused);
	row_set_u64(row, "unicast_tx_frames",
		    found->accepted->tx_frames - (groups->sent - groups->refused));
}

static int measure_mixed(struct subject *subject)
{
	const struct mixed_options *mix = options_get(subject->call->options, &mixed_group);
	const struct search_options *goals = goals_of(subject);
	struct group_range groups = multicast_of(subject)->groups;
	struct rate_search search;
	struct throughput found;
	int err;

	multicast_aim(&subject->workload, groups, mix->multicast, mix->unicast);
	rate_search_create(&search, &subject->workload, goals->resolution_percent);
	search.later_ns = subject->search.later_ns;
	err = workload_prove(&subject->workload);
	for (size_t i = 0; !err && i < goals->loss_percent.count; i++) {
		err = rate_search_run(&search, goals->loss_percent.items[i], &found);
		if (!err)
			report_classes(report(subject, &search, goals->loss_percent.items[i],
					      &found),
				       mix, &found);
	}
	rate_search_destroy(&search);
	multicast_aim(&subject->workload, groups, 1, 0);
	return err;
}

static int prepare(const struct subject *subject)
{
	return throughput_procedure.prepare(subject);
}

static int prepare_mixed(const struct subject *subject)
{
	if (subject->bench->traffic->stack.vni.set)
		return fail(
			EXIT_USAGE,
			"unicast does not go through the tunnel; leave out --vxlan, or use 'multicast throughput'");
	return prepare(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return throughput_procedure.usual_ns(subject);
}

const struct layout aggregated_layout = {
	.title = "Multicast throughput",
	.test = "throughput",
	.rows = aggregated_columns,
	.summary = multicast_summary_columns,
	.table = STRINGS("frame_size", "groups", "loss_goal_percent", "throughput_fps", "line_fps",
			 "throughput_percent", "expected_percent", "tx_frames", "leaked",
			 "encapsulation_in", "encapsulation_out", "rx_frame_size", "limited_by"),
	.identity = STRINGS("frame_size", "groups", "loss_goal_percent"),
	.charts = CHARTS(THROUGHPUT_CHARTS),
};

const struct layout mixed_layout = {
	.title = "Mixed multicast and unicast throughput",
	.test = "mixed",
	.rows = mixed_columns,
	.summary = multicast_summary_columns,
	.table = STRINGS("frame_size", "groups", "loss_goal_percent", "multicast_to_unicast",
			 "throughput_fps", "multicast_fps", "unicast_fps", "line_fps",
			 "throughput_percent", "leaked", "limited_by"),
	.identity = STRINGS("frame_size", "groups", "loss_goal_percent", "multicast_to_unicast"),
	.charts = CHARTS(THROUGHPUT_CHARTS),
};

const struct procedure aggregated_procedure = {
	.layout = &aggregated_layout,
	.finds_throughput = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure_aggregated,
};

const struct procedure mixed_procedure = {
	.layout = &mixed_layout,
	.own_paths = true,
	.prepare = prepare_mixed,
	.usual_ns = usual_ns,
	.measure = measure_mixed,
};

static int run_aggregated(const struct invocation *call)
{
	return multicast_run(call, 0, PROCEDURES(&aggregated_procedure));
}

static int run_mixed(const struct invocation *call)
{
	return multicast_run(call, 0, PROCEDURES(&mixed_procedure));
}

static const struct command aggregated_command = {
	.name = "multicast throughput",
	.group = GROUP_RFC3918,
	.summary = "Find the highest rate at which every receiver gets every frame",
	.description =
		"The first port sends, and the others join the groups; the last of three or more only watches for leaks. Rates count a frame once. If the device adds or removes a tunnel, the row says which, and the size of the frames that leave it.",
	.examples = STRINGS(
		"dctest multicast throughput --size 64",
		"dctest multicast throughput --ports eth1,eth2,eth3,eth4 --groups 100 --igmp 3",
		"dctest multicast throughput --ports eth1,eth2 --vxlan 42 --vtep 239.9.9.9"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(MULTICAST_GROUPS, &search_group),
	.layout = &aggregated_layout,
	.run = run_aggregated,
};
COMMAND_REGISTER(aggregated_command);

static const struct command mixed_command = {
	.name = "multicast mixed",
	.group = GROUP_RFC3918,
	.summary = "Find the throughput of multicast and unicast frames in turn",
	.description =
		"The first port sends multicast to all receivers, and unicast to each in turn, at a ratio that stays the same throughout the search.",
	.examples = STRINGS("dctest multicast mixed --size 64",
			    "dctest multicast mixed --ports eth1,eth2,eth3,eth4 --unicast 9"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&mixed_group, MULTICAST_GROUPS, &search_group),
	.layout = &mixed_layout,
	.run = run_mixed,
};
COMMAND_REGISTER(mixed_command);
