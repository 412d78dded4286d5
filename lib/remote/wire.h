/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a controller and an agent say to each other. Each begins with a line of text that gives its
 * version and the layout of these structures, and only equals go on. The rest is messages.
 */
#ifndef LIB_REMOTE_WIRE_H
#define LIB_REMOTE_WIRE_H

#include <datapath/program.h>

#include "host/ptp.h"
#include "tester.h"

#define WIRE_PROTOCOL	   1
#define WIRE_GREETING_SIZE 96
#define WIRE_CONTROLLER	   "\001dctest controller "
#define WIRE_AGENT	   "\001dctest agent "
#define WIRE_PIECE_SIZE	   (512 * 1024UL) /* of a table or of counters, before packing */
#define WIRE_MESSAGE_MAX   (2 * WIRE_PIECE_SIZE)

/* In a lane's CPU, beside its port's rank: the agent is to choose. */
#define WIRE_ANY_CPU (1U << 31)

enum wire_type {
	WIRE_BEAT,    /* empty, from a side that has had nothing to say */
	WIRE_PROBE,   /* to the agent: the __u64 skew that it is to use from now on */
	WIRE_TIME,    /* its answer, at once: struct wire_time */
	WIRE_REQUEST, /* struct wire_request and data */
	WIRE_REPLY,   /* one for each, in order: struct wire_reply, and data or a line of text */
	WIRE_FRAME,   /* struct wire_frame and the frame; dropped where there is no room */
	WIRE_ENDED,   /* struct wire_ended, and a line of text if the trial or a port failed */
};

struct wire_header {
	__u32 type;
	__u32 length; /* of what follows */
};

struct wire_time {
	__u64 now_ns;
	struct ptp_reading ptp;
};

/* Ports go by the controller's numbers, and times by the agent's clock. */
enum wire_op {
	OP_HELLO,    /* -> struct wire_hello */
	OP_LIST,     /* -> struct wire_port for each */
	OP_DESCRIBE, /* struct wire_config -> struct wire_port */
	OP_OPEN,     /* port, the same */
	OP_CHECK,    /* port -> its __u32 MTU */
	OP_LINK,     /* port -> struct dctest_link_counters */
	OP_SEND,     /* port, what: whether with a wrong FCS; the frame */
	OP_LISTEN,   /* what: whether to */
	OP_APPEND,   /* what: enum dct_table; whole entries */
	OP_LOAD,     /* the tables appended since the last unload */
	OP_START,    /* time_ns */
	OP_STOP,
	OP_FINISH,
	OP_READ, /* what: enum dct_counters, owner, first, count -> them, packed */
	OP_UNLOAD,
	OP_ASK,	    /* a question -> its answer */
	OP_PASS_ON, /* the frames that have arrived so far go ahead of the reply */
	OP_COUNT,
};

struct wire_request {
	__u32 op;
	__u32 port;
	__u32 what;
	__u32 owner;
	__u32 first;
	__u32 count;
	__u64 time_ns;
};

struct wire_reply {
	__u64 now_ns;
	__u32 op;
	__u32 error; /* a positive errno */
};

struct wire_frame {
	__u64 time_ns;
	__u64 port;
};

struct wire_ended {
	__u32 unloads; /* so far, which tells the trial that is meant */
	__u32 error;
};

struct wire_hello {
	__u64 clock_resolution_ns;
};

struct wire_config {
	char name[DCTEST_NAME_SIZE];
	char engine[16];
	__u32 role;
	__u16 only_ethertype;
	__u8 force;
	__u8 pad;
};

enum wire_port_flags {
	WIRE_VIRTUAL = 1 << 0,
	WIRE_UP = 1 << 1,
	WIRE_CARRIER = 1 << 2,
	WIRE_STAMPS_TX = 1 << 3,
	WIRE_STAMPS_RX_ALL = 1 << 4,
	WIRE_STAMPS_RX_PTP = 1 << 5,
	WIRE_DROPS_COUNTED = 1 << 6,
};

struct wire_port {
	char name[DCTEST_NAME_SIZE];
	char driver[32];
	char engine[16];
	char carries[64];
	__u64 speed_bps;
	__s32 ifindex;
	__u32 mtu;
	__u32 tx_queues;
	__u32 rx_queues;
	__s32 numa_node;
	__s32 ptp_clock;
	__s32 peer_port;
	__u32 flags;
	__u8 mac[8];
};

#define WIRE_TERMINATED(text) (!!memchr(text, 0, sizeof(text)))

/* Others' frames are all that such a trial is about, so one that misses the handler is a drop. */
static inline bool dct_only_listens(const struct dctest *tester, const struct dp_program *program)
{
	return tester->frame_handler && !program->lengths[DCT_TABLE_LANES];
}

/* What follows the speaker's name in its greeting. */
void dct_wire_version(char version[WIRE_GREETING_SIZE]);

/* @port may have anything for a name and strings, and leaves those of @info alone. */
void dct_wire_from_info(struct wire_port *port, const struct dctest_port_info *info);
void dct_wire_to_info(struct dctest_port_info *info, const struct wire_port *port);

/* The entries that @owner has of @counters. The caller has checked both. */
uint32_t dct_wire_counters_length(const struct dp_program *program, enum dct_counters counters,
				  uint32_t owner);

/*
 * Counters travel as their differences from the entry before, which shrinks flows ninefold. @to has
 * room for half as much again as @from. Returns the bytes written.
 */
size_t dct_wire_pack(uint8_t *to, const void *from, enum dct_counters counters, uint32_t count);

/* False unless the @size bytes are exactly @count entries. */
bool dct_wire_unpack(void *to, const uint8_t *from, size_t size, enum dct_counters counters,
		     uint32_t count);

#endif
