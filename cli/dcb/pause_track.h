/* SPDX-License-Identifier: GPL-2.0 */
/* One class on one path, as a trial's log shows it: when it was paused, and when frames came. */
#ifndef DCB_PAUSE_TRACK_H
#define DCB_PAUSE_TRACK_H

#include <dctest/dctest.h>

#include "report/row.h"

/* The median of fewer may be the one that went wrong. */
#define PAUSES_MIN 3

/* Times count from the trial's start, and rise. */
struct times {
	double *ns;
	size_t count;
};

struct track {
	/* Set by the caller. With no pauses asked of the class, the rest of these are 0. */
	size_t size_count;    /* after so many frames the sizes repeat */
	double unevenness;    /* the largest frame's time on the wire over the mean */
	double frame_ns;      /* the mean */
	double spacing_ns;    /* the mean as intended, and then as it was */
	uint32_t xoff_stream; /* the XONs are the next */
	double quanta_ns;
	double asked_ns;
	double signal_ns; /* a pause frame's time on the wire */

	struct times sent;
	struct times arrived;
	struct times xoffs; /* where each pause begins, */
	struct times xons;  /* and where it ends, by an XON or by its quanta */
	double late_ns;	    /* by which the class is known to resume late */
};

/* Track i is stream i. The streams from number @count on are pause frames. */
void tracks_read(struct track *tracks, size_t count, const struct dctest_result *raw);
void track_release(struct track *track);

/* Medians over the pauses that the tester sent on time and did not stall in. */
struct pause_timing {
	size_t pauses;
	size_t missed; /* the class did not stop for half the time */
	double pause_ns;
	double xoff_ns;
	double xoff_max_ns;
	double xon_ns;
	double frames_after;
};

/* @witness is NULL, or a class of the same sender that is never paused, and so shows its stalls. */
struct pause_timing track_time(const struct track *track, const struct track *witness);

/* The rate of @other during @paused's pauses, in percent of its usual; NaN if it was paused too. */
double track_kept_percent(const struct track *other, const struct track *paused,
			  const struct track *witness);

/* Two lanes: the first pauses as they were sent, and the gaps that they left in the arrivals. */
void track_report_timeline(const struct track *track, struct row *row);

#endif
