// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <strings.h>

#include "traffic/header.h"
#include "util/error.h"

#define CHAIN (BIT(EXTENSION_ROUTING) | BIT(EXTENSION_DESTINATION) | BIT(EXTENSION_FRAGMENT))

static int parse_setting(const struct option_spec *spec, const char *text, void *value)
{
	struct setting *setting = value;

	if (spec->choices && !strcasecmp(text, spec->choices[0]))
		return 0;
	setting->set = true;
	return option_uint.parse(spec, text, &setting->value);
}

const struct option_type option_setting = {
	.size = sizeof(struct setting),
	.placeholder = "N",
	.parse = parse_setting,
};

static struct setting setting_of_port(const struct port_settings *list, unsigned int port)
{
	if (list->count == 1)
		return list->items[0];
	return port < list->count ? list->items[port] : (struct setting){};
}

struct setting stack_vlan(const struct stack_options *options, unsigned int port)
{
	struct setting vlan = setting_of_port(&options->vlans, port);

	vlan.set |= options->priority.set && !options->dscp.set;
	return vlan;
}

struct setting stack_outer_vlan(const struct stack_options *options, unsigned int port)
{
	return setting_of_port(&options->outer_vlans, port);
}

uint32_t stack_source_ports(const struct stack_options *options)
{
	return options->protocol == PROTOCOL_ROCEV2 ? DYNAMIC_PORT_COUNT : UDP_SOURCE_COUNT;
}

bool stack_randomises(const struct stack_options *options, enum random_part part)
{
	for (size_t i = 0; i < options->random.count; i++) {
		if (options->random.items[i] == part)
			return true;
	}
	return false;
}

/* A bit for each enum extension. */
static unsigned int extension_set(const struct stack_options *options)
{
	unsigned int set = 0;

	for (size_t i = 0; i < options->extensions.count; i++) {
		enum extension extension = options->extensions.items[i];

		set |= extension == EXTENSION_CHAIN ? CHAIN : BIT(extension);
	}
	return set;
}

static const char *conflict(const struct stack_options *options)
{
	bool random_ports = stack_randomises(options, RANDOM_PORTS);
	bool chooses_port = options->destination_port.set || random_ports;
	unsigned int extensions = extension_set(options);

	if (options->outer_vlans.count && !options->vlans.count)
		return "--outer-vlan is the first of two tags; give the second with --vlan";
	if (options->protocol == PROTOCOL_FCOE &&
	    (options->ipv6 || options->ipv6_percent || options->labels.count || options->vni.set ||
	     options->dscp.set || options->ecn || options->random.count || chooses_port))
		return "FCoE has no IP header; leave out the options of IP, MPLS, tunnels and ports";
	if (options->ipv6 && options->ipv6_percent)
		return "--ipv6 leaves no IPv4 for --ipv6-share to mix with; give one of them";
	if (options->ipv6_percent != round(options->ipv6_percent))
		return "--ipv6-share has a fraction; give a whole percentage";
	if (extensions && !options->ipv6 && !options->ipv6_percent)
		return "--extension headers belong to IPv6; add --ipv6";
	if (extensions & BIT(EXTENSION_ESP) &&
	    (options->protocol != PROTOCOL_UDP || options->vni.set || chooses_port))
		return "--extension esp hides all that follows it; leave out --protocol, --vxlan and the choice of ports";
	if (extensions && options->protocol == PROTOCOL_ROCEV2 && !options->vni.set)
		return "RoCEv2 has no IPv6 extension headers; leave out --extension";
	if (options->inner != INNER_SAME && !options->vni.set)
		return "--inner describes the frame in a tunnel; add --vxlan";
	if (options->protocol == PROTOCOL_ROCEV2 && chooses_port)
		return "RoCEv2 always goes to port 4791; leave out --destination-port and --random ports";
	if (options->destination_port.set && random_ports)
		return "--destination-port and --random ports both choose the port; give one of them";
	return NULL;
}

int stack_check(const struct stack_options *options)
{
	const char *complaint = conflict(options);

	if (options->labels.count > MPLS_LABELS_MAX)
		return fail(EXIT_USAGE, "--mpls has %zu labels; give at most %d",
			    options->labels.count, MPLS_LABELS_MAX);
	return complaint ? fail(EXIT_USAGE, "%s", complaint) : 0;
}

static int check_list(const char *name, const struct port_settings *list, unsigned int port_count)
{
	if (list->count > 1 && list->count != port_count)
		return fail(EXIT_USAGE,
			    "--%s has %zu values for %u ports; give one, or one for each port",
			    name, list->count, port_count);
	return 0;
}

int stack_check_ports(const struct stack_options *options, unsigned int port_count)
{
	return check_list("vlan", &options->vlans, port_count)
		       ?: check_list("outer-vlan", &options->outer_vlans, port_count);
}

static const struct layer **list_link(const struct stack_options *options, unsigned int port,
				      const struct layer **next)
{
	*next++ = options->fabric_ports ? &layer_fabric_ethernet : &layer_ethernet;
	if (stack_outer_vlan(options, port).set)
		*next++ = &layer_outer_vlan;
	if (stack_vlan(options, port).set)
		*next++ = &layer_vlan;
	if (options->labels.count)
		*next++ = &layer_mpls;
	return next;
}

static const struct layer **list_tunnel(const struct stack_options *options,
					const struct layer **next)
{
	bool ipv6 = options->inner == INNER_SAME ? options->ipv6 : options->inner == INNER_IPV6;

	*next++ = &layer_udp;
	*next++ = &layer_vxlan;
	*next++ = &layer_ethernet;
	*next++ = ipv6 ? &layer_ipv6 : &layer_ipv4;
	return next;
}

void stack_list_layers(const struct stack_options *options, unsigned int port,
		       const struct layer *layers[STACK_LAYERS_MAX])
{
	unsigned int extensions = options->ipv6 ? extension_set(options) : 0;
	const struct layer **next = list_link(options, port, layers);

	if (options->protocol == PROTOCOL_FCOE) {
		*next++ = &layer_fcoe;
		*next = NULL;
		return;
	}
	*next++ = options->ipv6 ? &layer_ipv6 : &layer_ipv4;
	for (unsigned int i = 0; i < EXTENSION_CHAIN; i++) {
		if (extensions & BIT(i))
			*next++ = &layer_extensions[i];
	}
	if (options->vni.set)
		next = list_tunnel(options, next);

	if (!(extensions & BIT(EXTENSION_ESP)))
		*next++ = options->protocol == PROTOCOL_TCP ? &layer_tcp : &layer_udp;
	if (options->protocol == PROTOCOL_ROCEV2)
		*next++ = &layer_rocev2;
	*next = NULL;
}
