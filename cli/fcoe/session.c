// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "bench/rig_needs.h"
#include "fcoe/session.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/error.h"

#define USUAL_VLAN 1002
/* With both ends its own, there is no need to wait 8 s. Linux takes no less than this. */
#define OWN_PERIOD_NS (500 * NSEC_PER_MSEC)
#define NAME_DIGITS   16

/* Sixteen hexadecimal digits, with any colons or hyphens, or after 0x. */
static int parse_name(const struct option_spec *spec, const char *text, void *value)
{
	const char *next = text + (strncasecmp(text, "0x", 2) ? 0 : 2);
	char digits[NAME_DIGITS + 1] = "";
	size_t count = 0;

	for (; *next; next++) {
		if (isxdigit((unsigned char)*next) && count < NAME_DIGITS)
			digits[count++] = *next;
		else if (*next != ':' && *next != '-')
			break;
	}
	if (*next || count < NAME_DIGITS || *digits == '0')
		return fail(EXIT_USAGE, "'%s' is not a WWN, such as 20:00:00:25:b5:00:00:01", text);
	*(uint64_t *)value = strtoull(digits, NULL, 16);
	return 0;
}

static const struct option_type option_name = {
	.size = sizeof(uint64_t),
	.placeholder = "WWN",
	.parse = parse_name,
};

#define FIELD(member) OPTION_FIELD(struct fabric_options, member)

static const struct option_spec specs[] = {
	{ .name = "role",
	  .type = &option_choice,
	  FIELD(role),
	  .choices = STRINGS("enode", "fcf", "both"),
	  .help = "ENodes (the default with named ports), a forwarder, or ENodes and a forwarder on the last port" },
	{ .name = "wwpn",
	  .type = &option_name,
	  FIELD(port_name),
	  .help = "Static name of the first port; the others count up from it" },
	{ .name = "wwnn",
	  .type = &option_name,
	  FIELD(node_name),
	  .help = "Static name of the first ENode" },
	{ .name = "timeout",
	  .type = &option_duration,
	  FIELD(timeout_ns),
	  .initial = "2s",
	  .min = NSEC_PER_MSEC,
	  .max = 60 * NSEC_PER_SEC,
	  .help = "How long an ENode waits for an answer, in each of three tries" },
	{ .name = "period",
	  .type = &option_duration,
	  FIELD(period_ns),
	  .min = ENODE_PERIOD_MIN_NS,
	  .max = FIP_PORT_PERIOD_NS,
	  .help = "The forwarder's keep-alive period: 8s, or 500ms with --role both" },
	{ .name = "fc-map",
	  .type = &option_uint,
	  FIELD(map),
	  .initial = "0x0efc00",
	  .min = FC_MAP_DEFAULT,
	  .max = FC_MAP_DEFAULT + UINT8_MAX,
	  .help = "The first half of the MAC addresses that the forwarder grants" },
	{ .name = "max-logins",
	  .type = &option_uint,
	  FIELD(logins_max),
	  .initial = "65535",
	  .min = 1,
	  .max = FCF_LOGINS_MAX,
	  .help = "How many the forwarder holds before it rejects more" },
	{}
};

const struct option_group fabric_group = OPTION_GROUP("Fabric", struct fabric_options, specs);

static enum fcoe_role role_of(const struct invocation *call)
{
	const struct fabric_options *options = options_get(call->options, &fabric_group);

	return port_options_builtin(options_get(call->options, &port_group)) ? ROLE_BOTH
									     : options->role;
}

int session_choose_role(const struct invocation *call, enum fcoe_role *role)
{
	static const char *const of_forwarder[] = { "period", "fc-map", "max-logins" };
	const struct fabric_options *options = options_get(call->options, &fabric_group);

	*role = role_of(call);
	if (options_given(call->options, "role") && options->role != *role)
		return fail(EXIT_USAGE, "that --role needs a peer; name its port with --ports");
	for (size_t i = 0; *role == ROLE_ENODE && i < ARRAY_SIZE(of_forwarder); i++) {
		if (options_given(call->options, of_forwarder[i]))
			return fail(EXIT_USAGE,
				    "--%s belongs to the forwarder; leave it out, or give --role",
				    of_forwarder[i]);
	}
	return *role == ROLE_BOTH
		       ? rig_need_ports(call, 2, "one for ENodes and the last for the forwarder")
		       : 0;
}

static int send_frame(void *context, unsigned int port, struct packet_builder *frame)
{
	const struct session *session = context;

	return packet_send(frame, session->rig->tester, port);
}

static int run_timers(void *context, uint64_t now_ns)
{
	struct session *session = context;
	uint64_t fcf_ns = session->fcf_macs ? fcf_tick(&session->fcf, now_ns) : UINT64_MAX;
	uint64_t enode_ns = session->enode_macs ? enodes_tick(&session->enodes, now_ns)
						: UINT64_MAX;
	int err = session->enodes.error;

	session->subscriber.due_ns = fcf_ns < enode_ns ? fcf_ns : enode_ns;
	if (!err)
		return 0;
	return fail(EXIT_UNMEASURED, "cannot send on %s: %s; check its link",
		    session->rig->ports[session->enodes.error_port].info.name, strerror(-err));
}

static void take_frame(void *context, const struct dctest_frame *frame)
{
	struct session *session = context;

	if (session->fcf_macs)
		fcf_receive(&session->fcf, frame);
	if (!session->enode_macs)
		return;
	enodes_receive(&session->enodes, frame);
	/* Answers free the window, and may bring a period. */
	session->subscriber.due_ns = 1;
}

/* Of the ports from @first up to @end, and 0 for the others. */
static uint64_t *list_macs(const struct rig *rig, unsigned int first, unsigned int end)
{
	uint64_t *macs = xcalloc(rig->port_count, sizeof(*macs));

	for (unsigned int i = first; i < end; i++)
		macs[i] = packet_number(rig->ports[i].info.mac, ETH_ALEN);
	return macs;
}

static void start_forwarder(struct session *session, const struct session_config *config)
{
	const struct fabric_options *options = &session->options;
	unsigned int count = session->rig->port_count;
	bool alone = options->role == ROLE_FCF;
	uint64_t period_ns = options->period_ns ?: alone ? FIP_PERIOD_NS : OWN_PERIOD_NS;

	session->fcf_macs = list_macs(session->rig, alone ? 0 : count - 1, count);
	fcf_init(&session->fcf, &(struct fcf_config){
					.wire = { send_frame, session },
					.macs = session->fcf_macs,
					.port_count = count,
					.vlan = config->vlan.set ? config->vlan.value : USUAL_VLAN,
					.priority = config->priority,
					.map = options->map,
					.period_ns = period_ns - period_ns % NSEC_PER_MSEC,
					.logins_max = options->logins_max,
					.ended = config->ended,
				});
}

static int start_enodes(struct session *session, const struct session_config *config)
{
	const struct fabric_options *options = &session->options;
	unsigned int count = session->rig->port_count - (options->role == ROLE_BOTH);
	uint64_t logins = (uint64_t)count * config->enodes * (1 + config->fdiscs);

	if (logins > FCF_LOGINS_MAX)
		return fail(EXIT_USAGE,
			    "%" PRIu64 " logins are more than %d; lower --enodes or --fdisc",
			    logins, FCF_LOGINS_MAX);
	session->enode_macs = list_macs(session->rig, 0, count);
	enodes_init(&session->enodes, &(struct enodes_config){
					      .wire = { send_frame, session },
					      .macs = session->enode_macs,
					      .port_count = count,
					      .per_port = config->enodes,
					      .fdiscs = config->fdiscs,
					      .vlan = config->vlan.value,
					      .priority = config->priority,
					      .size = config->size - FCOE_FRAMING,
					      .window = config->window,
					      .timeout_ns = options->timeout_ns,
				      });
	enodes_set_names(&session->enodes, options->node_name, options->port_name);
	return 0;
}

int session_open(struct session *session, struct rig *rig, const struct invocation *call,
		 const struct session_config *config)
{
	int err = 0;

	*session = (struct session){
		.rig = rig,
		.options = *(const struct fabric_options *)options_get(call->options,
								       &fabric_group),
		.discovers_vlan = !config->vlan.set,
		.subscriber = { take_frame, run_timers, session, .due_ns = 1 },
	};
	session->options.role = role_of(call);
	if (session->options.role != ROLE_ENODE)
		start_forwarder(session, config);
	if (session->options.role != ROLE_FCF)
		err = start_enodes(session, config);
	return err ?: rig_subscribe(rig, &session->subscriber);
}

int session_ask(struct session *session, enum enode_request request, bool firsts)
{
	struct enodes *enodes = &session->enodes;

	enodes_ask(enodes, request, firsts);
	for (;;) {
		int err = run_timers(session, rig_now(session->rig));

		if (err || !enodes_busy(enodes))
			return err;
		err = rig_wait(session->rig, session->subscriber.due_ns);
		if (err < 0)
			return err;
	}
}

void session_check_malformed(const struct session *session)
{
	const struct complaints *of_enodes = &session->enodes.malformed;
	const struct complaints *of_fcf = &session->fcf.malformed;
	uint64_t count = of_enodes->count + of_fcf->count;

	if (count)
		result_add_check(session->rig->result, VERDICT_FAILED,
				 "malformed %s (%" PRIu64 " malformed in all)",
				 (of_enodes->count ? of_enodes : of_fcf)->first, count);
}

void session_close(struct session *session)
{
	struct rig *rig = session->rig;

	if (!rig)
		return;
	if (session->enode_macs) {
		rig->winding_down = true;
		session_ask(session, ASK_LOGO, false);
		enodes_release(&session->enodes);
	}
	if (session->fcf_macs)
		fcf_stop(&session->fcf, rig_now(rig));
	rig_unsubscribe(rig, &session->subscriber);
	free(session->enode_macs);
	free(session->fcf_macs);
}
