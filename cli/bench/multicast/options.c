// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "bench/multicast/multicast.h"
#include "bench/rig_needs.h"
#include "util/error.h"

#define FIELD(member) OPTION_FIELD(struct multicast_options, member)

static int parse_address(const struct option_spec *spec, const char *text, void *value)
{
	return ip_parse(text, value) ? 0 : fail(EXIT_USAGE, "'%s' is not an IP address", text);
}

static const struct option_type option_address = {
	.size = sizeof(struct ip_address),
	.placeholder = "ADDRESS",
	.parse = parse_address,
};

static const struct option_spec specs[] = {
	{ .name = "groups",
	  .type = &option_uint,
	  FIELD(groups),
	  .initial = "10",
	  .min = 1,
	  .max = GROUPS_MAX / 2,
	  .help = "Groups that every receiver joins" },
	{ .name = "group",
	  .type = &option_address,
	  FIELD(first),
	  .help = "The first group; by default 239.1.0.1, or ff15::dc01:1 with --ipv6" },
	{ .name = "igmp",
	  .type = &option_uint,
	  FIELD(igmp),
	  .initial = "2",
	  .min = 2,
	  .max = 3,
	  .help = "Version of IGMP; --ipv6 uses MLDv2" },
	{ .name = "observers",
	  .type = &option_uint,
	  FIELD(observers),
	  .max = DCTEST_PORTS_MAX,
	  .help = "Ports after the receivers that watch for leaks; by default 1 of 3 or more" },
	{ .name = "wait",
	  .type = &option_duration,
	  FIELD(wait_ns),
	  .initial = "15s",
	  .min = NSEC_PER_MSEC,
	  .max = 3600 * NSEC_PER_SEC,
	  .help = "The longest that the device may take to act on a join or a leave" },
	{ .name = "vtep",
	  .type = &option_address,
	  FIELD(vtep),
	  .help = "With --vxlan: the device's end of the tunnel, or the group that it listens to" },
	{}
};

const struct option_group multicast_group = OPTION_GROUP("Multicast", struct multicast_options,
							 specs);

int multicast_check_options(const struct invocation *call)
{
	int err = refuse_options(call,
				 STRINGS("mesh", "direction", "to", "broadcast", "ipv6-share"),
				 "sends from the first of --ports to the others");

	if (err)
		return err;
	if (options_given(call->options, "vxlan") != options_given(call->options, "vtep"))
		return fail(EXIT_USAGE,
			    "--vxlan sends into a tunnel and --vtep says where it ends; give both");
	return 0;
}

static bool is_group(const struct ip_address *address)
{
	return address->length == 4 ? IN_MULTICAST(ip_low(address)) : address->bytes[0] == 0xff;
}

static const char *group_fault(const struct ip_address *first, const struct ip_address *last)
{
	bool ipv4 = first->length == 4;

	if (!is_group(first))
		return "is not a multicast address";
	if (!is_group(last) || ip_low(last) < ip_low(first))
		return "leaves no room for the groups after it";
	if (ipv4 ? ip_low(first) >> 8 == INADDR_UNSPEC_GROUP >> 8 : (first->bytes[1] & 0xf) <= 2)
		return "is link-local, which every switch floods";
	if (ipv4 ? first->bytes[0] == 232 : first->bytes[1] >> 4 == 3 && !first->bytes[3])
		return "is source-specific, and the hosts join for any source";
	return NULL;
}

int multicast_plan_groups(struct multicast *multicast, bool ipv6)
{
	static const struct ip_address usual[] = {
		{ 4, { 239, 1, 0, 1 } },
		{ 16, { 0xff, 0x15, [12] = 0xdc, 0x01, 0, 1 } },
	};
	const struct multicast_options *options = multicast->options;
	struct group_plan *plan = &multicast->plan;
	struct ip_address last;
	const char *fault;

	plan->first = options->first.length ? options->first : usual[ipv6];
	plan->vtep = options->vtep;
	last = group_address(plan, GROUPS_MAX - 1);
	fault = group_fault(&plan->first, &last);

	if (plan->first.length != usual[ipv6].length)
		return fail(EXIT_USAGE, "--group %s is not of the frames' IP version; %s --ipv6",
			    ip_format(&plan->first).text, ipv6 ? "leave out" : "add");
	if (fault)
		return fail(EXIT_USAGE, "--group %s %s; use one such as %s",
			    ip_format(&plan->first).text, fault, ip_format(&usual[ipv6]).text);
	if (plan->vtep.length && (plan->vtep.length == 16) != multicast->bench.traffic->stack.ipv6)
		return fail(EXIT_USAGE, "--vtep %s is not of the tunnel's IP version; see --ipv6",
			    ip_format(&plan->vtep).text);
	if (ipv6 && options_given(multicast->call->options, "igmp"))
		return fail(EXIT_USAGE, "groups of IPv6 are joined by MLDv2; leave out --igmp");
	return 0;
}
