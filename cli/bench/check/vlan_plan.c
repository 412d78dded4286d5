// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/check/vlan_plan.h"
#include "lab/builtin_features.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

static int add_vlan(struct vlan_port *port, char *text)
{
	size_t length = strlen(text);
	bool tagged = length && tolower((unsigned char)text[length - 1]) == 't';
	uint64_t vlan;

	text[length - tagged] = '\0';
	if (parse_whole(text, UNIT_NONE, &vlan) || !vlan || vlan >= VLAN_IDS)
		return fail(
			EXIT_USAGE,
			"'%s' is not a VLAN from 1 to 4094; write 10 for untagged and 10t for tagged",
			text);
	if (vlan_has(port, vlan))
		return fail(EXIT_USAGE, "a port has VLAN %s twice; give it once", text);
	if (!tagged && port->untagged)
		return fail(EXIT_USAGE, "a port has only one untagged VLAN; write %st for tagged",
			    text);
	if (tagged)
		port->tagged[vlan] = true;
	else
		port->untagged = vlan;
	return 0;
}

static int parse_port(const struct option_spec *spec, const char *text, void *value)
{
	char *copy = xstrdup(text), *rest = copy;
	int err = 0;

	while (rest && !err)
		err = add_vlan(value, text_trim(strsep(&rest, "+")));
	free(copy);
	return err;
}

static const struct option_type option_vlan_port = {
	.size = sizeof(struct vlan_port),
	.placeholder = "VLANS",
	.parse = parse_port,
};

static const struct option_spec specs[] = {
	{ .name = "members",
	  .type = &option_vlan_port,
	  .flags = OPTION_COMMAS,
	  OPTION_FIELD(struct vlan_options, ports),
	  .initial = "10+30t,10+40t,20+30t,20+30t+40t",
	  .help = "The VLANs of each port, in port order: 10 is untagged, 10t tagged, + joins them" },
	{ .name = "drain",
	  .type = &option_duration,
	  OPTION_FIELD(struct vlan_options, wait_ns),
	  .min = 1,
	  .max = 3600 * NSEC_PER_SEC,
	  .help = "How long the last frames may take; by default 200ms" },
	{}
};

const struct option_group vlan_group = OPTION_GROUP("VLANs", struct vlan_options, specs);

/* A frame's mark is its VLAN. */
static int filter_port(const struct builtin *builtin, unsigned int number,
		       const struct vlan_port *port)
{
	char *in = NULL, *out = NULL;
	int err;

	for (unsigned int vlan = 1; vlan < VLAN_IDS; vlan++) {
		if (port->tagged[vlan])
			text_append(&in, "\n", "vlan id %u meta mark set %u accept", vlan, vlan);
		if (vlan_has(port, vlan))
			text_append(&out, "\n", "meta mark %u accept", vlan);
	}
	if (port->untagged)
		text_append(&in, "\n", "ether type != 8021q meta mark set %u accept",
			    port->untagged);
	text_append(&in, "\n", "drop");
	text_append(&out, "\n", "drop");

	err = builtin_switch_filter(builtin, number, "ingress", in)
		      ?: builtin_switch_filter(builtin, number, "egress", out);
	free(in);
	free(out);
	return err;
}

int vlan_set_up_builtin(const struct builtin *builtin, const struct vlan_options *plan)
{
	const struct vlan_port *ports = plan->ports.items;
	int err = 0;

	for (size_t i = 0; !err && i < plan->ports.count; i++) {
		for (size_t k = 0; k < plan->ports.count; k++) {
			if (ports[k].tagged[ports[i].untagged])
				return fail(
					EXIT_USAGE,
					"the built-in switch neither adds nor removes tags, so VLAN %u cannot be both; name your own --ports",
					ports[i].untagged);
		}
		err = filter_port(builtin, i, &ports[i]);
	}
	return err;
}
