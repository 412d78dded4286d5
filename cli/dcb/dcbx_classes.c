// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "dcb/dcbx_agent.h"
#include "dcb/dcbx_classes.h"
#include "dcb/dcbx_report.h"
#include "util/error.h"

static const char *port_name(const struct dcbx_agent *agent)
{
	return agent->rig->ports[agent->port].info.name;
}

static const struct dcbx_tables *device_tables(const struct dcbx_agent *agent)
{
	return dcbx_peer_tables(dcbx_link_partner(&agent->link));
}

static int check_agreed(const struct dcbx_agent *agent, uint64_t timeout_ns)
{
	const struct dcbx_peer *peer = dcbx_link_partner(&agent->link);
	char *silence;
	int err;

	dcbx_report_checks(agent->rig->result, &agent->link, port_name(agent));
	if (peer && peer->verdict.outcome == DCBX_AGREED)
		return 0;
	if (agent->link.peer_count)
		return fail(EXIT_UNMEASURED,
			    "%s has no agreement by DCBX; 'dctest dcbx --role willing' shows why",
			    port_name(agent));
	silence = dcbx_silence_text(&agent->link, port_name(agent), timeout_ns);
	err = fail(EXIT_UNMEASURED, "%s", silence);
	free(silence);
	return err;
}

static uint8_t pfc_of(const struct dcbx_agent *agent)
{
	return dcbx_uses(device_tables(agent), DCBX_PFC) ? device_tables(agent)->pfc : 0;
}

static int take_pfc(struct dcb_classes *classes, const struct dcbx_agent *agents)
{
	classes->pfc = pfc_of(agents);
	for (unsigned int i = 1; i < agents->rig->port_count; i++) {
		if (pfc_of(&agents[i]) != classes->pfc)
			return fail(
				EXIT_UNMEASURED,
				"DCBX gives %s the PFC priorities %s, and %s %s; make them alike, or use --pfc",
				port_name(agents), dcbx_priorities_text(classes->pfc).text,
				port_name(&agents[i]),
				dcbx_priorities_text(pfc_of(&agents[i])).text);
	}
	if (!classes->pfc)
		return fail(EXIT_UNMEASURED,
			    "DCBX turns PFC on for no priority; turn it on in the device");
	note("DCBX gives the PFC priorities %s", dcbx_priorities_text(classes->pfc).text);
	return 0;
}

/* The lowest priority of a class stands for it. Negative if the class has none. */
static int priority_of(const struct ets_tables *ets, unsigned int class)
{
	for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
		if (ets->classes[priority] == class)
			return priority;
	}
	return -1;
}

/* Returns whether the class can be tested. Higher classes come first. */
static bool take_class(struct dcb_classes *classes, unsigned int priority, uint8_t algorithm,
		       uint8_t percent)
{
	/* Strict classes are taken to be served in the order of their priorities. */
	if (algorithm == IEEE_8021QAZ_TSA_STRICT && !(classes->strict & (BIT(priority) - 1)))
		classes->strict |= BIT(priority);
	else if (algorithm == IEEE_8021QAZ_TSA_ETS && percent)
		classes->weights[priority] = percent;
	else
		return false;
	classes->tested |= BIT(priority);
	return true;
}

/* The egress under test runs its own configuration, whatever it recommends to the host. */
static int take_ets(struct dcb_classes *classes, const struct dcbx_agent *egress)
{
	bool cee = dcbx_peer_dialect(dcbx_link_partner(&egress->link)) == DCBX_CEE;
	const struct dcbx_tables *tables = device_tables(egress);
	const struct ets_tables *ets = &tables->ets;

	for (int class = CEE_STRICT_GROUP; dcbx_uses(tables, DCBX_ETS) && class >= 0; class --) {
		int priority = priority_of(ets, class);
		bool taken;

		if (priority < 0)
			continue;
		if (class < ETS_CLASS_COUNT)
			taken = take_class(classes, priority, ets->algorithms[class],
					   ets->percent[class]);
		else
			taken = cee && class == CEE_STRICT_GROUP &&
				take_class(classes, priority, IEEE_8021QAZ_TSA_STRICT, 0);
		if (!taken)
			result_add_departure(
				egress->rig->result,
				"Class %d of DCBX is not tested: it has no weight, and is not strict in the order of its priority",
				class);
	}
	if (__builtin_popcount(classes->tested) < 2)
		return fail(
			EXIT_UNMEASURED,
			"DCBX gives %s fewer than two classes to compete; set up ETS in the device",
			port_name(egress));
	note("DCBX gives classes that are tested as the priorities %s",
	     dcbx_priorities_text(classes->tested).text);
	return 0;
}

int dcbx_classes_start(struct dcbx_agent **agents, struct rig *rig, const struct invocation *call,
		       struct dcb_classes *classes)
{
	const struct dcbx_config config = dcbx_config_plain(true);
	uint64_t timeout_ns = classes_dcbx_timeout_ns(call->options);
	struct dcb_classes negotiated = {};
	int err;

	*agents = NULL;
	if (!timeout_ns)
		return 0;
	if (rig->builtin.port_count)
		return fail(EXIT_USAGE,
			    "nothing built in speaks DCBX; name --ports, or leave out --dcbx");
	err = dcbx_agents_start(agents, rig, &config)
		      ?: dcbx_agents_wait(*agents, timeout_ns, DCBX_SETTLE_NS);
	for (unsigned int i = 0; !err && i < rig->port_count; i++)
		err = check_agreed(&(*agents)[i], timeout_ns);
	if (err)
		return err;

	if (options_get(call->options, &ets_group))
		err = take_ets(&negotiated, &(*agents)[rig->port_count - 1]);
	else
		err = take_pfc(&negotiated, *agents);
	for (unsigned int i = 0; !err && i < rig->port_count; i++)
		(*agents)[i].relied_on_ns = rig_now(rig);
	return err ?: classes_from_dcbx(classes, call->options, &negotiated);
}

void dcbx_classes_stop(struct dcbx_agent *agents)
{
	if (!agents)
		return;
	for (unsigned int i = 0; agents->relied_on_ns && i < agents->rig->port_count; i++) {
		const struct dcbx_link *link = &agents[i].link;

		if (!dcbx_link_partner(link) || link->changed_ns > agents[i].relied_on_ns)
			result_add_check(
				agents->rig->result, VERDICT_INCONCLUSIVE,
				"the peer of %s left, or changed its DCBX tables, during the test",
				port_name(&agents[i]));
	}
	dcbx_agents_stop(agents);
}
