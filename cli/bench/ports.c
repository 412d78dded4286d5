// SPDX-License-Identifier: GPL-2.0
/* How a port is described in results, and the command that does only that. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/agents.h"
#include "bench/rig.h"
#include "lab/keeper.h"
#include "lab/ports.h"
#include "util/alloc.h"
#include "util/error.h"

const struct column port_columns[] = { COLUMN("name", "Port", UNIT_TEXT, COLUMN_SHOW),
				       COLUMN("state", "State", UNIT_TEXT, COLUMN_SHOW),
				       COLUMN("speed_bps", "Speed", UNIT_BPS, COLUMN_SHOW),
				       COLUMN("speed_source", "From", UNIT_TEXT, COLUMN_SHOW),
				       COLUMN("driver", "Driver", UNIT_TEXT, COLUMN_SHOW),
				       COLUMN("mtu", "MTU", UNIT_BYTES, COLUMN_SHOW),
				       COLUMN("tx_queues", "TX queues", UNIT_COUNT, COLUMN_SHOW),
				       COLUMN("rx_queues", "RX queues", UNIT_COUNT, COLUMN_SHOW),
				       COLUMN("engine", "Engine", UNIT_TEXT, COLUMN_SHOW),
				       COLUMN("timestamping", "Timestamps", UNIT_TEXT, COLUMN_SHOW),
				       COLUMN("carries", "Carries", UNIT_TEXT, COLUMN_SHOW_IF_SET),
				       COLUMN("mac", "MAC", UNIT_TEXT, 0),
				       COLUMN("virtual", "Virtual", UNIT_BOOL, 0),
				       COLUMN("numa_node", "NUMA node", UNIT_NONE, 0),
				       COLUMN("ptp_clock", "PTP clock", UNIT_NONE, 0),
				       {} };

void port_init(struct rig_port *port, const struct dctest_port_info *info)
{
	*port = (struct rig_port){ .info = *info, .speed_bps = info->speed_bps };
	if (info->speed_bps)
		port->speed_source = info->is_virtual ? SPEED_NOMINAL : SPEED_LINK;
}

static const char *state(const struct dctest_port_info *info)
{
	if (!info->up)
		return "down";
	return info->carrier ? "up" : "no-carrier";
}

static const char *timestamping(const struct dctest_port_info *info)
{
	if (info->stamps_rx_all)
		return info->stamps_tx ? "hardware" : "hardware-rx";
	if (info->stamps_rx_ptp)
		return "hardware-ptp";
	return info->stamps_tx ? "hardware-tx" : "software";
}

void port_report(struct row *row, const struct rig_port *port)
{
	static const char *const sources[] = {
		[SPEED_NOMINAL] = "nominal",
		[SPEED_LINK] = "link",
		[SPEED_OPTION] = "option",
		[SPEED_BUILTIN] = "builtin",
	};
	const struct dctest_port_info *info = &port->info;
	char mac[sizeof("00:00:00:00:00:00")];

	snprintf(mac, sizeof(mac), "%02x:%02x:%02x:%02x:%02x:%02x", info->mac[0], info->mac[1],
		 info->mac[2], info->mac[3], info->mac[4], info->mac[5]);

	row_set_text(row, "name", info->name);
	row_set_text(row, "state", state(info));
	if (port->speed_bps)
		row_set_u64(row, "speed_bps", port->speed_bps);
	row_set_text(row, "speed_source", sources[port->speed_source]);
	row_set_text(row, "driver", info->driver);
	row_set_u64(row, "mtu", info->mtu);
	row_set_u64(row, "tx_queues", info->tx_queues);
	row_set_u64(row, "rx_queues", info->rx_queues);
	row_set_text(row, "engine", info->engine);
	row_set_text(row, "timestamping", timestamping(info));
	row_set_text(row, "carries", info->carries);
	row_set_text(row, "mac", mac);
	row_set_bool(row, "virtual", info->is_virtual);
	if (info->numa_node >= 0)
		row_set_u64(row, "numa_node", info->numa_node);
	if (info->ptp_clock >= 0)
		row_set_u64(row, "ptp_clock", info->ptp_clock);
}

struct listing {
	struct dctest *tester;
	struct result *result;
	const struct options *options;
};

struct listing_options {
	const char *lab;
};

static const struct option_spec specs[] = {
	{ .name = "lab",
	  .type = &option_string,
	  OPTION_FIELD(struct listing_options, lab),
	  .placeholder = "LAB",
	  .help = "List the interfaces of this running lab or lab file" },
	{}
};

static const struct option_group listing_group = OPTION_GROUP("Ports", struct listing_options,
							      specs);

static void add_row(struct result *result, const struct dctest_port_info *info)
{
	struct rig_port port;

	port_init(&port, info);
	port_report(result_add_row(result), &port);
}

static void note_labs(void)
{
	struct name_list labs = {};

	keeper_list(&labs);
	list_each(name, labs)
		note("lab %s is up; 'dctest ports --lab %s' lists its ports", name, name);
	names_free(&labs);
}

/* Of this machine if @host is negative. */
static int list_all(const struct listing *listing, int host)
{
	struct dctest_port_info *infos;
	size_t count;
	int err;

	err = host < 0 ? dctest_port_list(listing->tester, &infos, &count)
		       : dctest_host_ports(listing->tester, host, &infos, &count);
	if (err)
		return library_failure(listing->tester, err);
	for (size_t i = 0; i < count; i++)
		add_row(listing->result, &infos[i]);
	free(infos);
	if (host < 0)
		note_labs();
	return 0;
}

static int list_one(const struct listing *listing, const char *name,
		    const struct lab_port_place *place)
{
	struct dctest_port_config config = { .name = name, .netns_fd = place->netns_fd };
	struct dctest_port_info info;
	int err;

	err = dctest_port_describe(listing->tester, &config, &info);
	if (err)
		return library_failure(listing->tester, err);
	info.speed_bps = place->speed_bps ?: info.speed_bps;
	add_row(listing->result, &info);
	return 0;
}

static int list_if_local(const char *name, const struct lab_port_place *place, void *listing)
{
	return agent_is_remote(name) ? 0 : list_one(listing, name, place);
}

static int list_remote(const struct listing *listing, const char *name)
{
	int host = agent_attach(listing->tester, listing->options, name);

	if (host < 0)
		return host;
	if (name[strlen(name) - 1] == ':')
		return list_all(listing, host);
	return list_one(listing, name, &(struct lab_port_place){});
}

static int run_ports(const struct invocation *call)
{
	const struct listing_options *options = options_get(call->options, &listing_group);
	struct listing listing = { must_alloc(dctest_create()), call->result, call->options };
	int err = 0;

	for (char *const *name = call->arguments; !err && *name; name++)
		err = agent_log_in(call->options, *name);
	if (!err && (call->argument_count || options->lab))
		err = lab_ports_visit(options->lab, call->arguments, list_if_local, &listing);
	else if (!err)
		err = list_all(&listing, -1);
	for (char *const *name = call->arguments; !err && *name; name++)
		err = agent_is_remote(*name) ? list_remote(&listing, *name) : 0;
	agents_destroy_tester(listing.tester);
	return err;
}

static const struct layout layout = { .rows = port_columns };

static const struct command ports_command = {
	.name = "ports",
	.group = GROUP_BASICS,
	.summary = "List the ports that a test could use",
	.description =
		"Shows the Ethernet ports of this network namespace and of the named ones, with the engine that would drive each and the timestamps that its driver offers. HOST: stands for all ports of that host. It sends nothing.",
	.examples = STRINGS("dctest ports", "dctest ports eth1 lab/eth0 --json",
			    "dctest ports node1: node2:eth1",
			    "dctest ports --lab examples/nat.yaml"),
	.options = OPTION_GROUPS(&listing_group, &agent_group),
	.arguments = "[PORT...]",
	.max_arguments = DCTEST_PORTS_MAX,
	.layout = &layout,
	.run = run_ports,
};
COMMAND_REGISTER(ports_command);
