// SPDX-License-Identifier: GPL-2.0
/* The headers of the Open Traffic Generator model, with its defaults. */
#include <ctype.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "otg/packet.h"
#include "util/alloc.h"

#define HEADERS_MAX 16
#define BYTES_MAX   (DCTEST_SIZE_MAX - DCTEST_FCS_SIZE)
#define UNSET_TYPE  0xffff
#define ANY_HOST    61 /* the schema's IP protocol where nothing follows */
#define VXLAN_PORT  4789
#define MAC_CONTROL 0x0180c2000001
#define HASHED	    PATTERN_HASHED
#define AUTO	    PATTERN_AUTO

enum kind {
	ETHERNET,
	VLAN,
	IPV4,
	IPV6,
	UDP,
	TCP,
	VXLAN,
	PFC,
	PAUSE,
	CUSTOM,
	NOTHING
};

static const char *const kind_names[] = { "ethernet",	   "vlan",   "ipv4",  "ipv6",
					  "udp",	   "tcp",    "vxlan", "pfcpause",
					  "ethernetpause", "custom", NULL };

static const unsigned int header_sizes[NOTHING] = { 14, 4, 20, 40, 8, 20, 8, 34, 18 };

static const uint16_t ethertypes[NOTHING + 1] = {
	[ETHERNET] = ETH_P_TEB,
	[VLAN] = ETH_P_8021Q,
	[IPV4] = ETH_P_IP,
	[IPV6] = ETH_P_IPV6,
};

static const uint8_t ip_protocols[NOTHING + 1] = {
	[IPV4] = IPPROTO_IPIP,
	[IPV6] = IPPROTO_IPV6,
	[UDP] = IPPROTO_UDP,
	[TCP] = IPPROTO_TCP,
};

/* Reads field after field. After an error, the functions that take it do nothing. */
struct builder {
	struct otg_packet *packet;
	struct node *header;
	enum kind next;
	unsigned int start; /* of the header, in bytes */
	unsigned int bit;
	unsigned int addresses_start; /* of the latest IP header */
	unsigned int addresses_length;
	bool type_is_auto; /* the EtherType just before this header */
	int err;
};

/* True if the file leaves the field to the tester. */
static bool put_from(struct builder *builder, struct node *node, struct pattern pattern)
{
	int ret = builder->err ?: pattern_read(builder->packet, builder->bit, &pattern, node);

	builder->bit += pattern.bits;
	builder->err = ret < 0 ? ret : 0;
	return ret > 0;
}

static bool put(struct builder *builder, const char *name, unsigned int bits, uint64_t initial,
		unsigned int flags)
{
	return put_from(builder, node_get(builder->header, name),
			(struct pattern){ bits, initial, flags, FORMAT_NUMBER });
}

static bool put_mac(struct builder *builder, const char *name, uint64_t initial, unsigned int flags)
{
	return put_from(builder, node_get(builder->header, name),
			(struct pattern){ 48, initial, HASHED | flags, FORMAT_MAC });
}

static void put_addresses(struct builder *builder, unsigned int bits, enum pattern_format format)
{
	struct pattern pattern = { bits, 0, HASHED, format };

	builder->packet->network_offset = builder->packet->network_offset ?: builder->start;
	builder->addresses_start = builder->bit / 8;
	builder->addresses_length = bits / 4;
	put_from(builder, node_get(builder->header, "src"), pattern);
	put_from(builder, node_get(builder->header, "dst"), pattern);
}

/* Unless it is given, the number of bytes from @start to the end of the frame. */
static void put_length(struct builder *builder, const char *name, unsigned int start)
{
	struct dctest_field field = {
		.bit_offset = builder->bit,
		.bits = 16,
		.mode = DCTEST_FIELD_LENGTH,
		.base = start,
	};

	if (put(builder, name, 16, 0, AUTO))
		builder->err = otg_packet_add_field(builder->packet, builder->header, field);
}

static int read_checksum(struct builder *builder, struct node *node, struct dctest_checksum sum)
{
	struct otg_packet *packet = builder->packet;
	int custom = false, bad = false, err;
	struct node *chosen;
	uint64_t value = 0;

	err = node_choose(node, STRINGS("generated", "custom"), &custom, &chosen)
		      ?: custom ? node_whole(chosen, 0, UINT16_MAX, &value)
				: node_word(chosen, STRINGS("good", "bad"), &bad);
	otg_packet_store(packet, builder->bit, 16, value);
	if (err || custom)
		return err;
	if (packet->checksum_count == DCTEST_CHECKSUMS_MAX)
		return node_fail(builder->header, "a frame has at most %d generated checksums",
				 DCTEST_CHECKSUMS_MAX);
	if (builder->start % 2)
		return node_fail(builder->header,
				 "this header starts at an odd byte; pad the custom one before it");

	/* What a wrong pseudo-header adds can never leave the sum right. */
	if (bad) {
		sum.protocol++;
		sum.addresses_length = sum.addresses_length ?: 2;
		sum.addresses_start = sum.addresses_start ?: builder->start;
	}
	sum.start = builder->start;
	sum.offset = builder->bit / 8;
	/* An outer checksum covers an inner one, and so comes after it. */
	memmove(&packet->checksums[1], packet->checksums, packet->checksum_count++ * sizeof(sum));
	packet->checksums[0] = sum;
	return 0;
}

static void put_checksum(struct builder *builder, const char *name, struct dctest_checksum sum)
{
	builder->err = builder->err ?: read_checksum(builder, node_get(builder->header, name), sum);
	builder->bit += 16;
}

static void put_ethernet(struct builder *builder)
{
	uint64_t queue = 0;
	struct node *node;
	int choice = 0;

	if (put_mac(builder, "dst", 0, AUTO) && !builder->start)
		builder->packet->auto_destination = true;
	put_mac(builder, "src", 0, 0);
	builder->type_is_auto = put(builder, "ether_type", 16,
				    ethertypes[builder->next] ?: UNSET_TYPE, AUTO);

	builder->err = builder->err
			       ?: node_choose(node_get(builder->header, "pfc_queue"),
					      STRINGS("value"), &choice, &node)
			       ?: node_whole(node, 0, 7, &queue);
	builder->packet->priority = builder->packet->priority ?: queue;
}

static bool is_tag_type(unsigned int type)
{
	return type == ETH_P_8021Q || type == ETH_P_8021AD || type == ETH_P_QINQ1 ||
	       type == ETH_P_QINQ2 || type == ETH_P_QINQ3;
}

/* "tpid" stands where the next type does, yet its constants are those that announce a tag. */
static void put_vlan(struct builder *builder)
{
	struct otg_packet *packet = builder->packet;
	uint8_t *tag = packet->bytes + builder->start;
	bool announced_by_default = builder->type_is_auto;
	size_t field_count;
	unsigned int type;

	put(builder, "priority", 3, 0, HASHED);
	put(builder, "cfi", 1, 0, 0);
	put(builder, "id", 12, 0, HASHED);
	field_count = packet->field_count;
	put(builder, "tpid", 16, UNSET_TYPE, 0);
	if (packet->field_count > field_count)
		builder->err = node_fail(builder->header, "a 'tpid' that varies is not supported");

	type = tag[2] << 8 | tag[3];
	if (is_tag_type(type) && announced_by_default)
		memcpy(tag - 2, tag + 2, 2);
	builder->type_is_auto = is_tag_type(type) || type == UNSET_TYPE;
	if (builder->type_is_auto)
		otg_packet_store(packet, builder->bit - 16, 16,
				 ethertypes[builder->next] ?: UNSET_TYPE);
}

static void put_ipv4_priority(struct builder *builder)
{
	enum {
		RAW,
		TOS,
		DSCP
	};
	struct node *ipv4 = builder->header, *chosen = NULL;
	int choice = DSCP;

	builder->err = builder->err
			       ?: node_choose(node_get(ipv4, "priority"),
					      STRINGS("raw", "tos", "dscp"), &choice, &chosen)
			       ?: node_expect(chosen, NODE_MAP);
	builder->header = chosen;
	if (choice == RAW) {
		put_from(builder, chosen, (struct pattern){ 8, 0, HASHED, FORMAT_NUMBER });
	} else if (choice == DSCP) {
		put(builder, "phb", 6, 0, HASHED);
		put(builder, "ecn", 2, 0, 0);
	} else {
		put(builder, "precedence", 3, 0, HASHED);
		for (const char *const *name =
			     STRINGS("delay", "throughput", "reliability", "monetary", "unused");
		     *name; name++)
			put(builder, *name, 1, 0, 0);
	}
	builder->header = ipv4;
}

static void put_ipv4(struct builder *builder)
{
	put(builder, "version", 4, 4, 0);
	put(builder, "header_length", 4, 5, AUTO);
	put_ipv4_priority(builder);
	put_length(builder, "total_length", builder->start);
	put(builder, "identification", 16, 0, 0);
	put(builder, "reserved", 1, 0, 0);
	put(builder, "dont_fragment", 1, 0, 0);
	put(builder, "more_fragments", 1, 0, 0);
	put(builder, "fragment_offset", 13, 0, 0);
	put(builder, "time_to_live", 8, 64, 0);
	put(builder, "protocol", 8, ip_protocols[builder->next] ?: ANY_HOST, AUTO | HASHED);
	put_checksum(builder, "header_checksum",
		     (struct dctest_checksum){ .length = header_sizes[IPV4] });
	put_addresses(builder, 32, FORMAT_IPV4);
}

static void put_ipv6(struct builder *builder)
{
	put(builder, "version", 4, 6, 0);
	put(builder, "traffic_class", 8, 0, HASHED);
	put(builder, "flow_label", 20, 0, HASHED);
	put_length(builder, "payload_length", builder->start + header_sizes[IPV6]);
	put(builder, "next_header", 8, ip_protocols[builder->next] ?: IPPROTO_NONE, AUTO | HASHED);
	put(builder, "hop_limit", 8, 64, 0);
	put_addresses(builder, 128, FORMAT_IPV6);
}

static void put_ports(struct builder *builder, unsigned int destination)
{
	builder->packet->transport_offset = builder->packet->transport_offset ?: builder->start;
	put(builder, "src_port", 16, 0, HASHED);
	put(builder, "dst_port", 16, destination, HASHED);
}

static void put_transport_checksum(struct builder *builder, uint8_t protocol)
{
	put_checksum(builder, "checksum",
		     (struct dctest_checksum){ .addresses_start = builder->addresses_start,
					       .addresses_length = builder->addresses_length,
					       .protocol = protocol,
					       .never_zero = protocol == IPPROTO_UDP });
}

static void put_udp(struct builder *builder)
{
	put_ports(builder, builder->next == VXLAN ? VXLAN_PORT : 0);
	put_length(builder, "length", builder->start);
	put_transport_checksum(builder, IPPROTO_UDP);
}

static void put_tcp(struct builder *builder)
{
	static const char *const flags[] = { "ecn_ns",	"ecn_cwr", "ecn_echo", "ctl_urg", "ctl_ack",
					     "ctl_psh", "ctl_rst", "ctl_syn",  "ctl_fin" };

	put_ports(builder, 0);
	put(builder, "seq_num", 32, 0, 0);
	put(builder, "ack_num", 32, 0, 0);
	put(builder, "data_offset", 4, header_sizes[TCP] / 4, AUTO);
	builder->bit += 3;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		put(builder, flags[i], 1, 0, 0);
	put(builder, "window", 16, 0, 0);
	put_transport_checksum(builder, IPPROTO_TCP);
}

static void put_vxlan(struct builder *builder)
{
	put(builder, "flags", 8, 8, 0);
	put(builder, "reserved0", 24, 0, 0);
	put(builder, "vni", 24, 0, AUTO | HASHED);
	put(builder, "reserved1", 8, 0, 0);
}

static void put_mac_control(struct builder *builder, unsigned int opcode)
{
	builder->packet->is_pause = !builder->start;
	put_mac(builder, "dst", MAC_CONTROL, 0);
	put_mac(builder, "src", 0, 0);
	put(builder, "ether_type", 16, ETH_P_PAUSE, 0);
	put(builder, "control_op_code", 16, opcode, 0);
}

static void put_pfc(struct builder *builder)
{
	char name[] = "pause_class_0";

	put_mac_control(builder, 0x0101);
	put(builder, "class_enable_vector", 16, 0, 0);
	for (char *digit = strchr(name, '0'); *digit < '8'; ++*digit)
		put(builder, name, 16, 0, 0);
}

static void put_pause(struct builder *builder)
{
	put_mac_control(builder, 0x0001);
	put(builder, "time", 16, 0, 0);
}

static int grow(struct otg_packet *packet, const struct node *header, size_t bytes)
{
	if (packet->length + bytes > BYTES_MAX)
		return node_fail(header, "the headers are longer than any frame, %d bytes",
				 BYTES_MAX);
	packet->bytes = xreallocarray(packet->bytes, packet->length + bytes + 1, 1);
	memset(packet->bytes + packet->length, 0, bytes);
	packet->length += bytes;
	return 0;
}

static void put_custom(struct builder *builder)
{
	struct node *node = node_get(builder->header, "bytes");
	const char *text = "";

	builder->err = node_text(node, &text);
	if (!*text)
		builder->err = node_fail(builder->header, "give 'bytes' in hexadecimal");
	if (!strncasecmp(text, "0x", 2))
		text += 2;

	while (!builder->err && *(text += strspn(text, ": \n"))) {
		char pair[] = { text[0], text[1], 0 };

		if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1]))
			builder->err = node_fail(node, "'%s' is not two hexadecimal digits", pair);
		builder->err = builder->err ?: grow(builder->packet, node, 1);
		if (builder->err)
			return;
		builder->packet->bytes[builder->packet->length - 1] = strtoul(pair, NULL, 16);
		text += 2;
	}
}

static void (*const put_header[])(struct builder *builder) = {
	put_ethernet, put_vlan,	 put_ipv4, put_ipv6,  put_udp,
	put_tcp,      put_vxlan, put_pfc,  put_pause, put_custom,
};

/* What each may come after. Custom bytes can be anything, and NOTHING is the frame's start. */
static int check_order(const struct node *node, enum kind before, enum kind kind)
{
	static const unsigned int follows[] = {
		[ETHERNET] = BIT(NOTHING) | BIT(VXLAN) | BIT(ETHERNET) | BIT(VLAN),
		[VLAN] = BIT(ETHERNET) | BIT(VLAN),
		[IPV4] = BIT(ETHERNET) | BIT(VLAN) | BIT(IPV4) | BIT(IPV6) | BIT(UDP),
		[IPV6] = BIT(ETHERNET) | BIT(VLAN) | BIT(IPV4) | BIT(IPV6) | BIT(UDP),
		[UDP] = BIT(IPV4) | BIT(IPV6),
		[TCP] = BIT(IPV4) | BIT(IPV6),
		[VXLAN] = BIT(UDP),
		[PFC] = BIT(NOTHING),
		[PAUSE] = BIT(NOTHING),
		[CUSTOM] = ~0U,
	};

	if (before == CUSTOM || follows[kind] & BIT(before))
		return 0;
	if (before == NOTHING)
		return node_fail(node, "a frame cannot begin with %s; put ethernet first",
				 kind_names[kind]);
	return node_fail(node, "%s cannot follow %s; check the order of the headers",
			 kind_names[kind], kind_names[before]);
}

static int find_headers(struct node *list, enum kind *kinds, struct node **headers)
{
	if (list->count > HEADERS_MAX)
		return node_fail(list, "a frame has at most %d headers", HEADERS_MAX);

	for (size_t i = 0; i < list->count; i++) {
		struct node *item = list->items[i];
		int kind = -1, err;

		err = node_choose(item, kind_names, &kind, &headers[i])
			      ?: node_expect(headers[i], NODE_MAP);
		if (!err && kind < 0 && item->count)
			err = node_fail(item->items[0],
					"this header is not supported; use 'custom'");
		kinds[i] = kind < 0 ? ETHERNET : kind;
		err = err ?: check_order(item, i ? kinds[i - 1] : NOTHING, kinds[i]);
		if (err)
			return err;
		/* A header without fields still needs a place in messages. */
		headers[i] = headers[i] ?: item;
	}
	kinds[list->count] = NOTHING;
	return 0;
}

int otg_packet_read(struct otg_packet *packet, struct node *list)
{
	enum kind kinds[HEADERS_MAX + 1] = { ETHERNET, NOTHING };
	struct builder builder = { .packet = packet };
	struct node *headers[HEADERS_MAX] = {};

	packet->flows = 1;
	builder.err = node_expect(list, NODE_LIST);
	if (!builder.err && list && list->count)
		builder.err = find_headers(list, kinds, headers);

	for (size_t i = 0; !builder.err && kinds[i] != NOTHING; i++) {
		builder.header = headers[i];
		builder.next = kinds[i + 1];
		builder.start = packet->length;
		builder.bit = 8 * builder.start;
		builder.type_is_auto &= kinds[i] == VLAN;
		builder.err = grow(packet, headers[i], header_sizes[kinds[i]]);
		if (!builder.err)
			put_header[kinds[i]](&builder);
	}
	if (!builder.err && packet->length < ETH_HLEN)
		return node_fail(list, "the headers are shorter than Ethernet's %d bytes",
				 ETH_HLEN);
	return builder.err;
}

void otg_packet_release(struct otg_packet *packet)
{
	for (size_t i = 0; i < packet->field_count; i++)
		free((void *)packet->fields[i].values);
	free(packet->bytes);
}
