// SPDX-License-Identifier: GPL-2.0
/* RFC 8239 section 5. */
#include "bench/blocking.h"
#include "bench/rfc8239/rfc8239.h"
#include "report/chart.h"

static const struct column columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
					 COLUMN("split_percent", "Split", UNIT_PERCENT,
						COLUMN_SHOW),
					 COLUMN("first_port", "First port", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN_INCLUDE(blocking_columns),
					 COLUMN_INCLUDE(variation_columns),
					 {} };

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject,
				 2 * subject->bench->rig.port_count * variation_repeats(subject),
				 subject->bench->duration_ns);
}

/* Each repeat is a row, with the variation of the loss so far. */
static int repeat(struct subject *subject, const struct blocking *pattern)
{
	const struct rig *rig = &subject->bench->rig;
	struct variation loss = {};

	for (unsigned int i = 0; i < variation_repeats(subject); i++) {
		struct row *row = subject_add_row(subject);
		int err = blocking_measure(subject, pattern, row);

		if (err) {
			result_discard_row(rig->result, row);
			return err;
		}
		row_set_double(row, "split_percent", pattern->four_ways ? 25 : 50);
		row_set_text(row, "first_port", rig->ports[pattern->shift].info.name);
		variation_add(&loss, row_get_number(row, "uncongested_loss_percent"));
		variation_report(&loss, row);
	}
	return 0;
}

static int measure(struct subject *subject)
{
	unsigned int ports = subject->bench->rig.port_count;
	int err = 0;

	for (unsigned int shift = 0; !err && shift < ports; shift++)
		err = repeat(subject, &(struct blocking){ 2, shift, false });
	for (unsigned int shift = 0; !err && shift < ports; shift++)
		err = repeat(subject,
			     &(struct blocking){ ports / BLOCKING_GROUP_PORTS, shift, true });
	return err;
}

const struct layout head_of_line_layout = {
	.title = "Head-of-line blocking",
	.test = "head-of-line",
	.rows = columns,
	.summary = bench_summary_columns,
	.table = STRINGS("frame_size", "split_percent", "first_port", "repeats",
			 "uncongested_loss_percent", "congested_loss_percent",
			 "head_of_line_blocking", "back_pressure", "variation_mean_percent",
			 "limited_by", "remark"),
	.identity = STRINGS("frame_size", "split_percent", "first_port"),
	.repeats = { .count = "repeats", .stddev = "deviation_percent" },
	.charts = CHARTS(BAR_CHART("Loss at the uncongested receiver", "uncongested_loss_percent")),
};

const struct procedure head_of_line_procedure = {
	.layout = &head_of_line_layout,
	.smallest_size_in_suite = true,
	.own_paths = true,
	.repeats = RFC8239_REPEATS,
	.rfc_repeats = RFC8239_REPEATS,
	.prepare = blocking_prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_head_of_line(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = HEAD_OF_LINE_PORTS,
		.roles = "two groups of: " BLOCKING_ROLES,
		.builtin_ns = RFC8239_BUILTIN_NS,
	};

	return cast_run(call, &cast, PROCEDURES(&head_of_line_procedure));
}

static const struct command head_of_line_command = {
	.name = "head-of-line",
	.group = GROUP_RFC8239,
	.summary = "Look for head-of-line blocking with every port in every role",
	.description =
		"Runs the test of congestion on two groups of four ports, shifting them by one port at a time. Then it does the same on all ports, with each group's first sender split over four receivers. It needs eight ports; congestion needs four.",
	.examples = STRINGS("dctest head-of-line --repeats 1",
			    "dctest head-of-line --ports eth1,eth2,eth3,eth4,eth5,eth6,eth7,eth8"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group),
	.defaults = STRINGS("size=64"),
	.layout = &head_of_line_layout,
	.run = run_head_of_line,
};
COMMAND_REGISTER(head_of_line_command);
