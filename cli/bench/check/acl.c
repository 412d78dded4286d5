// SPDX-License-Identifier: GPL-2.0
/* Each rule is probed inside, at both ends of each of its ranges, and just outside these. */
#include <stdlib.h>
#include <string.h>

#include "bench/bench.h"
#include "bench/check/acl_rules.h"
#include "bench/check/check.h"
#include "bench/rig_needs.h"
#include "options/common.h"
#include "traffic/override.h"
#include "util/alloc.h"
#include "util/error.h"

#define USUAL_SOURCE_PORT      49184 /* RFC 2544, appendix C */
#define USUAL_DESTINATION_PORT 7

static const struct column columns[] = { COLUMN("rule", "Rule", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("probes", "Probes", UNIT_COUNT, COLUMN_SHOW),
					 COLUMN("forwarded", "Forwarded", UNIT_COUNT, COLUMN_SHOW),
					 COLUMN_INCLUDE(check_columns),
					 {} };

struct probe {
	struct acl_packet packet;
	size_t rule; /* that decides */
	bool forwarded;
};

struct survey {
	struct bench bench;
	struct acl acl;
	unsigned int address_length;
	struct acl_packet usual;
	struct probe *probes;
	size_t count;
};

static struct ip_address address_of(const struct survey *survey, __uint128_t value)
{
	struct ip_address address = { .length = survey->address_length };

	acl_value_bytes(value, address.bytes, address.length);
	return address;
}

/* What a device may drop whatever its rules say would prove nothing. */
static bool is_sendable(const struct survey *survey, enum acl_field field, __uint128_t value)
{
	struct ip_address address = address_of(survey, value);

	if (field == ACL_PROTOCOL)
		return value <= 1;
	if (field > ACL_DESTINATION)
		return value && value <= UINT16_MAX;
	/* A router has no way to other addresses, nor back. */
	if (survey->bench.traffic->stack.hosts)
		return value == survey->usual.values[field];
	if (address.length == 16)
		return address.bytes[0] && address.bytes[0] < 0xfe;
	return value <= UINT32_MAX && address.bytes[0] && address.bytes[0] != 127 &&
	       address.bytes[0] < 224;
}

static void add_probe(struct survey *survey, size_t first, struct acl_packet packet)
{
	for (enum acl_field field = 0; field < ACL_FIELDS; field++) {
		if (!is_sendable(survey, field, packet.values[field]))
			return;
	}
	for (size_t i = first; i < survey->count; i++) {
		if (!memcmp(&survey->probes[i].packet, &packet, sizeof(packet)))
			return;
	}
	survey->probes = xreallocarray(survey->probes, survey->count + 1, sizeof(struct probe));
	survey->probes[survey->count++] = (struct probe){
		.packet = packet,
		.rule = acl_match(&survey->acl, &packet),
	};
}

static struct acl_packet packet_inside(const struct survey *survey, const struct acl_rule *rule)
{
	struct acl_packet packet = survey->usual;

	for (enum acl_field field = 0; field < ACL_FIELDS; field++) {
		__uint128_t low = rule->low.values[field], high = rule->high.values[field];

		if (rule->fields & BIT(field) &&
		    (packet.values[field] < low || packet.values[field] > high))
			packet.values[field] = high - (high - low) / 2;
	}
	return packet;
}

static void probe_edges(struct survey *survey, const struct acl_rule *rule, size_t first,
			struct acl_packet inside)
{
	add_probe(survey, first, inside);
	for (enum acl_field field = ACL_SOURCE; field < ACL_FIELDS; field++) {
		__uint128_t low = rule->low.values[field], high = rule->high.values[field];
		const __uint128_t edges[] = { low, high, low - 1, high + 1 };

		for (size_t i = 0; rule->fields & BIT(field) && i < ARRAY_SIZE(edges); i++) {
			struct acl_packet packet = inside;

			packet.values[field] = edges[i];
			add_probe(survey, first, packet);
		}
	}
}

static void plan_probes(struct survey *survey)
{
	struct header header;
	const uint8_t *addresses;

	traffic_build_header(&header, survey->bench.traffic, &(struct mesh_path){ 0, 1 }, 1);
	addresses = header.bytes + header.addresses_start;
	survey->address_length = header.addresses_length / 2;
	survey->usual = (struct acl_packet){ {
		[ACL_SOURCE] = acl_value_of(addresses, survey->address_length),
		[ACL_DESTINATION] = acl_value_of(addresses + survey->address_length,
						 survey->address_length),
		[ACL_SOURCE_PORT] = USUAL_SOURCE_PORT,
		[ACL_DESTINATION_PORT] = USUAL_DESTINATION_PORT,
	} };
	header_release(&header);

	for (size_t i = 0; i < survey->acl.count; i++) {
		struct acl_packet inside = packet_inside(survey, &survey->acl.rules[i]);
		size_t first = survey->count;

		probe_edges(survey, &survey->acl.rules[i], first, inside);
		inside.values[ACL_PROTOCOL] ^= 1;
		if (survey->acl.rules[i].fields & BIT(ACL_PROTOCOL))
			add_probe(survey, first, inside);
		else
			probe_edges(survey, &survey->acl.rules[i], first, inside);
	}
}

static unsigned int build_probe(void *context, size_t index, struct header *header)
{
	const struct survey *survey = context;
	const __uint128_t *values = survey->probes[index % survey->count].packet.values;
	struct traffic_options options = *survey->bench.traffic;
	unsigned int length = survey->address_length;
	uint8_t addresses[32], ports[4];

	options.stack.protocol = values[ACL_PROTOCOL] ? PROTOCOL_TCP : PROTOCOL_UDP;
	traffic_build_header(header, &options, &(struct mesh_path){ 0, 1 }, 1);
	acl_value_bytes(values[ACL_SOURCE], addresses, length);
	acl_value_bytes(values[ACL_DESTINATION], addresses + length, length);
	acl_value_bytes(values[ACL_SOURCE_PORT] << 16 | values[ACL_DESTINATION_PORT], ports, 4);
	header_override(header, header->addresses_start, addresses, 2UL * length);
	header_override(header, header->transport_offset, ports, sizeof(ports));
	return 0;
}

static int send_probes(struct survey *survey)
{
	struct bench *bench = &survey->bench;
	struct probe_set set = {
		.count = CHECK_COPIES * survey->count,
		.build = build_probe,
		.context = survey,
		.size = frame_size_largest(&bench->traffic->sizes.items[0]),
		.fps = bench->options->learning_fps,
		.wait_ns = bench->options->drain_ns ?: CHECK_WAIT_NS,
	};
	struct sightings seen = {};
	int err;

	err = routing_open_paths(&bench->routing, &bench->mesh, &bench->traffic->stack)
		      ?: learner_teach(&bench->learner);
	rig_set_status(&bench->rig, "sending %zu probes", set.count);
	err = err ?: probes_run(&bench->rig, &set, &seen);
	for (size_t i = 0; !err && i < set.count; i++)
		survey->probes[i % survey->count].forwarded |= sighting_at(&seen, i, 1)->copies > 0;
	free(seen.items);
	return err;
}

static char *describe(const struct survey *survey, const struct probe *probe)
{
	const __uint128_t *values = probe->packet.values;
	struct ip_address source = address_of(survey, values[ACL_SOURCE]);
	struct ip_address destination = address_of(survey, values[ACL_DESTINATION]);

	return xasprintf("%s from %s port %u to %s port %u", values[ACL_PROTOCOL] ? "tcp" : "udp",
			 ip_format(&source).text, (unsigned int)values[ACL_SOURCE_PORT],
			 ip_format(&destination).text, (unsigned int)values[ACL_DESTINATION_PORT]);
}

static void judge_rule(const struct survey *survey, size_t index, bool alive)
{
	const struct acl_rule *rule = &survey->acl.rules[index];
	const char *outcome = rule->permits ? "forwarded" : "dropped";
	struct result *result = survey->bench.rig.result;
	size_t probes = 0, forwarded = 0;
	char *wrong = NULL;
	struct row *row;

	for (const struct probe *probe = survey->probes; probe < survey->probes + survey->count;
	     probe++) {
		if (probe->rule != index)
			continue;
		probes++;
		forwarded += probe->forwarded;
		if (!wrong && probe->forwarded != rule->permits)
			wrong = describe(survey, probe);
	}
	/* A list that ends by matching everything leaves nothing to its default. */
	if (!probes && index + 1 == survey->acl.count)
		return;

	row = result_add_row(result);
	row_set_text(row, "rule", rule->text);
	row_set_u64(row, "probes", probes);
	row_set_u64(row, "forwarded", forwarded);
	if (!probes)
		check_judge(
			result, row, rule->text, VERDICT_INCONCLUSIVE,
			"not testable: earlier rules hide it, or the ports cannot use its addresses");
	else if (wrong && (alive || !rule->permits))
		check_judge(result, row, rule->text, VERDICT_FAILED, "%s was not %s", wrong,
			    outcome);
	else if (!alive)
		check_judge(result, row, rule->text, VERDICT_INCONCLUSIVE,
			    "no permitted frame arrived, so the path may be dead");
	else
		check_judge(result, row, rule->text, VERDICT_PASSED, "all were %s", outcome);
	free(wrong);
}

static int examine(struct survey *survey)
{
	struct rig *rig = &survey->bench.rig;
	bool alive = false;
	int err = 0;

	plan_probes(survey);
	if (survey->acl.address_length && survey->acl.address_length != survey->address_length)
		return fail(EXIT_USAGE,
			    "the rules' addresses are not of the frames' IP version; %s --ipv6",
			    survey->address_length == 4 ? "add" : "leave out");
	if (rig->builtin.port_count)
		err = acl_set_up_builtin(&rig->builtin, &survey->acl);
	err = err ?: send_probes(survey);
	if (err)
		return err;

	for (size_t i = 0; i < survey->count; i++)
		alive |= survey->probes[i].forwarded &&
			 survey->acl.rules[survey->probes[i].rule].permits;
	for (size_t i = 0; i < survey->acl.count; i++)
		judge_rule(survey, i, alive);
	check_conclude(rig->result,
		       "what the rules permit is forwarded, and what they deny is not");
	return 0;
}

static int join_ports(struct mesh *mesh, const struct rig *rig)
{
	if (rig->port_count > 2)
		return fail(EXIT_USAGE,
			    "check acl sends from one port to one other; name just these");
	mesh_add_path(mesh, 0, 1);
	return 0;
}

static int run_acl(const struct invocation *call)
{
	bool builtin = port_options_builtin(options_get(call->options, &port_group));
	struct bench_config config = { .builtin_ports = 2, .join = join_ports };
	struct survey survey = {};
	int err;

	err = rig_need_ports(call, 2, "1 that sends and 1 that receives what is permitted");
	err = err
		      ?: refuse_options(call,
					STRINGS("mesh", "direction", "vxlan", "mpls", "extension",
						"protocol", "destination-port", "random",
						"ipv6-share", "broadcast"),
					"chooses its own packets");
	err = err ?: acl_read(&survey.acl, call, builtin) ?: bench_open(&survey.bench, call, &config);
	if (!err) {
		err = examine(&survey);
		bench_close(&survey.bench);
	}
	free(survey.probes);
	acl_release(&survey.acl);
	return err;
}

static const struct layout layout = {
	.title = "ACL check",
	.rows = columns,
	.summary = bench_summary_columns,
};

static const struct command acl_command = {
	.name = "check acl",
	.group = GROUP_FUNCTION,
	.summary = "Check permit and deny rules against what is forwarded",
	.description =
		"Sends packets inside and just outside each rule, from the first port to the second. The first rule that matches says what should happen. A deny passes only if a permitted packet proves the path alive.",
	.examples = STRINGS(
		"dctest check acl",
		"dctest check acl --ports eth1,eth2 --rule 'deny udp from 10.0.0.0/8 dport 53'",
		"dctest check acl --ports eth1,eth2 --rules edge.acl --default deny"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&acl_group, BENCH_GROUPS),
	.defaults = STRINGS("size=128"),
	.layout = &layout,
	.run = run_acl,
};
COMMAND_REGISTER(acl_command);
