// SPDX-License-Identifier: GPL-2.0
/* "pfc lossless", where the lossless class is FCoE between ports that have logged in. */
#include <inttypes.h>
#include <stdlib.h>

#include "dcb/pfc_lossless.h"
#include "fcoe/steps.h"
#include "report/chart.h"
#include "util/alloc.h"
#include "util/error.h"

/* Of a target behind dctest's own forwarder, in another domain than those that log in. */
#define TARGET_ID 0x020001
#define WINDOW	  16

struct converged_options {
	unsigned int vlan;
	unsigned int lan_size;
};

static const struct option_spec specs[] = {
	{ .name = "fcoe-vlan",
	  .type = &option_uint,
	  OPTION_FIELD(struct converged_options, vlan),
	  .placeholder = "ID",
	  .min = 1,
	  .max = 4094,
	  .help = "VLAN of storage, which by default is discovered; --vlan is that of the LAN classes" },
	{ .name = "lan-size",
	  .type = &option_uint,
	  OPTION_FIELD(struct converged_options, lan_size),
	  .initial = "1518",
	  .min = 128,
	  .max = FCOE_SIZE_MAX,
	  .help = "Frame size of the LAN classes; --size is that of storage" },
	{}
};

static const struct option_group converged_group = OPTION_GROUP("Fabric", struct converged_options,
								specs);

struct converged {
	const struct converged_options *options;
	struct session session;
	struct stack_options lan;
	struct traffic_options storage;
	struct fabric_port *ports;
	struct setting *vlans;
	uint16_t lan_bytes;
	struct frame_size lan_size;
};

static unsigned int largest_size(const struct traffic_options *traffic, unsigned int least)
{
	for (size_t i = 0; i < traffic->sizes.count; i++) {
		if (frame_size_largest(&traffic->sizes.items[i]) > least)
			least = frame_size_largest(&traffic->sizes.items[i]);
	}
	return least;
}

static void take_addresses(struct converged *converged, unsigned int port_count)
{
	const struct enodes *enodes = &converged->session.enodes;

	converged->ports = xcalloc(port_count, sizeof(*converged->ports));
	converged->vlans = xcalloc(port_count, sizeof(*converged->vlans));
	converged->ports[port_count - 1].fcid = TARGET_ID;
	for (size_t i = 0; i < enodes->count; i++) {
		const struct vn_port *port = &enodes->ports[i];

		converged->ports[i] = (struct fabric_port){ port->id.mac, port->enode->fcf.data_mac,
							    port->id.fcid };
		converged->vlans[i] = (struct setting){ true, port->enode->vlan };
	}
	converged->storage.stack = (struct stack_options){
		.vlans = { converged->vlans, port_count },
		.protocol = PROTOCOL_FCOE,
		.fabric_ports = converged->ports,
	};
}

static int log_in(struct class_bench *own)
{
	struct converged *converged = own->test->context;
	struct session_config config = {
		.vlan = { converged->options->vlan, converged->options->vlan },
		.priority = __builtin_ctz(own->classes.pfc),
		.size = largest_size(&converged->storage, FCOE_SIZE_MIN),
		.enodes = 1,
		.window = WINDOW,
	};
	int err = class_bench_check_ports(own, false);

	if (!err && converged->lan_bytes > own->bench.rig.ports->info.mtu + FCOE_FRAMING)
		err = fail(EXIT_USAGE, "--lan-size is more than the ports' MTU allows; lower it");
	err = err ?: session_open(&converged->session, &own->bench.rig, own->call, &config);
	err = err ?: steps_log_in(&converged->session);
	if (err)
		return err;
	converged->lan = own->bench.fitted.stack;
	take_addresses(converged, own->bench.rig.port_count);
	return 0;
}

static const struct frame_size *dress(struct class_bench *own, unsigned int priority)
{
	struct converged *converged = own->test->context;
	size_t size = own->size - own->bench.traffic->sizes.items;
	bool storage = own->classes.pfc & BIT(priority);

	own->bench.fitted.stack = storage ? converged->storage.stack : converged->lan;
	return storage ? &converged->storage.sizes.items[size] : &converged->lan_size;
}

/* Fibre Channel recovers from frames out of order only by a time-out of seconds. */
static void judge(const struct class_bench *own, const struct class_tally *tally,
		  unsigned int priority)
{
	const struct dctest_counters *counters = &tally->delivery.counters;
	uint64_t reordered = counters->reordered + counters->too_late;

	if (reordered)
		class_bench_check(own, VERDICT_FAILED, priority, 0,
				  "has %" PRIu64 " storage frames out of order", reordered);
	else if (counters->received)
		class_bench_check(own, VERDICT_PASSED, priority, 0,
				  "keeps storage frames in order");
}

static void log_out(struct class_bench *own)
{
	struct converged *converged = own->test->context;
	struct session *session = &converged->session;

	if (session->enodes.cleared.count)
		result_add_check(own->call->result, VERDICT_FAILED, "%s under load",
				 session->enodes.cleared.first);
	if (session->rig)
		session_check_malformed(session);
	session_close(session);
	free(converged->ports);
	free(converged->vlans);
}

static int check_options(const struct invocation *call)
{
	const struct traffic_options *traffic = options_get(call->options, &traffic_group);
	enum fcoe_role role;
	int err = session_choose_role(call, &role);

	if (err)
		return err;
	if (role == ROLE_FCF)
		return fail(EXIT_USAGE,
			    "a forwarder alone sends no data; give --role enode or both");
	if (traffic->stack.dscp.set || options_given(call->options, "address"))
		return fail(EXIT_USAGE, "FCoE is not IP; leave out --dscp and --address");
	if (traffic->stack.protocol == PROTOCOL_FCOE)
		return fail(EXIT_USAGE, "--protocol is that of the LAN classes; leave it out");
	return 0;
}

static int fit_storage(struct traffic_options *storage, const struct invocation *call)
{
	struct traffic_options asked = *(const struct traffic_options *)options_get(call->options,
										    &traffic_group);

	asked.stack = (struct stack_options){ .priority.set = true, .protocol = PROTOCOL_FCOE };
	return traffic_options_fit(storage, &asked, true, call->result);
}

static int run(const struct invocation *call)
{
	struct converged converged = { .options = options_get(call->options, &converged_group) };
	const struct class_test test = {
		.fan_in = true,
		.mixed_sizes = true,
		.prepare = log_in,
		.measure = lossless_measure,
		.dress = dress,
		.judge = judge,
		.finish = log_out,
		.context = &converged,
	};
	struct dcb_classes classes;
	int err = check_options(call) ?: classes_from_options(&classes, call->options, 0);

	err = err ?: fit_storage(&converged.storage, call);
	if (err)
		return err;
	converged.lan_bytes = converged.options->lan_size;
	converged.lan_size = (struct frame_size){ .sizes = &converged.lan_bytes, .count = 1 };
	err = class_bench_run(call, &classes, &test);
	traffic_options_release(&converged.storage);
	return err;
}

static const struct layout layout = {
	.title = "FCoE on a converged link",
	.rows = lossless_columns,
	.summary = bench_summary_columns,
	.table = STRINGS("frame_size", "priority", "pfc", "offered_fps", "rx_frames", "lost",
			 "reordered", "duplicated", "corrupted", "tester_dropped",
			 "rx_pause_frames", "rx_link_pause_frames", "latency_mean_ns",
			 "latency_max_ns", "jitter_ns"),
	.identity = STRINGS("scenario", "frame_size", "priority"),
	.charts = CHARTS(BAR_CHART("Intended, offered and forwarded", "intended_fps", "offered_fps",
				   "forwarding_fps")),
};

static const struct command converged_command = {
	.name = "fcoe converged",
	.group = GROUP_DCB,
	.summary = "Check that storage traffic beside LAN traffic is neither lost nor reordered",
	.description =
		"Every port logs in to the fabric, and then all send FCoE and LAN frames to the last, obeying the device's pauses. With --role both the device is only a bridge, and the last port is the forwarder.",
	.examples = STRINGS("dctest fcoe converged --ports eth1,eth2,eth3",
			    "dctest fcoe converged --ports eth1,eth2,eth3 --role both --lossy 0,5"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&fabric_group, &converged_group, &lossy_group, &lossless_group,
				 BENCH_GROUPS),
	.defaults = STRINGS("size=2180", "flows=1", "priority=3", "duration=2s", "verify=true"),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(converged_command);
