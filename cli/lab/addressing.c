// SPDX-License-Identifier: GPL-2.0
/* Subnets and addresses for whatever the file leaves open. */
#include <stdlib.h>

#include "lab/lab.h"
#include "util/error.h"

#define IPV6_MTU_MIN 1280

static bool overlap(const struct ip *a, const struct ip *b)
{
	return ip_contains(a, b) || ip_contains(b, a);
}

struct subnets {
	enum ip_family family;
	DECLARE_LIST(struct segment *) stated;
	struct ip pool;
	__uint128_t next; /* in the pool */
};

static const struct segment *find_overlap(const struct subnets *subnets, const struct ip *net)
{
	list_each(segment, subnets->stated) {
		if (overlap(&segment->nets[subnets->family], net))
			return segment;
	}
	return NULL;
}

static int take_stated(struct subnets *subnets, struct segment *segment)
{
	const struct ip *net = &segment->nets[subnets->family];
	const struct segment *other = find_overlap(subnets, net);

	if (other)
		return node_fail(
			segment->stated,
			"%s overlaps %s on line %zu; choose another, or write ipv4 or ipv6 to be given one",
			ip_prefix_text(net).text,
			ip_prefix_text(&other->nets[subnets->family]).text, other->stated->line);
	list_push(subnets->stated, segment);
	return 0;
}

static int choose_subnet(struct subnets *subnets, struct segment *segment)
{
	struct ip *net = &segment->nets[subnets->family];
	const struct segment *other;

	*net = subnets->pool;
	net->length = net->family == IP_V4 ? 24 : 64;
	/* Half is left for testers. */
	while (ip_host_mask(net) <= 2 * segment->members.count)
		net->length--;
	do {
		net->value = (subnets->next + ip_host_mask(net)) & ~ip_host_mask(net);
		if (!ip_contains(&subnets->pool, net))
			return node_fail(segment->source,
					 "no subnet is left in %s; state one with 'net'",
					 ip_prefix_text(&subnets->pool).text);
		subnets->next = net->value + ip_host_mask(net) + 1;
		other = find_overlap(subnets, net);
	} while (other);
	return 0;
}

static const struct lab_port *find_holder(const struct segment *segment, const struct ip *address,
					  const struct lab_port *except)
{
	list_each(port, segment->members) {
		if (port != except && port->addresses[address->family].set &&
		    port->addresses[address->family].value == address->value)
			return port;
	}
	return NULL;
}

/* Point-to-point subnets have no network or broadcast address (RFC 3021, RFC 6164). */
static bool is_usable(const struct ip *net, const struct ip *address)
{
	__uint128_t mask = ip_host_mask(net), host = address->value & mask;

	return ip_contains(net, address) &&
	       (mask <= 1 || (host && (host != mask || net->family == IP_V6)));
}

static int check_stated(const struct segment *segment, struct lab_port *port, enum ip_family family)
{
	struct ip *address = &port->addresses[family];
	const struct ip *net = &segment->nets[family];
	const struct lab_port *holder = find_holder(segment, address, port);

	if (!is_usable(net, address) ||
	    (address->length != net->length && address->length != ip_bits(family)))
		return node_fail(port->source,
				 "%s does not fit this network's subnet (%s); change it, or 'net'",
				 ip_address_text(address).text,
				 net->set ? ip_prefix_text(net).text : "none");
	if (holder)
		return node_fail(holder->source, "%s is given to both %s and %s; change one",
				 ip_address_text(address).text, port->node->name,
				 holder->node->name);
	address->length = net->length;
	return 0;
}

static int number_members(struct segment *segment, enum ip_family family)
{
	const struct ip *net = &segment->nets[family];
	struct ip next = *net, spare = *net;

	next.value += ip_host_mask(net) > 1;
	list_each(port, segment->members) {
		if (port->addresses[family].set)
			continue;
		while (find_holder(segment, &next, NULL))
			next.value++;
		if (!is_usable(net, &next))
			return node_fail(segment->stated,
					 "%s is too small for %zu interfaces; use a shorter prefix",
					 ip_prefix_text(net).text, segment->members.count);
		/* An exception keeps its number, so that the others' match in both families. */
		if (!port->lacks[family])
			port->addresses[family] = next;
		next.value++;
	}

	spare.value += family == IP_V4 || ip_host_mask(net) < 0xffff ? ip_host_mask(net) : 0xffff;
	list_each(port, segment->members) {
		spare.value--;
		if (port->addresses[family].set && is_usable(net, &spare) &&
		    !find_holder(segment, &spare, NULL))
			port->spares[family] = spare;
	}
	return 0;
}

static int address_segment(struct subnets *subnets, struct segment *segment)
{
	enum ip_family family = subnets->family;
	bool wanted = segment->stated ? segment->wants[family] : family == IP_V4;
	int err = 0;

	if (wanted && !segment->nets[family].set)
		err = choose_subnet(subnets, segment);
	list_each(port, segment->members) {
		if (!err && port->addresses[family].set)
			err = check_stated(segment, port, family);
		if (!err && wanted && family == IP_V6 && !port->lacks[family] &&
		    port->wire.mtu < IPV6_MTU_MIN)
			err = node_fail(port->source, "IPv6 needs an MTU of %d; raise it",
					IPV6_MTU_MIN);
	}
	return err || !wanted ? err : number_members(segment, family);
}

static int assign_family(struct lab *lab, enum ip_family family, const char *pool)
{
	struct subnets subnets = { .family = family };
	int err = 0;

	ip_read(pool, &subnets.pool);
	subnets.next = subnets.pool.value;
	list_each(segment, lab->segments) {
		if (!err && segment->nets[family].set)
			err = take_stated(&subnets, segment);
	}
	list_each(segment, lab->segments) {
		if (!err && !segment->joined)
			err = address_segment(&subnets, segment);
	}
	free(subnets.stated.items);
	return err;
}

int lab_assign_addresses(struct lab *lab)
{
	return assign_family(lab, IP_V4, "10.0.0.0/8") ?: assign_family(lab, IP_V6, "fd00:dc::/48");
}
