// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "fcoe/steps.h"
#include "util/alloc.h"
#include "util/error.h"

/* For forwarders that answer a solicitation later than the first, and may be preferred. */
#define GATHER_NS (100 * NSEC_PER_MSEC)
/* NAA 3 is for names that are assigned locally. The rest keeps two testers apart. */
#define STATIC_NODE_NAME (0x30dcULL << 48)
#define STATIC_PORT_NAME (0x31dcULL << 48)

#define TIME (COLUMN_SHOW | COLUMN_LOWER_IS_BETTER)

static const struct column login_columns[] = {
	COLUMN("port", "Port", UNIT_TEXT, 0), COLUMN("enode_mac", "ENode", UNIT_TEXT, 0),
	COLUMN("wwpn", "WWPN", UNIT_TEXT, 0), COLUMN("fcid", "FCID", UNIT_TEXT, 0),
	COLUMN("mac", "MAC", UNIT_TEXT, 0),   {}
};

static const struct column columns[] = {
	COLUMN("step", "Step", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("outcome", "Outcome", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("requests", "Requests", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("refused", "Refused", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN("unanswered", "Unanswered", UNIT_COUNT,
	       COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN("retries", "Retries", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN("time_min_ns", "Time min", UNIT_NS, TIME),
	COLUMN("time_mean_ns", "Time mean", UNIT_NS, TIME),
	COLUMN("time_max_ns", "Time max", UNIT_NS, TIME),
	COLUMN("detail", "Detail", UNIT_TEXT, 0),
	COLUMN_SUB_ROWS("granted", login_columns),
	{}
};

static const struct column summary_columns[] = {
	COLUMN("fcoe_vlan", "VLAN", UNIT_NONE, COLUMN_SHOW_IF_SET),
	COLUMN("fcf_mac", "Forwarder", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("switch_name", "Switch name", UNIT_TEXT, 0),
	COLUMN("fabric", "Fabric", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("fabric_map", "FC-MAP", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("keep_alive_period_ns", "Keep-alive period", UNIT_NS, COLUMN_SHOW_IF_SET),
	COLUMN("logins", "Logins", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("logins_per_s", "Login rate", UNIT_PER_SECOND,
	       COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN("login_time_max_ns", "Slowest login", UNIT_NS, COLUMN_LOWER_IS_BETTER),
	COLUMN("window", "Requests at a time", UNIT_COUNT, 0),
	COLUMN("login_capacity", "Login capacity", UNIT_COUNT,
	       COLUMN_SHOW_IF_SET | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

const struct layout steps_layout = {
	.title = "Steps of the login",
	.test = "steps",
	.rows = columns,
	.summary = summary_columns,
};

struct row *step_report(struct steps *steps, const char *step, enum verdict verdict,
			const struct series *times, char *detail)
{
	static const char *const outcomes[] = { "passed", "inconclusive", "failed" };
	struct result *result = steps->session->rig->result;
	struct row *row = result_add_row(result);

	row_set_text(row, "step", step);
	row_set_text(row, "outcome", outcomes[verdict]);
	row_set_text(row, "detail", detail);
	if (times && times->count) {
		row_set_double(row, "time_min_ns", times->min);
		row_set_double(row, "time_mean_ns", times->mean);
		row_set_double(row, "time_max_ns", times->max);
	}
	result_add_check(result, verdict, "%s: %s", step, detail);
	free(detail);
	return row;
}

/* @success is freed. */
static struct row *report_tally(struct steps *steps, const char *step, bool excused, char *success)
{
	const struct enode_tally *tally = &steps->session->enodes.tally;
	bool failed = tally->faults.count && !excused;
	struct row *row;

	row = step_report(steps, step, failed ? VERDICT_FAILED : VERDICT_PASSED, &tally->times,
			  tally->faults.count
				  ? xasprintf("%s; %u of %u succeeded", tally->faults.first,
					      tally->times.count, tally->asked)
				  : xstrdup(success));
	free(success);
	row_set_u64(row, "requests", tally->asked);
	row_set_u64(row, "refused", tally->refused);
	row_set_u64(row, "unanswered", tally->silent);
	row_set_u64(row, "retries", tally->retries);
	return row;
}

static int ask(struct session *session, enum enode_request request, bool firsts)
{
	static const char *const doings[] = { "discovering the VLAN", "soliciting", "logging in",
					      "logging in further ports", "logging out" };
	int err;

	rig_set_status(session->rig, "%s", doings[request]);
	err = session_ask(session, request, firsts);
	if (!err && request == ASK_FORWARDER)
		err = rig_sleep(session->rig, GATHER_NS);
	return err;
}

/* Where nobody has said anything at all, there is nothing to judge. */
static int check_heard(const struct session *session, enum enode_request request)
{
	const struct enodes *enodes = &session->enodes;
	const struct enode_tally *tally = &enodes->tally;

	if (tally->silent < tally->asked || enodes->malformed.count ||
	    (request == ASK_FORWARDER && session->discovers_vlan))
		return 0;
	return fail(EXIT_UNMEASURED, "no forwarder answers on %s: %s; %s",
		    session->rig->ports[0].info.name, tally->faults.first,
		    request == ASK_VLAN
			    ? "check that FCoE is on for the switch's port, or name its VLAN"
			    : "check the VLAN, and that the path carries frames of --size");
}

static void report_forwarder(const struct session *session)
{
	struct row *summary = result_summary(session->rig->result);
	const struct enode *enode = session->enodes.enodes;

	if (!enode->fcf.mac)
		return;
	if (enode->vlan)
		row_set_u64(summary, "fcoe_vlan", enode->vlan);
	row_set_text(summary, "fcf_mac", fc_mac_text(enode->fcf.mac).text);
	row_set_text(summary, "switch_name", fc_name_text(enode->fcf.name).text);
	row_set_text(summary, "fabric", fc_name_text(enode->fcf.fabric).text);
	row_set_text(summary, "fabric_map", fc_id_text(enode->fcf.map).text);
	if (enode->fcf.period_ns)
		row_set_u64(summary, "keep_alive_period_ns", enode->fcf.period_ns);
}

/* Returns 1 if the test cannot go on. */
static int discover(struct steps *steps)
{
	struct session *session = steps->session;
	const struct enodes *enodes = &session->enodes;
	int err;

	if (session->discovers_vlan) {
		err = ask(session, ASK_VLAN, false) ?: check_heard(session, ASK_VLAN);
		if (err)
			return err;
		report_tally(steps, "vlan", false,
			     xasprintf("FCoE is on VLAN %u", enodes->enodes->vlan));
		if (enodes->tally.faults.count)
			return 1;
	}
	err = ask(session, ASK_FORWARDER, false) ?: check_heard(session, ASK_FORWARDER);
	if (err)
		return err;
	report_tally(steps, "solicit", false,
		     xasprintf("%s is available, with frames of %u bytes",
			       fc_mac_text(enodes->enodes->fcf.mac).text,
			       enodes->config.size + FCOE_FRAMING));
	report_forwarder(session);
	return !!enodes->tally.faults.count;
}

static void list_granted(const struct session *session, struct row *row, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct vn_port *port = &session->enodes.ports[i];
		struct row *login;

		if (!port->logged_in)
			continue;
		login = row_add_sub_row(row, "granted");
		row_set_text(login, "port", session->rig->ports[port->enode->port].info.name);
		row_set_text(login, "enode_mac", fc_mac_text(port->enode->mac).text);
		row_set_text(login, "wwpn", fc_name_text(port->id.name).text);
		row_set_text(login, "fcid", fc_id_text(port->id.fcid).text);
		row_set_text(login, "mac", fc_mac_text(port->id.mac).text);
	}
}

static int log_in(struct steps *steps, enum enode_request request)
{
	const struct enodes *enodes = &steps->session->enodes;
	const struct enode_tally *tally = &enodes->tally;
	bool flogi = request == ASK_FLOGI, full;
	int err = ask(steps->session, request, false);
	struct row *row;

	if (err)
		return err;
	if (!tally->asked) {
		if (!steps->refused)
			step_report(
				steps, "fdisc", VERDICT_INCONCLUSIVE, NULL,
				xstrdup("not testable: the fabric does not offer NPIV; turn it on, or give --fdisc 0"));
		return 0;
	}
	steps->logins += tally->times.count;
	steps->login_ns += tally->times.count ? tally->last_ns - tally->first_ns : 0;
	steps->slowest_ns = fmax(steps->slowest_ns, tally->times.max);
	steps->refused |= tally->refused || tally->silent;
	full = steps->logins && tally->faults.count == tally->refused + tally->silent;
	row = report_tally(steps, flogi ? "flogi" : "fdisc", steps->capacity && full,
			   xasprintf("%u accepted", tally->asked));
	list_granted(steps->session, row, flogi ? 0 : enodes->count,
		     flogi ? enodes->count : enodes->port_count);
	return 0;
}

/* A rate that may be the window's, and a count that nobody refused, are lower bounds. */
static void report_logins(const struct steps *steps)
{
	const struct session *session = steps->session;
	struct row *summary = result_summary(session->rig->result);

	row_set_u64(summary, "logins", steps->logins);
	row_set_double(summary, "logins_per_s",
		       (double)steps->logins * NSEC_PER_SEC / (double)steps->login_ns);
	row_set_double(summary, "login_time_max_ns", steps->logins ? steps->slowest_ns : NAN);
	row_set_u64(summary, "window", session->enodes.config.window);
	if (session->options.role == ROLE_BOTH)
		result_add_departure(
			session->rig->result,
			"The forwarder is dctest's own, and so are its times and limits");
	if (!steps->capacity || !steps->logins)
		return;
	row_set_u64(summary, "login_capacity", steps->logins);
	row_set_text(summary, "limited_by", steps->refused ? "dut" : "tester");
}

static void check_macs(struct steps *steps)
{
	const struct enodes *enodes = &steps->session->enodes;
	struct complaints wrong = {};

	for (size_t i = 0; i < enodes->port_count; i++) {
		const struct vn_port *port = &enodes->ports[i];
		uint64_t mapped = fc_mapped_mac(port->enode->fcf.map, port->id.fcid);

		if (port->id.fcid && port->id.mac != mapped)
			complain(&wrong, "%s was granted %s, where FC-MAP and FCID make %s",
				 fc_id_text(port->id.fcid).text, fc_mac_text(port->id.mac).text,
				 fc_mac_text(mapped).text);
	}
	step_report(steps, "mac", wrong.count ? VERDICT_FAILED : VERDICT_PASSED, NULL,
		    xstrdup(wrong.count ? wrong.first : "each is the FC-MAP and then the FCID"));
}

/* Two fabrics may well grant the same. */
static int compare_ids(const void *left, const void *right)
{
	const struct vn_port *a = left, *b = right;
	const struct enode_choice *x = &a->enode->fcf, *y = &b->enode->fcf;

	return (int)a->id.fcid - (int)b->id.fcid ?: x->virtual_fabric - y->virtual_fabric ?:
		       (x->fabric > y->fabric) - (x->fabric < y->fabric);
}

static void check_ids(struct steps *steps)
{
	const struct enodes *enodes = &steps->session->enodes;
	struct vn_port *ports = xcalloc(enodes->port_count, sizeof(*ports));
	struct complaints shared = {};
	size_t count = 0;

	for (size_t i = 0; i < enodes->port_count; i++) {
		if (enodes->ports[i].id.fcid)
			ports[count++] = enodes->ports[i];
	}
	qsort(ports, count, sizeof(*ports), compare_ids);
	for (size_t i = 1; i < count; i++) {
		if (!compare_ids(&ports[i - 1], &ports[i]))
			complain(&shared, "%s was granted to both %s and %s",
				 fc_id_text(ports[i].id.fcid).text,
				 fc_name_text(ports[i - 1].id.name).text,
				 fc_name_text(ports[i].id.name).text);
	}
	free(ports);
	if (count > 1)
		step_report(steps, "fcid", shared.count ? VERDICT_FAILED : VERDICT_PASSED, NULL,
			    shared.count ? xstrdup(shared.first)
					 : xasprintf("all %zu differ", count));
}

static int log_out(struct steps *steps)
{
	const struct enodes *enodes = &steps->session->enodes;
	int err = ask(steps->session, ASK_LOGO, false);

	if (err)
		return err;
	if (enodes->tally.asked)
		report_tally(steps, "logo", false, xasprintf("%u accepted", enodes->tally.asked));
	else
		step_report(steps, "logo", VERDICT_INCONCLUSIVE, NULL,
			    xasprintf("no login was left, since %s", enodes->cleared.first));
	return 0;
}

static int try_static_names(struct steps *steps)
{
	struct session *session = steps->session;
	const struct fabric_options *options = &session->options;
	struct enodes *enodes = &session->enodes;
	uint64_t own = (enodes->enodes->mac & 0xffffff) << 16;
	struct row *row;
	int err;

	enodes_set_names(enodes, options->node_name ?: STATIC_NODE_NAME | own,
			 options->port_name ?: STATIC_PORT_NAME | own);
	err = ask(session, ASK_FLOGI, true);
	if (err)
		return err;
	row = report_tally(steps, "static-wwn", false,
			   xasprintf("%s accepted", fc_name_text(enodes->ports->id.name).text));
	list_granted(session, row, 0, enodes->config.port_count);
	err = ask(session, ASK_LOGO, true);
	enodes_set_names(enodes, options->node_name, options->port_name);
	return err;
}

static int try_expiry(struct steps *steps, bool of_port)
{
	int err = ask(steps->session, ASK_FLOGI, true);

	if (err)
		return err;
	if (!steps->session->enodes.tally.faults.count)
		return step_expiry(steps, of_port) ?: ask(steps->session, ASK_LOGO, true);
	report_tally(steps, of_port ? "port-expiry" : "expiry", false, NULL);
	return 0;
}

int steps_run(struct steps *steps)
{
	int err = discover(steps) ?: log_in(steps, ASK_FLOGI);

	if (!err && steps->logins && steps->session->enodes.config.fdiscs)
		err = log_in(steps, ASK_FDISC);
	if (err)
		return err < 0 ? err : 0;
	report_logins(steps);
	if (!steps->logins)
		return 0;
	check_macs(steps);
	check_ids(steps);

	if (steps->chosen & BIT(STEP_KEEP_ALIVE))
		err = step_keep_alive(steps);
	err = err ?: log_out(steps);
	if (!err && steps->chosen & BIT(STEP_STATIC_WWN))
		err = try_static_names(steps);
	if (!err && steps->chosen & BIT(STEP_EXPIRY))
		err = try_expiry(steps, false);
	if (!err && steps->chosen & BIT(STEP_PORT_EXPIRY))
		err = try_expiry(steps, true);
	return err;
}

int steps_log_in(struct session *session)
{
	const struct enodes *enodes = &session->enodes;

	for (enum enode_request request = session->discovers_vlan ? ASK_VLAN : ASK_FORWARDER;
	     request <= ASK_FLOGI; request++) {
		int err = ask(session, request, false);

		if (err)
			return err;
		if (enodes->tally.faults.count)
			return fail(EXIT_UNMEASURED, "cannot log in: %s; 'dctest fcoe' shows more",
				    enodes->tally.faults.first);
	}
	return 0;
}
