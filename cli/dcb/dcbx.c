// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "capture/recording.h"
#include "dcb/classes.h"
#include "dcb/dcbx_options.h"
#include "dcb/dcbx_report.h"
#include "options/common.h"
#include "util/error.h"

enum role {
	ROLE_LISTEN,
	ROLE_WILLING,
	ROLE_UNWILLING,
};

struct dcbx_options {
	enum role role;
	const char *path;
	uint64_t timeout_ns;
	uint64_t duration_ns;
};

#define FIELD(member) OPTION_FIELD(struct dcbx_options, member)

static const struct option_spec specs[] = {
	{ .name = "role",
	  .type = &option_choice,
	  FIELD(role),
	  .choices = STRINGS("listen", "willing", "unwilling"),
	  .initial = "listen",
	  .help = "Send nothing, take the peer's settings as a host does, or offer one's own" },
	{ .name = "read",
	  .type = &option_string,
	  FIELD(path),
	  .placeholder = "FILE",
	  .help = "Decode a pcap or pcapng file, in place of ports" },
	{ .name = "timeout",
	  .type = &option_duration,
	  FIELD(timeout_ns),
	  .initial = DCBX_TIMEOUT,
	  .min = NSEC_PER_MSEC,
	  .max = DCBX_WAIT_MAX_NS,
	  .help = "The longest wait for an outcome" },
	{ .name = "duration",
	  .type = &option_duration,
	  FIELD(duration_ns),
	  .min = NSEC_PER_MSEC,
	  .max = DCBX_WAIT_MAX_NS,
	  .help = "Go on for this long, whatever the outcome" },
	{}
};

static const struct option_group dcbx_group = OPTION_GROUP("DCBX", struct dcbx_options, specs);

static int refuse_group(const struct invocation *call, const struct option_group *group,
			const char *but, const char *reason)
{
	for (const struct option_spec *spec = group->specs; spec->name; spec++) {
		if (options_given(call->options, spec->name) && strcmp(spec->name, but))
			return fail(EXIT_USAGE, "--%s %s", spec->name, reason);
	}
	return 0;
}

static void summarize(struct result *result, size_t peers, uint64_t faulty_frames)
{
	row_set_u64(result_summary(result), "peers", peers);
	row_set_u64(result_summary(result), "faulty_frames", faulty_frames);
}

struct reading {
	struct dcbx_link link;
	uint64_t now_ns;
	size_t cut_frames;
};

static int read_frame(void *context, const struct scanned_frame *frame)
{
	struct reading *reading = context;

	if (frame->time_ns > reading->now_ns)
		reading->now_ns = frame->time_ns;
	if (frame->length < frame->full_length)
		reading->cut_frames += lldp_is_frame(frame->data, frame->length);
	else
		dcbx_link_hear(&reading->link, frame->data, frame->length, reading->now_ns);
	return 0;
}

static int read_capture(const struct invocation *call, const char *path)
{
	const char *reason = "does not go with --read; leave one out";
	const struct port_options *ports = options_get(call->options, &port_group);
	struct reading reading = {};
	struct dcbx_link *link = &reading.link;
	int err;

	/* DCTEST_PORTS may be set for the sake of other commands. */
	if (ports->ports.count && !getenv("DCTEST_PORTS"))
		return fail(EXIT_USAGE, "--ports %s", reason);
	err = refuse_group(call, &dcbx_group, "read", reason)
		      ?: refuse_group(call, &dcbx_tables_group, "", reason);
	if (err)
		return err;

	err = recording_scan(path, read_frame, &reading);
	dcbx_report_rows(call->result, link, NULL);
	dcbx_report_checks(call->result, link, path);
	summarize(call->result, link->peer_count, link->faulty_frames);
	if (reading.cut_frames)
		result_add_check(
			call->result, VERDICT_INCONCLUSIVE,
			"%s: the capture has cut %zu of its LLDP frames short; capture again with no snapshot length",
			path, reading.cut_frames);
	else if (!err && !link->peer_count && !link->faults.count)
		err = fail(EXIT_UNMEASURED, "%s holds no LLDP frames; choose another file", path);
	dcbx_link_release(link);
	return err;
}

/* Fails if every port is silent. */
static int report_ports(const struct dcbx_agent *agents, uint64_t waited_ns)
{
	const struct rig *rig = agents->rig;
	uint64_t faulty_frames = 0;
	bool heard = false;
	size_t peers = 0;
	int err = 0;

	for (unsigned int i = 0; i < rig->port_count; i++) {
		const struct dcbx_link *link = &agents[i].link;

		dcbx_report_rows(rig->result, link, rig->ports[i].info.name);
		dcbx_report_checks(rig->result, link, rig->ports[i].info.name);
		peers += link->peer_count;
		faulty_frames += link->faulty_frames;
		heard |= link->peer_count || link->faults.count;
	}
	summarize(rig->result, peers, faulty_frames);

	for (unsigned int i = 0; i < rig->port_count; i++) {
		char *text;

		if (agents[i].link.peer_count)
			continue;
		text = dcbx_silence_text(&agents[i].link, rig->ports[i].info.name, waited_ns);
		if (heard || rig->port_count > 1)
			result_add_check(rig->result, VERDICT_INCONCLUSIVE, "%s", text);
		if (!heard)
			err = fail(EXIT_UNMEASURED, "%s", text);
		free(text);
	}
	return err;
}

static int converse(struct rig *rig, const struct dcbx_options *options,
		    const struct dcbx_config *config, const struct dcbx_config *far_end)
{
	uint64_t limit_ns = options->duration_ns ?: options->timeout_ns, start_ns = rig_now(rig);
	struct dcbx_agent *agents;
	int err, silence;

	err = dcbx_agents_start(&agents, rig, config);
	if (err)
		return err;
	if (far_end)
		agents[1].config = *far_end;

	rig_set_time_left(rig, limit_ns);
	if (options->duration_ns)
		err = rig_sleep(rig, limit_ns);
	else
		err = dcbx_agents_wait(agents, limit_ns, far_end ? 0 : DCBX_SETTLE_NS);
	silence = report_ports(agents, err ? rig_now(rig) - start_ns : limit_ns);
	dcbx_agents_stop(agents);
	return err ?: silence;
}

/* The built-in cable has the options at one end, and the opposite role at the other. */
static struct dcbx_config far_end_of(const struct dcbx_config *near)
{
	bool willing = !near->wanted.features[DCBX_PFC].willing;
	struct dcbx_config far = dcbx_config_plain(willing);

	if (!willing)
		dcbx_config_offer(&far, DCBX_USUAL_PFC);
	far.dialect = near->dialect;
	return far;
}

static int run_dcbx(const struct invocation *call)
{
	const struct dcbx_options *options = options_get(call->options, &dcbx_group);
	bool builtin = port_options_builtin(options_get(call->options, &port_group));
	bool listens = options->role == ROLE_LISTEN &&
		       (!builtin || options_given(call->options, "role"));
	const struct rig_config ports = {
		.builtin_cable = true,
		.role = listens ? DCTEST_PORT_LISTEN : DCTEST_PORT_TEST,
		.only_ethertype = ETH_P_LLDP,
	};
	struct dcbx_config config = {}, far_end;
	struct rig rig;
	int err;

	if (options->path)
		return read_capture(call, options->path);
	if (options->duration_ns && options_given(call->options, "timeout"))
		return fail(EXIT_USAGE, "--duration does not go with --timeout; leave one out");
	if (listens && builtin)
		return fail(EXIT_USAGE, "nobody speaks on the built-in cable; name --ports");
	if (listens)
		err = refuse_group(
			call, &dcbx_tables_group, "",
			"says what to advertise; add --role willing or --role unwilling");
	else
		err = dcbx_config_from_options(&config, call->options,
					       options->role == ROLE_WILLING);
	err = err ?: rig_open(&rig, call, &ports);
	if (err)
		return err;

	far_end = far_end_of(&config);
	err = converse(&rig, options, &config, builtin ? &far_end : NULL);
	rig_close(&rig);
	return err;
}

static const struct command dcbx_command = {
	.name = "dcbx",
	.group = GROUP_DCB,
	.summary = "Listen to a DCBX peer, or negotiate with it",
	.description =
		"Shows the PFC, ETS and application tables of each peer, in IEEE 802.1Qaz or CEE 1.01. With a --role it acts as the other end, names each mismatch, and withdraws at the end. It never changes a NIC's own settings.\nWithout ports, two ends negotiate over the built-in cable.",
	.examples = STRINGS(
		"dctest dcbx --ports eth1 --expect 'pfc_priorities == 3'",
		"dctest dcbx --ports eth1 --role willing",
		"dctest dcbx --ports eth1 --role unwilling --dialect cee --pfc 3 --app fcoe:3",
		"dctest dcbx --read switch.pcap"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&dcbx_group, &dcbx_tables_group),
	.layout = &dcbx_layout,
	.run = run_dcbx,
};
COMMAND_REGISTER(dcbx_command);
