// SPDX-License-Identifier: GPL-2.0
#include "bench/blocking.h"
#include "bench/rfc2889/rfc2889.h"
#include "util/error.h"

#define TRIAL_MIN_NS (30 * NSEC_PER_SEC)

int rfc2889_list_departures(struct bench *bench, const struct invocation *call)
{
	if (bench->duration_ns < TRIAL_MIN_NS)
		result_add_departure(call->result,
				     "Full-length trials last %s; RFC 2889 recommends 30 s",
				     human((double)bench->duration_ns, UNIT_NS).text);
	result_add_departure(call->result, "Trials are time-based, and links are full duplex");
	return 0;
}

int rfc2889_check_loss(const struct subject *subject)
{
	const struct search_options *options = options_get(subject->call->options, &search_group);

	if (options->loss_percent.count > 1)
		return fail(EXIT_USAGE, "%s has one loss goal; give a single --loss",
			    subject->procedure->layout->test);
	if (options->loss_percent.items[0])
		result_add_departure(subject->call->result, "RFC 2889 allows no loss; --loss does");
	return 0;
}

/* The address tests come last, since they leave the table full. */
static int run_suite(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = BLOCKING_GROUP_PORTS,
		.roles = "for congestion, " BLOCKING_ROLES,
		.builtin_ns = RFC2889_BUILTIN_NS / 2,
		.spare_mtu = RFC2889_SPARE_MTU,
		.takes_mesh = true,
		.bridged = true,
		.prepare = rfc2889_list_departures,
	};

	return cast_run(call, &cast,
			PROCEDURES(&forwarding_procedure, &congestion_procedure, &errored_procedure,
				   &broadcast_procedure, &mac_capacity_procedure,
				   &mac_learning_procedure));
}

static const struct layout layout = {
	.title = "RFC 2889: LAN switches",
	.sections = (const struct layout *const[]){ &forwarding_layout, &congestion_layout,
						    &errored_layout, &broadcast_layout,
						    &mac_capacity_layout, &mac_learning_layout,
						    NULL },
};

static const struct command suite_command = {
	.name = "suite rfc2889",
	.group = GROUP_AUTOMATION,
	.summary = "Run all benchmarks of RFC 2889",
	.description =
		"Runs forwarding, congestion and broadcast on every size, errored once, and mac-capacity and mac-learning on the smallest size. --mesh applies to forwarding. The address tests wait for the table to age before each trial, unless --flush empties it.",
	.examples = STRINGS(
		"dctest suite rfc2889 --size 64",
		"dctest suite rfc2889 --ports eth1,eth2,eth3,eth4 --ageing 10s --rfc -o result.json"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &search_group, &forwarding_group, &errored_group,
				 &table_group, &mac_learning_group),
	.defaults = STRINGS("mesh=full"),
	.layout = &layout,
	.run = run_suite,
};
COMMAND_REGISTER(suite_command);
