/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The Generic Netlink interface of dctest.ko.
 *
 * Every command needs CAP_NET_ADMIN in the initial user namespace, and every refusal carries an
 * extended acknowledgement. A socket owns the ports that it opens and at most one trial; closing it
 * releases them all. Times are CLOCK_MONOTONIC of the initial time namespace.
 *
 * A request's header carries DCTEST_GENL_VERSION, which rises with any change to the structures
 * below. Another version is refused with EPROTONOSUPPORT.
 *
 * A trial is a set of tables (enum dct_table): arrays of the structures below, in host byte order,
 * whose entries refer to each other by index. It goes through these commands in order:
 *
 * DCTEST_CMD_PORT_OPEN		PORT, IFINDEX, [NETNS_FD], [ANALYSE]
 *	Gives a device, of the socket's namespace or of NETNS_FD, the number PORT. With ANALYSE the
 *	module takes the trial's frames from its receive path; one socket at a time may do that.
 *
 * DCTEST_CMD_TRIAL_NEW		LENGTHS
 *	Discards the last trial and makes zeroed tables with so many entries. With its counters, a
 *	trial may take three quarters of the memory that is available now.
 *
 * DCTEST_CMD_TRIAL_WRITE	TABLE, FIRST, DATA
 *	Fills in whole entries of a table, from number FIRST.
 *
 * DCTEST_CMD_TRIAL_ARM		[PARTIAL]
 *	Checks the tables, freezes them, and starts counting arrivals. With PARTIAL, lanes and
 *	receivers on ports that this socket has not opened are left to others; without, refused.
 *
 * DCTEST_CMD_TRIAL_START	START_NS
 *	Starts the schedules at that time. The socket gets a DCTEST_CMD_TRIAL_ENDED when the last
 *	has ended, and one with ERROR and MESSAGE if the trial fails, before or after that, because
 *	a port or a CPU went away, a port's MTU, queues or VLAN devices changed, or GRO merged frames.
 *
 * DCTEST_CMD_TRIAL_STOP	(optional)
 *	Ends the schedules now. Arrivals are still counted.
 *
 * DCTEST_CMD_TRIAL_FINISH
 *	Stops and ends counting, so that the counters are final. Fails if the trial did.
 *
 * DCTEST_CMD_COUNTERS_GET	COUNTERS, OWNER, FIRST, COUNT; a dump, at any time after ARM
 *	Answers with messages whose DATA, joined, are COUNT entries from number FIRST. A piece may
 *	end within an entry. It fails with ESTALE if the trial is replaced meanwhile.
 *
 * Hardware timestamps are turned on with SIOCSHWTSTAMP, not here. With a stamp_log_size, each frame
 * that a stream's stamp_one_in samples is logged as a struct dct_stamp where it leaves and wherever
 * it arrives. The log is complete after FINISH.
 *
 * At any time:
 *
 * DCTEST_CMD_SKEW		SKEW
 *	For trials that span hosts. From now on signatures bear the clock plus an offset, the low 40
 *	bits of SKEW, plus the clock times a signed rate in 2^-32, the high 24. Those that arrive are
 *	taken to bear that time too. All other times stay the clock's.
 *
 * DCTEST_CMD_LISTEN		[LISTENER]
 *	Frames at analysed ports that are not the trial's always go on to the network stack. From
 *	now on they are also copied to the socket whose port ID is LISTENER, or to none, each as a
 *	DCTEST_CMD_FRAME with PORT, TIME_NS and DATA. What it has no room for is dropped.
 */
#ifndef _UAPI_DCTEST_H
#define _UAPI_DCTEST_H

#include <linux/types.h>

#define DCTEST_GENL_NAME    "dctest"
#define DCTEST_GENL_VERSION 1

enum dctest_command {
	DCTEST_CMD_PORT_OPEN = 1,
	DCTEST_CMD_TRIAL_NEW,
	DCTEST_CMD_TRIAL_WRITE,
	DCTEST_CMD_TRIAL_ARM,
	DCTEST_CMD_TRIAL_START,
	DCTEST_CMD_TRIAL_STOP,
	DCTEST_CMD_TRIAL_FINISH,
	DCTEST_CMD_COUNTERS_GET,
	DCTEST_CMD_SKEW,
	DCTEST_CMD_LISTEN,
	DCTEST_CMD_TRIAL_ENDED,
	DCTEST_CMD_FRAME,
};

enum dctest_attribute {
	DCTEST_A_PORT = 1, /* u32, below DCT_PORTS_MAX */
	DCTEST_A_IFINDEX,  /* u32 */
	DCTEST_A_NETNS_FD, /* u32 */
	DCTEST_A_ANALYSE,  /* flag */
	DCTEST_A_LENGTHS,  /* binary: a u32 for each enum dct_table */
	DCTEST_A_TABLE,	   /* u32: enum dct_table */
	DCTEST_A_FIRST,	   /* u32 */
	DCTEST_A_DATA,	   /* binary */
	DCTEST_A_PARTIAL,  /* flag */
	DCTEST_A_START_NS, /* u64 */
	DCTEST_A_COUNTERS, /* u32: enum dct_counters */
	DCTEST_A_OWNER,	   /* u32: the index of a lane or receiver; 0 for the logs */
	DCTEST_A_COUNT,	   /* u32 */
	DCTEST_A_LISTENER, /* u32 */
	DCTEST_A_TIME_NS,  /* u64 */
	DCTEST_A_ERROR,	   /* u32: a positive errno */
	DCTEST_A_MESSAGE,  /* string */
	DCTEST_A_SKEW,	   /* u64 */
	DCTEST_A_PAD,
	__DCTEST_A_END,
};

#define DCTEST_A_MAX (__DCTEST_A_END - 1)

#define DCT_PORTS_MAX	     256
#define DCT_LANES_MAX	     4096
#define DCT_TABLE_BYTES_MAX  (1U << 30)
#define DCT_LENGTH_MAX	     16380 /* of a frame; lengths leave out the FCS */
#define DCT_FIELDS_MAX	     32	   /* of a stream */
#define DCT_CHECKSUMS_MAX    4	   /* of a stream */
#define DCT_TRAILERS_MAX     4	   /* different lengths in a trial */
#define DCT_TRAILER_MAX	     16
#define DCT_SCHEDULES_MAX    1024 /* of a lane */
#define DCT_BATCH_MAX	     64
#define DCT_SLOTS_MAX	     (1U << 23) /* of a receiver */
#define DCT_GROUPS_MAX	     64		/* of a receiver */
#define DCT_WINDOW_WORDS_MAX 256
#define DCT_LOG_MAX	     (1U << 24)

/* Gaps are in nanoseconds with this many binary places. */
#define DCT_GAP_SHIFT	    24
#define DCT_GAP_MAX	    (1ULL << 62)
#define DCT_POISSON_GAP_MAX (1ULL << 58)

/*
 * A signed frame is:  header | payload | signature | trailer.  The signature, in network order:
 *
 *	24 bits  flow ID
 *	40 bits  time of sending, in nanoseconds
 *	32 bits  sequence number, from 0
 *	32 bits  check of the other fields, keyed to the trial
 *	16 bits  length of the payload
 */
#define DCT_SIGNATURE_SIZE 18
#define DCT_FLOW_IDS	   (1U << 24)
#define DCT_BLOCK_SHIFT	   8

enum dct_table {
	DCT_TABLE_PARAMS, /* exactly one */
	DCT_TABLE_LANES,
	DCT_TABLE_SCHEDULES,
	DCT_TABLE_STEPS,
	DCT_TABLE_STREAMS,
	DCT_TABLE_SIZES,
	DCT_TABLE_FIELDS,
	DCT_TABLE_CHECKSUMS,
	DCT_TABLE_CRC_TERMS,
	DCT_TABLE_CRC_TABLES,
	DCT_TABLE_VALUES, /* __u64 */
	DCT_TABLE_BYTES,  /* __u8 */
	DCT_TABLE_RECEIVERS,
	DCT_TABLE_BLOCKS,
	DCT_TABLE_COUNT,
};

/* A run of entries of another table. */
struct dct_range {
	__u32 first;
	__u32 count;
};

enum dct_trial_flags {
	DCT_VERIFY = 1 << 0,	      /* compare the whole payload */
	DCT_CLOCK_PER_FRAME = 1 << 1, /* on receipt; for sending, set a lane's batch to 1 */
	DCT_LOG_SENT = 1 << 2,
	DCT_LOG_RECEIVED = 1 << 3,
	DCT_TRIAL_FLAGS = (1 << 4) - 1,
};

struct dct_params {
	__u64 key;   /* of the signature's check; new for each trial */
	__u64 seed;  /* of the payload and of Poisson gaps */
	__u32 flags; /* enum dct_trial_flags */
	__u32 log_size;
	__u32 window_words; /* a power of two: 64 sequence numbers each that a flow remembers */
	__u8 bucket_shift;  /* a bucket lasts 2^bucket_shift ns */
	__u8 trailer_count;
	__u8 trailers[DCT_TRAILERS_MAX]; /* how far from the end a signature may be */
	__u8 pad[2];
	__u32 stamp_log_size; /* up to DCT_LOG_MAX; 0: no hardware timestamps */
	__u16 mark_distance;  /* a frame is marked if the byte so far before its payload */
	__u8 mark_bits;	      /* has all of these bits; 0 for none */
	__u8 reserved[5];
};

/* What one thread sends into one queue. Lanes that name the same CPU share the thread. */
struct dct_lane {
	struct dct_range schedules;
	struct dct_range streams;
	__u32 cpu;
	__u16 port;
	__u16 queue; /* modulo the number that the priority's traffic class has */
	__u8 priority;
	__u8 batch; /* 1 to DCT_BATCH_MAX frames share a clock reading and a doorbell */
	__u8 pad[2];
	__u32 quantum_ps; /* 512 bit times, to obey PAUSE and PFC frames at an analysed port; or 0 */
	__u64 pause_delay_ns; /* before one takes effect */
};

enum dct_schedule_flags {
	DCT_UNPACED = 1 << 0,
	DCT_POISSON = 1 << 1,
	DCT_SCHEDULE_FLAGS = (1 << 2) - 1,
};

/* Takes its steps in turn, round and round, until the count or the duration is reached. */
struct dct_schedule {
	struct dct_range steps;
	__u64 byte_gap;	 /* added to a step's gap for each byte of the frame */
	__u64 burst;	 /* after every so many frames; 0 for none */
	__u64 burst_gap; /* this is added too */
	__u64 credit_ns; /* lateness up to this is made up; more is a stall */
	__u64 lapse_ns;	 /* a longer time between two frames is a lapse; 0 for none */
	__u64 delay_ns;
	__u64 duration_ns; /* 0 is no limit, but one of */
	__u64 count;	   /* the two is needed */
	__u32 flags;	   /* enum dct_schedule_flags */
	__u32 pad;
};

struct dct_step {
	__u64 gap;    /* after this step's frame */
	__u32 stream; /* counted from the lane's first */
	__u32 pad;
};

enum dct_stream_flags {
	DCT_SIGNED = 1 << 0, /* otherwise zeros stand for payload and signature */
	DCT_CRC = 1 << 1,    /* the trailer starts with a CRC-32, lowest byte first */
	DCT_STREAM_FLAGS = (1 << 2) - 1,
};

/* Frame n has size n % sizes.count, belongs to flow n % flows, and has the number n / flows. */
struct dct_stream {
	struct dct_range header;  /* bytes, with zeros where fields and checksums go */
	struct dct_range trailer; /* bytes */
	struct dct_range sizes;
	struct dct_range fields;
	struct dct_range checksums;
	__u32 flows;		/* at least 1 */
	__u32 first_flow_id;	/* in signatures and in the log */
	__u32 first_flow_index; /* for fields */
	__u16 network_offset;
	__u16 transport_offset;
	__u32 flags;	    /* enum dct_stream_flags */
	__u32 stamp_one_in; /* 0 or a power of two; the same for signed streams that share a block */
};

struct dct_size {
	struct dct_range crc_terms;
	__u32 crc; /* of the frame with zeros in every term and in the signature */
	__u16 sums[DCT_CHECKSUMS_MAX]; /* for each checksum, of all that does not vary */
	__u16 length;
	__u16 pad;
};

/* With i = (index / repeat) % count: */
enum dct_field_mode {
	DCT_FIELD_STEP,	   /* base + step * i */
	DCT_FIELD_SCATTER, /* base + step * (i + 1) % count */
	DCT_FIELD_LIST,	   /* entry base + i of DCT_TABLE_VALUES */
	DCT_FIELD_RANDOM,  /* base + a hash of step and index / repeat, below count */
	DCT_FIELD_LENGTH,  /* the frame's length - base */
	DCT_FIELD_MODES,
};

/* The low @bits of the value, shifted left, are ORed into @bytes bytes in network order. */
struct dct_field {
	__u64 base;
	__u64 step;
	__u32 count;
	__u32 repeat;
	__u16 offset;
	__u8 bytes; /* 1 to 7 */
	__u8 bits;
	__u8 shift;
	__u8 mode;	/* enum dct_field_mode */
	__u8 per_frame; /* the index is the frame's number in the stream, not its flow's */
	__u8 summed_in; /* bit n: the stream's checksum n covers this */
};

/* An Internet checksum in the header, over bytes that start at an even offset. */
struct dct_checksum {
	__u16 offset;
	__u8 covers_end; /* the signature and the CRC */
	__u8 never_zero;
	__u8 summed_in; /* later checksums only */
	__u8 pad[3];
};

/* A CRC is linear: each byte that varies adds an entry of the table for its place. */
struct dct_crc_term {
	__u16 offset;
	__u16 table;
	__u8 mask;
	__u8 pad[3];
};

/* Tables 0 to 17 are those of the signature's bytes. */
struct dct_crc_table {
	__u32 entries[256];
};

/* What one port expects. Flow ID f is described by entry f >> DCT_BLOCK_SHIFT of its blocks. */
struct dct_receiver {
	struct dct_range blocks;
	__u32 slots; /* a struct dct_flow for each flow that it expects */
	__u16 groups;
	__u16 port;
};

struct dct_block {
	__u32 first_slot;
	__u16 flows; /* the block's first so many IDs are expected; 0 to 256 */
	__u16 group;
};

enum dct_counters {
	DCT_COUNTERS_LANE,	/* one struct dct_lane_counts */
	DCT_COUNTERS_SCHEDULES, /* of a lane */
	DCT_COUNTERS_STREAMS,	/* of a lane */
	DCT_COUNTERS_RECEIVER,	/* one struct dct_receiver_counts */
	DCT_COUNTERS_FLOWS,	/* of a receiver, by slot */
	DCT_COUNTERS_GROUPS,	/* of a receiver */
	DCT_COUNTERS_LOGGED,	/* one __u64: the events that there were, kept or not */
	DCT_COUNTERS_EVENTS,
	DCT_COUNTERS_STAMPED, /* one __u64: the stamps that there were, kept or not */
	DCT_COUNTERS_STAMPS,
	DCT_COUNTERS_COUNT,
};

struct dct_lane_counts {
	__u64 sent;
	__u64 blocked;	      /* times that the queue was found stopped */
	__u64 clock_error_ns; /* the longest that frames shared a clock reading */
};

struct dct_schedule_counts {
	__u64 sent;
	__u64 bytes;
	__u64 first_ns;
	__u64 last_ns;
	__u64 end_ns; /* when the next frame would have been due; 0 while the lane runs */
	__u64 longest_gap_ns;
	__u64 made_up_ns; /* the most lateness that was within the credit */
	__u64 lapses;
	__u64 lapsed_ns; /* by which they were too long */
	__u64 stalls;
	__u64 stalled_ns;
	__u64 pause_frames; /* obeyed by the lane; like the next two, set when it ends */
	__u64 paused_ns;
	__u64 link_pause_frames; /* of pause_frames, those for the whole link */
};

struct dct_stream_counts {
	__u64 sent;
	__u64 refused; /* of those, dropped by the driver or for want of a carrier */
};

struct dct_receiver_counts {
	__u64 arrived;	/* the trial's frames */
	__u64 received; /* distinct, and expected here */
	__u64 bytes;	/* of those received, with tags and without the FCS */
	__u64 sequence_gaps;
	__u64 misdelivered;
	__u64 other_frames;
	__u64 dropped;	      /* by an engine that queues frames before it counts them */
	__u64 clock_error_ns; /* the longest that frames shared a clock reading */
};

/* What every frame touches comes first, to fill one cache line and start the next. */
struct dct_flow {
	__u64 next_sequence;
	__u64 received;
	__s64 latency_sum_ns;
	__s64 latency_min_ns;
	__s64 latency_max_ns;
	__s64 latency_last_ns;
	__u64 jitter_sum_ns;
	__u64 last_ns;
	__u64 lock; /* the engine's own */
	__u64 longest_gap_ns;
	__u64 first_ns;
	__u64 last_loss_ns; /* when the frame after the latest hole was sent */
	__u64 duplicated;
	__u64 reordered;
	__u64 corrupted;
	__u64 too_late;
};

/* Latencies below 128 ns have a bin each; every doubling after that has 64. */
#define DCT_BINS    2176
#define DCT_BUCKETS 256

struct dct_bucket {
	__u64 frames;
	__s64 latency_sum_ns;
	__s64 latency_min_ns;
};

struct dct_group {
	__u64 negative;
	struct dct_bucket marked;
	__u64 histogram[DCT_BINS];
	struct dct_bucket buckets[DCT_BUCKETS]; /* by arrival, from START_NS */
};

enum dct_event_kind {
	DCT_EVENT_SENT,
	DCT_EVENT_RECEIVED,
};

struct dct_event {
	__u64 time_ns;
	__s64 latency_ns;
	__u32 flow_id;
	__u32 sequence;
	__u16 port;
	__u8 kind; /* enum dct_event_kind */
	__u8 is_signed;
	__u32 pad;
};

struct dct_stamp {
	__u64 time_ns;	/* when the module had the frame */
	__u64 stamp_ns; /* on the NIC's own clock; 0 if it gave none */
	__u32 flow_id;
	__u32 sequence;
	__u32 length; /* with tags */
	__u16 port;
	__u8 kind; /* enum dct_event_kind */
	__u8 pad;
};

#endif
