// SPDX-License-Identifier: GPL-2.0
/* The upkeep of an ENode's virtual links: keep-alives, advertisements, and their clearing. */
#include "fcoe/enode.h"

/* A stall shows only as a tick that is late. */
#define LOOKS_A_PERIOD 10

struct fcoe_link enode_link(const struct enodes *enodes, const struct enode *enode, uint64_t to)
{
	return (struct fcoe_link){ to, enode->mac, fcoe_tag(enode->vlan, enodes->config.priority) };
}

void enode_send(struct enodes *enodes, const struct enode *enode, struct fip_builder *builder)
{
	const struct fcoe_wire *wire = &enodes->config.wire;
	int err = wire->send(wire->context, enode->port, fip_end(builder, 0));

	if (err && !enodes->error) {
		enodes->error = err;
		enodes->error_port = enode->port;
	}
}

void enode_keep_alive(struct enodes *enodes, const struct vn_port *port, bool own)
{
	const struct enode *enode = port->enode;
	struct fcoe_link link = enode_link(enodes, enode, enode->fcf.mac);
	struct fip_builder builder;

	if (!port->logged_in || !enode->fcf.period_ns)
		return;
	if (own)
		link.source = port->id.mac;
	fip_begin(&builder, &link, FIP_KEEP_ALIVE, 0);
	fip_put(&builder, FIP_MAC, enode->mac);
	if (own)
		fip_put_port(&builder, &port->id);
	enode_send(enodes, enode, &builder);
}

/* Spread over the period, so that thousands of ENodes make no burst. */
static uint64_t go_round(struct enodes *enodes, bool ports, uint64_t now_ns)
{
	struct enode_round *round = ports ? &enodes->port_round : &enodes->enode_round;
	uint64_t period_ns = ports ? FIP_PORT_PERIOD_NS : enodes->period_ns;
	size_t count = ports ? enodes->port_count : enodes->count;

	if (!round->due_ns)
		round->due_ns = now_ns + period_ns / count;
	if (now_ns > round->due_ns + period_ns)
		round->due_ns = now_ns - period_ns;
	for (; round->due_ns <= now_ns; round->due_ns += period_ns / count) {
		if (!round->muted)
			enode_keep_alive(enodes, &enodes->ports[round->next], ports);
		round->next = (round->next + 1) % count;
	}
	return round->due_ns;
}

uint64_t enodes_keep_alive(struct enodes *enodes, uint64_t now_ns)
{
	uint64_t due_ns = now_ns + enodes->period_ns / LOOKS_A_PERIOD;

	if (!enodes->period_ns)
		return UINT64_MAX;
	for (int ports = 0; ports < 2; ports++) {
		uint64_t round_ns = go_round(enodes, ports, now_ns);

		if (round_ns < due_ns)
			due_ns = round_ns;
	}
	return due_ns;
}

void enode_watch_advertisement(struct enode *enode, uint64_t now_ns)
{
	if (!enode->advertised_ns)
		enode->first_advertised_ns = now_ns;
	else if (now_ns >= enode->advertised_ns)
		series_add(&enode->advertisement_gaps, (double)(now_ns - enode->advertised_ns));
	enode->advertised_ns = now_ns;
}

/* A message that lists no port is for all. */
static bool lists(const struct fip_message *message, const struct fip_port *id)
{
	struct fip_port listed;
	size_t offset = 0;

	while (fip_next_port(message, &offset, &listed)) {
		if (listed.fcid == id->fcid && listed.mac == id->mac && listed.name == id->name)
			return true;
	}
	return !(message->present & BIT(FIP_PORT));
}

void enode_clear_links(struct enodes *enodes, const struct enode *enode,
		       const struct fip_message *message, uint64_t now_ns)
{
	if (message->mac != enode->fcf.mac || message->name != enode->fcf.name) {
		complain(
			&enodes->malformed,
			"clear virtual links from %s: it names another forwarder than was advertised",
			fc_mac_text(enode->fcf.mac).text);
		return;
	}
	for (size_t i = enode - enodes->enodes; i < enodes->port_count; i += enodes->count) {
		struct vn_port *port = &enodes->ports[i];

		if (!port->logged_in || !lists(message, &port->id))
			continue;
		port->logged_in = false;
		port->cleared_ns = now_ns;
		complain(&enodes->cleared, "the forwarder cleared the link of %s",
			 fc_id_text(port->id.fcid).text);
	}
}
