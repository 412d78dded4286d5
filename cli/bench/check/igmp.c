// SPDX-License-Identifier: GPL-2.0
/* Snooping as in RFC 4541. Each host has a group of its own, and all of them share one more. */
#include <stdlib.h>

#include "bench/check/check.h"
#include "bench/multicast/multicast.h"
#include "util/error.h"
#include "util/text.h"

static const struct column columns[] = {
	COLUMN("step", "Step", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("group", "Group", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("missing", "Members missed", UNIT_COUNT, COLUMN_LOWER_IS_BETTER),
	COLUMN("leaked", "Other ports reached", UNIT_COUNT, COLUMN_LOWER_IS_BETTER),
	COLUMN_INCLUDE(check_columns),
	{}
};

/* Probes one group, and judges either it or, with @all_hosts, the probe that follows. */
static int judge(struct multicast *multicast, const char *step, uint32_t group, bool all_hosts)
{
	struct rig *rig = &multicast->bench.rig;
	struct ip_address address = all_hosts ? igmp_all_hosts(multicast->membership.version)
					      : group_address(&multicast->plan, group);
	bool arrived[DCTEST_PORTS_MAX] = {};
	unsigned int missing = 0, leaked = 0;
	char *faults = NULL, *reached = NULL;
	struct row *row;

	for (int i = 0; i < CHECK_COPIES; i++) {
		struct sightings seen;
		int err = multicast_probe(multicast, (struct group_range){ group, 1 }, PROBE_SIZE,
					  &seen);

		for (unsigned int port = 1; port < rig->port_count; port++)
			arrived[port] |= sighting_at(&seen, all_hosts, port)->copies > 0;
		free(seen.items);
		if (err)
			return err;
	}
	for (unsigned int port = 1; port < rig->port_count; port++) {
		bool member = all_hosts || membership_has(&multicast->membership, port, group);
		const char *name = rig->ports[port].info.name;

		missing += member && !arrived[port];
		leaked += !member && arrived[port];
		if (member != arrived[port])
			text_append(&faults, ", ", "%s %s", member ? "missed" : "leaked to", name);
		else if (member)
			text_append(&reached, ", ", "%s", name);
	}

	row = result_add_row(rig->result);
	row_set_text(row, "step", step);
	row_set_text(row, "group", ip_format(&address).text);
	row_set_u64(row, "missing", missing);
	row_set_u64(row, "leaked", leaked);
	check_judge(rig->result, row, step, faults ? VERDICT_FAILED : VERDICT_PASSED, "%s %s%s",
		    ip_format(&address).text, faults ? "" : "reached just ", faults ?: reached);
	free(faults);
	free(reached);
	return 0;
}

static int join_all(struct multicast *multicast)
{
	struct port_range hosts = multicast->receivers;
	struct reach reach;
	int err;

	err = membership_change(&multicast->membership, IGMP_JOIN, hosts,
				(struct group_range){ 0, 1 });
	for (unsigned int port = 1; !err && port <= hosts.count; port++)
		err = membership_change(&multicast->membership, IGMP_JOIN,
					(struct port_range){ port, 1 },
					(struct group_range){ port, 1 });
	/* With no port, it only waits. */
	err = err
		      ?: multicast_join(multicast, (struct port_range){},
					(struct group_range){ 0, 1 + hosts.count },
					multicast->options->wait_ns, &reach);
	if (!err && !reach.delivered && !reach.strays && !reach.reached_a_host)
		return fail(
			EXIT_UNMEASURED,
			"dead path: no frame from %s reached any port; check the cabling and the device's VLANs",
			multicast->bench.rig.ports[0].info.name);
	return err;
}

static int run_steps(struct multicast *multicast)
{
	unsigned int hosts = multicast->receivers.count;
	int err = join_all(multicast);

	for (unsigned int port = 1; !err && port <= hosts; port++)
		err = judge(multicast, "one joins", port, false);
	err = err ?: judge(multicast, "all join", 0, false);
	err = err
		      ?: multicast_leave(multicast, (struct port_range){ 1, 1 },
					 (struct group_range){ 0, 1 });
	return err ?: judge(multicast, "one leaves", 0, false) ?: judge(multicast, "link-local", 0, true);
}

static int run_igmp(const struct invocation *call)
{
	struct multicast multicast;
	int err = multicast_open(&multicast, call, MULTICAST_HOSTS);

	if (err)
		return err;
	err = run_steps(&multicast);
	if (!err)
		check_conclude(call->result, "groups reach their members, and no other port");
	multicast_close(&multicast);
	return err;
}

static const struct layout layout = {
	.title = "IGMP snooping check",
	.rows = columns,
	.summary = multicast_summary_columns,
	.identity = STRINGS("step", "group"),
};

static const struct command igmp_command = {
	.name = "check igmp",
	.group = GROUP_FUNCTION,
	.summary = "Check that IGMP or MLD snooping sends groups to just their members",
	.description =
		"The first port sends. Each of the others joins a group of its own and a shared one, which the second port then leaves. Frames for all hosts must still reach every port. The switch needs a querier.",
	.examples = STRINGS("dctest check igmp",
			    "dctest check igmp --ports eth1,eth2,eth3 --igmp 3 --vlan 10",
			    "dctest check igmp --ports eth1,eth2,eth3 --ipv6"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(MULTICAST_GROUPS),
	.defaults = STRINGS("size=256"),
	.layout = &layout,
	.run = run_igmp,
};
COMMAND_REGISTER(igmp_command);
