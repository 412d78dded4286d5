// SPDX-License-Identifier: GPL-2.0
/* The command "fcoe". */

#include "fcoe/read.h"
#include "fcoe/serve.h"
#include "fcoe/steps.h"
#include "util/error.h"

#define FDISCS_MAX     4095
#define NPIV_PORTS_MAX 255

struct fcoe_options {
	struct setting vlan;
	unsigned int priority;
	unsigned int size;

	OPTION_LIST(enum step) steps;
	unsigned int enodes;
	unsigned int fdiscs;
	unsigned int window;
	uint64_t hold_ns;
	bool capacity;

	uint64_t duration_ns;
	unsigned int logouts;

	const char *path;
	unsigned int rows;
};

#define FIELD(member) OPTION_FIELD(struct fcoe_options, member)

static const struct option_spec specs[] = {
	{ .name = "vlan",
	  .type = &option_setting,
	  FIELD(vlan),
	  .placeholder = "ID",
	  .min = 1,
	  .max = 4094,
	  .choices = STRINGS("none"),
	  .help = "FCoE's VLAN, or 'none'; by default ENodes discover it and a forwarder has 1002" },
	{ .name = "priority",
	  .type = &option_uint,
	  FIELD(priority),
	  .initial = "3",
	  .max = 7,
	  .help = "Priority in the VLAN tags" },
	{ .name = "size",
	  .type = &option_uint,
	  FIELD(size),
	  .initial = "2180",
	  .min = FCOE_SIZE_MIN,
	  .max = FCOE_SIZE_MAX,
	  .help = "The largest FCoE frame, with tag and FCS" },
	{ .name = "enodes",
	  .type = &option_uint,
	  FIELD(enodes),
	  .initial = "1",
	  .min = 1,
	  .max = FCF_LOGINS_MAX,
	  .help = "ENodes on each port" },
	{ .name = "fdisc",
	  .type = &option_uint,
	  FIELD(fdiscs),
	  .initial = "1",
	  .max = FDISCS_MAX,
	  .help = "Further ports that each ENode logs in (NPIV)" },
	{ .name = "window",
	  .type = &option_uint,
	  FIELD(window),
	  .initial = "16",
	  .min = 1,
	  .max = 256,
	  .help = "Requests that await an answer at a time" },
	{ .name = "steps",
	  .type = &option_choice,
	  .flags = OPTION_COMMAS,
	  FIELD(steps),
	  .initial = "keep-alive,static-wwn,expiry",
	  .choices = STRINGS("keep-alive", "static-wwn", "expiry", "port-expiry", "none"),
	  .help = "What is tested besides discovery, login and logout" },
	{ .name = "hold",
	  .type = &option_duration,
	  FIELD(hold_ns),
	  .max = 86400 * NSEC_PER_SEC,
	  .help = "How long the logins are kept alive, if more than three periods" },
	{ .name = "capacity",
	  .type = &option_flag,
	  FIELD(capacity),
	  .help = "Log in until the fabric refuses; implies --fdisc 255 and --steps none" },
	{ .name = "duration",
	  .type = &option_duration,
	  FIELD(duration_ns),
	  .initial = "60s",
	  .min = 1,
	  .max = 30 * 86400 * NSEC_PER_SEC,
	  .help = "How long --role fcf serves" },
	{ .name = "logouts",
	  .type = &option_uint,
	  FIELD(logouts),
	  .min = 1,
	  .help = "--role fcf ends after so many, and fails with fewer" },
	{ .name = "read",
	  .type = &option_string,
	  FIELD(path),
	  .placeholder = "FILE",
	  .help = "Decode and check a capture, and send nothing" },
	{ .name = "rows",
	  .type = &option_uint,
	  FIELD(rows),
	  .initial = "10000",
	  .max = 100000,
	  .help = "The most frames that --read lists" },
	{}
};

static const struct option_group fcoe_group = OPTION_GROUP("FCoE", struct fcoe_options, specs);

#define OF_ENODES \
	"enodes", "fdisc", "window", "steps", "hold", "capacity", "wwpn", "wwnn", "timeout"
#define OF_SERVING "duration", "logouts"

static int refuse(const struct invocation *call, const char *mode, const char *const *names)
{
	for (; *names; names++) {
		if (options_given(call->options, *names))
			return fail(EXIT_USAGE, "--%s does not apply to %s; leave it out", *names,
				    mode);
	}
	return 0;
}

static int test_forwarder(struct rig *rig, const struct invocation *call,
			  struct session_config config)
{
	const struct fcoe_options *options = options_get(call->options, &fcoe_group);
	bool has_steps = !options->capacity || options_given(call->options, "steps");
	struct session session;
	struct steps steps = { &session, .capacity = options->capacity,
			       .hold_ns = options->hold_ns };
	int err;

	for (size_t i = 0; has_steps && i < options->steps.count; i++)
		steps.chosen |= BIT(options->steps.items[i]);
	if (options->hold_ns)
		steps.chosen |= BIT(STEP_KEEP_ALIVE);
	if (options->capacity && !options_given(call->options, "fdisc"))
		config.fdiscs = NPIV_PORTS_MAX;

	result_begin_section(call->result, &steps_layout);
	err = session_open(&session, rig, call, &config) ?: steps_run(&steps);
	session_check_malformed(&session);
	session_close(&session);
	return err;
}

static int run_on_ports(const struct invocation *call)
{
	const struct fcoe_options *options = options_get(call->options, &fcoe_group);
	struct session_config config = {
		.vlan = { options_given(call->options, "vlan"), options->vlan.value },
		.priority = options->priority,
		.size = options->size,
		.enodes = options->enodes,
		.fdiscs = options->fdiscs,
		.window = options->window,
	};
	enum fcoe_role role;
	struct rig rig;
	int err = session_choose_role(call, &role);

	if (!err && role == ROLE_FCF)
		err = refuse(call, "a forwarder", STRINGS(OF_ENODES, "rows"));
	else if (!err)
		err = refuse(call, "ENodes", STRINGS(OF_SERVING, "rows"));
	err = err
		      ?: rig_open(&rig, call,
				  &(struct rig_config){ .builtin_cable = true,
							.mtu = options->size - FCOE_FRAMING });
	if (err)
		return err;

	if (role == ROLE_FCF) {
		result_begin_section(call->result, &serve_layout);
		err = serve_run(&rig, call, config, options->duration_ns, options->logouts);
	} else {
		err = test_forwarder(&rig, call, config);
	}
	rig_close(&rig);
	return err;
}

static int run(const struct invocation *call)
{
	const struct fcoe_options *options = options_get(call->options, &fcoe_group);

	if (!options->path)
		return run_on_ports(call);
	result_begin_section(call->result, &read_layout);
	return refuse(call, "--read",
		      STRINGS(OF_ENODES, OF_SERVING, "role", "vlan", "priority", "size", "period",
			      "fc-map", "max-logins"))
		       ?: read_run(call->result, options->path, options->rows);
}

static const struct layout layout = {
	.title = "FCoE",
	.sections = (const struct layout *const[]){ &steps_layout, &serve_layout, &read_layout,
						    NULL },
};

static const struct command fcoe_command = {
	.name = "fcoe",
	.group = GROUP_DCB,
	.summary = "Log in to an FCoE fabric, act as its forwarder, or decode a capture",
	.description =
		"ENodes discover the VLAN and a forwarder, log in, keep their links alive, log out, and let a link expire. Each step is a check with its timing. Without ports they do so against dctest's own forwarder, over a cable.",
	.examples = STRINGS("dctest fcoe --ports eth1",
			    "dctest fcoe --ports eth1 --enodes 16 --capacity",
			    "dctest fcoe --ports eth1 --role fcf --vlan 1002 --duration 5min",
			    "dctest fcoe --read fabric.pcap"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&fcoe_group, &fabric_group),
	.layout = &layout,
	.run = run,
};
COMMAND_REGISTER(fcoe_command);
