// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "fcoe/serve.h"
#include "util/error.h"

#define ROWS_MAX FCF_LOGINS_MAX

struct serving {
	struct session session; /* first, since it is the forwarder's context */
	uint64_t ended;
	struct complaints expired;
};

static const struct column columns[] = {
	COLUMN("port", "Port", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("enode_mac", "ENode", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("login", "Login", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("wwpn", "WWPN", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("wwnn", "WWNN", UNIT_TEXT, 0),
	COLUMN("fcid", "FCID", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("mac", "MAC", UNIT_TEXT, 0),
	COLUMN("logged_in_ns", "Lasted", UNIT_NS, COLUMN_SHOW),
	COLUMN("keep_alives", "Keep-alives", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("longest_silence_ns", "Longest silence", UNIT_NS, COLUMN_SHOW),
	COLUMN("port_keep_alives", "Port keep-alives", UNIT_COUNT, 0),
	COLUMN("ended_by", "Ended by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("symbolic_name", "Name", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

static const struct column summary_columns[] = {
	COLUMN("rx_vlan_requests", "VLAN requests", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("rx_solicitations", "Solicitations", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("tx_advertisements", "Advertisements", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("logins", "Logins", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("tx_rejects", "Rejects", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("rx_keep_alives", "Keep-alives", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("logouts", "Logouts", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("tx_clears", "Links cleared", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("malformed_frames", "Malformed frames", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	{}
};

const struct layout serve_layout = { .test = "logins",
				     .rows = columns,
				     .summary = summary_columns };

static void report_login(void *context, const struct fcf_login *login, enum fcf_ending ending,
			 uint64_t now_ns)
{
	static const char *const endings[] = { "logout", "another login", "expiry", "port expiry",
					       "end of test" };
	const struct fcf_enode *enode = login->enode;
	struct serving *serving = context;
	struct rig *rig = serving->session.rig;
	double silence_ns =
		(double)now_ns -
		(double)(ending == FCF_PORT_EXPIRED ? login->alive : enode->alive).last_ns;
	struct row *row;

	if (ending == FCF_ENODE_EXPIRED || ending == FCF_PORT_EXPIRED)
		complain(&serving->expired, "%s sent no %s keep-alive for %s, and was cleared",
			 fc_name_text(login->id.name).text,
			 ending == FCF_PORT_EXPIRED ? "port" : "ENode",
			 human(silence_ns, UNIT_NS).text);
	if (serving->ended++ >= ROWS_MAX) {
		result_add_departure(rig->result, "Only the first %d logins are listed", ROWS_MAX);
		return;
	}

	row = result_add_row(rig->result);
	row_set_text(row, "port", rig->ports[enode->port].info.name);
	row_set_text(row, "enode_mac", fc_mac_text(enode->mac).text);
	row_set_text(row, "login", login->by_fdisc ? "FDISC" : "FLOGI");
	row_set_text(row, "wwpn", fc_name_text(login->id.name).text);
	row_set_text(row, "wwnn", fc_name_text(login->node_name).text);
	row_set_text(row, "fcid", fc_id_text(login->id.fcid).text);
	row_set_text(row, "mac", fc_mac_text(login->id.mac).text);
	row_set_double(row, "logged_in_ns", (double)now_ns - (double)login->start_ns);
	row_set_u64(row, "keep_alives", enode->alive.count);
	row_set_double(row, "longest_silence_ns",
		       fmax((double)enode->alive.longest_gap_ns,
			    (double)now_ns - (double)enode->alive.last_ns));
	row_set_u64(row, "port_keep_alives", login->alive.count);
	row_set_text(row, "ended_by", endings[ending]);
	row_set_text(row, "symbolic_name", *login->symbolic_name ? login->symbolic_name : NULL);
}

static void report_counts(struct row *summary, const struct fcf *fcf)
{
	row_set_u64(summary, "rx_vlan_requests", fcf->counts.vlan_requests);
	row_set_u64(summary, "rx_solicitations", fcf->counts.solicitations);
	row_set_u64(summary, "tx_advertisements", fcf->counts.advertisements);
	row_set_u64(summary, "logins", fcf->counts.logins);
	row_set_u64(summary, "tx_rejects", fcf->counts.rejects);
	row_set_u64(summary, "rx_keep_alives", fcf->counts.keep_alives);
	row_set_u64(summary, "logouts", fcf->counts.logouts);
	row_set_u64(summary, "tx_clears", fcf->counts.clears);
	row_set_u64(summary, "malformed_frames", fcf->malformed.count);
}

static void judge(const struct serving *serving, unsigned int logouts, uint64_t duration_ns)
{
	const struct fcf *fcf = &serving->session.fcf;
	struct result *result = serving->session.rig->result;

	if (!fcf->counts.logins)
		result_add_check(result, VERDICT_INCONCLUSIVE,
				 "sent %" PRIu64
				 " advertisements in %s, and awaited %s in vain; %s",
				 fcf->counts.advertisements,
				 human((double)duration_ns, UNIT_NS).text,
				 fcf->counts.solicitations ? "a valid FLOGI" : "a solicitation",
				 fcf->ignored.count ? fcf->ignored.first
						    : "check the initiator's link, VLAN and MTU");
	else if (fcf->counts.logouts < logouts)
		result_add_check(result, VERDICT_FAILED,
				 "awaited %u logouts for %s, and %" PRIu64 " came", logouts,
				 human((double)duration_ns, UNIT_NS).text, fcf->counts.logouts);
	else if (!serving->expired.count)
		result_add_check(result, VERDICT_PASSED, "no login expired");
}

static int serve(struct session *session, uint64_t duration_ns, unsigned int logouts)
{
	const struct fcf *fcf = &session->fcf;
	struct rig *rig = session->rig;
	uint64_t until_ns = rig_now(rig) + duration_ns;
	int wake = 0;

	if (fcf->config.vlan)
		note("the forwarder is ready, on VLAN %u", fcf->config.vlan);
	else
		note("the forwarder is ready, untagged");
	rig_set_time_left(rig, duration_ns);
	while (wake >= 0 && rig_now(rig) < until_ns &&
	       (!logouts || fcf->counts.logouts < logouts)) {
		rig_set_status(rig, "%u logged in", fcf->active);
		wake = rig_wait(rig, until_ns);
	}
	return wake < 0 ? wake : 0;
}

int serve_run(struct rig *rig, const struct invocation *call, struct session_config config,
	      uint64_t duration_ns, unsigned int logouts)
{
	struct serving serving = {};
	int err;

	config.ended = report_login;
	err = session_open(&serving.session, rig, call, &config)
		      ?: serve(&serving.session, duration_ns, logouts);
	session_close(&serving.session);
	report_counts(result_summary(rig->result), &serving.session.fcf);
	session_check_malformed(&serving.session);
	if (serving.expired.count)
		result_add_check(rig->result, VERDICT_FAILED, "%s", serving.expired.first);
	if (!err)
		judge(&serving, logouts, duration_ns);
	return err;
}
