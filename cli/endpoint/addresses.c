// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "endpoint/addresses.h"
#include "util/alloc.h"
#include "util/error.h"

struct address_options {
	OPTION_LIST(struct host) addresses;
	OPTION_LIST(struct ip_address) gateways;
};

static const char *const version_names[] = { "IPv4", "IPv6" };

static int parse_ip(const struct option_spec *spec, const char *text, void *value)
{
	struct ip_address *address = value;
	bool ipv6 = strchr(text, ':');
	const struct ip_address unspecified = { .length = ipv6 ? 16 : 4 };

	if (!ip_parse(text, address))
		return fail(EXIT_USAGE, "'%s' is not an address such as 198.18.1.1 or 2001:2::1",
			    text);
	if (address->bytes[0] >= (ipv6 ? 0xff : 224) || ip_equal(address, &unspecified))
		return fail(EXIT_USAGE, "no single host can have %s; give a unicast address", text);
	return 0;
}

static int parse_host(const struct option_spec *spec, const char *text, void *value)
{
	char *address = xstrdup(text), *length = address;
	struct host *host = value;
	uint64_t prefix = 0;
	int err;

	err = parse_ip(spec, strsep(&length, "/"), &host->address);
	if (!err && (!length || parse_whole(length, UNIT_NONE, &prefix) || !prefix ||
		     prefix > 8ULL * host->address.length))
		err = fail(EXIT_USAGE, "'%s' needs a prefix length from 1 to %d, as in %s/%d", text,
			   8 * host->address.length, address, host->address.length == 4 ? 24 : 64);
	host->prefix = prefix;
	host->count = 1;
	free(address);
	return err;
}

static const struct option_type option_host = { sizeof(struct host), "A/LEN", parse_host, NULL };
static const struct option_type option_ip = { sizeof(struct ip_address), "G", parse_ip, NULL };

static const struct option_spec specs[] = {
	{ .name = "address",
	  .type = &option_host,
	  .flags = OPTION_COMMAS | OPTION_REPEATS,
	  OPTION_FIELD(struct address_options, addresses),
	  .help = "IP address of each port, in port order; for a mix, IPv4 and then IPv6" },
	{ .name = "gateway",
	  .type = &option_ip,
	  .flags = OPTION_COMMAS | OPTION_REPEATS,
	  OPTION_FIELD(struct address_options, gateways),
	  .help = "The router at each port; not needed for ports on one subnet" },
	{}
};

const struct option_group address_group = OPTION_GROUP("Routed devices", struct address_options,
						       specs);

static int read_version(struct hosts *hosts, const struct address_options *options, bool ipv6)
{
	struct host *own = xcalloc(options->addresses.count + 1, sizeof(*own));
	unsigned int count = 0, gateways = 0, length = ipv6 ? 16 : 4;

	for (size_t i = 0; i < options->addresses.count; i++) {
		if (options->addresses.items[i].address.length == length)
			own[count++] = options->addresses.items[i];
	}
	for (size_t i = 0; i < options->gateways.count; i++) {
		if (options->gateways.items[i].length == length && gateways++ < count)
			own[gateways - 1].gateway = options->gateways.items[i];
	}
	if (count)
		hosts->of[ipv6] = own;
	else
		free(own);

	if (gateways && gateways != count)
		return fail(
			EXIT_USAGE,
			"for %s, --address has %u and --gateway %u; give one of each for every port",
			version_names[ipv6], count, gateways);
	if (count && hosts->port_count && count != hosts->port_count)
		return fail(
			EXIT_USAGE,
			"--address has %u for IPv4 and %u for IPv6; give every port one of each",
			hosts->port_count, count);
	hosts->port_count = count ?: hosts->port_count;
	return 0;
}

int addresses_read(struct hosts *hosts, const struct invocation *call)
{
	const struct address_options *options = options_get(call->options, &address_group);

	return options ? read_version(hosts, options, false) ?: read_version(hosts, options, true)
		       : 0;
}

int addresses_suit(const struct invocation *call, struct stack_options *stack)
{
	const struct address_options *options = options_get(call->options, &address_group);
	bool has[2] = {};

	if (!options || !options->addresses.count)
		return 0;
	for (size_t i = 0; i < options->addresses.count; i++)
		has[options->addresses.items[i].address.length == 16] = true;

	if (stack->ipv6_percent && !(has[false] && has[true]))
		return fail(
			EXIT_USAGE,
			"--ipv6-share mixes both versions; give --address for both, or for neither");
	stack->ipv6 |= !has[false];
	if (stack->ipv6 && !has[true])
		return fail(EXIT_USAGE, "--address has none for --ipv6; give IPv6 addresses");
	if (stack_randomises(stack, RANDOM_ADDRESSES) && !stack->vni.set)
		return fail(
			EXIT_USAGE,
			"--address and --random addresses both choose the addresses; give one of them");
	return 0;
}

void addresses_release(struct hosts *hosts)
{
	free(hosts->of[false]);
	free(hosts->of[true]);
	*hosts = (struct hosts){};
}

static bool is_link_local(const struct ip_address *address)
{
	return address->length == 16 && address->bytes[0] == 0xfe && address->bytes[1] >> 6 == 2;
}

/* Flows count in an IPv4 address's last 16 bits and an IPv6 address's last 32. */
static bool fits_subnet(const struct host *host)
{
	unsigned int bits = 8 * host->address.length - host->prefix;
	bool ipv4 = host->address.length == 4;
	uint64_t size = 1ULL << (bits < 32 ? bits : 32), first = ip_low(&host->address) % size;

	if (ipv4 && (uint16_t)ip_low(&host->address) + host->count - 1 > UINT16_MAX)
		return false;
	/* The first and the last are not hosts, except on a link of two (RFC 3021). */
	return ipv4 && bits > 1 ? first && first + host->count < size : first + host->count <= size;
}

static int refuse_host(const struct host *host, const char *port, const char *fault,
		       const struct ip_address *other)
{
	if (host->count > 1)
		return fail(
			EXIT_USAGE,
			"the flows of %s need %u addresses from %s/%u upwards, which %s%s; move --address or lower --flows",
			port, host->count, ip_format(&host->address).text, host->prefix,
			other ? "include " : "its subnet does not have",
			other ? ip_format(other).text : "");
	return fail(EXIT_USAGE, "the address of %s, %s/%u, %s; choose another", port,
		    ip_format(&host->address).text, host->prefix, fault);
}

static int check_host(const struct host *hosts, const struct rig *rig, unsigned int port)
{
	const char *name = rig->ports[port].info.name;
	const struct host *host = &hosts[port];

	if (!fits_subnet(host))
		return refuse_host(host, name, "is that of its subnet or its broadcasts", NULL);
	if (host->gateway.length && !host_on_link(host, &host->gateway) &&
	    !is_link_local(&host->gateway))
		return fail(
			EXIT_USAGE,
			"the gateway of %s, %s, is outside %s/%u; list both in the order of the ports",
			name, ip_format(&host->gateway).text, ip_format(&host->address).text,
			host->prefix);

	for (unsigned int i = 0; i < rig->port_count; i++) {
		if (host_owns(host, &hosts[i].gateway))
			return refuse_host(host, name, "is also a gateway's", &hosts[i].gateway);
		if (i != port && host_owns(host, &hosts[i].address))
			return refuse_host(host, name, "is also another port's", &hosts[i].address);
	}
	return 0;
}

static int check_route(const struct host *hosts, const struct rig *rig,
		       const struct mesh_path *path)
{
	const struct host *from = &hosts[path->tx_port];

	if (path->rx_port >= rig->port_count || from->gateway.length ||
	    host_on_link(from, &hosts[path->rx_port].address))
		return 0;
	return fail(EXIT_USAGE, "%s has no route to %s, which is outside %s/%u; give --gateway",
		    rig->ports[path->tx_port].info.name,
		    ip_format(&hosts[path->rx_port].address).text, ip_format(&from->address).text,
		    from->prefix);
}

/* A tunnel's ends stay the same, however many flows it carries. */
static uint32_t addresses_needed(const struct mesh *mesh, const struct traffic_options *traffic)
{
	size_t streams = mesh->path_count * (traffic->stack.ipv6_percent ? 2 : 1);

	if (traffic->stack.vni.set)
		return 1;
	return (traffic->flows - 1) / streams / stack_source_ports(&traffic->stack) + 1;
}

int addresses_fit(const struct rig *rig, const struct mesh *mesh,
		  const struct traffic_options *traffic)
{
	const struct hosts *hosts = traffic->stack.hosts;
	int err = 0;

	if (!hosts)
		return 0;
	if (hosts->port_count != rig->port_count)
		return fail(EXIT_USAGE,
			    "--address has %u for %u ports; give one for each, in their order",
			    hosts->port_count, rig->port_count);

	for (int ipv6 = false; ipv6 <= true; ipv6++) {
		bool sent = traffic->stack.ipv6_percent || traffic->stack.ipv6 == ipv6;
		struct host *own = hosts->of[ipv6];

		for (size_t i = 0; !err && own && sent && i < mesh->path_count; i++) {
			struct host *sender = &own[mesh->paths[i].tx_port];
			uint32_t needed = addresses_needed(mesh, traffic);

			sender->count = needed > sender->count ? needed : sender->count;
			err = check_route(own, rig, &mesh->paths[i]);
		}
		for (unsigned int i = 0; !err && own && i < rig->port_count; i++)
			err = check_host(own, rig, i);
	}
	return err;
}
