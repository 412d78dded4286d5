/* SPDX-License-Identifier: GPL-2.0 */
/* Which headers a test frame has. All zeros is Ethernet, IPv4 and UDP. */
#ifndef TRAFFIC_STACK_H
#define TRAFFIC_STACK_H

#include "options/option.h"
#include "traffic/hosts.h"

#define STACK_LAYERS_MAX 24
#define MPLS_LABELS_MAX	 8

/* A number that may be absent: a priority that is not given, or a label that is "random". */
struct setting {
	bool set;
	unsigned int value;
};

/* Has the spec's range. Its first choice, if any, is the word for "absent". */
extern const struct option_type option_setting;

struct port_settings {
	struct setting *items; /* none, one for all ports, or one for each */
	size_t count;
};

enum protocol {
	PROTOCOL_UDP,
	PROTOCOL_TCP,
	PROTOCOL_ROCEV2,
	PROTOCOL_FCOE, /* in place of IP as well */
};

/* A port that has logged in to a Fibre Channel fabric. */
struct fabric_port {
	uint64_t mac;
	uint64_t forwarder_mac;
	uint32_t fcid;
};

/* In the order of RFC 8200. */
enum extension {
	EXTENSION_HOP_BY_HOP,
	EXTENSION_ROUTING,
	EXTENSION_DESTINATION,
	EXTENSION_FRAGMENT,
	EXTENSION_AH,
	EXTENSION_ESP,
	EXTENSION_CHAIN, /* of RFC 5180: routing, destination and fragment */
};

enum inner_ip {
	INNER_SAME,
	INNER_IPV4,
	INNER_IPV6,
};

enum random_part {
	RANDOM_ADDRESSES,
	RANDOM_PORTS,
};

struct stack_options {
	OPTION_LIST(struct setting) labels;
	OPTION_LIST(enum extension) extensions;
	OPTION_LIST(enum random_part) random;

	struct port_settings vlans;
	struct port_settings outer_vlans;
	struct setting priority;
	bool ipv6;	     /* of the outermost IP header */
	double ipv6_percent; /* of the frames, when the others are IPv4 */
	struct setting dscp;
	unsigned int ecn;
	struct setting vni;
	enum inner_ip inner;
	enum protocol protocol;
	struct setting destination_port;
	const struct hosts *hosts; /* of the outermost IP header; NULL for the usual addresses */
	const struct fabric_port *fabric_ports; /* NULL, or one for each port */
};

struct layer;

/* Refuses headers that cannot go together. */
int stack_check(const struct stack_options *options);

/* Refuses a list that has neither one value nor one for each port. */
int stack_check_ports(const struct stack_options *options, unsigned int port_count);

/* The tags with which @port sends. A priority alone gives the ID 0. */
struct setting stack_vlan(const struct stack_options *options, unsigned int port);
struct setting stack_outer_vlan(const struct stack_options *options, unsigned int port);

/* Flows differ in their source port, and once in so many in their source address. */
uint32_t stack_source_ports(const struct stack_options *options);

bool stack_randomises(const struct stack_options *options, enum random_part part);

/* The layers of the frames that @port sends, as header_build() takes them. */
void stack_list_layers(const struct stack_options *options, unsigned int port,
		       const struct layer *layers[STACK_LAYERS_MAX]);

#endif
