/* SPDX-License-Identifier: GPL-2.0 */
/* The open ports that a command measures with, and the only way in which it waits. */
#ifndef BENCH_RIG_H
#define BENCH_RIG_H

#include <dctest/dctest.h>

#include "bench/clock.h"
#include "lab/builtin.h"
#include "options/command.h"

/* Two clocks may each be 100 ppm off, so a wire is never filled completely (RFC 8238). */
#define PHYSICAL_FULL_LOAD 0.9998

enum speed_source {
	SPEED_UNKNOWN,
	SPEED_NOMINAL, /* what a virtual port claims: good for percentages, but no limit */
	SPEED_LINK,
	SPEED_OPTION,
	SPEED_BUILTIN,
};

struct rig_port {
	struct dctest_port_info info;
	uint64_t speed_bps;
	enum speed_source speed_source;
	struct dctest_link_counters link; /* summed over the trials so far */
	struct row *row;
};

/* What a command needs of its ports. */
struct rig_config {
	unsigned int builtin_ports; /* 0: the usual number */
	bool builtin_cable;	    /* in place of the built-in switch */
	/* Optional: builtin_ports of them, in place of that switch. */
	const char *const *port_names;
	bool dry; /* open nothing: frames are only rendered */
	unsigned int mtu;
	unsigned int spare_mtu; /* as in struct builtin_config */
	enum dctest_port_role role;
	uint16_t only_ethertype; /* as in struct dctest_port_config */
};

struct rig {
	struct dctest *tester;
	struct result *result;
	struct rig_port *ports;
	unsigned int port_count;
	bool dry;	       /* the ports have names and speeds, and are not open */
	unsigned int first_to; /* the ports from here on are those of --to */
	enum clock_choice clock;
	bool force;
	size_t cpu_count; /* of --cpus, until the user has been told that some are idle */

	struct builtin builtin;
	uint64_t shaped_bps; /* of the built-in switch; 0 with any other device */

	struct subscriber *subscribers; /* see endpoint/dispatch.h */

	/* Progress. */
	uint64_t start_ns;
	uint64_t expected_end_ns;
	char status[160];

	bool winding_down; /* Ctrl-C has been dealt with, and no longer ends a wait */
};

/* Opens the ports that @call names, or else the built-in switch, and lists them in the result. */
int rig_open(struct rig *rig, const struct invocation *call, const struct rig_config *config);
void rig_close(struct rig *rig);

/* Turns an error of the library into a failure with the right exit status. 0 stays 0. */
int library_failure(const struct dctest *tester, int err);

/* The most that may be asked of @port. INFINITY for one that has no real speed. */
double rig_full_load_bps(const struct rig *rig, unsigned int port);

/* How fast the bits of a frame pass @port, whatever --speed says. 0 if that is unknown. */
uint64_t rig_wire_bps(const struct rig *rig, unsigned int port);

/* From a frame's first bit to its last. A virtual port hands it over in one piece. */
double rig_frame_ns(const struct rig *rig, unsigned int port, double size);

/* Adds a trial's link counters to the result's ports. */
void rig_count_links(struct rig *rig, const struct dctest_result *raw);

/* PAUSE and PFC frames together. */
uint64_t link_pauses_in(const struct dctest_link_counters *link);
uint64_t link_pauses_out(const struct dctest_link_counters *link);

/* Whether its NIC may obey pause frames without counting them. Known after the first trial. */
bool rig_port_hides_pauses(const struct rig_port *port);

uint64_t rig_now(const struct rig *rig);

/*
 * Waits until @until_ns at the latest, showing progress. Returns an enum dctest_wake, -EINTR after
 * Ctrl-C, or a failure. It may return early, so call it in a loop.
 */
int rig_wait(struct rig *rig, uint64_t until_ns);
int rig_sleep(struct rig *rig, uint64_t duration_ns);

/* For the progress line: what is going on, and how long the whole command will yet take. */
void rig_set_status(struct rig *rig, const char *fmt, ...) __printf(2, 3);
void rig_set_time_left(struct rig *rig, uint64_t left_ns);

/* Describing a port, open or not. */
extern const struct column port_columns[];
void port_report(struct row *row, const struct rig_port *port);
void port_init(struct rig_port *port, const struct dctest_port_info *info);

#endif
