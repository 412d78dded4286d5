// SPDX-License-Identifier: GPL-2.0
/*
 * Every port sends untagged, and with the tag of every VLAN in the plan and of one that is not:
 * first to all, which also teaches its address, and then to each other port.
 */
#include <linux/if_ether.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/check/check.h"
#include "bench/check/vlan_plan.h"
#include "bench/rig_needs.h"
#include "options/common.h"
#include "traffic/override.h"
#include "traffic/traffic.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define PROBE_FPS     2000
#define SIGHTINGS_MAX (1 << 24)

static const struct column columns[] = {
	COLUMN("tx_port", "From", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("tag", "Tag", UNIT_NONE, COLUMN_SHOW),
	COLUMN("vlan", "VLAN", UNIT_NONE, COLUMN_SHOW),
	COLUMN("missing", "Members missed", UNIT_COUNT, COLUMN_LOWER_IS_BETTER),
	COLUMN("leaked", "Other ports reached", UNIT_COUNT, COLUMN_LOWER_IS_BETTER),
	COLUMN("mistagged", "Wrong tags", UNIT_COUNT, COLUMN_LOWER_IS_BETTER),
	COLUMN_INCLUDE(check_columns),
	{}
};

/* A case is one port with one tag. Probes go round by round through all cases. */
struct survey {
	struct rig rig;
	const struct vlan_port *plan;
	unsigned int tags[VLAN_IDS]; /* 0: none */
	unsigned int tag_count;
	size_t cases;
	struct sightings seen;
	bool sends[DCTEST_PORTS_MAX]; /* proved to */
	bool receives[DCTEST_PORTS_MAX];
};

/* What one port got of one case. */
struct arrival {
	bool broadcast;
	bool unicast; /* that was for it */
	bool any;
	bool mistagged;
	unsigned int tag;
};

static size_t rounds_of(unsigned int ports)
{
	return (size_t)CHECK_COPIES * ports;
}

/* The sender itself stands for all. */
static unsigned int destination_of(const struct survey *survey, size_t round, unsigned int tx_port)
{
	return (tx_port + round / CHECK_COPIES) % survey->rig.port_count;
}

static unsigned int build_probe(void *context, size_t index, struct header *header)
{
	const struct survey *survey = context;
	unsigned int tx_port = index % survey->cases / survey->tag_count;
	struct mesh_path path = { tx_port, destination_of(survey, index / survey->cases, tx_port) };
	unsigned int tag = survey->tags[index % survey->tag_count];
	struct traffic_options options = {
		.macs = 1,
		.seed = 1,
		.stack.vlans = { &(struct setting){ tag > 0, tag }, 1 },
	};

	traffic_build_header(header, &options, &path, 1);
	if (path.rx_port == tx_port) {
		header_override(header, 0, "\xff\xff\xff\xff\xff\xff", ETH_ALEN);
		header_override(header, header->addresses_start + 4, "\xff\xff\xff\xff", 4);
	}
	return tx_port;
}

static struct arrival arrival_at(const struct survey *survey, size_t number, unsigned int port,
				 unsigned int right_tag)
{
	unsigned int tx_port = number / survey->tag_count;
	struct arrival arrival = {};

	for (size_t round = 0; round < rounds_of(survey->rig.port_count); round++) {
		const struct sighting *sighting = sighting_at(&survey->seen,
							      round * survey->cases + number, port);

		if (!sighting->copies)
			continue;
		arrival.any = true;
		arrival.broadcast |= destination_of(survey, round, tx_port) == tx_port;
		arrival.unicast |= destination_of(survey, round, tx_port) == port;
		if (!arrival.mistagged)
			arrival.tag = sighting->vlan;
		arrival.mistagged |= sighting->vlan != right_tag;
	}
	return arrival;
}

static void find_live_ports(struct survey *survey)
{
	for (size_t number = 0; number < survey->cases; number++) {
		for (unsigned int port = 0; port < survey->rig.port_count; port++) {
			bool arrived = arrival_at(survey, number, port, 0).any;

			survey->sends[number / survey->tag_count] |= arrived;
			survey->receives[port] |= arrived;
		}
	}
}

struct findings {
	unsigned int missing, leaked, mistagged;
	char *faults, *reached;
	const char *unproved; /* a port whose silence may be that of a dead link */
};

static void examine_port(const struct survey *survey, size_t number, unsigned int vlan,
			 unsigned int port, struct findings *found)
{
	bool member = port != number / survey->tag_count && vlan_has(&survey->plan[port], vlan);
	struct arrival got = arrival_at(survey, number, port,
					survey->plan[port].tagged[vlan] ? vlan : 0);
	const char *name = survey->rig.ports[port].info.name;
	char *shape = got.tag ? xasprintf("with tag %u", got.tag) : xstrdup("untagged");

	if (!member && got.any) {
		found->leaked++;
		text_append(&found->faults, ", ", "leaked to %s %s", name, shape);
	} else if (member && !(got.broadcast && got.unicast)) {
		found->missing++;
		text_append(&found->faults, ", ", "%smissed %s",
			    !got.any ? "" : (got.broadcast ? "unicast " : "broadcast "), name);
	} else if (member && got.mistagged) {
		found->mistagged++;
		text_append(&found->faults, ", ", "wrongly reached %s %s", name, shape);
	} else if (member) {
		text_append(&found->reached, ", ", "%s %s", name, shape);
	} else if (!survey->receives[port]) {
		found->unproved = name;
	}
	free(shape);
}

static void judge_case(const struct survey *survey, size_t number)
{
	unsigned int tx_port = number / survey->tag_count;
	unsigned int tag = survey->tags[number % survey->tag_count];
	const struct vlan_port *sender = &survey->plan[tx_port];
	unsigned int vlan = tag ? tag * vlan_has(sender, tag) : sender->untagged;
	const char *name = survey->rig.ports[tx_port].info.name;
	struct findings found = { .unproved = survey->sends[tx_port] ? NULL : name };
	struct result *result = survey->rig.result;
	struct row *row = result_add_row(result);
	char *subject = tag ? xasprintf("tag %u from %s", tag, name)
			    : xasprintf("untagged from %s", name);

	for (unsigned int port = 0; port < survey->rig.port_count; port++)
		examine_port(survey, number, vlan, port, &found);
	/* Switches may take or refuse the tag of a port's untagged VLAN, but must not leak it. */
	if (tag && tag == sender->untagged && !found.leaked && !found.mistagged && !found.reached) {
		free(found.faults);
		found = (struct findings){ .unproved = found.unproved };
	}

	row_set_text(row, "tx_port", name);
	if (tag)
		row_set_u64(row, "tag", tag);
	if (vlan)
		row_set_u64(row, "vlan", vlan);
	row_set_u64(row, "missing", found.missing);
	row_set_u64(row, "leaked", found.leaked);
	row_set_u64(row, "mistagged", found.mistagged);
	if (found.faults)
		check_judge(result, row, subject, VERDICT_FAILED, "%s", found.faults);
	else if (found.unproved)
		check_judge(result, row, subject, VERDICT_INCONCLUSIVE,
			    "no frame proves %s alive; add a port of its VLAN", found.unproved);
	else
		check_judge(result, row, subject, VERDICT_PASSED, "reached %s",
			    found.reached ?: "no port");
	free(subject);
	free(found.faults);
	free(found.reached);
}

static int plan_cases(struct survey *survey, size_t ports)
{
	unsigned int foreign = 0;

	survey->tag_count = 1;
	for (unsigned int vlan = 1; vlan < VLAN_IDS; vlan++) {
		bool used = false;

		for (size_t i = 0; i < ports; i++)
			used |= vlan_has(&survey->plan[i], vlan);
		if (used)
			survey->tags[survey->tag_count++] = vlan;
		else
			foreign = vlan;
	}
	if (foreign)
		survey->tags[survey->tag_count++] = foreign;
	survey->cases = ports * survey->tag_count;
	if (survey->cases * rounds_of(ports) * ports > SIGHTINGS_MAX)
		return fail(EXIT_USAGE,
			    "%zu ports with %u tags take too many frames; check fewer at a time",
			    ports, survey->tag_count - 1);
	return 0;
}

static int check_members(const struct invocation *call, size_t members)
{
	const struct port_options *options = options_get(call->options, &port_group);
	size_t ports = options->ports.count + options->to.count;
	int err = rig_need_ports(call, 2, "2 or more whose VLANs --members gives");

	if (err || (port_options_builtin(options) && members >= 2 && members <= DCTEST_PORTS_MAX))
		return err;
	if (!options_given(call->options, "members"))
		return fail(
			EXIT_USAGE,
			"what to expect is unknown; give each port's VLANs, as in --members 10,20,10t+20t");
	if (members != ports || members < 2)
		return fail(EXIT_USAGE,
			    "--members has %zu entries; give one for each of 2 or more ports",
			    members);
	return 0;
}

static int run_vlan(const struct invocation *call)
{
	const struct vlan_options *options = options_get(call->options, &vlan_group);
	struct rig_config config = { .builtin_ports = options->ports.count };
	struct survey survey = { .plan = options->ports.items };
	struct probe_set set = {
		.build = build_probe,
		.context = &survey,
		.size = PROBE_SIZE,
		.fps = PROBE_FPS,
		.wait_ns = options->wait_ns ?: CHECK_WAIT_NS,
	};
	int err;

	err = check_members(call, options->ports.count)
		      ?: plan_cases(&survey, options->ports.count);
	err = err ?: rig_open(&survey.rig, call, &config);
	if (err)
		return err;

	set.count = survey.cases * rounds_of(survey.rig.port_count);
	rig_set_status(&survey.rig, "sending %zu probes", set.count);
	if (survey.rig.builtin.port_count)
		err = vlan_set_up_builtin(&survey.rig.builtin, options);
	err = err ?: probes_run(&survey.rig, &set, &survey.seen);
	if (!err) {
		find_live_ports(&survey);
		for (size_t i = 0; i < survey.cases; i++)
			judge_case(&survey, i);
		check_conclude(
			call->result,
			"every VLAN reaches its members, with the right tags, and no other port");
	}
	free(survey.seen.items);
	rig_close(&survey.rig);
	return err;
}

static const struct layout layout = {
	.title = "VLAN check",
	.rows = columns,
	.identity = STRINGS("tx_port", "tag", "vlan"),
};

static const struct command vlan_command = {
	.name = "check vlan",
	.group = GROUP_FUNCTION,
	.summary = "Check that VLANs are isolated, and tagged as planned",
	.description =
		"Every port sends broadcast and unicast, untagged and with each tag. A frame must reach the members of its VLAN, tagged or untagged as --members says, and no other port. With named ports --members has no default.",
	.examples = STRINGS("dctest check vlan",
			    "dctest check vlan --ports eth1,eth2,eth3 --members 10,20,10t+20t"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&vlan_group),
	.layout = &layout,
	.run = run_vlan,
};
COMMAND_REGISTER(vlan_command);
