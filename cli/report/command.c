// SPDX-License-Identifier: GPL-2.0
/* "dctest report". Once the result is open, the output options do the rest. */
#include "options/command.h"
#include "options/common.h"
#include "report/document.h"
#include "report/load.h"
#include "util/claims.h"
#include "util/error.h"

static int open_stored(const struct invocation *call, struct result **result)
{
	int err = result_load(call->arguments[0], result);

	/* Only a result of dctest's own is written back whole. */
	if (!err && (*result)->stored)
		claims_forget();
	return err;
}

static int run_report(const struct invocation *call)
{
	const struct output_options *options = options_get(call->options, &output_group);

	if (call->result->layout == &unknown_layout)
		note("this dctest has no test '%s'; all of its keys are shown, and nothing is plotted",
		     result_text(call->result, "test"));
	if (result_member(call->result, "incomplete"))
		note("the test ended early: %s", result_text(call->result, "incomplete"));
	else if (options->expectations.count && result_drop_expectations(call->result))
		note("--expect replaces the expectations that were stored");
	return 0;
}

static const struct layout layout;

static const struct command report_command = {
	.name = "report",
	.group = GROUP_AUTOMATION,
	.summary = "Show a stored result, convert it, or judge it",
	.description =
		"Opens a result that -o FILE.json or --json wrote; '-' is standard input. The exit status is that of the result's verdict. With --expect, the result is judged as if the test had been run with those expectations; the keys are in the help of the test's own command.",
	.examples = STRINGS(
		"dctest report result.json",
		"dctest report result.json -o report.html --label customer=Example",
		"dctest report result.json --expect 'throughput_percent >= 99' -o junit.xml"),
	.arguments = "FILE",
	.min_arguments = 1,
	.max_arguments = 1,
	.layout = &layout,
	.open = open_stored,
	.run = run_report,
};
COMMAND_REGISTER(report_command);
