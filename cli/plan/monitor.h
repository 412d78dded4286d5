/* SPDX-License-Identifier: GPL-2.0 */
/* The "monitor" commands, and the counters that they read. */
#ifndef PLAN_MONITOR_H
#define PLAN_MONITOR_H

#include <sys/stat.h>

#include "lab/lab.h"
#include "options/command.h"

#define MONITOR_STEM  "monitor "
#define MONITOR_READY "monitoring until"

#define GAUGES_MAX 8

struct monitor_options {
	uint64_t every_ns, duration_ns;
	const char *lab, *node;
	const char *name; /* of a process or an interface, or a control group's path */
	unsigned int pid;
};

struct process {
	pid_t id, parent;
	uint64_t born;
	double cpu_ns, reaped_ns;
	bool chosen;
};

struct process_list {
	struct process *items;
	size_t count;
};

/* What is being watched. */
struct watch {
	const struct monitor_options *options;
	int netns;		       /* of the node, or -1 */
	struct process_list processes; /* as they last were */
	double cpu_ns;		       /* of all that there have been */
	double counted_s;	       /* the time by a source that keeps its own, or 0 */
	char *cpu_group, *memory_group;
};

/*
 * Each fills in a value for each of its command's columns: a level, NaN, or a total that grows each
 * second by the rate.
 */
int watch_host(struct watch *watch, double *values);
int watch_process(struct watch *watch, double *values);
int watch_cgroup(struct watch *watch, double *values);
int watch_interface(struct watch *watch, double *values);

struct process_totals {
	double resident_bytes, threads;
	bool any_alive;
};

/* Of the processes that the options choose, with their descendants. Adds to watch->cpu_ns. */
struct process_totals watch_processes(struct watch *watch, bool by_name);

/* Refuses a monitor that has been told of nothing to watch. */
int monitor_check_options(const struct command *command, const struct options *given);

#endif
