// SPDX-License-Identifier: GPL-2.0
/* The CLI with commands that report made-up rows, so that its outputs can be tested exactly. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "options/command.h"
#include "options/common.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/progress.h"

enum ending {
	ENDING_NORMAL,
	ENDING_EARLY_ERROR,
	ENDING_LATE_ERROR,
	ENDING_FAILED_CHECK,
	ENDING_WAIT,
	ENDING_HANG,
};

struct sample_options {
	OPTION_LIST(unsigned int) sizes;
	uint64_t lost;
	const char *limited_by;
	const char *remark;
	enum ending ending;
};

static const struct option_spec sample_specs[] = {
	{
		.name = "size",
		.type = &option_uint,
		.flags = OPTION_COMMAS,
		.initial = "64,1518",
		.min = 64,
		OPTION_FIELD(struct sample_options, sizes),
		.help = "Frame sizes",
	},
	{
		.name = "lost",
		.type = &option_u64,
		OPTION_FIELD(struct sample_options, lost),
		.help = "Frames to lose",
	},
	{
		.name = "limited-by",
		.type = &option_string,
		.initial = "dut",
		OPTION_FIELD(struct sample_options, limited_by),
		.help = "What to blame",
	},
	{
		.name = "remark",
		.type = &option_string,
		OPTION_FIELD(struct sample_options, remark),
		.help = "Text for each row",
	},
	{
		.name = "ending",
		.type = &option_choice,
		.choices = STRINGS("normal", "early", "late", "check", "wait", "hang"),
		OPTION_FIELD(struct sample_options, ending),
		.help = "How to end",
	},
	{}
};

static const struct option_group sample_group = OPTION_GROUP("Sample", struct sample_options,
							     sample_specs);

static const struct column port_columns[] = { COLUMN("name", "Port", UNIT_TEXT, 0),
					      COLUMN("engine", "Engine", UNIT_TEXT, 0),
					      COLUMN("speed_bps", "Speed", UNIT_BPS, 0),
					      {} };

static const struct column loss_columns[] = {
	COLUMN("lost", "Lost", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | COLUMN_GROWS_WITH_LOAD), {}
};

static const struct column rate_columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("rate_fps", "Frames/s", UNIT_FPS, COLUMN_SHOW | COLUMN_LOWER_BOUND),
	COLUMN_INCLUDE(loss_columns),
	COLUMN("skew_ns", "Skew", UNIT_NS, 0),
	COLUMN("limited_by", "Limit", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN_SUB_ROWS("trials", loss_columns),
	{}
};

static const struct column summary_columns[] = {
	COLUMN("sizes", "Sizes tried", UNIT_COUNT, COLUMN_SHOW), {}
};

static const struct column outage_columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES,
						       COLUMN_SHOW),
						COLUMN("outage_ns", "Outage", UNIT_NS, COLUMN_SHOW),
						{} };

static const struct layout rate_layout = {
	.test = "rate",
	.rows = rate_columns,
	.summary = summary_columns,
};

static const struct layout outage_layout = {
	.test = "outage",
	.rows = outage_columns,
	.table = STRINGS("outage_ns", "frame_size"),
};

static const struct layout suite_layout = {
	.sections = (const struct layout *const[]){ &rate_layout, &outage_layout, NULL },
};

static void add_ports(const struct invocation *call)
{
	const struct port_options *options = options_get(call->options, &port_group);

	if (port_options_builtin(options)) {
		result_set_builtin(call->result, "built-in switch");
		return;
	}
	for (size_t i = 0; i < options->ports.count; i++) {
		struct row *port = result_add_port(call->result, port_columns);

		row_set_text(port, "name", options->ports.items[i]);
		row_set_text(port, "engine", "packet");
		row_set_u64(port, "speed_bps", 10000000000);
	}
}

static void add_rate_row(struct result *result, const struct sample_options *options,
			 unsigned int size)
{
	struct row *row = result_add_row(result);

	row_set_u64(row, "frame_size", size);
	row_set_double(row, "rate_fps", 10e9 / (8 * (size + 20)));
	row_set_u64(row, "lost", options->lost);
	row_set_s64(row, "skew_ns", -5);
	row_set_text(row, "limited_by", options->limited_by);
	row_set_text(row, "remark", options->remark);
	row_set_u64(row_add_sub_row(row, "trials"), "lost", 7);
	result_add_departure(result, "no frames were sent");
}

static int wait_for_signal(bool heed_it)
{
	while (!interrupted() || !heed_it) {
		progress_update(NSEC_PER_SEC, 4 * NSEC_PER_SEC, "waiting");
		usleep(1000);
	}
	return -EINTR;
}

static int run_rate(const struct invocation *call)
{
	const struct sample_options *options = options_get(call->options, &sample_group);

	if (options->ending == ENDING_EARLY_ERROR)
		return fail(EXIT_UNMEASURED, "the link is down");

	add_ports(call);
	for (size_t i = 0; i < options->sizes.count; i++)
		add_rate_row(call->result, options, options->sizes.items[i]);
	result_discard_row(call->result, result_add_row(call->result));
	row_set_u64(result_summary(call->result), "sizes", options->sizes.count);

	if (options->ending == ENDING_LATE_ERROR)
		return fail(EXIT_UNMEASURED, "the link went down");
	if (options->ending == ENDING_FAILED_CHECK)
		result_add_check(call->result, VERDICT_FAILED, "a frame leaked");
	if (options->ending == ENDING_WAIT || options->ending == ENDING_HANG)
		return wait_for_signal(options->ending == ENDING_WAIT);
	return 0;
}

static int run_suite(const struct invocation *call)
{
	struct row *row;
	int err;

	result_begin_section(call->result, &rate_layout);
	err = run_rate(call);
	result_begin_section(call->result, &outage_layout);
	row = result_add_row(call->result);
	row_set_u64(row, "frame_size", 128);
	row_set_double(row, "outage_ns", 12345.6);
	return err;
}

static int run_echo(const struct invocation *call)
{
	puts(call->arguments[0]);
	return 0;
}

static const struct command rate_command = {
	.name = "sample",
	.summary = "Report made-up rates",
	.examples = STRINGS("dctest sample --size 64"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&sample_group),
	.layout = &rate_layout,
	.run = run_rate,
};

COMMAND_REGISTER(rate_command);

static const struct command suite_command = {
	.name = "mock suite",
	.summary = "Report two made-up tests",
	.flags = COMMAND_USES_PORTS | COMMAND_NEEDS_PORTS,
	.options = OPTION_GROUPS(&sample_group),
	.defaults = STRINGS("size=512"),
	.layout = &suite_layout,
	.run = run_suite,
};

COMMAND_REGISTER(suite_command);

static const struct command echo_command = {
	.name = "mock echo",
	.summary = "Print a word",
	.arguments = "WORD",
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run_echo,
};

COMMAND_REGISTER(echo_command);

int main(int argc, char **argv)
{
	return cli_run(argc, argv);
}
