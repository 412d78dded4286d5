// SPDX-License-Identifier: GPL-2.0
/* RFC 2889 section 5.5. */
#include "bench/blocking.h"
#include "bench/rfc2889/rfc2889.h"
#include "report/chart.h"

static int prepare(const struct subject *subject)
{
	if (subject->bench->rig.port_count % BLOCKING_GROUP_PORTS)
		result_add_departure(subject->call->result,
				     "Ports beyond a multiple of four take no part in congestion");
	return blocking_prepare(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, 1, subject->bench->duration_ns);
}

static int measure(struct subject *subject)
{
	struct blocking pattern = { .groups = subject->bench->rig.port_count /
					      BLOCKING_GROUP_PORTS };
	struct row *row = subject_add_row(subject);
	int err = blocking_measure(subject, &pattern, row);

	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

const struct layout congestion_layout = {
	.title = "Congestion control",
	.test = "congestion",
	.rows = blocking_columns,
	.summary = bench_summary_columns,
	.charts = CHARTS(BAR_CHART("Loss at the two receivers", "uncongested_loss_percent",
				   "congested_loss_percent")),
};

const struct procedure congestion_procedure = {
	.layout = &congestion_layout,
	.own_paths = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_congestion(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = BLOCKING_GROUP_PORTS,
		.roles = BLOCKING_ROLES,
		.prepare = rfc2889_list_departures,
	};

	return cast_run(call, &cast, PROCEDURES(&congestion_procedure));
}

static const struct command congestion_command = {
	.name = "congestion",
	.group = GROUP_RFC2889,
	.summary = "Look for head-of-line blocking and back pressure",
	.description =
		"In each group of four ports, the first sends to the third and fourth in turn and the second only to the fourth, both at the line rate. Loss at the third is head-of-line blocking, and no loss at the fourth is back pressure.",
	.examples = STRINGS(
		"dctest congestion --size 64",
		"dctest congestion --ports eth1,eth2,eth3,eth4 --expect 'uncongested_loss_percent == 0'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS),
	.layout = &congestion_layout,
	.run = run_congestion,
};
COMMAND_REGISTER(congestion_command);
