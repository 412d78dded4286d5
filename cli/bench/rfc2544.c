// SPDX-License-Identifier: GPL-2.0
#include "bench/bursts.h"
#include "bench/rfc2544.h"

static int run_suite(const struct invocation *call)
{
	bool resets = options_given(call->options, "trigger");

	if (!resets)
		result_add_departure(call->result, "reset is left out, since it needs --trigger");
	return procedures_run(call,
			      PROCEDURES(&throughput_procedure, &latency_procedure, &loss_procedure,
					 &back_to_back_procedure, &recovery_procedure,
					 resets ? &reset_procedure : NULL));
}

static const struct layout layout = {
	.title = "RFC 2544: network devices",
	.sections = (const struct layout *const[]){ &throughput_layout, &latency_layout,
						    &loss_layout, &back_to_back_layout,
						    &recovery_layout, &reset_layout, NULL },
};

static const struct command suite_command = {
	.name = "suite rfc2544",
	.group = GROUP_AUTOMATION,
	.summary = "Run all benchmarks of RFC 2544",
	.description =
		"Runs throughput, latency, loss, back-to-back and recovery on every size, searching for each throughput only once. With --trigger it ends with reset, on the smallest size.",
	.examples = STRINGS(
		"dctest suite rfc2544 --size 64",
		"dctest suite rfc2544 --ports eth1,eth2 --rfc -o result.json",
		"dctest suite rfc2544 --ports eth1,eth2 --expect 'latency.latency_p99_ns < 50us'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group, &latency_group,
				 &loss_group, &bursts_group, &reset_group),
	.layout = &layout,
	.run = run_suite,
};
COMMAND_REGISTER(suite_command);
