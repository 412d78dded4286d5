/* SPDX-License-Identifier: GPL-2.0 */
/* PAUSE (802.3x) and PFC (802.1Qbb) frames. */
#ifndef DCB_PAUSE_FRAME_H
#define DCB_PAUSE_FRAME_H

#include <dctest/dctest.h>

#define ETHERTYPE_MAC_CONTROL 0x8808

#define PRIORITY_COUNT	   8
#define PAUSE_QUANTA_MAX   65535
#define PAUSE_FRAME_LENGTH 60

struct pause {
	uint8_t priorities; /* bit n is priority n; none makes it a PAUSE frame for the whole link */
	uint16_t quanta[PRIORITY_COUNT]; /* 0 is XON; a PAUSE frame has the first */
};

struct pause_frame {
	uint8_t bytes[PAUSE_FRAME_LENGTH];
};

/* The same @quanta for all of @priorities. */
struct pause pause_of(uint8_t priorities, uint16_t quanta);

struct pause_frame pause_frame_build(const struct pause *pause, const uint8_t source[6]);

/* False for any other frame, and for a PFC frame that enables no priority. */
bool pause_frame_parse(const struct dctest_frame *frame, struct pause *pause);

/* A stream of @frame, which must outlive it. */
struct dctest_stream pause_frame_stream(const struct pause_frame *frame, unsigned int port);

/* Sends an XON for @priorities from port @number at once. Returns the library's error. */
int pause_release(struct dctest *tester, unsigned int number, const uint8_t source[6],
		  uint8_t priorities);

double pause_quanta_ns(double quanta, uint64_t speed_bps);

/* With fewer, the frames that renew a pause would fill most of the line. */
#define PAUSE_QUANTA_HOLD_MIN 8

/* How often a pause is renewed, so that a sender may be late by most of it. */
static inline double pause_refresh_ns(double quanta, uint64_t speed_bps)
{
	return pause_quanta_ns(quanta, speed_bps) / 4;
}

/* The fewest quanta that last @time_ns, which may be more than a frame can carry. */
uint64_t pause_quanta_for(uint64_t time_ns, uint64_t speed_bps);

/* Fails if the port's driver is known to discard the pause frames that a host makes. */
int pause_check_sender(const struct dctest_port_info *port);

#endif
