// SPDX-License-Identifier: GPL-2.0
/* The traffic options, and making their sizes suit their headers. */
#include <stdlib.h>

#include "fcoe/fc.h"
#include "traffic/traffic.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define VLAN_ID_MAX 4094

#define FIELD(member) OPTION_FIELD(struct traffic_options, member)

static const struct option_spec specs[] = {
	{ .name = "size",
	  .type = &option_frame_size,
	  .flags = OPTION_COMMAS,
	  FIELD(sizes),
	  .initial = "64,128,256,512,1024,1280,1518",
	  .help = "Frame sizes with the FCS; also imix, a genome such as aaafg, or 64x7+1518" },
	{ .name = "mesh",
	  .type = &option_choice,
	  FIELD(mesh),
	  .initial = "pairs",
	  .choices = STRINGS("pairs", "partial", "full"),
	  .help = "Join ports 1-2, 3-4 and so on; --ports to --to; or each to all the others" },
	{ .name = "direction",
	  .type = &option_choice,
	  FIELD(direction),
	  .initial = "both",
	  .choices = STRINGS("one", "both"),
	  .help = "Whether the far side of pairs or of a partial mesh sends too" },
	{ .name = "flows",
	  .type = &option_uint,
	  FIELD(flows),
	  .initial = "64",
	  .min = 1,
	  .max = DCTEST_FLOWS_MAX,
	  .help = "Separately tracked flows in total; every path gets at least one" },
	{ .name = "macs",
	  .type = &option_uint,
	  FIELD(macs),
	  .initial = "1",
	  .min = 1,
	  .max = MACS_MAX,
	  .help = "MAC addresses of each port" },
	{ .name = "seed",
	  .type = &option_u64,
	  FIELD(seed),
	  .initial = "1",
	  .help = "Chooses the pseudorandom addresses, ports and payload" },
	{ .name = "verify",
	  .type = &option_flag,
	  FIELD(verify),
	  .help = "Check every byte of the payload, not only signature and length" },
	{ .name = "random",
	  .type = &option_choice,
	  .flags = OPTION_COMMAS,
	  FIELD(stack.random),
	  .choices = STRINGS("addresses", "ports"),
	  .help = "Also give each flow pseudorandom IP hosts or destination ports (RFC 4814)" },
	{ .name = "vlan",
	  .type = &option_setting,
	  .flags = OPTION_COMMAS,
	  FIELD(stack.vlans),
	  .placeholder = "ID",
	  .max = VLAN_ID_MAX,
	  .choices = STRINGS("none"),
	  .help = "802.1Q tag: one for all ports, or one for each, where 'none' is untagged" },
	{ .name = "outer-vlan",
	  .type = &option_setting,
	  .flags = OPTION_COMMAS,
	  FIELD(stack.outer_vlans),
	  .placeholder = "ID",
	  .max = VLAN_ID_MAX,
	  .choices = STRINGS("none"),
	  .help = "802.1ad tag before that of --vlan (QinQ)" },
	{ .name = "priority",
	  .type = &option_setting,
	  FIELD(stack.priority),
	  .max = 7,
	  .help = "802.1p priority of the tags and the NIC's queue; without --vlan or --dscp it tags with ID 0" },
	{ .name = "mpls",
	  .type = &option_setting,
	  .flags = OPTION_COMMAS,
	  FIELD(stack.labels),
	  .placeholder = "LABEL",
	  .max = (1 << 20) - 1,
	  .choices = STRINGS("random"),
	  .help = "MPLS labels, outermost first; 'random' gives each flow its own" },
	{ .name = "ipv6",
	  .type = &option_flag,
	  FIELD(stack.ipv6),
	  .help = "IPv6 in place of IPv4" },
	{ .name = "ipv6-share",
	  .type = &option_percent,
	  FIELD(stack.ipv6_percent),
	  .min = 1,
	  .max = 99,
	  .help = "Mix this share of IPv6 frames with IPv4; RFC 5180 has 10%, 50% and 90%" },
	{ .name = "extension",
	  .type = &option_choice,
	  .flags = OPTION_COMMAS,
	  FIELD(stack.extensions),
	  .choices = STRINGS("hop-by-hop", "routing", "destination", "fragment", "ah", "esp",
			     "chain"),
	  .help = "IPv6 extension headers; the chain is routing, destination and fragment" },
	{ .name = "dscp",
	  .type = &option_setting,
	  FIELD(stack.dscp),
	  .max = 63,
	  .help = "Differentiated services code point" },
	{ .name = "ecn",
	  .type = &option_choice,
	  FIELD(stack.ecn),
	  .choices = STRINGS("not-ect", "ect1", "ect0", "ce"),
	  .help = "ECN code point" },
	{ .name = "vxlan",
	  .type = &option_setting,
	  FIELD(stack.vni),
	  .placeholder = "VNI",
	  .max = (1 << 24) - 1,
	  .help = "Carry the test frame in a VXLAN tunnel" },
	{ .name = "inner",
	  .type = &option_choice,
	  FIELD(stack.inner),
	  .choices = STRINGS("same", "ipv4", "ipv6"),
	  .help = "IP version inside the tunnel, if not that outside" },
	{ .name = "protocol",
	  .type = &option_choice,
	  FIELD(stack.protocol),
	  .initial = "udp",
	  .choices = STRINGS("udp", "tcp", "rocev2", "fcoe"),
	  .help = "Headers after IP, or FCoE in its place; no connection is opened" },
	{ .name = "destination-port",
	  .type = &option_setting,
	  FIELD(stack.destination_port),
	  .max = UINT16_MAX,
	  .help = "UDP or TCP port in place of 7" },
	{}
};

const struct option_group traffic_group = OPTION_GROUP("Traffic", struct traffic_options, specs);

/* The least size that holds the headers of every port. The caller frees their @names. */
static unsigned int least_size(const struct traffic_options *options, char **names)
{
	struct traffic_options longest = *options;
	unsigned int least = 0;

	*names = NULL;
	longest.stack.ipv6 |= options->stack.ipv6_percent > 0;
	for (unsigned int port = 0; port < traffic_distinct_ports(options); port++) {
		const struct layer *layers[STACK_LAYERS_MAX];
		struct header header;
		unsigned int size;

		traffic_build_header(&header, &longest, &(struct mesh_path){ port, port }, 1);
		size = header_least_size(&header) + DCTEST_SIGNATURE_SIZE;
		header_release(&header);
		if (size <= least)
			continue;

		least = size;
		free(*names);
		*names = NULL;
		stack_list_layers(&longest.stack, port, layers);
		for (size_t i = 0; layers[i]; i++)
			text_append(names, ", ", "%s", layers[i]->name);
	}
	return least;
}

struct fitting {
	struct result *result;
	unsigned int least;
	char *headers;
	bool chosen; /* by the user, and so not to be changed */
};

static int fit_size(const struct fitting *fitting, const struct frame_size *asked,
		    struct frame_size *size)
{
	*size = *asked;
	size->sizes = xcalloc(size->count, sizeof(*size->sizes));

	for (size_t i = 0; i < size->count; i++) {
		unsigned int bytes = asked->sizes[i];

		size->sizes[i] = bytes < fitting->least ? fitting->least : bytes;
		if (bytes >= fitting->least)
			continue;
		if (fitting->chosen && !asked->is_imix)
			return fail(
				EXIT_USAGE,
				"%u bytes cannot hold %s and the signature; give a --size of %u or more",
				bytes, fitting->headers, fitting->least);
		result_add_departure(
			fitting->result,
			"Frames of %u bytes are raised to %u, the least that holds %s and the signature",
			bytes, fitting->least, fitting->headers);
	}
	return 0;
}

/* An FC payload is whole words. The least size has a signature of 18 bytes for its payload. */
static int fit_words(const struct fitting *fitting, struct frame_size *size)
{
	unsigned int most = fitting->least - DCTEST_SIGNATURE_SIZE + FC_PAYLOAD_MAX;

	for (size_t i = 0; i < size->count; i++) {
		unsigned int bytes = size->sizes[i];

		size->sizes[i] = (bytes + FC_WORD - 1) / FC_WORD * FC_WORD;
		if (bytes > most || (bytes % FC_WORD && fitting->chosen && !size->is_imix))
			return fail(
				EXIT_USAGE,
				"FCoE has no frame of %u bytes; give a --size that is a multiple of 4, up to %u",
				bytes, most);
		if (bytes % FC_WORD)
			result_add_departure(
				fitting->result,
				"Frames of %u bytes are raised to %u, as FCoE has whole words",
				bytes, size->sizes[i]);
	}
	return 0;
}

static int fit_sizes(struct traffic_options *options, const struct traffic_options *asked,
		     struct fitting *fitting)
{
	struct frame_size *sizes = xcalloc(asked->sizes.count, sizeof(*sizes));
	size_t count = 0;
	int err = 0;

	for (size_t i = 0; !err && i < asked->sizes.count; i++) {
		err = fit_size(fitting, &asked->sizes.items[i], &sizes[count++]);
		if (!err && asked->stack.protocol == PROTOCOL_FCOE)
			err = fit_words(fitting, &sizes[count - 1]);
		/* Two default sizes may have been raised to the same. */
		if (!fitting->chosen && count > 1 &&
		    frame_size_mean(&sizes[count - 1]) == frame_size_mean(&sizes[count - 2]))
			free(sizes[--count].sizes);
	}
	options->sizes.items = sizes;
	options->sizes.count = count;
	return err;
}

int traffic_options_fit(struct traffic_options *options, const struct traffic_options *asked,
			bool sizes_chosen, struct result *result)
{
	struct fitting fitting = { .result = result, .chosen = sizes_chosen };
	int err = stack_check(&asked->stack);

	if (err)
		return err;
	*options = *asked;
	fitting.least = least_size(asked, &fitting.headers);
	err = fit_sizes(options, asked, &fitting);
	free(fitting.headers);
	if (err)
		traffic_options_release(options);
	else if (asked->stack.protocol == PROTOCOL_FCOE || asked->stack.protocol == PROTOCOL_ROCEV2)
		result_add_departure(
			result,
			"The receiver does not check the %s, so damage outside the payload is not seen",
			asked->stack.protocol == PROTOCOL_FCOE ? "FC CRC" : "invariant CRC");
	return err;
}

void traffic_options_release(struct traffic_options *options)
{
	for (size_t i = 0; i < options->sizes.count; i++)
		free(options->sizes.items[i].sizes);
	free(options->sizes.items);
	options->sizes.items = NULL;
	options->sizes.count = 0;
}
