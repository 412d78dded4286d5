// SPDX-License-Identifier: GPL-2.0
#include "bench/multicast/multicast.h"
#include "bench/rfc2544.h"

static int run_suite(const struct invocation *call)
{
	result_add_departure(
		call->result,
		"capacity comes after scaled, since a device may not recover from a full table");
	return multicast_run(call, MULTICAST_OBSERVER,
			     PROCEDURES(&aggregated_procedure, &mixed_procedure, &scaled_procedure,
					&multicast_latency_procedure, &join_procedure,
					&leave_procedure, &group_capacity_procedure));
}

static const struct layout layout = {
	.title = "RFC 3918: multicast",
	.sections = (const struct layout *const[]){ &aggregated_layout, &mixed_layout,
						    &scaled_layout, &multicast_latency_layout,
						    &join_layout, &leave_layout,
						    &group_capacity_layout, NULL },
};

static const struct command suite_command = {
	.name = "suite rfc3918",
	.group = GROUP_AUTOMATION,
	.summary = "Run all multicast benchmarks of RFC 3918",
	.description =
		"Runs throughput, mixed and latency on every size, and scaled, join, leave and capacity on the smallest. The first port sends, the last watches for leaks, and those between receive. --burden adds the burdened forms.",
	.examples =
		STRINGS("dctest suite rfc3918 --size 64",
			"dctest suite rfc3918 --ports eth1,eth2,eth3,eth4 --rfc -o result.json"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&mixed_group, &scaled_group, &join_group, &group_capacity_group,
				 &burden_group, MULTICAST_GROUPS, &repeat_group, &search_group,
				 &latency_group),
	.layout = &layout,
	.run = run_suite,
};
COMMAND_REGISTER(suite_command);
