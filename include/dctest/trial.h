/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Describing and running a trial. A stream says what frames look like and where they should
 * arrive; a schedule says when a port sends from which stream.
 *
 * A frame is:  header | pseudorandom payload | signature | trailer | FCS
 *
 * Sizes include the FCS, which the NIC adds. Offsets count from the frame's first byte.
 */
#ifndef DCTEST_TRIAL_H
#define DCTEST_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DCTEST_FCS_SIZE	      4
#define DCTEST_WIRE_OVERHEAD  20 /* preamble and gap */
#define DCTEST_SIGNATURE_SIZE 18
#define DCTEST_SIZE_MAX	      16384
#define DCTEST_FLOWS_MAX      (1U << 23) /* in a trial, each counted once a receiving port */
#define DCTEST_STREAMS_MAX    (1U << 20) /* 65,536 of them may be signed */
#define DCTEST_SIZES_MAX      16384	 /* the rest are limits of one stream */
#define DCTEST_FIELDS_MAX     32
#define DCTEST_CHECKSUMS_MAX  4 /* and one CRC */
#define DCTEST_TRAILER_MAX    16

struct dctest;
struct dctest_frame;
struct dctest_result;

/* With i = (index / repeat) % count, a field holds, modulo 2^bits: */
enum dctest_field_mode {
	DCTEST_FIELD_STEP,    /* base + step * i */
	DCTEST_FIELD_SCATTER, /* base + step * (i + 1) % count: each once if they are coprime */
	DCTEST_FIELD_LIST,    /* values[i] */
	DCTEST_FIELD_RANDOM,  /* base + a hash of step and index / repeat, below count */
	DCTEST_FIELD_LENGTH,  /* the frame's length without FCS, less base */
};

/* Bits of the header that vary, in network order. Fields do not overlap. */
struct dctest_field {
	unsigned int bit_offset;
	unsigned int bits; /* 1 to 48 */
	enum dctest_field_mode mode;
	bool per_frame; /* the index counts the stream's frames, rather than its flows */
	uint64_t base;
	uint64_t step;
	uint32_t count;
	uint32_t repeat; /* 0 is taken as 1 */
	const uint64_t *values;
};

/* An Internet checksum. List one that covers another after it. Offsets are even. */
struct dctest_checksum {
	unsigned int offset;
	unsigned int start;
	unsigned int length;	       /* 0: to the end of the frame */
	unsigned int addresses_start;  /* the addresses of a pseudo-header, */
	unsigned int addresses_length; /* or 0 for none */
	uint8_t protocol;	       /* of the pseudo-header */
	bool never_zero;	       /* as in UDP */
};

/* Ethernet's CRC-32 from @start up to the trailer, whose first four bytes it fills. */
struct dctest_crc {
	unsigned int start;
	unsigned int leading_ones; /* bytes of 0xff that are taken to come first */
	const uint8_t *ones;	   /* NULL, or header_length bytes: bits that are taken to be set */
};

struct dctest_stream {
	unsigned int tx_port;
	const unsigned int *rx_ports; /* each should get every frame */
	size_t rx_port_count;

	/*
	 * Flows are tracked separately and take turns, a frame each. With none, frames are padded
	 * with zeros in place of payload and signature, and only their sending is counted.
	 */
	uint32_t flows;

	const uint16_t *sizes; /* used in turn */
	size_t size_count;
	const uint8_t *header;
	size_t header_length;
	const uint8_t *trailer;
	size_t trailer_length;
	unsigned int network_offset; /* for the driver; 0 if there is no such header */
	unsigned int transport_offset;
	const struct dctest_field *fields;
	size_t field_count;
	const struct dctest_checksum *checksums;
	size_t checksum_count;
	const struct dctest_crc *crc;

	unsigned int class_id; /* below 64; streams of different classes never share a histogram */

	/* 0, or a power of two: one in so many of each flow's frames gets hardware timestamps. */
	uint32_t stamp_one_in;
};

/*
 * The gap from one frame's start to the next is the sum of what fps, wire_bps, gaps_ns and
 * burst_gap_ns ask for. With none of them the port sends as fast as it can.
 */
struct dctest_schedule {
	const uint32_t *streams; /* a frame from each in turn, round and round; all of one port */
	size_t stream_count;
	const double *gaps_ns; /* NULL, or the gap after each entry of streams */
	double fps;
	double wire_bps;     /* preamble and gap included */
	uint64_t burst;	     /* after every so many frames, */
	double burst_gap_ns; /* this much longer */
	bool poisson;	     /* gaps are exponentially distributed about their mean */
	uint64_t credit_ns;  /* lateness that is made up by sending sooner; 0 suits the rate */
	uint64_t lapse_ns; /* if not 0, longer gaps are counted, and the frames keep to one queue */
	uint8_t priority;  /* 0 to 7: picks the NIC's traffic class */
	uint64_t delay_ns; /* from the trial's start */
	uint64_t duration_ns; /* the schedule ends with whichever of these comes first; */
	uint64_t count;	      /* 0 is no limit, but one must be set */

	/*
	 * Given the link's speed, the schedule obeys the PAUSE frames, and the PFC frames for its
	 * priority, that the NIC passes on. What was due meanwhile is not sent. Its thread never
	 * sleeps. A port's schedules that obey at one priority have the same speed and delay.
	 */
	uint64_t pause_speed_bps;
	uint64_t pause_delay_ns; /* from a pause frame's arrival to its effect */
};

struct dctest_trial {
	const struct dctest_stream *streams;
	size_t stream_count;
	const struct dctest_schedule *schedules;
	size_t schedule_count;
	uint64_t seed;	      /* of the payload and of Poisson gaps */
	uint64_t span_ns;     /* the time that buckets cover at least; 0: the longest schedule's */
	bool verify;	      /* check the whole payload, not only its length */
	bool clock_per_frame; /* no two frames share a clock reading, at some cost in rate */
	bool log_sent;	      /* log an event for each frame sent, */
	bool log_received;    /* or received, */
	uint16_t mark_distance;	 /* a frame is marked if the byte so far before its payload */
	uint8_t mark_bits;	 /* has all of these bits, such as ECN's; 0 for none */
	uint32_t log_size;	 /* up to this many an engine */
	uint32_t stamp_log_size; /* a sampled frame takes one entry, and one for each arrival */
};

/* Totals so far. They are read at different moments, so they do not give the loss. */
struct dctest_progress {
	uint64_t start_ns;
	uint64_t sent;
	uint64_t expected; /* sent, counted once for each port that should get it */
	uint64_t received; /* distinct frames at the right port */
	uint64_t arrived;  /* the trial's frames at any port, duplicates too */
	bool sending;
};

/* Checks and copies @trial, discards the last one's counters, and starts sending. */
int dctest_trial_start(struct dctest *tester, const struct dctest_trial *trial);

int dctest_trial_progress(struct dctest *tester, struct dctest_progress *progress);

/* Stops sending early. Arriving frames are still counted. */
int dctest_trial_stop(struct dctest *tester);

/*
 * Stops sending and counting, and returns the final counters. Frames still on their way count as
 * never received, so wait for them first. Free @result with dctest_result_free().
 */
int dctest_trial_finish(struct dctest *tester, struct dctest_result **result);

/*
 * Passes @handler the frames that @trial would send, in order and timed from 0, until it returns
 * other than 0, which is then returned. It needs no open port. Every schedule must be paced or
 * have a count.
 */
int dctest_trial_render(struct dctest *tester, const struct dctest_trial *trial,
			int (*handler)(const struct dctest_frame *frame, void *context),
			void *context);

#endif
