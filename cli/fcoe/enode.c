// SPDX-License-Identifier: GPL-2.0
/* An ENode's requests, and what it makes of the answers. */
#include <linux/if_ether.h>
#include <stdlib.h>

#include "fcoe/enode.h"
#include "util/alloc.h"
#include "util/units.h"

#define LOCAL_MAC_PREFIX (0x06ULL << 40)
#define MAP_GROUP_BIT	 0x010000
#define VLAN_ID_MAX	 4094

static const struct request {
	const char *sent;
	const char *awaited;
	enum fip_kind answer;
	enum fip_descriptor service;
} requests[] = {
	[ASK_VLAN] = { "VLAN request", "VLAN notification", FIP_VLAN_NOTIFICATION, 0 },
	[ASK_FORWARDER] = { "solicitation", "solicited advertisement", FIP_ADVERTISEMENT, 0 },
	[ASK_FLOGI] = { "FLOGI", "accept or reject", FIP_REPLY, FIP_FLOGI },
	[ASK_FDISC] = { "FDISC", "accept or reject", FIP_REPLY, FIP_FDISC },
	[ASK_LOGO] = { "LOGO", "accept or reject", FIP_REPLY, FIP_LOGO },
};

/* A switch may bind its virtual port to the NIC's address, so the first ENode has that. */
static uint64_t enode_mac(uint64_t port_mac, unsigned int number)
{
	return number ? LOCAL_MAC_PREFIX | (port_mac & 0xffffff) << 16 | number : port_mac;
}

void enodes_init(struct enodes *enodes, const struct enodes_config *config)
{
	size_t count = (size_t)config->port_count * config->per_port;

	*enodes = (struct enodes){
		.config = *config,
		.enodes = xcalloc(count, sizeof(*enodes->enodes)),
		.count = count,
		.port_count = count * (1 + config->fdiscs),
		.exchanges = xcalloc(config->window, sizeof(*enodes->exchanges)),
	};
	enodes->ports = xcalloc(enodes->port_count, sizeof(*enodes->ports));
	for (size_t i = 0; i < count; i++) {
		struct enode *enode = &enodes->enodes[i];

		enode->port = i % config->port_count;
		enode->mac = enode_mac(config->macs[enode->port], i / config->port_count);
		enode->vlan = config->vlan;
		for (size_t k = i; k < enodes->port_count; k += count)
			enodes->ports[k].enode = enode;
	}
	enodes_set_names(enodes, 0, 0);
}

void enodes_release(struct enodes *enodes)
{
	free(enodes->exchanges);
	free(enodes->ports);
	free(enodes->enodes);
}

/* In the formats NAA 1 and 2, the second of which has twelve bits to tell ports apart. */
void enodes_set_names(struct enodes *enodes, uint64_t node_name, uint64_t port_name)
{
	for (size_t i = 0; i < enodes->count; i++) {
		struct enode *enode = &enodes->enodes[i];

		enode->name = node_name ? node_name + i : 0x10ULL << 56 | enode->mac;
		for (size_t k = i, number = 0; k < enodes->port_count; k += enodes->count, number++)
			enodes->ports[k].id.name = port_name ? port_name + k
							     : (0x2000 + number) << 48 | enode->mac;
	}
}

static void put_link_service(const struct enodes *enodes, const struct enode_exchange *exchange,
			     struct fip_builder *builder)
{
	const struct vn_port *port = exchange->port;
	bool logout = enodes->request == ASK_LOGO, flogi = enodes->request == ASK_FLOGI;
	struct fc_header header = {
		.route = FC_ROUTE_ELS_REQUEST,
		.destination = FC_ID_LOGIN,
		.source = logout ? port->id.fcid : 0,
		.type = FC_TYPE_ELS,
		.control = FC_CONTROL_REQUEST,
		.originator = exchange->id,
		.responder = FC_EXCHANGE_NONE,
	};
	struct els_login login = {
		.command = flogi ? ELS_FLOGI : ELS_FDISC,
		.features = flogi ? ELS_ASKS_NPIV : 0,
		.payload_size = (enodes->config.size - FCOE_HEADER_SIZE - FC_HEADER_SIZE -
				 FCOE_TRAILER_SIZE) /
				FC_WORD * FC_WORD,
		.port_name = port->id.name,
		.node_name = port->enode->name,
	};

	fip_put_service(builder, requests[enodes->request].service, &header);
	if (logout)
		els_put_logout(&builder->packet, port->id.fcid, port->id.name);
	else
		els_put_login(&builder->packet, &login);
	fip_put(builder, FIP_MAC, logout ? port->id.mac : 0);
}

static void send_request(struct enodes *enodes, struct enode_exchange *exchange, uint64_t now_ns)
{
	const struct enode *enode = exchange->port->enode;
	struct fcoe_link link = enode_link(enodes, enode, FIP_ALL_FCFS);
	struct fip_builder builder;

	if (enodes->request == ASK_VLAN) {
		fip_begin(&builder, &link, FIP_VLAN_REQUEST, 0);
		fip_put(&builder, FIP_MAC, enode->mac);
	} else if (enodes->request == ASK_FORWARDER) {
		fip_begin(&builder, &link, FIP_SOLICITATION, FIP_FPMA);
		fip_put(&builder, FIP_MAC, enode->mac);
		fip_put(&builder, FIP_NAME, enode->name);
		fip_put(&builder, FIP_SIZE, enodes->config.size);
	} else {
		link.destination = enode->fcf.mac;
		fip_begin(&builder, &link, FIP_REQUEST, enodes->request == ASK_LOGO ? 0 : FIP_FPMA);
		put_link_service(enodes, exchange, &builder);
	}
	enode_send(enodes, enode, &builder);
	enodes->tally.retries += !!exchange->tries++;
	exchange->due_ns = now_ns + enodes->config.timeout_ns;
}

void enodes_ask(struct enodes *enodes, enum enode_request request, bool firsts)
{
	bool all_ports = request == ASK_FDISC || request == ASK_LOGO;

	enodes->request = request;
	enodes->next = request == ASK_FDISC ? enodes->count : 0;
	enodes->end = firsts	  ? enodes->config.port_count
		      : all_ports ? enodes->port_count
				  : enodes->count;
	enodes->tally = (struct enode_tally){};
	enodes->open = 0;
	for (unsigned int i = 0; i < enodes->config.window; i++)
		enodes->exchanges[i].port = NULL;
}

bool enodes_busy(const struct enodes *enodes)
{
	return enodes->open || enodes->next < enodes->end;
}

static bool can_ask(const struct enodes *enodes, const struct vn_port *port)
{
	switch (enodes->request) {
	case ASK_FLOGI:
		return port->enode->fcf.mac;
	case ASK_FDISC:
		return port->enode->may_fdisc;
	case ASK_LOGO:
		return port->logged_in;
	default:
		return true;
	}
}

static void open_exchange(struct enodes *enodes, struct enode_exchange *exchange, uint64_t now_ns)
{
	while (!exchange->port && enodes->next < enodes->end) {
		/* Ports log out in the opposite order, so that the one of the FLOGI goes last. */
		size_t number = enodes->request == ASK_LOGO ? enodes->end - 1 - enodes->next
							    : enodes->next;

		enodes->next++;
		if (!can_ask(enodes, &enodes->ports[number]))
			continue;
		enodes->exchange_id = (enodes->exchange_id + 1) % FC_EXCHANGE_NONE;
		*exchange = (struct enode_exchange){ .port = &enodes->ports[number],
						     .id = enodes->exchange_id,
						     .first_ns = now_ns };
		if (!enodes->tally.asked++)
			enodes->tally.first_ns = now_ns;
		/* Sent after its LOGO, a keep-alive would be that of a stranger. */
		exchange->port->logged_in = false;
		enodes->open++;
		send_request(enodes, exchange, now_ns);
	}
}

static void close_exchange(struct enodes *enodes, struct enode_exchange *exchange)
{
	exchange->port = NULL;
	enodes->open--;
}

static void succeed(struct enodes *enodes, struct enode_exchange *exchange, uint64_t now_ns)
{
	series_add(&enodes->tally.times, (double)(int64_t)(now_ns - exchange->first_ns));
	enodes->tally.last_ns = now_ns;
	close_exchange(enodes, exchange);
}

static void object(struct enodes *enodes, struct enode_exchange *exchange, const char *objection)
{
	complain(&enodes->tally.faults, "the answer to the %s of %s %s",
		 requests[enodes->request].sent, fc_mac_text(exchange->port->enode->mac).text,
		 objection);
	close_exchange(enodes, exchange);
}

static void time_out(struct enodes *enodes, struct enode_exchange *exchange, uint64_t now_ns)
{
	const struct request *request = &requests[enodes->request];

	if (!exchange->objection && exchange->tries < ENODE_TRIES) {
		send_request(enodes, exchange, now_ns);
		return;
	}
	enodes->next = enodes->end;
	if (exchange->objection) {
		object(enodes, exchange, exchange->objection);
		return;
	}
	enodes->tally.silent++;
	complain(&enodes->tally.faults, "%s sent %u %ss, and no %s came within %s of any",
		 fc_mac_text(exchange->port->enode->mac).text, exchange->tries, request->sent,
		 request->awaited, human((double)enodes->config.timeout_ns, UNIT_NS).text);
	close_exchange(enodes, exchange);
}

uint64_t enodes_tick(struct enodes *enodes, uint64_t now_ns)
{
	if (enodes->due_ns && now_ns > enodes->due_ns &&
	    now_ns - enodes->due_ns > enodes->stalled_ns)
		enodes->stalled_ns = now_ns - enodes->due_ns;
	enodes->due_ns = enodes_keep_alive(enodes, now_ns);

	for (unsigned int i = 0; enodes_busy(enodes) && i < enodes->config.window; i++) {
		struct enode_exchange *exchange = &enodes->exchanges[i];

		if (exchange->port && exchange->due_ns <= now_ns)
			time_out(enodes, exchange, now_ns);
		open_exchange(enodes, exchange, now_ns);
		if (exchange->port && exchange->due_ns < enodes->due_ns)
			enodes->due_ns = exchange->due_ns;
	}
	return enodes->due_ns;
}

static struct enode_exchange *find_exchange(struct enodes *enodes, const struct enode *enode,
					    const struct fip_message *message)
{
	const struct request *request = &requests[enodes->request];

	if (message->kind != request->answer || message->service != request->service)
		return NULL;
	for (unsigned int i = 0; i < enodes->config.window; i++) {
		struct enode_exchange *exchange = &enodes->exchanges[i];

		if (exchange->port && exchange->port->enode == enode &&
		    (!request->service || exchange->id == message->fc.header.originator))
			return exchange;
	}
	return NULL;
}

static const char *judge_advertisement(const struct enodes *enodes,
				       const struct fip_message *message, size_t length)
{
	uint64_t period_ns = message->period_ms * NSEC_PER_MSEC;

	if (!(message->flags & FIP_FROM_FCF) || !(message->flags & FIP_SOLICITED))
		return "lacks the flag F or S";
	if (!(message->flags & FIP_AVAILABLE))
		return "says that the forwarder is not available for login";
	if (!(message->flags & FIP_FPMA))
		return "does not offer fabric-provided addresses";
	if (length < enodes->config.size)
		return "is not padded to the size that was asked for";
	if (!message->mac || message->mac >> 24 & MAP_GROUP_BIT)
		return "has no valid MAC address";
	if (!message->map || message->map & MAP_GROUP_BIT)
		return "has no valid FC-MAP";
	if (!message->no_keep_alives &&
	    (period_ns < ENODE_PERIOD_MIN_NS || period_ns > ENODE_PERIOD_MAX_NS))
		return "has a keep-alive period below 100 ms or above 10 min";
	return NULL;
}

static void choose(struct enodes *enodes, struct enode *enode, const struct fip_message *message)
{
	uint64_t period_ns = message->no_keep_alives ? 0 : message->period_ms * NSEC_PER_MSEC;

	if (enode->fcf.mac && enode->fcf.priority <= message->priority)
		return;
	enode->fcf = (struct enode_choice){
		.mac = message->mac,
		.data_mac = message->mac,
		.name = message->name,
		.fabric = message->fabric,
		.virtual_fabric = message->virtual_fabric,
		.map = message->map,
		.priority = message->priority,
		.period_ns = period_ns,
	};
	if (period_ns && (!enodes->period_ns || period_ns < enodes->period_ns)) {
		enodes->period_ns = period_ns;
		enodes->enode_round.due_ns = 0;
	}
}

static void take_advertisement(struct enodes *enodes, struct enode *enode,
			       const struct fip_message *message, size_t length, uint64_t now_ns)
{
	struct enode_exchange *exchange = find_exchange(enodes, enode, message);
	const char *objection = judge_advertisement(enodes, message, length);

	if (!objection)
		choose(enodes, enode, message);
	if (exchange && objection)
		exchange->objection = objection;
	else if (exchange)
		succeed(enodes, exchange, now_ns);
}

static void take_vlan(struct enodes *enodes, struct enode_exchange *exchange,
		      const struct fip_message *message, uint64_t now_ns)
{
	if (!message->vlan || message->vlan > VLAN_ID_MAX) {
		exchange->objection = "names VLAN 0 or 4095";
		return;
	}
	exchange->port->enode->vlan = message->vlan;
	succeed(enodes, exchange, now_ns);
}

static const char *take_grant(const struct enodes *enodes, struct vn_port *port,
			      const struct fip_message *message)
{
	uint32_t fcid = message->fc.header.destination;
	struct els_login login;

	els_parse_login(&message->fc, &login);
	if (!fcid || fcid >= FC_ID_WELL_KNOWN)
		return "grants an FCID that is zero or well-known";
	if (enodes->request == ASK_FLOGI) {
		if (!(login.features & ELS_FROM_FABRIC))
			return "does not come from a fabric port";
		port->enode->may_fdisc = login.features & ELS_GRANTS_NPIV;
		port->enode->fcf.data_mac = message->second_mac ?: port->enode->fcf.mac;
	}
	port->id.fcid = fcid;
	port->id.mac = message->mac;
	port->logged_in = true;
	port->cleared_ns = 0;
	return NULL;
}

static void take_reply(struct enodes *enodes, struct enode_exchange *exchange,
		       const struct fip_message *message, uint64_t now_ns)
{
	struct vn_port *port = exchange->port;
	const char *objection;

	if (els_command(&message->fc) == ELS_REJECT) {
		enodes->tally.refused++;
		complain(&enodes->tally.faults, "the %s of %s was rejected: %s",
			 requests[enodes->request].sent, fc_name_text(port->id.name).text,
			 els_describe_reject(&message->fc).text);
		port->enode->may_fdisc = false;
		close_exchange(enodes, exchange);
		return;
	}
	objection = enodes->request == ASK_LOGO ? NULL : take_grant(enodes, port, message);
	if (objection)
		object(enodes, exchange, objection);
	else
		succeed(enodes, exchange, now_ns);
}

static struct enode *find_enode(const struct enodes *enodes, unsigned int port, uint64_t mac)
{
	size_t number = (mac & UINT16_MAX) * enodes->config.port_count + port;

	if (mac == FIP_ALL_ENODES || mac == enodes->enodes[port].mac)
		return &enodes->enodes[port];
	return number < enodes->count && enodes->enodes[number].mac == mac ? &enodes->enodes[number]
									   : NULL;
}

void enodes_receive(struct enodes *enodes, const struct dctest_frame *frame)
{
	struct enode_exchange *exchange;
	struct fip_message message;
	struct fcoe_link link;
	struct packet packet;
	struct enode *enode;
	bool chosen;

	if (frame->port >= enodes->config.port_count ||
	    !packet_parse_link(&packet, frame->data, frame->length) ||
	    packet.link.type != ETH_P_FIP)
		return;
	link = fcoe_link_of(&packet.link);
	enode = find_enode(enodes, frame->port, link.destination);
	if (!enode || (enodes->request != ASK_VLAN && fcoe_vlan(link.tag) != enode->vlan))
		return;
	if (!fip_parse(&message, packet.payload, packet.length)) {
		complain_malformed(&enodes->malformed, &message, link.source);
		return;
	}

	chosen = enode->fcf.mac && link.source == enode->fcf.mac;
	exchange = find_exchange(enodes, enode, &message);
	if (link.destination == FIP_ALL_ENODES) {
		if (message.kind == FIP_ADVERTISEMENT && chosen)
			enode_watch_advertisement(enode, frame->time_ns);
	} else if (message.kind == FIP_ADVERTISEMENT && enodes->request == ASK_FORWARDER) {
		take_advertisement(enodes, enode, &message, packet.length, frame->time_ns);
	} else if (message.kind == FIP_VLAN_NOTIFICATION && exchange) {
		take_vlan(enodes, exchange, &message, frame->time_ns);
	} else if (message.kind == FIP_REPLY && exchange && chosen) {
		take_reply(enodes, exchange, &message, frame->time_ns);
	} else if (message.kind == FIP_CLEAR_LINKS && chosen) {
		enode_clear_links(enodes, enode, &message, frame->time_ns);
	}
}
