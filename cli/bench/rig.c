// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/agents.h"
#include "bench/rig.h"
#include "endpoint/dispatch.h"
#include "lab/ports.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/progress.h"

#define PROGRESS_INTERVAL_NS (100 * NSEC_PER_MSEC)

static const struct column open_port_columns[] = {
	COLUMN_INCLUDE(port_columns),
	COLUMN("fcs_errors", "FCS errors", UNIT_COUNT, 0),
	COLUMN("rx_overruns", "Overruns", UNIT_COUNT, 0),
	COLUMN("rx_pause_frames", "Pause frames in", UNIT_COUNT, 0),
	COLUMN("tx_pause_frames", "Pause frames out", UNIT_COUNT, 0),
	COLUMN("link_flaps", "Link flaps", UNIT_COUNT, 0),
	{}
};

int library_failure(const struct dctest *tester, int err)
{
	switch (err) {
	case 0:
	case -EINTR:
		return err;
	case -EINVAL:
	case -ENODEV:
	case -EMSGSIZE:
	case -E2BIG:
	case -EKEYREJECTED:
		return fail(EXIT_USAGE, "%s", dctest_error(tester));
	default:
		return fail(EXIT_UNMEASURED, "%s", dctest_error(tester));
	}
}

bool rig_port_hides_pauses(const struct rig_port *port)
{
	return !port->info.is_virtual && !port->link.counts_pause && !port->link.rx_pause_frames;
}

static void report_link(const struct rig_port *port)
{
	row_set_u64(port->row, "fcs_errors", port->link.fcs_errors);
	row_set_u64(port->row, "rx_overruns", port->link.rx_overruns);
	row_set_u64(port->row, "link_flaps", port->link.link_flaps);
	if (rig_port_hides_pauses(port))
		return;
	row_set_u64(port->row, "rx_pause_frames", port->link.rx_pause_frames);
	row_set_u64(port->row, "tx_pause_frames", port->link.tx_pause_frames);
}

static uint64_t sum_pauses(uint64_t whole_link, const uint64_t by_priority[8])
{
	for (size_t i = 0; i < 8; i++)
		whole_link += by_priority[i];
	return whole_link;
}

uint64_t link_pauses_in(const struct dctest_link_counters *link)
{
	return sum_pauses(link->rx_pause_frames, link->rx_pfc_frames);
}

uint64_t link_pauses_out(const struct dctest_link_counters *link)
{
	return sum_pauses(link->tx_pause_frames, link->tx_pfc_frames);
}

void rig_count_links(struct rig *rig, const struct dctest_result *raw)
{
	for (unsigned int i = 0; i < rig->port_count; i++) {
		const struct dctest_link_counters *part = &raw->ports[i].link;
		struct dctest_link_counters *total = &rig->ports[i].link;

		total->fcs_errors += part->fcs_errors;
		total->rx_overruns += part->rx_overruns;
		total->rx_pause_frames += link_pauses_in(part);
		total->tx_pause_frames += link_pauses_out(part);
		total->counts_pause = part->counts_pause || part->counts_pfc;
		total->link_flaps += part->link_flaps;
		report_link(&rig->ports[i]);
	}
}

static int create_builtin(struct rig *rig, const struct rig_config *config)
{
	struct builtin_config wanted = BUILTIN_CONFIG_DEFAULT;
	char *description;
	int err;

	wanted.port_count = config->builtin_ports ?: wanted.port_count;
	if (config->mtu > wanted.mtu)
		wanted.mtu = config->mtu;
	wanted.spare_mtu = config->spare_mtu;
	err = builtin_switch_create(&rig->builtin, &wanted);
	if (err)
		return err;

	rig->shaped_bps = wanted.shaped_bps;
	rig->port_count = wanted.port_count;
	rig->first_to = wanted.port_count / 2;

	description = xasprintf("built-in switch, a Linux bridge shaped to %s a port",
				human((double)rig->shaped_bps, UNIT_BPS).text);
	result_set_builtin(rig->result, "%s", description);
	note("testing the %s; --ports names your own", description);
	free(description);
	return 0;
}

static int create_cable(struct rig *rig, const struct rig_config *config)
{
	int err = builtin_cable_create(&rig->builtin,
				       config->mtu > BUILTIN_MTU ? config->mtu : BUILTIN_MTU);

	if (err)
		return err;
	rig->port_count = rig->builtin.port_count;
	rig->first_to = 1;
	result_set_builtin(rig->result, "built-in cable, a veth pair");
	note("using the built-in cable, a veth pair; --ports names your own");
	return 0;
}

static const char *port_name(const struct rig *rig, const struct port_options *options,
			     unsigned int port)
{
	if (rig->builtin.port_count)
		return rig->builtin.port_names[port];
	return port_options_name(options, port);
}

static int open_ports(struct rig *rig, const struct invocation *call,
		      const struct port_options *options, const struct rig_config *wanted)
{
	struct dctest_port_config configs[DCTEST_PORTS_MAX];
	int err = 0;

	for (unsigned int i = 0; err >= 0 && i < rig->port_count; i++) {
		struct dctest_port_config *config = &configs[i];

		*config = (struct dctest_port_config){
			.name = port_name(rig, options, i),
			.engine = engine_names[options->engine],
			.role = wanted->role,
			.only_ethertype = wanted->only_ethertype,
			.force = options->force,
		};
		if (rig->builtin.port_count) {
			config->netns_fd = rig->builtin.tester_netns_fd;
		} else if (agent_is_remote(config->name)) {
			err = agent_attach(rig->tester, call->options, config->name);
		} else {
			/* A lab host's default route carries nothing of the machine's. */
			config->netns_fd = lab_port_netns(config->name);
			config->force |= config->netns_fd > 0;
		}
	}
	if (err < 0)
		return err;
	err = dctest_set_cpus(rig->tester, options->cpus.items, options->cpus.count)
		      ?: dctest_ports_open(rig->tester, configs, rig->port_count);
	return library_failure(rig->tester, err);
}

/* Only once all ports are open is it known which are each other's peers. */
static int describe_ports(struct rig *rig, const struct port_options *options)
{
	rig->ports = xcalloc(rig->port_count, sizeof(*rig->ports));

	for (unsigned int i = 0; i < rig->port_count; i++) {
		struct rig_port *port = &rig->ports[i];
		uint64_t given_bps;
		int err;

		err = port_options_speed(options, i, rig->port_count, &given_bps);
		if (err)
			return err;

		port_init(port, dctest_port_info(rig->tester, i));
		if (given_bps || rig->shaped_bps) {
			port->speed_bps = given_bps ?: BUILTIN_SPEED_BPS;
			port->speed_source = given_bps ? SPEED_OPTION : SPEED_BUILTIN;
		}
		port->row = result_add_port(rig->result, open_port_columns);
		port_report(port->row, port);
		report_link(port);
	}
	return 0;
}

static int check_mtu(const struct rig *rig, unsigned int mtu)
{
	for (unsigned int i = 0; i < rig->port_count; i++) {
		const struct dctest_port_info *info = &rig->ports[i].info;

		if (info->mtu < mtu)
			return fail(
				EXIT_USAGE,
				"%s has an MTU of %u, and the largest frame needs %u; raise the MTU or choose a smaller --size",
				info->name, info->mtu, mtu);
	}
	return 0;
}

static int imagine_ports(struct rig *rig, const struct port_options *options,
			 const struct rig_config *config)
{
	if (port_options_builtin(options)) {
		rig->port_count = config->builtin_ports ?: 2;
		rig->first_to = rig->port_count / 2;
	}
	rig->dry = true;
	rig->tester = must_alloc(dctest_create());
	rig->ports = xcalloc(rig->port_count, sizeof(*rig->ports));

	for (unsigned int i = 0; i < rig->port_count; i++) {
		struct rig_port *port = &rig->ports[i];
		int err = port_options_speed(options, i, rig->port_count, &port->speed_bps);

		if (err) {
			rig_close(rig);
			return err;
		}
		port->speed_source = port->speed_bps ? SPEED_OPTION : SPEED_UNKNOWN;
		port->info.is_virtual = true;
		if (port_options_builtin(options))
			snprintf(port->info.name, sizeof(port->info.name), "port %u", i + 1);
		else
			snprintf(port->info.name, sizeof(port->info.name), "%s",
				 port_name(rig, options, i));
	}
	return 0;
}

static struct port_options choose_ports(const struct invocation *call,
					const struct rig_config *config)
{
	struct port_options options = *(const struct port_options *)options_get(call->options,
										&port_group);

	if (config->port_names && !options.ports.count) {
		options.ports.items = (const char **)config->port_names;
		options.ports.count = config->builtin_ports;
	}
	if (options.stuffing)
		result_add_departure(call->result,
				     "The speed allows for stuffing of %.3g%% (RFC 4814)",
				     100 * stuffing_overhead(options.stuffing));
	return options;
}

int rig_open(struct rig *rig, const struct invocation *call, const struct rig_config *config)
{
	const struct port_options chosen = choose_ports(call, config), *options = &chosen;
	int err;

	*rig = (struct rig){
		.result = call->result,
		.port_count = options->ports.count + options->to.count,
		.first_to = options->ports.count,
	};
	if (rig->port_count > DCTEST_PORTS_MAX)
		return fail(EXIT_USAGE, "%u ports are too many; name at most %d", rig->port_count,
			    DCTEST_PORTS_MAX);
	if (config->dry)
		return imagine_ports(rig, options, config);
	if (port_options_builtin(options)) {
		err = (config->builtin_cable ? create_cable : create_builtin)(rig, config);
		if (err)
			return err;
	}

	rig->force = options->force;
	rig->cpu_count = options->cpus.count;
	rig->tester = must_alloc(dctest_create());
	err = open_ports(rig, call, options, config);
	if (err)
		goto close;
	err = describe_ports(rig, options);
	if (err)
		goto close;
	err = check_mtu(rig, config->mtu);
	if (err)
		goto close;

	rig->start_ns = rig_now(rig);
	return 0;

close:
	rig_close(rig);
	return err;
}

void rig_close(struct rig *rig)
{
	progress_clear();
	agents_destroy_tester(rig->tester);
	if (rig->builtin.port_count)
		builtin_destroy(&rig->builtin);
	free(rig->ports);
}

double rig_full_load_bps(const struct rig *rig, unsigned int port)
{
	const struct rig_port *own = &rig->ports[port];

	if (own->speed_source == SPEED_UNKNOWN || own->speed_source == SPEED_NOMINAL)
		return INFINITY;
	return (double)own->speed_bps * (own->info.is_virtual ? 1 : PHYSICAL_FULL_LOAD);
}

uint64_t rig_wire_bps(const struct rig *rig, unsigned int port)
{
	return rig->ports[port].info.speed_bps ?: rig->ports[port].speed_bps;
}

double rig_frame_ns(const struct rig *rig, unsigned int port, double size)
{
	return rig->ports[port].info.is_virtual ? 0 : 8e9 * size / (double)rig_wire_bps(rig, port);
}

uint64_t rig_now(const struct rig *rig)
{
	return dctest_now(rig->tester);
}

static void show_progress(const struct rig *rig, uint64_t now_ns)
{
	uint64_t end_ns = rig->expected_end_ns > now_ns ? rig->expected_end_ns : now_ns;

	progress_update(now_ns - rig->start_ns, rig->expected_end_ns ? end_ns - rig->start_ns : 0,
			"%s", rig->status);
}

int rig_wait(struct rig *rig, uint64_t until_ns)
{
	uint64_t now_ns = rig_now(rig);
	int wake;

	if (interrupted() && !rig->winding_down)
		return -EINTR;

	wake = dispatch_timers(rig, now_ns, &until_ns);
	if (wake)
		return wake;

	show_progress(rig, now_ns);
	if (until_ns > now_ns + PROGRESS_INTERVAL_NS)
		until_ns = now_ns + PROGRESS_INTERVAL_NS;
	wake = dctest_wait(rig->tester, until_ns);
	if (wake == -EINTR)
		return DCTEST_WAKE_TIME;
	/* Whatever ends a running trial, such as a port that vanishes, is not the user's mistake. */
	return wake < 0 ? fail(EXIT_UNMEASURED, "%s", dctest_error(rig->tester)) : wake;
}

int rig_sleep(struct rig *rig, uint64_t duration_ns)
{
	uint64_t until_ns = rig_now(rig) + duration_ns;

	while (rig_now(rig) < until_ns) {
		int wake = rig_wait(rig, until_ns);

		if (wake < 0)
			return wake;
	}
	return 0;
}

void rig_set_status(struct rig *rig, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(rig->status, sizeof(rig->status), fmt, args);
	va_end(args);
}

void rig_set_time_left(struct rig *rig, uint64_t left_ns)
{
	rig->expected_end_ns = left_ns ? rig_now(rig) + left_ns : 0;
}
