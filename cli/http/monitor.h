/* SPDX-License-Identifier: GPL-2.0 */
/* What a server, with its descendants, is running out of. */
#ifndef HTTP_MONITOR_H
#define HTTP_MONITOR_H

#include <stdint.h>
#include <sys/types.h>

#include "options/option.h"
#include "report/row.h"

struct dctest;
struct thread_sample;

struct sample {
	uint64_t time_ns;
	struct thread_sample *threads;
	size_t thread_count;
	unsigned int cpus;
	uint64_t major_faults;
	uint64_t resident_bytes;
	double files_percent; /* of the process that is nearest to its limit */
};

/* Shares of what is available, from one sample to another. */
struct usage {
	double cpu_percent;    /* of one core, as top shows it */
	double demand_percent; /* of its cores, with the time spent waiting for them */
	double thread_percent; /* the same for the busiest thread */
	double files_percent;
	double disk_percent; /* of the time, or of the threads, blocked on I/O */
	double faults_per_s;
	uint64_t resident_bytes;
};

/* Fails if there is no such process. Release @sample in any case. */
int monitor_sample(struct sample *sample, pid_t process);
void monitor_release(struct sample *sample);

struct usage monitor_usage(const struct sample *before, const struct sample *after);
const char *usage_exhausted(const struct usage *usage);

/* The value of --monitor. */
struct monitored {
	const char *name;
	pid_t process; /* 0 for none */
};

extern const struct option_type option_monitored;

/* Of a process on any host. With none, it does nothing. */
struct monitor {
	pid_t process;
	struct dctest *tester; /* whose only host has the process; NULL if it is here */
	struct sample before;
};

/* Fails if there is no such process. Close @monitor in any case. */
int monitor_open(struct monitor *monitor, const struct monitored *monitored,
		 const struct options *options);
void monitor_close(struct monitor *monitor);

/* Around a stretch of load. @usage is left alone if the process has not survived it. */
int monitor_begin(struct monitor *monitor);
int monitor_end(struct monitor *monitor, struct usage *usage);

/* The agent's side of those two. */
int monitor_answer(const void *bytes, size_t length, void *answer);

extern const struct column usage_columns[];
void usage_report(const struct usage *usage, struct row *row);

#endif
