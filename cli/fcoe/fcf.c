// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "fcoe/fcf.h"
#include "util/alloc.h"

#define SELECTION_PRIORITY 128
#define LOOKS_A_PERIOD	   10
#define MAC_GROUP_BIT	   (1ULL << 40)

/* A sound FIP frame for this forwarder. */
struct arrival {
	const struct dctest_frame *frame;
	struct fcoe_link link;
	struct fip_message message;
};

void fcf_init(struct fcf *fcf, const struct fcf_config *config)
{
	unsigned int slots = config->logins_max < FCF_LOGINS_MAX / 2 ? 2 * config->logins_max
								     : FCF_LOGINS_MAX;

	*fcf = (struct fcf){
		.config = *config,
		.slots = xcalloc(slots, sizeof(struct fcf_login *)),
		.slot_count = slots,
	};
	for (unsigned int i = config->port_count; i--;) {
		if (config->macs[i])
			fcf->name = 0x10ULL << 56 | config->macs[i];
	}
}

static struct fcoe_link link_to(const struct fcf *fcf, unsigned int port, uint64_t mac)
{
	return (struct fcoe_link){ mac, fcf->config.macs[port],
				   fcoe_tag(fcf->config.vlan, fcf->config.priority) };
}

static bool send_frame(struct fcf *fcf, unsigned int port, struct packet_builder *frame)
{
	int err = fcf->config.wire.send(fcf->config.wire.context, port, frame);

	if (err)
		complain(&fcf->ignored, "a frame of %zu bytes could not be sent: %s",
			 frame->length + DCTEST_FCS_SIZE, strerror(-err));
	return !err;
}

/* A solicited one has the size that was asked for, and so proves that the path carries it. */
static void advertise(struct fcf *fcf, unsigned int port, uint64_t to, size_t size)
{
	struct fcoe_link link = link_to(fcf, port, to);
	struct fip_builder builder;

	fip_begin(&builder, &link, FIP_ADVERTISEMENT,
		  FIP_FPMA | FIP_FROM_FCF | FIP_AVAILABLE |
			  (to == FIP_ALL_ENODES ? 0 : FIP_SOLICITED));
	fip_put(&builder, FIP_PRIORITY, SELECTION_PRIORITY);
	fip_put(&builder, FIP_MAC, link.source);
	fip_put(&builder, FIP_NAME, fcf->name);
	fip_put_fabric(&builder, fcf->config.map, fcf->name);
	fip_put(&builder, FIP_PERIOD, fcf->config.period_ns / NSEC_PER_MSEC);
	fcf->counts.advertisements += send_frame(fcf, port, fip_end(&builder, size));
}

static void clear_link(struct fcf *fcf, unsigned int port, uint64_t enode,
		       const struct fip_port *id)
{
	struct fcoe_link link = link_to(fcf, port, enode);
	struct fip_builder builder;

	fip_begin(&builder, &link, FIP_CLEAR_LINKS, 0);
	fip_put(&builder, FIP_MAC, link.source);
	fip_put(&builder, FIP_NAME, fcf->name);
	fip_put_port(&builder, id);
	fcf->counts.clears += send_frame(fcf, port, fip_end(&builder, 0));
}

static void clear_login(struct fcf *fcf, struct fcf_login *login, enum fcf_ending ending,
			uint64_t now_ns)
{
	clear_link(fcf, login->enode->port, login->enode->mac, &login->id);
	fcf_end_login(fcf, login, ending, now_ns);
}

static void answer_vlan_request(struct fcf *fcf, const struct arrival *arrival)
{
	struct fcoe_link link = link_to(fcf, arrival->frame->port, arrival->link.source);
	struct fip_builder builder;

	fcf->counts.vlan_requests++;
	if (!fcf->config.vlan)
		return;
	link.tag = arrival->link.tag;
	fip_begin(&builder, &link, FIP_VLAN_NOTIFICATION, 0);
	fip_put(&builder, FIP_MAC, link.source);
	fip_put(&builder, FIP_VLAN, fcf->config.vlan);
	send_frame(fcf, arrival->frame->port, fip_end(&builder, 0));
}

static void begin_reply(const struct fcf *fcf, const struct arrival *arrival,
			struct fip_builder *builder, uint32_t fcid)
{
	struct fcoe_link link = link_to(fcf, arrival->frame->port, arrival->link.source);
	struct fc_header header = fc_reply_header(&arrival->message.fc.header);

	header.destination = fcid;
	fip_begin(builder, &link, FIP_REPLY, arrival->message.service == FIP_LOGO ? 0 : FIP_FPMA);
	fip_put_service(builder, arrival->message.service, &header);
}

static void reject(struct fcf *fcf, const struct arrival *arrival, enum els_refusal refusal)
{
	struct fip_builder builder;

	fcf->counts.rejects++;
	begin_reply(fcf, arrival, &builder, arrival->message.fc.header.source);
	els_put_reject(&builder.packet, refusal);
	send_frame(fcf, arrival->frame->port, fip_end(&builder, 0));
}

static void accept_login(struct fcf *fcf, const struct arrival *arrival,
			 const struct fcf_login *login)
{
	unsigned int port = arrival->frame->port;
	struct els_login granted = {
		.command = ELS_ACCEPT,
		.features = ELS_FROM_FABRIC | ELS_GRANTS_NPIV,
		.payload_size = FC_PAYLOAD_MAX,
		.port_name = 0x20ULL << 56 | fcf->config.macs[port],
		.node_name = fcf->name,
	};
	struct fip_builder builder;

	fcf->counts.logins++;
	begin_reply(fcf, arrival, &builder, login->id.fcid);
	els_put_login(&builder.packet, &granted);
	fip_put(&builder, FIP_MAC, login->id.mac);
	send_frame(fcf, port, fip_end(&builder, 0));
}

/* Returns 0, or an enum els_refusal. A port that asks again keeps its FCID. */
static unsigned int admit(struct fcf *fcf, const struct arrival *arrival, uint64_t name,
			  uint32_t *fcid)
{
	struct fcf_enode *enode = fcf_find_enode(fcf, arrival->frame->port, arrival->link.source);
	struct fcf_login *earlier = fcf_find_name(fcf, name);
	bool fdisc = arrival->message.service == FIP_FDISC;

	if (!(arrival->message.flags & FIP_FPMA))
		return ELS_FIP_ERROR;
	if (!name || (earlier && earlier->enode != enode))
		return ELS_NAME_IN_USE;
	if (fdisc && (!enode || !enode->logins))
		return ELS_LOGIN_REQUIRED;

	*fcid = earlier ? earlier->id.fcid : 0;
	if (earlier)
		fcf_end_login(fcf, earlier, FCF_REPLACED, arrival->frame->time_ns);
	while (!fdisc && enode && enode->logins)
		fcf_end_login(fcf, enode->logins, FCF_REPLACED, arrival->frame->time_ns);
	return fcf->active < fcf->config.logins_max ? 0 : ELS_NO_RESOURCES;
}

static void log_in(struct fcf *fcf, const struct arrival *arrival)
{
	struct fcf_login *login;
	struct els_login asked;
	unsigned int refusal;
	uint32_t fcid = 0;

	els_parse_login(&arrival->message.fc, &asked);
	refusal = admit(fcf, arrival, asked.port_name, &fcid);
	if (refusal) {
		reject(fcf, arrival, refusal);
		return;
	}
	login = fcf_add_login(fcf, arrival->frame, arrival->link.source, asked.port_name, fcid);
	login->node_name = asked.node_name;
	login->by_fdisc = arrival->message.service == FIP_FDISC;
	accept_login(fcf, arrival, login);
}

static struct fcf_login *find_login(const struct fcf *fcf, unsigned int port, uint64_t enode,
				    const struct fip_port *id)
{
	struct fcf_login *login = fcf_find_id(fcf, id->fcid);

	if (login && login->enode->port == port && login->enode->mac == enode &&
	    login->id.mac == id->mac && login->id.name == id->name)
		return login;
	return NULL;
}

static void log_out(struct fcf *fcf, const struct arrival *arrival)
{
	struct fip_port id = { .mac = arrival->message.mac };
	struct fip_builder builder;
	struct fcf_login *login;

	els_parse_logout(&arrival->message.fc, &id.fcid, &id.name);
	login = find_login(fcf, arrival->frame->port, arrival->link.source, &id);
	if (!login) {
		reject(fcf, arrival, ELS_LOGIN_REQUIRED);
		return;
	}
	fcf->counts.logouts++;
	fcf_end_login(fcf, login, FCF_LOGGED_OUT, arrival->frame->time_ns);
	begin_reply(fcf, arrival, &builder, id.fcid);
	els_put_accept(&builder.packet);
	fip_put(&builder, FIP_MAC, id.mac);
	send_frame(fcf, arrival->frame->port, fip_end(&builder, 0));
}

static void hear(struct fcf_keep_alives *alive, uint64_t now_ns)
{
	alive->count++;
	if (now_ns > alive->last_ns + alive->longest_gap_ns)
		alive->longest_gap_ns = now_ns - alive->last_ns;
	alive->last_ns = now_ns;
}

static void take_keep_alive(struct fcf *fcf, const struct arrival *arrival)
{
	const struct fip_message *message = &arrival->message;
	unsigned int port = arrival->frame->port;
	struct fcf_enode *enode;
	struct fcf_login *login;

	fcf->counts.keep_alives++;
	if (!(message->present & BIT(FIP_PORT))) {
		enode = fcf_find_enode(fcf, port, arrival->link.source);
		if (enode)
			hear(&enode->alive, arrival->frame->time_ns);
		return;
	}
	login = find_login(fcf, port, message->mac, &message->port);
	if (login)
		hear(&login->alive, arrival->frame->time_ns);
	else
		clear_link(fcf, port, message->mac, &message->port);
}

static void take_message(struct fcf *fcf, const struct arrival *arrival)
{
	const struct fip_message *message = &arrival->message;
	unsigned int vlan = fcoe_vlan(arrival->link.tag);

	if (message->kind == FIP_VLAN_REQUEST) {
		answer_vlan_request(fcf, arrival);
	} else if (message->flags & FIP_FROM_FCF) {
		return;
	} else if (vlan != fcf->config.vlan) {
		complain(&fcf->ignored, "a %s from %s was ignored, since it came on VLAN %u",
			 fip_name(message).text, fc_mac_text(arrival->link.source).text, vlan);
	} else if (message->kind == FIP_SOLICITATION) {
		fcf->counts.solicitations++;
		advertise(fcf, arrival->frame->port, arrival->link.source, message->size);
	} else if (message->kind == FIP_KEEP_ALIVE) {
		take_keep_alive(fcf, arrival);
	} else if (message->kind == FIP_REQUEST && message->service == FIP_LOGO) {
		log_out(fcf, arrival);
	} else if (message->kind == FIP_REQUEST && message->service != FIP_ELP) {
		log_in(fcf, arrival);
	}
}

static void take_fcoe(struct fcf *fcf, const struct arrival *arrival, const struct packet *packet)
{
	unsigned int port = arrival->frame->port;
	struct fcoe_link back = link_to(fcf, port, arrival->link.source);
	struct packet_builder answer;
	struct fcf_login *login;
	struct fcoe_frame frame;
	const char *problem;

	problem = fcoe_parse(&frame, packet->payload, packet->length, packet->length);
	if (problem) {
		complain(&fcf->malformed, "FCoE frame from %s: %s",
			 fc_mac_text(arrival->link.source).text, problem);
		return;
	}
	login = fcf_find_id(fcf, frame.fc.header.source);
	if (login && login->id.mac == arrival->link.source && login->enode->port == port &&
	    frame.fc.header.destination >= FC_ID_WELL_KNOWN &&
	    fcf_serve(fcf, login, &back, &frame.fc, &answer))
		send_frame(fcf, port, &answer);
}

void fcf_receive(struct fcf *fcf, const struct dctest_frame *frame)
{
	uint64_t own = fcf->config.macs[frame->port];
	struct arrival arrival = { .frame = frame };
	struct packet packet;

	if (!own || !packet_parse_link(&packet, frame->data, frame->length))
		return;
	arrival.link = fcoe_link_of(&packet.link);
	if (arrival.link.source & MAC_GROUP_BIT)
		return;

	if (packet.link.type == ETH_P_FCOE && arrival.link.destination == own)
		take_fcoe(fcf, &arrival, &packet);
	if (packet.link.type != ETH_P_FIP ||
	    (arrival.link.destination != own && arrival.link.destination != FIP_ALL_FCFS))
		return;
	if (fip_parse(&arrival.message, packet.payload, packet.length))
		take_message(fcf, &arrival);
	else
		complain_malformed(&fcf->malformed, &arrival.message, arrival.link.source);
}

static bool expired(const struct fcf_keep_alives *alive, uint64_t period_ns, uint64_t now_ns)
{
	return now_ns >= alive->last_ns + fip_expiry_ns(period_ns);
}

static void expire(struct fcf *fcf, uint64_t now_ns)
{
	for (struct fcf_enode *enode = fcf->enodes; enode; enode = enode->next) {
		bool gone = expired(&enode->alive, fcf->config.period_ns, now_ns);

		for (struct fcf_login *login = enode->logins, *next; login; login = next) {
			next = login->next;
			if (gone)
				clear_login(fcf, login, FCF_ENODE_EXPIRED, now_ns);
			else if (expired(&login->alive, FIP_PORT_PERIOD_NS, now_ns))
				clear_login(fcf, login, FCF_PORT_EXPIRED, now_ns);
		}
	}
	fcf_sweep(fcf);
}

uint64_t fcf_tick(struct fcf *fcf, uint64_t now_ns)
{
	uint64_t period_ns = fcf->config.period_ns;

	if (now_ns < fcf->due_ns)
		return fcf->due_ns;
	/* After a stall of its own, the keep-alives that it missed may still be queued. */
	if (fcf->due_ns && now_ns > fcf->due_ns + period_ns / 2)
		fcf->lenient_until_ns = now_ns + period_ns;
	if (now_ns >= fcf->lenient_until_ns)
		expire(fcf, now_ns);

	if (now_ns >= fcf->advertise_ns) {
		for (unsigned int i = 0; i < fcf->config.port_count; i++) {
			if (fcf->config.macs[i])
				advertise(fcf, i, FIP_ALL_ENODES, 0);
		}
		fcf->advertise_ns = now_ns + period_ns;
	}
	fcf->due_ns = now_ns + period_ns / LOOKS_A_PERIOD;
	if (fcf->due_ns > fcf->advertise_ns)
		fcf->due_ns = fcf->advertise_ns;
	return fcf->due_ns;
}

void fcf_stop(struct fcf *fcf, uint64_t now_ns)
{
	for (struct fcf_enode *enode = fcf->enodes; enode; enode = enode->next) {
		while (enode->logins)
			clear_login(fcf, enode->logins, FCF_STOPPED, now_ns);
	}
	fcf_sweep(fcf);
	free(fcf->slots);
	fcf->slots = NULL;
}
