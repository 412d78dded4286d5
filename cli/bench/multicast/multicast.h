/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the benchmarks of RFC 3918 stand on. The ports are, in this order: the source, receivers,
 * observers that join nothing, and those that burden the device.
 *
 * Whenever a procedure begins or ends, the receivers are members of just the first --groups groups.
 */
#ifndef BENCH_MULTICAST_MULTICAST_H
#define BENCH_MULTICAST_MULTICAST_H

#include "bench/probe.h"
#include "bench/procedure.h"
#include "endpoint/membership.h"

struct multicast_options {
	struct ip_address first;
	struct ip_address vtep;
	unsigned int groups;
	unsigned int igmp;
	unsigned int observers;
	uint64_t wait_ns;
};

struct burden_options {
	struct rate rate;
	unsigned int ports;
};

extern const struct option_group multicast_group, burden_group;

/* How frames leave the device. */
struct egress_shape {
	const char *tunnel;
	unsigned int tunnels; /* at the first receiver */
};

struct multicast {
	struct bench bench;
	const struct invocation *call;
	const struct multicast_options *options;
	struct group_plan plan;
	struct membership membership;
	struct port_range receivers, observers, burdening;
	struct group_range groups; /* the first --groups */
	uint64_t joining_ns;	   /* that those took to reach the receivers */
	uint32_t spares_used;
	bool floods; /* those groups, although they were joined */
	struct egress_shape egress;
};

enum multicast_needs {
	MULTICAST_OBSERVER = BIT(0),
	/* In place of receivers and observers: two hosts or more, which have joined nothing. */
	MULTICAST_HOSTS = BIT(1),
};

/* multicast.c */

/* Opens the bench, joins the groups, and proves the paths to receivers and observers. */
int multicast_open(struct multicast *multicast, const struct invocation *call, unsigned int needs);
void multicast_close(struct multicast *multicast);

/* All of a command. */
int multicast_run(const struct invocation *call, unsigned int needs,
		  const struct procedure *const *procedures);

struct multicast *multicast_of(const struct subject *subject);

/* From now on @workload sends to @groups, in turn with unicast frames unless @unicast is 0. */
void multicast_aim(struct workload *workload, struct group_range groups, unsigned int multicast,
		   unsigned int unicast);

/* A group that no port has been a member of for a long time. */
struct group_range multicast_spare_group(struct multicast *multicast);

/* What RFC 3918 wants in every report. */
extern const struct column multicast_summary_columns[], multicast_columns[];
void multicast_report(const struct multicast *multicast, struct row *row, uint32_t groups);

/* Sets "leaked", which stays null if no port could have seen a leak. Any leak is a failure. */
void multicast_report_leaks(const struct subject *subject, struct row *row, uint64_t frames);

/* options.c */

/* Before any port is opened: refuses what does not go with multicast. */
int multicast_check_options(const struct invocation *call);
int multicast_plan_groups(struct multicast *multicast, bool ipv6);

/* reach.c */

/* Where a probe for each of some groups went, compared with who is a member. */
struct reach {
	uint32_t groups;
	uint32_t missing;   /* groups that some member did not get */
	uint32_t leaked;    /* groups that some other port got */
	uint32_t flooded;   /* of those, the ones that every port got */
	uint32_t sound;	    /* groups that are neither missing nor leaked */
	uint64_t delivered; /* frames at members, */
	uint64_t strays;    /* and elsewhere */
	uint32_t first_missing;
	unsigned int missing_port;
	unsigned int size;   /* of the probes */
	bool reached_a_host; /* the probe for all of them did */
	bool misses_move;    /* every try missed a group that another try found */
};

/* Probe i is for the group @groups.first + i, and one more goes to all hosts. */
int multicast_probe(struct multicast *multicast, struct group_range groups, unsigned int size,
		    struct sightings *seen);
double multicast_probe_fps(const struct multicast *multicast, unsigned int size);

int multicast_reach(struct multicast *multicast, struct group_range groups, unsigned int size,
		    struct reach *reach);

/* The same, with further tries. A group is missing only if it is in all of them. */
int multicast_verify(struct multicast *multicast, struct group_range groups, unsigned int size,
		     struct reach *reach);

/* Joins, and waits up to @patience_ns until the groups reach their members and no others. */
int multicast_join(struct multicast *multicast, struct port_range ports, struct group_range groups,
		   uint64_t patience_ns, struct reach *reach);

/* Leaves, and waits up to --wait until the device has noticed. */
int multicast_leave(struct multicast *multicast, struct port_range ports,
		    struct group_range groups);

/* Every port leaves. */
int multicast_leave_all(struct multicast *multicast, struct group_range groups);

/* burden.c */

/* Runs @measure, and with --burden once more while @burden goes on. */
struct burden;
int burden_compare(struct subject *subject,
		   int (*measure)(struct subject *subject, const struct burden *burden));

/* Of the latest trial. @burden is NULL for the baseline. */
extern const struct column burden_columns[];
void burden_report(const struct subject *subject, const struct burden *burden, struct row *row);

/* The benchmarks, for their suite. */

extern const struct procedure aggregated_procedure, mixed_procedure, scaled_procedure,
	multicast_latency_procedure, join_procedure, leave_procedure, group_capacity_procedure;
extern const struct layout aggregated_layout, mixed_layout, scaled_layout, multicast_latency_layout,
	join_layout, leave_layout, group_capacity_layout;
extern const struct option_group mixed_group, scaled_group, join_group, group_capacity_group;

#define MULTICAST_GROUPS &multicast_group, BENCH_GROUPS

#endif
