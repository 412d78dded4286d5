// SPDX-License-Identifier: GPL-2.0
/* A header field's value, values, increment or decrement. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "otg/packet.h"
#include "util/alloc.h"

#define FIELD_BITS_MAX 48
#define SLICE_BITS     32
/* Of an IPv6 counter that has to be spelled out. */
#define WIDE_COUNT_MAX 4096

enum choice {
	VALUE,
	VALUES,
	INCREMENT,
	DECREMENT,
	AUTO
};

/* Where the values go. */
struct target {
	struct otg_packet *packet;
	const struct pattern *pattern;
	const struct node *node;
	unsigned int bit_offset;
};

void otg_packet_store(struct otg_packet *packet, unsigned int bit_offset, unsigned int bits,
		      __uint128_t value)
{
	for (unsigned int bit = bit_offset + bits; bit-- > bit_offset; value >>= 1) {
		packet->bytes[bit / 8] &= ~(0x80 >> bit % 8);
		packet->bytes[bit / 8] |= (value & 1) << (7 - bit % 8);
	}
}

int otg_packet_add_field(struct otg_packet *packet, const struct node *node,
			 struct dctest_field field)
{
	if (packet->field_count == DCTEST_FIELDS_MAX) {
		free((void *)field.values);
		return node_fail(node, "more than %d fields of this flow vary; split the flow",
				 DCTEST_FIELDS_MAX);
	}
	packet->fields[packet->field_count++] = field;
	return 0;
}

static bool parse_mac(const char *text, uint8_t *bytes)
{
	for (int i = 0; i < 6; i++) {
		size_t digits = strspn(text, "0123456789abcdefABCDEF");

		if (digits < 1 || digits > 2 ||
		    (i < 5 ? text[digits] != ':' && text[digits] != '-' : text[digits]))
			return false;
		bytes[i] = strtoul(text, NULL, 16);
		text += digits + 1;
	}
	return true;
}

static int read_value(const struct pattern *pattern, struct node *node, __uint128_t *value)
{
	static const char *const examples[] = {
		[FORMAT_MAC] = "a MAC address such as 02:00:00:00:00:01",
		[FORMAT_IPV4] = "an IPv4 address such as 198.18.1.2",
		[FORMAT_IPV6] = "an IPv6 address such as 2001:2::2",
	};
	int family = pattern->format == FORMAT_IPV4 ? AF_INET : AF_INET6;
	uint64_t number = *value;
	const char *text = NULL;
	uint8_t bytes[16];
	int err;

	if (pattern->format == FORMAT_NUMBER) {
		err = node_whole(node, 0, (1ULL << pattern->bits) - 1, &number);
		*value = number;
		return err;
	}
	err = node_text(node, &text);
	if (!text)
		return err;
	if (pattern->format == FORMAT_MAC ? !parse_mac(text, bytes)
					  : inet_pton(family, text, bytes) != 1)
		return node_fail(node, "'%.60s' is not %s; put one in its place", text,
				 examples[pattern->format]);

	*value = 0;
	for (unsigned int i = 0; i < pattern->bits / 8; i++)
		*value = *value << 8 | bytes[i];
	return 0;
}

/*
 * Frames that differ in a hashed field may overtake each other, so each combination becomes a flow.
 * Flows take turns, which makes the same frames as counting by frame would.
 */
static bool track(struct otg_packet *packet, uint32_t count)
{
	uint64_t divisor = packet->flows, rest = count, flows;

	while (rest) {
		uint64_t next = divisor % rest;

		divisor = rest;
		rest = next;
	}
	flows = packet->flows / divisor * count;
	if (flows > packet->flows_max) {
		packet->untracked = true;
		return false;
	}
	packet->flows = flows;
	return true;
}

/* @field is for the bits of the target from @shift upwards. */
static int vary(const struct target *target, unsigned int shift, struct dctest_field field)
{
	field.bit_offset = target->bit_offset + target->pattern->bits - shift - field.bits;
	field.per_frame = !(target->pattern->flags & PATTERN_HASHED) ||
			  !track(target->packet, field.count);
	return otg_packet_add_field(target->packet, target->node, field);
}

static int add_list(const struct target *target, const __uint128_t *values, size_t count)
{
	unsigned int bits = target->pattern->bits;
	unsigned int width = bits > FIELD_BITS_MAX ? SLICE_BITS : bits;
	int err = 0;

	otg_packet_store(target->packet, target->bit_offset, bits, values[0]);
	for (unsigned int shift = 0; !err && shift < bits; shift += width) {
		uint64_t *slice = xcalloc(count, sizeof(*slice));
		bool varies = false;

		for (size_t i = 0; i < count; i++) {
			slice[i] = (uint64_t)(values[i] >> shift) & ((1ULL << width) - 1);
			varies |= slice[i] != slice[0];
		}
		if (varies)
			err = vary(target, shift,
				   (struct dctest_field){ .mode = DCTEST_FIELD_LIST,
							  .bits = width,
							  .count = count,
							  .values = slice });
		else
			free(slice);
	}
	return err;
}

static int read_values(const struct target *target, struct node *list)
{
	__uint128_t *values;
	int err = node_expect(list, NODE_LIST);

	if (err)
		return err;
	if (!list || !list->count)
		return node_fail(target->node, "'values' is empty; list at least one");
	values = xcalloc(list->count, sizeof(*values));
	for (size_t i = 0; !err && i < list->count; i++)
		err = read_value(target->pattern, list->items[i], &values[i]);
	if (!err)
		err = add_list(target, values, list->count);
	free(values);
	return err;
}

static int spell_out(const struct target *target, __uint128_t start, __uint128_t step,
		     uint32_t count)
{
	__uint128_t *values;
	int err;

	if (count > WIDE_COUNT_MAX)
		return node_fail(target->node,
				 "a counter that changes more than %d bits may have a count of %d",
				 FIELD_BITS_MAX, WIDE_COUNT_MAX);
	values = xcalloc(count, sizeof(*values));
	for (uint32_t i = 0; i < count; i++)
		values[i] = start + step * i;
	err = add_list(target, values, count);
	free(values);
	return err;
}

static int add_counter(const struct target *target, __uint128_t start, __uint128_t step, bool down,
		       uint32_t count)
{
	unsigned int bits = target->pattern->bits, shift = 0;
	__uint128_t signed_step = down ? -step : step;
	__uint128_t changed = start ^ (start + signed_step * (count - 1));

	/* Of an IPv6 address, a field can hold the 48 bits from the step's lowest word upwards. */
	while (shift + FIELD_BITS_MAX < bits && !(uint16_t)(step >> shift))
		shift += 16;
	if (shift + FIELD_BITS_MAX < bits && (step | changed) >> (shift + FIELD_BITS_MAX))
		return spell_out(target, start, signed_step, count);

	return vary(target, shift,
		    (struct dctest_field){ .mode = DCTEST_FIELD_STEP,
					   .bits = bits < FIELD_BITS_MAX ? bits : FIELD_BITS_MAX,
					   .base = start >> shift,
					   .step = signed_step >> shift,
					   .count = count });
}

static int read_counter(const struct target *target, struct node *map, bool down)
{
	const struct pattern *pattern = target->pattern;
	__uint128_t start = pattern->initial, step = 1;
	uint64_t count = 1;
	int err;

	err = node_expect(map, NODE_MAP)
		      ?: read_value(pattern, node_get(map, "start"), &start)
		      ?: read_value(pattern, node_get(map, "step"), &step)
		      ?: node_whole(node_get(map, "count"), 1, UINT32_MAX, &count);
	if (err)
		return err;
	otg_packet_store(target->packet, target->bit_offset, pattern->bits, start);
	return count > 1 && step ? add_counter(target, start, step, down, count) : 0;
}

int pattern_read(struct otg_packet *packet, unsigned int bit_offset, const struct pattern *pattern,
		 struct node *node)
{
	const char *const *choices = STRINGS("value", "values", "increment", "decrement",
					     pattern->flags & PATTERN_AUTO ? "auto" : NULL);
	struct target target = { packet, pattern, node, bit_offset };
	__uint128_t value = pattern->initial;
	struct node *chosen;
	int choice = -1, err;

	otg_packet_store(packet, bit_offset, pattern->bits, value);
	if (node && node->kind == NODE_TEXT)
		return node_fail(node, "a field takes a pattern; write {value: %.60s}", node->text);
	err = node_choose(node, choices, &choice, &chosen);
	if (err)
		return err;

	switch (choice) {
	case VALUE:
		/* A half-filled template would otherwise be sent with zeros. */
		if (!chosen && pattern->format != FORMAT_NUMBER && !pattern->initial)
			return node_fail(node, "the address is missing; give it under 'value'");
		err = read_value(pattern, chosen, &value);
		otg_packet_store(packet, bit_offset, pattern->bits, value);
		return err;
	case VALUES:
		return read_values(&target, chosen);
	case INCREMENT:
	case DECREMENT:
		return read_counter(&target, chosen, choice == DECREMENT);
	default:
		return 1;
	}
}
