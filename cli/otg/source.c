// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "options/common.h"
#include "otg/config.h"
#include "otg/source.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define CLASSES 64

struct otg_options {
	const char *path;
};

static const struct option_spec specs[] = {
	{ .name = "config",
	  .type = &option_string,
	  OPTION_FIELD(struct otg_options, path),
	  .placeholder = "FILE",
	  .help = "Send the flows of an Open Traffic Generator file, in YAML or JSON" },
	{}
};

const struct option_group otg_group = OPTION_GROUP("Sending", struct otg_options, specs);

struct otg {
	struct otg_config config;
	bool duration_given;

	/* One of each for a flow. */
	struct dctest_stream *streams;
	struct dctest_schedule *schedules;
	uint32_t *numbers;
	struct source_row *rows;
};

static void otg_close(void *state)
{
	struct otg *otg = state;

	otg_config_release(&otg->config);
	free(otg->streams);
	free(otg->schedules);
	free(otg->numbers);
	free(otg->rows);
	free(otg);
}

/* Anything else is the address of somebody's traffic generator. */
static bool is_interface_name(const char *location)
{
	if (!isalpha((unsigned char)*location) || strlen(location) >= IFNAMSIZ)
		return false;
	for (const char *c = location; *c; c++) {
		if (!isalnum((unsigned char)*c) && !strchr("_-.", *c))
			return false;
	}
	return true;
}

static const char *const *choose_locations(const struct otg_config *config)
{
	char *names = NULL;

	for (unsigned int i = 0; i < config->port_count; i++) {
		if (!*config->locations[i])
			return NULL;
		if (!is_interface_name(config->locations[i])) {
			note("the file's locations are not used: '%.60s' is no name of a local interface",
			     config->locations[i]);
			return NULL;
		}
	}
	for (unsigned int i = 0; i < config->port_count; i++)
		text_append(&names, ", ", "%s", config->locations[i]);
	note("using the file's locations, %s; --ports names others", names);
	free(names);
	return config->locations;
}

static int refuse_options(const struct options *options)
{
	for (const char *const *name = STRINGS("rate", "burst", "poisson"); *name; name++) {
		if (options_given(options, *name))
			return fail(EXIT_USAGE,
				    "each flow of --config has its own pace; leave out --%s",
				    *name);
	}
	return 0;
}

static int otg_open(const struct invocation *call, struct source_needs *needs, void **state)
{
	const struct traffic_options *traffic = options_get(call->options, &traffic_group);
	const struct otg_options *options = options_get(call->options, &otg_group);
	const struct port_options *ports = options_get(call->options, &port_group);
	struct otg *otg = xcalloc(1, sizeof(*otg));
	struct otg_config *config = &otg->config;
	int err;

	err = source_refuse_traffic(call, "config") ?: refuse_options(call->options)
		      ?: otg_config_read(config, options->path, traffic->seed);
	if (err) {
		otg_close(otg);
		return err;
	}

	needs->port_count = config->port_count;
	needs->speeds_bps = config->speeds_bps;
	if (!ports->ports.count && !options_given(call->options, "write"))
		needs->port_names = choose_locations(config);
	for (size_t i = 0; i < config->flow_count; i++) {
		const struct otg_flow *flow = &config->flows[i];
		unsigned int mtu = source_mtu(flow->packet.bytes, frame_size_largest(&flow->size));

		needs->mtu = mtu > needs->mtu ? mtu : needs->mtu;
	}
	otg->duration_given = options_given(call->options, "duration");
	*state = otg;
	return 0;
}

static void address_to_gateway(struct otg_flow *flow, const struct hosts *hosts)
{
	struct otg_packet *packet = &flow->packet;
	bool ipv6 = packet->network_offset && packet->bytes[packet->network_offset] >> 4 == 6;
	const uint8_t *mac = hosts_next_hop(hosts, ipv6, flow->tx_port,
					    flow->rx_port_count ? flow->rx_ports[0]
								: flow->tx_port);

	if (packet->auto_destination && mac)
		memcpy(packet->bytes, mac, ETH_ALEN);
}

static struct dctest_stream describe_stream(const struct otg_flow *flow, unsigned int class_id)
{
	const struct otg_packet *packet = &flow->packet;

	return (struct dctest_stream){
		.tx_port = flow->tx_port,
		.rx_ports = flow->rx_ports,
		.rx_port_count = flow->rx_port_count,
		.flows = flow->is_signed ? packet->flows : 0,
		.sizes = flow->size.sizes,
		.size_count = flow->size.count,
		.header = packet->bytes,
		.header_length = packet->length,
		.network_offset = packet->network_offset,
		.transport_offset = packet->transport_offset,
		.fields = packet->fields,
		.field_count = packet->field_count,
		.checksums = packet->checksums,
		.checksum_count = packet->checksum_count,
		.class_id = class_id,
	};
}

/* A real link and --speed know better than the file, which knows better than a virtual port. */
static double port_speed(const struct otg_config *config, const struct rig *rig, unsigned int port)
{
	const struct rig_port *own = &rig->ports[port];
	uint64_t file_bps = config->speeds_bps[port];

	if (file_bps && (own->speed_source == SPEED_UNKNOWN || own->speed_source == SPEED_NOMINAL))
		return (double)file_bps;
	if (file_bps && file_bps != own->speed_bps)
		result_add_departure(rig->result, "%s runs at %s, and not at the file's %s",
				     own->info.name, human((double)own->speed_bps, UNIT_BPS).text,
				     human((double)file_bps, UNIT_BPS).text);
	return (double)own->speed_bps;
}

static int plan_schedule(const struct otg *otg, const struct otg_flow *flow,
			 const struct bench *bench, const struct load *load,
			 struct dctest_schedule *schedule)
{
	const struct rig *rig = &bench->rig;
	int err = otg_timing_plan(flow, port_speed(&otg->config, rig, flow->tx_port),
				  rig_full_load_bps(rig, flow->tx_port), schedule);
	bool endless = !schedule->count && !schedule->duration_ns;

	schedule->priority = flow->packet.priority;
	if (load->count && (!schedule->count || load->count < schedule->count))
		schedule->count = load->count;
	if ((endless || otg->duration_given) &&
	    (!schedule->duration_ns || load->duration_ns < schedule->duration_ns))
		schedule->duration_ns = load->duration_ns;
	return err;
}

static void list_departures(const struct otg_flow *flow, struct result *result)
{
	if (flow->raised_to)
		result_add_departure(
			result,
			"Flow %s: default sizes are raised to %u bytes where they are too small for its frames",
			flow->name, flow->raised_to);
	if (flow->rx_port_count > 1)
		result_add_departure(
			result,
			"Flow %s: each of its receiving ports should get every frame, or the frame counts as lost there",
			flow->name);
	if (flow->packet.untracked && flow->rx_port_count)
		result_add_departure(
			result,
			"Flow %s: too many addresses to track apart, so frames that take different queues may count as reordered or too late",
			flow->name);
}

static int otg_plan(void *state, const struct bench *bench, const struct load *load,
		    struct source_plan *plan)
{
	struct otg *otg = state;
	size_t count = otg->config.flow_count;
	int err = 0;

	otg->streams = xcalloc(count, sizeof(*otg->streams));
	otg->schedules = xcalloc(count, sizeof(*otg->schedules));
	otg->numbers = xcalloc(count, sizeof(*otg->numbers));
	otg->rows = xcalloc(count, sizeof(*otg->rows));

	for (size_t i = 0; !err && i < count; i++) {
		struct otg_flow *flow = &otg->config.flows[i];

		address_to_gateway(flow, bench->traffic->stack.hosts);
		otg->streams[i] = describe_stream(flow, i % CLASSES);
		otg->numbers[i] = i;
		otg->schedules[i].streams = &otg->numbers[i];
		otg->schedules[i].stream_count = 1;
		otg->rows[i] = (struct source_row){ flow->name, i, 1, i, 1 };
		list_departures(flow, bench->rig.result);
		err = plan_schedule(otg, flow, bench, load, &otg->schedules[i]);
	}

	plan->trial.streams = otg->streams;
	plan->trial.stream_count = count;
	plan->trial.schedules = otg->schedules;
	plan->trial.schedule_count = count;
	plan->rows = otg->rows;
	plan->row_count = count;
	plan->learn = true;
	return err;
}

const struct source otg_source = {
	.option = "config",
	.open = otg_open,
	.plan = otg_plan,
	.close = otg_close,
};
