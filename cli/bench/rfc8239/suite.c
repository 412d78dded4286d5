// SPDX-License-Identifier: GPL-2.0
#include "bench/blocking.h"
#include "bench/bursts.h"
#include "bench/rfc8239/rfc8239.h"

static int run_suite(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = HEAD_OF_LINE_PORTS,
		.roles = "for head-of-line, two groups of: " BLOCKING_ROLES,
		.builtin_ns = RFC8239_BUILTIN_NS,
		.prepare = line_rate_add_sizes,
	};

	return cast_run(call, &cast,
			PROCEDURES(&line_rate_procedure, &buffering_procedure,
				   &microburst_procedure, &head_of_line_procedure,
				   &incast_procedure));
}

static const struct layout layout = {
	.title = "RFC 8239: data centers",
	.sections = (const struct layout *const[]){ &line_rate_layout, &buffering_layout,
						    &microburst_layout, &head_of_line_layout,
						    &incast_layout, NULL },
};

static const struct command suite_command = {
	.name = "suite rfc8239",
	.group = GROUP_AUTOMATION,
	.summary = "Run all benchmarks of RFC 8239",
	.description =
		"Runs line-rate and buffering on every size, and microburst, head-of-line and incast on the smallest. It needs eight ports or more.",
	.examples = STRINGS(
		"dctest suite rfc8239 --size 64",
		"dctest suite rfc8239 --ports eth1,eth2,eth3,eth4,eth5,eth6,eth7,eth8 -o result.json"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &repeat_group, &search_group, &buffering_group,
				 &bursts_group, &incast_group),
	.defaults = STRINGS(RFC8239_SIZES),
	.layout = &layout,
	.run = run_suite,
};
COMMAND_REGISTER(suite_command);
