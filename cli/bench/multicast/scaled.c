// SPDX-License-Identifier: GPL-2.0
/* RFC 3918 section 4.2: the forwarding rate with more and more groups. */
#include "bench/multicast/multicast.h"
#include "report/chart.h"

struct scaled_options {
	unsigned int step;
	unsigned int rounds;
};

static const struct option_spec specs[] = {
	{ .name = "rounds",
	  .type = &option_uint,
	  OPTION_FIELD(struct scaled_options, rounds),
	  .initial = "10",
	  .min = 1,
	  .max = 64,
	  .help = "Numbers of groups at which the forwarding rate is measured" },
	{ .name = "add",
	  .type = &option_uint,
	  OPTION_FIELD(struct scaled_options, step),
	  .initial = "10",
	  .min = 1,
	  .max = GROUPS_MAX / 128,
	  .help = "Groups that each of those rounds adds" },
	{}
};

const struct option_group scaled_group = OPTION_GROUP("Multicast", struct scaled_options, specs);

static const struct column columns[] = { COLUMN_INCLUDE(multicast_columns),
					 COLUMN_INCLUDE(trial_columns),
					 COLUMN("leaked", "Leaked", UNIT_COUNT,
						COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
					 {} };

static const struct scaled_options *options_of(const struct subject *subject)
{
	return options_get(subject->call->options, &scaled_group);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, options_of(subject)->rounds, subject->bench->duration_ns);
}

static int measure_round(struct subject *subject, uint32_t groups)
{
	struct workload *workload = &subject->workload;
	struct load load = {
		.rate = workload_share(workload, bench_max_fps(subject->bench, workload->size)),
		.duration_ns = subject->bench->duration_ns,
	};
	struct stats stats;
	struct row *row;
	int err;

	multicast_aim(workload, (struct group_range){ 0, groups }, 1, 0);
	err = workload_run(workload, &load, &stats);
	if (err)
		return err;
	row = result_add_row(subject->call->result);
	workload_report(workload, row, &stats);
	multicast_report(multicast_of(subject), row, groups);
	multicast_report_leaks(subject, row, stats.misdelivered);
	stats_release(&stats);
	return 0;
}

static int measure(struct subject *subject)
{
	struct multicast *multicast = multicast_of(subject);
	struct group_range added = { multicast->groups.count, 0 };
	int err = measure_round(subject, added.first);

	for (unsigned int i = 1; !err && i < options_of(subject)->rounds; i++) {
		struct group_range more = { added.first + added.count, options_of(subject)->step };
		struct group_range all = { 0, more.first + more.count };
		struct reach reach;

		added.count += more.count;
		err = multicast_join(multicast, multicast->receivers, more,
				     multicast->options->wait_ns, &reach);
		/* The new groups may have pushed old ones out. */
		if (!err && !reach.missing)
			err = multicast_verify(multicast, all, PROBE_SIZE, &reach);
		if (!err && (reach.missing || (reach.leaked && !multicast->floods))) {
			subject_doubt(
				subject,
				"%u groups are more than the device holds; lower --rounds or --add",
				all.count);
			break;
		}
		err = err ?: measure_round(subject, all.count);
	}
	multicast_aim(&subject->workload, multicast->groups, 1, 0);
	return err ?: multicast_leave_all(multicast, added);
}

const struct layout scaled_layout = {
	.title = "Scaled group forwarding",
	.test = "scaled",
	.rows = columns,
	.summary = multicast_summary_columns,
	.table = STRINGS("frame_size", "groups", "offered_fps", "tx_frames", "rx_frames",
			 "forwarding_fps", "loss_percent", "leaked", "limited_by"),
	.identity = STRINGS("frame_size", "groups"),
	.charts = CHARTS(LINE_CHART("Forwarding rate against groups", "groups", "forwarding_fps")),
};

const struct procedure scaled_procedure = {
	.layout = &scaled_layout,
	.smallest_size_in_suite = true,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_scaled(const struct invocation *call)
{
	return multicast_run(call, 0, PROCEDURES(&scaled_procedure));
}

static const struct command scaled_command = {
	.name = "multicast scaled",
	.group = GROUP_RFC3918,
	.summary = "Measure the forwarding rate with more and more groups",
	.description =
		"Offers --rate to --groups groups, and then to --add more in each round. The frames received and the forwarding rate are sums over all receivers.",
	.examples =
		STRINGS("dctest multicast scaled",
			"dctest multicast scaled --ports eth1,eth2,eth3 --groups 100 --add 100"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&scaled_group, MULTICAST_GROUPS),
	.defaults = STRINGS("size=64"),
	.layout = &scaled_layout,
	.run = run_scaled,
};
COMMAND_REGISTER(scaled_command);
