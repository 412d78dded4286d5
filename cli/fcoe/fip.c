// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdarg.h>
#include <stdio.h>

#include "fcoe/fip.h"

#define VERSION	     1
#define NON_CRITICAL 128
#define VLAN_MASK    0xfff

#define SERVICES (BIT(FIP_FLOGI) | BIT(FIP_FDISC) | BIT(FIP_LOGO) | BIT(FIP_ELP))

static const struct {
	const char *name;
	size_t words; /* of a service: the least */
} types[FIP_DESCRIPTOR_END] = {
	[FIP_PRIORITY] = { "priority", 1 },  [FIP_MAC] = { "MAC", 2 },
	[FIP_MAP] = { "FC-MAP", 2 },	     [FIP_NAME] = { "name", 3 },
	[FIP_FABRIC] = { "fabric", 4 },	     [FIP_SIZE] = { "size", 1 },
	[FIP_FLOGI] = { "FLOGI", 8 },	     [FIP_FDISC] = { "FDISC", 8 },
	[FIP_LOGO] = { "LOGO", 8 },	     [FIP_ELP] = { "ELP", 8 },
	[FIP_PORT] = { "port identity", 5 }, [FIP_PERIOD] = { "period", 2 },
	[FIP_VENDOR] = { "vendor", 3 },	     [FIP_VLAN] = { "VLAN", 1 },
};

static const struct kind {
	enum fip_kind kind;
	const char *name;
	uint32_t needs;
	uint32_t repeats;
} kinds[] = {
	{ FIP_SOLICITATION, "solicitation", BIT(FIP_MAC) | BIT(FIP_NAME) | BIT(FIP_SIZE), 0 },
	{ FIP_ADVERTISEMENT, "advertisement",
	  BIT(FIP_PRIORITY) | BIT(FIP_MAC) | BIT(FIP_NAME) | BIT(FIP_FABRIC) | BIT(FIP_PERIOD), 0 },
	{ FIP_REQUEST, "request", BIT(FIP_MAC), 0 },
	{ FIP_REPLY, "reply", BIT(FIP_MAC), BIT(FIP_MAC) },
	{ FIP_KEEP_ALIVE, "keep-alive", BIT(FIP_MAC), 0 },
	{ FIP_CLEAR_LINKS, "clear virtual links", BIT(FIP_MAC) | BIT(FIP_NAME), BIT(FIP_PORT) },
	{ FIP_VLAN_REQUEST, "VLAN request", BIT(FIP_MAC), 0 },
	{ FIP_VLAN_NOTIFICATION, "VLAN notification", BIT(FIP_MAC) | BIT(FIP_VLAN), BIT(FIP_VLAN) },
};

static const struct kind *find_kind(unsigned int kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].kind == kind)
			return &kinds[i];
	}
	return NULL;
}

static __printf(2, 3) bool object(struct fip_message *message, const char *fmt, ...)
{
	va_list args;

	if (*message->problem)
		return false;
	va_start(args, fmt);
	vsnprintf(message->problem, sizeof(message->problem), fmt, args);
	va_end(args);
	return false;
}

static struct fip_port read_port(const uint8_t *data)
{
	return (struct fip_port){
		.mac = packet_number(data + 2, ETH_ALEN),
		.fcid = packet_number(data + 9, 3),
		.name = packet_number(data + 12, 8),
	};
}

static uint16_t read_vlan(const uint8_t *data)
{
	return packet_number(data + 2, 2) & VLAN_MASK;
}

static void read_value(struct fip_message *message, const uint8_t *data, size_t length)
{
	switch (data[0]) {
	case FIP_PRIORITY:
		message->priority = data[3];
		break;
	case FIP_MAC:
		message->mac = packet_number(data + 2, ETH_ALEN);
		break;
	case FIP_MAP:
		message->map = packet_number(data + 5, 3);
		break;
	case FIP_NAME:
		message->name = packet_number(data + 4, 8);
		break;
	case FIP_FABRIC:
		message->virtual_fabric = packet_number(data + 2, 2);
		message->map = packet_number(data + 5, 3);
		message->fabric = packet_number(data + 8, 8);
		break;
	case FIP_SIZE:
		message->size = packet_number(data + 2, 2);
		break;
	case FIP_FLOGI ... FIP_ELP:
		message->service = data[0];
		fc_parse(&message->fc, data + FC_WORD, length - FC_WORD);
		break;
	case FIP_PORT:
		message->port = read_port(data);
		break;
	case FIP_PERIOD:
		message->no_keep_alives = data[3] & 1;
		message->period_ms = packet_number(data + 4, 4);
		break;
	case FIP_VLAN:
		message->vlan = read_vlan(data);
		break;
	default:
		break;
	}
}

static void read_descriptor(struct fip_message *message, const struct kind *kind,
			    const uint8_t *data)
{
	unsigned int type = data[0];
	size_t words = data[1];
	bool service;

	if (!type || type >= FIP_DESCRIPTOR_END) {
		if (kind && type < NON_CRITICAL)
			object(message, "its critical descriptor %u is unknown", type);
		return;
	}
	service = SERVICES & BIT(type);
	if (service ? words < types[type].words : words != types[type].words) {
		object(message, "its %s descriptor has %zu words in place of %zu%s",
		       types[type].name, words, types[type].words, service ? " or more" : "");
		return;
	}
	if (message->present & (service ? SERVICES : BIT(type))) {
		if (kind && !(kind->repeats & BIT(type)))
			object(message, "it has a second %s descriptor",
			       service ? "link service" : types[type].name);
		if (type == FIP_MAC && !message->second_mac)
			message->second_mac = packet_number(data + 2, ETH_ALEN);
		return;
	}
	if (service && data != message->descriptors)
		object(message, "its %s descriptor is not the first", types[type].name);
	message->present |= BIT(type);
	read_value(message, data, words * FC_WORD);
}

static bool check_service(struct fip_message *message)
{
	static const uint8_t commands[] = {
		[FIP_FLOGI] = ELS_FLOGI, [FIP_FDISC] = ELS_FDISC, [FIP_LOGO] = ELS_LOGO
	};
	uint8_t command = els_command(&message->fc);
	bool reply = message->kind == FIP_REPLY;
	struct els_login login;
	uint64_t name;
	uint32_t fcid;

	if (!message->service)
		return object(message, "it has no link service descriptor");
	if (message->service == FIP_ELP)
		return true;
	if (message->fc.header.route != (reply ? FC_ROUTE_ELS_REPLY : FC_ROUTE_ELS_REQUEST))
		return object(message, "its R_CTL is 0x%02x", message->fc.header.route);
	if (reply ? command != ELS_ACCEPT && command != ELS_REJECT
		  : command != commands[message->service])
		return object(message, "its %s descriptor holds the command 0x%02x",
			      types[message->service].name, command);
	if (command == ELS_REJECT)
		return true;
	if (message->service == FIP_LOGO ? reply || els_parse_logout(&message->fc, &fcid, &name)
					 : els_parse_login(&message->fc, &login))
		return true;
	return object(message, "its payload of %zu bytes is too short", message->fc.length);
}

static void check_complete(struct fip_message *message, const struct kind *kind)
{
	uint32_t missing = kind->needs & ~message->present;

	if (kind->kind == FIP_REQUEST || kind->kind == FIP_REPLY)
		check_service(message);
	/* A reject grants no address. */
	if (missing && els_command(&message->fc) != ELS_REJECT)
		object(message, "it has no %s descriptor", types[__builtin_ctz(missing)].name);
}

bool fip_parse(struct fip_message *message, const uint8_t *pdu, size_t length)
{
	const struct kind *kind;
	size_t listed;

	*message = (struct fip_message){};
	if (length < FIP_HEADER_SIZE)
		return object(message, "its header is cut short at %zu bytes", length);
	if (pdu[0] >> 4 != VERSION)
		return object(message, "its FIP version is %d", pdu[0] >> 4);

	message->kind = packet_number(pdu + 2, 2) << 8 | pdu[5];
	message->flags = packet_number(pdu + 8, 2);
	message->descriptors = pdu + FIP_HEADER_SIZE;
	kind = find_kind(message->kind);
	listed = FC_WORD * packet_number(pdu + 6, 2);
	length -= FIP_HEADER_SIZE;
	if (listed > length) {
		object(message, "it lists %zu bytes of descriptors and has %zu", listed, length);
		listed = length - length % FC_WORD;
	}

	while (message->length < listed) {
		const uint8_t *data = message->descriptors + message->length;
		size_t size = (size_t)data[1] * FC_WORD;

		if (!size || size > listed - message->length)
			return object(message, "its descriptor %u claims %zu bytes, with %zu left",
				      data[0], size, listed - message->length);
		read_descriptor(message, kind, data);
		message->length += size;
	}
	if (kind)
		check_complete(message, kind);
	return !*message->problem;
}

static const uint8_t *next_descriptor(const struct fip_message *message, size_t *offset,
				      enum fip_descriptor type)
{
	while (*offset < message->length) {
		const uint8_t *data = message->descriptors + *offset;

		*offset += (size_t)data[1] * FC_WORD;
		if (data[0] == type && data[1] == types[type].words)
			return data;
	}
	return NULL;
}

bool fip_next_port(const struct fip_message *message, size_t *offset, struct fip_port *port)
{
	const uint8_t *data = next_descriptor(message, offset, FIP_PORT);

	if (data)
		*port = read_port(data);
	return data;
}

bool fip_next_vlan(const struct fip_message *message, size_t *offset, uint16_t *vlan)
{
	const uint8_t *data = next_descriptor(message, offset, FIP_VLAN);

	if (data)
		*vlan = read_vlan(data);
	return data;
}

struct fc_text fip_name(const struct fip_message *message)
{
	const struct kind *kind = find_kind(message->kind);
	bool rejects = els_command(&message->fc) == ELS_REJECT;
	struct fc_text name = { "FIP frame" };

	if (message->service && message->kind == FIP_REQUEST)
		snprintf(name.text, sizeof(name.text), "%s", types[message->service].name);
	else if (message->service && message->kind == FIP_REPLY)
		snprintf(name.text, sizeof(name.text), "%s %s", types[message->service].name,
			 rejects ? "reject" : "accept");
	else if (kind)
		snprintf(name.text, sizeof(name.text), "%s", kind->name);
	else if (message->kind)
		snprintf(name.text, sizeof(name.text), "FIP operation %u/%u", message->kind >> 8,
			 message->kind & UINT8_MAX);
	return name;
}

void fip_begin(struct fip_builder *builder, const struct fcoe_link *link, enum fip_kind kind,
	       uint16_t flags)
{
	struct packet_builder *packet = &builder->packet;

	fcoe_link_begin(packet, link, ETH_P_FIP);
	builder->start = packet->length;
	builder->descriptor = 0;
	packet_put(packet, 2, VERSION << 12);
	packet_put(packet, 2, kind >> 8);
	packet_put(packet, 2, kind & UINT8_MAX);
	packet_put(packet, 4, flags);
}

static void close_descriptor(struct fip_builder *builder)
{
	struct packet_builder *packet = &builder->packet;

	if (builder->descriptor)
		packet->bytes[builder->descriptor + 1] = (packet->length - builder->descriptor) /
							 FC_WORD;
}

static void open_descriptor(struct fip_builder *builder, enum fip_descriptor type)
{
	close_descriptor(builder);
	builder->descriptor = builder->packet.length;
	packet_put(&builder->packet, 2, type << 8);
}

void fip_put(struct fip_builder *builder, enum fip_descriptor type, uint64_t value)
{
	size_t bytes = types[type].words * FC_WORD - 2;

	open_descriptor(builder, type);
	for (; bytes > sizeof(value); bytes--)
		packet_put(&builder->packet, 1, 0);
	packet_put(&builder->packet, bytes, value);
}

void fip_put_fabric(struct fip_builder *builder, uint32_t map, uint64_t name)
{
	open_descriptor(builder, FIP_FABRIC);
	packet_put(&builder->packet, 6, map);
	packet_put(&builder->packet, 8, name);
}

void fip_put_port(struct fip_builder *builder, const struct fip_port *port)
{
	open_descriptor(builder, FIP_PORT);
	packet_put(&builder->packet, ETH_ALEN, port->mac);
	packet_put(&builder->packet, 4, port->fcid);
	packet_put(&builder->packet, 8, port->name);
}

void fip_put_service(struct fip_builder *builder, enum fip_descriptor type,
		     const struct fc_header *header)
{
	open_descriptor(builder, type);
	packet_put(&builder->packet, 2, 0);
	fc_put_header(&builder->packet, header);
}

struct packet_builder *fip_end(struct fip_builder *builder, size_t least)
{
	struct packet_builder *packet = &builder->packet;
	size_t words = (packet->length - builder->start - FIP_HEADER_SIZE) / FC_WORD;

	close_descriptor(builder);
	packet->bytes[builder->start + 6] = words >> 8;
	packet->bytes[builder->start + 7] = words;
	while (!packet->overflowed && packet->length < builder->start + least)
		packet_put(packet, 1, 0);
	return packet;
}

void complain(struct complaints *complaints, const char *fmt, ...)
{
	va_list args;

	if (complaints->count++)
		return;
	va_start(args, fmt);
	vsnprintf(complaints->first, sizeof(complaints->first), fmt, args);
	va_end(args);
}

void complain_malformed(struct complaints *complaints, const struct fip_message *message,
			uint64_t source)
{
	complain(complaints, "%s from %s: %s", fip_name(message).text, fc_mac_text(source).text,
		 message->problem);
}
