// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "dcb/pause_frame.h"
#include "util/error.h"

#define QUANTUM_BITS 512

#define ETHERTYPE_AT 12
#define OPCODE_AT    14
#define FIRST_AT     16 /* PAUSE's time, or PFC's enable bits */
#define TIMES_AT     18

#define OPCODE_PAUSE 0x0001
#define OPCODE_PFC   0x0101

static void put16(uint8_t *bytes, uint16_t value)
{
	bytes[0] = value >> 8;
	bytes[1] = value;
}

static uint16_t get16(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

struct pause pause_of(uint8_t priorities, uint16_t quanta)
{
	struct pause pause = { .priorities = priorities };

	for (unsigned int i = 0; i < PRIORITY_COUNT; i++)
		pause.quanta[i] = (priorities ?: 1) & BIT(i) ? quanta : 0;
	return pause;
}

struct pause_frame pause_frame_build(const struct pause *pause, const uint8_t source[6])
{
	struct pause_frame frame = { { 0x01, 0x80, 0xc2, 0x00, 0x00, 0x01 } };

	memcpy(frame.bytes + 6, source, 6);
	put16(frame.bytes + ETHERTYPE_AT, ETHERTYPE_MAC_CONTROL);
	put16(frame.bytes + OPCODE_AT, pause->priorities ? OPCODE_PFC : OPCODE_PAUSE);
	put16(frame.bytes + FIRST_AT, pause->priorities ?: pause->quanta[0]);
	for (size_t i = 0; pause->priorities && i < PRIORITY_COUNT; i++)
		put16(frame.bytes + TIMES_AT + 2 * i, pause->quanta[i]);
	return frame;
}

bool pause_frame_parse(const struct dctest_frame *frame, struct pause *pause)
{
	const uint8_t *bytes = frame->data;

	if (frame->length < TIMES_AT + 2 * PRIORITY_COUNT ||
	    get16(bytes + ETHERTYPE_AT) != ETHERTYPE_MAC_CONTROL)
		return false;
	if (get16(bytes + OPCODE_AT) == OPCODE_PAUSE) {
		*pause = pause_of(0, get16(bytes + FIRST_AT));
		return true;
	}

	*pause = (struct pause){ .priorities = bytes[FIRST_AT + 1] };
	for (size_t i = 0; i < PRIORITY_COUNT; i++)
		pause->quanta[i] = pause->priorities & BIT(i) ? get16(bytes + TIMES_AT + 2 * i) : 0;
	return get16(bytes + OPCODE_AT) == OPCODE_PFC && pause->priorities;
}

struct dctest_stream pause_frame_stream(const struct pause_frame *frame, unsigned int port)
{
	static const uint16_t size = PAUSE_FRAME_LENGTH + DCTEST_FCS_SIZE;

	return (struct dctest_stream){
		.tx_port = port,
		.sizes = &size,
		.size_count = 1,
		.header = frame->bytes,
		.header_length = sizeof(frame->bytes),
	};
}

int pause_release(struct dctest *tester, unsigned int number, const uint8_t source[6],
		  uint8_t priorities)
{
	const struct pause xon = pause_of(priorities, 0);
	struct pause_frame frame = pause_frame_build(&xon, source);

	return dctest_port_send(tester, number, frame.bytes, sizeof(frame.bytes));
}

double pause_quanta_ns(double quanta, uint64_t speed_bps)
{
	return quanta * QUANTUM_BITS * NSEC_PER_SEC / (double)speed_bps;
}

uint64_t pause_quanta_for(uint64_t time_ns, uint64_t speed_bps)
{
	const uint64_t divisor = QUANTUM_BITS * NSEC_PER_SEC;

	return ((__uint128_t)time_ns * speed_bps + divisor - 1) / divisor;
}

int pause_check_sender(const struct dctest_port_info *port)
{
	/* They install a rule in the NIC that drops EtherType 0x8808, and count the frame as sent. */
	static const char *const discarding[] = { "i40e", "ice" };

	for (size_t i = 0; i < ARRAY_SIZE(discarding); i++) {
		if (!strcmp(port->driver, discarding[i]))
			return fail(
				EXIT_UNMEASURED,
				"the %s driver of %s discards pause frames that the host makes; use another make of NIC",
				port->driver, port->name);
	}
	return 0;
}
