// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "dcb/dcbx_agent.h"
#include "util/alloc.h"

/* The defaults of IEEE 802.1AB. */
#define INTERVAL_NS	 (30 * NSEC_PER_SEC)
#define TTL_S		 120
#define FAST_INTERVAL_NS NSEC_PER_SEC
#define FAST_FRAMES	 4
#define CREDIT_FRAMES	 5
#define CREDIT_NS	 NSEC_PER_SEC

#define SYSTEM_NAME "dctest"

struct dcbx_config dcbx_config_plain(bool willing)
{
	struct dcbx_config config = { .acts = true, .follows = true };

	config.wanted = (struct dcbx_tables){
		.present = true,
		.features[DCBX_PFC] = { .present = true, .willing = willing },
		.features[DCBX_ETS] = { .present = true, .willing = willing },
		.features[DCBX_APP] = { .willing = willing },
		.pfc_max_classes = PRIORITY_COUNT,
		.ets = { .percent = { 100 }, .algorithms = { IEEE_8021QAZ_TSA_ETS } },
		.ets_max_classes = ETS_CLASS_COUNT,
	};
	return config;
}

static struct dcbx_tables tables_to_run(const struct dcbx_agent *agent, const struct lldpdu *peer)
{
	const struct dcbx_config *config = &agent->config;
	struct dcbx_tables tables = config->wanted;

	if (config->dialect == DCBX_CEE) {
		tables = dcbx_tables_to_cee(&tables);
	} else if (!tables.features[DCBX_ETS].willing) {
		tables.recommends = true;
		tables.recommended = tables.ets;
	}
	if (peer)
		dcbx_adopt(&tables, agent->next.source, peer, config->dialect);
	return tables;
}

/* Brings the next frame up to date with what the peer has said. */
static void reconsider(struct dcbx_agent *agent)
{
	const struct dcbx_peer *partner = dcbx_link_partner(&agent->link);
	const struct lldpdu *peer = partner ? &partner->said : NULL;
	struct dcbx_config *config = &agent->config;
	struct lldpdu *next = &agent->next;
	struct dcbx_tables tables;
	bool awaits = false;

	if (peer && config->follows && !peer->dcbx[config->dialect].present &&
	    peer->dcbx[!config->dialect].present) {
		config->dialect = !config->dialect;
		memset(next->dcbx, 0, sizeof(next->dcbx));
	}
	if (config->dialect == DCBX_CEE) {
		uint32_t theirs = peer ? peer->sequence : 0;

		agent->news |= next->acknowledged != theirs;
		next->acknowledged = theirs;
		/* Only one change may be waiting for its acknowledgement. */
		awaits = peer && next->dcbx[DCBX_CEE].present &&
			 peer->acknowledged != next->sequence;
	}

	tables = tables_to_run(agent, peer);
	if (!awaits && memcmp(&tables, &next->dcbx[config->dialect], sizeof(tables))) {
		next->dcbx[config->dialect] = tables;
		next->sequence += config->dialect == DCBX_CEE;
		agent->news = true;
	}
}

static int transmit(struct dcbx_agent *agent)
{
	struct packet_builder builder;

	lldp_build(&builder, &agent->next);
	return packet_send(&builder, agent->rig->tester, agent->port);
}

/* However fast a peer changes its mind, it gets a few frames at once and then one a second. */
static uint64_t send_time_ns(const struct dcbx_agent *agent)
{
	const uint64_t allowed_ns = (CREDIT_FRAMES - 1) * CREDIT_NS;
	uint64_t free_ns = agent->credit_ns > allowed_ns ? agent->credit_ns - allowed_ns : 0;

	return agent->news || agent->repeat_ns < free_ns ? free_ns : agent->repeat_ns;
}

static int advertise(struct dcbx_agent *agent, uint64_t now_ns)
{
	int err = library_failure(agent->rig->tester, transmit(agent));

	if (err)
		return err;
	dcbx_link_sent(&agent->link, &agent->next, now_ns);
	agent->news = false;
	agent->fast_frames -= !!agent->fast_frames;
	agent->repeat_ns = now_ns + (agent->fast_frames ? FAST_INTERVAL_NS : INTERVAL_NS);
	agent->credit_ns = (agent->credit_ns > now_ns ? agent->credit_ns : now_ns) + CREDIT_NS;
	return 0;
}

static int on_timer(void *context, uint64_t now_ns)
{
	struct dcbx_agent *agent = context;
	uint64_t due_ns = dcbx_link_age(&agent->link, now_ns);
	int err = 0;

	if (agent->config.acts) {
		reconsider(agent);
		if (send_time_ns(agent) <= now_ns)
			err = advertise(agent, now_ns);
		if (send_time_ns(agent) < due_ns)
			due_ns = send_time_ns(agent);
	}
	agent->subscriber.due_ns = due_ns;
	return err;
}

static void on_frame(void *context, const struct dctest_frame *frame)
{
	struct dcbx_agent *agent = context;

	if (frame->port != agent->port || !lldp_is_frame(frame->data, frame->length))
		return;
	if (dcbx_link_hear(&agent->link, frame->data, frame->length, frame->time_ns) &&
	    agent->config.acts) {
		agent->fast_frames = FAST_FRAMES;
		agent->news = true;
	}
	if (agent->config.acts)
		reconsider(agent);
	agent->subscriber.due_ns = 1;
}

static void set_text(struct lldp_text *text, uint8_t subtype, const void *bytes, uint8_t length)
{
	*text = (struct lldp_text){ .subtype = subtype, .length = length };
	memcpy(text->bytes, bytes, length);
}

static int start(struct dcbx_agent *agent)
{
	const uint8_t *mac = agent->rig->ports[agent->port].info.mac;

	memcpy(agent->next.source, mac, ETH_ALEN);
	set_text(&agent->next.chassis, LLDP_CHASSIS_MAC, mac, ETH_ALEN);
	set_text(&agent->next.port, LLDP_PORT_MAC, mac, ETH_ALEN);
	set_text(&agent->next.system_name, 0, SYSTEM_NAME, strlen(SYSTEM_NAME));
	agent->next.ttl_s = TTL_S;
	agent->fast_frames = FAST_FRAMES;
	agent->subscriber = (struct subscriber){
		.frame = on_frame,
		.timer = on_timer,
		.context = agent,
		.due_ns = 1,
	};
	return rig_subscribe(agent->rig, &agent->subscriber);
}

int dcbx_agents_start(struct dcbx_agent **agents, struct rig *rig, const struct dcbx_config *config)
{
	struct dcbx_agent *all = xcalloc(rig->port_count, sizeof(*all));
	int err = 0;

	rig_set_status(rig, "waiting for DCBX");
	for (unsigned int i = 0; !err && i < rig->port_count; i++) {
		all[i].rig = rig;
		all[i].port = i;
		all[i].config = *config;
		err = start(&all[i]);
	}
	if (err)
		dcbx_agents_stop(all);
	*agents = err ? NULL : all;
	return err;
}

static bool has_outcome(const struct dcbx_agent *agent)
{
	bool any = false;

	for (size_t i = 0; i < agent->link.peer_count; i++) {
		const struct dcbx_peer *peer = &agent->link.peers[i];
		const struct dcbx_verdict *verdict = &peer->verdict;
		bool final = verdict->outcome == DCBX_AGREED || verdict->deadlocked ||
			     (verdict->outcome == DCBX_HEARD && dcbx_peer_tables(peer)->present);

		if (!final && peer->presence == DCBX_PRESENT)
			return false;
		any |= final;
	}
	return any && !agent->news;
}

/* UINT64_MAX while a port has no outcome. */
static uint64_t settled_ns(const struct dcbx_agent *agents, uint64_t settle_ns)
{
	uint64_t last_ns = 0;

	for (unsigned int i = 0; i < agents->rig->port_count; i++) {
		if (!has_outcome(&agents[i]))
			return UINT64_MAX;
		if (agents[i].link.changed_ns > last_ns)
			last_ns = agents[i].link.changed_ns;
	}
	return last_ns + settle_ns;
}

int dcbx_agents_wait(struct dcbx_agent *agents, uint64_t timeout_ns, uint64_t settle_ns)
{
	struct rig *rig = agents->rig;
	uint64_t deadline_ns = rig_now(rig) + timeout_ns;

	for (;;) {
		uint64_t end_ns = settled_ns(agents, settle_ns);
		int wake;

		end_ns = end_ns < deadline_ns ? end_ns : deadline_ns;
		if (rig_now(rig) >= end_ns)
			return 0;
		wake = rig_wait(rig, end_ns);
		if (wake < 0)
			return wake;
	}
}

void dcbx_agents_stop(struct dcbx_agent *agents)
{
	struct rig *rig = agents->rig;

	for (unsigned int i = 0; i < rig->port_count; i++) {
		rig_unsubscribe(rig, &agents[i].subscriber);
		agents[i].next.ttl_s = 0;
		/* On a port that has gone there is nobody left to tell. */
		if (agents[i].link.own.frames)
			transmit(&agents[i]);
		dcbx_link_release(&agents[i].link);
	}
	free(agents);
}
