/* SPDX-License-Identifier: GPL-2.0 */
/* The raw counters of a finished trial. Times are those of dctest_now(); 0 means never. */
#ifndef DCTEST_RESULT_H
#define DCTEST_RESULT_H

#include <dctest/port.h>

#define DCTEST_HISTOGRAM_BINS 2176
#define DCTEST_BUCKETS	      256

/* Of one flow at one receiving port, or of several together. */
struct dctest_counters {
	uint64_t sent;	   /* with any that the sending NIC refused */
	uint64_t received; /* distinct frames; each is a latency sample */
	uint64_t duplicated;
	uint64_t reordered; /* of those received, as in RFC 4737 */
	uint64_t corrupted; /* of those received: wrong length, or wrong payload under verify */
	uint64_t too_late;  /* too far behind to tell from a duplicate, and so not received */
	uint64_t first_ns;  /* arrivals */
	uint64_t last_ns;
	uint64_t longest_gap_ns; /* between two arrivals of one flow */
	uint64_t last_loss_ns;	 /* when the frame after the latest hole in the sequence was sent */

	/* From the sender's clock reading to the receiver's; meaningless with nothing received. */
	int64_t latency_min_ns;
	int64_t latency_max_ns;
	int64_t latency_sum_ns;
	uint64_t jitter_sum_ns; /* of |difference| between a flow's consecutive arrivals */
	uint64_t jitter_samples;
};

/* Frames received in one stretch of time. */
struct dctest_bucket {
	uint64_t frames;
	int64_t latency_sum_ns;
	int64_t latency_min_ns;
};

/* Distributions of one path or, past 64 paths, of all those of one class at one port. */
struct dctest_group {
	uint64_t negative;	     /* latencies below zero, which are in no bin */
	struct dctest_bucket marked; /* those of its frames that bore the trial's mark */
	uint64_t histogram[DCTEST_HISTOGRAM_BINS];
	struct dctest_bucket buckets[DCTEST_BUCKETS]; /* by arrival; the last has all later ones */
};

/* Of the frames that were sampled for hardware timestamps. Only those that arrive ask for RX. */
struct dctest_stamp_counts {
	uint64_t tx_asked;
	uint64_t tx_obtained;
	uint64_t rx_asked;
	uint64_t rx_obtained;
};

/* A frame that got a hardware timestamp at both ends. */
struct dctest_sample {
	uint64_t time_ns;   /* of sending */
	int64_t latency_ns; /* from first bit to first bit, and possibly negative */
	uint64_t error_ns;  /* what the two clocks and their comparison may have added or taken */
	unsigned int path;
	unsigned int size; /* as it arrived */
};

/* How the clocks at the two ends of a path were brought together. */
enum dctest_sync {
	DCTEST_SYNC_NONE,      /* they are one clock */
	DCTEST_SYNC_ESTIMATED, /* by round trips between the controller and its agents */
	DCTEST_SYNC_PTP,
};

/* One signed stream at one of its receiving ports. */
struct dctest_path {
	unsigned int stream;
	unsigned int tx_port;
	unsigned int rx_port;
	unsigned int group;
	uint32_t flows;
	uint32_t flows_with_loss;
	uint32_t flows_overcounted;	 /* received more than was sent: the trial is void */
	struct dctest_counters counters; /* whose times are always the software clock's */
	struct dctest_stamp_counts stamps;
	enum dctest_sync sync;
	uint64_t sync_error_ns; /* the most that this may have added to a latency, or taken */
};

struct dctest_stream_result {
	uint64_t sent;
	uint64_t refused; /* of those, dropped by the sending NIC; never on a virtual port */
};

struct dctest_schedule_result {
	unsigned int port;
	uint64_t sent;
	uint64_t bytes;	   /* FCS included */
	uint64_t first_ns; /* frames sent */
	uint64_t last_ns;
	uint64_t end_ns; /* when the next frame would have been due, or the schedule was stopped */
	uint64_t longest_gap_ns; /* between two frames */
	uint64_t lapses;	 /* gaps longer than the schedule's lapse_ns */
	uint64_t lapsed_ns;	 /* by how much, in all */
	uint64_t stalls;	 /* times it fell so far behind that it gave up the lost time */
	uint64_t stalled_ns;	 /* the time given up */
	uint64_t pause_frames;	 /* that it obeyed */
	uint64_t paused_ns;	 /* for which they held it; that is no stall */
	uint64_t catch_up_ns;	 /* the most lateness that it made up by sending sooner */

	uint64_t link_pause_frames; /* of pause_frames, those that were PAUSE and not PFC */
};

struct dctest_port_result {
	uint64_t rx_bytes;	/* of frames received, FCS and tags included */
	uint64_t sequence_gaps; /* times that a flow skipped ahead */
	uint64_t misdelivered;	/* the trial's frames that did not belong here */
	uint64_t other_frames;	/* not the trial's */
	/*
	 * By the tester's own NIC, kernel or engine; may include others'. In a trial that sends
	 * nothing, also the frames of a remote port that did not reach the frame handler.
	 */
	uint64_t rx_dropped;
	uint64_t tx_blocked;	    /* times that the transmit queue was full */
	uint64_t tx_clock_error_ns; /* the longest that frames shared one clock reading */
	uint64_t rx_clock_error_ns;
	uint64_t host_error_ns; /* of a remote port's times, against the controller's clock */
	unsigned int tx_threads;
	struct dctest_link_counters link; /* increase during the trial */
};

enum dctest_event_kind {
	DCTEST_EVENT_SENT,
	DCTEST_EVENT_RECEIVED,
};

struct dctest_event {
	uint64_t time_ns;
	int64_t latency_ns; /* of a received frame */
	enum dctest_event_kind kind;
	unsigned int port;
	unsigned int stream;
	uint32_t flow;
	uint32_t sequence;
};

struct dctest_result {
	uint64_t start_ns;
	uint64_t bucket_ns; /* bucket i begins at start_ns + i * bucket_ns */
	uint64_t clock_resolution_ns;

	/* By stream, and then in the order of its rx_ports. */
	struct dctest_path *paths;
	size_t path_count;
	struct dctest_group *groups;
	size_t group_count;

	/* In the order given or opened. */
	struct dctest_stream_result *streams;
	size_t stream_count;
	struct dctest_schedule_result *schedules;
	size_t schedule_count;
	struct dctest_port_result *ports;
	size_t port_count;

	/* In order of time. */
	struct dctest_event *events;
	size_t event_count;
	uint64_t events_missed;
	struct dctest_sample *samples;
	size_t sample_count;
	uint64_t stamps_missed; /* for want of room in their log */
};

void dctest_result_free(struct dctest_result *result);

/* Adds @part to @total, which starts as all zeros. */
void dctest_counters_add(struct dctest_counters *total, const struct dctest_counters *part);
void dctest_group_add(struct dctest_group *total, const struct dctest_group *part);

/* The lowest latency of a bin, which ends where the next begins; at most 1/64 of it wide. */
uint64_t dctest_bin_start_ns(unsigned int bin);

/*
 * Passes @handler each flow of path number @path of the trial last finished, in order, until it
 * returns other than 0, which is then returned.
 */
int dctest_trial_flows(struct dctest *tester, size_t path,
		       int (*handler)(uint32_t flow, const struct dctest_counters *counters,
				      void *context),
		       void *context);

#endif
